/* (rate - L)^-1, by a sparse factorisation of the generator of a small hierarchy. */
#ifndef MORI_HEOM_RESOLVENT_H
#define MORI_HEOM_RESOLVENT_H

#include "heom/generator.h"

/* The matrix by columns, and its factors. */
typedef struct mori_resolvent {
  int *first, *rows;
  double *values;
  void *factors; /* NULL if factorising would take more than about a second */
} mori_resolvent;

/* All but the factors belongs to the pool. Release those on failure too. */
mori_status mori_resolvent_new(mori_pool *pool, const mori_generator *generator, double rate,
                               mori_resolvent *resolvent);
void mori_resolvent_release(mori_resolvent *resolvent);

mori_status mori_resolvent_apply(mori_context *ctx, const mori_resolvent *resolvent,
                                 const double *x, double *y);

#endif
