#include "chain/term.h"

#include <stdio.h>
#include <string.h>

#include "chain/kernels.h"

constexpr double NEAREST = 1e-40;
constexpr double FARTHEST = 1e40;
constexpr int BISECTIONS = 40;
constexpr int CURVATURE_POINTS = 129;

mori_inertia mori_inertia_of(mori_kinetic kinetic, double mass) {
  switch (kinetic.kind) {
  case MORI_KINETIC_COSINE:
    return (mori_inertia){MORI_FORM_COSINE, 1 / (mass * kinetic.c), kinetic.c};
  case MORI_KINETIC_UNIT_COSINE:
    return (mori_inertia){MORI_FORM_COSINE, 1 / sqrt(mass), 1 / sqrt(mass)};
  case MORI_KINETIC_RELATIVISTIC:
    return (mori_inertia){MORI_FORM_RELATIVISTIC, 1 / (mass * kinetic.c), kinetic.c};
  default:
    return (mori_inertia){MORI_FORM_HARMONIC, 1, 1 / mass};
  }
}

double mori_inertia_energy(mori_inertia inertia, double p) {
  const double x = inertia.scale * p, unit = inertia.speed / inertia.scale;
  if (inertia.form == MORI_FORM_COSINE) {
    const double half = sin(x / 2);
    return unit * 2 * half * half;
  }
  return unit * x * x / (inertia.form == MORI_FORM_RELATIVISTIC ? 1 + sqrt(1 + x * x) : 2);
}

double mori_inertia_velocity(mori_inertia inertia, double p) {
  const double x = inertia.scale * p;
  if (inertia.form == MORI_FORM_COSINE) {
    return inertia.speed * sin(x);
  }
  return inertia.speed * (inertia.form == MORI_FORM_RELATIVISTIC ? x / sqrt(1 + x * x) : x);
}

double mori_kinetic_energy(mori_kinetic kinetic, double mass, double p) {
  return mori_inertia_energy(mori_inertia_of(kinetic, mass), p);
}

double mori_kinetic_velocity(mori_kinetic kinetic, double mass, double p) {
  return mori_inertia_velocity(mori_inertia_of(kinetic, mass), p);
}

double mori_kinetic_period(mori_kinetic kinetic, double mass) {
  const mori_inertia inertia = mori_inertia_of(kinetic, mass);
  return inertia.form == MORI_FORM_COSINE ? 2 * M_PI / inertia.scale : 0;
}

mori_status mori_kinetic_check(mori_context *ctx, mori_kinetic kinetic) {
  if ((unsigned)kinetic.kind > MORI_KINETIC_RELATIVISTIC) {
    return mori_fail(ctx, MORI_INVALID, "%d is no kind of kinetic energy", (int)kinetic.kind);
  }
  const bool has_c =
      kinetic.kind == MORI_KINETIC_COSINE || kinetic.kind == MORI_KINETIC_RELATIVISTIC;
  if (has_c && !(kinetic.c > 0 && isfinite(kinetic.c))) {
    return mori_fail(ctx, MORI_INVALID, "c = %g must be positive and finite", kinetic.c);
  }
  return MORI_OK;
}

mori_status mori_potential_check(mori_context *ctx, const mori_potential *potential,
                                 const char *name) {
  if ((unsigned)potential->kind > MORI_POTENTIAL_FUNCTION) {
    return mori_fail(ctx, MORI_INVALID, "%s is of the unknown kind %d", name, (int)potential->kind);
  }
  if (!isfinite(potential->linear + potential->k + potential->cubic + potential->quartic +
                potential->period) ||
      potential->period < 0) {
    return mori_fail(ctx, MORI_INVALID, "%s needs finite coefficients and no negative period",
                     name);
  }
  if (potential->kind == MORI_POTENTIAL_FUNCTION && !potential->energy.evaluate) {
    return mori_fail(ctx, MORI_INVALID, "%s is a function, but none was given", name);
  }
  return MORI_OK;
}

/* The term of any potential, with its table not yet filled. */
static mori_term outline(const mori_potential *v, const char *name) {
  mori_term term = {name, MORI_FORM_NONE, v->linear, v->k, v->cubic, v->quartic, .period = 0};
  if (v->kind == MORI_POTENTIAL_POLYNOMIAL) {
    const bool harmonic = v->linear == 0 && v->cubic == 0 && v->quartic == 0;
    term.form = harmonic ? MORI_FORM_HARMONIC : MORI_FORM_POLYNOMIAL;
  } else if (v->kind == MORI_POTENTIAL_FUNCTION) {
    term.form = MORI_FORM_TABLE;
    term.period = v->period;
  } else if (v->kind != MORI_POTENTIAL_NONE) {
    term.form = v->kind == MORI_POTENTIAL_COSINE ? MORI_FORM_COSINE : MORI_FORM_SINE;
    term.period = 2 * M_PI;
  }
  return term;
}

double mori_potential_period(const mori_potential *potential) {
  return outline(potential, nullptr).period;
}

mori_status mori_potential_values(mori_context *ctx, const mori_potential *potential, size_t n,
                                  const double *x, double *y) {
  if (potential->kind == MORI_POTENTIAL_FUNCTION) {
    return potential->energy.evaluate(ctx, potential->energy.user, n, x, y);
  }
  const mori_term term = outline(potential, nullptr);
  for (size_t i = 0; i < n; i++) {
    /* A search for walls goes far beyond the range of the fast sine. */
    y[i] = term.period > 0 ? remainder(x[i], term.period) : x[i];
  }
  mori_chain_kernels_of(ctx)->values(&term, n, y, y);
  return MORI_OK;
}

