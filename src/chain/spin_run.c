/* Runs of the spin bath, flip by flip. */
#include "chain/share.h"
#include "chain/spins.h"
#include "chain/track.h"

constexpr double WORST_ENERGY_ERROR = 1e-2;
/* A hop of one replica, in updates of a site. */
constexpr double HOP_WORK = 50.0;

typedef struct flight {
  mori_context *ctx;
  const mori_spin_run *run;
  mori_spin_model model;
  mori_density *positions; /* if they are to be drawn */
  double *errors;          /* for each flock */
} flight;

static double draw_magnetisation(const flight *work, mori_draws *draws, double q) {
  const mori_spin_bath *bath = work->model.bath;
  const double g = mori_term_value(work->ctx, &work->model.terms[MORI_SPIN_COUPLING], q);
  const double up = (1 + tanh(bath->beta * bath->mu * g)) / 2;
  double total = 0;
  for (size_t i = 0; i < bath->spins && !work->run->effective && !mori_cancelled(work->ctx); i++) {
    total += mori_draw(draws) < up ? 1 : -1;
  }
  return total;
}

static void start_flock(const flight *work, size_t first, size_t count, mori_draws *draws,
                        mori_flock *flock) {
  const mori_spin_run *run = work->run;
  for (size_t i = 0; i < MORI_FLOCK; i++) {
    const size_t replica = first + (i < count ? i : 0);
    flock->Q[i] = run->start_Q ? run->start_Q[replica] : mori_density_draw(work->positions, draws);
    flock->P[i] = run->start_P
                      ? run->start_P[replica]
                      : mori_draw_momentum(draws, work->model.inertia, work->model.bath->beta);
    flock->magnetisation[i] = run->start_magnetisation
                                  ? run->start_magnetisation[replica]
                                  : draw_magnetisation(work, draws, flock->Q[i]);
    flock->heat[i] = flock->until[i] = 0;
  }
}

/* The energy of each replica, less the heat that it has taken in. */
static void balance(const flight *work, const mori_flock *flock, double *energy) {
  const mori_spin_model *model = &work->model;
  double g[MORI_FLOCK];
  mori_chain_kernels_of(work->ctx)->values(&model->terms[MORI_SPIN_POTENTIAL], MORI_FLOCK, flock->Q,
                                           energy);
  mori_chain_kernels_of(work->ctx)->values(&model->terms[MORI_SPIN_COUPLING], MORI_FLOCK, flock->Q,
                                           g);
  for (size_t i = 0; i < MORI_FLOCK; i++) {
    energy[i] += mori_inertia_energy(model->inertia, flock->P[i]) - flock->heat[i] -
                 model->bath->mu * g[i] * flock->magnetisation[i];
  }
}

/* Records the replicas that have reached a sample, and returns how many have taken their last. */
static size_t record_arrivals(const flight *work, size_t first, size_t count, size_t *taken,
                              mori_flock *flock) {
  const mori_track *track = &work->run->track;
  size_t finished = 0;
  for (size_t i = 0; i < count; i++) {
    if (flock->until[i] == 0 && taken[i] < track->samples) {
      mori_track_record(track, first + i, taken[i], work->model.inertia, flock->Q[i], flock->P[i]);
      if (!work->run->effective) {
        work->run->magnetisation[(first + i) * track->samples + taken[i]] = flock->magnetisation[i];
      }
      flock->until[i] = ++taken[i] < track->samples ? track->sample : 0;
    }
    finished += taken[i] == track->samples || isnan(flock->Q[i]);
  }
  return finished;
}

static void fly_flock(void *user, size_t index) {
  const flight *work = user;
  const mori_splitting scheme = mori_splitting_of(MORI_SCHEME_PEFRL);
  const size_t first = index * MORI_FLOCK, left = work->run->replicas - first;
  const size_t count = left < MORI_FLOCK ? left : MORI_FLOCK;
  mori_draws draws = {.ctx = work->ctx, .random = {work->run->seed, index, 0}};
  mori_flock flock;
  size_t taken[MORI_FLOCK] = {0};
  double before[MORI_FLOCK], after[MORI_FLOCK], random[2 * MORI_FLOCK];
  const mori_spin_kernels *kernels = MORI_SIMD_PICK(work->ctx, mori_spin_kernels);
  start_flock(work, first, count, &draws, &flock);
  balance(work, &flock, before);
  while (record_arrivals(work, first, count, taken, &flock) < count && !mori_cancelled(work->ctx)) {
    if (work->run->effective) {
      mori_random_normals(work->ctx, &draws.random, MORI_FLOCK, random);
      kernels->diffuse(&work->model, random, &flock);
    } else {
      mori_random_uniforms(work->ctx, &draws.random, sizeof random / sizeof *random, random);
      kernels->hop(&work->model, &scheme, random, &flock);
    }
  }
  balance(work, &flock, after);
  for (size_t i = 0; i < count; i++) {
    /* The noise of the effective equation changes the energy freely, but not to NaN. */
    const double change = fabs(after[i] - before[i]);
    work->errors[index] =
        mori_worse(work->errors[index], work->run->effective && isfinite(change) ? 0 : change);
  }
}

