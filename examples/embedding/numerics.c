/* The numerics with no Lua: a spin that loses its phase to a Drude bath, by HEOM. */
#include <complex.h>
#include <mori/bath.h>
#include <mori/heom.h>
#include <stdio.h>
#include <stdlib.h>

static void check(mori_context *ctx, mori_status status) {
  if (status != MORI_OK) {
    (void)fprintf(stderr, "%s\n", ctx ? mori_message(ctx) : "Mori cannot start");
    exit(EXIT_FAILURE);
  }
}

int main(void) {
  mori_context *ctx = nullptr;
  check(nullptr, mori_context_new(nullptr, &ctx));

  const mori_complex sz[4] = {1, 0, 0, -1};
  mori_heom_bath coupled = {.coupling = sz};
  mori_bath *bath = nullptr;
  check(ctx, mori_bath_new(ctx, &bath));
  check(ctx, mori_bath_add_drude(ctx, bath, 0.1, 1, 1));
  check(ctx, mori_bath_series(ctx, bath, MORI_PADE, 3, true, &coupled.expansion));

  const mori_heom_system system = {.levels = 2, .H = sz, .bath_count = 1, .baths = &coupled};
  mori_heom *heom = nullptr;
  check(ctx, mori_heom_new(ctx, &system, &(mori_heom_truncation){.depth = 8}, &heom));

  const mori_complex start[4] = {0.5, 0.5, 0.5, 0.5};
  const double times[2] = {0, 2};
  mori_complex rho[2][4];
  mori_heom_run run = {.start = start,
                       .start_size = 1,
                       .times = times,
                       .time_count = 2,
                       .tol = 1e-8,
                       .recorded = 1,
                       .record = rho[0]};
  check(ctx, mori_heom_propagate(ctx, heom, &run));
  printf("|rho_12(2)| = %.6f\n", cabs(rho[1][1]));

  mori_heom_free(ctx, heom);
  mori_expansion_release(ctx, &coupled.expansion);
  mori_bath_free(ctx, bath);
  mori_context_free(ctx);
  return 0;
}
