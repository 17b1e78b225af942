#include "heom/incomplete.h"

#include <math.h>
#include <string.h>

/* Blocks are dense, so each costs the sixth power of the levels. */
constexpr size_t MOST_ELEMENTS = 64;
constexpr double MOST_BYTES = 2e9;

/* The share of a mode's oscillation that is added to its damping. Without it, a sharp mode gives
 * small pivots, and so large fill to drop. */
constexpr double SIDEWAYS_DAMPING = 0.1;

/* An operator's part in a link: it receives weight * map(operator `from`). */
typedef struct coupling {
  uint32_t from, map;
  double weight;
} coupling;

/* The couplings of each operator, by falling `from`. One, with no weight, is to itself. */
typedef struct couplings {
  size_t *first, *end;
  coupling *list;
} couplings;

static void insert(const couplings *all, size_t row, coupling new) {
  size_t at = all->end[row]++;
  if (all->list) {
    for (; at > all->first[row] && all->list[at - 1].from < new.from; at--) {
      all->list[at] = all->list[at - 1];
    }
    all->list[at] = new;
  }
}

static void insert_link(const couplings *all, const mori_generator *generator, size_t link,
                        uint32_t map, size_t first_row) {
  const size_t offset = generator->links.source[link];
  const size_t within = offset & (generator->width - 1);
  const size_t tile = (offset - within) / generator->elements + within;
  for (size_t lane = 0; lane < generator->lanes; lane++) {
    const double weight = generator->links.weight[link * generator->lanes + lane];
    uint64_t bits = 0;
    memcpy(&bits, &weight, sizeof bits);
    if (weight != 0) {
      insert(all, first_row + lane,
             (coupling){(uint32_t)(tile + (bits & (generator->lanes - 1))), map, weight});
    }
  }
}

/* Without a list, they are only counted. */
static void list_couplings(const couplings *all, const mori_generator *generator, size_t size) {
  const mori_links *links = &generator->links;
  for (uint32_t row = 0; row < size; row++) {
    insert(all, row, (coupling){.from = row, .map = MORI_IDENTITY_MAP});
  }
  for (size_t panel = 0, link = 0, b = 0; panel < generator->panel_count; panel++) {
    for (; b < links->panels[panel + 1].first_bundle; b++) {
      for (size_t tile = 0; tile < generator->tiles; tile++) {
        for (size_t i = 0; i < links->bundles[b].links[tile]; i++) {
          insert_link(all, generator, link++, links->bundles[b].map,
                      panel * generator->width + tile * generator->lanes);
        }
      }
    }
  }
}

static mori_status find_couplings(mori_pool *pool, const mori_generator *generator, size_t size,
                                  couplings *all) {
  all->first = mori_take(pool, size + 1, sizeof *all->first);
  all->end = mori_take(pool, size, sizeof *all->end);
  if (pool->failed) {
    return MORI_NO_MEMORY;
  }
  list_couplings(all, generator, size);
  for (size_t row = 0; row < size; row++) {
    all->first[row + 1] = all->first[row] + all->end[row];
    all->end[row] = all->first[row];
  }
  all->list = mori_take_raw(pool, all->first[size], sizeof *all->list);
  if (pool->failed) {
    return MORI_NO_MEMORY;
  }
  list_couplings(all, generator, size);
  return MORI_OK;
}

static bool opens_block(const couplings *all, size_t row, size_t c) {
  return c == all->first[row] || all->list[c].from != all->list[c - 1].from;
}

static void subtract_map(const mori_generator *generator, coupling own, double *block) {
  const mori_map *map = &generator->maps[own.map];
  const int width_bits = __builtin_ctzl(generator->width);
  for (size_t c = 0; c < map->transpose.rows; c++) {
    double *column = block + (map->source[c] >> width_bits) * generator->elements;
    for (size_t e = map->transpose.first[c]; e < map->transpose.first[c + 1]; e++) {
      column[map->transpose.offset[e] >> width_bits] -= own.weight * map->transpose.value[e];
    }
  }
}

