/* Runs a nonlinear Langevin equation in rounds of steps, and sets the step between rounds.
 *
 * A round's error is the square of the change in the drift over a step, against the noise of that
 * step. For a rate k that is (k h)^2, and the bias of averages is a fraction of it. */
#include <float.h>
#include <string.h>

#include "stochastic/series.h"
#include "stochastic/stepper.h"

constexpr double TARGET = 0.005;
#define REJECTED (4 * TARGET)
constexpr double UNSTABLE = 1.0;
/* Where the noise is next to nothing, this share of the motion takes its place. */
constexpr double NOISE_FLOOR = 1e-3;
/* A variable with no noise of its own inherits a roughness that is no error. */
constexpr int SMOOTH_ALLOWANCE = 8;
constexpr double MOST_NEGATIVE = 0.05;
constexpr double MOST_STEPS = 1e11;

enum {
  SHORTEST_ROUND = 32,
  LONGEST_ROUND_WORK = 1 << 22, /* steps of one replica */
  CALLS_WORTH_A_TABLE = 1 << 13,
  MOST_TABLE_FAILURES = 3,
};

/* The next sample to be taken, and the time until then. */
typedef struct position {
  size_t sample;
  double remaining;
} position;

typedef struct controller {
  mori_ensemble *e;
  double h;
  size_t steps; /* in a round */
  uint64_t round;
  position now, *reached;
  double *states, *ends; /* [variable][replica], before and after the round */
  mori_watch *watches;   /* [group][variable] */
  mori_watch *total;     /* [variable]; its range is that of all rounds */
  mori_status *status;   /* of the callbacks */
  mori_pool *table_pool;
  mori_table *tables; /* nullptr while functions are called directly */
  bool has_functions;
  int table_failures;
} controller;

/* Enough steps to judge an error by, however few the replicas. */
static size_t first_round(const mori_ensemble *e) {
  return SHORTEST_ROUND * (1 + 8 / e->run.replicas);
}

static bool calls_back(const controller *c) {
  return c->e->sde->field || (c->has_functions && !c->tables);
}

static mori_status evaluate(const controller *c, mori_lanes *w, const double *x, double *outputs) {
  const mori_sde *sde = w->sde;
  for (size_t k = 0; c->has_functions && !c->tables && k < sde->factor_count; k++) {
    const mori_factor *f = &sde->factors[k];
    if (f->kind == MORI_FUNCTION) {
      MORI_TRY(f->function.evaluate(c->e->ctx, f->function.user, w->replicas,
                                    x + f->variable * w->stride, w->factors + k * w->stride));
    }
  }
  c->e->kernels->evaluate(w, x, outputs);
  return sde->field ? sde->field(c->e->ctx, sde->user, w->replicas, w->stride, x, outputs)
                    : MORI_OK;
}

static mori_status step(const controller *c, mori_lanes *w, double h) {
  MORI_TRY(evaluate(c, w, w->x, w->outputs));
  c->e->kernels->first_half(w, h, mori_group_normals(c->e, w));
  MORI_TRY(evaluate(c, w, w->middle, w->later));
  c->e->kernels->second_half(w, h, mori_group_normals(c->e, w));
  return MORI_OK;
}

static void add_watch(mori_watch *sum, const mori_watch *part) {
  sum->drift_change += part->drift_change;
  sum->motion += part->motion;
  sum->noise += part->noise;
  sum->negative += part->negative;
  sum->diffusion_change += part->diffusion_change;
  sum->diffusion += part->diffusion;
  sum->min = fmin(sum->min, part->min);
  sum->max = fmax(sum->max, part->max);
}

static const mori_watch unwatched = {.min = INFINITY, .max = -INFINITY};

/* Adds up the lanes' sums for a variable, and clears them. */
static mori_watch take_watch(mori_lanes *w, size_t variable) {
  double *rows = w->watch + variable * MORI_WATCH_ROWS * MORI_MAX_LANES;
  mori_watch sum = unwatched;
  for (size_t lane = 0; lane < MORI_MAX_LANES; lane++) {
    union {
      mori_watch watch;
      double fields[MORI_WATCH_ROWS];
    } part, fresh = {unwatched};
    for (size_t field = 0; field < MORI_WATCH_ROWS; field++) {
      part.fields[field] = rows[field * MORI_MAX_LANES + lane];
      rows[field * MORI_MAX_LANES + lane] = fresh.fields[field];
    }
    add_watch(&sum, &part.watch);
  }
  return sum;
}

