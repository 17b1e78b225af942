/* The hot loops of a chain. */
#ifndef MORI_CHAIN_KERNELS_H
#define MORI_CHAIN_KERNELS_H

#include "chain/lattice.h"

typedef struct mori_chain_kernels {
  size_t lanes;
  /* p += kick F(q), then q += drift K'(p). */
  void (*stage)(const mori_lattice *lattice, const mori_bundle *bundle, double kick, double drift);
  /* The sums of each of the bundle's replicas. */
  void (*measure)(const mori_lattice *lattice, const mori_bundle *bundle, mori_totals *totals);
  /* V and V' at n points. `out` may be `x`. */
  void (*values)(const mori_term *term, size_t n, const double *x, double *out);
  void (*slopes)(const mori_term *term, size_t n, const double *x, double *out);
} mori_chain_kernels;

MORI_SIMD_DECLARE(mori_chain_kernels);

static inline const mori_chain_kernels *mori_chain_kernels_of(const mori_context *ctx) {
  return MORI_SIMD_PICK(ctx, mori_chain_kernels);
}

#endif
