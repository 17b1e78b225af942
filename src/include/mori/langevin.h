/* Fitting dx = F(x) dt + sqrt(2 D(x)) dW, after Ito, to the increments of a series at finite lags.
 *
 * Times are in samples. Lengths are in bins, from the lower edge of the first, and the nodes are
 * the bins + 1 edges. Beyond them F and D continue as straight lines, or repeat if x is an angle.
 *
 * For an angle, with k = 2 pi / bins, the increment d is everywhere replaced by sin(k d) / k, and
 * its square by 2 (1 - cos(k d)) / k^2. These need no count of the turns, and agree for small d. */
#ifndef MORI_LANGEVIN_H
#define MORI_LANGEVIN_H

#include "mori/stochastic.h"

/* The samples from which increments start, each array [lag][bin].
 *
 * The score is the derivative of the logarithm of their density. With measurement noise of variance
 * s, the true value behind a sample has the mean start + s score and the variance s + s^2 slope. */
typedef struct mori_transitions {
  size_t bins, lag_count;
  bool periodic;
  const double *lags;  /* positive and increasing */
  const double *start; /* the mean of the samples in the bin */
  const double *score, *slope;
} mori_transitions;

/* The mean and variance, each [lag][bin], of the measured increment, from the backward Kolmogorov
 * equation. `drift` and `diffusion` are given at the nodes, and `noise` is a variance. */
mori_status mori_langevin_predict(mori_context *ctx, const mori_transitions *from,
                                  const double *drift, const double *diffusion, double noise,
                                  double *mean, double *variance);

/* A fit's parameters are the coefficients of F, then those of D, then the variance of the noise. */
typedef struct mori_langevin_problem {
  mori_transitions from;
  size_t blocks;
  const mori_moment *sums; /* [block][lag][bin] */
  const double *weights;   /* of each lag in the likelihood */
  size_t drift_terms, diffusion_terms;
  const double *basis;   /* [term][node] */
  const double *penalty; /* the inverse covariance of a prior at zero: [parameter][parameter] */
  const double *barrier; /* [parameter]: the prior's power of it; above 0, that keeps it positive */
  bool fixed_noise;
  bool signed_noise; /* the blur of an exposure acts as noise of a negative variance */
} mori_langevin_problem;

/* Maximises the Gaussian quasi-likelihood of the increments, starting from `parameters`. The
 * covariance comes from the scatter of its gradient between blocks. Fails with MORI_NUMERICAL if
 * the data do not determine the parameters. */
mori_status mori_langevin_fit(mori_context *ctx, const mori_langevin_problem *problem,
                              double *parameters, double *covariance);

/* Which pairs to take, in the units of the series and in samples. */
typedef struct mori_pairing {
  size_t lag, stride, count;
  mori_bins bins;
  const double *force; /* nullptr, or a known force at each sample, which adds to F */
  const double *drift; /* with a force: F at the nodes */
} mori_pairing;

/* earlier[k] = x[t] and later[k] = x[t + lag], or NaN, at t = k stride, for k below `count`.
 *
 * With a force, `later` is what it would have been with the same noise and no force after t. A pair
 * of angles is moved by whole periods to start within the bins. */
mori_status mori_langevin_pairs(mori_context *ctx, const mori_series *x,
                                const mori_pairing *pairing, double *earlier, double *later);

#endif
