/* Preloaded into a program, this appends "source:line" to the file that MORI_COVERAGE names, the
 * first time that each line of Mori's Lua library runs. */
#include <dlfcn.h>
#include <fcntl.h>
#include <lauxlib.h>
#include <stdio.h>
#include <stdlib.h>

constexpr size_t SLOTS = (size_t)1 << 24;

static int log_file;
/* By a hash of source and line. A rare collision counts a line as missed. */
static unsigned char seen[SLOTS];

static void note_line(lua_State *L, lua_Debug *frame) {
  lua_getinfo(L, "S", frame);
  if (frame->source[0] != '@' || frame->source[1] != '[') {
    return;
  }
  size_t hash = (size_t)frame->currentline;
  for (const char *c = frame->source; *c; c++) {
    hash = (hash ^ (unsigned char)*c) * 0x100000001B3;
  }
  unsigned char *slot = &seen[(hash ^ hash >> 32) % SLOTS];
  if (!*slot) {
    *slot = 1;
    dprintf(log_file, "%s:%d\n", frame->source, frame->currentline);
  }
}

lua_State *luaL_newstate(void) {
  lua_State *(*const original)(void) = dlsym(RTLD_NEXT, "luaL_newstate");
  lua_State *L = original();
  const char *path = getenv("MORI_COVERAGE");
  if (L && path) {
    log_file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644);
    lua_sethook(L, note_line, LUA_MASKLINE, 0);
  }
  return L;
}
