#include "krr/panel.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "core/linalg.h"

/* Tiles along each side of the block that stays in the second-level cache. */
constexpr size_t BLOCK = 8;
/* The most strips that a thread passes over one such block. */
constexpr size_t BAND = 20;
/* A pivot below this share of its diagonal element is rounding error. */
#define SINGULAR (16 * DBL_EPSILON)

typedef struct span {
  size_t from, to;
} span;

mori_panel mori_panel_take(mori_pool *pool, size_t rows, size_t columns) {
  mori_panel panel = {.rows = rows, .columns = columns};
  panel.data = mori_take_raw(pool, mori_panel_size(&panel), sizeof(double));
  return panel;
}

void mori_panel_clear(const mori_panel *panel) {
  memset(panel->data, 0, mori_panel_size(panel) * sizeof(double));
}

void mori_panel_copy_row(const mori_panel *to, size_t to_row, const mori_panel *from,
                         size_t from_row, size_t columns) {
  double *target = mori_entry(to, to_row, 0);
  const double *source = mori_entry(from, from_row, 0);
  for (size_t j = 0; j < columns; j++) {
    target[j * MORI_STRIP] = source[j * MORI_STRIP];
  }
}

void mori_panel_pad(const mori_panel *triangle) {
  const size_t size = mori_padded(triangle->rows);
  for (size_t i = triangle->rows; i < size; i++) {
    for (size_t j = 0; j < size; j++) {
      *mori_entry(triangle, i, j) = i == j;
    }
  }
}

void mori_panel_dot_rows(const mori_context *ctx, const mori_panel *a, const mori_panel *b,
                         size_t from, size_t to, double *sums) {
  const mori_krr_tiles *tiles = MORI_SIMD_PICK(ctx, mori_krr_tiles);
  memset(sums, 0, mori_padded(a->rows) * sizeof *sums);
#pragma omp parallel for num_threads(mori_threads_for(ctx, 2.0 * (double)(a->rows * (to - from))))
  for (size_t i = 0; i < a->rows; i += MORI_STRIP) {
    tiles->dot_rows(mori_entry(a, i, from), mori_entry(b, i, from), to - from, sums + i);
  }
}

/* c -= a b^T for some strips and tiles of c, over the columns `depth` of a and b. */
static void subtract_block(const mori_context *ctx, const mori_panel *c, const mori_panel *a,
                           const mori_panel *b, span strips, span across, span depth) {
  const mori_krr_tiles *tiles = MORI_SIMD_PICK(ctx, mori_krr_tiles);
  for (size_t k = depth.from; k < depth.to && !mori_cancelled(ctx); k += BLOCK * MORI_STRIP) {
    const size_t length = mori_least(BLOCK * MORI_STRIP, depth.to - k);
    for (size_t s = strips.from; s < strips.to; s++) {
      const size_t end = c->columns ? across.to : mori_least(across.to, s + 1);
      /* Half the tiles fetch the next strip of a, and the rest a strip of b's next columns. */
      const size_t turn = across.from + (s - strips.from) % (across.to - across.from);
      const double *next[2] = {mori_entry(a, mori_least(s + 1, strips.to - 1) * MORI_STRIP, k),
                               mori_entry(b, turn * MORI_STRIP, k + length)};
      for (size_t t = across.from; t < end; t++) {
        const size_t quarter = t - across.from;
        tiles->subtract(mori_tile(c, s, t), mori_entry(a, s * MORI_STRIP, k),
                        mori_entry(b, t * MORI_STRIP, k), length,
                        next[quarter / 4] + quarter % 4 * length * MORI_STRIP / 4);
      }
    }
  }
}

