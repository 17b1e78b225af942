/* Everyday numerics: nonlinear least squares, interpolation and quadrature.
 *
 * All arrays are the caller's. Callbacks run on the calling thread. */
#ifndef MORI_NUMERICS_H
#define MORI_NUMERICS_H

#include "mori/core.h"

/* Minimise the sum over the points of ((model - y) / sigma)^2. */
typedef struct mori_fit_problem {
  size_t points, parameters;
  mori_status (*model)(mori_context *ctx, void *user, const double *parameters, double *values);
  void *user;
  const double *y, *sigma; /* [point]; nullptr stands for 0 and for 1 */
  size_t iterations;       /* at most */
  double tolerance;        /* on the way left to the minimum, in standard errors; 0 gives 0.01 */
} mori_fit_problem;

typedef struct mori_fit_result {
  double cost; /* that sum */
  bool converged;
  /* -1, or a parameter that the data cannot tell from the others; the covariance is then not set.
   */
  ptrdiff_t undetermined;
} mori_fit_result;

/* Levenberg and Marquardt's method, from `parameters`, which it overwrites. `covariance` gets the
 * inverse of J^T J, [parameter][parameter]. A model that is not finite at a trial point turns that
 * step down; at the start it is an error. */
mori_status mori_least_squares(mori_context *ctx, const mori_fit_problem *problem,
                               double *parameters, double *covariance, mori_fit_result *result);

typedef enum mori_spline_method {
  MORI_SPLINE_CUBIC,    /* two continuous derivatives, with not-a-knot ends */
  MORI_SPLINE_LINEAR,   /* it has no use for slopes */
  MORI_SPLINE_MONOTONE, /* Steffen's: no extremum between the knots */
  MORI_SPLINE_PERIODIC, /* cubic; the last y must equal the first */
} mori_spline_method;

/* What a spline is beyond its ends. A periodic one repeats. */
typedef enum mori_outside {
  MORI_OUTSIDE_ERROR,
  MORI_OUTSIDE_CLAMP,
  MORI_OUTSIDE_ZERO
} mori_outside;

/* Cubics with these values and slopes at the rising knots x. */
typedef struct mori_spline {
  mori_spline_method method;
  mori_outside outside;
  size_t knots;
  const double *x, *y;
  double *slopes;
} mori_spline;

/* Checks the knots and fills the slopes. */
mori_status mori_spline_make(mori_context *ctx, const mori_spline *spline);

/* At n points, the spline's derivative of this order, 0 to 2, or with -1 its integral from x[0]. */
mori_status mori_spline_evaluate(mori_context *ctx, const mori_spline *spline, int order, size_t n,
                                 const double *at, double *out);

typedef enum mori_wave { MORI_WAVE_NONE, MORI_WAVE_COS, MORI_WAVE_SIN } mori_wave;

/* The integral of f(x), or of f(x) cos(frequency x) or f(x) sin(frequency x). */
typedef struct mori_integral {
  mori_function f;
  double from, to; /* either may be infinite */
  size_t point_count;
  const double *points; /* where f has a peak, a jump or an integrable singularity */
  mori_wave wave;
  double frequency;
  double tolerance; /* relative to the integral or, if that cancels, to its parts; 0 gives 1e-10 */
} mori_integral;

/* Adaptive quadrature. An integral that diverges or misses the tolerance is MORI_NUMERICAL. */
mori_status mori_integrate(mori_context *ctx, const mori_integral *integral, double *value,
                           double *error);

/* The integral from x[0] to x[n - 1] by Simpson's rule, or the trapezium rule, on any spacing. The
 * error is the change when every other sample is left out. */
mori_status mori_integrate_samples(mori_context *ctx, size_t n, const double *x, const double *y,
                                   bool trapezium, double *value, double *error);

#endif
