/* Setting a problem up, choosing its solver and solving it. */
#include "krr/system.h"

#include <limits.h>
#include <math.h>
#include <string.h>

/* The ridge of a row of weight zero: large enough that the row has no say. */
constexpr double IGNORED = 1e150;

static mori_status check_weights(mori_context *ctx, size_t rows, const double *weights) {
  double total = 0;
  for (size_t i = 0; i < rows; i++) {
    if (!(weights[i] >= 0 && weights[i] <= 1e100)) {
      return mori_fail(ctx, MORI_INVALID, "weights[%zu] is %g; a weight is from 0 to 1e100.", i + 1,
                       weights[i]);
    }
    total += weights[i];
  }
  return total > 0 ? MORI_OK
                   : mori_fail(ctx, MORI_INVALID, "every weight is zero; give some row a weight.");
}

static mori_status check_solver(mori_context *ctx, const mori_krr_problem *problem) {
  if ((unsigned)problem->solver > MORI_KRR_LOW_RANK) {
    return mori_fail(ctx, MORI_INVALID, "there is no solver %d.", (int)problem->solver);
  }
  if (!(problem->tol >= 0 && problem->tol < 1)) {
    return mori_fail(ctx, MORI_INVALID, "tol is %g; it is a share, and must be below 1.",
                     problem->tol);
  }
  size_t total = 0;
  for (size_t fold = 0; problem->fold_rows && fold < problem->folds; fold++) {
    total += problem->fold_rows[fold];
  }
  if (problem->folds && (total != problem->rows || problem->solver != MORI_KRR_LOW_RANK)) {
    return mori_fail(ctx, MORI_INVALID,
                     "folds need the low-rank solver, and must hold all %zu rows; these hold %zu.",
                     problem->rows, total);
  }
  return MORI_OK;
}

static mori_status check_problem(mori_context *ctx, const mori_krr_problem *problem) {
  MORI_TRY(mori_krr_check_kernel(ctx, &problem->kernel));
  if (problem->rows == 0 || problem->outputs == 0 || problem->rows > INT_MAX ||
      problem->outputs > INT_MAX) {
    return mori_fail(ctx, MORI_INVALID, "y is %zu x %zu; both must be from 1 to %d.", problem->rows,
                     problem->outputs, INT_MAX);
  }
  MORI_TRY(check_solver(ctx, problem));
  MORI_TRY(mori_krr_check_values(ctx, "x", problem->rows, problem->kernel.inputs, problem->x));
  MORI_TRY(mori_krr_check_values(ctx, "y", problem->rows, problem->outputs, problem->y));
  return problem->weights ? check_weights(ctx, problem->rows, problem->weights) : MORI_OK;
}

/* A copy of the values, or ones if there are none. */
static const double *keep(mori_pool *pool, size_t count, const double *values) {
  double *copy = mori_take_raw(pool, count, sizeof *copy);
  for (size_t i = 0; copy && i < count; i++) {
    copy[i] = values ? values[i] : 1;
  }
  return copy;
}

/* Starts afresh from a copy of the problem. */
static mori_status adopt(mori_context *ctx, mori_krr *krr, const mori_krr_problem *problem) {
  mori_pool_release(&krr->pool);
  *krr = (mori_krr){.pool = {.ctx = ctx}, .rows = problem->rows, .outputs = problem->outputs};
  mori_krr_kernel kernel = problem->kernel;
  kernel.sigma = keep(&krr->pool, kernel.inputs, kernel.sigma);
  kernel.period =
      kernel.kind == MORI_KRR_PERIODIC ? keep(&krr->pool, kernel.inputs, kernel.period) : nullptr;
  krr->x = keep(&krr->pool, krr->rows * kernel.inputs, problem->x);
  krr->y = keep(&krr->pool, krr->rows * krr->outputs, problem->y);
  krr->weights = keep(&krr->pool, krr->rows, problem->weights);
  krr->space = (mori_krr_space){kernel, krr->x};
  krr->model = (mori_krr_model){.kernel = kernel, .outputs = krr->outputs};
  return krr->pool.failed ? MORI_NO_MEMORY : MORI_OK;
}

static double exact_bytes(size_t rows) { return 4.0 * (double)rows * (double)rows; }

static mori_status prepare_exact(mori_context *ctx, mori_krr *krr,
                                 const mori_krr_problem *problem) {
  MORI_TRY(mori_memory_check(ctx, exact_bytes(problem->rows), "an exact fit of so many rows"));
  MORI_TRY(adopt(ctx, krr, problem));
  krr->solver = MORI_KRR_EXACT;
  krr->points = mori_krr_take_points(&krr->pool, &krr->space, krr->rows);
  krr->basis = mori_panel_take(&krr->pool, krr->rows, 0);
  if (krr->pool.failed) {
    return MORI_NO_MEMORY;
  }
  krr->model.centres = krr->x;
  krr->model.count = krr->rows;
  const mori_krr_rows all = {krr->x, krr->rows, problem->kernel.inputs, nullptr};
  mori_krr_embed(&krr->space, all, &krr->points);
  return MORI_OK;
}

