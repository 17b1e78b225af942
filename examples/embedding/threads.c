/* Two states in two threads. They share nothing, so they need no lock. */
#include <pthread.h>

#include "example.h"

typedef struct job {
  double field, sz;
} job;

static void *solve(void *argument) {
  job *self = argument;
  lua_State *L = open_state(&(mori_settings){.threads = 1});
  lua_pushnumber(L, self->field);
  lua_setglobal(L, "field");
  run(L, "local op = mori.op\n"
         "local b = mori.bath.drude{ lambda = 0.1, gamma = 1, T = 1 }\n"
         "local run = mori.heom.solve{ H = field * op.sz + op.sx, baths = { { op.sz, b } },\n"
         "  rho0 = op.projector(2, 1), times = { 0, 5 }, observe = { sz = op.sz } }\n"
         "return run.expect.sz[2]");
  self->sz = lua_tonumber(L, -1);
  lua_close(L);
  return nullptr;
}

int main(void) {
  job jobs[2] = {{.field = 0}, {.field = 1}};
  pthread_t threads[2];
  for (int i = 0; i < 2; i++) {
    if (pthread_create(&threads[i], nullptr, solve, &jobs[i]) != 0) {
      return EXIT_FAILURE;
    }
  }
  for (int i = 0; i < 2; i++) {
    pthread_join(threads[i], nullptr);
    printf("field %g: <sz>(5) = %.6f\n", jobs[i].field, jobs[i].sz);
  }
  return 0;
}
