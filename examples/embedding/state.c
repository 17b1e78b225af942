/* Mori in a program's own lua_State: a Rabi oscillation, whose last value comes back to C. */
#include "example.h"

int main(void) {
  lua_State *L = open_state(nullptr);
  run(L, "local op = mori.op\n"
         "local run = mori.heom.solve{ H = op.sx, baths = {}, rho0 = op.projector(2, 1),\n"
         "  times = { 0, 1 }, observe = { sz = op.sz }, tol = 1e-8 }\n"
         "return run.expect.sz[2]");
  printf("<sz>(1) = %.6f\n", lua_tonumber(L, -1));
  lua_close(L);
  return 0;
}
