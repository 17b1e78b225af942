/* Grows the hierarchy depth by depth, keeping the operators whose estimated effect on rho counts.
 *
 * An operator's effect is that of an operator below it, times the factor by which one more level of
 * a continued fraction matters. It depends on the total count of each block alone, so terms that
 * cancel within a block are kept or dropped together. */
#include "heom/hierarchy.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* No level is taken to matter more than this much of the one below. The estimate knows nothing of
 * detuning by the system, and would otherwise go very deep for a sharp mode. */
constexpr double SLOWEST_FALL = 0.65;

typedef struct node {
  double effect, rate;
  uint32_t first_child, last_mode, depth;
} node;

typedef struct growth {
  mori_context *ctx;
  mori_hierarchy *hierarchy;
  const mori_heom_truncation *truncation;
  double bytes_each;
  double *rates, *first_effects; /* by mode */
  node *nodes;
  size_t node_room, first_room, occupation_room;
} growth;

mori_status mori_heom_reserve(mori_context *ctx, void *block_address, size_t *capacity,
                              size_t needed, size_t size) {
  if (needed <= *capacity) {
    return MORI_OK;
  }
  void *block = nullptr;
  memcpy((void *)&block, block_address, sizeof block);
  const size_t room = needed + needed / 2 + 256;
  block = mori_realloc(ctx, block, room, size);
  if (!block) {
    return MORI_NO_MEMORY;
  }
  memcpy(block_address, (const void *)&block, sizeof block);
  *capacity = room;
  return MORI_OK;
}

void mori_hierarchy_release(mori_context *ctx, mori_hierarchy *hierarchy) {
  mori_free(ctx, hierarchy->first);
  mori_free(ctx, hierarchy->occupations);
}

int mori_hierarchy_compare(const mori_hierarchy *hierarchy, size_t a, size_t b) {
  const mori_occupation *left = hierarchy->occupations + hierarchy->first[a];
  const mori_occupation *right = hierarchy->occupations + hierarchy->first[b];
  const size_t left_length = hierarchy->first[a + 1] - hierarchy->first[a];
  const size_t right_length = hierarchy->first[b + 1] - hierarchy->first[b];
  for (size_t i = 0; i < left_length && i < right_length; i++) {
    if (left[i].mode != right[i].mode) {
      return left[i].mode < right[i].mode ? -1 : 1;
    }
    if (left[i].count != right[i].count) {
      const bool left_shorter = left[i].count < right[i].count;
      const bool shorter_ends = i + 1 == (left_shorter ? left_length : right_length);
      return left_shorter == shorter_ends ? -1 : 1;
    }
  }
  return (left_length > right_length) - (left_length < right_length);
}

/* The decay rate of a level, with what it loses to the levels above it. */
static double dressed(double rate, double strength) {
  return rate / 2 + sqrt(rate * rate / 4 + strength);
}

/* The end of the run limits a mode as its decay does.
 * At depth 1, a mode's effect is its share of the relaxation that its bath causes in the run. */
static void weigh_modes(const growth *g) {
  const mori_mode *modes = g->hierarchy->modes;
  const size_t count = g->hierarchy->mode_count;
  for (size_t k = 0; k < count; k++) {
    g->rates[k] = hypot(modes[k].decay + 1 / g->truncation->time,
                        fmax(0, modes[k].frequency - g->truncation->frequency));
    g->first_effects[k] = modes[k].strength / dressed(g->rates[k], modes[k].strength);
  }
  for (size_t first = 0, end = 0; first < count; first = end) {
    double relaxation = 0;
    for (; end < count && modes[end].bath == modes[first].bath; end++) {
      relaxation += modes[end].block == end ? g->first_effects[end] : 0;
    }
    for (size_t k = first; k < end; k++) {
      g->first_effects[k] /= fmax(relaxation, 1 / g->truncation->time);
    }
  }
}

/* The operator that has one more of `mode` than `parent`, which has no later mode. */
static uint32_t find_child(const growth *g, uint32_t parent, uint32_t mode) {
  const uint32_t low = g->nodes[parent].first_child;
  const uint32_t unpruned = low + (mode - g->nodes[parent].last_mode);
  const uint32_t end = g->nodes[parent + 1].first_child;
  for (uint32_t child = unpruned < end ? unpruned + 1 : end; child > low; child--) {
    if (g->nodes[child - 1].last_mode <= mode) {
      return g->nodes[child - 1].last_mode == mode ? child - 1 : MORI_NONE;
    }
  }
  return MORI_NONE;
}

/* Writes the occupations of parent + mode. Returns how many, or 0 if an operator below is missing.
 */
static size_t occupy(const growth *g, uint32_t parent, uint32_t mode, mori_occupation *out) {
  const mori_hierarchy *h = g->hierarchy;
  size_t length = 0;
  uint32_t count = 1;
  for (size_t i = h->first[parent]; i < h->first[parent + 1]; i++) {
    const mori_occupation old = h->occupations[i];
    if (old.mode == mode) {
      count += old.count;
      break;
    }
    const uint32_t below = find_child(g, old.below, mode);
    if (below == MORI_NONE) {
      return 0;
    }
    out[length++] = (mori_occupation){old.mode, old.count, below};
  }
  out[length] = (mori_occupation){mode, count, parent};
  return length + 1;
}

