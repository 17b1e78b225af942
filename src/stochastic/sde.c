/* Checks a Langevin equation, and deals its replicas into groups. */
#include <string.h>

#include "stochastic/series.h"
#include "stochastic/stepper.h"

enum { GROUP = 32, MAX_POWER = 64 };

static bool factor_is_valid(const mori_sde *sde, const mori_factor *f) {
  if (f->variable >= sde->variables || !isfinite(f->origin) || !isfinite(f->parameter)) {
    return false;
  }
  switch (f->kind) {
  case MORI_POWER:
    return f->parameter >= 1 && f->parameter <= MAX_POWER && f->parameter == floor(f->parameter);
  case MORI_POINTS:
    return f->values && f->count >= 2 && f->count <= INT32_MAX && f->parameter > 0;
  case MORI_FUNCTION:
    return f->function.evaluate != nullptr;
  default:
    return f->kind == MORI_SINE || f->kind == MORI_COSINE;
  }
}

static bool term_is_valid(const mori_sde *sde, const mori_term *term) {
  bool valid = term->output < mori_output_count(sde) && isfinite(term->coefficient) &&
               term->count <= MORI_MAX_FACTORS;
  for (size_t k = 0; valid && k < term->count; k++) {
    valid = term->factors[k] < sde->factor_count;
  }
  return valid;
}

static mori_status check_equation(mori_context *ctx, const mori_sde *sde) {
  if (sde->variables < 1 || sde->variables > MORI_MAX_VARIABLES) {
    return mori_fail(ctx, MORI_INVALID, "an equation has 1 to %d variables, not %zu",
                     MORI_MAX_VARIABLES, sde->variables);
  }
  for (size_t k = 0; k < sde->factor_count; k++) {
    if (!factor_is_valid(sde, &sde->factors[k])) {
      return mori_fail(ctx, MORI_INVALID,
                       "factor %zu is not valid: a power runs from 1 to %d, and a grid rises",
                       k + 1, MAX_POWER);
    }
  }
  for (size_t k = 0; k < sde->term_count; k++) {
    if (!term_is_valid(sde, &sde->terms[k])) {
      return mori_fail(ctx, MORI_INVALID, "term %zu of the equation is not valid", k + 1);
    }
  }
  for (size_t i = 0; sde->domains && i < sde->variables; i++) {
    const mori_domain d = sde->domains[i];
    if (d.period > 0 ? !isfinite(d.low + d.period) : !(d.period == 0 && d.low < d.high)) {
      return mori_fail(ctx, MORI_INVALID, "the bounds %g and %g must rise", d.low, d.high);
    }
  }
  return MORI_OK;
}

static mori_status check_run(mori_context *ctx, const mori_sde *sde, mori_sde_run run) {
  if (run.replicas < 1 || run.samples < 1 || !(run.sample > 0 && run.discard >= 0 && run.dt >= 0) ||
      !isfinite(run.sample + run.discard + run.dt)) {
    return mori_fail(ctx, MORI_INVALID, "a run needs replicas, samples and finite, positive times");
  }
  for (size_t k = 0; k < sde->variables * run.replicas; k++) {
    const mori_domain *d = sde->domains ? &sde->domains[k / run.replicas] : nullptr;
    const double x = run.start[k];
    if (!isfinite(x) || (d && d->period == 0 && (x < d->low || x > d->high))) {
      return mori_fail(ctx, MORI_INVALID, "the start %g must be finite and within the bounds", x);
    }
  }
  return MORI_OK;
}

static bool is_coupled(const mori_sde *sde) {
  size_t on_diagonal = 0, in_diffusion = 0;
  for (const mori_term *term = sde->terms; term < sde->terms + sde->term_count; term++) {
    in_diffusion += term->output >= sde->variables;
    for (size_t i = 0; i < sde->variables; i++) {
      on_diagonal += term->output == mori_diffusion_output(sde->variables, i, i);
    }
  }
  return sde->field || on_diagonal < in_diffusion;
}

static size_t normals_at_a_time(const mori_lanes *w) {
  return w->sde->variables * w->stride + MORI_NORMALS_AHEAD;
}

