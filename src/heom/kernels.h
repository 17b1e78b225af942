/* The passes over a vector of the hierarchy. */
#ifndef MORI_HEOM_KERNELS_H
#define MORI_HEOM_KERNELS_H

#include "core/dispatch.h"
#include "heom/generator.h"

/* Earlier values of the forcing that a step of the Adams method uses. */
constexpr int MORI_ADAMS_ORDER = 6;

/* One thread's part of a pass. */
typedef struct mori_share {
  const mori_generator *generator;
  const uint32_t *panels;
  size_t count;
} mori_share;

/* y = scale (L + shift) x + keep old, where old may be y.
 * Then, unless sum is nullptr, x_weight x + y_weight y is added to it, and the largest |y|
 * returned.
 */
typedef struct mori_product {
  const double *values; /* of the local matrix, with the drives applied */
  bool undamped;        /* leaves the damping out of L */
  double scale, shift, keep;
  const double *x, *old;
  const double *by_operator; /* unless nullptr, a last factor on y */
  double *y, *sum;
  double x_weight, y_weight;
  bool starts_sum; /* which then counts as zero */
} mori_product;

/* A step of y' = -damping y + N, exact for a polynomial N. Polynomials are in s, from 0 to 1 over
 * the step. The corrected value is base + gain N(1). */
typedef struct mori_adams_step {
  double length;
  const double *forcing[MORI_ADAMS_ORDER];          /* N at earlier times */
  double basis[MORI_ADAMS_ORDER][MORI_ADAMS_ORDER]; /* their Lagrange polynomials */
  double ahead[MORI_ADAMS_ORDER];                   /* the values of those at s = 1 */
  double newest[MORI_ADAMS_ORDER + 1];              /* 0 at the earlier times, and 1 at s = 1 */
  const double *y, *new_forcing;
  double *predicted, *base;
  double *gain; /* by operator */
} mori_adams_step;

typedef double mori_pass(const mori_share *share, const void *arguments);

typedef struct mori_heom_kernels {
  size_t lanes;
  mori_pass *magnitude; /* takes a vector, and returns its largest element */
  mori_pass *product;   /* takes a mori_product */
  /* Makes vector `count` of a basis orthonormal to those before it. `overlaps` gets what it had of
   * each, and then the norm of the rest. */
  void (*orthonormalise)(double *basis, size_t length, size_t count, double *overlaps);
} mori_heom_kernels;

typedef struct mori_adams_kernels {
  mori_pass *predict; /* takes a mori_adams_step, and sets predicted, base and gain */
  mori_pass *correct; /* turns base into the corrected value; returns the largest correction */
} mori_adams_kernels;

MORI_SIMD_DECLARE(mori_heom_kernels);
MORI_SIMD_DECLARE(mori_adams_kernels);

#endif
