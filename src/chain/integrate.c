/* Runs of a chain: the replicas are shared among threads, and their energy is watched. */
#include <omp.h>

#include "chain/plan.h"
#include "chain/share.h"
#include "chain/track.h"

constexpr double DEFAULT_TOLERANCE = 1e-5;
constexpr double UNSTABLE_ERROR = 0.05;
/* The worst error of a whole run is some times that of a trial. */
constexpr double TRIAL_MARGIN = 3.0;
constexpr int MOST_ATTEMPTS = 10;
/* The first part of the work is held to less than the tolerance, so that a step that is too long
 * fails early. */
constexpr double EARLY_PART = 0.0625;
constexpr double EARLY_SHARE = 0.75;
/* Stages between two checks of the energy, each of which costs about two stages. */
constexpr int STAGES_PER_CHECK = 64;
constexpr int FEWEST_CHECKS = 16;

/* What is kept of one replica through a run. */
typedef struct ledger {
  mori_totals start;
  double worst, curvature, speeds;
} ledger;

typedef struct job {
  mori_context *ctx;
  const mori_chain_run *run;
  mori_chain_state start, end;
  mori_lattice lattice;
  mori_bundle *bundles;
  ledger *ledgers;
  size_t groups;
  double tolerance;
  /* Of the present attempt: */
  mori_splitting scheme;
  size_t steps, check_every;
  bool strict;
  atomic_bool failed;
} job;

static void record(const job *work, const mori_bundle *bundle, size_t group, size_t sample) {
  const mori_lattice *lattice = &work->lattice;
  const mori_chain_run *run = work->run;
  const mori_chain *chain = lattice->chain;
  const mori_inertia inertia = mori_inertia_of(chain->kinetic, chain->masses[run->watch]);
  const size_t watched = mori_lattice_row(lattice, run->watch) * lattice->width;
  for (size_t lane = 0; lane < mori_group_size(lattice, work->start.replicas, group); lane++) {
    const size_t replica = group * lattice->width + lane;
    const size_t snapshot = (replica * run->track.samples + sample) * chain->particles;
    mori_track_record(&run->track, replica, sample, inertia, bundle->q[watched + lane],
                      bundle->p[watched + lane]);
    if (run->q) {
      mori_lane_get(lattice, bundle->q, lane, run->q + snapshot);
    }
    if (run->p) {
      mori_lane_get(lattice, bundle->p, lane, run->p + snapshot);
    }
  }
}

static void check_energy(job *work, const mori_bundle *bundle, size_t group, size_t sample) {
  const mori_lattice *lattice = &work->lattice;
  const double done = (double)group + (double)sample / (double)work->run->track.samples;
  const bool early = work->strict && done < EARLY_PART * (double)work->groups;
  mori_totals now[MORI_MAX_LANES];
  mori_chain_kernels_of(work->ctx)->measure(lattice, bundle, now);
  for (size_t lane = 0; lane < mori_group_size(lattice, work->start.replicas, group); lane++) {
    ledger *replica = &work->ledgers[group * lattice->width + lane];
    if (sample == 0) {
      replica->start = now[lane];
    }
    const double error = mori_energy_error(&replica->start, &now[lane]);
    replica->worst = mori_worse(replica->worst, error);
    replica->curvature += now[lane].curvature;
    replica->speeds += now[lane].speeds;
    if (!(error <= (early ? EARLY_SHARE : 1) * work->tolerance)) {
      atomic_store(&work->failed, true);
    }
  }
}

/* Takes the samples from `first` up to `stop` of one group. */
static void advance_group(job *work, size_t group, size_t first, size_t stop) {
  const mori_lattice *lattice = &work->lattice;
  const mori_bundle *bundle = &work->bundles[omp_get_thread_num()];
  const mori_track *track = &work->run->track;
  mori_bundle_load(lattice, first == 0 ? work->start : work->end, group, bundle);
  for (size_t sample = first; sample < stop && !atomic_load(&work->failed); sample++) {
    if (sample > 0) {
      mori_bundle_advance(work->ctx, lattice, bundle, &work->scheme,
                          track->sample / (double)work->steps, work->steps, 1);
    }
    record(work, bundle, group, sample);
    if (sample % work->check_every == 0 || sample == track->samples - 1) {
      check_energy(work, bundle, group, sample);
    }
  }
  mori_bundle_store(lattice, bundle, group, work->end);
}

