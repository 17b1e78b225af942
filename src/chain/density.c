#include "chain/density.h"

#define CELLS MORI_DENSITY_CELLS
constexpr int MOST_ZOOMS = 12;
/* A grid may end where the weight has fallen by e to this power. */
constexpr double NEGLIGIBLE = 14.0;

double mori_draw_normal(mori_draws *draws) {
  const double radius = sqrt(-2 * log(mori_draw(draws)));
  return radius * cos(2 * M_PI * mori_draw(draws));
}

/* x with the weight exp(-a phi(x)), by rejection from a tangent below a phi, which falls at the
 * rate `slope` on both sides and is `lift` above the weight at 0. */
static double draw_shape(mori_draws *draws, mori_form form, double a, double slope, double lift) {
  const mori_inertia shape = {form, 1, 1};
  for (;;) {
    const double u = 2 * mori_draw(draws) - 1;
    const double x = slope > 0 ? -log(fabs(u)) / slope : M_PI * fabs(u);
    const double excess = a * mori_inertia_energy(shape, x) - (slope * x - lift);
    if ((form != MORI_FORM_COSINE || x <= M_PI) && mori_draw(draws) < exp(-excess)) {
      return copysign(x, u);
    }
  }
}

double mori_draw_momentum(mori_draws *draws, mori_inertia inertia, double beta) {
  const double a = fabs(beta) * inertia.speed / inertia.scale;
  if (inertia.form == MORI_FORM_HARMONIC) {
    return mori_draw_normal(draws) / sqrt(a);
  }
  if (inertia.form == MORI_FORM_RELATIVISTIC) {
    /* The tangent touches where a phi = 1/2. */
    const double phi = 0.5 / a, x = sqrt(phi * (2 + phi)), slope = a * x / (1 + phi);
    return draw_shape(draws, inertia.form, a, slope, slope * x - 0.5) / inertia.scale;
  }
  /* 1 - cos x lies above 2 (x / pi)^2. A nearly flat weight is drawn from a flat one. */
  const double x = a > 1 ? draw_shape(draws, inertia.form, a, 2 * sqrt(a) / M_PI, 0.5)
                         : draw_shape(draws, inertia.form, a, 0, 0);
  return (beta < 0 ? x - copysign(M_PI, x) : x) / inertia.scale;
}

mori_status mori_beta_check(mori_context *ctx, double beta, mori_kinetic kinetic,
                            const char *unbounded) {
  if (!isfinite(beta) || (beta != 0 && !(fabs(beta) > 1e-100 && fabs(beta) < 1e100))) {
    return mori_fail(ctx, MORI_INVALID, "beta = %g must be of a size between 1e-100 and 1e100",
                     beta);
  }
  unbounded = mori_kinetic_period(kinetic, 1) > 0 ? unbounded : "the kinetic energy";
  if (beta <= 0 && unbounded) {
    return mori_fail(ctx, MORI_INVALID,
                     "beta = %g has no equilibrium, since %s is unbounded. Use a positive beta, or "
                     "a cosine kinetic energy with periodic potentials.",
                     beta, unbounded);
  }
  return MORI_OK;
}

/* The exponent at the centres of the cells of `span`, and the cell in which it is least. */
static mori_status scan(mori_context *ctx, const mori_weight *weight, mori_interval span,
                        double *exponent, int *deepest) {
  double x[CELLS];
  for (int i = 0; i < CELLS; i++) {
    x[i] = span.low + (i + 0.5) * (span.high - span.low) / CELLS;
  }
  MORI_TRY(weight->exponent.evaluate(ctx, weight->exponent.user, CELLS, x, exponent));
  *deepest = 0;
  for (int i = 1; i < CELLS; i++) {
    *deepest = exponent[i] < exponent[*deepest] ? i : *deepest;
  }
  return MORI_OK;
}

/* A span that holds all of the weight. A period is centred on the weight's peak. */
static mori_status enclose(mori_context *ctx, const mori_weight *weight, double *exponent,
                           mori_interval *span) {
  const double half = weight->period / 2;
  int deepest;
  *span = (mori_interval){weight->origin - half, weight->origin + half};
  if (half == 0) {
    MORI_TRY(mori_reach(ctx, weight->exponent, weight->name, MORI_OUT_OF_REACH, span));
  }
  MORI_TRY(scan(ctx, weight, *span, exponent, &deepest));
  if (half > 0) {
    const double peak = span->low + (deepest + 0.5) * weight->period / CELLS;
    *span = (mori_interval){peak - half, peak + half};
  } else if (!(fmin(exponent[0], exponent[CELLS - 1]) > exponent[deepest] + NEGLIGIBLE)) {
    return mori_fail(ctx, MORI_INVALID,
                     "at this beta %s does not confine the motion between %g and %g, so there is "
                     "no equilibrium there. Give a wider range, or a start.",
                     weight->name, span->low, span->high);
  }
  return MORI_OK;
}

static void accumulate(const double *exponent, double least, mori_density *density) {
  double *below = density->below, first = 0, second = 0;
  below[0] = 0;
  for (int i = 0; i < CELLS; i++) {
    const double share = exp(least - exponent[i]), place = i + 0.5 - CELLS / 2.0;
    below[i + 1] = below[i] + share;
    first += share * place;
    second += share * place * place;
  }
  const double total = below[CELLS], mean = first / total;
  density->mean = density->low + density->width * (mean + CELLS / 2.0);
  density->variance = density->width * density->width * (second / total - mean * mean);
  density->log_norm = log(total * density->width) - least;
  for (int i = 0; i <= CELLS; i++) {
    below[i] /= total;
  }
  for (int share = 0, cell = 0; share < CELLS; share++) {
    while (below[cell + 1] <= (double)share / CELLS) {
      cell++;
    }
    density->guide[share] = cell;
  }
}

mori_status mori_density_make(mori_context *ctx, mori_weight weight, mori_density *density) {
  double exponent[CELLS];
  mori_interval span;
  MORI_TRY(enclose(ctx, &weight, exponent, &span));
  for (int zoom = 0; zoom < MOST_ZOOMS; zoom++) {
    int deepest, first = 0, last = CELLS - 1;
    MORI_TRY(scan(ctx, &weight, span, exponent, &deepest));
    const double level = exponent[deepest] + MORI_OUT_OF_REACH;
    while (first + 1 < deepest && exponent[first + 1] > level) {
      first++;
    }
    while (last - 1 > deepest && exponent[last - 1] > level) {
      last--;
    }
    density->low = span.low;
    density->width = (span.high - span.low) / CELLS;
    if (last - first > CELLS / 2) {
      accumulate(exponent, exponent[deepest], density);
      if (density->variance > 0) {
        return MORI_OK;
      }
    }
    span.high = span.low + (last + 1) * density->width;
    span.low += first * density->width;
  }
  return mori_fail(ctx, MORI_NUMERICAL,
                   "the equilibrium of %s is too narrow to resolve. Lower the size of beta.",
                   weight.name);
}
