/* The spectrum of a correlation function that is known at the Gauss nodes of adjoining intervals.
 * The polynomial through each interval's values is transformed exactly, so nothing is aliased. */
#ifndef MORI_QUANTUM_LINESHAPE_H
#define MORI_QUANTUM_LINESHAPE_H

#include "bath/legendre.h"
#include "mori/core.h"

typedef struct mori_signal {
  size_t count;
  const double *edges;        /* count + 1 of them */
  const mori_complex *values; /* MORI_NODES for each interval */
} mori_signal;

typedef struct mori_signal_size {
  double area;      /* Int |C| dt */
  double roughness; /* about the same integral of the polynomials' error */
} mori_signal_size;

/* Fills S with 2 Re Int C(t) exp(iwt) dt at n frequencies. */
mori_status mori_lineshape(mori_context *ctx, mori_signal signal, size_t n, const double *w,
                           double *S, mori_signal_size *size);

#endif
