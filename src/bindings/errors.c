/* Errors that name the user's line, and callbacks whose errors cross numerical code. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "bindings/library.h"
#include "bindings/values.h"

/* Where a failed callback's error waits until the numerical code has cleaned up. */
static const char pending_key = 0;

bool mori_lua_is_library(const char *source) {
  return strncmp(source, MORI_LIBRARY_SOURCE, strlen(MORI_LIBRARY_SOURCE)) == 0;
}

void mori_lua_push_location(lua_State *L) {
  lua_Debug frame;
  luaL_checkstack(L, 4, nullptr);
  lua_pushliteral(L, "");
  for (int level = 0; lua_getstack(L, level, &frame); level++) {
    lua_getinfo(L, "Slf", &frame);
    if (lua_tocfunction(L, -1) == mori_lua_door) {
      lua_getupvalue(L, -1, 2);
      lua_pushfstring(L, "%s: ", lua_tostring(L, -1));
      lua_replace(L, -4);
      lua_pop(L, 1);
    }
    lua_pop(L, 1);
    if (frame.currentline > 0 && !mori_lua_is_library(frame.source)) {
      lua_pushfstring(L, "%s:%d: %s", frame.short_src, frame.currentline, lua_tostring(L, -1));
      lua_remove(L, -2);
      return;
    }
  }
}

void mori_lua_error(lua_State *L, const char *format, ...) {
  char message[MORI_MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  // NOLINTNEXTLINE(clang-analyzer-security.VAList): it does not know C23's va_start
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  mori_lua_push_location(L);
  lua_pushstring(L, message);
  lua_concat(L, 2);
  lua_error(L);
  unreachable();
}

/* Moves the top value to the waiting place. Once that exists, this allocates nothing. */
static void set_pending(lua_State *L) { lua_rawsetp(L, LUA_REGISTRYINDEX, &pending_key); }

void mori_lua_clear_pending(lua_State *L) {
  lua_pushboolean(L, false);
  set_pending(L);
}

void mori_lua_check(lua_State *L, mori_status status) {
  if (status == MORI_OK) {
    return;
  }
  luaL_checkstack(L, 2, nullptr);
  lua_rawgetp(L, LUA_REGISTRYINDEX, &pending_key);
  mori_lua_clear_pending(L);
  if (status == MORI_CALLBACK && lua_toboolean(L, -1)) {
    lua_error(L);
  }
  mori_lua_error(L, "%s", mori_message(mori_lua_context(L)));
}

mori_status mori_lua_call(lua_State *L, int arguments, int results) {
  if (lua_pcall(L, arguments, results, 0) == LUA_OK) {
    return MORI_OK;
  }
  set_pending(L);
  return mori_fail(mori_lua_context(L), MORI_CALLBACK,
                   "a function raised an error with no message");
}

typedef struct lua_function {
  lua_State *L;
  int index;
  const char *name;
  size_t n;
  const double *x;
  double *y;
} lua_function;

static int evaluate_protected(lua_State *L) {
  const lua_function *f = lua_touserdata(L, 2);
  for (size_t i = 0; i < f->n; i++) {
    lua_pushvalue(L, 1);
    lua_pushnumber(L, f->x[i]);
    lua_call(L, 1, 1);
    if (lua_type(L, -1) != LUA_TNUMBER) {
      mori_lua_error(L, "%s(%g) gave %s; it must return a real number", f->name, f->x[i],
                     mori_lua_describe(L, -1));
    }
    f->y[i] = lua_tonumber(L, -1);
    lua_pop(L, 1);
  }
  return 0;
}

static mori_status evaluate(mori_context *ctx, void *user, size_t n, const double *x, double *y) {
  lua_function *f = user;
  if (!lua_checkstack(f->L, 3)) {
    return mori_fail(ctx, MORI_NO_MEMORY, "out of memory for Lua's stack");
  }
  f->n = n;
  f->x = x;
  f->y = y;
  lua_pushcfunction(f->L, evaluate_protected);
  lua_pushvalue(f->L, f->index);
  lua_pushlightuserdata(f->L, f);
  return mori_lua_call(f->L, 2, 0);
}

mori_function mori_lua_function(lua_State *L, int index, const char *name) {
  index = lua_absindex(L, index);
  luaL_checkstack(L, 2, nullptr);
  lua_function *f = lua_newuserdatauv(L, sizeof *f, 1);
  *f = (lua_function){.L = L, .index = index, .name = lua_pushstring(L, name)};
  lua_setiuservalue(L, -2, 1);
  mori_function function = {.evaluate = evaluate, .user = f};
  mori_lua_to_function(L, index, &function);
  return function;
}

const char *mori_lua_describe(lua_State *L, int index) {
  static const char *const classes[] = {"an array", "an operator", "a complex number"};
  static const char *const types[] = {"nil",        "a boolean", "a pointer",
                                      "a number",   "a string",  "a table",
                                      "a function", "an object", "a coroutine"};
  const mori_class which = mori_lua_class(L, index);
  return which != MORI_CLASS_NONE ? classes[which]
                                  : types[lua_isnone(L, index) ? 0 : lua_type(L, index)];
}
