/* A continuous bath in the form that its integrals are taken from.
 *
 * It holds two functions of w > 0: the density J, which is the odd part of the spectrum, and the
 * noise, which is its even part and equals J coth(w/2T) in a thermal bath. Both are polynomials on
 * each panel, so that Fourier and Cauchy integrals are exact however fast their kernels vary. */
#ifndef MORI_BATH_CONTINUUM_H
#define MORI_BATH_CONTINUUM_H

#include "bath/blocks.h"
#include "bath/piecewise.h"
#include "core/dispatch.h"

enum { MORI_NOISE, MORI_DENSITY, MORI_SIDES };

typedef struct mori_panel {
  double lo, hi;
  double w[MORI_NODES];
  double weighted[MORI_SIDES][MORI_NODES]; /* values times quadrature weights */
  double series[MORI_SIDES][MORI_NODES];
} mori_panel;

/* From the values at the Gauss nodes. */
void mori_panel_fill(mori_panel *panel, double lo, double hi, const double *noise, const double *J);

typedef struct mori_continuum {
  size_t count;
  mori_panel *panels;
  double rise, fall;                          /* as in mori_piecewise */
  double bottom[MORI_SIDES], top[MORI_SIDES]; /* the values at the two ends */
  double still;                               /* the integral of the noise below the panels */
} mori_continuum;

/* Takes the noise from `noise`, on the same pieces as J, or if that is nullptr from T.
 * The caller frees the panels. */
mori_status mori_continuum_make(mori_context *ctx, const mori_piecewise *J,
                                const mori_piecewise *noise, double T, mori_continuum *out);

/* One of the two functions at w >= 0. The noise is taken to be level below the panels. */
double mori_continuum_at(const mori_continuum *continuum, int side, double w);

double mori_continuum_reorganisation(const mori_continuum *continuum);

/* Adds C(t) to C. */
mori_status mori_continuum_correlation(mori_context *ctx, const mori_continuum *continuum, size_t n,
                                       const double *t, mori_complex *C);

/* For Re z > 0 and Im z >= 0. */
mori_transform mori_continuum_transform(const mori_context *ctx, const mori_continuum *continuum,
                                        mori_complex z);

typedef struct mori_bath_kernels {
  /* Adds Int (noise cos wt - i J sin wt) dw over the panels to C, at n times. */
  void (*fourier)(const mori_continuum *continuum, size_t n, const double *t, mori_complex *C);
  /* Int noise z / (z^2 + w^2) dw and -Int J w / (z^2 + w^2) dw over the panels. */
  mori_transform (*laplace)(const mori_continuum *continuum, mori_complex z);
} mori_bath_kernels;

MORI_SIMD_DECLARE(mori_bath_kernels);

#endif
