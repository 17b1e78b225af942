/* (rate - L)^-1, by a sparse factorisation of the generator of a small hierarchy. The rate is
 * added only where there is no damping, so that slow modes of the baths are resolved. */
#ifndef MORI_HEOM_RESOLVENT_H
#define MORI_HEOM_RESOLVENT_H

#include "heom/generator.h"

/* Factorises rate - L, unless that would take more than about a second; then *factors is nullptr.
 * Their memory is UMFPACK's own. Release them on failure too. */
mori_status mori_resolvent_new(mori_context *ctx, const mori_generator *generator, double rate,
                               void **factors);
void mori_resolvent_release(void **factors);

mori_status mori_resolvent_apply(mori_context *ctx, void *factors, const double *x, double *y);

#endif
