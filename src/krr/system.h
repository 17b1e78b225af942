/* The inside of a mori_krr, shared by its solvers.
 *
 * The features of a point are f(x) = basis^-1 k(centres, x). In an exact fit every row is a centre
 * and basis basis^T = K + ridge / weights. In a low-rank fit basis basis^T is K among the centres,
 * and the fit is a linear one on the features F: normal normal^T = F^T W F + ridge. */
#ifndef MORI_KRR_SYSTEM_H
#define MORI_KRR_SYSTEM_H

#include "krr/kernel.h"

/* Rows whose features are held at once. */
#define MORI_KRR_CHUNK (80 * MORI_STRIP)

/* What one fold adds to the normal equations. */
typedef struct mori_krr_fold {
  mori_panel minus_gram; /* -F^T W F */
  double *moments;       /* F^T W y */
} mori_krr_fold;

struct mori_krr {
  mori_pool pool;
  mori_krr_space space;
  size_t rows, outputs;
  const double *x, *y, *weights;
  mori_krr_solver solver;
  double residual;

  mori_panel points; /* the centres, embedded */
  mori_panel basis;
  mori_krr_model model;
  double *coefficients;
  double ridge;
  bool solved; /* whether the factors are those of a solve of all the rows */

  size_t fold_count;
  mori_krr_fold *folds;
  mori_panel normal;
};

/* Room for the features of a chunk of rows. */
typedef struct mori_krr_chunk {
  mori_panel points, features;
  double *squares; /* the squared length of each row of features */
} mori_krr_chunk;

mori_krr_chunk mori_krr_take_chunk(mori_pool *pool, const mori_krr *krr, size_t rows,
                                   size_t centres);

/* The rows of x from `first`, to `end` or the end of a chunk. */
mori_krr_rows mori_krr_chunk_rows(const mori_krr *krr, const double *x, size_t first, size_t end);

/* Fills a chunk with the points, features and squares of some rows. */
mori_status mori_krr_features(mori_context *ctx, const mori_krr *krr, mori_krr_rows rows,
                              mori_krr_chunk *chunk);

/* Chooses at most `most` centres by randomly pivoted Cholesky: sets the points, the basis, and the
 * model's centres and count. */
mori_status mori_krr_choose_centres(mori_context *ctx, mori_krr *krr, size_t most, double tol,
                                    uint64_t seed);

/* Adds up the normal equations of each fold, and sets the residual. */
mori_status mori_krr_accumulate(mori_context *ctx, mori_krr *krr, size_t folds,
                                const size_t *fold_rows);

/* Sets `normal` to F^T W F + ridge and the coefficients to F^T W y, over all folds but one. */
void mori_krr_assemble(mori_krr *krr, double ridge, size_t without_fold);

#endif
