#include "core/tabulate.h"

#include <string.h>

#define TERMS MORI_TABLE_TERMS
constexpr int PROBES = 3;
#define POINTS (TERMS + PROBES)
constexpr int FIRST_CELLS = 64;
constexpr int MOST_CELLS = 65536;

/* Where a cell is sampled: the Chebyshev-Lobatto nodes, which make the table continuous, and then
 * the probes, near the peaks of the error. */
static const double places[POINTS] = {0,
                                      0.09549150281252627,
                                      0.3454915028125263,
                                      0.6545084971874737,
                                      0.9045084971874737,
                                      1,
                                      0.21,
                                      0.5,
                                      0.79};

typedef struct miss {
  double size, x;
} miss;

/* The powers of u of the polynomial through the nodes, by way of Newton's form. */
static void interpolate(const double *y, double *c) {
  memcpy(c, y, TERMS * sizeof *c);
  for (int order = 1; order < TERMS; order++) {
    for (int i = TERMS - 1; i >= order; i--) {
      c[i] = (c[i] - c[i - 1]) / (places[i] - places[i - order]);
    }
  }
  for (int node = TERMS - 2; node >= 0; node--) {
    for (int i = node; i < TERMS - 1; i++) {
      c[i] -= places[node] * c[i + 1];
    }
  }
}

static mori_status sample(mori_context *ctx, mori_function f, const mori_table_request *request,
                          size_t cells, double *x, double *y) {
  const double width = (request->high - request->low) / (double)cells;
  for (size_t cell = 0; cell < cells; cell++) {
    for (int i = 0; i < POINTS; i++) {
      x[cell * POINTS + i] = fmin(request->low + ((double)cell + places[i]) * width, request->high);
    }
  }
  MORI_TRY(f.evaluate(ctx, f.user, cells * POINTS, x, y));
  for (size_t i = 0; i < cells * POINTS; i++) {
    if (!isfinite(y[i])) {
      return mori_fail(ctx, MORI_INVALID, "%s is %g at %g; it must be finite from %g to %g",
                       request->name, y[i], x[i], request->low, request->high);
    }
  }
  return mori_poll(ctx);
}

static double mean_size(size_t n, const double *y) {
  double mean = 0;
  for (size_t i = 0; i < n; i++) {
    mean += fabs(y[i]) / (double)n;
  }
  return mean;
}

/* Fills the table from the samples, and returns its worst relative error at the probes. */
static miss fill(mori_table *table, double *c, const double *x, const double *y, double small) {
  miss worst = {0, 0};
  table->coefficients = c;
  table->least = INFINITY;
  for (size_t cell = 0; cell < table->cells; cell++, c += TERMS, x += POINTS, y += POINTS) {
    interpolate(y, c);
    for (int i = TERMS; i < POINTS; i++) {
      const double error = fabs(mori_table_value(table, x[i]) - y[i]);
      if (error > worst.size * (fabs(y[i]) + small)) {
        worst = (miss){error / (fabs(y[i]) + small), x[i]};
      }
      table->least = fmin(table->least, y[i]);
    }
  }
  const double *last = c - TERMS;
  memset(c, 0, TERMS * sizeof *c);
  c[0] = y[TERMS - 1 - POINTS];
  c[1] = last[1] + 2 * last[2] + 3 * last[3] + 4 * last[4] + 5 * last[5];
  return worst;
}

/* Tries table->cells cells, and keeps their coefficients in the pool if they are enough. */
static mori_status attempt(mori_pool *pool, mori_function f, const mori_table_request *request,
                           mori_table *table, miss *worst) {
  MORI_POOL(scratch, pool->ctx);
  const size_t points = table->cells * POINTS, terms = (table->cells + 1) * TERMS;
  double *x = mori_take_raw(&scratch, points, sizeof *x);
  double *y = mori_take_raw(&scratch, points, sizeof *y);
  double *c = mori_take_raw(&scratch, terms, sizeof *c);
  if (scratch.failed) {
    return MORI_NO_MEMORY;
  }
  MORI_TRY(sample(pool->ctx, f, request, table->cells, x, y));
  const double small = request->floor > 0 ? request->floor : mean_size(points, y);
  *worst = fill(table, c, x, y, small);
  const double first = c[0], last = c[terms - TERMS];
  if (request->periodic && fabs(last - first) > 1e-6 * (fabs(first) + small)) {
    return mori_fail(pool->ctx, MORI_INVALID,
                     "%s does not have the period %g: it is %g at %g and %g at %g", request->name,
                     request->high - request->low, first, request->low, last, request->high);
  }
  if (worst->size <= request->tolerance) {
    double *kept = mori_take_raw(pool, terms, sizeof *kept);
    if (!kept) {
      return MORI_NO_MEMORY;
    }
    table->coefficients = memcpy(kept, c, terms * sizeof *kept);
  }
  return MORI_OK;
}

mori_status mori_tabulate(mori_pool *pool, mori_function f, mori_table_request request,
                          mori_table *table) {
  const double span = request.high - request.low;
  if (!(span > 0 && isfinite(span) && isfinite(MOST_CELLS / span))) {
    return mori_fail(pool->ctx, MORI_INVALID, "the range of %s runs from %g to %g; it must rise",
                     request.name, request.low, request.high);
  }
  request.tolerance = request.tolerance > 0 ? request.tolerance : 1e-10;
  miss worst = {0, 0};
  for (size_t cells = FIRST_CELLS; cells <= MOST_CELLS; cells *= 2) {
    *table = (mori_table){.low = request.low,
                          .high = request.high,
                          .density = (double)cells / span,
                          .cells = cells,
                          .periodic = request.periodic};
    MORI_TRY(attempt(pool, f, &request, table, &worst));
    if (worst.size <= request.tolerance) {
      return MORI_OK;
    }
  }
  return mori_fail(pool->ctx, MORI_NUMERICAL,
                   "%s is not smooth near %g: a table of it is off by %.2g there. Round off its "
                   "jump or corner.",
                   request.name, worst.x, worst.size);
}
