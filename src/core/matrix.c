#include "core/matrix.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "core/memory.h"

/* Calls the real or the complex form of a LAPACKE routine, as suits the matrix. */
#define EITHER(matrix, real_form, complex_form, ...)                                               \
  ((matrix).is_complex ? LAPACKE_##complex_form(__VA_ARGS__) : LAPACKE_##real_form(__VA_ARGS__))
#define ROWS LAPACK_ROW_MAJOR
/* Read by columns, a matrix is its own transpose; LAPACKE then makes no copy. */
#define TRANSPOSE LAPACK_COL_MAJOR

/* A large product is made in bands of about this much work, so that it can be interrupted. */
constexpr double BAND_FLOPS = 1e10;

static size_t parts(mori_matrix a) { return a.is_complex ? 2 : 1; }

static double *element(mori_matrix a, lapack_int row, lapack_int column) {
  return (double *)a.data + ((size_t)row * (size_t)a.columns + (size_t)column) * parts(a);
}

static mori_complex value(mori_matrix a, lapack_int row, lapack_int column) {
  const double *at = element(a, row, column);
  return a.is_complex ? at[0] + I * at[1] : at[0];
}

static lapack_int shorter_side(mori_matrix a) { return a.rows < a.columns ? a.rows : a.columns; }

/* Factorisations of small matrices are slower on several threads. */
static void prepare(mori_context *ctx, mori_matrix a) {
  mori_threads_for(ctx, 0.05 * a.rows * a.columns * shorter_side(a));
}

mori_status mori_lapack(mori_context *ctx, lapack_int info, const char *failure) {
  if (info == LAPACK_WORK_MEMORY_ERROR || info == LAPACK_TRANSPOSE_MEMORY_ERROR) {
    return mori_fail(ctx, MORI_NO_MEMORY, "out of memory for LAPACK's workspace");
  }
  if (info < 0) {
    return mori_fail(ctx, MORI_NUMERICAL, "LAPACK refused its argument %d: a matrix holds NaN",
                     -info);
  }
  return info > 0 ? mori_fail(ctx, MORI_NUMERICAL, "%s", failure) : MORI_OK;
}

static void multiply_band(mori_matrix a, bool a_transposed, mori_matrix b, bool b_transposed,
                          mori_matrix c, lapack_int first, lapack_int rows) {
  const CBLAS_TRANSPOSE a_form = a_transposed ? CblasTrans : CblasNoTrans;
  const CBLAS_TRANSPOSE b_form = b_transposed ? CblasTrans : CblasNoTrans;
  const lapack_int a_step = a_transposed ? a.rows : a.columns;
  const lapack_int b_step = b_transposed ? b.rows : b.columns;
  const double *left = a_transposed ? element(a, 0, first) : element(a, first, 0);
  double *out = element(c, first, 0);
  if (a.is_complex) {
    const mori_complex one = 1, zero = 0;
    cblas_zgemm(CblasRowMajor, a_form, b_form, rows, c.columns, a.columns, &one, left, a_step,
                b.data, b_step, &zero, out, c.columns);
  } else if (c.columns == 1) {
    cblas_dgemv(CblasRowMajor, a_form, a_transposed ? a.columns : rows,
                a_transposed ? rows : a.columns, 1, left, a_step, b.data, 1, 0, out, 1);
  } else {
    cblas_dgemm(CblasRowMajor, a_form, b_form, rows, c.columns, a.columns, 1, left, a_step, b.data,
                b_step, 0, out, c.columns);
  }
}

mori_status mori_matrix_multiply(mori_context *ctx, mori_matrix a, bool a_transposed, mori_matrix b,
                                 bool b_transposed, mori_matrix c) {
  const double row_flops = 2.0 * a.columns * c.columns * (double)(parts(a) * parts(a));
  if (row_flops == 0) {
    memset(c.data, 0, (size_t)c.rows * (size_t)c.columns * parts(c) * sizeof(double));
    return MORI_OK;
  }
  const lapack_int band = (lapack_int)fmin(c.rows, fmax(64, BAND_FLOPS / row_flops));
  mori_threads_for(ctx, 0.2 * row_flops * c.rows);
  for (lapack_int first = 0, rows; first < c.rows; first += rows) {
    rows = c.rows - first < band ? c.rows - first : band;
    multiply_band(a, a_transposed, b, b_transposed, c, first, rows);
    MORI_TRY(mori_poll(ctx));
  }
  return MORI_OK;
}

/* a[i][j] *= by_row[i] by_column[j]; `by_column` may be nullptr. */
static void scale(mori_matrix a, const double *by_row, const double *by_column) {
  for (lapack_int i = 0; i < a.rows; i++) {
    double *row = element(a, i, 0);
    for (size_t j = 0; j < (size_t)a.columns * parts(a); j++) {
      row[j] = row[j] * by_row[i] * (by_column ? by_column[j >> a.is_complex] : 1);
    }
  }
}

/* b = t^-1 b, where t is a triangle of a. */
static void substitute(mori_matrix a, CBLAS_UPLO side, CBLAS_DIAG diagonal, mori_matrix b) {
  if (a.is_complex) {
    cblas_ztrsm(CblasRowMajor, CblasLeft, side, CblasNoTrans, diagonal, b.rows, b.columns,
                &(mori_complex){1}, a.data, a.rows, b.data, b.columns);
  } else if (b.columns == 1) {
    cblas_dtrsv(CblasRowMajor, side, CblasNoTrans, diagonal, a.rows, a.data, a.rows, b.data, 1);
  } else {
    cblas_dtrsm(CblasRowMajor, CblasLeft, side, CblasNoTrans, diagonal, b.rows, b.columns, 1,
                a.data, a.rows, b.data, b.columns);
  }
}

/* The transpose is factorised where it lies, which gives a = L U P with the unit diagonal in U. */
mori_status mori_matrix_solve(mori_context *ctx, mori_matrix a, mori_matrix b) {
  static const char singular[] = "the matrix is singular to working precision; for the solution "
                                 "of least norm use mori.linalg.lstsq";
  const lapack_int n = a.rows;
  MORI_POOL(pool, ctx);
  lapack_int *pivots = mori_take(&pool, n, sizeof *pivots);
  double *by_row = mori_take(&pool, n, sizeof *by_row);
  double *by_column = mori_take(&pool, n, sizeof *by_column);
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  prepare(ctx, a);
  double unused, reciprocal_condition = 0;
  lapack_int info = EITHER(a, dgeequb_work, zgeequb_work, TRANSPOSE, n, n, a.data, n, by_column,
                           by_row, &unused, &unused, &unused);
  MORI_TRY(mori_lapack(ctx, info, singular));
  scale(a, by_row, by_column);
  scale(b, by_row, nullptr);
  const double norm = EITHER(a, dlange_work, zlange_work, TRANSPOSE, '1', n, n, a.data, n, nullptr);
  info = EITHER(a, dgetrf_work, zgetrf_work, TRANSPOSE, n, n, a.data, n, pivots);
  MORI_TRY(mori_lapack(ctx, info, singular));
  info = EITHER(a, dgecon, zgecon, TRANSPOSE, '1', n, a.data, n, norm, &reciprocal_condition);
  MORI_TRY(mori_lapack(ctx, info ? info : reciprocal_condition < DBL_EPSILON / 2, singular));
  substitute(a, CblasLower, CblasNonUnit, b);
  substitute(a, CblasUpper, CblasUnit, b);
  for (lapack_int i = n; i-- > 0;) {
    cblas_dswap(b.columns * (int)parts(b), element(b, i, 0), 1, element(b, pivots[i] - 1, 0), 1);
  }
  scale(b, by_column, nullptr);
  return MORI_OK;
}

mori_status mori_matrix_least_squares(mori_context *ctx, mori_matrix a, mori_matrix b,
                                      double cutoff, lapack_int *rank) {
  MORI_POOL(pool, ctx);
  double *values = mori_take(&pool, shorter_side(a), sizeof *values);
  if (!values) {
    return MORI_NO_MEMORY;
  }
  prepare(ctx, a);
  return mori_lapack(ctx,
                     EITHER(a, dgelsd, zgelsd, ROWS, a.rows, a.columns, b.columns, a.data,
                            a.columns, b.data, b.columns, values, cutoff, rank),
                     "the singular values did not converge");
}

mori_status mori_matrix_determinant(mori_context *ctx, mori_matrix a, mori_complex *determinant) {
  MORI_POOL(pool, ctx);
  lapack_int *pivots = mori_take(&pool, a.rows, sizeof *pivots);
  if (!pivots) {
    return MORI_NO_MEMORY;
  }
  prepare(ctx, a);
  const lapack_int info =
      EITHER(a, dgetrf, zgetrf, TRANSPOSE, a.rows, a.rows, a.data, a.rows, pivots);
  mori_complex mantissa = 1; /* kept apart from the exponent, lest a partial product overflow */
  int exponent = 0;
  for (lapack_int i = 0; i < a.rows; i++) {
    int step;
    mantissa *= pivots[i] == i + 1 ? value(a, i, i) : -value(a, i, i);
    frexp(cabs(mantissa), &step);
    mantissa *= ldexp(1, -step);
    exponent += step;
  }
  *determinant =
      __builtin_complex(ldexp(creal(mantissa), exponent), ldexp(cimag(mantissa), exponent));
  return mori_lapack(ctx, info < 0 ? info : 0, ""); /* a zero pivot is a determinant of zero */
}

/* LAPACK would read one triangle and ignore the other. */
static mori_status check_hermitian(mori_context *ctx, mori_matrix a) {
  const double largest = EITHER(a, dlange, zlange, TRANSPOSE, 'M', a.rows, a.rows, a.data, a.rows);
  for (lapack_int i = 0; i < a.rows; i++) {
    for (lapack_int j = 0; j <= i; j++) {
      const mori_complex gap = value(a, i, j) - conj(value(a, j, i));
      if (fabs(creal(gap)) + fabs(cimag(gap)) > 1e-8 * largest) {
        return mori_fail(ctx, MORI_INVALID,
                         "the matrix is not Hermitian: [%d][%d] differs from the conjugate of "
                         "[%d][%d] by %.3g",
                         i + 1, j + 1, j + 1, i + 1, cabs(gap));
      }
    }
  }
  return MORI_OK;
}

mori_status mori_matrix_cholesky(mori_context *ctx, mori_matrix a) {
  MORI_TRY(check_hermitian(ctx, a));
  prepare(ctx, a);
  MORI_TRY(mori_lapack(ctx, EITHER(a, dpotrf, zpotrf, TRANSPOSE, 'U', a.rows, a.data, a.rows),
                       "the matrix is not positive definite"));
  for (lapack_int i = 0; i + 1 < a.rows; i++) {
    memset(element(a, i, i + 1), 0, (size_t)(a.rows - i - 1) * parts(a) * sizeof(double));
  }
  return MORI_OK;
}

mori_status mori_matrix_qr(mori_context *ctx, mori_matrix a, mori_matrix q, mori_matrix r) {
  const lapack_int k = shorter_side(a);
  const size_t size = parts(a) * sizeof(double);
  MORI_POOL(pool, ctx);
  void *reflectors = mori_take(&pool, k, size);
  if (!reflectors) {
    return MORI_NO_MEMORY;
  }
  prepare(ctx, a);
  MORI_TRY(mori_lapack(
      ctx, EITHER(a, dgeqrf, zgeqrf, ROWS, a.rows, a.columns, a.data, a.columns, reflectors), ""));
  for (lapack_int i = 0; i < k; i++) {
    memset(element(r, i, 0), 0, (size_t)i * size);
    memcpy(element(r, i, i), element(a, i, i), (size_t)(a.columns - i) * size);
  }
  for (lapack_int i = 0; i < a.rows; i++) {
    memcpy(element(q, i, 0), element(a, i, 0), (size_t)k * size);
  }
  return mori_lapack(ctx, EITHER(a, dorgqr, zungqr, ROWS, a.rows, k, k, q.data, k, reflectors), "");
}

mori_status mori_matrix_svd(mori_context *ctx, mori_matrix a, mori_matrix u, double *values,
                            mori_matrix vh) {
  prepare(ctx, a);
  return mori_lapack(ctx,
                     EITHER(a, dgesdd, zgesdd, TRANSPOSE, 'S', a.columns, a.rows, a.data, a.columns,
                            values, vh.data, vh.columns, u.data, u.columns),
                     "the singular values did not converge");
}

mori_status mori_matrix_eigh(mori_context *ctx, mori_matrix a, double *values) {
  MORI_TRY(check_hermitian(ctx, a));
  prepare(ctx, a);
  return mori_lapack(ctx, EITHER(a, dsyevd, zheevd, ROWS, 'V', 'L', a.rows, a.data, a.rows, values),
                     "the eigenvalues did not converge");
}

mori_status mori_matrix_eig(mori_context *ctx, mori_matrix a, mori_complex *values,
                            mori_complex *vectors) {
  static const char failure[] = "the eigenvalues did not converge";
  const size_t n = a.rows;
  prepare(ctx, a);
  if (a.is_complex) {
    return mori_lapack(ctx,
                       LAPACKE_zgeev(ROWS, 'N', 'V', a.rows, a.data, a.rows, values, nullptr,
                                     a.rows, vectors, a.rows),
                       failure);
  }
  MORI_POOL(pool, ctx);
  double *re = mori_take(&pool, n, sizeof *re), *im = mori_take(&pool, n, sizeof *im);
  double *packed = mori_take(&pool, n * n, sizeof *packed);
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  MORI_TRY(mori_lapack(ctx,
                       LAPACKE_dgeev(ROWS, 'N', 'V', a.rows, a.data, a.rows, re, im, nullptr,
                                     a.rows, packed, a.rows),
                       failure));
  /* A conjugate pair shares two columns: the real part, then the imaginary. */
  for (size_t j = 0; j < n; j++) {
    values[j] = re[j] + I * im[j];
    for (size_t i = 0; i < n; i++) {
      const double *at = packed + i * n + j;
      vectors[i * n + j] = im[j] > 0 ? at[0] + I * at[1] : im[j] < 0 ? at[-1] - I * at[0] : at[0];
    }
  }
  return MORI_OK;
}
