/* Packs the couplings between auxiliary operators into links between tiles. */
#include <math.h>
#include <string.h>

#include "core/dispatch.h"
#include "heom/generator.h"

/* An operator that has one more of a mode, and how many it then has. */
typedef struct ascent {
  uint32_t mode, count, above;
} ascent;

/* A link of the panel in hand. Those of one map and tile form a list. */
typedef struct draft {
  uint32_t source, next, lanes_used;
  double weight[MORI_MAX_LANES];
} draft;

typedef struct packing {
  mori_context *ctx;
  const mori_hierarchy *hierarchy;
  mori_generator *generator;
  int lane_bits;
  size_t *first_ascent; /* by operator */
  ascent *ascents;
  uint32_t *latest; /* draft, by map and tile */
  draft *drafts;
  size_t draft_count, draft_room, bundle_room, source_room, weight_room;
} packing;

void mori_links_release(mori_context *ctx, mori_links *links) {
  mori_free(ctx, links->panels);
  mori_free(ctx, links->bundles);
  mori_free(ctx, links->source);
  mori_free(ctx, links->weight);
}

static void list_ascents(const packing *p) {
  const mori_hierarchy *h = p->hierarchy;
  for (size_t o = 0; o < h->first[h->size]; o++) {
    p->first_ascent[h->occupations[o].below + 2]++;
  }
  for (size_t i = 0; i < h->size; i++) {
    p->first_ascent[i + 2] += p->first_ascent[i + 1];
  }
  for (uint32_t i = 0; i < h->size; i++) {
    for (size_t o = h->first[i]; o < h->first[i + 1]; o++) {
      const mori_occupation own = h->occupations[o];
      p->ascents[p->first_ascent[own.below + 1]++] = (ascent){own.mode, own.count, i};
    }
  }
}

/* Lets the operator at `place` in the panel receive weight * map(operator `from`). */
static void couple(packing *p, uint32_t place, uint32_t map, uint32_t from, double weight) {
  if (weight == 0 || p->generator->maps[map].transpose.rows == 0) {
    return;
  }
  const uint32_t lane_mask = (uint32_t)p->generator->lanes - 1;
  const uint32_t lane = place & lane_mask;
  const uint32_t source = from & ~lane_mask;
  uint32_t *latest = &p->latest[map * p->generator->tiles + (place >> p->lane_bits)];
  uint32_t at = *latest;
  while (at != MORI_NONE &&
         (p->drafts[at].source != source || p->drafts[at].lanes_used >> lane & 1U)) {
    at = p->drafts[at].next;
  }
  if (at == MORI_NONE) {
    at = (uint32_t)p->draft_count++;
    p->drafts[at] = (draft){.source = source, .next = *latest};
    *latest = at;
  }
  uint64_t bits = 0;
  memcpy(&bits, &weight, sizeof bits);
  bits = (bits & ~(uint64_t)lane_mask) | (from & lane_mask);
  memcpy(&p->drafts[at].weight[lane], &bits, sizeof bits);
  p->drafts[at].lanes_used |= 1U << lane;
}

/* To the operator in which one count has moved to the other function of its block. */
static void couple_sideways(packing *p, uint32_t place, mori_occupation own) {
  const mori_mode *mode = &p->hierarchy->modes[own.mode];
  for (size_t a = p->first_ascent[own.below]; a < p->first_ascent[own.below + 1]; a++) {
    const ascent other = p->ascents[a];
    if (other.mode == mode->partner) {
      couple(p, place, MORI_IDENTITY_MAP, other.above,
             -mode->transfer * sqrt((double)own.count * other.count));
    }
  }
}

