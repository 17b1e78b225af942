#include "chain/guess.h"

#include <string.h>

constexpr int PRESSURE_ITERATIONS = 50;
/* Stretches of chain drawn for each one that is kept, where a potential acts on their end. */
constexpr int CANDIDATES = 8;
constexpr int WINDINGS = 6;

/* beta V(x) + pressure x + stiffness x^2 / 2 */
typedef struct tilted {
  const mori_term *term;
  double beta, pressure, stiffness;
} tilted;

static mori_status tilted_exponent(mori_context *ctx, void *user, size_t n, const double *x,
                                   double *y) {
  const tilted *f = user;
  mori_chain_kernels_of(ctx)->values(f->term, n, x, y);
  for (size_t i = 0; i < n; i++) {
    y[i] = f->beta * y[i] + x[i] * (f->pressure + f->stiffness * x[i] / 2);
  }
  return MORI_OK;
}

static mori_status tilted_density(mori_context *ctx, tilted *f, mori_density *density) {
  const mori_term *term = f->term;
  const bool off_centre = mori_term_has_ends(term) && term->table.low * term->table.high >= 0;
  const mori_weight weight = {.name = term->name,
                              .exponent = {tilted_exponent, f},
                              .period = f->stiffness > 0 ? 0 : term->period,
                              .origin = off_centre ? (term->table.low + term->table.high) / 2 : 0};
  return mori_density_make(ctx, weight, density);
}

/* A chain of fixed length is under the pressure that makes its mean bond 0. */
static mori_status prepare_bonds(mori_context *ctx, mori_guess *guess) {
  tilted f = {&guess->lattice->terms[MORI_BOND], guess->beta, 0, 0};
  const bool pressed = guess->lattice->chain->ends != MORI_ENDS_FREE && f.term->period == 0;
  for (int i = 0; i < PRESSURE_ITERATIONS; i++) {
    MORI_TRY(tilted_density(ctx, &f, &guess->bond));
    const double spread = sqrt(guess->bond.variance), offset = guess->bond.mean / spread;
    if (!pressed || fabs(offset) < 1e-4) {
      break;
    }
    f.pressure += fmax(-2, fmin(2, offset)) / spread;
  }
  return MORI_OK;
}

/* The variance that the walls alone leave to the intruder, taking sums of bonds as normal. */
static double held_variance(const mori_context *ctx, const mori_guess *guess) {
  const mori_lattice *lattice = guess->lattice;
  const mori_chain *chain = lattice->chain;
  if (chain->ends != MORI_ENDS_FIXED) {
    return INFINITY;
  }
  if (chain->every > 0) {
    const double k = mori_term_curvature(ctx, &lattice->terms[MORI_COUPLING], (mori_interval){0});
    return (guess->bond.variance * (double)chain->every + 1 / fabs(guess->beta * k)) / 2;
  }
  const double left = (double)chain->intruder + 1, right = (double)lattice->links + 1 - left;
  return guess->bond.variance * left * right / (left + right);
}

/* A potential on many sites must hold each of them, or at least not push harder than linearly. */
static mori_status check_pins(mori_context *ctx, mori_guess *guess) {
  const int pins[] = {MORI_ONSITE, MORI_COUPLING};
  for (int i = 0; i < 2; i++) {
    tilted f = {&guess->lattice->terms[pins[i]], guess->beta, 0, 0};
    const bool between_walls = guess->lattice->chain->ends == MORI_ENDS_FIXED &&
                               guess->lattice->terms[MORI_BOND].period == 0;
    const bool linear = f.term->linear != 0 && f.term->k == 0 && f.term->cubic == 0;
    if (f.term->form != MORI_FORM_NONE && f.term->period == 0 && !(linear && between_walls)) {
      mori_density *density = pins[i] == MORI_ONSITE ? &guess->site : &guess->intruder;
      MORI_TRY(tilted_density(ctx, &f, density));
    }
  }
  return MORI_OK;
}

mori_status mori_guess_prepare(mori_context *ctx, const mori_lattice *lattice, double beta,
                               mori_guess *guess) {
  const mori_term *terms = lattice->terms, *external = &terms[MORI_EXTERNAL];
  const bool onsite = terms[MORI_ONSITE].form != MORI_FORM_NONE;
  const bool has_external = external->form != MORI_FORM_NONE, outside = lattice->contacts > 0;
  const bool independent =
      terms[MORI_BOND].form == MORI_FORM_HARMONIC || lattice->chain->ends == MORI_ENDS_FREE;
  guess->lattice = lattice;
  guess->beta = beta;
  guess->site.variance = 0;
  guess->exact = !onsite && !outside && independent;
  MORI_TRY(prepare_bonds(ctx, guess));
  MORI_TRY(check_pins(ctx, guess));

  guess->by_transfer =
      guess->site.variance > 0 && !lattice->chain->has_intruder &&
      mori_transfer_prepare(ctx, lattice, beta, &guess->site, &guess->bond, &guess->transfer);

  double variance = held_variance(ctx, guess);
  if (external->period > 0 && sqrt(variance) > external->period / 2) {
    variance = INFINITY;
  }
  guess->places_intruder = has_external ? outside || !onsite : outside && isfinite(variance);
  tilted f = {external, beta, 0, 1 / variance};
  return guess->places_intruder ? tilted_density(ctx, &f, &guess->intruder) : MORI_OK;
}

/* Draws `count` positions, each a bond beyond the last. */
static void walk(const mori_guess *guess, mori_draws *draws, double from, size_t count, double *q) {
  for (size_t i = 0; i < count; i++) {
    from = q[i] = from + mori_density_draw(&guess->bond, draws);
  }
}

