#include "stochastic/series.h"

#include <omp.h>

#include "stochastic/kernels.h"

enum { PIECE = 1 << 14, SUMMARY_BLOCKS = 16 };

mori_status mori_series_check(mori_context *ctx, const mori_series *x) {
  if (!x->values || x->size == 0 || x->tracks == 0) {
    return mori_fail(ctx, MORI_INVALID, "the series is empty");
  }
  if (!(x->period >= 0 && isfinite(x->period))) {
    return mori_fail(ctx, MORI_INVALID, "period = %g must be positive and finite", x->period);
  }
  for (size_t track = 1; x->ends && track < x->tracks; track++) {
    if (x->ends[track] < x->ends[track - 1]) {
      return mori_fail(ctx, MORI_INVALID, "track %zu ends before it begins", track + 1);
    }
  }
  if (mori_track_end(x, x->tracks - 1) != x->size) {
    return mori_fail(ctx, MORI_INVALID, "%zu tracks do not fill a series of %zu samples", x->tracks,
                     x->size);
  }
  return MORI_OK;
}

mori_status mori_same_tracks(mori_context *ctx, const mori_series *x, const mori_series *y) {
  MORI_TRY(mori_series_check(ctx, x));
  MORI_TRY(mori_series_check(ctx, y));
  bool same = x->size == y->size && x->tracks == y->tracks;
  for (size_t track = 0; same && (x->ends || y->ends) && track < x->tracks; track++) {
    same = mori_track_end(x, track) == mori_track_end(y, track);
  }
  if (!same) {
    return mori_fail(ctx, MORI_INVALID,
                     "two series must be sampled together, but their tracks differ: %zu samples in "
                     "%zu, and %zu in %zu",
                     x->size, x->tracks, y->size, y->tracks);
  }
  return MORI_OK;
}

size_t mori_longest_track(const mori_series *x) {
  size_t longest = mori_track_end(x, 0);
  for (size_t track = 1; x->ends && track < x->tracks; track++) {
    const size_t length = x->ends[track] - x->ends[track - 1];
    longest = length > longest ? length : longest;
  }
  return longest;
}