static mori_status prepare_low_rank(mori_context *ctx, mori_krr *krr,
                                    const mori_krr_problem *problem) {
  const size_t most = mori_least(problem->rank ? problem->rank : MORI_KRR_DEFAULT_RANK, //
                                 problem->rows);
  MORI_TRY(adopt(ctx, krr, problem));
  krr->solver = MORI_KRR_LOW_RANK;
  MORI_TRY(mori_krr_choose_centres(ctx, krr, most, problem->tol, problem->seed));
  if (!problem->rank && krr->residual > problem->tol) {
    return mori_fail(
        ctx, MORI_NUMERICAL,
        "a low-rank fit falls short: %zu centres leave %.2g of the kernel unexplained, "
        "and tol is %.2g. Raise sigma or tol, or set rank to accept what it reaches.",
        krr->model.count, krr->residual, problem->tol);
  }
  return problem->folds ? mori_krr_accumulate(ctx, krr, problem->folds, problem->fold_rows)
                        : mori_krr_accumulate(ctx, krr, 1, &problem->rows);
}

static mori_status prepare(mori_context *ctx, mori_krr *krr, const mori_krr_problem *problem) {
  const bool automatic = problem->solver == MORI_KRR_AUTOMATIC && !problem->rank;
  const bool small = automatic && problem->rows <= MORI_KRR_EXACT_ROWS;
  if (problem->solver == MORI_KRR_EXACT || small) {
    return prepare_exact(ctx, krr, problem);
  }
  const mori_status status = prepare_low_rank(ctx, krr, problem);
  const bool can_be_exact = automatic && problem->rows <= MORI_KRR_EXACT_LIMIT &&
                            exact_bytes(problem->rows) < mori_memory_available(ctx);
  return status == MORI_NUMERICAL && can_be_exact ? prepare_exact(ctx, krr, problem) : status;
}

mori_status mori_krr_new(mori_context *ctx, const mori_krr_problem *problem, mori_krr **krr) {
  *krr = nullptr;
  MORI_TRY(check_problem(ctx, problem));
  mori_krr *made = mori_calloc(ctx, 1, sizeof *made);
  if (!made) {
    return MORI_NO_MEMORY;
  }
  made->pool.ctx = ctx;
  mori_status status = prepare(ctx, made, problem);
  if (status == MORI_OK) {
    made->coefficients = mori_take(&made->pool, made->model.count * made->outputs, sizeof(double));
    made->model.coefficients = made->coefficients;
    status = made->pool.failed ? MORI_NO_MEMORY : MORI_OK;
  }
  if (status == MORI_OK) {
    *krr = made;
  } else {
    mori_krr_free(ctx, made);
  }
  return status;
}

void mori_krr_free(mori_context *ctx, mori_krr *krr) {
  if (krr) {
    mori_pool_release(&krr->pool);
    mori_free(ctx, krr);
  }
}

mori_krr_summary mori_krr_summarise(const mori_krr *krr) {
  return (mori_krr_summary){krr->solver, krr->residual, krr->rows, krr->model};
}

/* Sets the basis to K + ridge / weights and the coefficients to y. */
static void assemble_exact(const mori_context *ctx, mori_krr *krr, double ridge) {
  mori_krr_fill(ctx, &krr->space, &krr->points, &krr->points, 0, &krr->basis);
  for (size_t i = 0; i < krr->rows; i++) {
    const double weight = krr->weights[i];
    *mori_entry(&krr->basis, i, i) += weight > 0 ? fmin(ridge / weight, IGNORED) : IGNORED;
  }
  memcpy(krr->coefficients, krr->y, krr->rows * krr->outputs * sizeof(double));
}

static mori_status factorise(mori_context *ctx, const mori_krr *krr, const mori_panel *matrix) {
  size_t row = 0;
  mori_panel_pad(matrix);
  const mori_status status = mori_panel_cholesky(ctx, matrix, &row);
  if (status != MORI_NUMERICAL) {
    return status;
  }
  return mori_fail(
      ctx, status,
      "with ridge = %g the system is singular: %s %zu duplicates or depends on earlier "
      "ones, to rounding. Raise ridge%s.",
      krr->ridge, krr->solver == MORI_KRR_EXACT ? "row" : "centre", row + 1,
      krr->space.kernel.kind == MORI_KRR_LINEAR ? ", or centre the inputs" : "");
}

mori_status mori_krr_solve(mori_context *ctx, mori_krr *krr, double ridge, size_t without_fold,
                           mori_krr_model *model) {
  if (!(ridge >= 0 && ridge <= 1e100)) {
    return mori_fail(ctx, MORI_INVALID, "ridge is %g; it must be from 0 to 1e100.", ridge);
  }
  if (without_fold != MORI_KRR_ALL && without_fold >= krr->fold_count) {
    return mori_fail(ctx, MORI_INVALID, "there is no fold %zu to leave out; there are %zu.",
                     without_fold + 1, krr->fold_count);
  }
  const bool exact = krr->solver == MORI_KRR_EXACT;
  const mori_panel *matrix = exact ? &krr->basis : &krr->normal;
  krr->solved = false;
  krr->ridge = ridge;
  if (exact) {
    assemble_exact(ctx, krr, ridge);
  } else {
    mori_krr_assemble(krr, ridge, without_fold);
  }
  MORI_TRY(factorise(ctx, krr, matrix));
  MORI_TRY(mori_panel_forward(ctx, matrix, krr->outputs, krr->coefficients));
  MORI_TRY(mori_panel_backward(ctx, matrix, krr->outputs, krr->coefficients));
  if (!exact) {
    MORI_TRY(mori_panel_backward(ctx, &krr->basis, krr->outputs, krr->coefficients));
  }
  krr->solved = without_fold == MORI_KRR_ALL;
  *model = krr->model;
  return MORI_OK;
}
