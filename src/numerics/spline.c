#include <gsl/gsl_errno.h>
#include <gsl/gsl_interp.h>
#include <limits.h>
#include <math.h>

#include "core/linalg.h"
#include "core/memory.h"
#include "mori/numerics.h"

constexpr int CHUNK = 4096;

static double secant(const mori_spline *spline, size_t i) {
  return (spline->y[i + 1] - spline->y[i]) / (spline->x[i + 1] - spline->x[i]);
}

/* Two knots give a line, and three a parabola. */
static void few_slopes(const mori_spline *spline) {
  const double *x = spline->x, first = secant(spline, 0);
  const double bend = spline->knots == 3 ? (secant(spline, 1) - first) / (x[2] - x[0]) : 0;
  for (size_t i = 0; i < spline->knots; i++) {
    spline->slopes[i] = first + bend * (2 * x[i] - x[0] - x[1]);
  }
}

/* The right side of the equation that keeps the third derivative continuous at the knot between an
 * end's interval and its neighbour. */
static double not_a_knot(double outer, double inner, double outer_secant, double inner_secant) {
  return ((3 * outer + 2 * inner) * inner * outer_secant + outer * outer * inner_secant) /
         (outer + inner);
}

/* GSL's cubic has natural ends, which lose two orders of accuracy there; this one does not. */
static mori_status cubic_slopes(mori_context *ctx, const mori_spline *spline) {
  const size_t n = spline->knots;
  const double *x = spline->x;
  MORI_POOL(pool, ctx);
  double *below = mori_take_raw(&pool, n, 3 * sizeof *below), *right = spline->slopes;
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  double *diagonal = below + n, *above = diagonal + n, previous = secant(spline, 0);
  for (size_t i = 1; i + 1 < n; i++) {
    const double before = x[i] - x[i - 1], after = x[i + 1] - x[i], next = secant(spline, i);
    below[i - 1] = after;
    diagonal[i] = 2 * (before + after);
    above[i] = before;
    right[i] = 3 * (after * previous + before * next);
    previous = next;
  }
  diagonal[0] = x[2] - x[1];
  above[0] = x[2] - x[0];
  right[0] = not_a_knot(x[1] - x[0], diagonal[0], secant(spline, 0), secant(spline, 1));
  diagonal[n - 1] = x[n - 2] - x[n - 3];
  below[n - 2] = x[n - 1] - x[n - 3];
  right[n - 1] = not_a_knot(x[n - 1] - x[n - 2], diagonal[n - 1], previous, secant(spline, n - 3));
  return mori_lapack(
      ctx, LAPACKE_dgtsv_work(LAPACK_COL_MAJOR, (int)n, 1, below, diagonal, above, right, (int)n),
      "the knots are too close together for a spline");
}

static mori_status slopes_from_gsl(mori_context *ctx, const mori_spline *spline,
                                   const gsl_interp_type *type) {
  gsl_interp *curve = gsl_interp_alloc(type, spline->knots);
  const bool made = curve && !gsl_interp_init(curve, spline->x, spline->y, spline->knots);
  for (size_t i = 0; made && i < spline->knots; i++) {
    gsl_interp_accel place = {.cache = i + 1 < spline->knots ? i : i - 1};
    spline->slopes[i] = gsl_interp_eval_deriv(curve, spline->x, spline->y, spline->x[i], &place);
  }
  gsl_interp_free(curve);
  return made ? MORI_OK : mori_fail(ctx, MORI_NO_MEMORY, "no memory is left for the spline");
}

static mori_status check_knots(mori_context *ctx, const mori_spline *spline) {
  const double *x = spline->x, *y = spline->y;
  double largest = 0;
  for (size_t i = 0; i < spline->knots; i++) {
    if (!isfinite(x[i]) || !isfinite(y[i])) {
      return mori_fail(ctx, MORI_INVALID, "point %zu is (%g, %g). Leave out what is not finite.",
                       i + 1, x[i], y[i]);
    }
    if (i > 0 && x[i] <= x[i - 1]) {
      return mori_fail(
          ctx, MORI_INVALID,
          "x must rise, but x[%zu] = %g follows %g. Sort the points, and drop repeats.", i + 1,
          x[i], x[i - 1]);
    }
    largest = fabs(y[i]) > largest ? fabs(y[i]) : largest;
  }
  const double last = y[spline->knots - 1];
  if (spline->method == MORI_SPLINE_PERIODIC && fabs(last - y[0]) > 1e-9 * largest) {
    return mori_fail(ctx, MORI_INVALID,
                     "a periodic y ends as it starts, but these are %g and %g. Add the point that "
                     "closes the period.",
                     y[0], last);
  }
  return MORI_OK;
}

