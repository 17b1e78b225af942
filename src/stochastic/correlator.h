/* Sums of lagged products, sums[k] += a[t] b[t + k], added up piece by piece.
 *
 * Long pieces go through a Fourier transform and are summed there, so that only the total is
 * transformed back. Short ones are multiplied out. */
#ifndef MORI_STOCHASTIC_CORRELATOR_H
#define MORI_STOCHASTIC_CORRELATOR_H

#include <fftw3.h>

#include "core/memory.h"
#include "stochastic/kernels.h"

/* Real transforms of one size, for any arrays that come from a pool. */
typedef struct mori_fourier {
  size_t size;
  fftw_plan forward, backward;
} mori_fourier;

/* `real` has `size` elements and `spectrum` size + 2. Neither is touched. */
mori_status mori_fourier_plan(mori_context *ctx, size_t size, double *real, double *spectrum,
                              mori_fourier *fourier);
void mori_fourier_release(mori_fourier *fourier);
void mori_fourier_forward(const mori_fourier *fourier, double *real, double *spectrum);
/* Not normalised, and `spectrum` is lost. */
void mori_fourier_backward(const mori_fourier *fourier, double *spectrum, double *real);

#define MORI_FOURIER(name) [[gnu::cleanup(mori_fourier_release)]] mori_fourier name = {0}

typedef struct mori_product_sum {
  double *direct; /* [lag]; the caller may add to it too */
  double *spectrum;
  bool transformed;
} mori_product_sum;

/* One thread's work space. */
typedef struct [[gnu::aligned(64)]] mori_correlator {
  const mori_series_kernels *kernels;
  const mori_fourier *fourier;
  size_t last;   /* lag */
  size_t piece;  /* the most samples that `a` may have */
  double *a, *b; /* the caller fills these */
  double *a_spectrum, *b_spectrum;
  mori_product_sum values, weights;
} mori_correlator;

/* Correlators for each thread, for pieces of `piece` samples or a few more. nullptr on failure. */
mori_correlator *mori_correlators(mori_pool *pool, int threads, size_t piece, size_t last,
                                  mori_fourier *fourier);

/* Adds the products of n samples of `a` with m of `b`, m <= n + last. If m is 0, `a` is its own
 * partner. */
void mori_correlator_add(mori_correlator *c, size_t n, size_t m, mori_product_sum *sum);

/* Writes the total at the lags 0 to `last`, and starts again. */
void mori_correlator_take(mori_correlator *c, mori_product_sum *sum, double *out);

#endif
