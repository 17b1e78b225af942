/* A spectral density and a potential written in C, which Mori evaluates without going through Lua.
 */
#include <math.h>

#include "example.h"

/* J = w exp(-w / cutoff), whose reorganisation energy is cutoff / pi. */
static mori_status density(mori_context *ctx, void *user, size_t n, const double *w, double *J) {
  const double cutoff = *(const double *)user;
  if (cutoff <= 0) {
    return mori_fail(ctx, MORI_CALLBACK, "the cutoff is %g; make it positive", cutoff);
  }
  for (size_t i = 0; i < n; i++) {
    J[i] = w[i] * exp(-w[i] / cutoff);
  }
  return MORI_OK;
}

static mori_status toda(mori_context *, void *, size_t n, const double *x, double *V) {
  for (size_t i = 0; i < n; i++) {
    V[i] = exp(-x[i]) + x[i] - 1;
  }
  return MORI_OK;
}

int main(void) {
  double cutoff = 2;
  lua_State *L = open_state(nullptr);
  mori_lua_push_function(L, (mori_function){density, &cutoff});
  lua_setglobal(L, "J");
  mori_lua_push_function(L, (mori_function){toda, nullptr});
  lua_setglobal(L, "toda");
  run(L, "local b = mori.bath.custom{ J = J, T = 1 }\n"
         "print(('lambda = %.6f'):format(b:reorganisation()))\n"
         "local chain = mori.chain.new{ sites = 16, bond = toda }\n"
         "local path = chain:run{ beta = 2, time = 5, sample = 0.5, seed = 1 }\n"
         "print('energy is kept:', path.energy_error < 1e-4)");
  lua_close(L);
  return 0;
}