static mori_status check_count(mori_context *ctx, size_t knots) {
  return knots >= 2 && knots <= INT_MAX
             ? MORI_OK
             : mori_fail(ctx, MORI_INVALID, "interpolation takes 2 to %d points, not %zu", INT_MAX,
                         knots);
}

mori_status mori_spline_make(mori_context *ctx, const mori_spline *spline) {
  MORI_TRY(check_count(ctx, spline->knots));
  MORI_TRY(check_knots(ctx, spline));
  if (spline->method == MORI_SPLINE_LINEAR) {
    return MORI_OK;
  }
  if (spline->knots == 2 || (spline->knots == 3 && spline->method == MORI_SPLINE_CUBIC)) {
    few_slopes(spline);
    return MORI_OK;
  }
  if (spline->method == MORI_SPLINE_CUBIC) {
    return cubic_slopes(ctx, spline);
  }
  const bool periodic = spline->method == MORI_SPLINE_PERIODIC;
  return slopes_from_gsl(ctx, spline, periodic ? gsl_interp_cspline_periodic : gsl_interp_steffen);
}

/* A spline with what speeds up its evaluation at many points. */
typedef struct reader {
  mori_spline spline;
  double density; /* buckets per unit of x */
  size_t buckets;
  uint32_t *guide; /* the last interval that starts below each bucket */
  double *areas;   /* the integral up to each knot */
} reader;

static inline size_t bucket_of(const reader *table, double x) {
  const size_t bucket = (size_t)(ptrdiff_t)((x - table->spline.x[0]) * table->density);
  return bucket < table->buckets ? bucket : table->buckets - 1;
}

static void fill_guide(reader *table) {
  const size_t intervals = table->spline.knots - 1;
  for (size_t i = 1; i < intervals; i++) {
    table->guide[bucket_of(table, table->spline.x[i]) + 1]++;
  }
  for (size_t bucket = 0; bucket < table->buckets; bucket++) {
    table->guide[bucket + 1] += table->guide[bucket];
  }
}

/* The interval that holds x, which is within the knots. The search is free of branches on x. */
static inline size_t locate(const reader *table, double x) {
  const double *knots = table->spline.x;
  size_t low = 0, count = table->spline.knots - 1;
  if (table->guide) {
    const size_t bucket = bucket_of(table, x);
    low = table->guide[bucket];
    count = table->guide[bucket + 1] - low + 1;
  }
  for (; count > 2; count -= count / 2) {
    low += knots[low + count / 2] <= x ? count / 2 : 0;
  }
  return low + (size_t)((count == 2) & (knots[low + 1] <= x));
}

static inline double piece(const mori_spline *spline, size_t i, int order, double x) {
  const double width = spline->x[i + 1] - spline->x[i], per_width = 1 / width;
  const double t = (x - spline->x[i]) * per_width, y = spline->y[i], rise = spline->y[i + 1] - y;
  double a = rise, b = 0, c = 0; /* of y + a t + b t^2 + c t^3 */
  if (spline->method != MORI_SPLINE_LINEAR) {
    a = spline->slopes[i] * width;
    c = a + spline->slopes[i + 1] * width - 2 * rise;
    b = rise - a - c;
  }
  switch (order) {
  case 0:
    return y + t * (a + t * (b + t * c));
  case 1:
    return (a + t * (2 * b + 3 * c * t)) * per_width;
  case 2:
    return (2 * b + 6 * c * t) * per_width * per_width;
  default:
    return width * t * (y + t * (a / 2 + t * (b / 3 + t * c / 4)));
  }
}

static inline double inside(const reader *table, int order, double x) {
  const size_t i = locate(table, x);
  return piece(&table->spline, i, order, x) + (order < 0 ? table->areas[i] : 0);
}

