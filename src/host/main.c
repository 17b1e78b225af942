/* The mori program. */
#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>

#include "mori/lua.h"

static int traceback(lua_State *L) {
  luaL_traceback(L, L, luaL_tolstring(L, 1, NULL), 1);
  return 1;
}

int main(int argc, char **argv) {
  const mori_settings settings = {.allow =
                                      MORI_ALLOW_FILES | MORI_ALLOW_PROCESSES | MORI_ALLOW_FORK};
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  lua_newtable(L);
  for (int i = 0; i < argc; i++) {
    lua_pushstring(L, argv[i]);
    lua_rawseti(L, -2, i - 1);
  }
  lua_setglobal(L, "arg");
  lua_pushcfunction(L, traceback);
  const bool failed =
      mori_lua_open(L, &settings) || luaL_loadfile(L, argv[1]) || lua_pcall(L, 0, 0, 1);
  if (failed) {
    fprintf(stderr, "%s\n", lua_tostring(L, -1));
  }
  lua_close(L);
  return failed;
}
