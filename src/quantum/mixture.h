/* A state as a mixture of kets, from which entropies and fidelities follow. */
#ifndef MORI_QUANTUM_MIXTURE_H
#define MORI_QUANTUM_MIXTURE_H

#include "mori/core.h"

typedef struct mori_mixture {
  size_t count;       /* of the weights that are above rounding error */
  double *weights;    /* they add up to 1; without `kets`, they are the eigenvalues */
  mori_complex *kets; /* one a row, times the square root of its weight; nullptr if not wanted */
} mori_mixture;

/* Takes apart a ket of n levels, or if not `pure` a density matrix, which errors call `name`.
 * The caller gives room for one ket or for n. Small errors of a computed state are forgiven. */
mori_status mori_mixture_of(mori_context *ctx, const char *name, size_t n,
                            const mori_complex *state, bool pure, mori_mixture *mixture);

/* The singular values of a matrix, falling. */
mori_status mori_singular_values(mori_context *ctx, size_t rows, size_t columns,
                                 const mori_complex *matrix, double *values);

#endif
