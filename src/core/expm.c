/* The matrix exponential by scaling and squaring of the Pade approximant of degree 13
 * (Higham, SIAM J. Matrix Anal. Appl. 26, 1179, 2005). */
#include <math.h>
#include <string.h>

#include "core/matrix.h"
#include "core/memory.h"

constexpr int DEGREE = 13;
/* The largest 1-norm at which that approximant is exact in double precision. */
constexpr double REACH = 5.37;

typedef struct workspace {
  mori_context *ctx;
  lapack_int n;
  bool is_complex;
  size_t length; /* of a matrix, in doubles */
  double *a, *a2, *a4, *a6, *odd, *even, *spare;
} workspace;

static mori_status multiply(const workspace *w, double *left, double *right, double *out) {
  const mori_matrix a = {left, w->is_complex, w->n, w->n}, b = {right, w->is_complex, w->n, w->n};
  return mori_matrix_multiply(w->ctx, a, false, b, false,
                              (mori_matrix){out, w->is_complex, w->n, w->n});
}

/* out = the sum of c[2 k] a^(2 k) for k = 0..6. */
static mori_status even_polynomial(const workspace *w, const double *c, double *out) {
  for (size_t i = 0; i < w->length; i++) {
    w->spare[i] = c[12] * w->a6[i] + c[10] * w->a4[i] + c[8] * w->a2[i];
  }
  MORI_TRY(multiply(w, w->a6, w->spare, out));
  for (size_t i = 0; i < w->length; i++) {
    out[i] += c[6] * w->a6[i] + c[4] * w->a4[i] + c[2] * w->a2[i];
  }
  for (size_t i = 0; i < w->length; i += (size_t)(w->n + 1) << w->is_complex) {
    out[i] += c[0];
  }
  return MORI_OK;
}

/* Leaves the approximant of exp(a) in `even`. */
static mori_status approximate(const workspace *w, lapack_int *pivots) {
  double c[DEGREE + 1] = {1};
  for (int k = 1; k <= DEGREE; k++) {
    c[k] = c[k - 1] * (DEGREE - k + 1) / (k * (2 * DEGREE - k + 1));
  }
  MORI_TRY(multiply(w, w->a, w->a, w->a2));
  MORI_TRY(multiply(w, w->a2, w->a2, w->a4));
  MORI_TRY(multiply(w, w->a4, w->a2, w->a6));
  MORI_TRY(even_polynomial(w, c + 1, w->even));
  MORI_TRY(multiply(w, w->a, w->even, w->odd));
  MORI_TRY(even_polynomial(w, c, w->even));
  for (size_t i = 0; i < w->length; i++) {
    w->spare[i] = w->even[i] - w->odd[i];
    w->even[i] += w->odd[i];
  }
  /* Numerator and denominator commute, so the order of storage does not matter. */
  const lapack_int n = w->n;
  const lapack_int info =
      w->is_complex ? LAPACKE_zgesv_work(LAPACK_COL_MAJOR, n, n, (void *)w->spare, n, pivots,
                                         (void *)w->even, n)
                    : LAPACKE_dgesv_work(LAPACK_COL_MAJOR, n, n, w->spare, n, pivots, w->even, n);
  return mori_lapack(w->ctx, info, "the matrix exponential broke down");
}

/* A bound on the largest sum along a row; NaN if an element is. */
static double row_norm(const double *a, size_t rows, size_t width) {
  double norm = 0;
  for (size_t i = 0; i < rows; i++) {
    double sum = 0;
    for (size_t j = 0; j < width; j++) {
      sum += fabs(a[i * width + j]);
    }
    norm = sum > norm || isnan(sum) ? sum : norm;
  }
  return norm;
}

static mori_status exponential(mori_context *ctx, size_t n, bool is_complex, const double *a,
                               double *out) {
  const size_t width = n << is_complex, length = n * width;
  const double norm = row_norm(a, n, width);
  if (!(norm < 1e15)) {
    return mori_fail(ctx, MORI_INVALID, "cannot exponentiate a matrix of norm %g", norm);
  }
  if (n == 0) {
    return MORI_OK;
  }
  MORI_POOL(pool, ctx);
  double *room = mori_take_raw(&pool, 7 * length, sizeof *room);
  lapack_int *pivots = mori_take_raw(&pool, n, sizeof *pivots);
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  workspace w = {.ctx = ctx, .n = (lapack_int)n, .is_complex = is_complex, .length = length};
  double **matrices[] = {&w.a, &w.a2, &w.a4, &w.a6, &w.odd, &w.even, &w.spare};
  for (size_t k = 0; k < sizeof matrices / sizeof *matrices; k++) {
    *matrices[k] = room + k * length;
  }
  const int squarings = norm > REACH ? (int)ceil(log2(norm / REACH)) : 0;
  const double shrink = ldexp(1, -squarings);
  for (size_t i = 0; i < length; i++) {
    w.a[i] = shrink * a[i];
  }
  MORI_TRY(approximate(&w, pivots));
  for (int k = 0; k < squarings; k++) {
    double *square = w.spare;
    MORI_TRY(multiply(&w, w.even, w.even, square));
    w.spare = w.even;
    w.even = square;
  }
  if (!isfinite(row_norm(w.even, n, width))) {
    return mori_fail(ctx, MORI_NUMERICAL, "the exponential of a matrix of norm %g overflows", norm);
  }
  memcpy(out, w.even, length * sizeof *out);
  return MORI_OK;
}

mori_status mori_expm(mori_context *ctx, size_t n, const double *a, double *out) {
  return exponential(ctx, n, false, a, out);
}

mori_status mori_expm_complex(mori_context *ctx, size_t n, const mori_complex *a,
                              mori_complex *out) {
  return exponential(ctx, n, true, (const double *)a, (double *)out);
}
