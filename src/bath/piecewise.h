/* A spectral density as polynomials on adjoining intervals, with a power law beyond either end. */
#ifndef MORI_BATH_PIECEWISE_H
#define MORI_BATH_PIECEWISE_H

#include "bath/legendre.h"
#include "mori/bath.h"

constexpr int MORI_MAX_PIECES = 200000;

/* No piece spans more than an octave. */
typedef struct mori_piece {
  double lo, hi;
  double values[MORI_NODES];
} mori_piece;

typedef struct mori_piecewise {
  size_t count, capacity;
  mori_piece *pieces;
  double rise, fall; /* J goes as w^rise below and w^-fall above; infinite where it is zero */
} mori_piecewise;

/* Where a density lives, and what is known of it. */
typedef struct mori_outline {
  double lo, hi, rise, fall;
  double mass; /* roughly Int J / w dw, against which errors are judged */
  size_t count;
  const double *w, *J; /* values that the pieces must reproduce, in increasing order of w */
} mori_outline;

/* Each of these fills a zeroed `out`, whose pieces the caller frees, even after a failure. */

/* Halves intervals until each is good to about 1e-12 of the mass. */
mori_status mori_piecewise_resolve(mori_context *ctx, mori_function J, const mori_outline *outline,
                                   mori_piecewise *out);

/* The same for a function of which nothing is known; see mori_bath_add_function. */
mori_status mori_piecewise_survey(mori_context *ctx, mori_function J, size_t peak_count,
                                  const double *peaks, mori_piecewise *out);

mori_status mori_piecewise_append(mori_context *ctx, mori_piecewise *out, const mori_piece *piece);

/* Adds a density that was tabulated earlier. */
mori_status mori_bath_add_piecewise(mori_context *ctx, mori_bath *bath, const mori_piecewise *J,
                                    double T);

/* Fails unless J(w) is finite and, but for rounding error against `mass`, not negative. */
mori_status mori_check_density(mori_context *ctx, double w, double J, double mass);

#endif
