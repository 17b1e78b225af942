/* The features of rows, a chunk at a time, and the normal equations that they add up to. */
#include <math.h>
#include <string.h>

#include "core/linalg.h"
#include "krr/system.h"

mori_krr_chunk mori_krr_take_chunk(mori_pool *pool, const mori_krr *krr, size_t rows,
                                   size_t centres) {
  mori_krr_chunk chunk;
  chunk.points = mori_krr_take_points(pool, &krr->space, rows);
  chunk.features = mori_panel_take(pool, rows, mori_padded(centres));
  chunk.squares = mori_take_raw(pool, mori_padded(rows), sizeof(double));
  return chunk;
}

mori_krr_rows mori_krr_chunk_rows(const mori_krr *krr, const double *x, size_t first, size_t end) {
  const size_t inputs = krr->space.kernel.inputs;
  return (mori_krr_rows){x + first * inputs, mori_least(MORI_KRR_CHUNK, end - first), inputs,
                         nullptr};
}

mori_status mori_krr_features(mori_context *ctx, const mori_krr *krr, mori_krr_rows rows,
                              mori_krr_chunk *chunk) {
  mori_krr_embed(&krr->space, rows, &chunk->points);
  mori_krr_fill(ctx, &krr->space, &chunk->points, &krr->points, 0, &chunk->features);
  mori_panel_solve(ctx, &chunk->features, &krr->basis, 0, 0);
  mori_panel_dot_rows(ctx, &chunk->features, &chunk->features, 0, krr->basis.rows, chunk->squares);
  return mori_poll(ctx);
}

typedef struct accumulator {
  mori_krr_chunk chunk;
  mori_panel transposed; /* (W^1/2 F)^T */
  double *roots;         /* W^1/2, padded with zeros */
  double *targets;       /* W^1/2 y */
  double trace, explained;
} accumulator;

static void weigh(const mori_krr *krr, accumulator *sum, size_t first) {
  const size_t count = sum->chunk.points.rows;
  memset(sum->roots, 0, mori_padded(count) * sizeof(double));
  for (size_t i = 0; i < count; i++) {
    sum->roots[i] = sqrt(krr->weights[first + i]);
    for (size_t j = 0; j < krr->outputs; j++) {
      sum->targets[i * krr->outputs + j] = sum->roots[i] * krr->y[(first + i) * krr->outputs + j];
    }
    sum->trace += mori_krr_diagonal(&krr->space, &sum->chunk.points, i);
    sum->explained += sum->chunk.squares[i];
  }
}

static void add_chunk(const mori_context *ctx, const mori_krr *krr, const accumulator *sum,
                      const mori_krr_fold *fold) {
  const mori_krr_tiles *tiles = MORI_SIMD_PICK(ctx, mori_krr_tiles);
  const size_t count = sum->chunk.points.rows;
  const size_t rank = krr->model.count;
  const int outputs = (int)krr->outputs;
#pragma omp parallel for num_threads(mori_threads_for(ctx, 8.0 * (double)(count * rank)))
  for (size_t t = 0; t < mori_strips(rank); t++) {
    for (size_t s = 0; s < mori_strips(count); s++) {
      tiles->transpose(mori_tile(&sum->chunk.features, s, t), sum->roots + s * MORI_STRIP,
                       mori_tile(&sum->transposed, t, s));
    }
  }
  for (size_t i = 0; i < rank; i += MORI_STRIP) {
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, outputs, MORI_STRIP, (int)count, 1,
                sum->targets, outputs, mori_entry(&sum->transposed, i, 0), MORI_STRIP, 1,
                fold->moments + i * krr->outputs, outputs);
  }
  mori_panel_subtract_square(ctx, &fold->minus_gram, &sum->transposed, count);
}

static mori_status take_folds(mori_krr *krr, size_t folds) {
  const size_t rank = krr->model.count;
  krr->normal = mori_panel_take(&krr->pool, rank, 0);
  krr->folds = mori_take(&krr->pool, folds, sizeof *krr->folds);
  for (size_t f = 0; f < folds && !krr->pool.failed; f++) {
    krr->folds[f].minus_gram = krr->normal;
    krr->folds[f].minus_gram.data =
        mori_take(&krr->pool, mori_panel_size(&krr->normal), sizeof(double));
    krr->folds[f].moments = mori_take(&krr->pool, mori_padded(rank) * krr->outputs, sizeof(double));
  }
  krr->fold_count = folds;
  return krr->pool.failed ? MORI_NO_MEMORY : MORI_OK;
}

mori_status mori_krr_accumulate(mori_context *ctx, mori_krr *krr, size_t folds,
                                const size_t *fold_rows) {
  MORI_TRY(take_folds(krr, folds));
  MORI_POOL(pool, ctx);
  const size_t room = mori_padded(mori_least(MORI_KRR_CHUNK, krr->rows));
  accumulator sum = {.chunk = mori_krr_take_chunk(&pool, krr, room, krr->model.count)};
  sum.transposed = mori_panel_take(&pool, krr->model.count, room);
  sum.roots = mori_take_raw(&pool, room, sizeof(double));
  sum.targets = mori_take_raw(&pool, room * krr->outputs, sizeof(double));
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  size_t first = 0;
  for (size_t f = 0; f < folds; f++) {
    const size_t end = first + fold_rows[f];
    while (first < end) {
      const mori_krr_rows rows = mori_krr_chunk_rows(krr, krr->x, first, end);
      MORI_TRY(mori_krr_features(ctx, krr, rows, &sum.chunk));
      weigh(krr, &sum, first);
      add_chunk(ctx, krr, &sum, &krr->folds[f]);
      first += rows.count;
      MORI_TRY(mori_progress(ctx, "fitting", (double)first / (double)krr->rows));
    }
  }
  krr->residual = fmax(1 - sum.explained / sum.trace, 0);
  return MORI_OK;
}

void mori_krr_assemble(mori_krr *krr, double ridge, size_t without_fold) {
  const size_t size = mori_panel_size(&krr->normal);
  const size_t moments = krr->model.count * krr->outputs;
  mori_panel_clear(&krr->normal);
  memset(krr->coefficients, 0, moments * sizeof(double));
  for (size_t f = 0; f < krr->fold_count; f++) {
    if (f == without_fold) {
      continue;
    }
#pragma omp simd
    for (size_t i = 0; i < size; i++) {
      krr->normal.data[i] -= krr->folds[f].minus_gram.data[i];
    }
    for (size_t i = 0; i < moments; i++) {
      krr->coefficients[i] += krr->folds[f].moments[i];
    }
  }
  for (size_t i = 0; i < krr->normal.rows; i++) {
    *mori_entry(&krr->normal, i, i) += ridge;
  }
}
