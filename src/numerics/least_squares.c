/* GSL's trust region for large problems asks only for J^T J, so each step costs a few passes over
 * the data, in BLAS. */
#include <gsl/gsl_errno.h>
#include <gsl/gsl_multilarge_nlinear.h>
#include <math.h>
#include <string.h>

#include "numerics/jacobian.h"

constexpr int MOST_PARAMETERS = 1000;
#define MOST_POINTS 2000000000
/* A residual that turns a trial step down, without overflowing its square. */
constexpr double REPELLENT = 1e140;
/* A step that gains less than this share of the cost changes nothing that matters. */
constexpr double LEAST_GAIN = 1e-13;
/* The standard errors within which a search that has stalled counts as converged. */
constexpr double NEAR_ENOUGH = 0.1;

typedef struct search {
  mori_jacobian jacobian;
  double *trial, *trial_residuals; /* the last point that was evaluated */
  double *step, *factor;           /* room for mori_jacobian_newton */
  bool differentiated;             /* whether the Jacobian is set */
  mori_status status;              /* of the first callback that failed */
} search;

static bool same_point(size_t n, const double *a, const double *b) {
  bool same = true;
  for (size_t i = 0; i < n; i++) {
    same &= a[i] == b[i];
  }
  return same;
}

static mori_status visit(search *work, const double *x) {
  const mori_jacobian *jacobian = &work->jacobian;
  if (same_point(jacobian->problem->parameters, x, work->trial)) {
    return MORI_OK;
  }
  memcpy(work->trial, x, jacobian->problem->parameters * sizeof *x);
  return mori_residuals(jacobian->ctx, jacobian->problem, x, work->trial_residuals);
}

static mori_status differentiate(search *work, const double *x) {
  if (work->differentiated &&
      same_point(work->jacobian.problem->parameters, x, work->jacobian.at)) {
    return MORI_OK;
  }
  MORI_TRY(visit(work, x));
  work->differentiated = true;
  return mori_jacobian_update(&work->jacobian, x, work->trial_residuals);
}

static int residuals_for_gsl(const gsl_vector *x, void *user, gsl_vector *f) {
  search *work = user;
  work->status = work->status == MORI_OK ? visit(work, x->data) : work->status;
  for (size_t i = 0; work->status == MORI_OK && i < f->size; i++) {
    const double residual = work->trial_residuals[i];
    f->data[i] = fabs(residual) < REPELLENT ? residual : REPELLENT;
  }
  return work->status == MORI_OK ? GSL_SUCCESS : GSL_EBADFUNC;
}

static int jacobian_for_gsl(CBLAS_TRANSPOSE_t transposed, const gsl_vector *x, const gsl_vector *u,
                            void *user, gsl_vector *v, gsl_matrix *normal) {
  search *work = user;
  const mori_jacobian *jacobian = &work->jacobian;
  const size_t parameters = jacobian->problem->parameters;
  work->status = work->status == MORI_OK ? differentiate(work, x->data) : work->status;
  if (work->status != MORI_OK) {
    return GSL_EBADFUNC;
  }
  if (v) {
    mori_jacobian_apply(jacobian, transposed == CblasTrans, u->data, v->data);
  }
  if (normal) {
    memcpy(normal->data, jacobian->normal, parameters * parameters * sizeof *normal->data);
  }
  return GSL_SUCCESS;
}

static double cost_of(size_t n, const double *residuals) {
  double cost = 0;
#pragma omp simd reduction(+ : cost)
  for (size_t i = 0; i < n; i++) {
    cost += residuals[i] * residuals[i];
  }
  return cost;
}

/* Steps until the minimum is within a small part of a standard error, or no step gains anything. */
static mori_status descend(search *work, gsl_multilarge_nlinear_workspace *solver, double *x,
                           mori_fit_result *result) {
  const mori_fit_problem *problem = work->jacobian.problem;
  const double tolerance = problem->tolerance > 0 ? problem->tolerance : 1e-2;
  for (size_t i = 0; i < problem->iterations && !result->converged; i++) {
    if (mori_jacobian_newton(&work->jacobian, work->factor, work->step) <= tolerance) {
      break;
    }
    const int failure = gsl_multilarge_nlinear_iterate(solver);
    MORI_TRY(work->status);
    memcpy(x, solver->x->data, problem->parameters * sizeof *x);
    MORI_TRY(differentiate(work, x));
    result->converged = failure || result->cost - work->jacobian.cost <= LEAST_GAIN * result->cost;
    result->cost = work->jacobian.cost;
  }
  return MORI_OK;
}

