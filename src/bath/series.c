/* Expansions by residues: the poles of J, and those of an approximation to the Bose function. */
#include <math.h>

#include "bath/bose.h"
#include "bath/parts.h"

/* Within this many Matsubara spacings, a pole of J counts as lying on one of the Bose function. */
constexpr double COINCIDENT = 1e-3;

/* The pole nearest to x by ratio, if it is close enough to share a block; else bose->count. */
static size_t partner(const mori_bose *bose, double x) {
  size_t nearest = bose->count;
  double least = MORI_DISTINCT_RATES;
  for (size_t j = 0; j < bose->count; j++) {
    const double ratio = fmax(bose->rates[j] / x, x / bose->rates[j]);
    if (ratio < least) {
      least = ratio;
      nearest = j;
    }
  }
  return nearest;
}

static bool on_a_pole(const mori_bose *bose, double x) {
  const size_t j = partner(bose, x);
  return (x > 0.5 && fabs(x - round(x)) < COINCIDENT) ||
         (j < bose->count && fabs(x - bose->rates[j]) < COINCIDENT);
}

static double pole_term(const mori_bose *bose, size_t j, double x) {
  return 2 * x * bose->weights[j] / ((x - bose->rates[j]) * (x + bose->rates[j]));
}

/* pi cot(pi x), less the term of pole `skip` if there is one.
 *
 * Matsubara's and Pade's expansions use the exact cotangent. On a pole that the expansion does not
 * cancel, that would be infinite, so there they use what the approximation itself gives. */
static double cotangent(const mori_bose *bose, double x, size_t skip) {
  if (bose->method != MORI_BALANCED && !on_a_pole(bose, x)) {
    return M_PI / tan(M_PI * x) - (skip < bose->count ? pole_term(bose, skip, x) : 0);
  }
  if (bose->method == MORI_MATSUBARA) {
    const double k = round(x), angle = M_PI * (x - k);
    const double regular = -M_PI * angle * (1 + angle * angle / 15) / 3 - 1 / (x + k);
    return regular - (skip < bose->count && bose->rates[skip] != k ? pole_term(bose, skip, x) : 0);
  }
  double sum = 1 / x - 2 * x * bose->rest;
  for (size_t j = 0; j < bose->count; j++) {
    sum += j == skip ? 0 : pole_term(bose, j, x);
  }
  return sum;
}

static mori_status drude(mori_context *ctx, const mori_part *part, const mori_bose *bose,
                         mori_expansion *out) {
  const double spacing = 2 * M_PI * part->T, gamma = part->gamma, x = gamma / spacing;
  const double strength = part->lambda * gamma / M_PI;
  const size_t paired = partner(bose, x);
  mori_block first = {1, {{gamma}}, {strength * cotangent(bose, x, paired)}, {-M_PI * strength}};
  if (paired < bose->count) {
    /* phi_2 = rate (exp(-gamma t) - exp(-rate t)) / (rate - gamma), finite where the two meet. */
    const double rate = bose->rates[paired] * spacing;
    const double shared = 2 * strength * bose->weights[paired] / (x + bose->rates[paired]);
    first = (mori_block){
        2, {{gamma, 0}, {-rate, rate}}, {first.re[0] + shared, -shared}, {first.im[0], 0}};
  }
  MORI_TRY(mori_expansion_append(ctx, out, first));
  for (size_t j = 0; j < bose->count; j++) {
    if (j != paired) {
      const double c = -strength * pole_term(bose, j, x) * bose->rates[j] / x;
      MORI_TRY(mori_expansion_add(ctx, out, c, bose->rates[j] * spacing));
    }
  }
  return MORI_OK;
}

/* The poles of J give lambda omega^2 exp(-g t) [cosine cos Wt + (sine - i) sin(Wt) / W], with
 * g = gamma / 2 and W^2 = omega^2 - g^2. That is smooth in W^2, and so through critical damping. */
