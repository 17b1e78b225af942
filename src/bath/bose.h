/* Rational approximations of the Bose function, with x = w / (2 pi T):
 *
 *   pi coth(pi x) = 1/x + 2 x [ sum_j weight_j / (x^2 + rate_j^2) + rest ].
 *
 * Matsubara's series has rate_j = j and weight_j = 1. `rest` makes the slope at x = 0 exact. */
#ifndef MORI_BATH_BOSE_H
#define MORI_BATH_BOSE_H

#include "core/memory.h"
#include "mori/bath.h"

constexpr int MORI_MAX_BALANCED = 14;

typedef struct mori_bose {
  mori_series_method method;
  size_t count;
  double *rates, *weights; /* in increasing order of rate */
  double rest;
} mori_bose;

/* The arrays belong to the pool. */
mori_status mori_bose_make(mori_pool *pool, mori_series_method method, size_t count,
                           mori_bose *bose);

#endif
