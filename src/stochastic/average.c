/* The running average in a Gaussian window, as the lagged products of the window with the data. */
#include "stochastic/correlator.h"
#include "stochastic/series.h"

enum { WIDTHS = 4, SHORTEST_PIECE = 1024, BLOCKS = 8 };

typedef struct average_job {
  const mori_context *ctx;
  const mori_series *x;
  size_t reach; /* of the window to either side */
  const double *window;
  mori_correlator *correlators;
  double *out;
} average_job;

/* Averages at `count` times from x[reach] on. */
static void average_span(const average_job *job, mori_correlator *c, const double *x, size_t count,
                         double *out) {
  const size_t n = 2 * job->reach + 1, m = count + n - 1;
  double *sums = c->a_spectrum, *weights = c->b_spectrum;
  for (size_t t = 0; t < n; t++) {
    c->a[t] = job->window[t];
  }
  const bool gaps = c->kernels->centre(x, m, 0, c->b) > 0;
  mori_correlator_add(c, n, m, &c->values);
  if (gaps) {
    c->kernels->presence(x, m, c->b);
    mori_correlator_add(c, n, m, &c->weights);
    mori_correlator_take(c, &c->weights, weights);
  }
  mori_correlator_take(c, &c->values, sums);
  for (size_t t = 0; t < count; t++) {
    out[t] = !gaps ? sums[t] : isnan(x[job->reach + t]) ? NAN : sums[t] / weights[t];
  }
}

static void average_block(const void *data, size_t thread, size_t block) {
  const average_job *job = data;
  mori_correlator *c = &job->correlators[thread];
  mori_piece piece = mori_block_pieces(job->x, block, BLOCKS);
  while (mori_next_piece(job->ctx, &piece, c->last + 1)) {
    const size_t past = piece.first + piece.count, earliest = piece.begin + job->reach;
    const size_t first = piece.first > earliest ? piece.first : earliest;
    const size_t stop = piece.end > job->reach ? mori_fewer(past, piece.end - job->reach) : 0;
    for (size_t t = piece.first; t < past; t++) {
      job->out[t] = NAN;
    }
    if (first < stop) {
      average_span(job, c, job->x->values + first - job->reach, stop - first, job->out + first);
    }
  }
}

static void gaussian(size_t reach, double width, double *window) {
  double sum = 0;
  for (size_t t = 0; t <= 2 * reach; t++) {
    const double z = ((double)t - (double)reach) / width;
    sum += window[t] = exp(-z * z / 2);
  }
  for (size_t t = 0; t <= 2 * reach; t++) {
    window[t] /= sum;
  }
}

mori_status mori_gaussian_average(mori_context *ctx, const mori_series *x, double width,
                                  double *out) {
  MORI_TRY(mori_series_check(ctx, x));
  const size_t longest = mori_longest_track(x);
  if (x->period != 0) {
    return mori_fail(ctx, MORI_INVALID, "an angle must be unwrapped for its running average");
  }
  if (!(width > 0 && 2 * ceil(WIDTHS * width) < (double)longest)) {
    return mori_fail(ctx, MORI_INVALID,
                     "a window %g samples wide needs a track %d times as long, and the longest has "
                     "%zu. Take a smaller width.",
                     width, 2 * WIDTHS, longest);
  }
  const size_t reach = (size_t)ceil(WIDTHS * width), n = 2 * reach + 1;
  const int threads = mori_threads_for(ctx, 100.0 * (double)x->size);
  MORI_POOL(pool, ctx);
  MORI_FOURIER(fourier);
  double *window = mori_take_raw(&pool, n, sizeof *window);
  const size_t last = mori_fewer(3 * n + SHORTEST_PIECE, longest - n);
  mori_correlator *correlators = mori_correlators(&pool, threads, n, last, &fourier);
  if (!correlators) {
    return MORI_NO_MEMORY;
  }
  gaussian(reach, width, window);
  const average_job job = {ctx, x, reach, window, correlators, out};
  return mori_each_block(ctx, threads, BLOCKS, average_block, &job);
}
