/* The derivatives of a fit's residuals, by finite differences. */
#ifndef MORI_NUMERICS_JACOBIAN_H
#define MORI_NUMERICS_JACOBIAN_H

#include "core/memory.h"
#include "mori/numerics.h"

typedef struct mori_jacobian {
  mori_context *ctx;
  const mori_fit_problem *problem;
  double *at;       /* the parameters */
  double *columns;  /* J^T, [parameter][point] */
  double *normal;   /* J^T J */
  double *gradient; /* J^T r */
  double cost;      /* r^T r */
  double size;      /* the length of y / sigma */
} mori_jacobian;

/* (model - y) / sigma. */
mori_status mori_residuals(mori_context *ctx, const mori_fit_problem *problem, const double *x,
                           double *residuals);

/* Test the pool for failure before use. */
mori_jacobian mori_jacobian_new(mori_pool *pool, const mori_fit_problem *problem);

/* Differentiates at x, where the residuals are known. */
mori_status mori_jacobian_update(mori_jacobian *jacobian, const double *x, const double *residuals);

/* v = J u, or J^T u. */
void mori_jacobian_apply(const mori_jacobian *jacobian, bool transposed, const double *u,
                         double *v);

/* The inverse of J^T J, and -1; or else the parameter that is most to blame for its having none. */
mori_status mori_jacobian_invert(const mori_jacobian *jacobian, double *inverse,
                                 ptrdiff_t *undetermined);

/* Finds what Gauss and Newton's method would take off the parameters, and returns the length of
 * that step in standard errors, which rounding keeps above 0. `factor` is room for J^T J. */
double mori_jacobian_newton(const mori_jacobian *jacobian, double *factor, double *step);

#endif