static mori_status brownian_poles(mori_context *ctx, const mori_part *part, mori_expansion *out) {
  const double g = part->gamma / 2, beta = 1 / part->T, stiffness = part->omega * part->omega;
  const double square = stiffness - g * g, W = sqrt(fabs(square));
  double cosine = 1 / W, sine = 0;
  if (square < 0 || beta * W < 100) {
    const double half = square < 0 ? sin(beta * W / 2) : sinh(beta * W / 2);
    const double whole = square < 0 ? sin(beta * W) : sinh(beta * W);
    const double denominator = 2 * (copysign(half * half, square) + pow(sin(beta * g / 2), 2));
    cosine = (W > 0 ? whole / W : beta) / denominator;
    sine = sin(beta * g) / denominator;
  }
  const double strength = part->lambda * stiffness;
  return mori_expansion_append_quadratic(ctx, out, part->gamma, stiffness, strength * cosine,
                                         strength * CMPLX(cosine * g + sine, -1));
}

static mori_status brownian(mori_context *ctx, const mori_part *part, const mori_bose *bose,
                            mori_expansion *out) {
  const double spacing = 2 * M_PI * part->T, g = part->gamma / 2;
  const double stiffness = part->omega * part->omega;
  const mori_complex fast = g + csqrt(g * g - stiffness);
  if (fabs(cimag(fast)) < COINCIDENT * spacing &&
      (on_a_pole(bose, creal(fast) / spacing) ||
       on_a_pole(bose, creal(stiffness / fast) / spacing))) {
    return mori_fail(ctx, MORI_INVALID,
                     "at T = %g a pole of this Brownian J lies on one of the Bose function, where "
                     "the series has no finite coefficients. Use the method \"fit\".",
                     part->T);
  }
  MORI_TRY(brownian_poles(ctx, part, out));
  for (size_t j = 0; j < bose->count; j++) {
    const double rate = bose->rates[j] * spacing;
    const double sum = stiffness + rate * rate, friction = part->gamma * rate;
    const double c = -4 * part->T * bose->weights[j] * part->lambda * stiffness * friction /
                     ((sum - friction) * (sum + friction));
    MORI_TRY(mori_expansion_add(ctx, out, c, rate));
  }
  return MORI_OK;
}

static mori_status check_part(mori_context *ctx, const mori_part *part, mori_series_method method) {
  if (part->family != MORI_DRUDE && (part->family != MORI_BROWNIAN || method == MORI_BALANCED)) {
    return mori_fail(ctx, MORI_INVALID, "this method is for %s baths only. Use the method \"fit\".",
                     method == MORI_BALANCED ? "Drude" : "Drude and Brownian");
  }
  if (part->T < 1e-12 * fmax(part->gamma, part->omega)) {
    return mori_fail(ctx, MORI_INVALID,
                     "at T = %g the Matsubara frequencies merge, and no series over them "
                     "converges. Use the method \"fit\".",
                     part->T);
  }
  return MORI_OK;
}

static mori_status sum_series(mori_context *ctx, const mori_bath *bath, const mori_bose *bose,
                              bool terminator, mori_expansion *out) {
  for (size_t k = 0; k < bath->count; k++) {
    const mori_part *part = &bath->parts[k];
    MORI_TRY(check_part(ctx, part, bose->method));
    MORI_TRY(mori_poll(ctx));
    MORI_TRY((part->family == MORI_DRUDE ? drude : brownian)(ctx, part, bose, out));
  }
  MORI_TRY(mori_expansion_merge(ctx, out, &bath->given));
  if (terminator) {
    double whole = 0;
    MORI_TRY(mori_bath_spectrum(ctx, bath, 1, &(double){0}, &whole));
    out->white += (whole - mori_expansion_spectrum(out, 0)) / 2;
  }
  return MORI_OK;
}

mori_status mori_bath_series(mori_context *ctx, const mori_bath *bath, mori_series_method method,
                             size_t terms, bool terminator, mori_expansion *expansion) {
  MORI_POOL(pool, ctx);
  mori_bose bose;
  *expansion = (mori_expansion){.error = NAN};
  MORI_TRY(mori_bose_make(&pool, method, terms, &bose));
  const mori_status status = sum_series(ctx, bath, &bose, terminator, expansion);
  if (status != MORI_OK) {
    mori_expansion_release(ctx, expansion);
  }
  return status;
}
