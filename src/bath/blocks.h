/* The algebra of the blocks of an expansion. */
#ifndef MORI_BATH_BLOCKS_H
#define MORI_BATH_BLOCKS_H

#include <complex.h>

#include "mori/expansion.h"

#ifndef CMPLX /* glibc defines it for GCC only */
#define CMPLX(re, im) __builtin_complex((double)(re), (double)(im))
#endif

constexpr int MORI_MAX_BLOCKS = 10000;

/* Two decays share a block unless the faster is this many times the slower. */
constexpr double MORI_DISTINCT_RATES = 1.5;

/* The Laplace transforms of Re C and Im C at one point. */
typedef struct mori_transform {
  mori_complex re, im;
} mori_transform;

static inline double mori_norm2(mori_complex z) {
  return creal(z) * creal(z) + cimag(z) * cimag(z);
}

/* 1 / z, without the guards against overflow that make C's own division slow. */
static inline mori_complex mori_reciprocal(mori_complex z) { return conj(z) * (1 / mori_norm2(z)); }

/* Appends a block, or adds it to one with the same G. */
mori_status mori_expansion_append(mori_context *ctx, mori_expansion *expansion, mori_block block);

/* Appends all of `other`, its white remainder too. */
mori_status mori_expansion_merge(mori_context *ctx, mori_expansion *expansion,
                                 const mori_expansion *other);

/* Appends the function whose transform is (slope z + constant) / (z^2 + a z + b), with a, b > 0. */
mori_status mori_expansion_append_quadratic(mori_context *ctx, mori_expansion *expansion, double a,
                                            double b, mori_complex slope, mori_complex constant);

/* The eigenvalues of a block of two are half its trace, plus and minus the root of this. */
static inline double mori_block_discriminant(const mori_block *block) {
  const double half_gap = (block->G[0][0] - block->G[1][1]) / 2;
  return half_gap * half_gap + block->G[0][1] * block->G[1][0];
}

/* The slower eigenvalue of G, with its imaginary part positive. */
mori_complex mori_block_rate(const mori_block *block);

mori_transform mori_expansion_transform(const mori_expansion *expansion, mori_complex z);

#endif
