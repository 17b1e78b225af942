/* The set of auxiliary operators: which are kept, in what order, and who lies below whom. */
#ifndef MORI_HEOM_HIERARCHY_H
#define MORI_HEOM_HIERARCHY_H

#include "core/memory.h"
#include "mori/heom.h"

#define MORI_NONE UINT32_MAX

/* One function phi of one bath. The last four fields are shared by its block. */
typedef struct mori_mode {
  uint32_t bath;
  uint32_t block;   /* the first function of its block */
  uint32_t partner; /* the other one, or MORI_NONE */
  double re, im;
  double damping, transfer; /* G[k][k] and G[partner][k] */
  double scale;             /* s_k of mori/heom.h */
  double strength;          /* the square of the rate at which it couples neighbouring depths */
  double decay, frequency;  /* of the slowest eigenvalue of G */
} mori_mode;

/* A count that is not zero, and the operator that has one less of it. */
typedef struct mori_occupation {
  uint32_t mode, count, below;
} mori_occupation;

/* Operators are ordered by depth and then lexically, so that neighbours of neighbours lie close.
 * Operator i has the occupations first[i] to first[i + 1], in order of mode. */
typedef struct mori_hierarchy {
  size_t mode_count, size, depth;
  mori_mode *modes;
  size_t *first;
  mori_occupation *occupations;
  double frontier;
} mori_hierarchy;

/* Chooses the operators for `modes`, which are already set. The memory that each will take later,
 * `bytes_each`, limits their number. Release the hierarchy on failure too. */
mori_status mori_hierarchy_build(mori_context *ctx, mori_hierarchy *hierarchy,
                                 const mori_heom_truncation *truncation, double bytes_each);
void mori_hierarchy_release(mori_context *ctx, mori_hierarchy *hierarchy);

/* Orders two operators like words, whose letters are their modes in increasing order. */
int mori_hierarchy_compare(const mori_hierarchy *hierarchy, size_t a, size_t b);

/* Makes room for `needed` items in a block that grows. */
mori_status mori_heom_reserve(mori_context *ctx, void *block_address, size_t *capacity,
                              size_t needed, size_t size);

#endif
