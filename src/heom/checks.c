#include "heom/checks.h"

#include <math.h>

#include "core/linalg.h"

mori_status mori_heom_check_tol(mori_context *ctx, double tol) {
  if (!(tol >= 1e-15 && tol < 1)) {
    return mori_fail(ctx, MORI_INVALID, "tol is %g. Give one between 1e-15 and 1.", tol);
  }
  return MORI_OK;
}

mori_status mori_heom_check_times(mori_context *ctx, const double *times, size_t count) {
  if (count == 0) {
    return mori_fail(ctx, MORI_INVALID, "times is empty. Give at least the time of the start.");
  }
  for (size_t i = 0; i < count; i++) {
    if (!isfinite(times[i])) {
      return mori_fail(ctx, MORI_INVALID, "times[%zu] is %g. Every time must be finite.", i + 1,
                       times[i]);
    }
    if (i > 0 && times[i] <= times[i - 1]) {
      return mori_fail(
          ctx, MORI_INVALID,
          "times[%zu] = %.15g does not come after %.15g. Sort the times and drop repeats.", i + 1,
          times[i], times[i - 1]);
    }
  }
  return MORI_OK;
}

mori_status mori_heom_check_levels(mori_context *ctx, size_t levels) {
  if (levels < 1 || levels > MORI_HEOM_MAX_LEVELS) {
    return mori_fail(ctx, MORI_INVALID, "the system has %zu levels. Give it from 1 to %d.", levels,
                     MORI_HEOM_MAX_LEVELS);
  }
  return MORI_OK;
}

mori_status mori_heom_check_finite(mori_context *ctx, size_t n, const mori_complex *matrix,
                                   const char *name) {
  for (size_t i = 0; i < n * n; i++) {
    if (!(fabs(creal(matrix[i])) + fabs(cimag(matrix[i])) < 1e100)) {
      return mori_fail(
          ctx, MORI_INVALID,
          "%s has %g%+gi at [%zu][%zu]. Every element must be finite, and below 1e100.", name,
          creal(matrix[i]), cimag(matrix[i]), i / n + 1, i % n + 1);
    }
  }
  return MORI_OK;
}

static mori_status check_hermitian(mori_context *ctx, size_t n, const mori_complex *matrix,
                                   const char *name) {
  const double largest = cabs(matrix[cblas_izamax((int)(n * n), matrix, 1)]);
  for (size_t i = 0; i < n; i++) {
    for (size_t j = i; j < n; j++) {
      const mori_complex upper = matrix[i * n + j];
      const mori_complex lower = matrix[j * n + i];
      if (cabs(upper - conj(lower)) > 1e-10 * largest) {
        return mori_fail(ctx, MORI_INVALID,
                         "%s is not Hermitian: [%zu][%zu] is %.13g%+.13gi and [%zu][%zu] is "
                         "%.13g%+.13gi. Add its adjoint; losses belong in lindblad.",
                         name, i + 1, j + 1, creal(upper), cimag(upper), j + 1, i + 1, creal(lower),
                         cimag(lower));
      }
    }
  }
  return MORI_OK;
}

mori_status mori_heom_range(mori_context *ctx, size_t n, const mori_complex *matrix,
                            const char *name, mori_range *range) {
  MORI_TRY(mori_heom_check_levels(ctx, n));
  MORI_TRY(mori_heom_check_finite(ctx, n, matrix, name));
  MORI_TRY(check_hermitian(ctx, n, matrix, name));
  return mori_heom_eigenvalue_range(ctx, n, matrix, range);
}
