/* Canonical starts. Momenta are drawn directly. Positions are guessed and then, unless the guess is
 * exact, relaxed by Hamiltonian Monte Carlo on the weight exp(-p^2 / 2 - beta V). */
#include <omp.h>
#include <string.h>

#include "chain/guess.h"
#include "chain/share.h"

/* Trajectories in a round. Rounds go on until the mean energy stops changing. */
constexpr int TRAJECTORIES = 6;
constexpr int MOST_ROUNDS = 60;
/* A draw for one particle, in updates of a site. */
constexpr double DRAW_WORK = 200.0;

/* What a round has done to one replica's beta V. */
typedef struct relaxation {
  double change, jitter; /* over the round; the mean square of that over a trajectory */
  int accepted;
} relaxation;

typedef struct sampler {
  mori_context *ctx;
  const mori_chain *chain;
  double beta;
  uint64_t seed;
  mori_chain_state state;
  mori_lattice lattice;
  mori_guess *guess;
  double *spare; /* for each thread */
  mori_bundle *bundles;
  relaxation *relaxed; /* for each replica */
  double *steps;       /* for each group */
  double duration;     /* the mean length of a trajectory */
  uint64_t round;
} sampler;

/* Each replica has a stream, and each use of it a stretch of its own. */
static mori_draws draws_for(const sampler *work, size_t replica, uint64_t use) {
  return (mori_draws){.ctx = work->ctx, .random = {work->seed, replica, use << 48}};
}

static void guess_positions(void *user, size_t replica) {
  const sampler *work = user;
  mori_draws draws = draws_for(work, replica, 0);
  mori_guess_draw(work->guess, &draws, work->state.q + replica * work->chain->particles,
                  work->spare + (size_t)omp_get_thread_num() * mori_guess_spare(work->guess));
}

static void draw_momenta(void *user, size_t replica) {
  const sampler *work = user;
  const mori_chain *chain = work->chain;
  const bool quadratic = chain->kinetic.kind == MORI_KINETIC_QUADRATIC;
  double *p = work->state.p + replica * chain->particles;
  mori_draws draws = draws_for(work, replica, 1);
  if (quadratic) {
    mori_random_normals(work->ctx, &draws.random, chain->particles, p);
  }
  for (size_t i = 0; i < chain->particles; i++) {
    const double mass = chain->masses[i];
    p[i] = quadratic
               ? p[i] * sqrt(mass / work->beta)
               : mori_draw_momentum(&draws, mori_inertia_of(chain->kinetic, mass), work->beta);
  }
}

/* One trajectory of a group, kept or not by Metropolis's rule. False if its steps were too long. */
static bool try_trajectory(sampler *work, size_t group, mori_draws *draws) {
  const mori_lattice *lattice = &work->lattice;
  const mori_bundle *bundle = &work->bundles[omp_get_thread_num()];
  const mori_splitting scheme = mori_splitting_of(MORI_SCHEME_RKN4);
  const size_t count = mori_group_size(lattice, work->state.replicas, group);
  const size_t particles = work->chain->particles, first = group * lattice->width;
  const double duration = work->duration * (0.5 + mori_draw(draws));
  const double steps = ceil(duration / work->steps[group]);
  mori_totals before[MORI_MAX_LANES], after[MORI_MAX_LANES];
  mori_random_normals(work->ctx, &draws->random, count * particles,
                      work->state.p + first * particles);
  mori_bundle_load(lattice, work->state, group, bundle);
  mori_chain_kernels_of(work->ctx)->measure(lattice, bundle, before);
  mori_bundle_advance(work->ctx, lattice, bundle, &scheme, duration / steps, (size_t)steps,
                      work->beta);
  mori_chain_kernels_of(work->ctx)->measure(lattice, bundle, after);
  bool accurate = true;
  for (size_t lane = 0; lane < count; lane++) {
    const double change = work->beta * (after[lane].potential - before[lane].potential);
    const double error = change + after[lane].kinetic - before[lane].kinetic;
    relaxation *relaxed = &work->relaxed[first + lane];
    accurate = accurate && fabs(error) < 1;
    if (log(mori_draw(draws)) < -error) {
      mori_lane_get(lattice, bundle->q, lane, work->state.q + (first + lane) * particles);
      relaxed->change += change;
      relaxed->jitter += change * change / TRAJECTORIES;
      relaxed->accepted++;
    }
  }
  return accurate;
}

static double longest_step(const sampler *work) {
  const double frequency = work->lattice.frequency * sqrt(fabs(work->beta));
  return fmin(2 / frequency, 2 * sqrt(work->guess->bond.variance));
}

static void relax_group(void *user, size_t group) {
  sampler *work = user;
  mori_draws draws = draws_for(work, group * work->lattice.width, 2 + work->round);
  for (int i = 0; i < TRAJECTORIES; i++) {
    if (!try_trajectory(work, group, &draws)) {
      work->steps[group] = fmax(work->steps[group] / 2, longest_step(work) / 64);
    }
  }
}

