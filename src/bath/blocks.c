#include "bath/blocks.h"

#include <math.h>

#include "core/memory.h"

static double half_trace(const mori_block *block) { return (block->G[0][0] + block->G[1][1]) / 2; }

static double determinant(const mori_block *block) {
  return block->G[0][0] * block->G[1][1] - block->G[0][1] * block->G[1][0];
}

mori_complex mori_block_rate(const mori_block *block) {
  if (block->size == 1) {
    return block->G[0][0];
  }
  const double mean = half_trace(block), square = mori_block_discriminant(block);
  if (square <= 0) {
    return CMPLX(mean, sqrt(-square));
  }
  return mean > 0 ? determinant(block) / (mean + sqrt(square)) : mean - sqrt(square);
}

static bool same_functions(const mori_block *a, const mori_block *b) {
  bool same = a->size == b->size;
  for (int i = 0; same && i < a->size; i++) {
    for (int j = 0; j < a->size; j++) {
      same = same && fabs(a->G[i][j] - b->G[i][j]) <= 1e-14 * fabs(a->G[i][j]);
    }
  }
  return same;
}

mori_status mori_expansion_append(mori_context *ctx, mori_expansion *expansion, mori_block block) {
  for (size_t k = 0; k < expansion->count; k++) {
    mori_block *known = &expansion->blocks[k];
    if (same_functions(known, &block)) {
      for (int i = 0; i < block.size; i++) {
        known->re[i] += block.re[i];
        known->im[i] += block.im[i];
      }
      return MORI_OK;
    }
  }
  if (expansion->count == MORI_MAX_BLOCKS) {
    return mori_fail(ctx, MORI_INVALID, "an expansion has at most %d exponents. Use fewer.",
                     MORI_MAX_BLOCKS);
  }
  mori_block *blocks = mori_realloc(ctx, expansion->blocks, expansion->count + 1, sizeof block);
  if (!blocks) {
    return MORI_NO_MEMORY;
  }
  blocks[expansion->count++] = block;
  expansion->blocks = blocks;
  return MORI_OK;
}

mori_status mori_expansion_merge(mori_context *ctx, mori_expansion *expansion,
                                 const mori_expansion *other) {
  for (size_t k = 0; k < other->count; k++) {
    MORI_TRY(mori_expansion_append(ctx, expansion, other->blocks[k]));
  }
  expansion->white += other->white;
  return MORI_OK;
}

mori_status mori_expansion_add(mori_context *ctx, mori_expansion *expansion, mori_complex c,
                               mori_complex rate) {
  const double g = creal(rate), w = fabs(cimag(rate));
  if (!(g > 0)) {
    return mori_fail(ctx, MORI_INVALID,
                     "exp(-rate t) does not decay with rate = %g%+gi. Give every rate a positive "
                     "real part.",
                     g, cimag(rate));
  }
  mori_block block = {.size = 1, .G = {{g}}, .re = {creal(c)}, .im = {cimag(c)}};
  if (w != 0) {
    const mori_complex sine = cimag(rate) > 0 ? -I * c : I * c;
    block = (mori_block){2, {{g, w}, {-w, g}}, {creal(c), creal(sine)}, {cimag(c), cimag(sine)}};
  }
  return mori_expansion_append(ctx, expansion, block);
}

mori_status mori_expansion_append_quadratic(mori_context *ctx, mori_expansion *expansion, double a,
                                            double b, mori_complex slope, mori_complex constant) {
  const double g = a / 2, beat = b - g * g;
  const double fast = g + sqrt(fmax(-beat, 0)), slow = b / fast;
  if (beat < 0 && fast > MORI_DISTINCT_RATES * slow) {
    MORI_TRY(mori_expansion_add(ctx, expansion, (constant - slope * slow) / (fast - slow), slow));
    return mori_expansion_add(ctx, expansion, (slope * fast - constant) / (fast - slow), fast);
  }
  /* With w^2 = beat, phi is exp(-gt) (cos wt, scale sin(wt) / w), which is smooth through w = 0. */
  const double scale = fmax(g, sqrt(fabs(beat)));
  const mori_complex second = (constant - slope * g) / scale;
  const mori_block block = {2,
                            {{g, beat / scale}, {-scale, g}},
                            {creal(slope), creal(second)},
                            {cimag(slope), cimag(second)}};
  return mori_expansion_append(ctx, expansion, block);
}

void mori_expansion_release(mori_context *ctx, mori_expansion *expansion) {
  mori_free(ctx, expansion->blocks);
  *expansion = (mori_expansion){0};
}

size_t mori_expansion_size(const mori_expansion *expansion) {
  size_t size = 0;
  for (size_t k = 0; k < expansion->count; k++) {
    size += (size_t)expansion->blocks[k].size;
  }
  return size;
}

static bool in_range(const mori_block *block) {
  bool fits = block->size == 1 || block->size == 2;
  for (int i = 0; fits && i < block->size; i++) {
    fits = fabs(block->re[i]) + fabs(block->im[i]) < 1e100 &&
           fabs(block->G[i][0]) + fabs(block->G[i][1]) < 1e50;
  }
  return fits;
}

mori_status mori_expansion_check(mori_context *ctx, const mori_expansion *expansion) {
  if (!isfinite(expansion->white)) {
    return mori_fail(ctx, MORI_INVALID, "white = %g; it must be finite.", expansion->white);
  }
  for (size_t k = 0; k < expansion->count; k++) {
    if (!in_range(&expansion->blocks[k])) {
      return mori_fail(ctx, MORI_INVALID,
                       "block %zu of the expansion must have 1 or 2 functions, rates below 1e50 "
                       "and coefficients below 1e100.",
                       k + 1);
    }
    const double rate = creal(mori_block_rate(&expansion->blocks[k]));
    if (!(rate > 1e-50)) {
      return mori_fail(ctx, MORI_INVALID,
                       "block %zu of the expansion does not decay: its rate is %g. Make it "
                       "positive.",
                       k + 1, rate);
    }
  }
  return MORI_OK;
}

mori_transform mori_expansion_transform(const mori_expansion *expansion, mori_complex z) {
  mori_transform sum = {.re = expansion->white};
  for (size_t k = 0; k < expansion->count; k++) {
    const mori_block *block = &expansion->blocks[k];
    mori_complex first = mori_reciprocal(z + block->G[0][0]), second = 0;
    if (block->size == 2) {
      const mori_complex inverse =
          mori_reciprocal(z * (z + 2 * half_trace(block)) + determinant(block));
      first = (z + block->G[1][1]) * inverse;
      second = -block->G[1][0] * inverse;
    }
    sum.re += block->re[0] * first + block->re[1] * second;
    sum.im += block->im[0] * first + block->im[1] * second;
  }
  return sum;
}

double mori_expansion_spectrum(const mori_expansion *expansion, double w) {
  const mori_transform half = mori_expansion_transform(expansion, CMPLX(0, -w));
  return 2 * (creal(half.re) - cimag(half.im));
}
