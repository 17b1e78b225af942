#include "stochastic/correlator.h"

#include <limits.h>
#include <math.h>
#include <string.h>

/* Products that cost as much as one butterfly of the two transforms. */
constexpr int PRODUCTS_A_BUTTERFLY = 6;

mori_status mori_fourier_plan(mori_context *ctx, size_t size, double *real, double *spectrum,
                              mori_fourier *fourier) {
  fourier->size = size;
  if (size <= INT_MAX) {
    fftw_complex *pairs = (fftw_complex *)spectrum;
    fourier->forward = fftw_plan_dft_r2c_1d((int)size, real, pairs, FFTW_ESTIMATE);
    fourier->backward = fftw_plan_dft_c2r_1d((int)size, pairs, real, FFTW_ESTIMATE);
  }
  if (!fourier->forward || !fourier->backward) {
    return mori_fail(ctx, MORI_NO_MEMORY, "a Fourier transform of %zu points is too large", size);
  }
  return MORI_OK;
}

void mori_fourier_release(mori_fourier *fourier) {
  if (fourier->forward) {
    fftw_destroy_plan(fourier->forward);
  }
  if (fourier->backward) {
    fftw_destroy_plan(fourier->backward);
  }
  *fourier = (mori_fourier){0};
}

void mori_fourier_forward(const mori_fourier *fourier, double *real, double *spectrum) {
  fftw_execute_dft_r2c(fourier->forward, real, (fftw_complex *)spectrum);
}

void mori_fourier_backward(const mori_fourier *fourier, double *spectrum, double *real) {
  fftw_execute_dft_c2r(fourier->backward, (fftw_complex *)spectrum, real);
}

/* The next size that is 4, 5 or 6 times a power of two. */
static size_t smooth_size(size_t least) {
  for (size_t power = 4;; power *= 2) {
    for (size_t factor = 4; factor <= 6; factor++) {
      if (factor * power >= least) {
        return factor * power;
      }
    }
  }
}

static mori_product_sum new_sum(mori_pool *pool, size_t size, size_t last) {
  return (mori_product_sum){.direct =
                                mori_take(pool, last + 1 + MORI_PRODUCT_SLACK, sizeof(double)),
                            .spectrum = mori_take_raw(pool, size + 2, sizeof(double))};
}

mori_correlator *mori_correlators(mori_pool *pool, int threads, size_t piece, size_t last,
                                  mori_fourier *fourier) {
  const size_t size = smooth_size(piece + last);
  mori_correlator *all = mori_take(pool, (size_t)threads, sizeof *all);
  for (int thread = 0; thread < threads && !pool->failed; thread++) {
    all[thread] =
        (mori_correlator){.kernels = MORI_SIMD_PICK(pool->ctx, mori_series_kernels),
                          .fourier = fourier,
                          .last = last,
                          .piece = size - last,
                          .a = mori_take_raw(pool, size, sizeof(double)),
                          .b = mori_take_raw(pool, size + MORI_PRODUCT_SLACK, sizeof(double)),
                          .a_spectrum = mori_take_raw(pool, size + 2, sizeof(double)),
                          .b_spectrum = mori_take_raw(pool, size + 2, sizeof(double)),
                          .values = new_sum(pool, size, last),
                          .weights = new_sum(pool, size, last)};
  }
  if (pool->failed ||
      mori_fourier_plan(pool->ctx, size, all->a, all->a_spectrum, fourier) != MORI_OK) {
    return nullptr;
  }
  return all;
}

static void transform_padded(const mori_correlator *c, double *x, size_t n, double *spectrum) {
  memset(x + n, 0, (c->fourier->size - n) * sizeof *x);
  mori_fourier_forward(c->fourier, x, spectrum);
}

void mori_correlator_add(mori_correlator *c, size_t n, size_t m, mori_product_sum *sum) {
  const size_t size = c->fourier->size, partners = m ? m : n;
  const size_t lags = partners < c->last + 1 ? partners : c->last + 1;
  const double butterflies = (double)size * log2((double)size) / (m ? 1 : 2);
  if ((double)n * (double)lags < PRODUCTS_A_BUTTERFLY * butterflies) {
    if (m == 0) {
      memcpy(c->b, c->a, n * sizeof *c->b);
    }
    memset(c->b + partners, 0, (n + lags - 1 + MORI_PRODUCT_SLACK - partners) * sizeof *c->b);
    c->kernels->products(c->a, c->b, n, lags, sum->direct);
    return;
  }
  transform_padded(c, c->a, n, c->a_spectrum);
  if (m) {
    transform_padded(c, c->b, m, c->b_spectrum);
  }
  if (!sum->transformed) {
    memset(sum->spectrum, 0, (size + 2) * sizeof *sum->spectrum);
    sum->transformed = true;
  }
  c->kernels->cross_power(c->a_spectrum, m ? c->b_spectrum : c->a_spectrum, size / 2 + 1,
                          sum->spectrum);
}

void mori_correlator_take(mori_correlator *c, mori_product_sum *sum, double *out) {
  memcpy(out, sum->direct, (c->last + 1) * sizeof *out);
  memset(sum->direct, 0, (c->last + 1 + MORI_PRODUCT_SLACK) * sizeof *out);
  if (sum->transformed) {
    mori_fourier_backward(c->fourier, sum->spectrum, c->a);
    const double scale = 1 / (double)c->fourier->size;
    for (size_t k = 0; k <= c->last; k++) {
      out[k] += scale * c->a[k];
    }
    sum->transformed = false;
  }
}