/* The whole periods by which a stretch of `bonds` bonds winds, given that it ends at `length`
 * modulo the period. `drawn` is the length of a stretch that was free to end anywhere. */
static double draw_winding(const mori_guess *guess, mori_draws *draws, double bonds, double length,
                           double drawn) {
  const double period = guess->lattice->terms[MORI_BOND].period;
  const double spread = sqrt(bonds * guess->bond.variance), mean = bonds * guess->bond.mean;
  if (period == 0 || spread > period) {
    return period == 0 ? 0 : period * round((drawn - length) / period);
  }
  double best = -INFINITY, winding = 0;
  for (int turn = -WINDINGS; turn <= WINDINGS; turn++) {
    const double candidate = period * (round((mean - length) / period) + turn);
    const double z = (length + candidate - mean) / spread;
    const double score = -z * z / 2 - log(-log(mori_draw(draws)));
    if (score > best) {
      best = score;
      winding = candidate;
    }
  }
  return winding;
}

/* A walk of `count` positions whose next bond ends at `to`. Exact for harmonic bonds. */
static void bridge(const mori_guess *guess, mori_draws *draws, double from, double to, size_t count,
                   double *q) {
  walk(guess, draws, from, count, q);
  const double bonds = (double)count + 1;
  const double drawn = (count ? q[count - 1] - from : 0) + mori_density_draw(&guess->bond, draws);
  const double excess = drawn - (to - from) - draw_winding(guess, draws, bonds, to - from, drawn);
  for (size_t i = 0; i < count; i++) {
    q[i] -= excess * (double)(i + 1) / bonds;
  }
}

/* Of several walks of `count` positions, keeps one with the odds of the potentials on its end. A
 * site that is held tightly is drawn from its own potential instead, with the odds of its bond. */
static void walk_to_pin(const mori_guess *guess, mori_draws *draws, size_t first, size_t count,
                        double *q, double *spare) {
  const mori_chain *chain = guess->lattice->chain;
  const mori_term *terms = guess->lattice->terms;
  const size_t last = first + count - 1;
  const bool intruder = chain->has_intruder && last == chain->intruder;
  const bool held =
      !intruder && guess->site.variance > 0 && guess->site.variance < guess->bond.variance;
  const double from = first > 0 ? q[first - 1] : 0;
  double ends[CANDIDATES], gaps[CANDIDATES] = {0};
  for (size_t c = 0; c < CANDIDATES; c++) {
    if (held) {
      spare[c] = mori_density_draw(&guess->site, draws);
    } else {
      walk(guess, draws, from, count, spare + c * count);
    }
    ends[c] = spare[c * count + count - 1];
  }
  const mori_chain_kernels *kernels = mori_chain_kernels_of(draws->ctx);
  if (chain->every > 0 && (last + 1) % chain->every == 0) {
    for (size_t c = 0; c < CANDIDATES; c++) {
      gaps[c] = q[chain->intruder] - ends[c];
    }
    kernels->values(&terms[MORI_COUPLING], CANDIDATES, gaps, gaps);
  }
  for (size_t c = 0; held && c < CANDIDATES; c++) {
    ends[c] -= from;
  }
  const int weighing = held ? MORI_BOND : intruder ? MORI_EXTERNAL : MORI_ONSITE;
  kernels->values(&terms[weighing], CANDIDATES, ends, ends);
  size_t kept = 0;
  double best = -INFINITY;
  for (size_t c = 0; c < CANDIDATES; c++) {
    const double score = -guess->beta * (ends[c] + gaps[c]) - log(-log(mori_draw(draws)));
    if (score > best) {
      best = score;
      kept = c;
    }
  }
  memcpy(q + first, spare + kept * count, count * sizeof *q);
}

static void draw_pinned(const mori_guess *guess, mori_draws *draws, size_t stride, double *q,
                        double *spare) {
  const size_t links = guess->lattice->links;
  for (size_t first = 0; first < links; first += stride) {
    walk_to_pin(guess, draws, first, first + stride <= links ? stride : links - first, q, spare);
  }
}

size_t mori_guess_spare(const mori_guess *guess) {
  if (guess->by_transfer) {
    return mori_transfer_spare(&guess->transfer);
  }
  return CANDIDATES * (guess->lattice->chain->every + 1);
}

void mori_guess_draw(const mori_guess *guess, mori_draws *draws, double *q, double *spare) {
  const mori_chain *chain = guess->lattice->chain;
  const size_t links = guess->lattice->links, at = chain->intruder;
  const double place = guess->places_intruder ? mori_density_draw(&guess->intruder, draws) : 0;
  const bool onsite = chain->onsite.kind != MORI_POTENTIAL_NONE;
  if (chain->every > 0) {
    q[at] = place;
  }
  if (guess->by_transfer) {
    mori_transfer_draw(&guess->transfer, draws, q, spare);
  } else if (onsite || chain->every > 0) {
    draw_pinned(guess, draws, onsite ? 1 : chain->every, q, spare);
  } else if (chain->ends == MORI_ENDS_FIXED && guess->places_intruder) {
    bridge(guess, draws, 0, place, at, q);
    q[at] = place;
    bridge(guess, draws, place, 0, links - at - 1, q + at + 1);
  } else if (chain->ends == MORI_ENDS_FIXED) {
    bridge(guess, draws, 0, 0, links, q);
  } else {
    q[0] = 0;
    if (chain->ends == MORI_ENDS_FREE) {
      walk(guess, draws, 0, links - 1, q + 1);
    } else {
      bridge(guess, draws, 0, 0, links - 1, q + 1);
    }
    const double shift = place - q[chain->has_intruder ? at : links / 2];
    for (size_t i = 0; i < links; i++) {
      q[i] += shift;
    }
  }
}
