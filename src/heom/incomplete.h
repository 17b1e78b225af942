/* An approximation to heom/resolvent.h, by eliminating the auxiliary operators from the deepest up.
 *
 * It is an LU factorisation in blocks of one operator, which drops the fill between operators that
 * are not neighbours. For one function that is the exact continued fraction; for more, each
 * operator is dressed by all those above it. */
#ifndef MORI_HEOM_INCOMPLETE_H
#define MORI_HEOM_INCOMPLETE_H

#include "core/dispatch.h"
#include "heom/generator.h"

/* Row i has the blocks first[i] to first[i + 1], by falling column; its own is number own[i]. */
typedef struct mori_incomplete {
  size_t size, elements; /* blocks are elements x elements, by columns */
  size_t *first, *own;
  uint32_t *column;
  double *blocks; /* multipliers, then minus the inverse pivot, then the rest of the row */
  double *work;   /* a vector, operator after operator, and a block */
} mori_incomplete;

/* Its memory belongs to the pool. If it would be too large or is singular, `blocks` is nullptr. */
mori_status mori_incomplete_new(mori_pool *pool, const mori_generator *generator, size_t size,
                                double rate, mori_incomplete *factors);

void mori_incomplete_apply(const mori_context *ctx, const mori_generator *generator,
                           const mori_incomplete *factors, const double *x, double *y);

typedef struct mori_incomplete_kernels {
  bool (*eliminate)(const mori_incomplete *factors, size_t row); /* false if it is singular */
  void (*solve)(const mori_incomplete *factors);                 /* in `work` */
} mori_incomplete_kernels;

MORI_SIMD_DECLARE(mori_incomplete_kernels);

#endif
