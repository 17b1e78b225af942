#include "heom/matrices.h"

#include <math.h>
#include <string.h>

#include "core/linalg.h"
#include "core/memory.h"

mori_status mori_heom_eigenvalue_range(mori_context *ctx, size_t n, const mori_complex *matrix,
                                       mori_range *range) {
  MORI_POOL(pool, ctx);
  mori_complex *copy = mori_take_raw(&pool, n * (n + 4), sizeof *copy);
  double *values = mori_take_raw(&pool, 4 * n, sizeof *values);
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  memcpy(copy, matrix, n * n * sizeof *copy);
  mori_threads_for(ctx, 0);
  const lapack_int info = LAPACKE_zheev_work(LAPACK_COL_MAJOR, 'N', 'L', (int)n, copy, (int)n,
                                             values, copy + n * (n + 2), 2 * (int)n, values + n);
  MORI_TRY(mori_lapack(ctx, info, "the eigenvalues did not converge"));
  *range = (mori_range){values[0], values[n - 1]};
  return MORI_OK;
}

mori_status mori_heom_multiply(mori_context *ctx, size_t levels, size_t count,
                               const mori_complex *left, const mori_complex *right,
                               mori_complex *matrices) {
  MORI_POOL(pool, ctx);
  const int n = (int)levels;
  const mori_complex one = 1;
  const mori_complex zero = 0;
  const mori_complex *factors[] = {left, right};
  mori_complex *old = mori_take_raw(&pool, levels * levels, sizeof *old);
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  mori_threads_for(ctx, 0);
  for (size_t k = 0; k < count; k++, matrices += levels * levels) {
    for (int side = 0; side < 2; side++) {
      if (factors[side]) {
        memcpy(old, matrices, levels * levels * sizeof *old);
        cblas_zgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, &one,
                    side == 0 ? left : old, n, side == 0 ? old : right, n, &zero, matrices, n);
      }
    }
    MORI_TRY(mori_poll(ctx));
  }
  return MORI_OK;
}

/* Cholesky's factorisation shows cheaply that a matrix is no worse than the worst so far. */
mori_status mori_heom_negativity(mori_context *ctx, size_t levels, size_t count,
                                 const mori_complex *matrices, double *negativity) {
  MORI_POOL(pool, ctx);
  const size_t n = levels;
  mori_complex *shifted = mori_take_raw(&pool, n * n, sizeof *shifted);
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  *negativity = 0;
  mori_threads_for(ctx, 0);
  for (size_t k = 0; k < count; k++, matrices += n * n) {
    memcpy(shifted, matrices, n * n * sizeof *shifted);
    for (size_t i = 0; i < n; i++) {
      shifted[i * n + i] += *negativity + 1e-12;
    }
    if (LAPACKE_zpotrf_work(LAPACK_COL_MAJOR, 'L', (int)n, shifted, (int)n) != 0) {
      mori_range range;
      MORI_TRY(mori_heom_eigenvalue_range(ctx, n, matrices, &range));
      *negativity = fmax(*negativity, -range.lowest);
    }
    MORI_TRY(mori_poll(ctx));
  }
  return MORI_OK;
}
