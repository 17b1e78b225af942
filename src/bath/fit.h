/* Fitting few exponentials to a bath's samples.
 *
 * Re C and Im C share their rates, which is what a hierarchy pays for. AAA proposes rates, as do
 * the fits of one and two functions fewer, and a nonlinear least-squares fit polishes each
 * proposal. */
#ifndef MORI_BATH_FIT_H
#define MORI_BATH_FIT_H

#include "bath/samples.h"

constexpr int MORI_MAX_FIT = 64;

/* Decay rates with positive real parts. One with a positive imaginary part stands for a conjugate
 * pair, and counts as two functions. */
typedef struct mori_rates {
  int count;
  mori_complex rate[MORI_MAX_FIT];
  double score; /* after a polish: the relative residual, raised where terms cancel */
  double worst; /* after a polish: the frequency of the largest residual */
} mori_rates;

/* The samples that AAA has chosen to interpolate at, by frequency. It starts as all zeros. */
typedef struct mori_support {
  int count;
  double y[MORI_MAX_FIT];
} mori_support;

/* The rates of a rational approximant with `size` poles. Call it with size = 1, 2, 3 and so on.
 * Gives no rates if the approximant is degenerate. */
mori_status mori_aaa(mori_context *ctx, const mori_samples *samples, int size,
                     mori_support *support, mori_rates *rates);

/* Moves the rates towards the best score, until a step gains less than the fraction `gain`. */
mori_status mori_polish(mori_context *ctx, const mori_samples *samples, double gain,
                        mori_rates *rates);

/* Appends the best expansion with these rates. */
mori_status mori_project(mori_context *ctx, const mori_samples *samples, const mori_rates *rates,
                         mori_expansion *expansion);

/* Fits of growing size. It starts as all zeros. */
typedef struct mori_fitter {
  int size;
  mori_rates latest, earlier;
  mori_support support;
} mori_fitter;

/* Finds fitter->latest with one function more. */
mori_status mori_fitter_grow(mori_context *ctx, const mori_samples *samples, mori_fitter *fitter);

#endif
