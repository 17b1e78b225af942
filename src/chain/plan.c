#include "chain/plan.h"

constexpr int TRIAL_STEPS = 6;
constexpr int MOST_TRIAL_GROUPS = 4;
/* A trial with a larger error than this says little about shorter steps, and is repeated. */
constexpr double ASYMPTOTIC_ERROR = 1e-3;
constexpr int MOST_REPEATS = 8;
constexpr double ROUNDING_ERROR = 1e-12;

static bool allows(const mori_chain *chain, const mori_chain_run *run, mori_scheme scheme) {
  const mori_splitting splitting = mori_splitting_of(scheme);
  const bool quadratic = chain->kinetic.kind == MORI_KINETIC_QUADRATIC;
  if (run->scheme != MORI_SCHEME_ANY && !run->adapt) {
    return scheme == run->scheme;
  }
  /* Where the schemes for a quadratic kinetic energy apply, they beat their general twins. */
  const bool twin = scheme == MORI_SCHEME_BLANES_MOAN4 || scheme == MORI_SCHEME_BLANES_MOAN6;
  return (run->order == 0 || run->order == splitting.order) &&
         !(quadratic ? twin : splitting.quadratic_only);
}

mori_status mori_plan_check(mori_context *ctx, const mori_chain *chain, const mori_chain_run *run) {
  if ((unsigned)run->scheme >= MORI_SCHEMES) {
    return mori_fail(ctx, MORI_INVALID, "%d is no scheme", (int)run->scheme);
  }
  if (run->order != 0 && run->order != 2 && run->order != 4 && run->order != 6) {
    return mori_fail(ctx, MORI_INVALID, "the schemes are of order 2, 4 and 6, not %d", run->order);
  }
  if (run->scheme != MORI_SCHEME_ANY && mori_splitting_of(run->scheme).quadratic_only &&
      chain->kinetic.kind != MORI_KINETIC_QUADRATIC) {
    return mori_fail(ctx, MORI_INVALID,
                     "the rkn schemes need a quadratic kinetic energy. Use blanes_moan4 or "
                     "blanes_moan6.");
  }
  if (!(run->dt >= 0 && isfinite(run->dt))) {
    return mori_fail(ctx, MORI_INVALID, "dt = %g must be positive", run->dt);
  }
  if (run->tolerance != 0 && !(run->tolerance >= ROUNDING_ERROR && run->tolerance < 1)) {
    return mori_fail(ctx, MORI_INVALID,
                     "tol = %g is a relative error in energy; it must lie between %g and 1",
                     run->tolerance, ROUNDING_ERROR);
  }
  return MORI_OK;
}

/* With dt given and no order, a scheme of order 4 is taken: the more accurate one, which is later.
 */
static mori_scheme scheme_for_given_step(const mori_chain *chain, mori_chain_run run) {
  mori_scheme chosen = run.scheme;
  run.order = run.order ? run.order : 4;
  for (int s = MORI_SCHEME_VERLET; run.scheme == MORI_SCHEME_ANY && s < MORI_SCHEMES; s++) {
    chosen = allows(chain, &run, s) ? (mori_scheme)s : chosen;
  }
  return chosen;
}

mori_status mori_plan_given(mori_context *ctx, const mori_lattice *lattice,
                            const mori_chain_run *run, mori_plan *plan) {
  const double sample = run->track.sample, steps = sample / run->dt;
  *plan = (mori_plan){scheme_for_given_step(lattice->chain, *run), round(steps)};
  const mori_splitting scheme = mori_splitting_of(plan->scheme);
  const double longest = mori_splitting_limit(&scheme) / lattice->frequency;
  if (run->dt > longest && !run->adapt) {
    return mori_fail(ctx, MORI_INVALID,
                     "dt = %g is unstable: the fastest vibration, of frequency %.3g, needs a step "
                     "below %.3g in this scheme. Shorten dt, or leave it out.",
                     run->dt, lattice->frequency, longest);
  }
  if (!(fabs(steps - plan->steps) <= 1e-9 * plan->steps)) {
    return mori_fail(ctx, MORI_INVALID,
                     "sample = %g is no whole number of steps of dt = %g. Use dt = sample / %.0f.",
                     sample, run->dt, ceil(steps));
  }
  return MORI_OK;
}

/* The largest error in a few steps of one group; infinite if the motion breaks down. */
static double try_group(const mori_context *ctx, const mori_lattice *lattice,
                        const mori_bundle *bundle, const mori_splitting *scheme, double dt) {
  mori_totals start[MORI_MAX_LANES], now[MORI_MAX_LANES];
  mori_chain_kernels_of(ctx)->measure(lattice, bundle, start);
  double worst = 0;
  for (int step = 0; step < TRIAL_STEPS; step++) {
    mori_bundle_advance(ctx, lattice, bundle, scheme, dt, 1, 1);
    mori_chain_kernels_of(ctx)->measure(lattice, bundle, now);
    for (size_t lane = 0; lane < lattice->width; lane++) {
      const double error = mori_energy_error(&start[lane], &now[lane]);
      worst = isnan(error) ? INFINITY : fmax(worst, error);
    }
  }
  return worst;
}

mori_trials mori_plan_try(const mori_context *ctx, const mori_lattice *lattice,
                          const mori_chain_run *run, mori_chain_state start,
                          const mori_bundle *bundle) {
  const size_t groups = 1 + mori_lattice_groups(lattice, start.replicas) / 16;
  mori_trials trials = {0};
  for (int s = MORI_SCHEME_VERLET; s < MORI_SCHEMES; s++) {
    if (!allows(lattice->chain, run, s)) {
      continue;
    }
    const mori_splitting scheme = mori_splitting_of(s);
    trials.longest[s] = 0.95 * mori_splitting_limit(&scheme) / lattice->frequency;
    double dt = fmin(run->track.sample, trials.longest[s] * scheme.order / 8);
    for (int repeat = 0; repeat < MOST_REPEATS; repeat++, dt /= 4) {
      double worst = 0;
      for (size_t group = 0; group < groups && group < MOST_TRIAL_GROUPS; group++) {
        mori_bundle_load(lattice, start, group, bundle);
        worst = fmax(worst, try_group(ctx, lattice, bundle, &scheme, dt));
      }
      trials.dt[s] = dt;
      trials.error[s] = fmin(fmax(worst, 1e-16), 1);
      if (worst < ASYMPTOTIC_ERROR) {
        break;
      }
    }
  }
  return trials;
}

mori_plan mori_plan_cheapest(const mori_trials *trials, double sample, double error) {
  mori_plan best = {MORI_SCHEME_VERLET, INFINITY};
  double least = INFINITY;
  for (int s = MORI_SCHEME_VERLET; s < MORI_SCHEMES; s++) {
    if (trials->dt[s] > 0) {
      const mori_splitting scheme = mori_splitting_of(s);
      const double dt = trials->dt[s] * pow(error / trials->error[s], 1.0 / scheme.order);
      const double steps = fmax(1, ceil(sample / fmin(dt, trials->longest[s])));
      if (steps * scheme.stages < least) {
        least = steps * scheme.stages;
        best = (mori_plan){s, steps};
      }
    }
  }
  return best;
}
