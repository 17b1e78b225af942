#include "chain/spins.h"

#define MOST_SPINS 1000000000
constexpr int CHUNK = 256;
/* The share of its speed that the effective equation takes from a particle in one step. */
constexpr double DAMPING_STEP = 0.1;
/* The phase by which the fastest motion advances in the longest step. */
constexpr double PHASE_STEP = 0.2;

static const char *const names[MORI_SPIN_TERMS] = {"the potential", "the coupling"};

static const mori_potential *potential_of(const mori_spin_bath *bath, int term) {
  return term == MORI_SPIN_POTENTIAL ? &bath->potential : &bath->coupling;
}

/* The period that the potential and the coupling share, or 0. */
static double common_period(const mori_spin_bath *bath) {
  const double a = mori_potential_period(&bath->potential);
  const double b = mori_potential_period(&bath->coupling);
  if (bath->potential.kind == MORI_POTENTIAL_NONE) {
    return b;
  }
  const double ratio = fmax(a, b) / fmin(a, b);
  return fabs(ratio - round(ratio)) < 1e-9 ? fmax(a, b) : 0;
}

mori_status mori_spin_bath_check(mori_context *ctx, const mori_spin_bath *bath) {
  if (bath->spins < 1 || bath->spins > MOST_SPINS) {
    return mori_fail(ctx, MORI_INVALID, "a bath has 1 to %d spins, not %zu", MOST_SPINS,
                     bath->spins);
  }
  if (!(bath->rate > 0 && bath->mass > 0 && isfinite(bath->rate + bath->mass + bath->mu))) {
    return mori_fail(ctx, MORI_INVALID,
                     "rate = %g and the mass %g must be positive, and mu = %g finite", bath->rate,
                     bath->mass, bath->mu);
  }
  for (int term = 0; term < MORI_SPIN_TERMS; term++) {
    MORI_TRY(mori_potential_check(ctx, potential_of(bath, term), names[term]));
  }
  MORI_TRY(mori_kinetic_check(ctx, bath->kinetic));
  return mori_beta_check(ctx, bath->beta, bath->kinetic,
                         common_period(bath) > 0 ? nullptr : "the potential with its coupling");
}

static double log_cosh(double x) { return fabs(x) + log1p(expm1(-2 * fabs(x)) / 2); }

/* beta U - N ln cosh(beta mu g): the spins summed out. */
static mori_status free_exponent(mori_context *ctx, void *user, size_t n, const double *x,
                                 double *y) {
  const mori_spin_bath *bath = user;
  double g[CHUNK];
  MORI_TRY(mori_potential_values(ctx, &bath->potential, n, x, y));
  for (size_t first = 0; first < n; first += CHUNK) {
    const size_t count = n - first < CHUNK ? n - first : CHUNK;
    MORI_TRY(mori_potential_values(ctx, &bath->coupling, count, x + first, g));
    for (size_t i = 0; i < count; i++) {
      y[first + i] =
          bath->beta * y[first + i] - (double)bath->spins * log_cosh(bath->beta * bath->mu * g[i]);
    }
  }
  return MORI_OK;
}

mori_weight mori_spin_weight(const mori_spin_bath *bath) {
  return (mori_weight){
      names[MORI_SPIN_POTENTIAL], {free_exponent, (void *)bath}, common_period(bath), 0};
}

static double longest_step(const mori_context *ctx, const mori_spin_model *model,
                           mori_interval span, double kinetic) {
  const mori_spin_bath *bath = model->bath;
  const double stiffness = mori_term_curvature(ctx, &model->terms[MORI_SPIN_POTENTIAL], span) +
                           fabs(bath->mu) * (double)bath->spins *
                               mori_term_curvature(ctx, &model->terms[MORI_SPIN_COUPLING], span);
  const double period = common_period(bath), turning = period > 0 ? 2 * M_PI / period : 0;
  const double speed = model->inertia.form == MORI_FORM_HARMONIC
                           ? sqrt(2 * (kinetic + 4 / bath->beta) / bath->mass)
                           : model->inertia.speed;
  return PHASE_STEP / sqrt(stiffness / bath->mass + pow(turning * speed, 2));
}

