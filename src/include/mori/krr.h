/* Kernel ridge regression: f(x) = sum_i alpha_i k(x, x_i), with (K + ridge / weights) alpha = y.
 *
 * Matrices are dense, a row a sample. Results do not depend on the number of threads, beyond
 * rounding in BLAS. A fit takes three calls:
 *
 *   mori_krr_new(ctx, &problem, &krr);
 *   mori_krr_solve(ctx, krr, 1e-8, MORI_KRR_ALL, &model);
 *   mori_krr_predict(ctx, &model, rows, x, y); */
#ifndef MORI_KRR_H
#define MORI_KRR_H

#include "mori/core.h"

/* With u = (x - x') / sigma, input by input, and r = |u|: */
typedef enum mori_krr_kind {
  MORI_KRR_GAUSSIAN,  /* exp(-r^2 / 2) */
  MORI_KRR_LAPLACIAN, /* exp(-sum |u_i|) */
  MORI_KRR_MATERN_12, /* exp(-r) */
  MORI_KRR_MATERN_32, /* (1 + s) exp(-s), s = sqrt(3) r */
  MORI_KRR_MATERN_52, /* (1 + s + s^2 / 3) exp(-s), s = sqrt(5) r */
  MORI_KRR_PERIODIC,  /* exp(-2 sum sin^2(pi (x_i - x'_i) / period_i) / sigma_i^2) */
  MORI_KRR_LINEAR,    /* sum x_i x'_i / sigma_i^2 */
} mori_krr_kind;

typedef struct mori_krr_kernel {
  mori_krr_kind kind;
  size_t inputs;
  const double *sigma;  /* a length scale for each input */
  const double *period; /* one for each input; read by the periodic kernel only */
} mori_krr_kernel;

/* A fitted function. It owns nothing, so it can be put together from stored arrays. */
typedef struct mori_krr_model {
  mori_krr_kernel kernel;
  size_t count, outputs;
  const double *centres;      /* count x inputs */
  const double *coefficients; /* count x outputs */
} mori_krr_model;

typedef enum mori_krr_solver {
  /* Exact up to MORI_KRR_EXACT_ROWS. Beyond, low rank; exact again where that misses tol and the
   * rows are at most MORI_KRR_EXACT_LIMIT. */
  MORI_KRR_AUTOMATIC,
  MORI_KRR_EXACT,    /* Cholesky: 4 rows^2 bytes, rows^3 / 3 operations */
  MORI_KRR_LOW_RANK, /* randomly pivoted Cholesky: 3 rows rank^2 operations */
} mori_krr_solver;

constexpr int MORI_KRR_EXACT_ROWS = 20000;
constexpr int MORI_KRR_EXACT_LIMIT = 50000;
constexpr int MORI_KRR_DEFAULT_RANK = 6000;

typedef struct mori_krr_problem {
  mori_krr_kernel kernel;
  size_t rows, outputs;
  const double *x;       /* rows x inputs */
  const double *y;       /* rows x outputs */
  const double *weights; /* one for each row, none negative; nullptr for ones */
  mori_krr_solver solver;
  /* The rest is for low rank. Centres are added until the share of K's trace that they leave
   * unexplained is tol. With rank 0, missing tol at MORI_KRR_DEFAULT_RANK centres is an error;
   * with a rank, that is the most centres, and the summary says what was reached. */
  double tol;
  size_t rank;
  uint64_t seed;
  /* Optional: the rows as consecutive folds, of which mori_krr_solve can leave one out. */
  size_t folds;
  const size_t *fold_rows; /* how many rows each has */
} mori_krr_problem;

/* A problem, with its own copy of the data, and the factorisation of its latest solve. */
typedef struct mori_krr mori_krr;

/* Checks the problem and does the work that is the same for every ridge. On failure *krr is
 * nullptr.
 */
mori_status mori_krr_new(mori_context *ctx, const mori_krr_problem *problem, mori_krr **krr);
void mori_krr_free(mori_context *ctx, mori_krr *krr);

typedef struct mori_krr_summary {
  mori_krr_solver solver; /* the one that was chosen */
  double residual;        /* the share of K's trace that it leaves out; 0 if exact */
  size_t rows;
  mori_krr_model model; /* its coefficients are those of the latest solve */
} mori_krr_summary;

mori_krr_summary mori_krr_summarise(const mori_krr *krr);

constexpr size_t MORI_KRR_ALL = SIZE_MAX;

/* Fits all the rows, or all but one fold. `model` points into `krr`, until the next solve.
 * MORI_NUMERICAL means that the system is singular to rounding: the ridge is too small. */
mori_status mori_krr_solve(mori_context *ctx, mori_krr *krr, double ridge, size_t without_fold,
                           mori_krr_model *model);

/* The next two reuse the factorisation of the latest solve, which must be of all the rows. */

/* The variance at each row of x of a Gaussian process with this kernel and noise ridge / weight. */
mori_status mori_krr_variance(mori_context *ctx, const mori_krr *krr, size_t rows, const double *x,
                              double *variance);

/* For each training row, y minus the prediction of a fit without that row's group.
 * `groups` labels the rows, or is nullptr to leave out one at a time. `errors` is rows x outputs.
 */
mori_status mori_krr_cross_validate(mori_context *ctx, const mori_krr *krr, const double *groups,
                                    double *errors);

/* y = f(x), where x is rows x inputs and y is rows x outputs. */
mori_status mori_krr_predict(mori_context *ctx, const mori_krr_model *model, size_t rows,
                             const double *x, double *y);

/* Continues series by a model of their increments. Each row of `series` has `length` numbers:
 * points of `outputs` channels, of which the first `inputs` numbers are given. Each new point is
 * the one before plus f(the latest `inputs` numbers). */
mori_status mori_krr_continue(mori_context *ctx, const mori_krr_model *model, size_t rows,
                              size_t length, double *series);

/* Farthest-point sampling: fills chosen[given..count) with the rows of x, each in turn the farthest
 * from those before it. With none given, the first is the farthest from the mean. */
mori_status mori_krr_farthest(mori_context *ctx, size_t rows, size_t inputs, const double *x,
                              size_t given, size_t count, size_t *chosen);

#endif
