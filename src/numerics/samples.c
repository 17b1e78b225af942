/* Integrals of unevenly spaced samples. */
#include <math.h>

#include "core/context.h"
#include "mori/numerics.h"

/* The integral from x[b] to x[c] of the parabola through the points a, b and c. */
static double parabola_tail(const double *x, const double *y, size_t a, size_t b, size_t c) {
  const double first = x[b] - x[a], last = x[c] - x[b];
  const double bend = ((y[c] - y[b]) / last - (y[b] - y[a]) / first) / (first + last);
  return last * ((y[b] + y[c]) / 2 - bend * last * last / 6);
}

/* The rule on every `stride`-th point, and the last. */
static inline double rule(size_t n, const double *x, const double *y, size_t stride,
                          bool trapezium) {
  const size_t pairs = (n - 1) / (2 * stride);
  const double curved = trapezium ? 0 : 1.0 / 6;
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (size_t pair = 0; pair < pairs; pair++) {
    const size_t a = 2 * stride * pair, b = a + stride, c = b + stride;
    const double h = x[b] - x[a], k = x[c] - x[b];
    const double turn = ((y[c] - y[b]) * h - (y[b] - y[a]) * k) * (h / k + k / h - 1);
    sum += (h * (y[a] + y[b]) + k * (y[b] + y[c])) / 2 - curved * turn;
  }
  for (size_t b = 2 * stride * pairs; b < n - 1; b += stride) {
    const size_t c = b + stride < n ? b + stride : n - 1;
    sum += trapezium || b == 0 ? (x[c] - x[b]) * (y[b] + y[c]) / 2
                               : parabola_tail(x, y, b - stride, b, c);
  }
  return sum;
}

mori_status mori_integrate_samples(mori_context *ctx, size_t n, const double *x, const double *y,
                                   bool trapezium, double *value, double *error) {
  if (n < 3) {
    return mori_fail(ctx, MORI_INVALID, "an integral with its error takes 3 samples, not %zu", n);
  }
  const double direction = x[n - 1] < x[0] ? -1 : 1;
  for (size_t i = 1; i < n; i++) {
    if (!(direction * (x[i] - x[i - 1]) > 0)) {
      return mori_fail(ctx, MORI_INVALID,
                       "x must rise or fall, but x[%zu] = %g follows %g. Sort the points, and drop "
                       "repeats.",
                       i + 1, x[i], x[i - 1]);
    }
  }
  *value = rule(n, x, y, 1, trapezium);
  *error = fabs(*value - rule(n, x, y, 2, trapezium));
  if (!isfinite(*error)) {
    return mori_fail(ctx, MORI_INVALID, "the samples sum to %g. Leave out what is not finite.",
                     *value);
  }
  return MORI_OK;
}
