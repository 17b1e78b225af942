#include "krr/tiles.h"

#include "core/simd.h"

/* A block of VECTORS x COLUMNS sums stays in registers: 24 of 32, or 12 of 16. */
constexpr int VECTORS = 3;
#define ROWS ((size_t)VECTORS * MORI_LANES)
#define COLUMNS (MORI_LANES == 8 ? 8 : 4)
#define UNROLLED _Pragma("GCC unroll 8")
#define BLOCKS (MORI_TILE / (ROWS * COLUMNS))
/* The bytes of the next strip that a block fetches for each column that it sums. */
#define FETCHED (MORI_STRIP * sizeof(double) / 4 / BLOCKS)

typedef enum measure { PRODUCT, SQUARED_DISTANCE, ABSOLUTE_DISTANCE } measure;

MORI_INLINE mori_vec term(measure what, mori_vec a, double b) {
  const mori_vec difference = a - b;
  return what == PRODUCT            ? a * b
         : what == SQUARED_DISTANCE ? difference * difference
                                    : mori_vabs(difference);
}

/* Sums the terms between ROWS rows of a and `columns` rows of b, into a block of c.
 * With `next`, which is fetched on the way, they are subtracted from it instead. */
MORI_INLINE void block(measure what, int columns, double *c, const double *a, const double *b,
                       size_t depth, const char *next) {
  mori_vec sums[COLUMNS][VECTORS];
  UNROLLED for (int j = 0; j < columns; j++) {
    UNROLLED for (size_t v = 0; v < VECTORS; v++) {
      sums[j][v] = mori_splat(0);
      __builtin_prefetch(c + j * MORI_STRIP + v * MORI_LANES);
    }
  }
  for (size_t k = 0; k < depth; k++, a += MORI_STRIP, b += MORI_STRIP) {
    if (next) {
      __builtin_prefetch(next + k * FETCHED, 0, 2);
    }
    UNROLLED for (int j = 0; j < columns; j++) {
      UNROLLED for (size_t v = 0; v < VECTORS; v++) {
        sums[j][v] += term(what, mori_load(a + v * MORI_LANES), b[j]);
      }
    }
  }
  UNROLLED for (int j = 0; j < columns; j++) {
    UNROLLED for (size_t v = 0; v < VECTORS; v++) {
      double *to = c + j * MORI_STRIP + v * MORI_LANES;
      mori_store(to, next ? mori_load(to) - sums[j][v] : sums[j][v]);
    }
  }
}

MORI_INLINE void tile(measure what, double *c, const double *a, const double *b, size_t depth,
                      const char *next) {
  for (size_t j = 0; j < MORI_STRIP; j += COLUMNS) {
    for (size_t i = 0; i < MORI_STRIP; i += ROWS) {
      block(what, COLUMNS, c + j * MORI_STRIP + i, a + i, b + j, depth, next);
      next = next ? next + depth * FETCHED : nullptr;
    }
  }
}

[[gnu::nonnull]] static void subtract(double *c, const double *a, const double *b, size_t depth,
                                      const double *next) {
  tile(PRODUCT, c, a, b, depth, (const char *)next);
}

static void solve(double *x, const double *l) {
  for (size_t j = 0; j < MORI_STRIP; j++) {
    const double *column = l + j * MORI_STRIP;
    const double inverse = 1 / column[j];
    mori_vec solved[MORI_STRIP / MORI_LANES];
    for (size_t i = 0; i < MORI_STRIP; i += MORI_LANES) {
      solved[i / MORI_LANES] = mori_load(x + j * MORI_STRIP + i) * inverse;
      mori_store(x + j * MORI_STRIP + i, solved[i / MORI_LANES]);
    }
    for (size_t k = j + 1; k < MORI_STRIP; k++) {
      const double factor = column[k];
      for (size_t i = 0; i < MORI_STRIP; i += MORI_LANES) {
        double *to = x + k * MORI_STRIP + i;
        mori_store(to, mori_load(to) - solved[i / MORI_LANES] * factor);
      }
    }
  }
}

