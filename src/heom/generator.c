/* Turns the operators of a system into the sparse matrices of the generator. */
#include "heom/generator.h"

#include <stdlib.h>

#include "core/linalg.h"

typedef struct term_list {
  mori_term *terms;
  size_t count;
} term_list;

static void add_term(term_list *list, mori_term term) { list->terms[list->count++] = term; }

static void add_hamiltonian(term_list *list, const mori_complex *H, uint32_t part) {
  add_term(list, (mori_term){-I, H, nullptr, part});
  add_term(list, (mori_term){I, nullptr, H, part});
}

/* rate (L rho L' - {L' L, rho} / 2) */
static void add_dissipator(mori_pool *work, term_list *list, size_t n, const mori_complex *L,
                           double rate) {
  mori_complex *adjoint = mori_take(work, n * n, sizeof *adjoint);
  mori_complex *square = mori_take(work, n * n, sizeof *square);
  if (work->failed) {
    return;
  }
  for (size_t i = 0; i < n; i++) {
    for (size_t j = 0; j < n; j++) {
      adjoint[j * n + i] = conj(L[i * n + j]);
      for (size_t k = 0; L[i * n + j] != 0 && k < n; k++) {
        square[j * n + k] += adjoint[j * n + i] * L[i * n + k];
      }
    }
  }
  add_term(list, (mori_term){rate, L, adjoint, 0});
  add_term(list, (mori_term){-rate / 2, square, nullptr, 0});
  add_term(list, (mori_term){-rate / 2, nullptr, square, 0});
}

static mori_status build_local(mori_pool *pool, const mori_heom_system *system,
                               mori_generator *generator) {
  MORI_POOL(work, pool->ctx);
  const size_t most = 3 * (1 + system->bath_count + system->lindblad_count + system->drive_count);
  term_list list = {.terms = mori_take(&work, most, sizeof *list.terms)};
  if (work.failed) {
    return MORI_NO_MEMORY;
  }
  add_hamiltonian(&list, system->H, 0);
  for (size_t b = 0; b < system->bath_count; b++) {
    const mori_heom_bath *bath = &system->baths[b];
    if (bath->expansion.white != 0) {
      add_dissipator(&work, &list, system->levels, bath->coupling, 2 * bath->expansion.white);
    }
  }
  for (size_t i = 0; i < system->lindblad_count; i++) {
    add_dissipator(&work, &list, system->levels, system->lindblad[i], 1);
  }
  for (uint32_t d = 0; d < system->drive_count; d++) {
    add_hamiltonian(&list, system->drives[d].H, d + 1);
  }
  if (work.failed) {
    return MORI_NO_MEMORY;
  }
  return mori_superoperator(pool, system->levels, list.terms, list.count, generator->width,
                            &generator->local);
}

/* The map whose adjoint is the sum of these terms. */
static mori_status build_map(mori_pool *pool, size_t levels, size_t width, const mori_term *adjoint,
                             size_t term_count, mori_map *map) {
  mori_sparse *columns = &map->transpose;
  MORI_TRY(mori_superoperator(pool, levels, adjoint, term_count, width, columns));
  map->source = mori_take(pool, columns->rows, sizeof *map->source);
  if (pool->failed) {
    return MORI_NO_MEMORY;
  }
  size_t kept = 0;
  for (size_t column = 0; column < columns->rows; column++) {
    if (columns->first[column + 1] > columns->first[kept]) {
      map->source[kept] = (uint32_t)(column * width);
      columns->first[++kept] = columns->first[column + 1];
    }
  }
  columns->rows = kept;
  return MORI_OK;
}

static mori_status build_maps(mori_pool *pool, const mori_heom_system *system,
                              mori_generator *generator) {
  const size_t n = system->levels;
  const size_t width = generator->width;
  generator->map_count = 2 * system->bath_count + 1;
  mori_map *maps = generator->maps = mori_take(pool, generator->map_count, sizeof *maps);
  if (pool->failed) {
    return MORI_NO_MEMORY;
  }
  MORI_TRY(build_map(pool, n, width, &(mori_term){.factor = 1}, 1, &maps[MORI_IDENTITY_MAP]));
  for (uint32_t b = 0; b < system->bath_count; b++) {
    const mori_complex *Q = system->baths[b].coupling;
    const mori_term commutator[] = {{I, Q, nullptr, 0}, {-I, nullptr, Q, 0}};
    const mori_term anticommutator[] = {{1, Q, nullptr, 0}, {1, nullptr, Q, 0}};
    MORI_TRY(build_map(pool, n, width, commutator, 2, &maps[mori_commutator_map(b)]));
    MORI_TRY(build_map(pool, n, width, anticommutator, 2, &maps[mori_anticommutator_map(b)]));
  }
  return MORI_OK;
}

typedef struct panel_layout {
  const mori_hierarchy *hierarchy;
  size_t width;
} panel_layout;

/* Visiting panels in lexical order, whatever their depth, keeps most links within the cache and
 * within one thread's share. */
static int compare_panels(const void *a, const void *b, void *user) {
  const panel_layout *layout = user;
  return mori_hierarchy_compare(layout->hierarchy, *(const uint32_t *)a * layout->width,
                                *(const uint32_t *)b * layout->width);
}

mori_status mori_generator_build(mori_pool *pool, const mori_heom_system *system,
                                 const mori_hierarchy *hierarchy, mori_generator *generator) {
  generator->elements = system->levels * system->levels;
  const size_t tiles = (hierarchy->size + generator->lanes - 1) / generator->lanes;
  generator->tiles = tiles > 20 ? MORI_WIDE_PANEL : tiles > 1 ? MORI_NARROW_PANEL : 1;
  generator->width = generator->tiles * generator->lanes;
  generator->panel_count = (tiles + generator->tiles - 1) / generator->tiles;
  generator->length = generator->panel_count * generator->width * generator->elements;
  generator->damping = mori_take(pool, generator->panel_count * generator->width, sizeof(double));
  generator->order = mori_take(pool, generator->panel_count, sizeof *generator->order);
  if (pool->failed) {
    return MORI_NO_MEMORY;
  }
  for (uint32_t panel = 0; panel < generator->panel_count; panel++) {
    generator->order[panel] = panel;
  }
  qsort_r(generator->order, generator->panel_count, sizeof *generator->order, compare_panels,
          &(panel_layout){hierarchy, generator->width});
  for (size_t i = 0; i < hierarchy->size; i++) {
    for (size_t o = hierarchy->first[i]; o < hierarchy->first[i + 1]; o++) {
      const mori_occupation own = hierarchy->occupations[o];
      generator->damping[i] += own.count * hierarchy->modes[own.mode].damping;
    }
  }
  MORI_TRY(build_local(pool, system, generator));
  MORI_TRY(build_maps(pool, system, generator));
  return mori_links_build(pool->ctx, hierarchy, generator);
}

double mori_generator_work(const mori_generator *generator, size_t first, size_t count) {
  double columns = 0;
  double entries = 0;
  for (size_t m = 1; m < generator->map_count; m++) {
    columns += (double)generator->maps[m].transpose.rows / (double)(generator->map_count - 1);
    entries += (double)generator->maps[m].transpose.count / (double)(generator->map_count - 1);
  }
  const mori_panel *panels = generator->links.panels + first;
  const double each_tile = (double)(count * (generator->local.count + 4 * generator->elements)) +
                           entries * (double)(panels[count].first_bundle - panels->first_bundle);
  return (double)generator->tiles * each_tile +
         2 * columns * (double)(panels[count].first_link - panels->first_link);
}
