#include "chain/lattice.h"

#include <string.h>

#include "chain/kernels.h"

/* Up to this length a chain stays in the nearest cache with a replica in every lane. */
constexpr int SHORT_CHAIN = 256;
constexpr int PAGE_DOUBLES = 512;

static bool is_intruder(const mori_chain *chain, size_t particle) {
  return chain->has_intruder && particle == chain->intruder;
}

static void cover_replica(const mori_lattice *lattice, const double *q, mori_interval *spans) {
  const mori_chain *chain = lattice->chain;
  const size_t last = lattice->links - 1;
  for (size_t i = 0; i < chain->particles; i++) {
    mori_interval_cover(&spans[is_intruder(chain, i) ? MORI_EXTERNAL : MORI_ONSITE], q[i]);
  }
  for (size_t i = 0; i < last; i++) {
    mori_interval_cover(&spans[MORI_BOND], q[i + 1] - q[i]);
  }
  if (chain->ends == MORI_ENDS_FIXED) {
    mori_interval_cover(&spans[MORI_BOND], q[0]);
    mori_interval_cover(&spans[MORI_BOND], -q[last]);
  } else if (chain->ends == MORI_ENDS_PERIODIC) {
    mori_interval_cover(&spans[MORI_BOND], q[0] - q[last]);
  }
  for (size_t c = 1; c <= lattice->contacts; c++) {
    mori_interval_cover(&spans[MORI_COUPLING], q[chain->intruder] - q[c * chain->every - 1]);
  }
}

static bool any_is(const mori_chain *chain, mori_potential_kind kind) {
  return chain->bond.kind == kind || chain->onsite.kind == kind || chain->external.kind == kind ||
         chain->coupling.kind == kind;
}

/* The arguments that each term takes in `state`, with 0. */
static void find_spans(const mori_lattice *lattice, mori_chain_state state, mori_interval *spans) {
  memset(spans, 0, MORI_TERMS * sizeof *spans);
  bool matter = any_is(lattice->chain, MORI_POTENTIAL_FUNCTION);
  for (int term = 0; term < MORI_TERMS; term++) {
    const mori_potential *potential = mori_chain_potential(lattice->chain, term);
    matter = matter || potential->cubic != 0 || potential->quartic != 0;
  }
  for (size_t r = 0; matter && state.q && r < state.replicas; r++) {
    cover_replica(lattice, state.q + r * lattice->chain->particles, spans);
  }
}

/* Raises `most` to the largest energy that any one term has in `state`. */
static mori_status find_largest_term(mori_context *ctx, const mori_chain *chain,
                                     mori_chain_state state, const mori_interval *spans,
                                     double *most) {
  for (size_t i = 0; i < state.replicas * chain->particles; i++) {
    const double mass = chain->masses[i % chain->particles];
    *most = fmax(*most, mori_kinetic_energy(chain->kinetic, mass, state.p[i]));
  }
  for (int term = 0; term < MORI_TERMS; term++) {
    double rise;
    MORI_TRY(mori_potential_rise(ctx, mori_chain_potential(chain, term), spans[term], &rise));
    *most = fmax(*most, rise);
  }
  return MORI_OK;
}

mori_status mori_lattice_prepare(mori_pool *pool, const mori_chain *chain, mori_chain_state state,
                                 double energy, mori_lattice *lattice) {
  *lattice = (mori_lattice){.chain = chain, .links = chain->particles - (chain->every > 0)};
  lattice->contacts = chain->every > 0 ? lattice->links / chain->every : 0;
  mori_interval spans[MORI_TERMS] = {0};
  if (state.q && any_is(chain, MORI_POTENTIAL_FUNCTION)) {
    find_spans(lattice, state, spans);
    MORI_TRY(find_largest_term(pool->ctx, chain, state, spans, &energy));
  }
  const double reach = MORI_OUT_OF_REACH * (energy > 0 ? energy : 1);
  for (int term = 0; term < MORI_TERMS; term++) {
    MORI_TRY(mori_term_prepare(pool, mori_chain_potential(chain, term), mori_term_names[term],
                               spans[term], reach, &lattice->terms[term]));
  }
  return MORI_OK;
}

static mori_inertia inertia_of(const mori_chain *chain, size_t particle, double mass) {
  return mass > 0 ? mori_inertia_of((mori_kinetic){MORI_KINETIC_QUADRATIC, 0}, mass)
                  : mori_inertia_of(chain->kinetic, chain->masses[particle]);
}

/* By Gershgorin's theorem on the linearised equations of motion. */
static double bound_frequency(const mori_lattice *lattice, double mass) {
  const mori_chain *chain = lattice->chain;
  const double *k = lattice->curvatures;
  const double bonds = (lattice->links > 1 ? 4 : 2) * k[MORI_BOND];
  double most = 0;
  for (size_t i = 0; i < chain->particles; i++) {
    double stiffness = k[is_intruder(chain, i) ? MORI_EXTERNAL : MORI_ONSITE];
    if (i == lattice->links) {
      stiffness += 2 * (double)lattice->contacts * k[MORI_COUPLING];
    } else {
      stiffness += bonds + 2 * k[MORI_COUPLING];
    }
    const double square = stiffness / (mass > 0 ? mass : chain->masses[i]);
    most = square > most ? square : most;
  }
  return sqrt(most);
}

static void describe_block(const mori_lattice *lattice, size_t first, double mass,
                           mori_block *block) {
  const mori_chain *chain = lattice->chain;
  const size_t links = lattice->links, open = chain->ends == MORI_ENDS_FREE;
  for (size_t i = 0; i < MORI_BLOCK; i++) {
    const size_t row = (first + i) / lattice->width;
    const bool link = row >= 1 && row <= links, outside = chain->every > 0 && row == links + 2;
    const mori_inertia inertia = link || outside ? inertia_of(chain, link ? row - 1 : links, mass)
                                                 : (mori_inertia){.scale = 1};
    block->scale[i] = inertia.scale;
    block->speed[i] = inertia.speed;
    block->bond[i] = row >= open && row <= links - open ? -1 : 0;
    block->site[i] = link && !is_intruder(chain, row - 1) ? -1 : 0;
  }
}

