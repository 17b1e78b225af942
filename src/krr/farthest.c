/* Farthest-point sampling.
 *
 * A row's distance from the chosen rows only falls, so an old one is an upper bound. A strip is
 * brought up to date only when its bound could still win. */
#include <math.h>

#include "krr/kernel.h"

typedef struct sampler {
  const mori_krr_tiles *tiles;
  mori_panel points;
  size_t *chosen;
  double *distances; /* squared, for each row; -1 for chosen rows and padding */
  size_t *seen;      /* for each strip, how many chosen rows its distances take in */
  size_t *leader;    /* for each strip, its farthest row */
  double *bound;     /* and that row's distance */
} sampler;

static void approach(const sampler *s, size_t strip, const double *point, double *distances) {
  double squares[MORI_STRIP];
  s->tiles->distances(s->points.columns, mori_tile(&s->points, strip, 0), point, squares);
#pragma omp simd
  for (size_t i = 0; i < MORI_STRIP; i++) {
    distances[i] = squares[i] < distances[i] ? squares[i] : distances[i];
  }
}

static size_t largest(size_t count, const double *values) {
  size_t best = 0;
  for (size_t i = 1; i < count; i++) {
    best = values[i] > values[best] ? i : best;
  }
  return best;
}

/* Takes in the first `count` chosen rows, and returns the strip's largest distance. */
static double update(const sampler *s, size_t strip, size_t count) {
  double *distances = s->distances + strip * MORI_STRIP;
  for (; s->seen[strip] < count; s->seen[strip]++) {
    approach(s, strip, mori_entry(&s->points, s->chosen[s->seen[strip]], 0), distances);
  }
  s->leader[strip] = strip * MORI_STRIP + largest(MORI_STRIP, distances);
  s->bound[strip] = s->distances[s->leader[strip]];
  return s->bound[strip];
}

static size_t farthest_row(const sampler *s, size_t count) {
  const size_t strips = mori_strips(s->points.rows);
  size_t best = largest(strips, s->bound);
  update(s, best, count);
  for (size_t strip = 0; strip < strips; strip++) {
    if (s->bound[strip] > s->bound[best] && update(s, strip, count) > s->bound[best]) {
      best = strip;
    }
  }
  return s->leader[best];
}

static void forget(const sampler *s) {
  for (size_t i = 0; i < mori_padded(s->points.rows); i++) {
    s->distances[i] = i < s->points.rows ? INFINITY : -1;
    s->bound[i / MORI_STRIP] = INFINITY;
  }
}

/* `mean` is a cleared strip. */
static size_t farthest_from_mean(const sampler *s, double *mean) {
  const mori_panel *points = &s->points;
  for (size_t strip = 0; strip < mori_strips(points->rows); strip++) {
    const double *values = mori_tile(points, strip, 0);
#pragma omp simd
    for (size_t k = 0; k < points->columns * MORI_STRIP; k++) {
      mean[k] += values[k];
    }
  }
  for (size_t j = 0; j < points->columns; j++) {
    for (size_t i = 1; i < MORI_STRIP; i++) {
      mean[j * MORI_STRIP] += mean[j * MORI_STRIP + i];
    }
    mean[j * MORI_STRIP] /= (double)points->rows;
  }
  forget(s);
  for (size_t strip = 0; strip < mori_strips(points->rows); strip++) {
    approach(s, strip, mean, s->distances + strip * MORI_STRIP);
  }
  return largest(points->rows, s->distances);
}

static mori_status prepare(mori_pool *pool, mori_krr_rows rows, sampler *s) {
  double *ones = mori_take_raw(pool, rows.stride, sizeof *ones);
  const mori_krr_space space = {{MORI_KRR_GAUSSIAN, rows.stride, ones, nullptr}, rows.x};
  s->tiles = MORI_SIMD_PICK(pool->ctx, mori_krr_tiles);
  s->points = mori_krr_take_points(pool, &space, rows.count);
  s->distances = mori_take_raw(pool, mori_padded(rows.count), sizeof *s->distances);
  s->seen = mori_take(pool, mori_strips(rows.count), sizeof *s->seen);
  s->leader = mori_take(pool, mori_strips(rows.count), sizeof *s->leader);
  s->bound = mori_take(pool, mori_strips(rows.count), sizeof *s->bound);
  if (pool->failed) {
    return MORI_NO_MEMORY;
  }
  for (size_t j = 0; j < rows.stride; j++) {
    ones[j] = 1;
  }
  MORI_TRY(mori_krr_check_kernel(pool->ctx, &space.kernel));
  mori_krr_embed(&space, rows, &s->points);
  return MORI_OK;
}

mori_status mori_krr_farthest(mori_context *ctx, size_t rows, size_t inputs, const double *x,
                              size_t given, size_t count, size_t *chosen) {
  if (count == 0 || count > rows || given > count) {
    return mori_fail(ctx, MORI_INVALID,
                     "cannot choose %zu of %zu rows, %zu of them given. Change count.", count, rows,
                     given);
  }
  MORI_TRY(mori_krr_check_values(ctx, "x", rows, inputs, x));
  MORI_POOL(pool, ctx);
  sampler s = {.chosen = chosen};
  double *mean = mori_take(&pool, inputs, sizeof(double[MORI_STRIP]));
  MORI_TRY(prepare(&pool, (mori_krr_rows){x, rows, inputs, nullptr}, &s));
  if (given == 0) {
    chosen[given++] = farthest_from_mean(&s, mean);
  }
  forget(&s);
  for (size_t k = 0; k < count; k++) {
    if (k >= given) {
      chosen[k] = farthest_row(&s, k);
    } else if (chosen[k] >= rows || s.distances[chosen[k]] < 0) {
      return mori_fail(ctx, MORI_INVALID, "given row %zu is repeated, or beyond the %zu rows.",
                       chosen[k] + 1, rows);
    }
    s.distances[chosen[k]] = -1;
    MORI_TRY(mori_progress(ctx, "sampling", (double)(k + 1) / (double)count));
  }
  return MORI_OK;
}