static size_t clamp_count(double count, size_t most) {
  return (size_t)fmax(1, fmin(count, (double)most));
}

/* Runs the plan to the end, or until the energy of some replica strays. */
static mori_status attempt(job *work, mori_plan plan, bool strict) {
  const size_t samples = work->run->track.samples, groups = work->groups;
  work->scheme = mori_splitting_of(plan.scheme);
  const double stages = plan.steps * work->scheme.stages + 1;
  const double sample_work = stages * (double)work->lattice.size;
  const double total = sample_work * (double)samples * (double)groups;
  MORI_TRY(mori_work_check(work->ctx, total));
  work->steps = (size_t)plan.steps;
  work->check_every = clamp_count(STAGES_PER_CHECK / stages, samples / FEWEST_CHECKS);
  work->strict = strict;
  atomic_store(&work->failed, false);
  for (size_t r = 0; r < work->start.replicas; r++) {
    work->ledgers[r] = (ledger){0};
  }

  const int threads = groups > 1 ? mori_threads_for(work->ctx, total) : 1;
  const size_t span = clamp_count(MORI_BATCH_WORK / sample_work, samples);
  const size_t batch =
      threads * clamp_count(MORI_BATCH_WORK / (sample_work * (double)span), groups);
  for (size_t from = 0; from < groups; from += batch) {
    const size_t to = from + batch < groups ? from + batch : groups;
    for (size_t first = 0; first < samples && !atomic_load(&work->failed); first += span) {
      const size_t stop = first + span < samples ? first + span : samples;
#pragma omp parallel for schedule(dynamic) num_threads(threads)
      for (size_t group = from; group < to; group++) {
        if (!atomic_load(&work->failed)) {
          advance_group(work, group, first, stop);
        }
      }
      const double done = (double)from + (double)((to - from) * stop) / (double)samples;
      MORI_TRY(mori_progress(work->ctx, "chain", done / (double)groups));
    }
  }
  return MORI_OK;
}

static double worst_error(const job *work) {
  double worst = 0;
  for (size_t r = 0; r < work->start.replicas; r++) {
    worst = mori_worse(worst, work->ledgers[r].worst);
  }
  return worst;
}

/* Shortens the step until the energy holds. The plans depend only on whether attempts fail, not on
 * which thread saw it first. */
static mori_status search(job *work, mori_plan *plan) {
  const mori_trials trials =
      mori_plan_try(work->ctx, &work->lattice, work->run, work->start, work->bundles);
  double aim = work->tolerance / TRIAL_MARGIN;
  for (int attempts = 0; attempts < MOST_ATTEMPTS; attempts++) {
    const mori_plan before = *plan;
    do {
      *plan = mori_plan_cheapest(&trials, work->run->track.sample, aim);
      aim /= 2;
    } while (plan->scheme == before.scheme && plan->steps == before.steps && isfinite(plan->steps));
    aim /= 1 + attempts;
    MORI_TRY(attempt(work, *plan, true));
    if (!atomic_load(&work->failed)) {
      return MORI_OK;
    }
    if (attempts > 0 && isnan(worst_error(work))) {
      MORI_TRY(mori_terms_blame(work->ctx, work->lattice.terms, MORI_TERMS));
    }
  }
  return mori_fail(work->ctx, MORI_NUMERICAL,
                   "the energy strays by %.2g even with dt = %.3g. Raise tol above %g or, if the "
                   "motion runs away, use a potential that is bounded below.",
                   worst_error(work), work->run->track.sample / plan->steps, work->tolerance);
}

static mori_status follow(job *work, mori_plan *plan) {
  const mori_chain_run *run = work->run;
  if (run->dt == 0) {
    return search(work, plan);
  }
  MORI_TRY(mori_plan_given(work->ctx, &work->lattice, run, plan));
  MORI_TRY(attempt(work, *plan, false));
  if (!atomic_load(&work->failed)) {
    return MORI_OK;
  }
  if (run->adapt) {
    return search(work, plan);
  }
  if (isnan(worst_error(work))) {
    MORI_TRY(mori_terms_blame(work->ctx, work->lattice.terms, MORI_TERMS));
  }
  return mori_fail(work->ctx, MORI_NUMERICAL,
                   "dt = %g is %s: the energy changes by more than %g of itself. Shorten dt, or "
                   "leave it out.",
                   run->dt, run->tolerance > 0 ? "too long for tol" : "unstable", work->tolerance);
}

