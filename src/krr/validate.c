/* What a factorisation says about its own errors: variances and held-out residuals. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/linalg.h"
#include "krr/system.h"

constexpr int DEPTH_BETWEEN_POLLS = 256;

static mori_status check_solved(mori_context *ctx, const mori_krr *krr) {
  return krr->solved ? MORI_OK : mori_fail(ctx, MORI_INVALID, "solve for all the rows first.");
}

/* Turns low-rank features f into normal^-1 f, and their squares likewise. */
static void whiten(const mori_context *ctx, const mori_krr *krr, const mori_krr_chunk *chunk) {
  mori_panel_solve(ctx, &chunk->features, &krr->normal, 0, 0);
  mori_panel_dot_rows(ctx, &chunk->features, &chunk->features, 0, krr->normal.rows, chunk->squares);
}

static mori_status chunk_variance(mori_context *ctx, const mori_krr *krr, mori_krr_rows rows,
                                  mori_krr_chunk *chunk, double *variance) {
  MORI_TRY(mori_krr_features(ctx, krr, rows, chunk));
  for (size_t i = 0; i < rows.count; i++) {
    variance[i] = fmax(mori_krr_diagonal(&krr->space, &chunk->points, i) - chunk->squares[i], 0);
  }
  if (krr->solver == MORI_KRR_LOW_RANK) {
    whiten(ctx, krr, chunk);
    cblas_daxpy((int)rows.count, krr->ridge, chunk->squares, 1, variance, 1);
  }
  return MORI_OK;
}

mori_status mori_krr_variance(mori_context *ctx, const mori_krr *krr, size_t rows, const double *x,
                              double *variance) {
  MORI_TRY(check_solved(ctx, krr));
  MORI_TRY(mori_krr_check_values(ctx, "x", rows, krr->space.kernel.inputs, x));
  MORI_POOL(pool, ctx);
  mori_krr_chunk chunk =
      mori_krr_take_chunk(&pool, krr, mori_least(MORI_KRR_CHUNK, rows), krr->model.count);
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  for (size_t first = 0; first < rows; first += MORI_KRR_CHUNK) {
    const mori_krr_rows some = mori_krr_chunk_rows(krr, x, first, rows);
    MORI_TRY(chunk_variance(ctx, krr, some, &chunk, variance + first));
    MORI_TRY(mori_progress(ctx, "variance", (double)(first + some.count) / (double)rows));
  }
  return MORI_OK;
}

/* Makes a chunk's features these rows of basis^-T, whose products are the elements of the inverse
 * of an exact fit's matrix. Rows that come late are cheap, since they start with zeros. */
static void inverse_rows(const mori_context *ctx, const mori_krr *krr, size_t count,
                         const size_t *index, mori_krr_chunk *chunk) {
  mori_panel *rows = &chunk->features;
  rows->rows = count;
  mori_panel_clear(rows);
  for (size_t i = 0; i < count; i++) {
    *mori_entry(rows, i, index[i]) = 1;
  }
  for (size_t first = 0; first < count; first += MORI_KRR_CHUNK / 8) {
    const mori_panel band = {mori_entry(rows, first, 0),
                             mori_least(MORI_KRR_CHUNK / 8, count - first), rows->columns};
    size_t earliest = krr->rows;
    for (size_t i = 0; i < band.rows; i++) {
      earliest = mori_least(earliest, index[first + i]);
    }
    mori_panel_solve(ctx, &band, &krr->basis, earliest / MORI_STRIP, earliest / MORI_STRIP);
  }
  mori_panel_dot_rows(ctx, rows, rows, 0, krr->rows, chunk->squares);
}

/* Cross-validation. The held-out errors e of a group solve M e = r. In an exact fit, M = B B^T and
 * r = alpha, with B the group's rows of basis^-T. In a low-rank fit, M = 1 - B B^T W and r is the
 * residual, with B the whitened features. */
typedef struct validation {
  const mori_krr *krr;
  const double *groups;
  size_t *order; /* the rows, group by group */
  double *errors;
  mori_krr_chunk chunk;
  double *b, *matrix, *right, *reduced; /* one group's, dense */
} validation;

static int by_group(const void *a, const void *b, void *labels) {
  const size_t i = *(const size_t *)a;
  const size_t j = *(const size_t *)b;
  const double *groups = labels;
  return groups[i] != groups[j] ? (groups[i] > groups[j]) - (groups[i] < groups[j])
                                : (i > j) - (i < j);
}

