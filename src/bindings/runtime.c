/* The context as Lua sees it: time, threads, memory and progress. */
#include <omp.h>

#include "bindings/bindings.h"
#include "core/memory.h"

constexpr int MOST_THREADS = 1024;

static int wall_clock(lua_State *L) {
  lua_pushnumber(L, omp_get_wtime());
  return 1;
}

static int threads(lua_State *L) {
  mori_context *ctx = mori_lua_context(L);
  const lua_Integer count = luaL_optinteger(L, 1, ctx->threads);
  if (count < 1 || count > MOST_THREADS) {
    mori_lua_error(L, "the number of threads must be from 1 to %d, not %lld", MOST_THREADS, count);
  }
  lua_pushinteger(L, ctx->threads);
  ctx->threads = (int)count;
  return 1;
}

static int machine(lua_State *L) {
  const mori_context *ctx = mori_lua_context(L);
  lua_newtable(L);
  lua_pushstring(L, mori_isa(ctx));
  lua_setfield(L, -2, "isa");
  mori_lua_set_integer(L, "threads", ctx->threads);
  mori_lua_set_integer(L, "memory_used", (lua_Integer)mori_memory_used(ctx));
  mori_lua_set_integer(L, "memory_peak", (lua_Integer)mori_memory_peak(ctx));
  mori_lua_set_integer(L, "memory_free", (lua_Integer)mori_memory_available(ctx));
  return 1;
}

static int report(lua_State *L) {
  mori_context *ctx = mori_lua_context(L);
  const char *task = luaL_checkstring(L, 1);
  const double fraction = luaL_checknumber(L, 2);
  const int depth = ctx->quiet;
  ctx->quiet = !lua_toboolean(L, 3);
  const mori_status status = mori_progress(ctx, task, fraction);
  ctx->quiet = depth;
  mori_lua_check(L, fraction < 1 ? status : MORI_OK); /* ending a task never raises */
  return 0;
}

static int nest(lua_State *L) {
  mori_context *ctx = mori_lua_context(L);
  ctx->quiet += (int)luaL_checkinteger(L, 1);
  lua_pushinteger(L, ctx->quiet);
  return 1;
}

MORI_NATIVE(runtime) {
  static const luaL_Reg functions[] = {
      {"clock", wall_clock}, {"threads", threads}, {"machine", machine},
      {"report", report},    {"nest", nest},       {0},
  };
  luaL_newlib(L, functions);
  lua_pushliteral(L, MORI_VERSION);
  lua_setfield(L, -2, "version");
  return 1;
}
