/* The generator times a vector, and the other passes over whole vectors. */
#include "heom/kernels.h"
#include "heom/lanes.h"

/* The most columns that are summed at once, and the doubles in a line of the cache. */
enum { WIDEST = 7, LINE = 8 };

/* Longer vectors are taken to come from main memory. */
enum { CACHED_LENGTH = 1 << 20 };

MORI_INLINE mori_vec permute(mori_vec v, mori_vec weight) {
  return mori_permute(v, (mori_mask)weight);
}

MORI_INLINE void add_to(double *to, mori_vec v) { mori_store(to, mori_load(to) + v); }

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
  double *to[WIDEST];
  mori_vec factor[WIDEST];
  UNROLLED for (int c = 0; c < count; c++) {
    from[c] = run->x + run->map->source[column + c];
    to[c] = run->y + matrix->offset[column + c];
    factor[c] = mori_splat(run->scale * matrix->value[column + c]);
  }
  const uint32_t *counts = run->counts;
  for (size_t tile = 0, tiles = run->tiles; tile < tiles; tile++) {
    const size_t *end = source + counts[tile];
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
    if (diagonal) {
      UNROLLED for (int c = 0; c < count; c++) {
        add_to(to[c] + tile * MORI_LANES, factor[c] * sum[c]);
      }
    } else {
      scatter(matrix, column, count, sum, run->scale, run->y + tile * MORI_LANES);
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

MORI_INLINE size_t bundle_size(const mori_bundle *bundle) {
  size_t size = 0;
  for (size_t tile = 0; tile < MORI_WIDE_PANEL; tile++) {
    size += bundle->links[tile];
  }
  return size;
}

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
    link += bundle_size(&links->bundles[b]);
  }
}

/* Where vectors outgrow the cache, the arithmetic within a panel hides the wait for memory: with
 * each row, a part of what its links and the next panel will read is asked for. */
typedef struct fetcher {
  const mori_generator *generator;
  const mori_product *product;
  size_t own, next; /* the offsets of the row in this panel and in the next */
  size_t link, end_link, links_per_row;
  size_t next_bundle, bundle_end;
} fetcher;

static fetcher start_fetching(const mori_generator *generator, const mori_product *product,
                              size_t panel, size_t next) {
  const mori_panel *links = &generator->links.panels[panel];
  const size_t length = generator->width * generator->elements;
  return (fetcher){.generator = generator,
                   .product = product,
                   .own = panel * length,
                   .next = next * length,
                   .link = links->first_link,
                   .end_link = links[1].first_link,
                   .links_per_row =
                       (links[1].first_link - links->first_link) / generator->elements + 1,
                   .next_bundle = links->first_bundle,
                   .bundle_end = links->first_link};
}

MORI_INLINE void fetch(const double *address) { __builtin_prefetch(address, 0, 2); }

MORI_INLINE void fetch_for_row(fetcher *f, size_t width) {
  const mori_links *links = &f->generator->links;
  const mori_product *p = f->product;
  const double *sum = p->sum ? p->sum : p->y;
  UNROLLED for (size_t at = 0; at < width; at += LINE) {
    fetch(p->x + f->next + at);
    fetch(p->old + f->next + at);
    fetch(sum + f->own + at);
  }
  f->own += width;
  f->next += width;
  for (size_t i = 0; i < f->links_per_row && f->link < f->end_link; i++, f->link++) {
    if (f->link == f->bundle_end) {
      f->bundle_end += bundle_size(&links->bundles[f->next_bundle++]);
    }
    const mori_map *map = &f->generator->maps[links->bundles[f->next_bundle - 1].map];
    const double *tile = p->x + links->source[f->link];
    fetch(links->weight + f->link * MORI_LANES);
    for (size_t column = 0; column < map->transpose.rows; column++) {
      fetch(tile + map->source[column]);
    }
  }
}

/* The part of a product that stays within each operator, for a panel of this many tiles. */
MORI_INLINE void multiply_locally(const mori_generator *generator, const mori_product *product,
                                  size_t panel, size_t tiles, fetcher *ahead) {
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
    if (ahead) {
      fetch_for_row(ahead, width);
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
    if (generator->tiles == MORI_WIDE_PANEL && generator->length > CACHED_LENGTH) {
      fetcher ahead = start_fetching(generator, p, panel, share->panels[(i + 1) % share->count]);
      multiply_locally(generator, p, panel, MORI_WIDE_PANEL, &ahead);
    } else if (generator->tiles == MORI_WIDE_PANEL) {
      multiply_locally(generator, p, panel, MORI_WIDE_PANEL, nullptr);
    } else if (generator->tiles == MORI_NARROW_PANEL) {
      multiply_locally(generator, p, panel, MORI_NARROW_PANEL, nullptr);
    } else {
      multiply_locally(generator, p, panel, 1, nullptr);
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

/* x -= share * old; returns the overlap of that with `next`, which may be x. */
static double project(size_t length, double *x, double share, const double *old,
                      const double *next) {
  enum { CHAINS = 4 };
  mori_vec sum[CHAINS] = {};
  for (size_t at = 0; at < length;) {
    UNROLLED for (int c = 0; c < CHAINS && at < length; c++, at += MORI_LANES) {
      const mori_vec rest = mori_load(x + at) - share * mori_load(old + at);
      mori_store(x + at, rest);
      sum[c] += rest * mori_load(next + at);
    }
  }
  return mori_vsum(sum[0] + sum[1] + sum[2] + sum[3]);
}

/* Modified Gram-Schmidt, with one pass for each vector. */
static void orthonormalise(double *basis, size_t length, size_t count, double *overlaps) {
  double *x = basis + count * length;
  overlaps[0] = project(length, x, 0, basis, basis);
  for (size_t k = 0; k < count; k++, basis += length) {
    overlaps[k + 1] = project(length, x, overlaps[k], basis, basis + length);
  }
  overlaps[count] = sqrt(overlaps[count]);
  const double scale = overlaps[count] > 0 ? 1 / overlaps[count] : 0;
  for (size_t at = 0; at < length; at += MORI_LANES) {
    mori_store(x + at, scale * mori_load(x + at));
  }
}

MORI_SIMD_DEFINE(mori_heom_kernels) = {.lanes = MORI_LANES,
                                       .magnitude = magnitude,
                                       .product = product,
                                       .orthonormalise = orthonormalise};
