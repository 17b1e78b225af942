#include "core/reduce.h"
#include "core/simd.h"

/* Independent running results that one long line is spread over, the same in every build. */
constexpr int WAYS = 32;

MORI_INLINE double neutral(mori_reduction how) {
  return how == MORI_MIN ? INFINITY : how == MORI_MAX ? -INFINITY : 0;
}

MORI_INLINE double fold(mori_reduction how, double so_far, double x, const double *centre) {
  switch (how) {
  case MORI_SUM:
    return so_far + x;
  case MORI_SQUARES:
    return so_far + (x - *centre) * (x - *centre);
  case MORI_MIN:
    return x < so_far || isnan(x) ? x : so_far;
  default:
    return x > so_far || isnan(x) ? x : so_far;
  }
}

MORI_INLINE void fold_rows(mori_reduction how, size_t length, size_t width, size_t stride,
                           const double *restrict x, const double *restrict centre,
                           double *restrict out) {
  for (size_t i = 0; i < width; i++) {
    out[i] = neutral(how);
  }
  for (size_t row = 0; row < length; row++, x += stride) {
#pragma omp simd
    for (size_t i = 0; i < width; i++) {
      out[i] = fold(how, out[i], x[i], centre + i);
    }
  }
}

/* Dense rows whose width divides WAYS are laid side by side to fill the vectors. */
MORI_INLINE void fold_narrow(mori_reduction how, size_t n, size_t width, const double *x,
                             const double *centre, double *out) {
  const mori_reduction merge = how == MORI_SQUARES ? MORI_SUM : how;
  const size_t whole = n / WAYS * WAYS;
  double ways[WAYS], centres[WAYS];
  for (size_t i = 0; how == MORI_SQUARES && i < WAYS; i++) {
    centres[i] = centre[i & (width - 1)];
  }
  fold_rows(how, n / WAYS, WAYS, WAYS, x, centres, ways);
  for (size_t i = 0; i < n - whole; i++) {
    ways[i] = fold(how, ways[i], x[whole + i], centres + i);
  }
  for (size_t half = WAYS / 2; half >= width; half /= 2) {
    for (size_t i = 0; i < half; i++) {
      ways[i] = fold(merge, ways[i], ways[half + i], centres);
    }
  }
  for (size_t i = 0; i < width; i++) {
    out[i] = ways[i];
  }
}

MORI_INLINE void reduce(mori_reduction how, size_t length, size_t width, size_t stride,
                        const double *x, const double *centre, double *out) {
  if (width == stride && WAYS % width == 0 && length * width >= WAYS) {
    fold_narrow(how, length * width, width, x, centre, out);
  } else if (width == 1) {
    fold_rows(how, length, 1, stride, x, centre, out);
  } else {
    fold_rows(how, length, width, stride, x, centre, out);
  }
}

static void rows(mori_reduction how, size_t length, size_t width, size_t stride, const double *x,
                 const double *centre, double *out) {
  if (how == MORI_SUM) {
    reduce(MORI_SUM, length, width, stride, x, centre, out);
  } else if (how == MORI_SQUARES) {
    reduce(MORI_SQUARES, length, width, stride, x, centre, out);
  } else if (how == MORI_MIN) {
    reduce(MORI_MIN, length, width, stride, x, centre, out);
  } else {
    reduce(MORI_MAX, length, width, stride, x, centre, out);
  }
}

MORI_SIMD_DEFINE(mori_reduce_kernels) = {.rows = rows};
