#include "bath/projection.h"

#include <math.h>
#include <string.h>

#include "core/linalg.h"

/* Terms that cancel make a hierarchy deep. The score is the residual times
 * sqrt(1 + (CANCELLATION x)^2), where x is the size of the terms over the size of their sum. */
constexpr double CANCELLATION = 0.1;

enum { WORK = 64 * (MORI_MAX_FIT + 1) + 65 * 64 };

/* A column holds the samples, as complex numbers, and then one row for each coefficient. */
static double *column(const mori_projection *p, double *matrix, int j) {
  return matrix + (size_t)j * (size_t)p->rows;
}

static mori_complex *samples_of(const mori_projection *p, double *matrix, int j) {
  return (mori_complex *)column(p, matrix, j);
}

static int data_rows(const mori_projection *p) { return 2 * (int)p->samples->count; }

mori_status mori_projection_make(mori_pool *pool, const mori_samples *samples, int size,
                                 mori_projection *p) {
  const size_t n = (size_t)size + 1, rows = 2 * samples->count + n + n % 2;
  *p = (mori_projection){.samples = samples, .size = size, .rows = (int)rows, .ridge = 1e-12};
  p->target = mori_take(pool, 2 * rows, sizeof(double));
  p->rotated = mori_take_raw(pool, 2 * rows, sizeof(double));
  p->basis = mori_take(pool, n * rows, sizeof(double));
  p->factored = mori_take_raw(pool, n * rows, sizeof(double));
  p->jacobian = mori_take_raw(pool, 2 * n * rows, sizeof(double));
  p->work = mori_take_raw(pool, WORK, sizeof(double));
  if (pool->failed) {
    return MORI_NO_MEMORY;
  }
  for (size_t k = 0; k < samples->count; k++) {
    const mori_sample *point = &samples->points[k];
    samples_of(p, p->target, 0)[k] = point->weight * point->value.re;
    samples_of(p, p->target, 1)[k] = point->weight * point->value.im;
    samples_of(p, p->basis, size)[k] = point->weight;
  }
  p->norm = cblas_dnrm2(2 * p->rows, p->target, 1);
  return MORI_OK;
}

/* z / q and 1 / q for each quadratic factor q, and 1 / (z + a) for each linear one. */
static void fill_basis(mori_projection *p, const mori_factors *factors) {
  for (int j = 0; j < p->size; j += j < factors->paired ? 2 : 1) {
    const bool pair = j < factors->paired;
    const double a = exp(factors->logs[j]), b = pair ? exp(factors->logs[j + 1]) : 0;
    mori_complex *first = samples_of(p, p->basis, j), *last = samples_of(p, p->basis, j + pair);
    for (size_t k = 0; k < p->samples->count; k++) {
      const mori_complex z = mori_sample_z(p->samples, k);
      last[k] = p->samples->points[k].weight * mori_reciprocal(pair ? z * (z + a) + b : z + a);
      first[k] = pair ? z * last[k] : last[k];
    }
  }
  for (int j = 0; j <= p->size; j++) {
    double *values = column(p, p->basis, j);
    p->lengths[j] = sqrt(cblas_ddot(data_rows(p), values, 1, values, 1));
    values[data_rows(p) + j] = p->ridge * p->lengths[j];
  }
}

static void rotate(mori_projection *p, double *matrix, int columns) {
  LAPACKE_dormqr_work(LAPACK_COL_MAJOR, 'L', 'T', p->rows, columns, p->size + 1, p->factored,
                      p->rows, p->reflectors, matrix, p->rows, p->work, WORK);
}

/* Im C, on side 1, has no white remainder. */
static int unknowns(const mori_projection *p, int side) { return p->size + 1 - side; }

