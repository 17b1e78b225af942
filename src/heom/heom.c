/* Checks a system and builds what its propagation needs. */
#include <math.h>
#include <string.h>

#include "heom/engine.h"

/* Links and labels, per operator. */
constexpr int OVERHEAD_BYTES = 400;

static mori_status check_sizes(mori_context *ctx, const mori_heom_system *system,
                               const mori_heom_truncation *truncation, size_t *functions) {
  MORI_TRY(mori_heom_check_levels(ctx, system->levels));
  *functions = 0;
  for (size_t b = 0; b < system->bath_count; b++) {
    MORI_TRY(mori_expansion_check(ctx, &system->baths[b].expansion));
    *functions += mori_expansion_size(&system->baths[b].expansion);
  }
  if (*functions > MORI_HEOM_MAX_FUNCTIONS) {
    return mori_fail(ctx, MORI_INVALID, "the baths have %zu exponentials in all. Use at most %d.",
                     *functions, MORI_HEOM_MAX_FUNCTIONS);
  }
  const bool prunes =
      truncation->threshold > 0 && truncation->time > 0 && truncation->frequency >= 0;
  const bool cuts = truncation->threshold == 0 && (truncation->depth > 0 || *functions == 0);
  if (!prunes && !cuts) {
    return mori_fail(
        ctx, MORI_INVALID,
        "a truncation needs a depth, or a positive threshold with a time and a frequency.");
  }
  return MORI_OK;
}

static void describe_block(const mori_block *block, mori_range coupling, mori_mode *mode) {
  const double re = hypot(block->re[0], block->re[1]);
  const double im = hypot(block->im[0], block->im[1]);
  const double spread = coupling.highest - coupling.lowest;
  const double reach = fmax(spread, fabs(coupling.highest + coupling.lowest));
  mode->scale = re + im > 0 ? hypot(re, im) : 1;
  mode->strength = spread * hypot(spread * re, reach * im);
  mode->decay = block->G[0][0];
  if (block->size == 2) {
    const double half_gap = (block->G[0][0] - block->G[1][1]) / 2;
    const double discriminant = half_gap * half_gap + block->G[0][1] * block->G[1][0];
    mode->decay -= half_gap + sqrt(fmax(0, discriminant));
    mode->frequency = sqrt(fmax(0, -discriminant));
  }
}

static mori_status list_modes(mori_context *ctx, const mori_heom_system *system, mori_mode *modes) {
  uint32_t count = 0;
  for (uint32_t b = 0; b < system->bath_count; b++) {
    const mori_heom_bath *bath = &system->baths[b];
    mori_range coupling;
    MORI_TRY(mori_heom_range(ctx, system->levels, bath->coupling, "a coupling", &coupling));
    for (size_t i = 0; i < bath->expansion.count; i++) {
      const mori_block *block = &bath->expansion.blocks[i];
      mori_mode mode = {.bath = b, .block = count};
      describe_block(block, coupling, &mode);
      for (int k = 0; k < (block->size == 2 ? 2 : 1); k++) {
        mode.partner = block->size == 2 ? mode.block + 1 - (uint32_t)k : MORI_NONE;
        mode.re = block->re[k];
        mode.im = block->im[k];
        mode.damping = block->G[k][k];
        mode.transfer = block->size == 2 ? block->G[1 - k][k] : 0;
        modes[count++] = mode;
      }
    }
  }
  return MORI_OK;
}

static mori_status copy_pulse(mori_pool *pool, const mori_pulse *pulse, mori_pulse *copy) {
  bool valid = pulse->count > 0;
  for (size_t i = 0; valid && i < pulse->count; i++) {
    const mori_piece *piece = &pulse->pieces[i];
    valid = piece->to > piece->from && (i == 0 || piece->from == piece[-1].to) &&
            isfinite(mori_piece_value(piece, piece->to));
  }
  if (!valid) {
    return mori_fail(pool->ctx, MORI_INVALID,
                     "a pulse needs finite pieces that follow each other.");
  }
  *copy = (mori_pulse){pulse->count, mori_take_raw(pool, pulse->count, sizeof *pulse->pieces)};
  if (pool->failed) {
    return MORI_NO_MEMORY;
  }
  memcpy(copy->pieces, pulse->pieces, pulse->count * sizeof *pulse->pieces);
  return MORI_OK;
}

