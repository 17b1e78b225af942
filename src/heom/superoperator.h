/* Maps of Hermitian matrices as sparse real matrices.
 *
 * A Hermitian rho is held as the real matrix X = Re rho + Im rho, which has the same norm. */
#ifndef MORI_HEOM_SUPEROPERATOR_H
#define MORI_HEOM_SUPEROPERATOR_H

#include "core/memory.h"

/* rho -> factor left rho right, where nullptr is the identity. Terms of one part lie together, and
 * their sum keeps rho Hermitian. */
typedef struct mori_term {
  mori_complex factor;
  const mori_complex *left, *right;
  uint32_t part;
} mori_term;

/* Row r has the entries first[r] to first[r + 1]. Entries of different parts are not added up. */
typedef struct mori_sparse {
  size_t rows, count;
  uint32_t *first;
  uint32_t *offset; /* the column, times the stride that was asked for */
  uint32_t *part;
  double *value;
} mori_sparse;

/* The matrix of a sum of terms. It belongs to the pool. */
mori_status mori_superoperator(mori_pool *pool, size_t levels, const mori_term *terms,
                               size_t term_count, size_t stride, mori_sparse *matrix);

#endif