/* Solves some tiles of one strip, from which all earlier tiles have been subtracted. */
static void solve_strip(const mori_krr_tiles *tiles, const mori_panel *x, const mori_panel *l,
                        size_t strip, span across) {
  for (size_t t = across.from; t < across.to; t++) {
    tiles->subtract(mori_tile(x, strip, t), mori_tile(x, strip, across.from),
                    mori_tile(l, t, across.from), (t - across.from) * MORI_STRIP, l->data);
    tiles->solve(mori_tile(x, strip, t), mori_tile(l, t, t));
  }
}

static span block_at(size_t from, size_t length, size_t end) {
  return (span){from, mori_least(from + length, end)};
}

/* The height of the bands that share `strips` evenly among the threads. */
static size_t band_height(size_t strips, int threads) {
  const size_t round = BAND * (size_t)threads;
  const size_t bands = (strips / round + 1) * (size_t)threads;
  return strips / bands + (strips % bands != 0 || strips == 0);
}

static int threads_for_tiles(const mori_context *ctx, size_t products) {
  return mori_threads_for(ctx, 2.0 * MORI_STRIP * MORI_TILE * (double)products);
}

void mori_panel_subtract_square(const mori_context *ctx, const mori_panel *c, const mori_panel *a,
                                size_t depth) {
  const size_t strips = mori_strips(c->rows);
#pragma omp parallel for schedule(dynamic)                                                         \
    num_threads(threads_for_tiles(ctx, strips * strips * mori_strips(depth) / 2))
  for (size_t t = 0; t < strips; t += BLOCK) {
    subtract_block(ctx, c, a, a, (span){t, strips}, block_at(t, BLOCK, strips), (span){0, depth});
  }
}

void mori_panel_solve(const mori_context *ctx, const mori_panel *x, const mori_panel *l,
                      size_t zeros, size_t from) {
  const mori_krr_tiles *tiles = MORI_SIMD_PICK(ctx, mori_krr_tiles);
  const size_t strips = mori_strips(x->rows);
  const size_t end = mori_strips(l->rows);
  const int threads =
      threads_for_tiles(ctx, strips > 1 ? strips * (end - from) * (end - zeros) / 2 : 0);
  const size_t height = band_height(strips, threads);
#pragma omp parallel for schedule(dynamic) num_threads(threads)
  for (size_t first = 0; first < strips; first += height) {
    const span band = block_at(first, height, strips);
    for (size_t t = from; t < end && !mori_cancelled(ctx); t += BLOCK) {
      const span across = block_at(t, BLOCK, end);
      subtract_block(ctx, x, x, l, band, across, (span){zeros * MORI_STRIP, t * MORI_STRIP});
      for (size_t s = band.from; s < band.to; s++) {
        solve_strip(tiles, x, l, s, across);
      }
    }
  }
}

/* Factors a tile. Returns the first column whose pivot is rounding error, or MORI_STRIP. */
static size_t factor_tile(double *tile, const double *diagonal) {
  for (size_t j = 0; j < MORI_STRIP; j++) {
    double *column = tile + j * MORI_STRIP;
    if (!(column[j] > SINGULAR * diagonal[j])) {
      return j;
    }
    const double root = sqrt(column[j]);
    for (size_t i = j; i < MORI_STRIP; i++) {
      column[i] /= root;
    }
    for (size_t k = j + 1; k < MORI_STRIP; k++) {
      for (size_t i = k; i < MORI_STRIP; i++) {
        tile[k * MORI_STRIP + i] -= column[i] * column[k];
      }
    }
  }
  return MORI_STRIP;
}

/* Factors a block on the diagonal. Returns the row that failed, or SIZE_MAX. */
static size_t factor_block(const mori_context *ctx, const mori_panel *a, span block) {
  const mori_krr_tiles *tiles = MORI_SIMD_PICK(ctx, mori_krr_tiles);
  const size_t first = block.from * MORI_STRIP;
  double diagonal[BLOCK * MORI_STRIP] = {0};
  for (size_t i = first; i < block.to * MORI_STRIP; i++) {
    diagonal[i - first] = *mori_entry(a, i, i);
  }
  subtract_block(ctx, a, a, a, block, block, (span){0, first});
  for (size_t s = block.from; s < block.to; s++) {
    const double *left = mori_tile(a, s, block.from);
    const size_t done = (s - block.from) * MORI_STRIP;
    solve_strip(tiles, a, a, s, (span){block.from, s});
    tiles->subtract(mori_tile(a, s, s), left, left, done, left);
    const size_t column = factor_tile(mori_tile(a, s, s), diagonal + done);
    if (column < MORI_STRIP) {
      return s * MORI_STRIP + column;
    }
  }
  return SIZE_MAX;
}

