/* Checks of what a caller gives. A `name` starts the message. */
#ifndef MORI_HEOM_CHECKS_H
#define MORI_HEOM_CHECKS_H

#include "heom/matrices.h"

mori_status mori_heom_check_tol(mori_context *ctx, double tol);
mori_status mori_heom_check_times(mori_context *ctx, const double *times, size_t count);
mori_status mori_heom_check_levels(mori_context *ctx, size_t levels);
mori_status mori_heom_check_finite(mori_context *ctx, size_t n, const mori_complex *matrix,
                                   const char *name);

/* The range of the eigenvalues. Fails unless the matrix is finite and Hermitian. */
mori_status mori_heom_range(mori_context *ctx, size_t n, const mori_complex *matrix,
                            const char *name, mori_range *range);

#endif