/* NaN where the spline is not defined. */
static double beyond(const reader *table, int order, double x) {
  const mori_spline *spline = &table->spline;
  const double low = spline->x[0], high = spline->x[spline->knots - 1];
  const bool periodic = spline->method == MORI_SPLINE_PERIODIC;
  const double turns = periodic ? floor((x - low) / (high - low)) : 0;
  const double nearest = fmax(low, fmin(high, x - turns * (high - low)));
  const double there = inside(table, order, nearest);
  if (!isfinite(x)) {
    return NAN;
  }
  if (periodic || fabs(x - nearest) <= 1e-12 * (high - low)) {
    return there + (order < 0 ? turns * table->areas[spline->knots - 1] : 0);
  }
  if (spline->outside == MORI_OUTSIDE_ERROR) {
    return NAN;
  }
  const double level = spline->outside == MORI_OUTSIDE_CLAMP ? inside(table, 0, nearest) : 0;
  return order < 0 ? there + level * (x - nearest) : order == 0 ? level : 0;
}

/* Whether the spline is defined at all of the points. */
[[gnu::always_inline]] static inline bool read_points(const reader *shared, int order, size_t n,
                                                      const double *at, double *out) {
  const reader table = *shared;
  const double low = table.spline.x[0], high = table.spline.x[table.spline.knots - 1];
  bool defined = true;
  for (size_t i = 0; i < n; i++) {
    if (at[i] >= low && at[i] <= high) {
      out[i] = inside(&table, order, at[i]);
    } else {
      out[i] = beyond(shared, order, at[i]);
      defined &= !isnan(out[i]);
    }
  }
  return defined;
}

static bool read_chunk(const reader *table, int order, size_t n, const double *at, double *out) {
  return order == 0 ? read_points(table, 0, n, at, out) : read_points(table, order, n, at, out);
}

static mori_status open_reader(mori_pool *pool, int order, size_t points, reader *table) {
  const mori_spline *spline = &table->spline;
  const size_t knots = spline->knots;
  table->buckets = 2 * knots;
  table->density = (double)table->buckets / (spline->x[knots - 1] - spline->x[0]);
  if (points >= 16 && points >= knots / 16 && isnormal(table->density)) {
    table->guide = mori_take(pool, table->buckets + 1, sizeof *table->guide);
  }
  table->areas = order < 0 ? mori_take(pool, knots, sizeof *table->areas) : nullptr;
  if (pool->failed) {
    return MORI_NO_MEMORY;
  }
  if (table->guide) {
    fill_guide(table);
  }
  for (size_t i = 0; table->areas && i + 1 < knots; i++) {
    table->areas[i + 1] = table->areas[i] + piece(spline, i, -1, spline->x[i + 1]);
  }
  return MORI_OK;
}

mori_status mori_spline_evaluate(mori_context *ctx, const mori_spline *spline, int order, size_t n,
                                 const double *at, double *out) {
  MORI_TRY(check_count(ctx, spline->knots));
  if (order < -1 || order > 2) {
    return mori_fail(ctx, MORI_INVALID, "a spline has derivatives up to order 2, not %d", order);
  }
  MORI_POOL(pool, ctx);
  reader table = {.spline = *spline};
  MORI_TRY(open_reader(&pool, order, n, &table));
  bool defined = true;
  if (n <= CHUNK) {
    defined = read_chunk(&table, order, n, at, out);
  } else {
#pragma omp parallel for reduction(& : defined) num_threads(mori_threads_for(ctx, 30.0 * (double)n))
    for (size_t first = 0; first < n; first += CHUNK) {
      const size_t count = n - first < CHUNK ? n - first : CHUNK;
      defined &= mori_cancelled(ctx) || read_chunk(&table, order, count, at + first, out + first);
    }
  }
  MORI_TRY(mori_poll(ctx));
  for (size_t i = 0; !defined && i < n; i++) {
    if (isnan(out[i])) {
      return mori_fail(ctx, MORI_INVALID,
                       "%g lies outside the points, which run from %g to %g. Stay within them, or "
                       "set outside = \"clamp\" or \"zero\".",
                       at[i], spline->x[0], spline->x[spline->knots - 1]);
    }
  }
  return MORI_OK;
}