/* Factors a block on the diagonal and solves the strips below it. One thread starts on the block
 * while the others subtract earlier columns from those strips. */
static size_t factor_columns(const mori_context *ctx, const mori_panel *a, span block) {
  const mori_krr_tiles *tiles = MORI_SIMD_PICK(ctx, mori_krr_tiles);
  const size_t strips = mori_strips(a->rows);
  const int threads = threads_for_tiles(ctx, (strips - block.to) * BLOCK * block.to);
  const size_t height = band_height(strips - block.to, 2 * threads);
  size_t failed = SIZE_MAX;
#pragma omp parallel num_threads(threads)
  {
#pragma omp single nowait
    failed = factor_block(ctx, a, block);
#pragma omp for schedule(dynamic)
    for (size_t s = block.to; s < strips; s += height) {
      subtract_block(ctx, a, a, a, block_at(s, height, strips), block,
                     (span){0, block.from * MORI_STRIP});
    }
#pragma omp for
    for (size_t s = block.to; s < strips; s++) {
      solve_strip(tiles, a, a, s, block);
    }
  }
  return failed;
}

mori_status mori_panel_cholesky(mori_context *ctx, const mori_panel *a, size_t *failed) {
  const size_t strips = mori_strips(a->rows);
  for (size_t t = 0; t < strips; t += BLOCK) {
    const span block = block_at(t, BLOCK, strips);
    *failed = factor_columns(ctx, a, block);
    const double done = (double)block.to / (double)strips;
    MORI_TRY(
        mori_progress(ctx, "factorising", *failed == SIZE_MAX ? done * done * (3 - 2 * done) : 1));
    if (*failed != SIZE_MAX) {
      return MORI_NUMERICAL;
    }
  }
  return MORI_OK;
}

/* To BLAS, a strip is a matrix in column order, and y is the transpose of one. */

mori_status mori_panel_forward(mori_context *ctx, const mori_panel *l, size_t columns, double *y) {
  const int m = (int)columns;
  mori_threads_for(ctx, (double)(MORI_STRIP * l->rows * columns));
  for (size_t i = 0; i < l->rows; i += MORI_STRIP) {
    const int height = (int)mori_least(MORI_STRIP, l->rows - i);
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, m, height, (int)i, -1, y, m,
                mori_entry(l, i, 0), MORI_STRIP, 1, y + i * columns, m);
    cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, m, height, 1,
                mori_entry(l, i, i), MORI_STRIP, y + i * columns, m);
    MORI_TRY(mori_poll(ctx));
  }
  return MORI_OK;
}

mori_status mori_panel_backward(mori_context *ctx, const mori_panel *l, size_t columns, double *y) {
  const int m = (int)columns;
  mori_threads_for(ctx, (double)(MORI_STRIP * l->rows * columns));
  for (size_t strip = mori_strips(l->rows); strip-- > 0;) {
    const size_t i = strip * MORI_STRIP;
    const int height = (int)mori_least(MORI_STRIP, l->rows - i);
    cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasNoTrans, CblasNonUnit, m, height, 1,
                mori_entry(l, i, i), MORI_STRIP, y + i * columns, m);
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, m, (int)i, height, -1, y + i * columns,
                m, mori_entry(l, i, 0), MORI_STRIP, 1, y, m);
    MORI_TRY(mori_poll(ctx));
  }
  return MORI_OK;
}
