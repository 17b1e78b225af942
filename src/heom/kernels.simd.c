#include "heom/kernels.h"

#include "core/simd.h"

#define UNROLLED _Pragma("GCC unroll 8")

enum { ORDER = MORI_ADAMS_ORDER, WIDEST = 7 };

/* Lane i of the result is the lane of v that the lowest bits of weight[i] name. */
MORI_INLINE mori_vec permute(mori_vec v, mori_vec weight) {
#ifdef __clang__
  mori_vec permuted;
  for (int lane = 0; lane < MORI_LANES; lane++) {
    permuted[lane] = v[((mori_mask)weight)[lane] & (MORI_LANES - 1)];
  }
  return permuted;
#else
  return __builtin_shuffle(v, (mori_mask)weight);
#endif
}

MORI_INLINE void add_to(double *to, mori_vec v) { mori_store(to, mori_load(to) + v); }

/* Magnitudes are compared as integers, which is quicker and lets no NaN slip through. */
MORI_INLINE mori_mask raise_to_magnitude(mori_mask largest, mori_vec v) {
  const mori_mask magnitude = (mori_mask)mori_vabs(v);
#pragma omp simd
  for (int lane = 0; lane < MORI_LANES; lane++) {
    const int64_t old = largest[lane];
    const int64_t new = magnitude[lane];
    largest[lane] = new > old ? new : old;
  }
  return largest;
}

static double largest_lane(mori_mask magnitudes) {
  double largest = 0;
  for (int lane = 0; lane < MORI_LANES; lane++) {
    const double magnitude = ((mori_vec)magnitudes)[lane];
    largest = magnitude <= largest ? largest : isnan(magnitude) ? INFINITY : magnitude;
  }
  return largest;
}

/* The links of one bundle, which add to the panel y. */
typedef struct link_run {
  const mori_map *map;
  const uint32_t *counts;
  const size_t *source;
  const double *weight, *x;
  double *y;
  double scale;
  size_t tiles;
} link_run;

/* Adds what the map makes of the sums of `count` columns. */
MORI_INLINE void scatter(const mori_sparse *matrix, size_t column, int count, const mori_vec *sum,
                         double scale, double *y) {
  UNROLLED for (int c = 0; c < count; c++) {
    const mori_vec scaled = scale * sum[c];
    const size_t end = matrix->first[column + c + 1];
    for (size_t e = matrix->first[column + c]; e < end; e++) {
      add_to(y + matrix->offset[e], matrix->value[e] * scaled);
    }
  }
}

/* Sums `count` columns over the links of each tile, in registers, and sends them through the map.
 * That of a diagonal coupling has one entry in each column. */
MORI_INLINE void follow_columns(const link_run *run, size_t column, int count, bool diagonal) {
  const mori_sparse *matrix = &run->map->transpose;
  const size_t *source = run->source;
  const double *weight = run->weight;
  const double *from[WIDEST];
  mori_vec factor[WIDEST];
  UNROLLED for (int c = 0; c < count; c++) {
    from[c] = run->x + run->map->source[column + c];
    factor[c] = mori_splat(run->scale * matrix->value[column + c]);
  }
  for (size_t tile = 0; tile < run->tiles; tile++) {
    const size_t *end = source + run->counts[tile];
    if (source == end) {
      continue;
    }
    mori_vec sum[WIDEST] = {0};
    for (; source < end; source++, weight += MORI_LANES) {
      const mori_vec w = mori_load(weight);
      UNROLLED for (int c = 0; c < count; c++) {
        sum[c] += w * permute(mori_load(from[c] + *source), w);
      }
    }
    double *y = run->y + tile * MORI_LANES;
    if (diagonal) {
      UNROLLED for (int c = 0; c < count; c++) {
        add_to(y + matrix->offset[column + c], factor[c] * sum[c]);
      }
    } else {
      scatter(matrix, column, count, sum, run->scale, y);
    }
  }
}

/* Each count is a function of its own, so that its addresses stay in registers. */
#define FOLLOW(columns)                                                                            \
  static void follow_##columns(const link_run *run, size_t column) {                               \
    if (run->map->transpose.count == run->map->transpose.rows) {                                   \
      follow_columns(run, column, columns, true);                                                  \
    } else {                                                                                       \
      follow_columns(run, column, columns, false);                                                 \
    }                                                                                              \
  }
FOLLOW(1)
FOLLOW(2)
FOLLOW(3)
FOLLOW(4)
FOLLOW(5)
FOLLOW(6)
FOLLOW(7)

