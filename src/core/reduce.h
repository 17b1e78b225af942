/* Reductions of dense real data along its middle axis. */
#ifndef MORI_CORE_REDUCE_H
#define MORI_CORE_REDUCE_H

#include "core/dispatch.h"

/* NaN among the values gives NaN. */
typedef enum mori_reduction { MORI_SUM, MORI_SQUARES, MORI_MIN, MORI_MAX } mori_reduction;

/* Data of shape outer x length x inner. */
typedef struct mori_lines {
  size_t outer, length, inner;
} mori_lines;

/* out[o][i] = the reduction over l of x[o][l][i], the same on any thread count. MORI_SQUARES adds
 * up the squared distances from centre[o][i]; the others do not read `centre`. */
mori_status mori_reduce(mori_context *ctx, mori_reduction how, mori_lines lines, const double *x,
                        const double *centre, double *out);

typedef struct mori_reduce_kernels {
  /* Reduces `length` rows, `stride` apart, to one of `width`. */
  void (*rows)(mori_reduction how, size_t length, size_t width, size_t stride, const double *x,
               const double *centre, double *out);
} mori_reduce_kernels;

MORI_SIMD_DECLARE(mori_reduce_kernels);

#endif