/* Checks all of the system but its baths, keeps its pulses, and bounds its frequencies. */
static mori_status take_system(mori_heom *heom, const mori_heom_system *system, double *frequency) {
  mori_context *ctx = heom->pool.ctx;
  mori_range range;
  MORI_TRY(mori_heom_range(ctx, system->levels, system->H, "H", &range));
  *frequency = range.highest - range.lowest;
  for (size_t d = 0; d < system->drive_count; d++) {
    MORI_TRY(mori_heom_range(ctx, system->levels, system->drives[d].H, "a drive", &range));
    MORI_TRY(copy_pulse(&heom->pool, &system->drives[d].pulse, &heom->pulses[d]));
    *frequency += mori_pulse_mean(&heom->pulses[d]) * (range.highest - range.lowest);
  }
  for (size_t i = 0; i < system->lindblad_count; i++) {
    MORI_TRY(
        mori_heom_check_finite(ctx, system->levels, system->lindblad[i], "a Lindblad operator"));
  }
  return MORI_OK;
}

/* A system without baths would leave all but one lane of a wide vector empty. */
static void choose_kernels(mori_heom *heom) {
  const mori_context *ctx = heom->pool.ctx;
  const bool narrow = heom->hierarchy.size <= mori_heom_kernels_base.lanes;
  heom->kernels = narrow ? &mori_heom_kernels_base : MORI_SIMD_PICK(ctx, mori_heom_kernels);
  heom->adams = narrow ? &mori_adams_kernels_base : MORI_SIMD_PICK(ctx, mori_adams_kernels);
}

static mori_status build(mori_heom *heom, const mori_heom_system *system,
                         const mori_heom_truncation *truncation) {
  mori_context *ctx = heom->pool.ctx;
  mori_hierarchy *hierarchy = &heom->hierarchy;
  MORI_TRY(check_sizes(ctx, system, truncation, &hierarchy->mode_count));
  hierarchy->modes = mori_take(&heom->pool, hierarchy->mode_count, sizeof *hierarchy->modes);
  heom->pulses = mori_take(&heom->pool, system->drive_count, sizeof *heom->pulses);
  if (heom->pool.failed) {
    return MORI_NO_MEMORY;
  }
  double frequency = 0;
  MORI_TRY(take_system(heom, system, &frequency));
  MORI_TRY(list_modes(ctx, system, hierarchy->modes));
  const double bytes_each =
      mori_heom_bytes_per_element(heom) * (double)(heom->levels * heom->levels);
  MORI_TRY(mori_hierarchy_build(ctx, hierarchy, truncation, bytes_each + OVERHEAD_BYTES));
  choose_kernels(heom);
  heom->generator.lanes = heom->kernels->lanes;
  MORI_TRY(mori_generator_build(&heom->pool, system, hierarchy, &heom->generator));
  heom->spectrum = mori_spectrum_estimate(hierarchy, &heom->generator, frequency);
  return MORI_OK;
}

mori_status mori_heom_new(mori_context *ctx, const mori_heom_system *system,
                          const mori_heom_truncation *truncation, mori_heom **heom) {
  *heom = mori_alloc(ctx, 1, sizeof **heom);
  if (!*heom) {
    return MORI_NO_MEMORY;
  }
  **heom = (mori_heom){
      .pool = {.ctx = ctx}, .levels = system->levels, .drive_count = system->drive_count};
  const mori_status status = build(*heom, system, truncation);
  if (status != MORI_OK) {
    mori_heom_free(ctx, *heom);
    *heom = nullptr;
  }
  return status;
}

void mori_heom_free(mori_context *ctx, mori_heom *heom) {
  if (heom) {
    mori_links_release(ctx, &heom->generator.links);
    mori_hierarchy_release(ctx, &heom->hierarchy);
    mori_pool_release(&heom->pool);
    mori_free(ctx, heom);
  }
}

mori_heom_shape mori_heom_shape_of(const mori_heom *heom) {
  const mori_hierarchy *h = &heom->hierarchy;
  return (mori_heom_shape){heom->levels, h->mode_count, h->size, h->depth, h->frontier};
}

size_t mori_heom_size_within(const mori_heom *heom, size_t depth) {
  const mori_hierarchy *h = &heom->hierarchy;
  for (size_t index = 1; index < h->size; index++) {
    size_t sum = 0;
    for (size_t o = h->first[index]; o < h->first[index + 1]; o++) {
      sum += h->occupations[o].count;
    }
    if (sum > depth) {
      return index;
    }
  }
  return h->size;
}

double mori_heom_label(const mori_heom *heom, size_t index, size_t *counts) {
  const mori_hierarchy *h = &heom->hierarchy;
  double factor = 1;
  memset(counts, 0, h->mode_count * sizeof *counts);
  for (size_t o = h->first[index]; o < h->first[index + 1]; o++) {
    const mori_occupation own = h->occupations[o];
    counts[own.mode] = own.count;
    for (uint32_t count = 1; count <= own.count; count++) {
      factor *= sqrt(count * h->modes[own.mode].scale);
    }
  }
  return factor;
}
