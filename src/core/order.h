/* Sorting. */
#ifndef MORI_CORE_ORDER_H
#define MORI_CORE_ORDER_H

#include "core/context.h"

/* Sorts each row of x[rows][n] upwards, NaN last, equal values staying in order. Fills `sorted`
 * with the values and `places` with where each stood, counted from 1; either may be nullptr. */
mori_status mori_sort(mori_context *ctx, size_t rows, size_t n, const double *x, double *sorted,
                      double *places);

#endif