static void assess(mori_projection *p) {
  double terms = 0, residual = 0, largest = -1;
  memcpy(p->jacobian, p->target, 2 * (size_t)p->rows * sizeof(double));
  for (int side = 0; side < 2; side++) {
    cblas_dgemv(CblasColMajor, CblasNoTrans, data_rows(p), unknowns(p, side), -1, p->basis, p->rows,
                p->coefficients[side], 1, 1, column(p, p->jacobian, side), 1);
    for (int j = 0; j < unknowns(p, side); j++) {
      terms += pow(p->coefficients[side][j] * p->lengths[j] / p->norm, 2);
    }
  }
  for (size_t k = 0; k < p->samples->count; k++) {
    const double square = mori_norm2(samples_of(p, p->jacobian, 0)[k] / p->norm) +
                          mori_norm2(samples_of(p, p->jacobian, 1)[k] / p->norm);
    residual += square;
    if (square > largest) {
      largest = square;
      p->worst = p->samples->points[k].y;
    }
  }
  const double penalty = 1 + CANCELLATION * CANCELLATION * terms;
  p->score = isfinite(residual * penalty) ? sqrt(residual * penalty) : INFINITY;
  p->ridge = fmax(CANCELLATION * sqrt(residual / penalty), 1e-15);
}

void mori_projection_solve(mori_projection *p, const mori_factors *factors) {
  const size_t bytes = (size_t)p->rows * sizeof(double);
  fill_basis(p, factors);
  memcpy(p->factored, p->basis, (size_t)(p->size + 1) * bytes);
  memcpy(p->rotated, p->target, 2 * bytes);
  LAPACKE_dgeqrf_work(LAPACK_COL_MAJOR, p->rows, p->size + 1, p->factored, p->rows, p->reflectors,
                      p->work, WORK);
  rotate(p, p->rotated, 2);
  for (int side = 0; side < 2; side++) {
    cblas_dcopy(unknowns(p, side), column(p, p->rotated, side), 1, p->coefficients[side], 1);
    cblas_dtrsv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, unknowns(p, side),
                p->factored, p->rows, p->coefficients[side], 1);
  }
  assess(p);
}

/* Adds the change of basis function j with one parameter to that parameter's two columns. Every
 * function of a factor q changes by -dq / q times itself, and dq / q is basis function `parameter`.
 */
static void add_derivative(mori_projection *p, int j, int parameter, double value) {
  const mori_complex *function = samples_of(p, p->basis, j);
  const mori_complex *ratio = samples_of(p, p->basis, parameter);
  mori_complex *re = samples_of(p, p->jacobian, parameter);
  mori_complex *im = samples_of(p, p->jacobian, p->size + parameter);
  double stretch = 0;
  for (size_t k = 0; k < p->samples->count; k++) {
    const mori_complex relative = ratio[k] * (-value / p->samples->points[k].weight);
    const mori_complex change = relative * function[k];
    re[k] += p->coefficients[0][j] * change;
    im[k] += p->coefficients[1][j] * change;
    stretch += creal(relative) * mori_norm2(function[k]);
  }
  const int row = data_rows(p) + j;
  stretch *= column(p, p->basis, j)[row] / (p->lengths[j] * p->lengths[j]);
  ((double *)re)[row] = p->coefficients[0][j] * stretch;
  ((double *)im)[row] = p->coefficients[1][j] * stretch;
}

void mori_projection_slopes(mori_projection *p, const mori_factors *factors, double *curvature,
                            double *descent) {
  const int n = p->size;
  memset(p->jacobian, 0, 2 * (size_t)n * (size_t)p->rows * sizeof(double));
  for (int j = 0; j < n; j++) {
    add_derivative(p, j, j, exp(factors->logs[j]));
    if (j < factors->paired) {
      add_derivative(p, j ^ 1, j, exp(factors->logs[j]));
    }
  }
  rotate(p, p->jacobian, 2 * n);
  for (int side = 0; side < 2; side++) {
    const int skip = unknowns(p, side);
    const double *jacobian = column(p, p->jacobian, side * n) + skip;
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, n, n, p->rows - skip, 1, jacobian, p->rows,
                jacobian, p->rows, side, curvature, n);
    cblas_dgemv(CblasColMajor, CblasTrans, p->rows - skip, n, 1, jacobian, p->rows,
                column(p, p->rotated, side) + skip, 1, side, descent, 1);
  }
}