/* The size of the group that starts at this place in the order. */
static size_t group_size(const validation *v, size_t first) {
  size_t end = first + 1;
  while (v->groups && end < v->krr->rows &&
         v->groups[v->order[end]] == v->groups[v->order[first]]) {
    end++;
  }
  return end - first;
}

/* right = M^-1 right, with M made of B B^T or, unless `outer`, of B^T B. */
static mori_status solve_square(mori_context *ctx, const validation *v, size_t size, bool outer,
                                double *right) {
  const bool exact = v->krr->solver == MORI_KRR_EXACT;
  const int rank = (int)v->krr->model.count;
  const int outputs = (int)v->krr->outputs;
  const int n = outer ? (int)size : rank;
  mori_threads_for(ctx, (double)n * (double)size * rank);
  memset(v->matrix, 0, (size_t)n * (size_t)n * sizeof(double));
  for (size_t i = 0; !exact && i < (size_t)n; i++) {
    v->matrix[i * (size_t)n + i] = 1;
  }
  const size_t depth = outer ? (size_t)rank : size;
  for (size_t k = 0; k < depth; k += DEPTH_BETWEEN_POLLS) {
    cblas_dsyrk(CblasColMajor, CblasLower, outer ? CblasTrans : CblasNoTrans, n,
                (int)mori_least(DEPTH_BETWEEN_POLLS, depth - k), exact ? 1 : -1,
                v->b + (outer ? k : k * (size_t)rank), rank, 1, v->matrix, n);
    MORI_TRY(mori_poll(ctx));
  }
  MORI_TRY(mori_lapack(ctx, LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', n, v->matrix, n),
                       "without one of the groups the fit is singular. Raise ridge."));
  cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, outputs, n, 1,
              v->matrix, n, right, outputs);
  cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasNoTrans, CblasNonUnit, outputs, n, 1,
              v->matrix, n, right, outputs);
  return MORI_OK;
}

/* Copies a group's rows of B and r, scaled by the roots of the weights in a low-rank fit. */
static void gather(const validation *v, const size_t *rows, size_t offset, size_t size) {
  const mori_krr *krr = v->krr;
  for (size_t i = 0; i < size; i++) {
    const double root = krr->solver == MORI_KRR_EXACT ? 1 : sqrt(krr->weights[rows[i]]);
    for (size_t j = 0; j < krr->model.count; j++) {
      v->b[i * krr->model.count + j] = root * *mori_entry(&v->chunk.features, offset + i, j);
    }
    for (size_t j = 0; j < krr->outputs; j++) {
      v->right[i * krr->outputs + j] = root * v->errors[rows[i] * krr->outputs + j];
    }
  }
}

/* e = r + B z, with z = (1 - B^T W B)^-1 B^T W r, by the smaller of the two square systems. */
static mori_status hold_out_low_rank(mori_context *ctx, const validation *v, const size_t *rows,
                                     size_t offset, size_t size) {
  const int rank = (int)v->krr->model.count;
  const int outputs = (int)v->krr->outputs;
  const bool small = size <= (size_t)rank;
  if (small) {
    MORI_TRY(solve_square(ctx, v, size, true, v->right));
  }
  cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, outputs, rank, (int)size, 1, v->right,
              outputs, v->b, rank, 0, v->reduced, outputs);
  if (!small) {
    MORI_TRY(solve_square(ctx, v, size, false, v->reduced));
  }
  for (size_t i = 0; i < size; i++) {
    cblas_dgemv(CblasColMajor, CblasNoTrans, outputs, rank, 1, v->reduced, outputs,
                mori_entry(&v->chunk.features, offset + i, 0), MORI_STRIP, 1,
                v->errors + rows[i] * v->krr->outputs, 1);
  }
  return MORI_OK;
}

/* Turns r into e for the group of these rows, which lie at `offset` in the chunk. */
static mori_status hold_out(mori_context *ctx, const validation *v, const size_t *rows,
                            size_t offset, size_t size) {
  const mori_krr *krr = v->krr;
  const bool exact = krr->solver == MORI_KRR_EXACT;
  if (size == 1) {
    const double square = v->chunk.squares[offset];
    const double m = exact ? square : 1 - krr->weights[*rows] * square;
    if (!(m > 0)) {
      return mori_fail(ctx, MORI_NUMERICAL, "without row %zu the fit is singular. Raise ridge.",
                       *rows + 1);
    }
    cblas_dscal((int)krr->outputs, 1 / m, v->errors + *rows * krr->outputs, 1);
    return MORI_OK;
  }
  gather(v, rows, offset, size);
  if (!exact) {
    return hold_out_low_rank(ctx, v, rows, offset, size);
  }
  MORI_TRY(solve_square(ctx, v, size, true, v->right));
  for (size_t i = 0; i < size; i++) {
    memcpy(v->errors + rows[i] * krr->outputs, v->right + i * krr->outputs,
           krr->outputs * sizeof(double));
  }
  return MORI_OK;
}

