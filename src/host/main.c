/* The mori program: opens a state, and hands the command line to the Lua module mori.cli. */
#include <lauxlib.h>
#include <lualib.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "host/host.h"

/* The status with which mori.cli reports Ctrl-C, as a shell would. */
#define INTERRUPTED (128 + SIGINT)

typedef struct program {
  int argc;
  char **argv;
  mori_bar bar;
} program;

/* Tidies up after a piece of work, and says whether Ctrl-C ended it. */
static int settle(lua_State *L) {
  mori_bar_finish(lua_touserdata(L, lua_upvalueindex(1)));
  lua_pushboolean(L, mori_interrupt_clear());
  return 1;
}

/* The table that mori.cli annotates as its Host. */
static void push_host(lua_State *L, program *self) {
  static const luaL_Reg functions[] = {
      {"settle", settle}, {"editor", mori_editor_open}, {nullptr, nullptr}};
  lua_newtable(L);
  lua_pushlightuserdata(L, &self->bar);
  luaL_setfuncs(L, functions, 1);
  lua_pushboolean(L, isatty(STDIN_FILENO));
  lua_setfield(L, -2, "interactive");
  lua_createtable(L, self->argc, 1);
  for (int i = 0; i < self->argc; i++) {
    lua_pushstring(L, self->argv[i]);
    lua_rawseti(L, -2, i);
  }
  lua_setfield(L, -2, "arguments");
}

/* Array arithmetic makes and drops large blocks. A generational collector frees them at once, and
 * malloc then hands the same warm pages out again, if it has not given them back to the kernel. */
static void favour_temporaries(lua_State *L) {
  lua_gc(L, LUA_GCGEN, 0, 0);
#ifdef M_MMAP_THRESHOLD
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
#endif
}

static int run(lua_State *L) {
  program *self = lua_touserdata(L, 1);
  const mori_settings settings = {
      .progress = mori_bar_report,
      .user = &self->bar,
      .allow = MORI_ALLOW_FILES | MORI_ALLOW_PROCESSES | MORI_ALLOW_FORK,
  };
  luaL_openlibs(L);
  if (mori_lua_open(L, &settings) != MORI_OK) {
    return lua_error(L);
  }
  favour_temporaries(L);
  mori_bar_guard_output(L, &self->bar);
  mori_interrupt_watch(L);
  lua_getglobal(L, "require");
  lua_pushliteral(L, "mori.cli");
  lua_call(L, 1, 1);
  lua_getfield(L, -1, "main");
  push_host(L, self);
  lua_call(L, 1, 1);
  return 1;
}

int main(int argc, char **argv) {
  program self = {argc, argv, mori_bar_new()};
  lua_State *L = luaL_newstate();
  if (!L) {
    (void)fputs("mori: not enough memory to start\n", stderr);
    return EXIT_FAILURE;
  }
  lua_pushcfunction(L, run);
  lua_pushlightuserdata(L, &self);
  int status = EXIT_FAILURE;
  if (lua_pcall(L, 1, 1, 0) == LUA_OK) {
    status = (int)lua_tointeger(L, -1);
  } else {
    (void)fprintf(stderr, "mori: %s\n", lua_tostring(L, -1));
  }
  mori_interrupt_unwatch();
  lua_close(L);
  if (fflush(stdout) != 0 || ferror(stdout)) {
    (void)fputs("mori: the output could not be written in full\n", stderr);
    status = status ? status : EXIT_FAILURE;
  }
  if (status == INTERRUPTED) {
    (void)raise(SIGINT); /* so that a shell's loop stops too */
  }
  return status;
}
