/* The host's allocator, a memory limit, progress reports, and cancelling. */
#include "example.h"

typedef struct host {
  size_t bytes;
  double patience; /* the fraction of a task after which it is cancelled */
} host;

static void *allocate(void *user, size_t bytes) {
  void *block = malloc(bytes);
  ((host *)user)->bytes += block ? bytes : 0;
  return block;
}

static void release(void *user, void *block, size_t bytes) {
  ((host *)user)->bytes -= bytes;
  free(block);
}

/* mori_cancel(ctx), from another thread or a signal handler, has the same effect as false. */
static bool progress(void *user, const char *, double fraction) {
  return fraction <= ((host *)user)->patience;
}

static void attempt(lua_State *L, const char *code) {
  puts(luaL_dostring(L, code) == LUA_OK ? "done" : lua_tostring(L, -1));
  lua_settop(L, 0);
}

int main(void) {
  host self = {.patience = 0.1};
  const mori_settings settings = {
      .allocate = allocate,
      .release = release,
      .progress = progress,
      .user = &self,
      .memory_limit = (size_t)64 << 20,
  };
  lua_State *L = open_state(&settings);
  attempt(L, "mori.zeros{ 10000, 10000 }");

  const char *sweep = "mori.sweep{ grid = { k = { 1, 2, 3 } }, run = function(p) return p.k end }";
  attempt(L, sweep);
  mori_resume(mori_lua_context(L));
  self.patience = 1;
  attempt(L, sweep);

  lua_close(L);
  printf("%zu bytes are left\n", self.bytes);
  return 0;
}
