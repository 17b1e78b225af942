/* Farthest-point sampling. */
#include <math.h>

#include "krr/kernel.h"

/* Lowers each row's squared distance to the chosen rows by its distance to one more point. */
static void approach(const mori_context *ctx, mori_krr_rows rows, const double *point,
                     double *distances) {
#pragma omp parallel for num_threads(                                                              \
    mori_threads_for(ctx, 12.0 * (double)(rows.count * rows.stride)))
  for (size_t i = 0; i < rows.count; i++) {
    const double *x = rows.x + i * rows.stride;
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t j = 0; j < rows.stride; j++) {
      sum += (x[j] - point[j]) * (x[j] - point[j]);
    }
    distances[i] = sum < distances[i] ? sum : distances[i];
  }
}

static size_t largest(size_t count, const double *values) {
  size_t best = 0;
  for (size_t i = 1; i < count; i++) {
    best = values[i] > values[best] ? i : best;
  }
  return best;
}

static void forget(size_t count, double *distances) {
  for (size_t i = 0; i < count; i++) {
    distances[i] = INFINITY;
  }
}

static size_t farthest_from_mean(const mori_context *ctx, mori_krr_rows rows, double *mean,
                                 double *distances) {
  for (size_t i = 0; i < rows.count; i++) {
    for (size_t j = 0; j < rows.stride; j++) {
      mean[j] += rows.x[i * rows.stride + j] / (double)rows.count;
    }
  }
  forget(rows.count, distances);
  approach(ctx, rows, mean, distances);
  return largest(rows.count, distances);
}

mori_status mori_krr_farthest(mori_context *ctx, size_t rows, size_t inputs, const double *x,
                              size_t given, size_t count, size_t *chosen) {
  if (count > rows || given > count) {
    return mori_fail(ctx, MORI_INVALID,
                     "cannot choose %zu of %zu rows, %zu of them given. Change count.", count, rows,
                     given);
  }
  MORI_TRY(mori_krr_check_values(ctx, "x", rows, inputs, x));
  MORI_POOL(pool, ctx);
  double *distances = mori_take_raw(&pool, rows, sizeof *distances);
  double *mean = mori_take(&pool, inputs, sizeof *mean);
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  const mori_krr_rows all = {x, rows, inputs, NULL};
  if (given == 0 && count > 0) {
    chosen[given++] = farthest_from_mean(ctx, all, mean, distances);
  }
  forget(rows, distances);
  for (size_t k = 0; k < count; k++) {
    if (k >= given) {
      chosen[k] = largest(rows, distances);
    } else if (chosen[k] >= rows || distances[chosen[k]] < 0) {
      return mori_fail(ctx, MORI_INVALID, "given row %zu is repeated, or beyond the %zu rows.",
                       chosen[k] + 1, rows);
    }
    approach(ctx, all, x + chosen[k] * inputs, distances);
    distances[chosen[k]] = -1;
    MORI_TRY(mori_progress(ctx, "sampling", (double)(k + 1) / (double)count));
  }
  return MORI_OK;
}
