/* Hands each input to the function of readers.lua that MORI_FUZZ names, as bytes and as a file.
 * The lines of Lua that it reaches count as coverage too. */
#include <assert.h>
#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "mori/lua.h"

constexpr size_t MEMORY_LIMIT = (size_t)256 << 20;

[[gnu::section("__libfuzzer_extra_counters")]] static uint8_t lines_reached[1 << 14];

static lua_State *state;
static int file;

static void count_line(lua_State *L, lua_Debug *place) {
  lua_getinfo(L, "S", place);
  const size_t line = 7919 * place->srclen + 257 * (size_t)place->linedefined + place->currentline;
  lines_reached[line % sizeof lines_reached] = 1;
}

static void require_success(int status) {
  if (status != 0) {
    fprintf(stderr, "%s\n", lua_tostring(state, -1));
    abort();
  }
}

static void start(void) {
  state = luaL_newstate();
  luaL_openlibs(state);
  const mori_settings settings = {
      .threads = 1, .memory_limit = MEMORY_LIMIT, .allow = MORI_ALLOW_FILES};
  require_success(mori_lua_open(state, &settings));
  require_success(luaL_dofile(state, "tests/fuzz/readers.lua"));
  lua_getfield(state, -1, getenv("MORI_FUZZ"));
  lua_sethook(state, count_line, LUA_MASKLINE, 0);
  file = memfd_create("input", 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (!state) {
    start();
  }
  assert(ftruncate(file, 0) == 0 && pwrite(file, data, size, 0) == (ssize_t)size);
  lua_pushvalue(state, -1);
  lua_pushfstring(state, "/proc/self/fd/%d", file);
  lua_pushlstring(state, (const char *)data, size);
  require_success(lua_pcall(state, 2, 0, 0));
  return 0;
}
