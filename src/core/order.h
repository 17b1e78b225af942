/* Sorting, and picking by a mask. */
#ifndef MORI_CORE_ORDER_H
#define MORI_CORE_ORDER_H

#include "core/dispatch.h"

/* Sorts each row of x[rows][n] upwards, NaN last. Only the places from `first` to before `end` of
 * each row are filled for certain, so a few of them cost O(n). */
mori_status mori_sort(mori_context *ctx, size_t rows, size_t n, const double *x, size_t first,
                      size_t end, double *sorted);

/* Where each value of the sorted rows stood, counted from 1. Equal values stay in order. */
mori_status mori_argsort(mori_context *ctx, size_t rows, size_t n, const double *x, double *places);

typedef struct mori_order_kernels {
  size_t most_few;
  /* Sorts up to `most_few` numbers, none of them NaN. `to` may be `from`. */
  void (*sort_few)(size_t n, const double *from, double *to);
  /* Moves the values up to `pivot` to the front of `to` and the rest behind, and counts those. */
  size_t (*split)(size_t n, const double *from, double pivot, double *to);
  /* Copies, in order, the `count` values at which `mask` is 1. */
  void (*pick)(const double *from, const uint8_t *mask, size_t count, double *to);
} mori_order_kernels;

MORI_SIMD_DECLARE(mori_order_kernels);

#endif
