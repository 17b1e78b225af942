#include "chain/model.h"

constexpr int MOST_PARTICLES = 100000000;

const char *const mori_term_names[MORI_TERMS] = {"the bond potential", "the on-site potential",
                                                 "the external potential", "the coupling"};

const mori_potential *mori_chain_potential(const mori_chain *chain, int term) {
  const mori_potential *all[MORI_TERMS] = {&chain->bond, &chain->onsite, &chain->external,
                                           &chain->coupling};
  return all[term];
}

static mori_status check_intruder(mori_context *ctx, const mori_chain *chain) {
  const bool outside = chain->every > 0;
  if (!chain->has_intruder && (outside || chain->external.kind != MORI_POTENTIAL_NONE)) {
    return mori_fail(ctx, MORI_INVALID, "`every` and an external potential need an intruder");
  }
  if (outside != (chain->coupling.kind != MORI_POTENTIAL_NONE)) {
    return mori_fail(ctx, MORI_INVALID,
                     "an intruder outside the chain needs both `every` and `coupling`");
  }
  if (chain->every >= chain->particles) {
    return mori_fail(ctx, MORI_INVALID,
                     "every = %zu couples the intruder to none of the %zu sites. Lower it.",
                     chain->every, chain->particles - 1);
  }
  if (chain->has_intruder &&
      (outside ? chain->intruder != chain->particles - 1 : chain->intruder >= chain->particles)) {
    return mori_fail(ctx, MORI_INVALID, "the intruder cannot be particle %zu of %zu",
                     chain->intruder + 1, chain->particles);
  }
  return MORI_OK;
}

mori_status mori_chain_check(mori_context *ctx, const mori_chain *chain) {
  if (chain->particles < 1 || chain->particles > MOST_PARTICLES || !chain->masses) {
    return mori_fail(ctx, MORI_INVALID, "a chain has 1 to %d particles with a mass each, not %zu",
                     MOST_PARTICLES, chain->particles);
  }
  for (size_t i = 0; i < chain->particles; i++) {
    if (!(chain->masses[i] > 0 && isnormal(chain->masses[i]))) {
      return mori_fail(ctx, MORI_INVALID, "particle %zu has the mass %g; it must be positive",
                       i + 1, chain->masses[i]);
    }
  }
  if ((unsigned)chain->ends > MORI_ENDS_PERIODIC || chain->bond.kind == MORI_POTENTIAL_NONE) {
    return mori_fail(ctx, MORI_INVALID,
                     "a chain needs a bond potential, and fixed, free or periodic ends");
  }
  for (int term = 0; term < MORI_TERMS; term++) {
    MORI_TRY(mori_potential_check(ctx, mori_chain_potential(chain, term), mori_term_names[term]));
  }
  MORI_TRY(mori_kinetic_check(ctx, chain->kinetic));
  return check_intruder(ctx, chain);
}

mori_status mori_state_check(mori_context *ctx, mori_chain_state state) {
  if (state.replicas < 1 || !state.q || !state.p) {
    return mori_fail(ctx, MORI_INVALID, "a state needs positions and momenta of 1 replica or more");
  }
  return MORI_OK;
}
