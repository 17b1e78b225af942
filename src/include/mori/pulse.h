/* A real function of time as polynomial pieces, which show where it jumps, rests or moves fast. */
#ifndef MORI_PULSE_H
#define MORI_PULSE_H

#include "mori/core.h"

constexpr int MORI_PIECE_TERMS = 8;
constexpr int MORI_PULSE_MAX_PIECES = 2000000;

/* A Chebyshev series on [from, to]. */
typedef struct mori_piece {
  double from, to;
  double series[MORI_PIECE_TERMS];
} mori_piece;

/* Each piece starts where the one before it ends. */
typedef struct mori_pulse {
  size_t count;
  mori_piece *pieces;
} mori_pulse;

typedef struct mori_pulse_plan {
  const double *breaks; /* increasing: the two ends, and between them any known edges or peaks */
  size_t break_count;
  const double *probes; /* times, in order, at which the pieces are checked against the function */
  size_t probe_count;
  double tol; /* the largest error allowed */
} mori_pulse_plan;

/* Tabulates f, and locates its jumps to rounding error. A feature is certain to be found only if it
 * covers a probe or touches a break. */
mori_status mori_pulse_tabulate(mori_context *ctx, mori_function f, const mori_pulse_plan *plan,
                                mori_pulse *pulse);
/* Releases a pulse that Mori made, and clears it. */
void mori_pulse_release(mori_context *ctx, mori_pulse *pulse);

/* The piece with from <= t < to, or else the nearest. */
const mori_piece *mori_pulse_piece(const mori_pulse *pulse, double t);
/* A bound on the mean of the absolute value. */
double mori_pulse_mean(const mori_pulse *pulse);

double mori_piece_value(const mori_piece *piece, double t);
bool mori_piece_is_constant(const mori_piece *piece);

#endif
