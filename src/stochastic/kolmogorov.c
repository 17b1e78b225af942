/* The grid of the backward Kolmogorov equation, and the predictions of one equation. */
#include "stochastic/kolmogorov.h"

#include <math.h>

constexpr int FEWEST_BINS = 8;

static mori_status check_transitions(mori_context *ctx, const mori_transitions *from) {
  if (from->bins < FEWEST_BINS || from->lag_count == 0) {
    return mori_fail(ctx, MORI_INVALID, "a prediction needs a lag and at least %d bins",
                     FEWEST_BINS);
  }
  for (size_t l = 0; l < from->lag_count; l++) {
    if (!(isfinite(from->lags[l]) && from->lags[l] > (l == 0 ? 0 : from->lags[l - 1]))) {
      return mori_fail(ctx, MORI_INVALID, "lags must be positive and increase, and one is %g",
                       from->lags[l]);
    }
  }
  return MORI_OK;
}

mori_status mori_kolmogorov_new(mori_pool *pool, const mori_transitions *from, mori_kolmogorov *k) {
  MORI_TRY(check_transitions(pool->ctx, from));
  const size_t pad = from->periodic ? from->bins : from->bins / 4;
  const size_t size = from->bins + 1 + 2 * pad;
  const size_t row = size * sizeof(mori_batch);
  *k = (mori_kolmogorov){.from = from, .pad = pad, .size = size};
  k->drift = mori_take(pool, 1, row);
  k->diffusion = mori_take(pool, 1, row);
  k->work = mori_take_raw(pool, MORI_KOLMOGOROV_WORK, row);
  k->moments[0] = mori_take_raw(pool, from->lag_count, row);
  k->moments[1] = mori_take_raw(pool, from->lag_count, row);
  k->mean = mori_take_raw(pool, from->lag_count, row);
  k->variance = mori_take_raw(pool, from->lag_count, row);
  k->sine = mori_take(pool, size, sizeof(double));
  k->cosine = mori_take(pool, size, sizeof(double));
  if (pool->failed) {
    return MORI_NO_MEMORY;
  }
  k->wavenumber = 2 * M_PI / (double)from->bins;
  for (size_t i = 0; from->periodic && i < size; i++) {
    k->sine[i] = sin(k->wavenumber * (double)i);
    k->cosine[i] = cos(k->wavenumber * (double)i);
  }
  return MORI_OK;
}

static void continue_outwards(const mori_kolmogorov *k, mori_batch *f) {
  const size_t bins = k->from->bins;
  for (size_t step = 1; step <= k->pad; step++) {
    const size_t below = k->pad - step;
    const size_t above = k->pad + bins + step;
    f[below] = k->from->periodic ? f[below + bins] : 2 * f[below + 1] - f[below + 2];
    f[above] = k->from->periodic ? f[above - bins] : 2 * f[above - 1] - f[above - 2];
  }
}

void mori_kolmogorov_solve(const mori_context *ctx, const mori_kolmogorov *k) {
  continue_outwards(k, k->drift);
  continue_outwards(k, k->diffusion);
  for (size_t i = 0; i < k->size; i++) {
    for (int lane = 0; lane < MORI_BATCH; lane++) {
      k->diffusion[i][lane] = k->diffusion[i][lane] > 0 ? k->diffusion[i][lane] : 0;
    }
  }
  MORI_SIMD_PICK(ctx, mori_kolmogorov_kernels)->propagate(k);
}

mori_status mori_langevin_predict(mori_context *ctx, const mori_transitions *from,
                                  const double *drift, const double *diffusion, double noise,
                                  double *mean, double *variance) {
  if (!isfinite(noise)) {
    return mori_fail(ctx, MORI_INVALID, "the variance of the noise is %g", noise);
  }
  MORI_POOL(pool, ctx);
  mori_kolmogorov k = {0};
  MORI_TRY(mori_kolmogorov_new(&pool, from, &k));
  for (size_t node = 0; node <= from->bins; node++) {
    k.drift[k.pad + node][0] = drift[node];
    k.diffusion[k.pad + node][0] = diffusion[node];
  }
  mori_kolmogorov_solve(ctx, &k);
  MORI_SIMD_PICK(ctx, mori_kolmogorov_kernels)->observe(&k, noise);
  for (size_t i = 0; i < from->lag_count * from->bins; i++) {
    mean[i] = k.mean[i][0];
    variance[i] = k.variance[i][0];
  }
  return MORI_OK;
}
