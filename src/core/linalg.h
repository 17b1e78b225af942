/* Shared ground for dense linear algebra. Areas call CBLAS and LAPACKE themselves, after
 * mori_threads_for, on sizes that they have checked to fit an int. */
#ifndef MORI_CORE_LINALG_H
#define MORI_CORE_LINALG_H

#include <cblas.h>
#include <complex.h>
#include <lapacke.h>

#include "core/context.h"

/* Turns LAPACKE's `info` into a status. `failure` says what a positive one means. */
mori_status mori_lapack(mori_context *ctx, lapack_int info, const char *failure);

/* out = exp(a) for n x n matrices, in either order of storage. `out` may be `a`. */
mori_status mori_expm(mori_context *ctx, size_t n, const double *a, double *out);
mori_status mori_expm_complex(mori_context *ctx, size_t n, const mori_complex *a,
                              mori_complex *out);

#endif
