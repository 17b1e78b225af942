#include "heom/resolvent.h"

#include <string.h>
#include <umfpack.h>

constexpr int MOST_ENTRIES = 2000000;
constexpr double MOST_FLOPS = 1.5e10;

/* Entries in any order; those at one place add up. Without arrays, they are only counted. */
typedef struct triplets {
  size_t count;
  int *rows, *columns;
  double *values;
} triplets;

static void add(triplets *list, size_t row, size_t column, double value) {
  if (list->values) {
    list->rows[list->count] = (int)row;
    list->columns[list->count] = (int)column;
    list->values[list->count] = value;
  }
  list->count++;
}

static void add_local(triplets *list, const mori_generator *generator, size_t index, double rate) {
  const mori_sparse *local = &generator->local;
  const size_t base = mori_operator_offset(generator, index);
  const double damping = generator->damping[index];
  for (size_t row = 0; row < local->rows; row++) {
    const size_t at = base + row * generator->width;
    add(list, at, at, damping > 0 ? damping : rate);
    for (size_t e = local->first[row]; e < local->first[row + 1]; e++) {
      add(list, at, base + local->offset[e], -local->value[e]);
    }
  }
}

/* The link number `link`, which ends in the tile at the offset `target`. */
static void add_link(triplets *list, const mori_generator *generator, const mori_map *map,
                     size_t link, size_t target) {
  const mori_sparse *matrix = &map->transpose;
  for (size_t lane = 0; lane < generator->lanes; lane++) {
    const double weight = generator->links.weight[link * generator->lanes + lane];
    uint64_t bits = 0;
    memcpy(&bits, &weight, sizeof bits);
    const size_t source = generator->links.source[link] + (bits & (generator->lanes - 1));
    for (size_t column = 0; weight != 0 && column < matrix->rows; column++) {
      for (size_t e = matrix->first[column]; e < matrix->first[column + 1]; e++) {
        add(list, target + lane + matrix->offset[e], source + map->source[column],
            -weight * matrix->value[e]);
      }
    }
  }
}

static void add_panel(triplets *list, const mori_generator *generator, size_t panel, double rate) {
  const mori_panel *own = &generator->links.panels[panel];
  for (size_t place = 0; place < generator->width; place++) {
    add_local(list, generator, panel * generator->width + place, rate);
  }
  size_t link = own->first_link;
  for (size_t b = own->first_bundle; b < own[1].first_bundle; b++) {
    const mori_bundle *bundle = &generator->links.bundles[b];
    for (size_t tile = 0; tile < generator->tiles; tile++) {
      const size_t first = panel * generator->width + tile * generator->lanes;
      for (size_t i = 0; i < bundle->links[tile]; i++) {
        add_link(list, generator, &generator->maps[bundle->map], link++,
                 mori_operator_offset(generator, first));
      }
    }
  }
}

static void list_entries(triplets *list, const mori_generator *generator, double rate) {
  list->count = 0;
  for (size_t panel = 0; panel < generator->panel_count && list->count <= MOST_ENTRIES; panel++) {
    add_panel(list, generator, panel, rate);
  }
}

/* Leaves no factors if they would be too dear, or if UMFPACK cannot make them. */
static void factorise(int size, const int *first, const int *rows, const double *values,
                      void **factors) {
  double control[UMFPACK_CONTROL];
  double info[UMFPACK_INFO];
  void *pattern = nullptr;
  umfpack_di_defaults(control);
  control[UMFPACK_STRATEGY] = UMFPACK_STRATEGY_SYMMETRIC;
  const int status = umfpack_di_symbolic(size, size, first, rows, values, &pattern, control, info);
  if (status == UMFPACK_OK && info[UMFPACK_SYMMETRIC_FLOPS] < MOST_FLOPS &&
      umfpack_di_numeric(first, rows, values, pattern, factors, control, info) != UMFPACK_OK) {
    mori_resolvent_release(factors);
  }
  umfpack_di_free_symbolic(&pattern);
}

mori_status mori_resolvent_new(mori_context *ctx, const mori_generator *generator, double rate,
                               void **factors) {
  MORI_POOL(pool, ctx);
  triplets list = {0};
  *factors = nullptr;
  list_entries(&list, generator, rate);
  if (list.count > MOST_ENTRIES) {
    return MORI_OK;
  }
  list.rows = mori_take_raw(&pool, list.count, sizeof *list.rows);
  list.columns = mori_take_raw(&pool, list.count, sizeof *list.columns);
  list.values = mori_take_raw(&pool, list.count, sizeof *list.values);
  int *first = mori_take_raw(&pool, generator->length + 1, sizeof *first);
  int *rows = mori_take_raw(&pool, list.count, sizeof *rows);
  double *values = mori_take_raw(&pool, list.count, sizeof *values);
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  list_entries(&list, generator, rate);
  const int size = (int)generator->length;
  if (umfpack_di_triplet_to_col(size, size, (int)list.count, list.rows, list.columns, list.values,
                                first, rows, values, nullptr) == UMFPACK_OK) {
    factorise(size, first, rows, values, factors);
  }
  return mori_poll(ctx);
}

void mori_resolvent_release(void **factors) { umfpack_di_free_numeric(factors); }

/* Without iterative refinement, which GMRES makes needless, UMFPACK does not read the matrix. */
mori_status mori_resolvent_apply(mori_context *ctx, void *factors, const double *x, double *y) {
  double control[UMFPACK_CONTROL];
  umfpack_di_defaults(control);
  control[UMFPACK_IRSTEP] = 0;
  if (umfpack_di_solve(UMFPACK_A, nullptr, nullptr, nullptr, y, x, factors, control, nullptr) !=
      UMFPACK_OK) {
    return mori_fail(ctx, MORI_NO_MEMORY, "a sparse solve ran out of memory");
  }
  return MORI_OK;
}