static mori_status check_state(mori_context *ctx, const mori_chain *chain, mori_chain_state state) {
  MORI_TRY(mori_state_check(ctx, state));
  for (size_t i = 0; i < state.replicas * chain->particles; i++) {
    if (!isfinite(state.q[i]) || !isfinite(state.p[i])) {
      return mori_fail(ctx, MORI_INVALID,
                       "particle %zu of replica %zu has q = %g and p = %g; both must be finite",
                       i % chain->particles + 1, i / chain->particles + 1, state.q[i], state.p[i]);
    }
  }
  return MORI_OK;
}

static mori_status set_up(mori_pool *pool, const mori_chain *chain, job *work) {
  MORI_TRY(check_state(pool->ctx, chain, work->start));
  MORI_TRY(mori_lattice_prepare(pool, chain, work->start, 0, &work->lattice));
  MORI_TRY(mori_lattice_lay_out(pool, work->start, 0, &work->lattice));
  work->groups = mori_lattice_groups(&work->lattice, work->start.replicas);
  work->bundles = mori_bundles(pool, &work->lattice, work->groups > 1 ? pool->ctx->threads : 1);
  work->ledgers = mori_take(pool, work->start.replicas, sizeof *work->ledgers);
  return pool->failed ? MORI_NO_MEMORY : MORI_OK;
}

/* Fails unless the energy of each replica of the group is finite at the start. */
static mori_status measure_start(const job *work, size_t group, double *energy) {
  const mori_lattice *lattice = &work->lattice;
  mori_totals totals[MORI_MAX_LANES];
  mori_bundle_load(lattice, work->start, group, work->bundles);
  mori_chain_kernels_of(work->ctx)->measure(lattice, work->bundles, totals);
  for (size_t lane = 0; lane < mori_group_size(lattice, work->start.replicas, group); lane++) {
    energy[lane] = totals[lane].kinetic + totals[lane].potential;
    if (!isfinite(energy[lane])) {
      MORI_TRY(mori_terms_blame(work->ctx, lattice->terms, MORI_TERMS));
      return mori_fail(work->ctx, MORI_INVALID, "the energy of the state overflows. Rescale it.");
    }
  }
  return mori_poll(work->ctx);
}

mori_status mori_chain_energy(mori_context *ctx, const mori_chain *chain, mori_chain_state state,
                              double *energy) {
  MORI_POOL(pool, ctx);
  job work = {.ctx = ctx, .start = state};
  MORI_TRY(mori_chain_check(ctx, chain));
  MORI_TRY(set_up(&pool, chain, &work));
  for (size_t group = 0; group < work.groups; group++) {
    MORI_TRY(measure_start(&work, group, energy + group * work.lattice.width));
  }
  return MORI_OK;
}

mori_status mori_chain_integrate(mori_context *ctx, const mori_chain *chain,
                                 const mori_chain_run *run, mori_chain_state start,
                                 mori_chain_state end, mori_chain_report *report) {
  MORI_TRY(mori_chain_check(ctx, chain));
  MORI_TRY(mori_track_check(ctx, &run->track));
  MORI_TRY(mori_plan_check(ctx, chain, run));
  if (run->watch >= chain->particles) {
    return mori_fail(ctx, MORI_INVALID, "watch = %zu is past the last of the %zu particles",
                     run->watch + 1, chain->particles);
  }
  if (end.replicas != start.replicas || !end.q || !end.p || end.q == start.q || end.p == start.p) {
    return mori_fail(ctx, MORI_INVALID, "the end needs arrays of its own, as large as the start's");
  }
  MORI_POOL(pool, ctx);
  const double usual = run->dt > 0 && !run->adapt ? UNSTABLE_ERROR : DEFAULT_TOLERANCE;
  job work = {ctx, run, start, end, .tolerance = run->tolerance > 0 ? run->tolerance : usual};
  double energy[MORI_MAX_LANES];
  mori_plan plan = {0};
  MORI_TRY(set_up(&pool, chain, &work));
  MORI_TRY(measure_start(&work, 0, energy));
  MORI_TRY(follow(&work, &plan));

  double curvature = 0, speeds = 0;
  for (size_t r = 0; r < start.replicas; r++) {
    curvature += work.ledgers[r].curvature;
    speeds += work.ledgers[r].speeds;
  }
  *report = (mori_chain_report){run->track.sample / plan.steps, plan.scheme, worst_error(&work),
                                curvature / speeds};
  return MORI_OK;
}