static void subtract_local(const mori_generator *generator, double diagonal, double *block) {
  const mori_sparse *local = &generator->local;
  const int width_bits = __builtin_ctzl(generator->width);
  for (size_t r = 0; r < local->rows; r++) {
    block[r * local->rows + r] += diagonal;
    for (size_t e = local->first[r]; e < local->first[r + 1]; e++) {
      block[(local->offset[e] >> width_bits) * local->rows + r] -= local->value[e];
    }
  }
}

/* Writes a row of the matrix. */
static void fill_row(const mori_generator *generator, const couplings *all, size_t row, double rate,
                     const mori_incomplete *factors) {
  const size_t area = generator->elements * generator->elements;
  size_t e = factors->first[row] - 1;
  double shift = row == 0 ? rate : 0;
  for (size_t c = all->first[row]; c < all->end[row]; c++) {
    shift +=
        all->list[c].map == MORI_IDENTITY_MAP ? SIDEWAYS_DAMPING * fabs(all->list[c].weight) : 0;
  }
  for (size_t c = all->first[row]; c < all->end[row]; c++) {
    if (opens_block(all, row, c)) {
      factors->column[++e] = all->list[c].from;
      memset(factors->blocks + e * area, 0, area * sizeof(double));
    }
    if (all->list[c].from == row) {
      factors->own[row] = e;
      subtract_local(generator, shift + generator->damping[row], factors->blocks + e * area);
    } else {
      subtract_map(generator, all->list[c], factors->blocks + e * area);
    }
  }
}

mori_status mori_incomplete_new(mori_pool *pool, const mori_generator *generator, size_t size,
                                double rate, mori_incomplete *factors) {
  MORI_POOL(work, pool->ctx);
  const size_t area = generator->elements * generator->elements;
  couplings all = {};
  *factors = (mori_incomplete){.size = size, .elements = generator->elements};
  if (generator->elements > MOST_ELEMENTS) {
    return MORI_OK;
  }
  factors->first = mori_take(pool, size + 1, sizeof *factors->first);
  MORI_TRY(pool->failed ? MORI_NO_MEMORY : find_couplings(&work, generator, size, &all));
  for (size_t row = 0, count = 0; row < size; factors->first[++row] = count) {
    for (size_t c = all.first[row]; c < all.end[row]; c++) {
      count += opens_block(&all, row, c);
    }
  }
  const double bytes = (double)factors->first[size] * (double)area * sizeof(double);
  if (bytes > MOST_BYTES || (bytes > 1e7 && bytes > mori_memory_available(pool->ctx) / 2)) {
    return MORI_OK;
  }
  factors->own = mori_take_raw(pool, size, sizeof *factors->own);
  factors->column = mori_take_raw(pool, factors->first[size], sizeof *factors->column);
  factors->work = mori_take_raw(pool, size * generator->elements + area, sizeof(double));
  factors->blocks = mori_take_raw(pool, factors->first[size], area * sizeof(double));
  if (pool->failed) {
    return MORI_NO_MEMORY;
  }
  const mori_incomplete_kernels *kernels = MORI_SIMD_PICK(pool->ctx, mori_incomplete_kernels);
  for (size_t row = size; factors->blocks && row-- > 0;) {
    fill_row(generator, &all, row, rate, factors);
    factors->blocks = kernels->eliminate(factors, row) ? factors->blocks : nullptr;
    MORI_TRY(mori_poll(pool->ctx));
  }
  return MORI_OK;
}

void mori_incomplete_apply(const mori_context *ctx, const mori_generator *generator,
                           const mori_incomplete *factors, const double *x, double *y) {
  const size_t m = generator->elements;
  for (size_t index = 0; index < factors->size; index++) {
    const double *own = x + mori_operator_offset(generator, index);
    for (size_t e = 0; e < m; e++) {
      factors->work[index * m + e] = own[e * generator->width];
    }
  }
  MORI_SIMD_PICK(ctx, mori_incomplete_kernels)->solve(factors);
  memset(y, 0, generator->length * sizeof *y);
  for (size_t index = 0; index < factors->size; index++) {
    double *own = y + mori_operator_offset(generator, index);
    for (size_t e = 0; e < m; e++) {
      own[e * generator->width] = factors->work[index * m + e];
    }
  }
}
