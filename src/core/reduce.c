#include "core/reduce.h"

#include "core/memory.h"

/* A task is at most this many columns of one segment of a line. */
constexpr size_t TILE = 2048;
/* Long lines are cut into segments, whose results are reduced in turn. That shares the work among
 * threads, and lets rounding grow with the logarithm of the length. */
constexpr size_t SEGMENT_ELEMENTS = 8192;
constexpr size_t SEGMENT_ROWS = 256;

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

/* Reduces each segment of each line, into out[outer][segment][inner]. */
static void reduce_segments(mori_context *ctx, mori_reduction how, mori_lines lines, size_t segment,
                            size_t segments, const double *x, const double *centre, double *out) {
  const mori_reduce_kernels *kernels = MORI_SIMD_PICK(ctx, mori_reduce_kernels);
  const size_t inner = lines.inner;
  const int threads = mori_threads_for(ctx, 2.0 * (double)(lines.outer * lines.length * inner));
  if (threads == 1 && lines.outer == 1 && segments == 1) {
    kernels->rows(how, lines.length, inner, inner, x, centre, out);
    return;
  }
#pragma omp parallel for collapse(3) num_threads(threads) schedule(static)
  for (size_t o = 0; o < lines.outer; o++) {
    for (size_t s = 0; s < segments; s++) {
      for (size_t i = 0; i < inner; i += TILE) {
        kernels->rows(how, least(segment, lines.length - s * segment), least(TILE, inner - i),
                      inner, x + (o * lines.length + s * segment) * inner + i,
                      centre + o * inner + i, out + (o * segments + s) * inner + i);
      }
    }
  }
}

mori_status mori_reduce(mori_context *ctx, mori_reduction how, mori_lines lines, const double *x,
                        const double *centre, double *out) {
  if (lines.outer == 0 || lines.inner == 0) {
    return MORI_OK;
  }
  MORI_POOL(pool, ctx);
  const size_t fitting = SEGMENT_ELEMENTS / lines.inner;
  const size_t segment = fitting > SEGMENT_ROWS ? fitting : SEGMENT_ROWS;
  centre = how == MORI_SQUARES ? centre : x;
  while (lines.length > segment) {
    const size_t segments = (lines.length + segment - 1) / segment;
    double *partial = mori_take_raw(&pool, lines.outer * segments * lines.inner, sizeof *partial);
    if (!partial) {
      return MORI_NO_MEMORY;
    }
    reduce_segments(ctx, how, lines, segment, segments, x, centre, partial);
    how = how == MORI_SQUARES ? MORI_SUM : how;
    lines.length = segments;
    x = partial;
  }
  reduce_segments(ctx, how, lines, segment, 1, x, centre, out);
  return MORI_OK;
}
