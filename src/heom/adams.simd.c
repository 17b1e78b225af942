/* The two passes of a step of the exponential Adams method. */
#include "heom/kernels.h"
#include "heom/lanes.h"

enum { ORDER = MORI_ADAMS_ORDER };

/* moment[j] is the integral of exp(-z (1 - s)) s^j from 0 to 1. Its recurrence is stable upwards
 * for large z and downwards for small z. */
MORI_INLINE void decay_moments(mori_vec z, mori_vec decay, mori_vec moment[ORDER + 1]) {
  const mori_mask large = mori_vabs(z) > 2;
  const mori_vec small = mori_select(large, mori_splat(0), z);
  const mori_vec inverse = 1 / mori_select(large, z, mori_splat(1));
  mori_vec down = mori_splat(0);
  _Pragma("GCC unroll 32") for (int j = ORDER + 18; j > 0; j--) {
    down = 1.0 / j - small * (1.0 / j) * down;
    if (j <= ORDER + 1) {
      moment[j - 1] = down;
    }
  }
  mori_vec up = (1 - decay) * inverse;
  UNROLLED for (int j = 0; j <= ORDER; j++) {
    moment[j] = mori_select(large, up, moment[j]);
    up = (1 - (j + 1.0) * up) * inverse;
  }
}

/* Of a tile, counted through the panels of a share. */
MORI_INLINE size_t first_operator(const mori_share *share, size_t tile) {
  const size_t tiles = share->generator->tiles;
  return (share->panels[tile >> __builtin_ctzl(tiles)] * tiles + (tile & (tiles - 1))) * MORI_LANES;
}

/* Unused orders have zero polynomials and a valid forcing, so that the loops have a fixed length.
 */
static double predict(const mori_share *share, const void *arguments) {
  const mori_adams_step step = *(const mori_adams_step *)arguments;
  const mori_generator *generator = share->generator;
  const size_t width = generator->width;
  for (size_t tile = 0; tile < share->count * generator->tiles; tile++) {
    const size_t index = first_operator(share, tile);
    const mori_vec z = step.length * mori_load(generator->damping + index);
    const mori_vec decay = mori_vexp(-z);
    mori_vec moment[ORDER + 1];
    mori_vec weight[ORDER] = {0};
    mori_vec gain = mori_splat(0);
    decay_moments(z, decay, moment);
    UNROLLED for (int j = 0; j <= ORDER; j++) {
      moment[j] *= step.length;
      gain += step.newest[j] * moment[j];
    }
    UNROLLED for (int i = 0; i < ORDER; i++) {
      UNROLLED for (int j = 0; j < ORDER; j++) { weight[i] += step.basis[i][j] * moment[j]; }
    }
    mori_store(step.gain + index, gain);
    const size_t first = mori_operator_offset(generator, index);
    const size_t end = first + generator->elements * width;
    for (size_t at = first; at < end; at += width) {
      mori_vec predicted = decay * mori_load(step.y + at);
      mori_vec expected = mori_splat(0);
      UNROLLED for (int i = 0; i < ORDER; i++) {
        const mori_vec forcing = mori_load(step.forcing[i] + at);
        predicted += weight[i] * forcing;
        expected += step.ahead[i] * forcing;
      }
      mori_store(step.predicted + at, predicted);
      mori_store(step.base + at, predicted - gain * expected);
    }
  }
  return 0;
}

static double correct(const mori_share *share, const void *arguments) {
  const mori_adams_step step = *(const mori_adams_step *)arguments;
  const mori_generator *generator = share->generator;
  const size_t width = generator->width;
  mori_mask largest = (mori_mask)mori_splat(0);
  for (size_t tile = 0; tile < share->count * generator->tiles; tile++) {
    const size_t index = first_operator(share, tile);
    const mori_vec gain = mori_load(step.gain + index);
    const size_t first = mori_operator_offset(generator, index);
    const size_t end = first + generator->elements * width;
    for (size_t at = first; at < end; at += width) {
      const mori_vec y = mori_load(step.base + at) + gain * mori_load(step.new_forcing + at);
      mori_store(step.base + at, y);
      largest = raise_to_magnitude(largest, y - mori_load(step.predicted + at));
    }
  }
  return largest_lane(largest);
}

MORI_SIMD_DEFINE(mori_adams_kernels) = {.predict = predict, .correct = correct};
