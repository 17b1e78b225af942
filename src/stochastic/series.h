/* Walking through a series in pieces and blocks, and making one series from another. */
#ifndef MORI_STOCHASTIC_SERIES_H
#define MORI_STOCHASTIC_SERIES_H

#include <math.h>

#include "core/context.h"
#include "mori/stochastic.h"

constexpr int MORI_MAX_BLOCKS = 4096;

static inline size_t mori_fewer(size_t a, size_t b) { return a < b ? a : b; }

/* A difference, the short way round if there is a period. */
static inline double mori_short_way(double difference, double period) {
  return period > 0 ? difference - period * rint(difference / period) : difference;
}

/* Fails unless the tracks fill the series and the period makes sense. */
mori_status mori_series_check(mori_context *ctx, const mori_series *x);

/* Fails unless two series have tracks of the same lengths. */
mori_status mori_same_tracks(mori_context *ctx, const mori_series *x, const mori_series *y);

/* The index after the last sample of a track, counted from 0. */
static inline size_t mori_track_end(const mori_series *x, size_t track) {
  return x->ends ? x->ends[track] : (track + 1) * (x->size / x->tracks);
}

static inline size_t mori_track_begin(const mori_series *x, size_t track) {
  return track == 0 ? 0 : mori_track_end(x, track - 1);
}

size_t mori_longest_track(const mori_series *x);

/* Samples `first` to `first + count - 1`, which lie in the track from `begin` to before `end`. */
typedef struct mori_piece {
  size_t first, count, begin, end;
  const mori_series *series;
  size_t track, stop;
} mori_piece;

/* The place before the first piece of the samples from `first` to before `stop`. */
mori_piece mori_pieces(const mori_series *x, size_t first, size_t stop);
/* The same for one of `blocks` equal parts of the series. */
mori_piece mori_block_pieces(const mori_series *x, size_t block, size_t blocks);
/* Moves on to a piece of at most `most` samples. False at the end, or if the work is cancelled. */
bool mori_next_piece(const mori_context *ctx, mori_piece *piece, size_t most);

/* Fails unless some track is longer than the lag. */
mori_status mori_lag_check(mori_context *ctx, const mori_series *x, size_t lag);

/* Fails unless the number of blocks is within the limit. */
mori_status mori_blocks_check(mori_context *ctx, size_t blocks);

/* Calls work(job, thread, block) for every block, in parallel. */
mori_status mori_each_block(mori_context *ctx, int threads, size_t blocks,
                            void (*work)(const void *job, size_t thread, size_t block),
                            const void *job);

/* An angle with its whole turns put back. The turns made during a gap are unknown, so a track ends
 * there: `ends`, unless nullptr, gets the new ends, and the result is their number. */
size_t mori_unwrap(const mori_context *ctx, const mori_series *x, double *out, size_t *ends);

/* Gathers x[t + offsets[k]] as out[k][t - first], for `count` times t. A sample outside the track
 * of t is NaN. */
void mori_windows(const mori_context *ctx, const mori_series *x, size_t offset_count,
                  const ptrdiff_t *offsets, size_t first, size_t count, double *out);

#endif
