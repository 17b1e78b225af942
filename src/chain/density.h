/* Drawing one variable from a Boltzmann weight. */
#ifndef MORI_CHAIN_DENSITY_H
#define MORI_CHAIN_DENSITY_H

#include "chain/term.h"
#include "core/random.h"

/* Uniform numbers of one stream, made in bulk and handed out one at a time. */
constexpr int MORI_DRAWS = 128;
typedef struct mori_draws {
  const mori_context *ctx;
  mori_random random;
  size_t left;
  double ready[MORI_DRAWS];
} mori_draws;

static inline double mori_draw(mori_draws *draws) {
  if (draws->left == 0) {
    mori_random_uniforms(draws->ctx, &draws->random, MORI_DRAWS, draws->ready);
    draws->left = MORI_DRAWS;
  }
  return draws->ready[--draws->left];
}

double mori_draw_normal(mori_draws *draws);

/* A momentum with the weight exp(-beta K). */
double mori_draw_momentum(mori_draws *draws, mori_inertia inertia, double beta);

/* Fails unless exp(-beta H) can be normalised, as far as the sign of beta decides it. `unbounded`
 * names a potential that is neither absent nor periodic, or is nullptr. */
mori_status mori_beta_check(mori_context *ctx, double beta, mori_kinetic kinetic,
                            const char *unbounded);

/* The weight exp(-exponent(x)), over one period or the whole line. */
typedef struct mori_weight {
  const char *name;
  mori_function exponent; /* NaN where it is not known */
  double period;
  double origin; /* a point at which the exponent is finite */
} mori_weight;

/* That weight on a fine grid. */
constexpr int MORI_DENSITY_CELLS = 2048;
typedef struct mori_density {
  double low, width; /* of the grid and of a cell */
  double mean, variance;
  double log_norm;                      /* ln of the weight's integral */
  double below[MORI_DENSITY_CELLS + 1]; /* the probability below each cell */
  int guide[MORI_DENSITY_CELLS];        /* the cell that holds each equal share of probability */
} mori_density;

mori_status mori_density_make(mori_context *ctx, mori_weight weight, mori_density *density);

static inline double mori_density_draw(const mori_density *density, mori_draws *draws) {
  const double u = mori_draw(draws), *below = density->below;
  int cell = density->guide[(int)(u * MORI_DENSITY_CELLS)];
  while (below[cell + 1] < u) {
    cell++;
  }
  return density->low +
         density->width * (cell + (u - below[cell]) / (below[cell + 1] - below[cell]));
}

#endif