static void follow_links(const mori_generator *generator, const mori_product *p, size_t panel) {
  static void (*const follow[WIDEST])(const link_run *, size_t) = {
      follow_1, follow_2, follow_3, follow_4, follow_5, follow_6, follow_7};
  const mori_links *links = &generator->links;
  size_t link = links->panels[panel].first_link;
  link_run run = {.x = p->x, .scale = p->scale, .tiles = generator->tiles};
  run.y = p->y + panel * generator->width * generator->elements;
  for (size_t b = links->panels[panel].first_bundle; b < links->panels[panel + 1].first_bundle;
       b++) {
    run.map = &generator->maps[links->bundles[b].map];
    run.counts = links->bundles[b].links;
    run.source = links->source + link;
    run.weight = links->weight + link * MORI_LANES;
    const size_t columns = run.map->transpose.rows;
    size_t column = 0;
    for (; columns - column > WIDEST; column += WIDEST - 1) {
      follow[WIDEST - 2](&run, column);
    }
    follow[columns - column - 1](&run, column);
    for (size_t tile = 0; tile < MORI_WIDE_PANEL; tile++) {
      link += run.counts[tile];
    }
  }
}

/* The part of a product that stays within each operator, for a panel of this many tiles. */
MORI_INLINE void multiply_locally(const mori_generator *generator, const mori_product *product,
                                  size_t panel, size_t tiles) {
  const mori_sparse local = generator->local;
  const mori_product p = *product;
  const size_t width = tiles * MORI_LANES;
  const double *x = p.x + panel * width * local.rows;
  const double *old = p.old + panel * width * local.rows;
  double *y = p.y + panel * width * local.rows;
  mori_vec diagonal[MORI_WIDE_PANEL];
  UNROLLED for (size_t t = 0; t < tiles; t++) {
    const mori_vec damping = mori_load(generator->damping + panel * width + t * MORI_LANES);
    diagonal[t] = p.undamped ? mori_splat(p.shift) : p.shift - damping;
  }
  for (size_t row = 0, e = 0; row < local.rows; row++, y += width, old += width) {
    mori_vec sum[MORI_WIDE_PANEL];
    UNROLLED for (size_t t = 0; t < tiles; t++) {
      sum[t] = diagonal[t] * mori_load(x + row * width + t * MORI_LANES);
    }
    for (const size_t end = local.first[row + 1]; e < end; e++) {
      const double *column = x + local.offset[e];
      UNROLLED for (size_t t = 0; t < tiles; t++) {
        sum[t] += p.values[e] * mori_load(column + t * MORI_LANES);
      }
    }
    UNROLLED for (size_t t = 0; t < tiles; t++) {
      mori_store(y + t * MORI_LANES, p.scale * sum[t] + p.keep * mori_load(old + t * MORI_LANES));
    }
  }
}

static mori_mask add_terms(const mori_product *product, size_t first, size_t end,
                           mori_mask largest) {
  const mori_product p = *product;
  for (size_t at = first; at < end; at += MORI_LANES) {
    const mori_vec y = mori_load(p.y + at);
    const mori_vec before = p.starts_sum ? mori_splat(0) : mori_load(p.sum + at);
    mori_store(p.sum + at, before + p.x_weight * mori_load(p.x + at) + p.y_weight * y);
    largest = raise_to_magnitude(largest, y);
  }
  return largest;
}

static void scale_operators(const mori_generator *generator, const double *factors, double *y) {
  const size_t width = generator->width;
  for (size_t element = 0; element < generator->elements; element++, y += width) {
    for (size_t at = 0; at < width; at += MORI_LANES) {
      mori_store(y + at, mori_load(y + at) * mori_load(factors + at));
    }
  }
}

static double product(const mori_share *share, const void *arguments) {
  const mori_generator *generator = share->generator;
  const mori_product *p = arguments;
  const size_t length = generator->width * generator->elements;
  mori_mask largest = (mori_mask)mori_splat(0);
  for (size_t i = 0; i < share->count; i++) {
    const size_t panel = share->panels[i];
    if (generator->tiles == MORI_WIDE_PANEL) {
      multiply_locally(generator, p, panel, MORI_WIDE_PANEL);
    } else if (generator->tiles == MORI_NARROW_PANEL) {
      multiply_locally(generator, p, panel, MORI_NARROW_PANEL);
    } else {
      multiply_locally(generator, p, panel, 1);
    }
    follow_links(generator, p, panel);
    if (p->by_operator) {
      scale_operators(generator, p->by_operator + panel * generator->width, p->y + panel * length);
    }
    if (p->sum) {
      largest = add_terms(p, panel * length, (panel + 1) * length, largest);
    }
  }
  return largest_lane(largest);
}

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

static double magnitude(const mori_share *share, const void *vector) {
  const size_t length = share->generator->width * share->generator->elements;
  mori_mask largest = (mori_mask)mori_splat(0);
  for (size_t i = 0; i < share->count; i++) {
    const double *panel = (const double *)vector + share->panels[i] * length;
    for (size_t at = 0; at < length; at += MORI_LANES) {
      largest = raise_to_magnitude(largest, mori_load(panel + at));
    }
  }
  return largest_lane(largest);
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

MORI_SIMD_DEFINE(mori_heom_kernels) = {.lanes = MORI_LANES,
                                       .magnitude = magnitude,
                                       .product = product,
                                       .predict = predict,
                                       .correct = correct};
