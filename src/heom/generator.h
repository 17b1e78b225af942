/* The generator of the hierarchy, laid out for vector arithmetic across auxiliary operators.
 *
 * A tile is as many consecutive operators as a vector has lanes, a panel is a few tiles, and a
 * vector of the hierarchy is x[panel][element][tile][lane]. The generator is a damping, one sparse
 * matrix that acts within every operator, and links. A link permutes the lanes of another tile and
 * weighs them, so nothing is gathered from scattered addresses. Links that go through the same map
 * are summed before it. */
#ifndef MORI_HEOM_GENERATOR_H
#define MORI_HEOM_GENERATOR_H

#include "heom/hierarchy.h"
#include "heom/superoperator.h"

/* The tiles of a panel, which share each entry of a sparse matrix. Small hierarchies have fewer. */
enum { MORI_WIDE_PANEL = 8, MORI_NARROW_PANEL = 2 };

/* What links go through: -i [Q, .] or {Q, .} of a bath, or the identity. It is stored by columns,
 * and only those that are not empty, so a projector costs a row and a column of rho. */
typedef struct mori_map {
  mori_sparse transpose; /* row i is the i-th of those columns */
  uint32_t *source;      /* the offset of that column in a panel */
} mori_map;

/* The links of one panel through one map, tile after tile. */
typedef struct mori_bundle {
  uint32_t map;
  uint32_t links[MORI_WIDE_PANEL];
} mori_bundle;

typedef struct mori_panel {
  size_t first_bundle, first_link;
} mori_panel;

typedef struct mori_links {
  mori_panel *panels; /* with one more, past the end */
  mori_bundle *bundles;
  size_t *source; /* the offset of the tile that a link reads */
  double *weight; /* [link][lane]; the lowest bits of each weight name the lane that it reads */
} mori_links;

typedef struct mori_generator {
  size_t lanes, elements;
  size_t tiles, width; /* of a panel: width = tiles * lanes operators */
  size_t panel_count;
  uint32_t *order;   /* in which to visit the panels */
  size_t length;     /* of a vector */
  double *damping;   /* by operator */
  mori_sparse local; /* part 0 is constant, and part d + 1 is multiplied by drive d */
  size_t map_count;
  mori_map *maps;
  mori_links links;
} mori_generator;

/* Where the first element of an operator lies in a vector. The others follow `width` apart. */
static inline size_t mori_operator_offset(const mori_generator *generator, size_t index) {
  const size_t within = index & (generator->width - 1);
  return (index - within) * generator->elements + within;
}

enum { MORI_IDENTITY_MAP };
static inline uint32_t mori_commutator_map(uint32_t bath) { return 2 * bath + 1; }
static inline uint32_t mori_anticommutator_map(uint32_t bath) { return 2 * bath + 2; }

/* Fills a generator whose `lanes` is set. All but its links belong to the pool. */
mori_status mori_generator_build(mori_pool *pool, const mori_heom_system *system,
                                 const mori_hierarchy *hierarchy, mori_generator *generator);

/* The vector operations that a product spends on these panels. */
double mori_generator_work(const mori_generator *generator, size_t first, size_t count);

/* Release the links on failure too. */
mori_status mori_links_build(mori_context *ctx, const mori_hierarchy *hierarchy,
                             mori_generator *generator);
void mori_links_release(mori_context *ctx, mori_links *links);

#endif
