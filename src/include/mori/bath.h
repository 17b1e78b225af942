/* Bosonic baths: spectral densities, correlation functions, and expansions in exponentials.
 *
 *   C(t) = (1/pi) Int J(w) [coth(w/2T) cos wt - i sin wt] dw,   hbar = kB = 1.
 *
 * A bath starts empty, and is the sum of the parts that are added to it, each at its own
 * temperature T >= 0. It keeps no pointer that it is given. A failed addition leaves it as it was.
 * Frequencies, and the times that go with them, lie between 1e-30 and 1e30. */
#ifndef MORI_BATH_H
#define MORI_BATH_H

#include "mori/expansion.h"

typedef struct mori_bath mori_bath;

mori_status mori_bath_new(mori_context *ctx, mori_bath **bath);
void mori_bath_free(mori_context *ctx, mori_bath *bath);

/* J = 2 lambda gamma w / (w^2 + gamma^2) */
mori_status mori_bath_add_drude(mori_context *ctx, mori_bath *bath, double lambda, double gamma,
                                double T);

/* J = 2 lambda gamma omega^2 w / ((omega^2 - w^2)^2 + gamma^2 w^2) */
mori_status mori_bath_add_brownian(mori_context *ctx, mori_bath *bath, double lambda, double gamma,
                                   double omega, double T);

/* J = alpha w^s cutoff^(1 - s) exp(-w / cutoff) */
mori_status mori_bath_add_ohmic(mori_context *ctx, mori_bath *bath, double alpha, double cutoff,
                                double s, double T);

/* The host's own J(w), which is called during this call only, at w > 0. It is searched from 1e-24
 * to 1e24 in steps of 0.3%; `peaks` lists the places of any features narrower than that. */
mori_status mori_bath_add_function(mori_context *ctx, mori_bath *bath, mori_function J,
                                   size_t peak_count, const double *peaks, double T);

/* Values at increasing frequencies, joined by a cubic that does not overshoot them. */
typedef struct mori_bath_table {
  size_t count;
  const double *w, *values;
} mori_bath_table;

/* J at w >= 0. It falls linearly to J(0) = 0 below the table, and is zero above it. */
mori_status mori_bath_add_table(mori_context *ctx, mori_bath *bath, mori_bath_table J, double T);

/* The noise spectrum S = 2 J (n + 1). Given T, detailed balance supplies S at w < 0. With T = NaN
 * the table must cover both signs of w, and the bath need not be thermal. */
mori_status mori_bath_add_noise(mori_context *ctx, mori_bath *bath, mori_bath_table S, double T);

/* A correlation function that is given as exponentials. */
mori_status mori_bath_add_expansion(mori_context *ctx, mori_bath *bath,
                                    const mori_expansion *expansion);

/* J at n frequencies. It is odd in w. */
mori_status mori_bath_density(mori_context *ctx, const mori_bath *bath, size_t n, const double *w,
                              double *J);

/* S(w) = Int C(t) exp(iwt) dt. It is infinite at w = 0 for a warm sub-Ohmic bath. */
mori_status mori_bath_spectrum(mori_context *ctx, const mori_bath *bath, size_t n, const double *w,
                               double *S);

/* Im Int_0^inf C(t) exp(iwt) dt, from which Lamb shifts are made. The real part is S(w) / 2. */
mori_status mori_bath_shift(mori_context *ctx, const mori_bath *bath, size_t n, const double *w,
                            double *shift);

/* lambda = (1/pi) Int J(w) / w dw */
double mori_bath_reorganisation(const mori_bath *bath);

/* C at n times, less any white remainder. Fails at t = 0 where C(0) is infinite, as it is for a
 * Drude bath. */
mori_status mori_bath_correlation(mori_context *ctx, const mori_bath *bath, size_t n,
                                  const double *t, mori_complex *C);

/* What a system can see of a bath: a span of time, and transitions up to some frequency.
 *
 * The error of an expansion whose correlation function is off by dC is a bound on
 *   | Int_0^t ds Int_0^s du dC(u) exp(iwu) |   for t <= time and |w| <= frequency.
 * To first order, rho is off by at most that times the squared spread of the coupling operator's
 * eigenvalues. */
typedef struct mori_window {
  double time;
  double frequency; /* NaN for as high as the bath's own frequencies go */
} mori_window;

mori_status mori_bath_error(mori_context *ctx, const mori_bath *bath, mori_window window,
                            const mori_expansion *expansion, double *error);

typedef enum mori_series_method { MORI_MATSUBARA, MORI_PADE, MORI_BALANCED } mori_series_method;

/* The poles of J and `terms` poles of the Bose function, for warm Drude and Brownian parts. With
 * `terminator`, what is left out becomes the white remainder. The caller releases `expansion`. */
mori_status mori_bath_series(mori_context *ctx, const mori_bath *bath, mori_series_method method,
                             size_t terms, bool terminator, mori_expansion *expansion);

/* The best fit with `size` functions, or with fewer if more gain nothing. */
mori_status mori_bath_fit(mori_context *ctx, const mori_bath *bath, mori_window window, size_t size,
                          mori_expansion *expansion);

/* Ever more accurate expansions of one bath, which must outlive the ladder. */
typedef struct mori_ladder mori_ladder;

mori_status mori_ladder_new(mori_context *ctx, const mori_bath *bath, mori_window window,
                            mori_ladder **ladder);
void mori_ladder_free(mori_context *ctx, mori_ladder *ladder);

/* The next rung, for the caller to release. Its error is at most half that of the one before.
 * *found is false when there is no better one. */
mori_status mori_ladder_next(mori_context *ctx, mori_ladder *ladder, mori_expansion *expansion,
                             bool *found);

#endif
