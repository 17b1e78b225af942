#include "bath/piecewise.h"

#include <math.h>

#include "core/memory.h"

constexpr double TOLERANCE = 1e-12;
constexpr double NARROWEST = 1e-13; /* a piece's width over its frequency */
constexpr double SINGULAR = 1e-5;   /* what may be left unresolved in such a piece */

mori_status mori_check_density(mori_context *ctx, double w, double J, double mass) {
  if (!isfinite(J)) {
    return mori_fail(ctx, MORI_INVALID, "J(%g) = %g. J must be finite at every w > 0.", w, J);
  }
  if (J < -TOLERANCE * mass) {
    return mori_fail(ctx, MORI_INVALID, "J(%g) = %g is negative. J must be 0 or more at w > 0.", w,
                     J);
  }
  return MORI_OK;
}

mori_status mori_piecewise_append(mori_context *ctx, mori_piecewise *out, const mori_piece *piece) {
  if (out->count == MORI_MAX_PIECES) {
    return mori_fail(ctx, MORI_INVALID,
                     "J is too rough to follow: %d pieces reach only w = %g. Give it as a table of "
                     "fewer rows.",
                     MORI_MAX_PIECES, piece->lo);
  }
  if (out->count == out->capacity) {
    const size_t capacity = 2 * out->capacity + 128;
    mori_piece *pieces = mori_realloc(ctx, out->pieces, capacity, sizeof *pieces);
    if (!pieces) {
      return MORI_NO_MEMORY;
    }
    out->pieces = pieces;
    out->capacity = capacity;
  }
  out->pieces[out->count++] = *piece;
  return MORI_OK;
}

typedef struct resolver {
  mori_context *ctx;
  mori_function J;
  const mori_outline *outline;
  size_t passed; /* the outline's points that lie below the current piece */
} resolver;

/* Fills in the piece's values. *misfit is its worst error, at its ends and the outline's points. */
static mori_status sample(resolver *r, mori_piece *piece, double *misfit) {
  enum { POINTS = MORI_NODES + 2 };
  const double lo = piece->lo, hi = piece->hi;
  double w[POINTS], J[POINTS], series[MORI_NODES];
  for (int j = 0; j < MORI_NODES; j++) {
    w[j] = mori_gauss_node(lo, hi, j);
  }
  w[MORI_NODES] = lo * (1 + NARROWEST / 8);
  w[MORI_NODES + 1] = hi * (1 - NARROWEST / 8);
  MORI_TRY(r->J.evaluate(r->ctx, r->J.user, POINTS, w, J));
  for (int j = 0; j < POINTS; j++) {
    MORI_TRY(mori_check_density(r->ctx, w[j], J[j], r->outline->mass));
  }
  for (int j = 0; j < MORI_NODES; j++) {
    piece->values[j] = fmax(J[j], 0);
  }
  mori_legendre_series(piece->values, series);
  *misfit = fabs(series[MORI_NODES - 1]);
  for (int j = MORI_NODES; j < POINTS; j++) {
    *misfit = fmax(*misfit, fabs(mori_legendre_at(series, lo, hi, w[j]) - J[j]) / 8);
  }
  const mori_outline *known = r->outline;
  while (r->passed < known->count && known->w[r->passed] <= lo) {
    r->passed++;
  }
  for (size_t k = r->passed; k < known->count && known->w[k] < hi; k++) {
    *misfit = fmax(*misfit, fabs(mori_legendre_at(series, lo, hi, known->w[k]) - known->J[k]) / 8);
  }
  return MORI_OK;
}

static mori_status resolve_octave(resolver *r, double lo, mori_piecewise *out) {
  double ends[64] = {2 * lo}; /* of the intervals still to do, the nearest last */
  for (int pending = 1; pending > 0;) {
    mori_piece piece = {.lo = lo, .hi = ends[pending - 1]};
    double misfit = 0;
    MORI_TRY(mori_poll(r->ctx));
    MORI_TRY(sample(r, &piece, &misfit));
    const double width = (piece.hi - lo) / piece.hi, error = misfit * width;
    if (error > TOLERANCE * r->outline->mass && width > NARROWEST) {
      ends[pending++] = (lo + piece.hi) / 2;
      continue;
    }
    if (error > SINGULAR * r->outline->mass) {
      return mori_fail(r->ctx, MORI_INVALID,
                       "the reorganisation energy diverges: J is singular at w = %g. Give that "
                       "peak a width.",
                       lo);
    }
    MORI_TRY(mori_piecewise_append(r->ctx, out, &piece));
    lo = ends[--pending];
  }
  return MORI_OK;
}

mori_status mori_piecewise_resolve(mori_context *ctx, mori_function J, const mori_outline *outline,
                                   mori_piecewise *out) {
  resolver r = {.ctx = ctx, .J = J, .outline = outline};
  out->rise = outline->rise;
  out->fall = outline->fall;
  for (int octave = 0; outline->mass > 0 && ldexp(outline->lo, octave) < outline->hi; octave++) {
    MORI_TRY(resolve_octave(&r, ldexp(outline->lo, octave), out));
  }
  return MORI_OK;
}