/* The total count of the block of occupation *i, which is moved to the block's last. */
static double block_count(const mori_mode *modes, const mori_occupation *own, size_t length,
                          size_t *i) {
  double count = own[*i].count;
  if (*i + 1 < length && own[*i + 1].mode == modes[own[*i].mode].partner) {
    count += own[++*i].count;
  }
  return count;
}

static void weigh(const growth *g, const mori_occupation *own, size_t length, node *child) {
  const mori_mode *modes = g->hierarchy->modes;
  for (size_t i = 0; i < length; i++) {
    const double count = block_count(modes, own, length, &i);
    child->rate += count * g->rates[own[i].mode];
  }
  if (child->depth == 1) {
    child->effect = g->first_effects[child->last_mode];
    return;
  }
  for (size_t i = 0; i < length; i++) {
    const double count = block_count(modes, own, length, &i);
    const double strength = count * modes[own[i].mode].strength;
    const node *below = &g->nodes[own[i].below];
    const double fall =
        strength / (dressed(child->rate, strength) * dressed(below->rate, strength));
    const double effect = below->effect * (fall < SLOWEST_FALL ? fall : SLOWEST_FALL);
    child->effect = effect > child->effect ? effect : child->effect;
  }
}

static mori_status check_size(const growth *g, double size, const char *qualifier) {
  const size_t limit = g->truncation->max_size > 0 ? g->truncation->max_size : INT32_MAX;
  char what[80];
  (void)snprintf(what, sizeof what, "a hierarchy of %s%.6g auxiliary operators", qualifier, size);
  MORI_TRY(mori_memory_check(g->ctx, size * g->bytes_each, what));
  if (size > (double)limit) {
    return mori_fail(g->ctx, MORI_NO_MEMORY, "%s passes max_size = %zu", what, limit);
  }
  return mori_poll(g->ctx);
}

/* Room for every child that one operator can have. */
static mori_status make_room(growth *g, size_t parent_length) {
  mori_hierarchy *h = g->hierarchy;
  const size_t size = h->size + h->mode_count + 1;
  const size_t used = h->first ? h->first[h->size] : 0;
  MORI_TRY(mori_heom_reserve(g->ctx, (void *)&g->nodes, &g->node_room, size, sizeof *g->nodes));
  MORI_TRY(mori_heom_reserve(g->ctx, (void *)&h->first, &g->first_room, size, sizeof *h->first));
  return mori_heom_reserve(g->ctx, (void *)&h->occupations, &g->occupation_room,
                           used + h->mode_count * (parent_length + 1) + 1, sizeof *h->occupations);
}

static void add_children(growth *g, uint32_t parent) {
  mori_hierarchy *h = g->hierarchy;
  const double threshold = g->truncation->threshold;
  for (uint32_t mode = g->nodes[parent].last_mode; mode < h->mode_count; mode++) {
    mori_occupation *own = h->occupations + h->first[h->size];
    const size_t length = occupy(g, parent, mode, own);
    node child = {.last_mode = mode, .depth = g->nodes[parent].depth + 1};
    if (length == 0) {
      continue;
    }
    if (threshold > 0) {
      weigh(g, own, length, &child);
    }
    if (child.effect < threshold && child.depth > 1) {
      h->frontier = fmax(h->frontier, child.effect);
      continue;
    }
    g->nodes[h->size] = child;
    h->first[h->size + 1] = h->first[h->size] + length;
    h->size++;
    h->depth = child.depth;
  }
}

static mori_status grow(growth *g) {
  mori_hierarchy *h = g->hierarchy;
  const size_t depth = g->truncation->depth > 0 ? g->truncation->depth : SIZE_MAX;
  const size_t limit = g->truncation->max_size > 0 ? g->truncation->max_size : SIZE_MAX;
  h->size = 1;
  MORI_TRY(make_room(g, 0));
  g->nodes[0] = (node){.effect = 1};
  h->first[0] = h->first[1] = 0;
  size_t checked = 0;
  for (uint32_t parent = 0; parent < h->size && g->nodes[parent].depth < depth; parent++) {
    MORI_TRY(make_room(g, h->first[parent + 1] - h->first[parent]));
    g->nodes[parent].first_child = (uint32_t)h->size;
    add_children(g, parent);
    if (h->size > checked + 50000 || h->size > limit) {
      checked = h->size;
      MORI_TRY(check_size(g, (double)h->size, "at least "));
    }
  }
  return check_size(g, (double)h->size, "");
}

/* The binomial coefficient (modes + depth, depth). */
static double unpruned_size(size_t modes, size_t depth) {
  double size = 1;
  for (size_t k = 1; k <= modes; k++) {
    size = size * ((double)depth + (double)k) / (double)k;
  }
  return size;
}

mori_status mori_hierarchy_build(mori_context *ctx, mori_hierarchy *hierarchy,
                                 const mori_heom_truncation *truncation, double bytes_each) {
  MORI_POOL(pool, ctx);
  growth g = {
      .ctx = ctx, .hierarchy = hierarchy, .truncation = truncation, .bytes_each = bytes_each};
  g.rates = mori_take(&pool, hierarchy->mode_count, sizeof *g.rates);
  g.first_effects = mori_take(&pool, hierarchy->mode_count, sizeof *g.first_effects);
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  if (truncation->threshold > 0) {
    weigh_modes(&g);
  } else {
    MORI_TRY(check_size(&g, unpruned_size(hierarchy->mode_count, truncation->depth), ""));
  }
  const mori_status status = grow(&g);
  mori_free(ctx, g.nodes);
  return status;
}
