/* The linear half of a fit: given the rates, the best coefficients, and how the residual changes
 * with the rates (variable projection, with Kaufman's Jacobian).
 *
 * Rates are held as the factors z^2 + a z + b and z + a of the denominator. The parameters are
 * log a and log b, so every fit decays, and two decays can merge and start to oscillate. */
#ifndef MORI_BATH_PROJECTION_H
#define MORI_BATH_PROJECTION_H

#include "bath/fit.h"
#include "core/memory.h"

typedef struct mori_factors {
  int size, paired; /* the first `paired` parameters belong to quadratic factors */
  double logs[MORI_MAX_FIT];
} mori_factors;

typedef struct mori_projection {
  const mori_samples *samples;
  int size, rows;
  double norm;         /* of the weighted samples */
  double ridge;        /* the next solve's penalty on the size of the terms */
  double score, worst; /* as in mori_rates */
  /* For Re C and Im C: a coefficient for each function, then the white remainder. */
  double coefficients[2][MORI_MAX_FIT + 1];
  double lengths[MORI_MAX_FIT + 1], reflectors[MORI_MAX_FIT + 1];
  double *target, *rotated, *basis, *factored, *jacobian, *work;
} mori_projection;

mori_status mori_projection_make(mori_pool *pool, const mori_samples *samples, int size,
                                 mori_projection *p);

/* Sets the coefficients and the score, and the ridge that suits them. */
void mori_projection_solve(mori_projection *p, const mori_factors *factors);

/* After a solve: the upper triangle of the Gauss-Newton matrix, and the direction of descent. */
void mori_projection_slopes(mori_projection *p, const mori_factors *factors, double *curvature,
                            double *descent);

#endif
