/* Symmetric splittings: kick, drift, kick, ..., drift, and the first kick again. */
#ifndef MORI_CHAIN_SCHEME_H
#define MORI_CHAIN_SCHEME_H

#include "mori/chain.h"

constexpr int MORI_MOST_STAGES = 11;
#define MORI_SCHEMES (MORI_SCHEME_RKN6 + 1)

typedef struct mori_splitting {
  int order, stages;
  bool quadratic_only; /* its order conditions assume K = p^2 / 2m */
  double kicks[MORI_MOST_STAGES + 1], drifts[MORI_MOST_STAGES]; /* as fractions of a step */
} mori_splitting;

mori_splitting mori_splitting_of(mori_scheme scheme);

/* The omega dt up to which the scheme keeps a harmonic oscillator bounded. */
double mori_splitting_limit(const mori_splitting *scheme);

#endif
