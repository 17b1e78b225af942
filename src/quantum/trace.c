#include "quantum/trace.h"

#include "core/linalg.h"
#include "core/memory.h"

size_t mori_kept_levels(const mori_subsystems *parts) {
  size_t levels = 1;
  for (size_t k = 0; k < parts->kept; k++) {
    levels *= parts->sizes[parts->keep[k]];
  }
  return levels;
}

/* Where each joint level of the listed subsystems lies in the whole, with the others at level 0. */
static void list_offsets(const mori_subsystems *parts, size_t count, const size_t *listed,
                         size_t *offsets) {
  size_t filled = 1;
  offsets[0] = 0;
  while (count-- > 0) {
    size_t stride = 1;
    for (size_t k = listed[count] + 1; k < parts->count; k++) {
      stride *= parts->sizes[k];
    }
    const size_t total = filled * parts->sizes[listed[count]];
    for (size_t k = filled; k < total; k++) {
      offsets[k] = offsets[k - filled] + stride;
    }
    filled = total;
  }
}

/* With the amplitudes as a matrix M of kept by dropped levels, the result is M M^dagger. */
static mori_status reduce_vector(mori_pool *pool, size_t m, const size_t *kept, size_t rest,
                                 const size_t *dropped, const mori_complex *state,
                                 mori_complex *out) {
  const mori_complex one = 1, zero = 0;
  mori_complex *matrix = mori_take_raw(pool, m * rest, sizeof *matrix);
  if (pool->failed) {
    return MORI_NO_MEMORY;
  }
  for (size_t i = 0; i < m; i++) {
    for (size_t k = 0; k < rest; k++) {
      matrix[i * rest + k] = state[kept[i] + dropped[k]];
    }
  }
  mori_threads_for(pool->ctx, 8.0 * (double)m * (double)m * (double)rest);
  cblas_zgemm(CblasRowMajor, CblasNoTrans, CblasConjTrans, (int)m, (int)m, (int)rest, &one, matrix,
              (int)rest, matrix, (int)rest, &zero, out, (int)m);
  return MORI_OK;
}

mori_status mori_partial_trace(mori_context *ctx, const mori_subsystems *parts,
                               const mori_complex *state, bool pure, mori_complex *out) {
  size_t others[MORI_MAX_SUBSYSTEMS], count = 0, rest = 1;
  for (size_t k = 0; k < parts->count; k++) {
    bool stays = false;
    for (size_t j = 0; j < parts->kept; j++) {
      stays = stays || parts->keep[j] == k;
    }
    if (!stays) {
      others[count++] = k;
      rest *= parts->sizes[k];
    }
  }
  MORI_POOL(pool, ctx);
  const size_t m = mori_kept_levels(parts), n = m * rest;
  size_t *kept = mori_take_raw(&pool, m, sizeof *kept);
  size_t *dropped = mori_take_raw(&pool, rest, sizeof *dropped);
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  list_offsets(parts, parts->kept, parts->keep, kept);
  list_offsets(parts, count, others, dropped);
  if (pure) {
    return reduce_vector(&pool, m, kept, rest, dropped, state, out);
  }
  for (size_t i = 0; i < m; i++) {
    for (size_t k = 0; k < rest; k++) {
      const mori_complex *row = state + (kept[i] + dropped[k]) * n + dropped[k];
      for (size_t j = 0; j < m; j++) {
        out[i * m + j] += row[kept[j]];
      }
    }
  }
  return MORI_OK;
}
