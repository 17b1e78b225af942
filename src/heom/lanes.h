/* What the vector loops of the hierarchy share. For *.simd.c files only. */
#ifndef MORI_HEOM_LANES_H
#define MORI_HEOM_LANES_H

#include "core/simd.h"

#define UNROLLED _Pragma("GCC unroll 8")

/* Magnitudes are compared as integers, which is quicker and lets no NaN slip through. */
MORI_INLINE mori_mask raise_to_magnitude(mori_mask largest, mori_vec v) {
  const mori_mask magnitude = (mori_mask)mori_vabs(v);
#pragma omp simd
  for (int lane = 0; lane < MORI_LANES; lane++) {
    const int64_t old = largest[lane];
    const int64_t new = magnitude[lane];
    largest[lane] = new > old ? new : old;
  }
  return largest;
}

MORI_INLINE double largest_lane(mori_mask magnitudes) {
  double largest = 0;
  for (int lane = 0; lane < MORI_LANES; lane++) {
    const double magnitude = ((mori_vec)magnitudes)[lane];
    largest = magnitude <= largest ? largest : isnan(magnitude) ? INFINITY : magnitude;
  }
  return largest;
}

#endif