static mori_status advance(const controller *c, mori_lanes *w, size_t group, position *at) {
  const mori_ensemble *e = c->e;
  for (size_t left = c->steps; left > 0 && at->sample < e->run.samples;) {
    const double needed = ceil(at->remaining / c->h * (1 - 1e-9)), h = at->remaining / needed;
    const size_t steps = needed < (double)left ? (size_t)needed : left;
    for (size_t k = 0; k < steps && !mori_cancelled(e->ctx); k++) {
      MORI_TRY(step(c, w, h));
    }
    left -= steps;
    if ((double)steps < needed) {
      at->remaining -= (double)steps * h;
    } else {
      mori_group_store(e, w, group, e->paths + at->sample, e->run.samples);
      *at = (position){at->sample + 1, e->run.sample};
    }
  }
  return MORI_OK;
}

static void run_group(const void *data, size_t thread, size_t group) {
  const controller *c = data;
  mori_lanes *w = &c->e->lanes[thread];
  const size_t n = w->sde->variables;
  mori_group_load(c->e, w, group, c->states, c->round);
  w->tables = c->tables;
  position at = c->now;
  const mori_status status = advance(c, w, group, &at);
  mori_group_store(c->e, w, group, c->ends, 1);
  for (size_t i = 0; i < n; i++) {
    c->watches[group * n + i] = take_watch(w, i);
  }
  if (group == 0) {
    *c->reached = at;
  }
  if (status != MORI_OK) {
    *c->status = status;
  }
}

static mori_status run_round(const controller *c) {
  const mori_ensemble *e = c->e;
  if (!calls_back(c)) {
    return mori_each_block(e->ctx, e->threads, e->groups, run_group, c);
  }
  for (size_t group = 0; group < e->groups && *c->status == MORI_OK; group++) {
    run_group(c, 0, group);
  }
  MORI_TRY(*c->status);
  return mori_poll(e->ctx);
}

static mori_watch round_watch(const controller *c, size_t variable) {
  mori_watch sum = unwatched;
  for (size_t group = 0; group < c->e->groups; group++) {
    add_watch(&sum, &c->watches[group * c->e->sde->variables + variable]);
  }
  return sum;
}

/* Infinite if a path was lost. */
static double round_error(const controller *c) {
  double noisy = 0, smooth = 0, noise = 0;
  for (size_t i = 0; i < c->e->sde->variables; i++) {
    const mori_watch w = round_watch(c, i);
    if (!isfinite(w.drift_change + w.motion + w.diffusion_change + w.diffusion)) {
      return INFINITY;
    }
    if (w.noise > 0) {
      noisy = fmax(noisy, w.drift_change / (w.noise + NOISE_FLOOR * w.motion));
      noisy = fmax(noisy, pow(w.diffusion_change / w.diffusion, 2));
    } else if (w.drift_change > 0) {
      smooth = fmax(smooth, w.drift_change / w.motion);
    }
    noise += w.noise;
  }
  return fmax(noisy, noise > 0 ? smooth / SMOOTH_ALLOWANCE : smooth);
}

static void drop_tables(controller *c) {
  mori_pool_release(c->table_pool);
  *c->table_pool = (mori_pool){.ctx = c->e->ctx};
  c->tables = nullptr;
}

static mori_table_request table_range(const controller *c, size_t variable, double margin) {
  const mori_watch seen = c->total[variable];
  const mori_domain *d = c->e->sde->domains ? &c->e->sde->domains[variable] : nullptr;
  const double room = margin * (seen.max - seen.min);
  mori_table_request range = {"a function", seen.min - room, seen.max + room, .tolerance = 1e-8};
  if (d) {
    range.low = d->period > 0 ? d->low : fmax(range.low, d->low);
    range.high = d->period > 0 ? d->low + d->period : fmin(range.high, d->high);
  }
  return range;
}

/* A function with a kink, or with no value near the paths, goes on being called directly. */
static mori_status make_tables(controller *c) {
  const mori_sde *sde = c->e->sde;
  mori_table *tables = mori_take(c->table_pool, sde->factor_count, sizeof *tables);
  mori_status status = tables ? MORI_OK : MORI_NO_MEMORY;
  for (size_t k = 0; k < sde->factor_count && status == MORI_OK; k++) {
    const mori_factor *f = &sde->factors[k];
    if (f->kind == MORI_FUNCTION) {
      const mori_table_request range = table_range(c, f->variable, pow(0.1, c->table_failures));
      status = mori_tabulate(c->table_pool, f->function, range, &tables[k]);
    }
  }
  c->tables = tables;
  if (status == MORI_INVALID || status == MORI_NUMERICAL) {
    drop_tables(c);
    c->table_failures += status == MORI_INVALID ? 1 : MOST_TABLE_FAILURES;
    return MORI_OK;
  }
  return status;
}