/* Near the minimum, one undamped step gains digits with no new Jacobian. */
static mori_status finish(search *work, double *x, mori_fit_result *result) {
  const mori_fit_problem *problem = work->jacobian.problem;
  const double distance = mori_jacobian_newton(&work->jacobian, work->factor, work->step);
  result->converged = distance <= fmax(NEAR_ENOUGH, problem->tolerance);
  if (!result->converged) {
    return MORI_OK;
  }
  for (size_t i = 0; i < problem->parameters; i++) {
    work->step[i] = x[i] - work->step[i];
  }
  MORI_TRY(visit(work, work->step));
  const double cost = cost_of(problem->points, work->trial_residuals);
  if (cost < result->cost) {
    result->cost = cost;
    memcpy(x, work->step, problem->parameters * sizeof *x);
  }
  return MORI_OK;
}

static mori_status minimise(search *work, double *x, mori_fit_result *result) {
  const mori_fit_problem *problem = work->jacobian.problem;
  gsl_multilarge_nlinear_parameters settings = gsl_multilarge_nlinear_default_parameters();
  settings.solver = gsl_multilarge_nlinear_solver_cholesky;
  gsl_multilarge_nlinear_workspace *solver = gsl_multilarge_nlinear_alloc(
      gsl_multilarge_nlinear_trust, &settings, problem->points, problem->parameters);
  if (!solver) {
    return mori_fail(work->jacobian.ctx, MORI_NO_MEMORY, "no memory is left for the fit");
  }
  gsl_multilarge_nlinear_fdf functions = {.f = residuals_for_gsl,
                                          .df = jacobian_for_gsl,
                                          .n = problem->points,
                                          .p = problem->parameters,
                                          .params = work};
  const gsl_vector_const_view start = gsl_vector_const_view_array(x, problem->parameters);
  gsl_multilarge_nlinear_init(&start.vector, &functions, solver);
  const mori_status status = work->status ? work->status : descend(work, solver, x, result);
  gsl_multilarge_nlinear_free(solver);
  return status;
}

static mori_status check_problem(mori_context *ctx, const mori_fit_problem *problem) {
  if (problem->parameters < 1 || problem->parameters > MOST_PARAMETERS ||
      problem->points < problem->parameters || problem->points > MOST_POINTS) {
    return mori_fail(ctx, MORI_INVALID,
                     "a fit takes 1 to %d parameters and as many points or more, up to %d, not %zu "
                     "and %zu",
                     MOST_PARAMETERS, MOST_POINTS, problem->parameters, problem->points);
  }
  for (size_t i = 0; problem->sigma && i < problem->points; i++) {
    if (!(problem->sigma[i] > 0 && isfinite(problem->sigma[i]))) {
      return mori_fail(ctx, MORI_INVALID, "point %zu has the error %g; errors must be positive",
                       i + 1, problem->sigma[i]);
    }
  }
  return MORI_OK;
}

mori_status mori_least_squares(mori_context *ctx, const mori_fit_problem *problem,
                               double *parameters, double *covariance, mori_fit_result *result) {
  MORI_TRY(check_problem(ctx, problem));
  MORI_POOL(pool, ctx);
  search work = {.jacobian = mori_jacobian_new(&pool, problem)};
  work.factor =
      mori_take_raw(&pool, problem->parameters * problem->parameters, sizeof *work.factor);
  work.step = mori_take_raw(&pool, problem->parameters, sizeof *work.step);
  work.trial = mori_take_raw(&pool, problem->parameters, sizeof *work.trial);
  work.trial_residuals = mori_take_raw(&pool, problem->points, sizeof *work.trial_residuals);
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  work.trial[0] = NAN;
  MORI_TRY(visit(&work, parameters));
  *result = (mori_fit_result){.cost = cost_of(problem->points, work.trial_residuals)};
  if (!(result->cost < REPELLENT * REPELLENT)) {
    return mori_fail(ctx, MORI_INVALID,
                     "the model is not finite at the start. Start nearer to the answer.");
  }
  MORI_TRY(minimise(&work, parameters, result));
  MORI_TRY(mori_jacobian_invert(&work.jacobian, covariance, &result->undetermined));
  return result->undetermined < 0 ? finish(&work, parameters, result) : MORI_OK;
}
