/* Welch's power spectrum.
 *
 * With gaps, the windowed segments are summed as lagged products, and each lag is scaled by the
 * overlap that the window would have had over the overlap that it did have. */
#include <string.h>

#include "stochastic/correlator.h"
#include "stochastic/series.h"

/* An overlap below this share of that at lag 0 is rounding error. */
constexpr double NO_OVERLAP = 1e-12;
/* The mean square of the window. */
constexpr double HANN_POWER = 0.375;

typedef struct spectrum_job {
  const mori_context *ctx;
  const mori_series *x;
  double centre;
  size_t length, blocks;
  const double *window;
  mori_correlator *correlators;
  double *sums, *overlaps; /* [block][lag], when there are gaps */
  double *power, *weights;
} spectrum_job;

/* The periodic Hann window. */
static void hann(size_t length, double *window) {
  for (size_t t = 0; t <= length / 2; t++) {
    window[t] = window[(length - t) % length] =
        (1 - cos(2 * M_PI * (double)t / (double)length)) / 2;
  }
}

/* Calls `add` on the segments that start in a block. A short track is one segment. */
static void each_segment(const spectrum_job *job, size_t block, mori_correlator *c,
                         void (*add)(const spectrum_job *, mori_correlator *, const double *,
                                     size_t)) {
  const size_t hop = job->length / 2;
  mori_piece piece = mori_block_pieces(job->x, block, job->blocks);
  while (mori_next_piece(job->ctx, &piece, hop)) {
    const size_t start = piece.begin + (piece.first - piece.begin + hop - 1) / hop * hop;
    const size_t n = mori_fewer(job->length, piece.end - piece.begin);
    if (start < piece.first + piece.count && start + n <= piece.end) {
      add(job, c, job->x->values + start, n);
    }
  }
}

static void add_whole(const spectrum_job *job, mori_correlator *c, const double *x, size_t n) {
  c->kernels->centre(x, n, job->centre, c->a);
  c->kernels->multiply(c->a, job->window, n, c->a);
  mori_fourier_forward(c->fourier, c->a, c->a_spectrum);
  c->kernels->cross_power(c->a_spectrum, c->a_spectrum, n / 2 + 1, c->values.spectrum);
  c->weights.direct[0]++;
}

static void add_with_gaps(const spectrum_job *job, mori_correlator *c, const double *x, size_t n) {
  const double *window = job->window;
  if (n < job->length) {
    hann(n, c->b_spectrum);
    window = c->b_spectrum;
  }
  c->kernels->centre(x, n, job->centre, c->a);
  c->kernels->multiply(c->a, window, n, c->a);
  mori_correlator_add(c, n, 0, &c->values);
  c->kernels->presence(x, n, c->a);
  c->kernels->multiply(c->a, window, n, c->a);
  mori_correlator_add(c, n, 0, &c->weights);
}

/* Folds the negative frequencies onto the positive ones. */
static void store_one_sided(const spectrum_job *job, size_t block, const double *spectrum) {
  const size_t half = job->length / 2;
  for (size_t k = 0; k <= half; k++) {
    job->power[block * (half + 1) + k] = (k == 0 || k == half ? 1 : 2) * spectrum[2 * k];
  }
}

static void whole_block(const void *data, size_t thread, size_t block) {
  const spectrum_job *job = data;
  mori_correlator *c = &job->correlators[thread];
  memset(c->values.spectrum, 0, (job->length + 2) * sizeof(double));
  c->weights.direct[0] = 0;
  each_segment(job, block, c, add_whole);
  store_one_sided(job, block, c->values.spectrum);
  job->weights[block] = c->weights.direct[0] * HANN_POWER * (double)job->length;
}

static void block_with_gaps(const void *data, size_t thread, size_t block) {
  const spectrum_job *job = data;
  mori_correlator *c = &job->correlators[thread];
  each_segment(job, block, c, add_with_gaps);
  mori_correlator_take(c, &c->values, job->sums + block * job->length);
  mori_correlator_take(c, &c->weights, job->overlaps + block * job->length);
  job->weights[block] = job->overlaps[block * job->length];
}

