/* The hot loops of kernel regression.
 *
 * They work on strips: MORI_STRIP rows of a matrix, stored column after column. A tile is a square
 * piece of a strip. */
#ifndef MORI_KRR_TILES_H
#define MORI_KRR_TILES_H

#include "core/dispatch.h"
#include "mori/krr.h"

/* Three vectors of the widest build. */
#define MORI_STRIP ((size_t)3 * MORI_MAX_LANES)
#define MORI_TILE (MORI_STRIP * MORI_STRIP)

typedef struct mori_krr_tiles {
  /* The tile c -= a b^T, for strips of `depth` columns. Meanwhile a quarter as many columns are
   * fetched into the cache, from `next` on. */
  void (*subtract)(double *c, const double *a, const double *b, size_t depth, const double *next);
  /* The tile x = x l^-T, for a lower triangular tile l. */
  void (*solve)(double *x, const double *l);
  /* The kernel between the points of the strips a and b, of `width` coordinates: a tile. */
  void (*evaluate)(mori_krr_kind kind, size_t width, const double *a, const double *b, double *out);
  /* The kernel between the points of consecutive strips and the first point of the strip b. */
  void (*evaluate_one)(mori_krr_kind kind, size_t width, size_t strips, const double *a,
                       const double *b, double *out);
  /* The squared distances of the points of the strip a from the first point of the strip b. */
  void (*distances)(size_t width, const double *a, const double *b, double *out);
  /* Adds to `sums` the products of each row of a strip with the same row of another. */
  void (*dot_rows)(const double *a, const double *b, size_t depth, double *sums);
  /* out = (diag(scale) tile)^T. */
  void (*transpose)(const double *tile, const double *scale, double *out);
} mori_krr_tiles;

MORI_SIMD_DECLARE(mori_krr_tiles);

#endif
