/* A Markovian master equation in the eigenbasis of its Hamiltonian:
 *
 *   d rho/dt = -i [H, rho] + sum over channels of (A rho B - B A rho + the adjoint of both).
 *
 * Redfield's equation has B = Q and A_ab = Q_ab Int_0^inf C(t) exp(i (E_b - E_a) t) dt.
 * A Lindblad operator L has B = L^dagger and A = L / 2. Matrices are n x n, by rows. */
#ifndef MORI_QUANTUM_REDFIELD_H
#define MORI_QUANTUM_REDFIELD_H

#include "mori/core.h"

typedef struct mori_channel {
  const mori_complex *A, *B;
  double cutoff; /* it joins no two elements of rho whose frequencies differ by more than this */
} mori_channel;

typedef struct mori_redfield {
  size_t n, count;
  const double *energies;
  const mori_channel *channels;
} mori_redfield;

/* `rho` holds a matrix for each of the increasing times. The first, which is Hermitian, is given.
 */
mori_status mori_redfield_propagate(mori_context *ctx, const mori_redfield *equation, size_t count,
                                    const double *times, mori_complex *rho);

#endif
