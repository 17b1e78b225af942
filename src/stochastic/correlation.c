/* Sums over all pairs of samples up to a lag: correlations and square displacements. */
#include "stochastic/correlator.h"
#include "stochastic/series.h"

/* Pieces are a few times the last lag, and not so short that their overhead shows. */
enum { SHORTEST_TRANSFORM = 2048, LARGEST_IN_CACHE = 1 << 15 };

/* The n samples at which pairs start, and the m at which they can end. */
typedef struct span {
  const double *a, *b;
  size_t n, m;
} span;

typedef struct lagged_job lagged_job;
struct lagged_job {
  const mori_context *ctx;
  const mori_series *x, *y;
  double x_centre, y_centre;
  /* Adds a span's values, and returns whether it has gaps. */
  bool (*add)(const lagged_job *job, mori_correlator *c, span s);
  mori_lagged out;
  mori_correlator *correlators;
};

/* The count of partners that mori_correlator_add wants. */
static size_t partners(span s) { return s.a == s.b && s.n == s.m ? 0 : s.m; }

static void count_pairs(mori_correlator *c, span s, bool gaps) {
  if (gaps) {
    c->kernels->presence(s.a, s.n, c->a);
    c->kernels->presence(s.b, s.m, c->b);
    mori_correlator_add(c, s.n, partners(s), &c->weights);
    return;
  }
  for (size_t k = 0; k < mori_fewer(s.m, c->last + 1); k++) {
    c->weights.direct[k] += (double)mori_fewer(s.n, s.m - k);
  }
}

static bool add_products(const lagged_job *job, mori_correlator *c, span s) {
  const size_t gaps = c->kernels->centre(s.a, s.n, job->x_centre, c->a) +
                      c->kernels->centre(s.b, s.m, job->y_centre, c->b);
  mori_correlator_add(c, s.n, job->x_centre == job->y_centre ? partners(s) : s.m, &c->values);
  return gaps > 0;
}

/* Adds -(a[t]^2 + b[t + k]^2) / 2 over the pairs of a span without gaps, by running sums. */
static void subtract_squares(mori_correlator *c, span s) {
  const double *x = c->b;
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (size_t t = 0; t < s.n; t++) {
    sum += x[t] * x[t];
  }
  for (size_t k = 0; k < mori_fewer(s.m, c->last + 1); k++) {
    c->values.direct[k] -= sum;
    const double change =
        s.n + k < s.m ? x[s.n + k] * x[s.n + k] : -x[s.m - k - 1] * x[s.m - k - 1];
    sum += (change - x[k] * x[k]) / 2;
  }
}

/* The same where there are gaps, on one side of the pairs. */
static void subtract_squares_with_gaps(mori_correlator *c, span s, double origin, bool later) {
  double *squares = later ? c->b : c->a;
  const size_t count = later ? s.m : s.n;
  c->kernels->centre(s.a, count, origin, squares);
  for (size_t t = 0; t < count; t++) {
    squares[t] *= -squares[t] / 2;
  }
  c->kernels->presence(s.a, later ? s.n : s.m, later ? c->a : c->b);
  mori_correlator_add(c, s.n, s.m, &c->values);
}

/* Adds -(b - a)^2 / 2. It is measured from a sample of the span, lest far wandering cost digits. */
static bool add_displacements(const lagged_job *, mori_correlator *c, span s) {
  size_t first = 0;
  while (first + 1 < s.n && isnan(s.a[first])) {
    first++;
  }
  if (isnan(s.a[first])) {
    return true;
  }
  const double origin = s.a[first];
  c->kernels->centre(s.a, s.n, origin, c->a);
  const bool gaps = c->kernels->centre(s.b, s.m, origin, c->b) > 0;
  if (!gaps) {
    subtract_squares(c, s);
  }
  mori_correlator_add(c, s.n, partners(s), &c->values);
  if (gaps) {
    subtract_squares_with_gaps(c, s, origin, false);
    subtract_squares_with_gaps(c, s, origin, true);
  }
  return gaps;
}

static void sum_block(const void *data, size_t thread, size_t block) {
  const lagged_job *job = data;
  mori_correlator *c = &job->correlators[thread];
  mori_piece piece = mori_block_pieces(job->x, block, job->out.blocks);
  while (mori_next_piece(job->ctx, &piece, c->piece)) {
    const span s = {job->x->values + piece.first, job->y->values + piece.first, piece.count,
                    mori_fewer(piece.count + c->last, piece.end - piece.first)};
    count_pairs(c, s, job->add(job, c, s));
  }
  double *sums = job->out.sums + block * (c->last + 1);
  double *pairs = job->out.pairs + block * (c->last + 1);
  mori_correlator_take(c, &c->values, sums);
  mori_correlator_take(c, &c->weights, pairs);
  for (size_t k = 0; k <= c->last; k++) {
    pairs[k] = (double)(int64_t)(pairs[k] + 0.5);
    sums[k] = pairs[k] > 0 ? sums[k] : 0;
  }
}

static size_t piece_length(const mori_series *x, mori_lagged out) {
  size_t size = SHORTEST_TRANSFORM;
  while (size < (size < LARGEST_IN_CACHE ? 8 : 3) * out.last) {
    size *= 2;
  }
  return mori_fewer(size - out.last, mori_fewer(mori_longest_track(x), x->size / out.blocks + 1));
}

static mori_status sum_pairs(mori_context *ctx, lagged_job job) {
  MORI_TRY(mori_series_check(ctx, job.x));
  MORI_TRY(mori_lag_check(ctx, job.x, job.out.last));
  MORI_TRY(mori_blocks_check(ctx, job.out.blocks));
  const int threads =
      (int)mori_fewer((size_t)mori_threads_for(ctx, 100.0 * (double)job.x->size), job.out.blocks);
  MORI_POOL(pool, ctx);
  MORI_FOURIER(fourier);
  job.correlators =
      mori_correlators(&pool, threads, piece_length(job.x, job.out), job.out.last, &fourier);
  if (!job.correlators) {
    return MORI_NO_MEMORY;
  }
  return mori_each_block(ctx, threads, job.out.blocks, sum_block, &job);
}

mori_status mori_correlate(mori_context *ctx, const mori_series *x, double x_centre,
                           const mori_series *y, double y_centre, mori_lagged out) {
  MORI_TRY(mori_same_tracks(ctx, x, y));
  return sum_pairs(ctx, (lagged_job){ctx, x, y, x_centre, y_centre, add_products, out, nullptr});
}

mori_status mori_square_displacements(mori_context *ctx, const mori_series *x, mori_lagged out) {
  if (x->period != 0) {
    return mori_fail(ctx, MORI_INVALID, "an angle must be unwrapped for its displacements");
  }
  MORI_TRY(sum_pairs(ctx, (lagged_job){ctx, x, x, 0, 0, add_displacements, out, nullptr}));
  for (size_t block = 0; block < out.blocks; block++) {
    double *sums = out.sums + block * (out.last + 1);
    for (size_t k = 0; k <= out.last; k++) {
      sums[k] = k > 0 && sums[k] < 0 ? -2 * sums[k] : 0;
    }
  }
  return MORI_OK;
}