static mori_lanes new_lanes(mori_pool *pool, const mori_sde *sde, size_t replicas) {
  const size_t stride = (replicas + MORI_MAX_LANES - 1) / MORI_MAX_LANES * MORI_MAX_LANES;
  const size_t n = sde->variables, row = stride * sizeof(double), outputs = mori_output_count(sde);
  mori_lanes w = {.sde = sde,
                  .coupled = is_coupled(sde),
                  .stride = stride,
                  .live = mori_take(pool, 1, row),
                  .x = mori_take(pool, n, row),
                  .middle = mori_take(pool, n, row),
                  .factors = mori_take(pool, sde->factor_count + 1, row),
                  .outputs = mori_take(pool, outputs, row),
                  .later = mori_take(pool, outputs, row),
                  .root = mori_take(pool, outputs, row),
                  .watch = mori_take(pool, n * MORI_MAX_LANES, sizeof(mori_watch))};
  w.normals = mori_take(pool, normals_at_a_time(&w) + MORI_MAX_LANES, sizeof(double));
  return w;
}

void mori_group_load(const mori_ensemble *e, mori_lanes *w, size_t group, const double *states,
                     uint64_t round) {
  const size_t first = group * e->group_size;
  w->replicas = mori_fewer(e->group_size, e->run.replicas - first);
  for (size_t r = 0; r < w->stride; r++) {
    w->live[r] = r < w->replicas;
    for (size_t i = 0; i < e->sde->variables; i++) {
      w->x[i * w->stride + r] = states[i * e->run.replicas + first + (r < w->replicas ? r : 0)];
    }
  }
  memset(w->factors, 0, e->sde->factor_count * w->stride * sizeof(double));
  w->random = (mori_random){.seed = e->run.seed, .stream = round << 32 | group};
  w->drawn = w->used = 0;
}

void mori_group_store(const mori_ensemble *e, const mori_lanes *w, size_t group, double *states,
                      size_t spacing) {
  for (size_t i = 0; i < e->sde->variables; i++) {
    double *to = states + (i * e->run.replicas + group * e->group_size) * spacing;
    for (size_t r = 0; r < w->replicas; r++) {
      to[r * spacing] = w->x[i * w->stride + r];
    }
  }
}

const double *mori_group_normals(const mori_ensemble *e, mori_lanes *w) {
  const size_t wanted = e->sde->variables * w->replicas;
  if (w->used + wanted > w->drawn) {
    w->drawn = normals_at_a_time(w) / wanted * wanted;
    w->used = 0;
    mori_random_normals(e->ctx, &w->random, w->drawn, w->normals);
  }
  w->used += wanted;
  return w->normals + w->used - wanted;
}

static double *wrapped_starts(mori_pool *pool, const mori_sde *sde, mori_sde_run run) {
  double *starts = mori_take_raw(pool, sde->variables * run.replicas, sizeof *starts);
  for (size_t k = 0; starts && k < sde->variables * run.replicas; k++) {
    const mori_domain *d = sde->domains ? &sde->domains[k / run.replicas] : nullptr;
    starts[k] = run.start[k];
    if (d && d->period > 0) {
      starts[k] -= d->period * floor((starts[k] - d->low) / d->period);
    }
  }
  return starts;
}

mori_status mori_sde_simulate(mori_context *ctx, const mori_sde *sde, mori_sde_run run,
                              double *paths, double *dt) {
  MORI_TRY(check_equation(ctx, sde));
  MORI_TRY(check_run(ctx, sde, run));
  mori_ensemble e = {.ctx = ctx,
                     .sde = sde,
                     .kernels = MORI_SIMD_PICK(ctx, mori_stepper_kernels),
                     .run = run,
                     .group_size = sde->field ? run.replicas : mori_fewer(GROUP, run.replicas),
                     .paths = paths};
  e.groups = sde->field ? 1 : (run.replicas + GROUP - 1) / GROUP;
  e.threads = (int)mori_fewer((size_t)ctx->threads, e.groups);
  MORI_POOL(pool, ctx);
  e.run.start = wrapped_starts(&pool, sde, run);
  e.lanes = mori_take(&pool, (size_t)e.threads, sizeof *e.lanes);
  for (int thread = 0; thread < e.threads && !pool.failed; thread++) {
    e.lanes[thread] = new_lanes(&pool, sde, e.group_size);
  }
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  double step = run.sample;
  MORI_TRY(mori_sde_is_linear(sde) ? mori_run_linear(&e) : mori_run_controlled(&e, &step));
  if (dt) {
    *dt = step;
  }
  return MORI_OK;
}
