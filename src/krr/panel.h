/* Matrices stored as strips, and their products, factors and solves.
 *
 * The layout is the one that the inner product loop reads, so nothing is ever repacked, and a
 * triangle takes half the room of a square. Rows and columns are padded to whole tiles. Work that
 * is cancelled returns early; the caller polls. */
#ifndef MORI_KRR_PANEL_H
#define MORI_KRR_PANEL_H

#include "core/memory.h"
#include "krr/tiles.h"

typedef struct mori_panel {
  double *data;
  size_t rows;    /* in use; there may be room for more */
  size_t columns; /* the room in each strip; 0 for a lower triangle */
} mori_panel;

static inline size_t mori_least(size_t a, size_t b) { return a < b ? a : b; }
static inline size_t mori_strips(size_t rows) { return (rows + MORI_STRIP - 1) / MORI_STRIP; }
static inline size_t mori_padded(size_t rows) { return mori_strips(rows) * MORI_STRIP; }

/* The numbers before a strip. */
static inline size_t mori_panel_offset(const mori_panel *panel, size_t strip) {
  return panel->columns ? strip * MORI_STRIP * panel->columns : strip * (strip + 1) / 2 * MORI_TILE;
}

static inline double *mori_tile(const mori_panel *panel, size_t strip, size_t tile) {
  return panel->data + mori_panel_offset(panel, strip) + tile * MORI_TILE;
}

static inline double *mori_entry(const mori_panel *panel, size_t row, size_t column) {
  return mori_tile(panel, row / MORI_STRIP, 0) + column * MORI_STRIP + row % MORI_STRIP;
}

/* The numbers that the rows in use take up. */
static inline size_t mori_panel_size(const mori_panel *panel) {
  return mori_panel_offset(panel, mori_strips(panel->rows));
}

/* A panel from the pool, not cleared. With no columns it is a triangle. */
mori_panel mori_panel_take(mori_pool *pool, size_t rows, size_t columns);

void mori_panel_clear(const mori_panel *panel);

/* Copies the first `columns` of a row to another panel's. */
void mori_panel_copy_row(const mori_panel *to, size_t to_row, const mori_panel *from,
                         size_t from_row, size_t columns);

/* Makes the padding of a triangle the identity's. */
void mori_panel_pad(const mori_panel *triangle);

/* sums[i] = the product of row i of a and of b, over columns [from, to). `sums` is padded. */
void mori_panel_dot_rows(const mori_context *ctx, const mori_panel *a, const mori_panel *b,
                         size_t from, size_t to, double *sums);

/* The triangle c -= a a^T, over the first `depth` columns of a. */
void mori_panel_subtract_square(const mori_context *ctx, const mori_panel *c, const mori_panel *a,
                                size_t depth);

/* x = x l^-T. The tiles before `from` are already solved, and those before `zeros` are zero. */
void mori_panel_solve(const mori_context *ctx, const mori_panel *x, const mori_panel *l,
                      size_t zeros, size_t from);

/* Overwrites a triangle by its Cholesky factor. MORI_NUMERICAL, with no message, means that row
 * *failed depends on those before it, to rounding. */
mori_status mori_panel_cholesky(mori_context *ctx, const mori_panel *a, size_t *failed);

/* y = l^-1 y and y = l^-T y, for a dense y with a row for each of l's. */
mori_status mori_panel_forward(mori_context *ctx, const mori_panel *l, size_t columns, double *y);
mori_status mori_panel_backward(mori_context *ctx, const mori_panel *l, size_t columns, double *y);

#endif
