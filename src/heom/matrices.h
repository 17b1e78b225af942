/* Eigenvalues of the system's small matrices. */
#ifndef MORI_HEOM_MATRICES_H
#define MORI_HEOM_MATRICES_H

#include "mori/heom.h"

typedef struct mori_range {
  double lowest, highest;
} mori_range;

/* Of a Hermitian matrix. */
mori_status mori_heom_eigenvalue_range(mori_context *ctx, size_t n, const mori_complex *matrix,
                                       mori_range *range);

#endif