static double elapsed(const controller *c) {
  const mori_sde_run run = c->e->run;
  return run.discard + (double)c->now.sample * run.sample - c->now.remaining;
}

static mori_status accept(controller *c, double error) {
  const mori_ensemble *e = c->e;
  for (size_t i = 0; i < e->sde->variables; i++) {
    const mori_watch w = round_watch(c, i);
    if (!e->sde->lenient && w.negative > MOST_NEGATIVE * w.noise) {
      return mori_fail(e->ctx, MORI_INVALID, MORI_NEGATIVE_DIFFUSION);
    }
    add_watch(&c->total[i], &w);
  }
  memcpy(c->states, c->ends, e->sde->variables * e->run.replicas * sizeof *c->states);
  c->now = *c->reached;
  if (e->run.dt == 0 && (error > TARGET || error < TARGET / 2)) {
    c->h = fmin(c->h * fmin(4, sqrt(0.8 * TARGET / error)), e->run.sample);
  }
  const size_t work = c->steps * e->run.replicas;
  c->steps *= work < LONGEST_ROUND_WORK ? 2 : 1;
  if (c->has_functions && !c->tables && c->table_failures < MOST_TABLE_FAILURES &&
      work >= CALLS_WORTH_A_TABLE && c->now.sample < e->run.samples) {
    MORI_TRY(make_tables(c));
  }
  return mori_progress(e->ctx, "simulating", (double)c->now.sample / (double)e->run.samples);
}

static mori_status reject(controller *c, double error) {
  const mori_sde_run run = c->e->run;
  if (run.dt > 0) {
    return mori_fail(c->e->ctx, MORI_NUMERICAL,
                     "dt = %g is too long for this equation, or its paths diverge, after t = %g. "
                     "Leave dt out to have it chosen.",
                     run.dt, elapsed(c));
  }
  c->h *= fmax(0.125, sqrt(TARGET / error));
  c->steps = first_round(c->e);
  if (c->h * MOST_STEPS < run.discard + (double)run.samples * run.sample) {
    return mori_fail(c->e->ctx, MORI_NUMERICAL,
                     "no step is short enough at t = %g: the paths diverge there, or the drift or "
                     "diffusion is not finite. Check their signs, or give bounds.",
                     elapsed(c));
  }
  return MORI_OK;
}

static mori_status run_rounds(controller *c) {
  while (c->now.sample < c->e->run.samples) {
    MORI_TRY(run_round(c));
    const double error = round_error(c);
    if (isinf(error) && c->tables) {
      /* A path may have left the tables. The same random numbers take it there again. */
      drop_tables(c);
      continue;
    }
    c->round++;
    const double most = c->e->run.dt == 0 ? REJECTED : c->e->sde->lenient ? DBL_MAX : UNSTABLE;
    MORI_TRY(error > most ? reject(c, error) : accept(c, error));
  }
  return MORI_OK;
}

mori_status mori_run_controlled(mori_ensemble *e, double *dt) {
  const size_t n = e->sde->variables, size = n * e->run.replicas;
  MORI_POOL(pool, e->ctx);
  MORI_POOL(table_pool, e->ctx);
  mori_status status = MORI_OK;
  position reached = {0};
  controller c = {.e = e,
                  .h = e->run.dt > 0 ? e->run.dt : e->run.sample,
                  .steps = first_round(e),
                  .now = {0, e->run.discard},
                  .reached = &reached,
                  .states = mori_take_raw(&pool, size, sizeof(double)),
                  .ends = mori_take_raw(&pool, size, sizeof(double)),
                  .watches = mori_take(&pool, e->groups * n, sizeof(mori_watch)),
                  .total = mori_take(&pool, n, sizeof(mori_watch)),
                  .status = &status,
                  .table_pool = &table_pool};
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  memcpy(c.states, e->run.start, size * sizeof *c.states);
  for (size_t i = 0; i < n; i++) {
    c.total[i] = unwatched;
    for (int thread = 0; thread < e->threads; thread++) {
      take_watch(&e->lanes[thread], i);
    }
  }
  for (size_t k = 0; k < e->sde->factor_count; k++) {
    c.has_functions |= e->sde->factors[k].kind == MORI_FUNCTION;
  }
  MORI_TRY(run_rounds(&c));
  *dt = e->run.sample / ceil(e->run.sample / c.h * (1 - 1e-9));
  return MORI_OK;
}