static mori_status check_run(mori_context *ctx, const mori_spin_bath *bath,
                             const mori_spin_run *run) {
  if (run->replicas < 1 || (!run->magnetisation && !run->effective)) {
    return mori_fail(ctx, MORI_INVALID, "a run needs a replica and room for its magnetisation");
  }
  const double spins = (double)bath->spins;
  for (size_t r = 0; r < run->replicas; r++) {
    const double total = run->start_magnetisation ? run->start_magnetisation[r] : spins;
    if (!(fabs(total) <= spins && fmod(spins - total, 2) == 0)) {
      return mori_fail(ctx, MORI_INVALID, "%zu spins of +1 or -1 cannot add up to %g", bath->spins,
                       total);
    }
    if (!isfinite((run->start_Q ? run->start_Q[r] : 0) + (run->start_P ? run->start_P[r] : 0))) {
      return mori_fail(ctx, MORI_INVALID, "the start of replica %zu is not finite", r + 1);
    }
  }
  return mori_track_check(ctx, &run->track);
}

mori_status mori_spin_bath_run(mori_context *ctx, const mori_spin_bath *bath,
                               const mori_spin_run *run, double *energy_error) {
  MORI_TRY(mori_spin_bath_check(ctx, bath));
  MORI_TRY(check_run(ctx, bath, run));
  MORI_POOL(pool, ctx);
  const size_t flocks = (run->replicas + MORI_FLOCK - 1) / MORI_FLOCK;
  flight work = {.ctx = ctx, .run = run};
  const mori_interval momenta = mori_interval_of(run->replicas, run->start_P);
  const double kinetic =
      mori_kinetic_energy(bath->kinetic, bath->mass, fmax(-momenta.low, momenta.high));
  MORI_TRY(mori_spin_prepare(&pool, bath, mori_interval_of(run->replicas, run->start_Q), kinetic,
                             &work.model));
  work.positions = mori_take_raw(&pool, 1, sizeof *work.positions);
  work.errors = mori_take(&pool, flocks, sizeof *work.errors);
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  if (!run->start_Q) {
    MORI_TRY(mori_density_make(ctx, mori_spin_weight(bath), work.positions));
  }
  const double rate = run->effective
                          ? 1 / work.model.effective_step
                          : (double)bath->spins * bath->rate + 1 / work.model.longest_step;
  const double hops = (double)run->track.samples * (1 + run->track.sample * rate);
  const double cost = MORI_FLOCK * (HOP_WORK * hops + (double)bath->spins);
  MORI_TRY(mori_work_check(ctx, cost * (double)flocks));
  MORI_TRY(mori_share(ctx, "spins", fly_flock, &work, flocks, cost));

  /* The energies at play: the thermal one, unless it is infinite, that of the start, and a flip's.
   */
  const double scale = (bath->beta == 0 ? 1 : 1 / fabs(bath->beta)) + kinetic + fabs(bath->mu);
  *energy_error = 0;
  for (size_t i = 0; i < flocks; i++) {
    *energy_error = mori_worse(*energy_error, work.errors[i] / scale);
  }
  if (isnan(*energy_error)) {
    MORI_TRY(mori_terms_blame(ctx, work.model.terms, MORI_SPIN_TERMS));
  }
  if (!(*energy_error <= WORST_ENERGY_ERROR)) {
    return mori_fail(ctx, MORI_NUMERICAL,
                     "the energy strays by %.2g of the thermal one. Sample more often than %g, "
                     "which shortens the steps.",
                     *energy_error, run->track.sample);
  }
  return MORI_OK;
}
