/* Paths of the Langevin equation dx = F(x) dt + sqrt(2 D(x)) dW, after Ito.
 *
 * F and D are sums of terms, each a product of functions of one variable. A linear equation with
 * constant D is stepped exactly. Any other takes the weak trapezoidal scheme of order 2, with a
 * step that follows the error. Paths are the same on any thread count. */
#ifndef MORI_SDE_H
#define MORI_SDE_H

#include "mori/core.h"

constexpr int MORI_MAX_VARIABLES = 64;
constexpr int MORI_MAX_FACTORS = 8;

typedef enum mori_factor_kind {
  MORI_POWER,    /* (x - origin)^parameter, for a whole parameter from 1 to 64 */
  MORI_SINE,     /* sin(parameter (x - origin)) */
  MORI_COSINE,   /* cos(parameter (x - origin)) */
  MORI_POINTS,   /* lines through values[k] at origin + k parameter, and level beyond them */
  MORI_FUNCTION, /* `function`, which is tabulated over the range that the paths reach */
} mori_factor_kind;

typedef struct mori_factor {
  mori_factor_kind kind;
  size_t variable;
  double origin, parameter;
  const double *values;
  size_t count;
  mori_function function;
} mori_factor;

/* With n variables, outputs 0 to n - 1 are F, and D[i][j] for j <= i is this one. */
static inline size_t mori_diffusion_output(size_t n, size_t i, size_t j) {
  return n + i * (i + 1) / 2 + j;
}

typedef struct mori_term {
  size_t output;
  double coefficient;
  size_t count, factors[MORI_MAX_FACTORS]; /* indices in the equation's list */
} mori_term;

/* Paths are reflected at `low` and `high`, which may be infinite. An angle, which has a period,
 * is wrapped into one period from `low` instead. */
typedef struct mori_domain {
  double low, high, period;
} mori_domain;

typedef struct mori_sde {
  size_t variables;
  const mori_domain *domains; /* for each variable; nullptr if all are free */
  /* For a fitted equation: a negative D is cut off, and a fixed dt is never refused. */
  bool lenient;
  size_t factor_count, term_count;
  const mori_factor *factors;
  const mori_term *terms;
  /* Optional. Adds to outputs[output][replica] from x[variable][replica]; rows are `stride` apart.
   * It is called twice a step, with all the replicas. */
  mori_status (*field)(mori_context *ctx, void *user, size_t replicas, size_t stride,
                       const double *x, double *outputs);
  void *user;
} mori_sde;

typedef struct mori_sde_run {
  size_t replicas, samples;
  const double *start; /* [variable][replica] */
  double discard;      /* time before the first sample */
  double sample;       /* time between samples */
  double dt;           /* a fixed longest step, or 0 to have it chosen */
  uint64_t seed;
} mori_sde_run;

/* Fills paths[variable][replica][sample]. *dt, unless nullptr, gets the step at the end of the run.
 */
mori_status mori_sde_simulate(mori_context *ctx, const mori_sde *sde, mori_sde_run run,
                              double *paths, double *dt);

/* For dx = A x dt + sqrt(2 D) dW in n variables: x(t) has the mean `propagator` x(0) and this
 * covariance. All four matrices are n x n, by rows. */
mori_status mori_linear_transition(mori_context *ctx, size_t n, const double *a, const double *d,
                                   double t, double *propagator, double *covariance);

/* moves[k] = exp(A lags[k] dt) start - start, each of n elements. */
mori_status mori_linear_response(mori_context *ctx, size_t n, const double *a, const double *start,
                                 double dt, size_t count, const size_t *lags, double *moves);

#endif