/* Holds out each of the whole groups among `count` rows from `first` in the order. */
static mori_status hold_out_chunk(mori_context *ctx, validation *v, size_t first, size_t count) {
  const mori_krr *krr = v->krr;
  const size_t *rows = v->order + first;
  if (krr->solver == MORI_KRR_EXACT) {
    inverse_rows(ctx, krr, count, rows, &v->chunk);
  } else {
    const mori_krr_rows some = {krr->x, count, krr->space.kernel.inputs, rows};
    MORI_TRY(mori_krr_features(ctx, krr, some, &v->chunk));
    whiten(ctx, krr, &v->chunk);
  }
  for (size_t i = 0, size = 0; i < count; i += size) {
    size = group_size(v, first + i);
    MORI_TRY(mori_poll(ctx));
    MORI_TRY(hold_out(ctx, v, rows + i, i, size));
  }
  return MORI_OK;
}

/* Orders the rows and takes the work space, for chunks of *room rows. */
static mori_status start_validation(mori_pool *pool, validation *v, size_t *room) {
  const mori_krr *krr = v->krr;
  const size_t rank = krr->model.count;
  v->order = mori_take(pool, krr->rows, sizeof *v->order);
  if (pool->failed) {
    return MORI_NO_MEMORY;
  }
  for (size_t i = 0; i < krr->rows; i++) {
    v->order[i] = i;
  }
  if (v->groups) {
    MORI_TRY(mori_krr_check_values(pool->ctx, "groups", krr->rows, 1, v->groups));
    qsort_r(v->order, krr->rows, sizeof *v->order, by_group, (void *)v->groups);
  }
  size_t largest = 0;
  for (size_t i = 0, size = 0; i < krr->rows; i += size) {
    size = group_size(v, i);
    largest = size > largest ? size : largest;
  }
  if (largest == krr->rows) {
    return mori_fail(pool->ctx, MORI_INVALID,
                     "all %zu rows are in one group; cross-validation needs two or more.", largest);
  }
  *room = mori_least(largest > MORI_KRR_CHUNK ? largest : MORI_KRR_CHUNK, krr->rows);
  const size_t side = mori_least(largest, rank);
  MORI_TRY(mori_memory_check(pool->ctx, 8.0 * (double)rank * (double)(*room + largest + side),
                             "cross-validation with groups so large"));
  v->chunk = mori_krr_take_chunk(pool, krr, *room, rank);
  v->b = mori_take_raw(pool, largest * rank, sizeof(double));
  v->matrix = mori_take_raw(pool, side * side, sizeof(double));
  v->right = mori_take_raw(pool, largest * krr->outputs, sizeof(double));
  v->reduced = mori_take(pool, rank * krr->outputs, sizeof(double));
  return pool->failed ? MORI_NO_MEMORY : MORI_OK;
}

static mori_status right_sides(mori_context *ctx, const mori_krr *krr, double *r) {
  const size_t size = krr->rows * krr->outputs;
  if (krr->solver == MORI_KRR_EXACT) {
    memcpy(r, krr->coefficients, size * sizeof *r);
    return MORI_OK;
  }
  MORI_TRY(mori_krr_predict(ctx, &krr->model, krr->rows, krr->x, r));
  for (size_t i = 0; i < size; i++) {
    r[i] = krr->y[i] - r[i];
  }
  return MORI_OK;
}

mori_status mori_krr_cross_validate(mori_context *ctx, const mori_krr *krr, const double *groups,
                                    double *errors) {
  MORI_TRY(check_solved(ctx, krr));
  MORI_POOL(pool, ctx);
  validation v = {.krr = krr, .groups = groups, .errors = errors};
  size_t room = 0;
  MORI_TRY(start_validation(&pool, &v, &room));
  MORI_TRY(right_sides(ctx, krr, errors));
  for (size_t first = 0, end = 0; first < krr->rows; first = end) {
    while (end < krr->rows && end + group_size(&v, end) - first <= room) {
      end += group_size(&v, end);
    }
    MORI_TRY(hold_out_chunk(ctx, &v, first, end - first));
    MORI_TRY(mori_progress(ctx, "cross-validating", (double)end / (double)krr->rows));
  }
  return MORI_OK;
}
