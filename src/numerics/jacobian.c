#include "numerics/jacobian.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "core/linalg.h"

constexpr double RELATIVE_STEP = 1.5e-8;
/* A difference is taken again if it moves the model by less, or more, than these shares of it. */
constexpr double FAINTEST = 1e-11;
constexpr double STRONGEST = 1e-5;
constexpr int MOST_RETRIES = 6;
/* An eigenvalue of the correlation-scaled J^T J below this is noise of the differences. */
constexpr double SINGULAR = 1e-12;

mori_status mori_residuals(mori_context *ctx, const mori_fit_problem *problem, const double *x,
                           double *residuals) {
  MORI_TRY(problem->model(ctx, problem->user, x, residuals));
  const double *y = problem->y, *sigma = problem->sigma;
  const size_t points = problem->points;
  if (y) {
#pragma omp simd
    for (size_t i = 0; i < points; i++) {
      residuals[i] -= y[i];
    }
  }
  if (sigma) {
#pragma omp simd
    for (size_t i = 0; i < points; i++) {
      residuals[i] /= sigma[i];
    }
  }
  return mori_poll(ctx);
}

mori_jacobian mori_jacobian_new(mori_pool *pool, const mori_fit_problem *problem) {
  const size_t parameters = problem->parameters;
  mori_jacobian jacobian = {.ctx = pool->ctx, .problem = problem};
  jacobian.at = mori_take(pool, parameters, sizeof(double));
  jacobian.columns = mori_take_raw(pool, problem->points, parameters * sizeof(double));
  jacobian.normal = mori_take(pool, parameters * parameters, sizeof(double));
  jacobian.gradient = mori_take(pool, parameters, sizeof(double));
  for (size_t i = 0; problem->y && i < problem->points; i++) {
    const double y = problem->sigma ? problem->y[i] / problem->sigma[i] : problem->y[i];
    jacobian.size += y * y;
  }
  jacobian.size = sqrt(jacobian.size);
  return jacobian;
}

/* Fills column j with the difference quotient over `step`, and gives the length of the difference.
 */
static mori_status difference(mori_jacobian *jacobian, size_t j, const double *residuals,
                              double step, double *change) {
  const size_t points = jacobian->problem->points;
  double *column = jacobian->columns + j * points, *x = &jacobian->at[j];
  const double start = *x;
  *x += step;
  const double taken = *x - start, per_step = 1 / taken;
  const mori_status status = mori_residuals(jacobian->ctx, jacobian->problem, jacobian->at, column);
  *x = start;
  MORI_TRY(status);
  double square = 0;
#pragma omp simd reduction(+ : square)
  for (size_t i = 0; i < points; i++) {
    column[i] = (column[i] - residuals[i]) * per_step;
    square += column[i] * column[i];
  }
  *change = sqrt(square) * fabs(taken);
  return MORI_OK;
}

/* A parameter's own size says nothing of its scale when it is near 0, or is a position far from 0,
 * so the step is judged by its effect. At the edge of the model's domain it turns round. */
static mori_status fill_column(mori_jacobian *jacobian, size_t j, const double *residuals) {
  const double x = fabs(jacobian->at[j]), size = jacobian->size + sqrt(jacobian->cost);
  double step = RELATIVE_STEP * (x > 0 ? x : 1), change;
  for (int retry = 0; retry <= MOST_RETRIES; retry++) {
    MORI_TRY(difference(jacobian, j, residuals, step, &change));
    const bool faint = change < FAINTEST * size;
    const bool strong = jacobian->size > 0 && change > STRONGEST * size && fabs(step) > 1e-13 * x;
    if (isfinite(change) && !faint && !strong) {
      return MORI_OK;
    }
    step *= !isfinite(change) ? -0.5 : faint ? 1e4 : 1e-2;
  }
  if (!isfinite(change) || change < FAINTEST * size) {
    memset(jacobian->columns + j * jacobian->problem->points, 0,
           jacobian->problem->points * sizeof(double));
  }
  return MORI_OK;
}

