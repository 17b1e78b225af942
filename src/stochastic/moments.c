/* Sums over the bins of a series: the histogram and the conditional moments. */
#include <string.h>

#include "core/memory.h"
#include "stochastic/kernels.h"
#include "stochastic/series.h"

enum { MAX_BINS = 1000000, HISTOGRAM_BLOCKS = 16 };

typedef struct binned_job {
  const mori_context *ctx;
  const mori_series *x;
  mori_bins bins;
  size_t lag_count, blocks;
  const size_t *lags;
  size_t table_size; /* entries for one lag */
  void *tables;      /* [thread][lag][entry] */
  mori_moment *sums;
} binned_job;

static mori_status start_job(mori_context *ctx, const mori_series *x, mori_bins bins,
                             binned_job *job) {
  MORI_TRY(mori_series_check(ctx, x));
  if (bins.count < 1 || bins.count > MAX_BINS) {
    return mori_fail(ctx, MORI_INVALID, "bins = %zu must be from 1 to %d", bins.count, MAX_BINS);
  }
  const double width = bins.high - bins.low;
  if (!(width > 0 && isfinite(width) && isfinite((double)bins.count / width))) {
    return mori_fail(ctx, MORI_INVALID, "the range from %g to %g must be finite and rising",
                     bins.low, bins.high);
  }
  *job = (binned_job){
      .ctx = ctx, .x = x, .bins = bins, .table_size = (bins.count + 1) * MORI_BIN_COPIES};
  return MORI_OK;
}

static void count_block(const void *data, size_t thread, size_t block) {
  const binned_job *job = data;
  uint64_t *table = (uint64_t *)job->tables + thread * job->table_size;
  mori_piece piece = mori_block_pieces(job->x, block, HISTOGRAM_BLOCKS);
  while (mori_next_piece(job->ctx, &piece, MORI_BINNED_PIECE)) {
    MORI_SIMD_PICK(job->ctx, mori_series_kernels)
        ->histogram(job->x->values + piece.first, piece.count, job->bins, job->x->period, table);
  }
}

mori_status mori_histogram(mori_context *ctx, const mori_series *x, mori_bins bins,
                           double *counts) {
  binned_job job = {0};
  MORI_TRY(start_job(ctx, x, bins, &job));
  const mori_series one_track = {x->values, x->size, 1, nullptr, x->period};
  const int threads = mori_threads_for(ctx, 16.0 * (double)x->size);
  MORI_POOL(pool, ctx);
  uint64_t *tables = mori_take(&pool, (size_t)threads * job.table_size, sizeof *tables);
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  job.x = &one_track;
  job.tables = tables;
  MORI_TRY(mori_each_block(ctx, threads, HISTOGRAM_BLOCKS, count_block, &job));
  memset(counts, 0, bins.count * sizeof *counts);
  for (size_t thread = 0; thread < (size_t)threads; thread++) {
    for (size_t entry = 0; entry < bins.count * MORI_BIN_COPIES; entry++) {
      counts[entry / MORI_BIN_COPIES] += (double)tables[thread * job.table_size + entry];
    }
  }
  return MORI_OK;
}

static mori_moment add_copies(const mori_moment *copies) {
  mori_moment sum = {0};
  for (size_t copy = 0; copy < MORI_BIN_COPIES; copy++) {
    sum.pairs += copies[copy].pairs;
    sum.start += copies[copy].start;
    sum.first += copies[copy].first;
    sum.second += copies[copy].second;
  }
  return sum;
}

/* The sums at a lag, from a bin's place in the first table. */
static mori_moment total(const binned_job *job, const mori_moment *bin, size_t lag) {
  mori_moment sum = add_copies(bin + lag * job->table_size);
  if (mori_moment_tables(job->lag_count) > job->lag_count) {
    const mori_moment shared = add_copies(bin + job->lag_count * job->table_size);
    const mori_moment two = add_copies(bin + (job->lag_count + 1 + lag / 2) * job->table_size);
    sum.pairs += shared.pairs;
    sum.start += shared.start;
    sum.first += lag % 2 ? two.first : two.pairs;
    sum.second += lag % 2 ? two.second : two.start;
  }
  return sum;
}

static void moments_block(const void *data, size_t thread, size_t block) {
  const binned_job *job = data;
  const size_t entries = mori_moment_tables(job->lag_count) * job->table_size;
  mori_moment *tables = (mori_moment *)job->tables + thread * entries;
  memset(tables, 0, entries * sizeof *tables);
  mori_piece piece = mori_block_pieces(job->x, block, job->blocks);
  while (mori_next_piece(job->ctx, &piece, MORI_BINNED_PIECE)) {
    MORI_SIMD_PICK(job->ctx, mori_series_kernels)
        ->moments(job->x->values + piece.first, piece.count, piece.end - piece.first, job->bins,
                  job->x->period, job->lag_count, job->lags, tables);
  }
  mori_moment *sums = job->sums + block * job->lag_count * job->bins.count;
  for (size_t lag = 0; lag < job->lag_count; lag++) {
    for (size_t bin = 0; bin < job->bins.count; bin++) {
      *sums++ = total(job, tables + bin * MORI_BIN_COPIES, lag);
    }
  }
}

mori_status mori_moments(mori_context *ctx, const mori_series *x, mori_bins bins, size_t lag_count,
                         const size_t *lags, size_t blocks, mori_moment *sums) {
  binned_job job = {0};
  MORI_TRY(start_job(ctx, x, bins, &job));
  MORI_TRY(mori_blocks_check(ctx, blocks));
  for (size_t lag = 0; lag < lag_count; lag++) {
    MORI_TRY(mori_lag_check(ctx, x, lags[lag]));
  }
  const int threads = mori_threads_for(ctx, 32.0 * (double)x->size * (double)lag_count);
  MORI_POOL(pool, ctx);
  job.tables = mori_take_raw(&pool, (size_t)threads * mori_moment_tables(lag_count),
                             job.table_size * sizeof(mori_moment));
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  job.lag_count = lag_count;
  job.lags = lags;
  job.blocks = blocks;
  job.sums = sums;
  return mori_each_block(ctx, threads, blocks, moments_block, &job);
}
