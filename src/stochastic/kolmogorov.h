/* Finite-lag moments of a batch of one-variable Langevin equations, one in each vector lane. */
#ifndef MORI_STOCHASTIC_KOLMOGOROV_H
#define MORI_STOCHASTIC_KOLMOGOROV_H

#include "core/dispatch.h"
#include "core/memory.h"
#include "mori/langevin.h"

#define MORI_BATCH MORI_MAX_LANES

/* One number for each equation of the batch. */
typedef double mori_batch __attribute__((vector_size(MORI_BATCH * sizeof(double))));

/* Arrays over the grid that the solver needs for itself. */
constexpr int MORI_KOLMOGOROV_WORK = 12;

/* The grid is the nodes of the bins, with `pad` more on each side. */
typedef struct mori_kolmogorov {
  const mori_transitions *from;
  size_t pad, size;
  mori_batch *drift, *diffusion; /* [grid] */
  double wavenumber;             /* of an angle */
  double *sine, *cosine;         /* of the angle: [grid] */
  mori_batch *work;
  /* Of the increment from a true value, each [lag][grid]: its mean and variance or, for an angle,
   * the means of its sine and cosine. */
  mori_batch *moments[2];
  mori_batch *mean, *variance; /* of the measured increment: [lag][bin] */
} mori_kolmogorov;

typedef struct mori_kolmogorov_kernels {
  /* From the drift and diffusion to the true moments. */
  void (*propagate)(const mori_kolmogorov *k);
  /* From the true moments to the measured ones, for noise of this variance. */
  void (*observe)(const mori_kolmogorov *k, double noise);
} mori_kolmogorov_kernels;

MORI_SIMD_DECLARE(mori_kolmogorov_kernels);

/* Checks `from` and takes the arrays from the pool. */
mori_status mori_kolmogorov_new(mori_pool *pool, const mori_transitions *from, mori_kolmogorov *k);

/* Continues the drift and diffusion from the nodes over the padding, and finds the true moments. */
void mori_kolmogorov_solve(const mori_context *ctx, const mori_kolmogorov *k);

#endif
