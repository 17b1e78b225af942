/* Recording one particle. */
#ifndef MORI_CHAIN_TRACK_H
#define MORI_CHAIN_TRACK_H

#include "chain/term.h"

/* The larger error, or NaN if either is. */
static inline double mori_worse(double a, double b) { return a >= b || isnan(a) ? a : b; }

static inline mori_status mori_track_check(mori_context *ctx, const mori_track *track) {
  if (!(track->sample > 0 && isfinite(track->sample)) || track->samples < 2) {
    return mori_fail(ctx, MORI_INVALID,
                     "a run needs 2 samples or more and a positive time between them, not %zu and "
                     "%g",
                     track->samples, track->sample);
  }
  if (!track->Q || !track->P || !track->velocity) {
    return mori_fail(ctx, MORI_INVALID, "a run needs arrays for Q, P and the velocity");
  }
  return MORI_OK;
}

/* x, moved by whole periods to lie around 0. */
static inline double mori_wrap(double x, double period) {
  return x - period * floor(x / period + 0.5);
}

static inline void mori_track_record(const mori_track *track, size_t replica, size_t sample,
                                     mori_inertia inertia, double q, double p) {
  const size_t at = replica * track->samples + sample;
  track->Q[at] = q;
  track->P[at] = inertia.form == MORI_FORM_COSINE ? mori_wrap(p, 2 * M_PI / inertia.scale) : p;
  track->velocity[at] = mori_inertia_velocity(inertia, p);
}

#endif
