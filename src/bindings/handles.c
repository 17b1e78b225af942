/* Native resources that the collector owns. */
#include <limits.h>
#include <math.h>
#include <string.h>

#include "bindings/values.h"
#include "core/memory.h"

#define HANDLE "mori.Handle"
/* Garbage of less than this is not worth a full collection. */
constexpr double SLACK_BYTES = 32e6;

typedef struct handle {
  const mori_lua_kind *kind;
  mori_context *ctx;
  void *object;
} handle;

static int close_handle(lua_State *L) {
  handle *h = luaL_checkudata(L, 1, HANDLE);
  void *object = h->object;
  h->object = nullptr;
  if (object) {
    h->kind->release(h->ctx, object);
  }
  return 0;
}

void **mori_lua_new_handle(lua_State *L, const mori_lua_kind *kind) {
  luaL_checkstack(L, 4, nullptr);
  mori_context *ctx = mori_lua_context(L);
  handle *h = lua_newuserdatauv(L, sizeof *h, 1);
  *h = (handle){.kind = kind, .ctx = ctx};
  if (luaL_getmetatable(L, HANDLE) == LUA_TNIL) {
    static const luaL_Reg methods[] = {{"__gc", close_handle}, {"__close", close_handle}, {0}};
    lua_pop(L, 1);
    luaL_newlib(L, methods);
    lua_pushliteral(L, HANDLE);
    lua_setfield(L, -2, "__name");
    lua_pushvalue(L, -1);
    lua_setfield(L, LUA_REGISTRYINDEX, HANDLE);
  }
  lua_setmetatable(L, -2);
  return &h->object;
}

void *mori_lua_handle(lua_State *L, int index, const mori_lua_kind *kind) {
  const handle *h = luaL_testudata(L, index, HANDLE);
  if (!h || h->kind != kind) {
    mori_lua_error(L, "expected a %s, not %s", kind->name, mori_lua_describe(L, index));
  }
  if (!h->object) {
    mori_lua_error(L, "this %s has been closed", kind->name);
  }
  return h->object;
}

/* The collector sees only a buffer's handle, so it is told of the rest. Its generational mode frees
 * young buffers at once but would keep old ones, hence a full collection when their total doubles.
 */
static void pace_collector(lua_State *L, const mori_context *ctx, double bytes) {
  static const char live_key = 0;
  lua_gc(L, LUA_GCSTEP, (int)fmin(bytes / 1024, INT_MAX / 2.0));
  lua_rawgetp(L, LUA_REGISTRYINDEX, &live_key);
  double live = fmin(lua_tonumber(L, -1), (double)ctx->used + bytes);
  lua_pop(L, 1);
  if ((double)ctx->used > 2 * live + SLACK_BYTES + 1024.0 * lua_gc(L, LUA_GCCOUNT)) {
    lua_gc(L, LUA_GCCOLLECT);
    live = (double)ctx->used + bytes;
  }
  lua_pushnumber(L, live);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &live_key);
}

void **mori_lua_new_buffer(lua_State *L, double bytes, const char *what) {
  static const mori_lua_kind buffer = {"buffer", mori_free};
  mori_context *ctx = mori_lua_context(L);
  if (bytes >= 1024 && lua_gc(L, LUA_GCISRUNNING) == 1) {
    pace_collector(L, ctx, bytes);
  }
  if (mori_memory_check(ctx, bytes, what) != MORI_OK) {
    lua_gc(L, LUA_GCCOLLECT);
    mori_lua_check(L, mori_memory_check(ctx, bytes, what));
  }
  void **slot = mori_lua_new_handle(L, &buffer);
  *slot = mori_alloc(ctx, (size_t)bytes, 1);
  if (!*slot) {
    mori_lua_error(L, "%s", mori_message(ctx));
  }
  return slot;
}

void *mori_lua_scratch(lua_State *L, size_t count, size_t size) {
  void *block = *mori_lua_new_buffer(L, (double)count * (double)size, "this");
  return memset(block, 0, count * size);
}