void mori_jacobian_apply(const mori_jacobian *jacobian, bool transposed, const double *u,
                         double *v) {
  const int points = (int)jacobian->problem->points,
            parameters = (int)jacobian->problem->parameters;
  mori_threads_for(jacobian->ctx, 0);
  cblas_dgemv(CblasRowMajor, transposed ? CblasNoTrans : CblasTrans, parameters, points, 1,
              jacobian->columns, points, u, 1, 0, v, 1);
}

mori_status mori_jacobian_update(mori_jacobian *jacobian, const double *x,
                                 const double *residuals) {
  const size_t points = jacobian->problem->points, parameters = jacobian->problem->parameters;
  memcpy(jacobian->at, x, parameters * sizeof *x);
  mori_threads_for(jacobian->ctx, 0);
  jacobian->cost = cblas_ddot((int)points, residuals, 1, residuals, 1);
  for (size_t j = 0; j < parameters; j++) {
    MORI_TRY(fill_column(jacobian, j, residuals));
  }
  mori_jacobian_apply(jacobian, true, residuals, jacobian->gradient);
  for (size_t i = 0; i < parameters; i++) {
    for (size_t j = 0; j <= i; j++) {
      jacobian->normal[i * parameters + j] = jacobian->normal[j * parameters + i] = cblas_ddot(
          (int)points, jacobian->columns + i * points, 1, jacobian->columns + j * points, 1);
    }
  }
  return MORI_OK;
}

mori_status mori_jacobian_invert(const mori_jacobian *jacobian, double *inverse,
                                 ptrdiff_t *undetermined) {
  const size_t n = jacobian->problem->parameters;
  MORI_POOL(pool, jacobian->ctx);
  double *modes = mori_take_raw(&pool, n * (n + 2), sizeof *modes);
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  double *values = modes + n * n, *scale = values + n;
  for (size_t i = 0; i < n; i++) {
    scale[i] = 1 / sqrt(jacobian->normal[i * (n + 1)]);
    if (!isnormal(scale[i])) {
      *undetermined = (ptrdiff_t)i;
      return MORI_OK;
    }
  }
  for (size_t i = 0; i < n * n; i++) {
    modes[i] = jacobian->normal[i] * scale[i / n] * scale[i % n];
  }
  MORI_TRY(mori_lapack(jacobian->ctx,
                       LAPACKE_dsyev(LAPACK_COL_MAJOR, 'V', 'L', (int)n, modes, (int)n, values),
                       "the errors of the fit could not be found"));
  *undetermined = values[0] > SINGULAR ? -1 : (ptrdiff_t)cblas_idamax((int)n, modes, 1);
  if (*undetermined < 0) {
    for (size_t i = 0; i < n * n; i++) {
      modes[i] *= scale[i % n] / sqrt(values[i / n]);
    }
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, (int)n, (int)n, (int)n, 1, modes, (int)n,
                modes, (int)n, 0, inverse, (int)n);
  }
  return MORI_OK;
}

/* The square of the change in the model if each parameter in turn moved by its `step`. */
static double effect(const mori_jacobian *jacobian, const double *step) {
  const size_t n = jacobian->problem->parameters;
  double square = 0;
  for (size_t i = 0; i < n; i++) {
    square += jacobian->normal[i * (n + 1)] * step[i] * step[i];
  }
  return square;
}

/* The square of the model's size: that of the data or, without data, the effect of the parameters.
 */
static double model_square(const mori_jacobian *jacobian) {
  return jacobian->size > 0 ? jacobian->size * jacobian->size : effect(jacobian, jacobian->at);
}

double mori_jacobian_newton(const mori_jacobian *jacobian, double *factor, double *step) {
  const int n = (int)jacobian->problem->parameters;
  memcpy(factor, jacobian->normal, (size_t)n * (size_t)n * sizeof *factor);
  memcpy(step, jacobian->gradient, (size_t)n * sizeof *step);
  if (LAPACKE_dposv_work(LAPACK_COL_MAJOR, 'L', n, 1, factor, n, step, n) != 0) {
    return INFINITY;
  }
  const double gain = cblas_ddot(n, step, 1, jacobian->gradient, 1);
  const double rounding = 1e-14 * model_square(jacobian) + 1e-30 * effect(jacobian, jacobian->at);
  return sqrt(gain / (jacobian->cost / (double)jacobian->problem->points + rounding + DBL_MIN));
}