/* The greatest rate at which the effective equation damps the motion. */
static double fastest_damping(const mori_context *ctx, const mori_spin_model *model,
                              mori_interval span) {
  const mori_spin_bath *bath = model->bath;
  const double width = common_period(bath) > 0 ? common_period(bath) : span.high - span.low;
  double pull[CHUNK], most = 0;
  for (int i = 0; i < CHUNK; i++) {
    pull[i] = span.low + width * (i + 0.5) / CHUNK;
  }
  mori_chain_kernels_of(ctx)->slopes(&model->terms[MORI_SPIN_COUPLING], CHUNK, pull, pull);
  for (int i = 0; i < CHUNK; i++) {
    most = fmax(most, pow(bath->mu * pull[i], 2));
  }
  /* At a high temperature, it is the noise that turns a periodic momentum fastest. */
  const double scale = model->inertia.form == MORI_FORM_COSINE ? model->inertia.scale : 0;
  return (double)bath->spins * most / bath->rate *
         fmax(fabs(bath->beta) / bath->mass, scale * scale);
}

mori_status mori_spin_prepare(mori_pool *pool, const mori_spin_bath *bath, mori_interval span,
                              double kinetic, mori_spin_model *model) {
  mori_context *ctx = pool->ctx;
  *model = (mori_spin_model){.bath = bath, .inertia = mori_inertia_of(bath->kinetic, bath->mass)};
  if (common_period(bath) == 0) {
    double rise;
    MORI_TRY(mori_potential_rise(ctx, &bath->coupling, span, &rise));
    const double spare = kinetic + 2 * fabs(bath->mu) * (double)bath->spins * rise;
    const mori_weight weight = mori_spin_weight(bath);
    MORI_TRY(mori_reach(ctx, weight.exponent, weight.name, MORI_OUT_OF_REACH + bath->beta * spare,
                        &span));
  }
  for (int term = 0; term < MORI_SPIN_TERMS; term++) {
    mori_potential potential = *potential_of(bath, term);
    if (potential.low == 0 && potential.high == 0) {
      potential.low = span.low;
      potential.high = span.high;
    }
    MORI_TRY(mori_term_prepare(pool, &potential, names[term], span, 0, &model->terms[term]));
  }
  model->longest_step = longest_step(ctx, model, span, kinetic);
  /* The spins' free energy is as stiff as the damping times their rate. */
  const double damping = fastest_damping(ctx, model, span);
  model->effective_step =
      fmin(model->longest_step / 2, DAMPING_STEP / fmax(damping, sqrt(damping * bath->rate)));
  return MORI_OK;
}

mori_status mori_spin_bath_effective(mori_context *ctx, const mori_spin_bath *bath, size_t n,
                                     const double *Q, mori_spin_effective out) {
  MORI_TRY(mori_spin_bath_check(ctx, bath));
  MORI_POOL(pool, ctx);
  mori_spin_model model;
  MORI_TRY(mori_spin_prepare(&pool, bath, mori_interval_of(n, Q), 0, &model));
  mori_density *density = mori_take_raw(&pool, 1, sizeof *density);
  double *g = mori_take_raw(&pool, n, sizeof *g), *pull = mori_take_raw(&pool, n, sizeof *pull);
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  if (out.density) {
    MORI_TRY(mori_density_make(ctx, mori_spin_weight(bath), density));
  }
  const mori_chain_kernels *kernels = mori_chain_kernels_of(ctx);
  kernels->values(&model.terms[MORI_SPIN_POTENTIAL], n, Q, out.potential);
  kernels->slopes(&model.terms[MORI_SPIN_POTENTIAL], n, Q, out.force);
  kernels->values(&model.terms[MORI_SPIN_COUPLING], n, Q, g);
  kernels->slopes(&model.terms[MORI_SPIN_COUPLING], n, Q, pull);
  const double spins = (double)bath->spins, beta = bath->beta;
  for (size_t i = 0; i < n; i++) {
    const double field = beta * bath->mu * g[i], push = bath->mu * pull[i];
    out.potential[i] -= beta == 0 ? 0 : spins * log_cosh(field) / beta;
    out.force[i] = spins * push * tanh(field) - out.force[i];
    out.diffusion[i] = spins * pow(push / cosh(field), 2) / bath->rate;
    if (out.density) {
      out.density[i] = exp(-beta * out.potential[i] - density->log_norm);
    }
    if (isnan(out.force[i])) {
      MORI_TRY(mori_terms_blame(ctx, model.terms, MORI_SPIN_TERMS));
    }
  }
  return MORI_OK;
}
