/* A bath's correlation function as a sum of exponentials: what a hierarchy is built from.
 *
 *   C(t) = sum over blocks of (re + i im) . phi(t)  +  2 white delta(t),
 *   phi' = -G phi,  phi(0) = (1) or (1, 0).
 *
 * Everything is real. A block of one function is a plain decay. A block of two is a damped
 * oscillation, or two decays that lie too close to be told apart without cancellation.
 * With a coupling operator Q, and e_k a unit step in the count n_k of function k:
 *
 *   d rho_n/dt = -i [H, rho_n] - white [Q, [Q, rho_n]] - sum_jk n_j G[k][j] rho_(n - e_j + e_k)
 *                - i sum_k phi_k(0) [Q, rho_(n + e_k)]
 *                + sum_k n_k (-i re_k [Q, rho_(n - e_k)] + im_k {Q, rho_(n - e_k)}). */
#ifndef MORI_EXPANSION_H
#define MORI_EXPANSION_H

#include "mori/core.h"

typedef struct mori_block {
  int size; /* 1 or 2; entries past it are zero */
  double G[2][2];
  double re[2], im[2];
} mori_block;

typedef struct mori_expansion {
  size_t count;
  mori_block *blocks;
  double white;
  double error; /* over the window that it was made for (see mori/bath.h); NaN if there was none */
} mori_expansion;

/* Adds c exp(-rate t) to C(t). Terms with equal or conjugate rates share a block.
 * An expansion starts as all zeros. */
mori_status mori_expansion_add(mori_context *ctx, mori_expansion *expansion, mori_complex c,
                               mori_complex rate);

/* Releases the blocks of an expansion that Mori made, and clears it. */
void mori_expansion_release(mori_context *ctx, mori_expansion *expansion);

/* The number of functions phi. */
size_t mori_expansion_size(const mori_expansion *expansion);

/* Fails unless every number is finite and every block decays. */
mori_status mori_expansion_check(mori_context *ctx, const mori_expansion *expansion);

/* The integral of C(t) exp(i w t) over all t, which is 2 white at infinite w. */
double mori_expansion_spectrum(const mori_expansion *expansion, double w);

#endif
