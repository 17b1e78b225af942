/* A chain laid out for the vector unit.
 *
 * Row 0 and the row after the last link stand for the walls, or for the far end of a ring; an
 * intruder outside the chain has the row after that. A row holds one replica, so that a vector
 * runs along the chain, or one replica in each lane. Elements that are no particle have no speed.
 */
#ifndef MORI_CHAIN_LATTICE_H
#define MORI_CHAIN_LATTICE_H

#include "chain/model.h"
#include "chain/scheme.h"
#include "core/dispatch.h"

/* The parameters of so many elements in a row. Equal neighbours share a block. */
constexpr int MORI_BLOCK = 32;
typedef struct mori_block {
  double scale[MORI_BLOCK], speed[MORI_BLOCK]; /* of each element's mori_inertia */
  int64_t bond[MORI_BLOCK]; /* all ones if a bond joins it to the next row, or 0 */
  int64_t site[MORI_BLOCK]; /* all ones if the on-site potential acts on it, or 0 */
} mori_block;

typedef struct mori_lattice {
  const mori_chain *chain;
  mori_term terms[MORI_TERMS];
  double curvatures[MORI_TERMS]; /* the largest at the start */
  mori_form kinetic;
  double frequency; /* a bound on that of the fastest vibration at the start */
  size_t links;     /* the particles in the chain itself */
  size_t contacts;  /* those coupled to an intruder outside it */
  size_t width;     /* replicas in a row */
  size_t size;      /* elements, a multiple of MORI_BLOCK */
  const mori_block **blocks;
} mori_lattice;

/* One thread's copy of `width` replicas. */
typedef struct mori_bundle {
  double *q, *p;
  double *gaps; /* room for Q - q at the contacts */
} mori_bundle;

/* Sums over one replica. */
typedef struct mori_totals {
  double kinetic, potential;
  double size;      /* of the terms of the energy, which errors are measured against */
  double curvature; /* of K'' */
  double speeds;    /* of K'^2 */
} mori_totals;

/* Prepares the terms for a motion that starts from `state` or, if its arrays are nullptr, from the
 * origin, and has at least `energy` to spend on any one of them. */
mori_status mori_lattice_prepare(mori_pool *pool, const mori_chain *chain, mori_chain_state state,
                                 double energy, mori_lattice *lattice);

/* Lays out a prepared lattice for the replicas of `state`. `mass` replaces the chain's own kinetic
 * energy by p^2 / 2 mass, unless it is 0. */
mori_status mori_lattice_lay_out(mori_pool *pool, mori_chain_state state, double mass,
                                 mori_lattice *lattice);

/* A bundle for each of so many threads, or nullptr. */
mori_bundle *mori_bundles(mori_pool *pool, const mori_lattice *lattice, int threads);

static inline size_t mori_lattice_row(const mori_lattice *lattice, size_t particle) {
  return particle < lattice->links ? particle + 1 : lattice->links + 2;
}

/* Replicas are taken a row's width at a time. */
static inline size_t mori_lattice_groups(const mori_lattice *lattice, size_t replicas) {
  return (replicas + lattice->width - 1) / lattice->width;
}

static inline size_t mori_group_size(const mori_lattice *lattice, size_t replicas, size_t group) {
  const size_t left = replicas - group * lattice->width;
  return left < lattice->width ? left : lattice->width;
}

/* Copy one replica's positions or momenta into and out of a lane of a bundle's array. */
void mori_lane_set(const mori_lattice *lattice, double *rows, size_t lane, const double *from);
void mori_lane_get(const mori_lattice *lattice, const double *rows, size_t lane, double *to);

/* Copy a group of replicas. Lanes to spare repeat the last replica. */
void mori_bundle_load(const mori_lattice *lattice, mori_chain_state state, size_t group,
                      const mori_bundle *bundle);
void mori_bundle_store(const mori_lattice *lattice, const mori_bundle *bundle, size_t group,
                       mori_chain_state state);

/* Takes steps of `dt` with the forces multiplied by `strength`. Gives up if cancelled. */
void mori_bundle_advance(const mori_context *ctx, const mori_lattice *lattice,
                         const mori_bundle *bundle, const mori_splitting *scheme, double dt,
                         size_t steps, double strength);

#endif
