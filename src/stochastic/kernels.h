/* The loops over the samples of one piece of a track. */
#ifndef MORI_STOCHASTIC_KERNELS_H
#define MORI_STOCHASTIC_KERNELS_H

#include "core/dispatch.h"
#include "mori/stochastic.h"

/* The most samples that `histogram` and `moments` take at a time. */
constexpr int MORI_BINNED_PIECE = 512;
/* A series stays in one bin for a while, so neighbours add to different copies of its sums and do
 * not wait for each other. Tables are [bin][copy], with one more bin for what is left out. */
constexpr int MORI_BIN_COPIES = 8;
/* `products` works on this many lags at a time, and reads and writes that far past its ends. */
#define MORI_PRODUCT_SLACK (8 * MORI_MAX_LANES)

/* A table for each lag, then those of the pieces in which every lag has every pair: one for the
 * pairs and starts that the lags share, and one of first and second moments for every two lags. */
static inline size_t mori_moment_tables(size_t lag_count) {
  return lag_count < 3 ? lag_count : lag_count + 1 + (lag_count + 1) / 2;
}

typedef struct mori_tally {
  double count, sum, squares, min, max;
  double steps, step_squares, largest_step;
} mori_tally;

typedef struct mori_series_kernels {
  /* Adds n samples less `origin`, and the first `steps` of the steps that follow them. */
  void (*tally)(const double *x, size_t n, size_t steps, double origin, mori_tally *tally);
  void (*increments)(const double *x, size_t n, size_t lag, double period, double *out);
  void (*histogram)(const double *x, size_t n, mori_bins bins, double period, uint64_t *table);
  /* The track has `left` samples from x on. There are mori_moment_tables(lag_count) tables. */
  void (*moments)(const double *x, size_t n, size_t left, mori_bins bins, double period,
                  size_t lag_count, const size_t *lags, mori_moment *tables);
  /* out = x - centre, with zero in the gaps. Returns their number. */
  size_t (*centre)(const double *x, size_t n, double centre, double *out);
  /* out = 1 where there is a sample, else 0. */
  void (*presence)(const double *x, size_t n, double *out);
  void (*multiply)(const double *a, const double *b, size_t n, double *out);
  /* sums[k] += a[t] b[t + k] for t < n and k < lags. */
  void (*products)(const double *a, const double *b, size_t n, size_t lags, double *sums);
  /* sums += conj(a) b, for n pairs of real and imaginary parts. */
  void (*cross_power)(const double *a, const double *b, size_t n, double *sums);
} mori_series_kernels;

MORI_SIMD_DECLARE(mori_series_kernels);

#endif
