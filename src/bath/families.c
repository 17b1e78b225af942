/* The spectral densities that have a formula. */
#include <math.h>

#include "bath/formulas.h"
#include "core/memory.h"

/* How far the panels reach beyond a density's own frequencies. */
static const double REACH = 0x1p44;

static mori_status evaluate(mori_context *ctx, void *part, size_t n, const double *w, double *J) {
  MORI_SIMD_PICK(ctx, mori_bath_formulas)->density(part, n, w, J);
  return MORI_OK;
}

static mori_status add_formula(mori_context *ctx, mori_bath *bath, mori_part part,
                               mori_outline outline) {
  mori_piecewise J = {0};
  outline.mass = M_PI * part.lambda;
  mori_status status = mori_piecewise_resolve(ctx, (mori_function){evaluate, &part}, &outline, &J);
  if (status == MORI_OK) {
    status = mori_bath_add_part(ctx, bath, part, &J, nullptr);
  }
  mori_free(ctx, J.pieces);
  return status;
}

mori_status mori_bath_add_drude(mori_context *ctx, mori_bath *bath, double lambda, double gamma,
                                double T) {
  MORI_TRY(mori_check_strength(ctx, "lambda", lambda));
  MORI_TRY(mori_check_scale(ctx, "gamma", gamma));
  const mori_part part = {.family = MORI_DRUDE, .T = T, .lambda = lambda, .gamma = gamma};
  const mori_outline outline = {.lo = gamma / REACH, .hi = gamma * REACH, .rise = 1, .fall = 1};
  return add_formula(ctx, bath, part, outline);
}

mori_status mori_bath_add_brownian(mori_context *ctx, mori_bath *bath, double lambda, double gamma,
                                   double omega, double T) {
  MORI_TRY(mori_check_strength(ctx, "lambda", lambda));
  MORI_TRY(mori_check_scale(ctx, "gamma", gamma));
  MORI_TRY(mori_check_scale(ctx, "omega", omega));
  if (gamma < 1e-8 * omega || gamma > 1e8 * omega) {
    return mori_fail(ctx, MORI_INVALID,
                     "gamma / omega = %g; it must lie between 1e-8 and 1e8. Make a sharper mode "
                     "part of the system, and use a Drude bath for a broader one.",
                     gamma / omega);
  }
  const mori_part part = {
      .family = MORI_BROWNIAN, .T = T, .lambda = lambda, .gamma = gamma, .omega = omega};
  const double spread = fmax(gamma / omega, 1);
  const mori_outline outline = {
      .lo = omega / spread / REACH, .hi = omega * spread * sqrt(REACH), .rise = 1, .fall = 3};
  return add_formula(ctx, bath, part, outline);
}

mori_status mori_bath_add_ohmic(mori_context *ctx, mori_bath *bath, double alpha, double cutoff,
                                double s, double T) {
  MORI_TRY(mori_check_strength(ctx, "alpha", alpha));
  MORI_TRY(mori_check_scale(ctx, "cutoff", cutoff));
  MORI_TRY(mori_check_scale(ctx, "s", s));
  const double lambda = alpha * cutoff * tgamma(s) / M_PI;
  if (!(lambda < 1e60)) {
    return mori_fail(ctx, MORI_INVALID,
                     "with s = %g the reorganisation energy is above 1e60. Lower s or alpha.", s);
  }
  const mori_part part = {
      .family = MORI_OHMIC, .T = T, .lambda = lambda, .alpha = alpha, .cutoff = cutoff, .s = s};
  const mori_outline outline = {.lo = cutoff * pow(REACH, -1 / fmax(s, 1)),
                                .hi = cutoff * (40 + 3 * s),
                                .rise = s,
                                .fall = INFINITY};
  return add_formula(ctx, bath, part, outline);
}