static bool same_block(const mori_block *a, const mori_block *b) {
  bool same = true;
  for (size_t i = 0; i < MORI_BLOCK; i++) {
    same &= a->scale[i] == b->scale[i] && a->speed[i] == b->speed[i] && a->bond[i] == b->bond[i] &&
            a->site[i] == b->site[i];
  }
  return same;
}

mori_status mori_lattice_lay_out(mori_pool *pool, mori_chain_state state, double mass,
                                 mori_lattice *lattice) {
  mori_interval spans[MORI_TERMS];
  find_spans(lattice, state, spans);
  for (int term = 0; term < MORI_TERMS; term++) {
    lattice->curvatures[term] = mori_term_curvature(pool->ctx, &lattice->terms[term], spans[term]);
  }
  lattice->frequency = bound_frequency(lattice, mass);
  lattice->kinetic = inertia_of(lattice->chain, 0, mass).form;

  const size_t lanes = mori_chain_kernels_of(pool->ctx)->lanes;
  const bool across = lattice->links <= SHORT_CHAIN || lattice->contacts > 0;
  lattice->width = across && state.replicas >= 2 * lanes ? lanes : 1;
  const size_t count = ((lattice->links + 3) * lattice->width + MORI_BLOCK - 1) / MORI_BLOCK;
  lattice->size = count * MORI_BLOCK;
  lattice->blocks = mori_take_raw(pool, count, sizeof(const mori_block *));
  mori_block *next = mori_take_raw(pool, count, sizeof *next);
  if (pool->failed) {
    return MORI_NO_MEMORY;
  }
  for (size_t b = 0; b < count; b++) {
    describe_block(lattice, b * MORI_BLOCK, mass, next);
    lattice->blocks[b] = b > 0 && same_block(next, next - 1) ? next - 1 : next++;
  }
  return MORI_OK;
}

mori_bundle *mori_bundles(mori_pool *pool, const mori_lattice *lattice, int threads) {
  /* Half a page between q and p keeps the CPU from taking their addresses for equal. */
  const size_t pages = (lattice->size + MORI_MAX_LANES + PAGE_DOUBLES - 1) / PAGE_DOUBLES;
  const size_t stride = pages * PAGE_DOUBLES + PAGE_DOUBLES / 2;
  mori_bundle *bundles = mori_take(pool, (size_t)threads, sizeof *bundles);
  for (int t = 0; t < threads; t++) {
    double *rows = mori_take(pool, 2 * stride, sizeof *rows);
    double *gaps = mori_take(pool, lattice->contacts * lattice->width + MORI_BLOCK, sizeof *gaps);
    if (pool->failed) {
      return nullptr;
    }
    bundles[t] = (mori_bundle){rows, rows + stride, gaps};
  }
  return bundles;
}

void mori_lane_set(const mori_lattice *lattice, double *rows, size_t lane, const double *from) {
  for (size_t i = 0; i < lattice->chain->particles; i++) {
    rows[mori_lattice_row(lattice, i) * lattice->width + lane] = from[i];
  }
}

void mori_lane_get(const mori_lattice *lattice, const double *rows, size_t lane, double *to) {
  for (size_t i = 0; i < lattice->chain->particles; i++) {
    to[i] = rows[mori_lattice_row(lattice, i) * lattice->width + lane];
  }
}

void mori_bundle_load(const mori_lattice *lattice, mori_chain_state state, size_t group,
                      const mori_bundle *bundle) {
  const size_t count = mori_group_size(lattice, state.replicas, group);
  memset(bundle->q, 0, lattice->size * sizeof *bundle->q);
  memset(bundle->p, 0, lattice->size * sizeof *bundle->p);
  for (size_t lane = 0; lane < lattice->width; lane++) {
    const size_t replica = group * lattice->width + (lane < count ? lane : count - 1);
    mori_lane_set(lattice, bundle->q, lane, state.q + replica * lattice->chain->particles);
    mori_lane_set(lattice, bundle->p, lane, state.p + replica * lattice->chain->particles);
  }
}

void mori_bundle_store(const mori_lattice *lattice, const mori_bundle *bundle, size_t group,
                       mori_chain_state state) {
  for (size_t lane = 0; lane < mori_group_size(lattice, state.replicas, group); lane++) {
    const size_t first = (group * lattice->width + lane) * lattice->chain->particles;
    mori_lane_get(lattice, bundle->q, lane, state.q + first);
    mori_lane_get(lattice, bundle->p, lane, state.p + first);
  }
}

void mori_bundle_advance(const mori_context *ctx, const mori_lattice *lattice,
                         const mori_bundle *bundle, const mori_splitting *scheme, double dt,
                         size_t steps, double strength) {
  const mori_chain_kernels *kernels = mori_chain_kernels_of(ctx);
  const double push = strength * dt;
  for (size_t step = 0; step < steps && !mori_cancelled(ctx); step++) {
    /* The kick that ends a step is merged with the one that starts the next. */
    kernels->stage(lattice, bundle, (step > 0 ? 2 : 1) * scheme->kicks[0] * push,
                   scheme->drifts[0] * dt);
    for (int i = 1; i < scheme->stages; i++) {
      kernels->stage(lattice, bundle, scheme->kicks[i] * push, scheme->drifts[i] * dt);
    }
  }
  kernels->stage(lattice, bundle, scheme->kicks[0] * push, 0);
}