/* exp(-s), flushed to zero long before products of it turn subnormal, which is slow. */
MORI_INLINE mori_vec decay(mori_vec s) {
  const mori_vec far = mori_splat(100);
  return mori_select(s < far, mori_vexp(-mori_vmin(s, far)), mori_splat(0));
}

MORI_INLINE mori_vec matern(mori_vec squared, double linear, double quadratic) {
  const mori_vec s = mori_vsqrt(mori_vmin(squared, mori_splat(1e6)));
  return (1 + s * (linear + s * quadratic)) * decay(s);
}

/* Turns distances into values of the kernel. */
static void shape(mori_krr_kind kind, size_t count, double *values) {
  for (size_t i = 0; i < count; i += MORI_LANES) {
    const mori_vec d = mori_load(values + i);
    switch (kind) {
    case MORI_KRR_LAPLACIAN:
      mori_store(values + i, decay(d));
      break;
    case MORI_KRR_MATERN_12:
      mori_store(values + i, matern(d, 0, 0));
      break;
    case MORI_KRR_MATERN_32:
      mori_store(values + i, matern(3 * d, 1, 0));
      break;
    case MORI_KRR_MATERN_52:
      mori_store(values + i, matern(5 * d, 1, 1.0 / 3));
      break;
    default:
      mori_store(values + i, decay(0.5 * d));
    }
  }
}

static void evaluate(mori_krr_kind kind, size_t width, const double *a, const double *b,
                     double *out) {
  if (kind == MORI_KRR_LINEAR) {
    tile(PRODUCT, out, a, b, width, nullptr);
    return;
  }
  if (kind == MORI_KRR_LAPLACIAN) {
    tile(ABSOLUTE_DISTANCE, out, a, b, width, nullptr);
  } else {
    tile(SQUARED_DISTANCE, out, a, b, width, nullptr);
  }
  shape(kind, MORI_TILE, out);
}

MORI_INLINE void column(measure what, size_t width, size_t strips, const double *a, const double *b,
                        double *out) {
  for (size_t s = 0; s < strips; s++, a += width * MORI_STRIP, out += MORI_STRIP) {
    for (size_t i = 0; i < MORI_STRIP; i += ROWS) {
      block(what, 1, out + i, a + i, b, width, nullptr);
    }
  }
}

static void evaluate_one(mori_krr_kind kind, size_t width, size_t strips, const double *a,
                         const double *b, double *out) {
  if (kind == MORI_KRR_LINEAR) {
    column(PRODUCT, width, strips, a, b, out);
    return;
  }
  if (kind == MORI_KRR_LAPLACIAN) {
    column(ABSOLUTE_DISTANCE, width, strips, a, b, out);
  } else {
    column(SQUARED_DISTANCE, width, strips, a, b, out);
  }
  shape(kind, strips * MORI_STRIP, out);
}

static void distances(size_t width, const double *a, const double *b, double *out) {
  column(SQUARED_DISTANCE, width, 1, a, b, out);
}

static void dot_rows(const double *restrict a, const double *restrict b, size_t depth,
                     double *restrict sums) {
  for (size_t k = 0; k < depth * MORI_STRIP; k += MORI_STRIP) {
#pragma omp simd
    for (size_t i = 0; i < MORI_STRIP; i++) {
      sums[i] += a[k + i] * b[k + i];
    }
  }
}

static void transpose(const double *restrict from, const double *restrict scale,
                      double *restrict out) {
  for (size_t i = 0; i < MORI_STRIP; i++) {
    for (size_t j = 0; j < MORI_STRIP; j++) {
      out[i * MORI_STRIP + j] = scale[i] * from[j * MORI_STRIP + i];
    }
  }
}

MORI_SIMD_DEFINE(mori_krr_tiles) = {
    .subtract = subtract,
    .solve = solve,
    .evaluate = evaluate,
    .evaluate_one = evaluate_one,
    .distances = distances,
    .dot_rows = dot_rows,
    .transpose = transpose,
};