/* For each lag, the factor that makes up for the missing pairs. */
static mori_status find_factors(mori_context *ctx, const spectrum_job *job, double *factors) {
  mori_correlator *c = job->correlators;
  memcpy(c->a, job->window, job->length * sizeof *c->a);
  mori_correlator_add(c, job->length, 0, &c->weights);
  mori_correlator_take(c, &c->weights, factors);
  const double full = factors[0];
  double at_zero = 0;
  for (size_t k = 0; k < job->length; k++) {
    double overlap = 0;
    for (size_t block = 0; block < job->blocks; block++) {
      overlap += job->overlaps[block * job->length + k];
    }
    at_zero = k == 0 ? overlap : at_zero;
    const bool seen = overlap > NO_OVERLAP * at_zero;
    if (!seen && k < job->length / 2) {
      return mori_fail(ctx, MORI_INVALID,
                       "no two samples lie %zu steps apart, as a segment of %zu needs. Take a "
                       "shorter segment or a longer dt.",
                       k, job->length);
    }
    factors[k] = seen ? factors[k] / full * at_zero / overlap : 0;
  }
  return MORI_OK;
}

static mori_status sum_with_gaps(mori_pool *pool, int threads, spectrum_job *job) {
  const size_t length = job->length;
  MORI_FOURIER(padded);
  MORI_FOURIER(plain);
  job->sums = mori_take_raw(pool, job->blocks * length, sizeof(double));
  job->overlaps = mori_take_raw(pool, job->blocks * length, sizeof(double));
  double *factors = mori_take_raw(pool, length, sizeof(double));
  mori_correlator *c = job->correlators =
      mori_correlators(pool, threads, length, length - 1, &padded);
  if (!c) {
    return MORI_NO_MEMORY;
  }
  MORI_TRY(mori_fourier_plan(pool->ctx, length, c->a, c->a_spectrum, &plain));
  MORI_TRY(mori_each_block(pool->ctx, threads, job->blocks, block_with_gaps, job));
  MORI_TRY(find_factors(pool->ctx, job, factors));
  for (size_t block = 0; block < job->blocks; block++) {
    for (size_t k = 0; k < length; k++) {
      c->a[k] = (k == 0 ? 1 : 2) * factors[k] * job->sums[block * length + k];
    }
    mori_fourier_forward(&plain, c->a, c->a_spectrum);
    store_one_sided(job, block, c->a_spectrum);
  }
  return MORI_OK;
}

static mori_status sum_whole(mori_pool *pool, int threads, spectrum_job *job) {
  MORI_FOURIER(plain);
  mori_correlator *c = job->correlators = mori_correlators(pool, threads, job->length, 0, &plain);
  if (!c) {
    return MORI_NO_MEMORY;
  }
  if (plain.size != job->length) {
    mori_fourier_release(&plain);
    MORI_TRY(mori_fourier_plan(pool->ctx, job->length, c->a, c->a_spectrum, &plain));
  }
  return mori_each_block(pool->ctx, threads, job->blocks, whole_block, job);
}

static bool has_short_track(const mori_series *x, size_t length) {
  for (size_t track = 0; x->ends && track < x->tracks; track++) {
    if (x->ends[track] - mori_track_begin(x, track) < length) {
      return true;
    }
  }
  return false;
}

mori_status mori_spectrum(mori_context *ctx, const mori_series *x, double centre, size_t length,
                          size_t blocks, double *power, double *weights) {
  mori_summary summary;
  MORI_TRY(mori_series_summary(ctx, x, &summary));
  MORI_TRY(mori_blocks_check(ctx, blocks));
  if (length < 4 || length % 2 || length > summary.longest) {
    return mori_fail(
        ctx, MORI_INVALID,
        "segment = %zu must be even, and from 4 to the %zu samples of the longest track", length,
        summary.longest);
  }
  MORI_POOL(pool, ctx);
  double *window = mori_take_raw(&pool, length, sizeof *window);
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  hann(length, window);
  spectrum_job job = {ctx, x, centre, length, blocks, window, .power = power, .weights = weights};
  const int threads =
      (int)mori_fewer((size_t)mori_threads_for(ctx, 100.0 * (double)x->size), blocks);
  const bool whole = summary.count == x->size && !has_short_track(x, length);
  return (whole ? sum_whole : sum_with_gaps)(&pool, threads, &job);
}
