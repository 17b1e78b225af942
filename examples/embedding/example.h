/* What the examples with a Lua state share: opening one, and running code in it. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <lauxlib.h>
#include <lualib.h>
#include <mori/lua.h>
#include <stdio.h>
#include <stdlib.h>

static inline void stop_with_error(lua_State *L) {
  (void)fprintf(stderr, "%s\n", lua_tostring(L, -1));
  exit(EXIT_FAILURE);
}

/* Leaves the code's results on the stack. */
static inline void run(lua_State *L, const char *code) {
  if (luaL_dostring(L, code) != LUA_OK) {
    stop_with_error(L);
  }
}

/* A state of the host's own, with Mori as its global `mori`. */
static inline lua_State *open_state(const mori_settings *settings) {
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  if (mori_lua_open(L, settings) != MORI_OK) {
    stop_with_error(L);
  }
  run(L, "mori = require 'mori'");
  return L;
}

#endif