mori_status mori_potential_rise(mori_context *ctx, const mori_potential *potential,
                                mori_interval span, double *rise) {
  const double x[] = {fmin(fmax(0, span.low), span.high), span.low, span.high};
  double y[3];
  MORI_TRY(mori_potential_values(ctx, potential, 3, x, y));
  *rise = fmax(fabs(y[1] - y[0]), fabs(y[2] - y[0]));
  *rise = isfinite(*rise) ? *rise : 0;
  return MORI_OK;
}

static mori_status is_below(mori_context *ctx, mori_function f, double x, double level,
                            bool *below) {
  double y;
  MORI_TRY(f.evaluate(ctx, f.user, 1, &x, &y));
  *below = y <= level;
  return MORI_OK;
}

/* Moves `end` in the direction of `sign` to the last point at which f is below `level`. */
static mori_status climb(mori_context *ctx, mori_function f, const char *name, double level,
                         double sign, double *end) {
  double inside = 0, outside = NEAREST;
  bool below = true;
  for (;; inside = outside, outside *= 2) {
    if (outside > FARTHEST) {
      return mori_fail(ctx, MORI_INVALID,
                       "%s does not confine the motion: it stays below %g all the way to "
                       "%cinfinity. Make it rise on both sides or, if it is a function, give its "
                       "period or range.",
                       name, level, sign > 0 ? '+' : '-');
    }
    MORI_TRY(is_below(ctx, f, *end + sign * outside, level, &below));
    if (!below) {
      break;
    }
  }
  for (int i = 0; i < BISECTIONS; i++) {
    const double middle = (inside + outside) / 2;
    MORI_TRY(is_below(ctx, f, *end + sign * middle, level, &below));
    *(below ? &inside : &outside) = middle;
  }
  *end += sign * inside;
  return MORI_OK;
}

mori_status mori_reach(mori_context *ctx, mori_function f, const char *name, double energy,
                       mori_interval *span) {
  const double x[] = {span->low, span->high};
  double y[2];
  MORI_TRY(f.evaluate(ctx, f.user, 2, x, y));
  for (int i = 0; i < 2; i++) {
    if (!isfinite(y[i])) {
      return mori_fail(ctx, MORI_INVALID,
                       "%s is %g at %g. Measure its argument from a point of rest, where it is "
                       "finite.",
                       name, y[i], x[i]);
    }
  }
  const double level = fmax(y[0], y[1]) + energy;
  MORI_TRY(climb(ctx, f, name, level, -1, &span->low));
  return climb(ctx, f, name, level, 1, &span->high);
}

mori_status mori_term_prepare(mori_pool *pool, const mori_potential *potential, const char *name,
                              mori_interval span, double energy, mori_term *term) {
  *term = outline(potential, name);
  if (term->form != MORI_FORM_TABLE) {
    return MORI_OK;
  }
  if (term->period > 0) {
    span = (mori_interval){-term->period / 2, term->period / 2};
  } else if (potential->low != 0 || potential->high != 0) {
    span = (mori_interval){potential->low, potential->high};
  } else {
    MORI_TRY(mori_reach(pool->ctx, potential->energy, name, energy, &span));
  }
  const mori_table_request request = {
      .name = name, .low = span.low, .high = span.high, .periodic = term->period > 0};
  return mori_tabulate(pool, potential->energy, request, &term->table);
}

mori_status mori_terms_blame(mori_context *ctx, const mori_term *terms, int count) {
  char ranges[MORI_MESSAGE_SIZE / 2] = "";
  for (int i = 0; i < count; i++) {
    const size_t used = strlen(ranges);
    if (mori_term_has_ends(&terms[i])) {
      snprintf(ranges + used, sizeof ranges - used, "%s%s (%g to %g)", used ? " or " : "",
               terms[i].name, terms[i].table.low, terms[i].table.high);
    }
  }
  return ranges[0] ? mori_fail(ctx, MORI_INVALID,
                               "the motion leaves the range of %s. Give a wider range.", ranges)
                   : MORI_OK;
}

double mori_term_value(const mori_context *ctx, const mori_term *term, double x) {
  double y;
  mori_chain_kernels_of(ctx)->values(term, 1, &x, &y);
  return y;
}

double mori_term_curvature(const mori_context *ctx, const mori_term *term, mori_interval span) {
  if (term->form == MORI_FORM_POLYNOMIAL) {
    return fmax(fabs(term->k + span.low * (2 * term->cubic + 3 * term->quartic * span.low)),
                fabs(term->k + span.high * (2 * term->cubic + 3 * term->quartic * span.high)));
  }
  if (term->form != MORI_FORM_TABLE) {
    return term->form == MORI_FORM_NONE ? 0 : fabs(term->k);
  }
  if (term->period > 0) {
    span = (mori_interval){term->table.low, term->table.high};
  }
  const double step = fmax((span.high - span.low) / (CURVATURE_POINTS - 1),
                           1e-5 * (term->table.high - term->table.low));
  double x[CURVATURE_POINTS], slope[CURVATURE_POINTS], most = 0;
  for (int i = 0; i < CURVATURE_POINTS; i++) {
    x[i] = span.low + i * step;
  }
  mori_chain_kernels_of(ctx)->slopes(term, CURVATURE_POINTS, x, slope);
  for (int i = 1; i < CURVATURE_POINTS; i++) {
    most = fmax(most, fabs(slope[i] - slope[i - 1]) / step);
  }
  return most;
}
