/* Choosing the scheme and the step that hold the energy at the least cost. */
#ifndef MORI_CHAIN_PLAN_H
#define MORI_CHAIN_PLAN_H

#include "chain/kernels.h"

typedef struct mori_plan {
  mori_scheme scheme;
  double steps; /* in a sample; a whole number */
} mori_plan;

/* What short trials have shown: with the step dt[s], scheme s had the energy error error[s]. */
typedef struct mori_trials {
  double dt[MORI_SCHEMES]; /* 0 for a scheme that the run rules out */
  double error[MORI_SCHEMES];
  double longest[MORI_SCHEMES]; /* the longest step that is safely stable */
} mori_trials;

/* The change in energy from `start` to `now`, relative to the size of its terms. */
static inline double mori_energy_error(const mori_totals *start, const mori_totals *now) {
  const double change = now->kinetic + now->potential - (start->kinetic + start->potential);
  return change == 0 ? 0 : fabs(change) / start->size;
}

/* Checks the run's own choices of scheme, order and tolerance. */
mori_status mori_plan_check(mori_context *ctx, const mori_chain *chain, const mori_chain_run *run);

/* The plan of a run that gives dt. Fails if the step is unstable or does not divide a sample. */
mori_status mori_plan_given(mori_context *ctx, const mori_lattice *lattice,
                            const mori_chain_run *run, mori_plan *plan);

/* Tries each scheme that the run allows for a few steps from `start`. */
mori_trials mori_plan_try(const mori_context *ctx, const mori_lattice *lattice,
                          const mori_chain_run *run, mori_chain_state start,
                          const mori_bundle *bundle);

/* The cheapest plan that would have had this error in the trials. */
mori_plan mori_plan_cheapest(const mori_trials *trials, double sample, double error);

#endif