static mori_status couple_operator(packing *p, size_t index, uint32_t place) {
  const mori_hierarchy *h = p->hierarchy;
  MORI_TRY(mori_heom_reserve(p->ctx, (void *)&p->drafts, &p->draft_room,
                             p->draft_count + 4 * h->mode_count, sizeof *p->drafts));
  for (size_t o = h->first[index]; o < h->first[index + 1]; o++) {
    const mori_occupation own = h->occupations[o];
    const mori_mode *mode = &h->modes[own.mode];
    const double factor = sqrt(own.count / mode->scale);
    couple(p, place, mori_commutator_map(mode->bath), own.below, factor * mode->re);
    couple(p, place, mori_anticommutator_map(mode->bath), own.below, factor * mode->im);
    if (mode->transfer != 0) {
      couple_sideways(p, place, own);
    }
  }
  for (size_t a = p->first_ascent[index]; a < p->first_ascent[index + 1]; a++) {
    const ascent up = p->ascents[a];
    const mori_mode *mode = &h->modes[up.mode];
    if (mode->block == up.mode) {
      couple(p, place, mori_commutator_map(mode->bath), up.above, sqrt(up.count * mode->scale));
    }
  }
  return MORI_OK;
}

/* Appends a list of drafts to the links, and counts them. */
static uint32_t store_list(const packing *p, uint32_t latest, size_t *link_count) {
  const mori_generator *generator = p->generator;
  const size_t first = *link_count;
  for (uint32_t at = latest; at != MORI_NONE; at = p->drafts[at].next, ++*link_count) {
    generator->links.source[*link_count] = mori_operator_offset(generator, p->drafts[at].source);
    memcpy(generator->links.weight + *link_count * generator->lanes, p->drafts[at].weight,
           generator->lanes * sizeof(double));
  }
  return (uint32_t)(*link_count - first);
}

/* Moves the drafts into the generator, a bundle for each map. */
static mori_status store_panel(packing *p, size_t panel) {
  mori_generator *generator = p->generator;
  mori_links *links = &generator->links;
  mori_panel end = links->panels[panel];
  const size_t count = end.first_link + p->draft_count;
  MORI_TRY(mori_heom_reserve(p->ctx, (void *)&links->bundles, &p->bundle_room,
                             end.first_bundle + generator->map_count, sizeof *links->bundles));
  MORI_TRY(mori_heom_reserve(p->ctx, (void *)&links->source, &p->source_room, count,
                             sizeof *links->source));
  MORI_TRY(mori_heom_reserve(p->ctx, (void *)&links->weight, &p->weight_room, count,
                             generator->lanes * sizeof *links->weight));
  for (uint32_t map = 0; map < generator->map_count; map++) {
    const size_t first = end.first_link;
    mori_bundle bundle = {.map = map};
    for (size_t tile = 0; tile < generator->tiles; tile++) {
      bundle.links[tile] = store_list(p, p->latest[map * generator->tiles + tile], &end.first_link);
    }
    if (end.first_link > first) {
      links->bundles[end.first_bundle++] = bundle;
    }
  }
  links->panels[panel + 1] = end;
  return mori_poll(p->ctx);
}

static mori_status pack_panels(packing *p) {
  const mori_generator *generator = p->generator;
  for (size_t panel = 0, index = 0; panel < generator->panel_count; panel++) {
    p->draft_count = 0;
    memset(p->latest, UINT8_MAX, generator->map_count * generator->tiles * sizeof *p->latest);
    for (uint32_t place = 0; place < generator->width && index < p->hierarchy->size; place++) {
      MORI_TRY(couple_operator(p, index++, place));
    }
    MORI_TRY(store_panel(p, panel));
  }
  return MORI_OK;
}

mori_status mori_links_build(mori_context *ctx, const mori_hierarchy *hierarchy,
                             mori_generator *generator) {
  MORI_POOL(pool, ctx);
  packing p = {.ctx = ctx, .hierarchy = hierarchy, .generator = generator};
  p.lane_bits = __builtin_ctzl(generator->lanes);
  p.first_ascent = mori_take(&pool, hierarchy->size + 2, sizeof *p.first_ascent);
  p.ascents = mori_take_raw(&pool, hierarchy->first[hierarchy->size], sizeof *p.ascents);
  p.latest = mori_take_raw(&pool, generator->map_count * generator->tiles, sizeof *p.latest);
  generator->links.panels = mori_calloc(ctx, generator->panel_count + 1, sizeof(mori_panel));
  if (pool.failed || !generator->links.panels) {
    return MORI_NO_MEMORY;
  }
  list_ascents(&p);
  const mori_status status = pack_panels(&p);
  mori_free(ctx, p.drafts);
  return status;
}
