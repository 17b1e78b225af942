#include "quantum/mixture.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "core/linalg.h"
#include "core/memory.h"

/* How far a computed state may be from Hermitian or from trace 1, and how negative. */
constexpr double SLACK = 1e-3;
constexpr double NEGATIVITY = 1e-2;

static mori_status check_matrix(mori_context *ctx, const char *name, size_t n,
                                const mori_complex *rho) {
  for (size_t i = 0; i < n; i++) {
    for (size_t j = 0; j <= i; j++) {
      const mori_complex gap = rho[i * n + j] - conj(rho[j * n + i]);
      if (fabs(creal(gap)) + fabs(cimag(gap)) > SLACK) {
        return mori_fail(ctx, MORI_INVALID,
                         "%s is not Hermitian at [%zu][%zu]. Give a ket or a density matrix.", name,
                         i + 1, j + 1);
      }
    }
  }
  return MORI_OK;
}

/* LAPACK reads by columns, so the conjugate by rows is the matrix itself. */
static void to_columns(size_t n, const mori_complex *rho, mori_complex *out) {
  for (size_t k = 0; k < n * n; k++) {
    out[k] = conj(rho[k]);
  }
}

/* The columns of Cholesky's factor, which is far cheaper than eigenvectors. False unless the state
 * is of full rank beyond doubt. */
static bool factorise(size_t n, const mori_complex *rho, mori_mixture *mixture) {
  to_columns(n, rho, mixture->kets);
  bool full = LAPACKE_zpotrf_work(LAPACK_COL_MAJOR, 'L', (int)n, mixture->kets, (int)n) == 0;
  for (size_t k = 0; full && k < n; k++) {
    mori_complex *ket = mixture->kets + k * n;
    memset(ket, 0, k * sizeof *ket);
    const double norm = cblas_dznrm2((int)n, ket, 1);
    full = creal(ket[k]) > 1e-6;
    mixture->weights[k] = norm * norm;
    cblas_zdscal((int)n, 1 / norm, ket, 1);
  }
  return full;
}

static mori_status take_apart(mori_context *ctx, size_t n, const mori_complex *rho,
                              mori_mixture *mixture) {
  mori_threads_for(ctx, (double)n * (double)n * (double)n / 10);
  if (mixture->kets && factorise(n, rho, mixture)) {
    return MORI_OK;
  }
  MORI_POOL(pool, ctx);
  mori_complex *work = mixture->kets ? mixture->kets : mori_take_raw(&pool, n * n, sizeof *work);
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  to_columns(n, rho, work);
  return mori_lapack(ctx,
                     LAPACKE_zheevd(LAPACK_COL_MAJOR, mixture->kets ? 'V' : 'N', 'L', (int)n, work,
                                    (int)n, mixture->weights),
                     "the eigenvalues of the state did not converge");
}

mori_status mori_mixture_of(mori_context *ctx, const char *name, size_t n,
                            const mori_complex *state, bool pure, mori_mixture *mixture) {
  const size_t found = pure ? 1 : n;
  double *weights = mixture->weights, trace = 0, kept = 0;
  if (pure) {
    weights[0] = pow(cblas_dznrm2((int)n, state, 1), 2);
  } else {
    MORI_TRY(check_matrix(ctx, name, n, state));
    MORI_TRY(take_apart(ctx, n, state, mixture));
  }
  size_t first = 0;
  for (size_t k = 0; k < found; k++) {
    trace += weights[k];
    first += weights[k] <= 2 * DBL_EPSILON;
    kept += k < first ? 0 : weights[k];
  }
  if (!(fabs(trace - 1) <= SLACK)) {
    return mori_fail(ctx, MORI_INVALID, "%s has the %s %g. Normalise it to 1.", name,
                     pure ? "squared norm" : "trace", trace);
  }
  if (weights[0] < -NEGATIVITY) {
    return mori_fail(ctx, MORI_INVALID,
                     "%s has the eigenvalue %g. A density matrix has none below zero.", name,
                     weights[0]);
  }
  mixture->count = found - first;
  for (size_t k = 0; k < mixture->count; k++) {
    weights[k] = weights[first + k] / kept;
    const double scale = pure ? 1 / sqrt(kept) : sqrt(weights[k]);
    for (size_t i = 0; mixture->kets && i < n; i++) {
      mixture->kets[k * n + i] = scale * (pure ? state : mixture->kets)[(first + k) * n + i];
    }
  }
  return MORI_OK;
}

mori_status mori_singular_values(mori_context *ctx, size_t rows, size_t columns,
                                 const mori_complex *matrix, double *values) {
  MORI_POOL(pool, ctx);
  mori_complex *work = mori_take_raw(&pool, rows * columns, sizeof *work);
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  memcpy(work, matrix, rows * columns * sizeof *work);
  mori_threads_for(ctx, (double)rows * (double)rows * (double)columns / 10);
  return mori_lapack(ctx,
                     LAPACKE_zgesdd(LAPACK_COL_MAJOR, 'N', (int)columns, (int)rows, work,
                                    (int)columns, values, nullptr, 1, nullptr, 1),
                     "the singular values did not converge");
}
