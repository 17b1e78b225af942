/* The AAA algorithm (Nakatsukasa, Sete and Trefethen), for two functions with one real denominator.
 *
 * Each support point comes with its conjugate, which gives an odd number of poles. The sample at
 * y = 0, which is its own conjugate, joins them for an even number. */
#include <math.h>

#include "bath/fit.h"
#include "core/linalg.h"
#include "core/memory.h"

typedef struct approximant {
  const mori_samples *samples;
  int pairs, columns;
  size_t at[MORI_MAX_FIT];          /* the samples of the support */
  double weights[MORI_MAX_FIT + 1]; /* real and imaginary parts for each pair, then the real one */
} approximant;

/* What a unit of real weight `column` adds at sample k to the denominator, and to the residual of
 * denominator times function less numerator. */
static mori_complex term(const approximant *r, int column, size_t k, mori_transform *residual) {
  const size_t at = column < 2 * r->pairs ? r->at[column / 2] : 0;
  const mori_complex z = mori_sample_z(r->samples, k), node = mori_sample_z(r->samples, at);
  const mori_complex unit = column % 2 ? I : 1;
  const mori_complex up = unit * mori_reciprocal(z - node);
  const mori_complex down = conj(unit) * mori_reciprocal(z - conj(node));
  const mori_transform f = r->samples->points[k].value, g = r->samples->points[at].value;
  residual->re = (f.re - g.re) * up + (f.re - conj(g.re)) * down;
  residual->im = (f.im - g.im) * up + (f.im - conj(g.im)) * down;
  return up + down;
}

static bool in_support(const approximant *r, size_t k) {
  bool found = k == 0;
  for (int j = 0; j < r->pairs; j++) {
    found = found || r->at[j] == k;
  }
  return found;
}

/* The weights are the last singular vector of the Loewner matrix. */
static mori_status find_weights(mori_context *ctx, approximant *r) {
  MORI_POOL(pool, ctx);
  const size_t rows = 4 * r->samples->count, n = (size_t)r->columns;
  double *loewner = mori_take(&pool, rows * n, sizeof *loewner);
  double *vectors = mori_take(&pool, n * n, sizeof *vectors);
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  double scale[MORI_MAX_FIT + 1], singular[MORI_MAX_FIT + 1], work[MORI_MAX_FIT + 1];
  for (int j = 0; j < r->columns; j++) {
    double *column = loewner + (size_t)j * rows;
    for (size_t k = 0; k < r->samples->count; k++) {
      if (!in_support(r, k)) {
        term(r, j, k, (mori_transform *)column + k);
        cblas_dscal(4, r->samples->points[k].weight, column + 4 * k, 1);
      }
    }
    scale[j] = 1 / fmax(cblas_dnrm2((int)rows, column, 1), 1e-300);
    cblas_dscal((int)rows, scale[j], column, 1);
  }
  MORI_TRY(mori_lapack(ctx,
                       LAPACKE_dgesvd(LAPACK_COL_MAJOR, 'N', 'A', (int)rows, r->columns, loewner,
                                      (int)rows, singular, nullptr, 1, vectors, r->columns, work),
                       "the fit of the bath did not converge"));
  for (size_t j = 0; j < n; j++) {
    r->weights[j] = scale[j] * vectors[j * n + n - 1];
  }
  return MORI_OK;
}

/* The frequency of the largest weighted error; with no support yet, of the largest value. */
static double worst_sample(const approximant *r) {
  double worst = -1, where = 0;
  for (size_t k = 0; k < r->samples->count; k++) {
    if (in_support(r, k)) {
      continue;
    }
    const mori_sample *point = &r->samples->points[k];
    mori_transform sum = r->columns ? (mori_transform){0} : point->value, part;
    mori_complex denominator = r->columns ? 0 : 1;
    for (int j = 0; j < r->columns; j++) {
      denominator += r->weights[j] * term(r, j, k, &part);
      sum.re += r->weights[j] * part.re;
      sum.im += r->weights[j] * part.im;
    }
    const double error =
        point->weight * sqrt((mori_norm2(sum.re) + mori_norm2(sum.im)) / mori_norm2(denominator));
    if (error > worst) {
      worst = error;
      where = point->y;
    }
  }
  return where;
}

/* The zeros of the denominator are the finite eigenvalues of an arrowhead pencil, here in the
 * variable (z - sigma) / unit. Poles that would grow are reflected. */
static mori_status find_rates(mori_context *ctx, const approximant *r, mori_rates *rates) {
  MORI_POOL(pool, ctx);
  const int n = r->columns + 1;
  double (*a)[n] = mori_take(&pool, (size_t)n, sizeof *a);
  double (*b)[n] = mori_take(&pool, (size_t)n, sizeof *b);
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  const double unit = r->samples->points[r->at[0]].y;
  const double norm = cblas_dnrm2(r->columns, r->weights, 1);
  for (int j = 0; j < r->columns; j++) {
    b[j][j] = 1;
    a[n - 1][j] = r->weights[j] / norm;
    a[j][n - 1] = j % 2 == 0;
    if (j < 2 * r->pairs) {
      a[j][j ^ 1] = (j % 2 ? -1 : 1) * r->samples->points[r->at[j / 2]].y / unit;
    }
  }
  double re[MORI_MAX_FIT + 2], im[MORI_MAX_FIT + 2], divisor[MORI_MAX_FIT + 2];
  const lapack_int info = LAPACKE_dggev(LAPACK_COL_MAJOR, 'N', 'N', n, a[0], n, b[0], n, re, im,
                                        divisor, nullptr, 1, nullptr, 1);
  int size = 0;
  for (int j = 0; info == 0 && j < n && rates->count < MORI_MAX_FIT; j++) {
    if (im[j] >= 0 && 1e13 * fabs(divisor[j]) > hypot(re[j], im[j])) {
      const double scale = unit / divisor[j];
      rates->rate[rates->count++] =
          CMPLX(fabs(r->samples->sigma + re[j] * scale), fabs(im[j] * scale));
      size += im[j] > 0 ? 2 : 1;
    }
  }
  rates->count = size == r->columns - 1 ? rates->count : 0;
  return MORI_OK;
}

mori_status mori_aaa(mori_context *ctx, const mori_samples *samples, int size,
                     mori_support *support, mori_rates *rates) {
  approximant r = {.samples = samples};
  rates->count = 0;
  if (size == 1) {
    support->y[support->count++] = worst_sample(&r);
  }
  for (size_t k = 1; k < samples->count; k++) {
    for (int j = 0; j < support->count; j++) {
      if (samples->points[k].y == support->y[j]) {
        r.at[r.pairs++] = k;
      }
    }
  }
  r.columns = size + 1;
  if (r.pairs != r.columns / 2) {
    return MORI_OK;
  }
  MORI_TRY(find_weights(ctx, &r));
  if (size % 2 == 0) {
    support->y[support->count++] = worst_sample(&r);
  }
  return find_rates(ctx, &r, rates);
}