mori_piece mori_pieces(const mori_series *x, size_t first, size_t stop) {
  size_t low = 0, high = x->tracks - 1;
  while (low < high) {
    const size_t middle = low + (high - low) / 2;
    if (mori_track_end(x, middle) > first) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return (mori_piece){.first = first,
                      .begin = mori_track_begin(x, low),
                      .end = mori_track_end(x, low),
                      .series = x,
                      .track = low,
                      .stop = stop};
}

mori_piece mori_block_pieces(const mori_series *x, size_t block, size_t blocks) {
  return mori_pieces(x, x->size * block / blocks, x->size * (block + 1) / blocks);
}

bool mori_next_piece(const mori_context *ctx, mori_piece *piece, size_t most) {
  piece->first += piece->count;
  if (piece->first >= piece->stop || mori_cancelled(ctx)) {
    return false;
  }
  while (piece->first >= piece->end) {
    piece->begin = piece->end;
    piece->end = mori_track_end(piece->series, ++piece->track);
  }
  piece->count = mori_fewer(most, mori_fewer(piece->end, piece->stop) - piece->first);
  return true;
}

mori_status mori_lag_check(mori_context *ctx, const mori_series *x, size_t lag) {
  const size_t longest = mori_longest_track(x);
  if (lag >= longest) {
    return mori_fail(
        ctx, MORI_INVALID,
        "a lag of %zu samples does not fit in the series, whose longest track has %zu. "
        "Take a shorter lag.",
        lag, longest);
  }
  return MORI_OK;
}

mori_status mori_blocks_check(mori_context *ctx, size_t blocks) {
  if (blocks < 1 || blocks > MORI_MAX_BLOCKS) {
    return mori_fail(ctx, MORI_INVALID, "%zu blocks were asked for; take 1 to %d", blocks,
                     MORI_MAX_BLOCKS);
  }
  return MORI_OK;
}

mori_status mori_each_block(mori_context *ctx, int threads, size_t blocks,
                            void (*work)(const void *job, size_t thread, size_t block),
                            const void *job) {
#pragma omp parallel for schedule(dynamic) num_threads(threads) if (threads > 1)
  for (size_t block = 0; block < blocks; block++) {
    work(job, (size_t)omp_get_thread_num(), block);
  }
  return mori_poll(ctx);
}

void mori_block_mean(size_t blocks, const double *sums, size_t stride, const double *weights,
                     size_t weight_stride, double *mean, double *error) {
  double sum = 0, weight = 0, filled = 0, scatter = 0;
  for (size_t block = 0; block < blocks; block++) {
    sum += sums[block * stride];
    weight += weights[block * weight_stride];
    filled += weights[block * weight_stride] > 0;
  }
  *mean = weight > 0 ? sum / weight : NAN;
  for (size_t block = 0; block < blocks; block++) {
    const double residual =
        (sums[block * stride] - *mean * weights[block * weight_stride]) / weight;
    scatter += residual * residual;
  }
  *error = filled > 1 ? sqrt(scatter * filled / (filled - 1)) : NAN;
}

typedef struct summary_job {
  const mori_context *ctx;
  const mori_series *x;
  double origin;
  mori_tally *tallies;
} summary_job;

static const mori_tally empty_tally = {.min = INFINITY, .max = -INFINITY};

static void tally_block(const void *data, size_t, size_t block) {
  const summary_job *job = data;
  mori_tally tally = empty_tally;
  mori_piece piece = mori_block_pieces(job->x, block, SUMMARY_BLOCKS);
  while (mori_next_piece(job->ctx, &piece, PIECE)) {
    const size_t steps = mori_fewer(piece.count, piece.end - piece.first - 1);
    MORI_SIMD_PICK(job->ctx, mori_series_kernels)
        ->tally(job->x->values + piece.first, piece.count, steps, job->origin, &tally);
  }
  job->tallies[block] = tally;
}

static void merge_tally(mori_tally *all, const mori_tally *part) {
  all->count += part->count;
  all->sum += part->sum;
  all->squares += part->squares;
  all->steps += part->steps;
  all->step_squares += part->step_squares;
  all->min = fmin(all->min, part->min);
  all->max = fmax(all->max, part->max);
  all->largest_step = fmax(all->largest_step, part->largest_step);
}

static size_t first_where(const mori_series *x, bool infinite) {
  size_t t = 0;
  while (t < x->size && (infinite ? !isinf(x->values[t]) : isnan(x->values[t]))) {
    t++;
  }
  return t;
}

mori_status mori_series_summary(mori_context *ctx, const mori_series *x, mori_summary *summary) {
  MORI_TRY(mori_series_check(ctx, x));
  const size_t first = first_where(x, false);
  if (first == x->size) {
    return mori_fail(ctx, MORI_INVALID, "all %zu samples of the series are NaN", x->size);
  }
  mori_tally tallies[SUMMARY_BLOCKS], all = empty_tally;
  const summary_job job = {ctx, x, x->values[first], tallies};
  const int threads = mori_threads_for(ctx, 8.0 * (double)x->size);
  MORI_TRY(mori_each_block(ctx, threads, SUMMARY_BLOCKS, tally_block, &job));
  for (size_t block = 0; block < SUMMARY_BLOCKS; block++) {
    merge_tally(&all, &tallies[block]);
  }
  if (isinf(all.min) || isinf(all.max)) {
    const mori_piece at = mori_pieces(x, first_where(x, true), x->size);
    return mori_fail(ctx, MORI_INVALID,
                     "sample %zu of track %zu is infinite. Mark a missing sample with NaN.",
                     at.first - at.begin + 1, at.track + 1);
  }
  if (!isfinite(all.squares + all.step_squares)) {
    return mori_fail(ctx, MORI_INVALID,
                     "the series runs from %g to %g, and its squares overflow. Change its unit.",
                     all.min, all.max);
  }
  const double mean = all.sum / all.count;
  *summary = (mori_summary){.count = (size_t)all.count,
                            .longest = mori_longest_track(x),
                            .mean = job.origin + mean,
                            .variance = fmax(0, all.squares / all.count - mean * mean),
                            .min = all.min,
                            .max = all.max,
                            .largest_step = all.largest_step,
                            .step_rms = sqrt(all.step_squares / fmax(1, all.steps))};
  return MORI_OK;
}

mori_status mori_increments(mori_context *ctx, const mori_series *x, size_t lag, double *out) {
  MORI_TRY(mori_series_check(ctx, x));
  mori_piece piece = mori_pieces(x, 0, x->size);
  while (mori_next_piece(ctx, &piece, PIECE)) {
    const size_t left = piece.end - piece.first;
    const size_t pairs = left > lag ? mori_fewer(piece.count, left - lag) : 0;
    MORI_SIMD_PICK(ctx, mori_series_kernels)
        ->increments(x->values + piece.first, pairs, lag, x->period, out + piece.first);
    for (size_t t = pairs; t < piece.count; t++) {
      out[piece.first + t] = NAN;
    }
  }
  return mori_poll(ctx);
}

size_t mori_unwrap(const mori_context *ctx, const mori_series *x, double *out, size_t *ends) {
  size_t tracks = 0;
  double turns = 0;
  mori_piece piece = mori_pieces(x, 0, x->size);
  while (mori_next_piece(ctx, &piece, PIECE)) {
    for (size_t t = piece.first; t < piece.first + piece.count; t++) {
      const double step = t == piece.begin ? NAN : x->values[t] - x->values[t - 1];
      if (isnan(step)) {
        turns = 0;
      } else if (fabs(step) > x->period / 2) {
        turns -= rint(step / x->period);
      }
      out[t] = x->values[t] + turns * x->period;
      if (t + 1 == piece.end || (isnan(x->values[t]) && !isnan(x->values[t + 1]))) {
        if (ends) {
          ends[tracks] = t + 1;
        }
        tracks++;
      }
    }
  }
  return tracks;
}

void mori_windows(const mori_context *ctx, const mori_series *x, size_t offset_count,
                  const ptrdiff_t *offsets, size_t first, size_t count, double *out) {
  mori_piece piece = mori_pieces(x, first, first + count);
  while (mori_next_piece(ctx, &piece, PIECE)) {
    for (size_t k = 0; k < offset_count; k++) {
      for (size_t t = piece.first; t < piece.first + piece.count; t++) {
        const size_t at = t + (size_t)offsets[k];
        out[k * count + t - first] = at >= piece.begin && at < piece.end ? x->values[at] : NAN;
      }
    }
  }
}
