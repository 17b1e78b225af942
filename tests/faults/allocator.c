/* Runs a script again and again, with Mori's first allocation failing, then its second, and so on.
 * Each run must end well or say that memory ran out, and give back all that it took.
 * Usage: allocator SCRIPT [MOST]   With MOST, about that many failures are tried, evenly spread. */
#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mori/lua.h"

typedef struct ledger {
  long calls, failing;
  size_t held;
} ledger;

static void *allocate(void *user, size_t bytes) {
  ledger *books = user;
  if (++books->calls == books->failing) {
    return nullptr;
  }
  books->held += bytes;
  return malloc(bytes);
}

static void release(void *user, void *block, size_t bytes) {
  ((ledger *)user)->held -= bytes;
  free(block);
}

/* The number of allocations that the script asked for, or -1 if it misbehaved. */
static long run(const char *script, long failing) {
  ledger books = {.failing = failing};
  const mori_settings settings = {
      .allocate = allocate, .release = release, .user = &books, .allow = MORI_ALLOW_FILES};
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  const bool failed = mori_lua_open(L, &settings) != MORI_OK || luaL_dofile(L, script);
  const char *message = failed ? lua_tostring(L, -1) : "";
  const bool sound = !failed || (failing > 0 && strstr(message, "memory"));
  if (!sound) {
    printf("with allocation %ld failing: %s\n", failing, message);
  }
  lua_close(L);
  if (books.held > 0) {
    printf("with allocation %ld failing, %zu bytes leaked\n", failing, books.held);
  }
  return sound && books.held == 0 ? books.calls : -1;
}

int main(int argc, char **argv) {
  const long total = argc > 1 ? run(argv[1], 0) : -1;
  const long most = argc > 2 ? strtol(argv[2], nullptr, 10) : 0;
  long tried = 0;
  for (long failing = 1; failing <= total; failing += most > 0 ? 1 + total / most : 1, tried++) {
    if (run(argv[1], failing) < 0) {
      return EXIT_FAILURE;
    }
  }
  printf("%ld of %ld allocations failed in turn\n", tried, total);
  return total > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