/* About a quarter period of the slowest vibration that the guess may have got wrong. Sound crosses
 * a bond in the time of that bond's thermal spread. */
static double slow_time(const sampler *work) {
  const mori_lattice *lattice = &work->lattice;
  const double spread = sqrt(work->guess->bond.variance), *k = lattice->curvatures;
  const double contacts = (double)lattice->contacts / (double)lattice->links;
  const double pinning = fabs(work->beta) * (k[MORI_ONSITE] + contacts * k[MORI_COUPLING]);
  double slow = pinning > 0 ? fmin(1.5 / sqrt(pinning), spread * (double)lattice->links) : 0;
  const double period = lattice->terms[MORI_BOND].period;
  if (period > 0) {
    /* Angles forget each other over a few (period / spread)^2 / 20 bonds. */
    slow = fmin(slow, period * period / (8 * spread));
  }
  return fmax(slow, 2 * spread);
}

/* Whether the last round moved every replica, and their mean energy by no more than chance. */
static bool settled(const sampler *work) {
  double change = 0, variance = 0;
  for (size_t r = 0; r < work->state.replicas; r++) {
    if (work->relaxed[r].accepted == 0) {
      return false;
    }
    change += work->relaxed[r].change;
    variance += 2 * work->relaxed[r].jitter;
  }
  return change * change <= 9 * variance;
}

static mori_status relax(mori_pool *pool, sampler *work) {
  mori_lattice *lattice = &work->lattice;
  MORI_TRY(mori_lattice_lay_out(pool, work->state, 1, lattice));
  const size_t groups = mori_lattice_groups(lattice, work->state.replicas);
  work->bundles = mori_bundles(pool, lattice, groups > 1 ? work->ctx->threads : 1);
  work->relaxed = mori_take(pool, work->state.replicas, sizeof *work->relaxed);
  work->steps = mori_take(pool, groups, sizeof *work->steps);
  if (pool->failed) {
    return MORI_NO_MEMORY;
  }
  for (size_t group = 0; group < groups; group++) {
    work->steps[group] = longest_step(work);
  }
  work->duration = slow_time(work);
  const double stages = 6 * work->duration / longest_step(work) + 20;
  for (work->round = 0; work->round < MOST_ROUNDS; work->round++) {
    memset(work->relaxed, 0, work->state.replicas * sizeof *work->relaxed);
    MORI_TRY(mori_share(work->ctx, "equilibrium", relax_group, work, groups,
                        TRAJECTORIES * stages * (double)lattice->size));
    if (work->round > 0 && settled(work)) {
      return MORI_OK;
    }
  }
  MORI_TRY(mori_terms_blame(work->ctx, lattice->terms, MORI_TERMS));
  return mori_fail(work->ctx, MORI_NUMERICAL,
                   "the chain does not settle into equilibrium at beta = %g: its energy still "
                   "drifts. Make sure that it is bounded below, lower the size of beta, or give a "
                   "start.",
                   work->beta);
}

static const char *unbounded_potential(const mori_chain *chain) {
  for (int term = 0; term < MORI_TERMS; term++) {
    const mori_potential *potential = mori_chain_potential(chain, term);
    if (potential->kind != MORI_POTENTIAL_NONE && mori_potential_period(potential) == 0) {
      return mori_term_names[term];
    }
  }
  return nullptr;
}

mori_status mori_chain_equilibrium(mori_context *ctx, const mori_chain *chain, double beta,
                                   uint64_t seed, mori_chain_state state) {
  MORI_TRY(mori_chain_check(ctx, chain));
  MORI_TRY(mori_beta_check(ctx, beta, chain->kinetic, unbounded_potential(chain)));
  MORI_TRY(mori_state_check(ctx, state));
  MORI_POOL(pool, ctx);
  sampler work = {.ctx = ctx, .chain = chain, .beta = beta, .seed = seed, .state = state};
  const double thermal = beta > 0 ? 1 / beta : 1, cost = DRAW_WORK * (double)chain->particles;
  MORI_TRY(mori_lattice_prepare(&pool, chain, (mori_chain_state){0}, 2 * thermal, &work.lattice));
  work.guess = mori_take_raw(&pool, 1, sizeof *work.guess);
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  MORI_TRY(mori_guess_prepare(ctx, &work.lattice, beta, work.guess));
  work.spare = mori_take(&pool, ctx->threads * mori_guess_spare(work.guess), sizeof *work.spare);
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  MORI_TRY(mori_share(ctx, "equilibrium", guess_positions, &work, state.replicas, cost));
  if (!work.guess->exact) {
    MORI_TRY(relax(&pool, &work));
  }
  return mori_share(ctx, "equilibrium", draw_momenta, &work, state.replicas, cost);
}
