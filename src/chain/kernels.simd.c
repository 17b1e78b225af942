#include "chain/kernels.h"

#include "chain/forms.h"

/* Terms at arbitrary points */

MORI_INLINE void map(pack (*f)(const mori_term *, pack), const mori_term *term, size_t n,
                     const double *x, double *out) {
  const size_t whole = n - n % PACK;
  for (size_t i = 0; i < whole; i += PACK) {
    pack_store(out + i, f(term, pack_load(x + i)));
  }
  if (whole < n) {
    double tail[PACK] = {0};
    memcpy(tail, x + whole, (n - whole) * sizeof *x);
    pack_store(tail, f(term, pack_load(tail)));
    memcpy(out + whole, tail, (n - whole) * sizeof *out);
  }
}

static void values(const mori_term *term, size_t n, const double *x, double *out) {
  map(pack_value, term, n, x, out);
}

static void slopes(const mori_term *term, size_t n, const double *x, double *out) {
  map(pack_derivative, term, n, x, out);
}

/* The pieces of a lattice */

#define PARAMETER(lattice, field, i)                                                               \
  pack_load((lattice)->blocks[(i) / MORI_BLOCK]->field + (i) % MORI_BLOCK)

MORI_INLINE pack pack_times(pack a, pack b) {
  EACH(u) { a.v[u] *= b.v[u]; }
  return a;
}

/* Zero where the bits of `present` are, whatever x holds there. */
MORI_INLINE pack pack_keep(pack x, pack present) {
  EACH(u) { x.v[u] = (mori_vec)((mori_mask)x.v[u] & (mori_mask)present.v[u]); }
  return x;
}

MORI_INLINE pack stretches(const double *q, size_t width) {
  pack r = pack_load(q + width);
  EACH(u) { r.v[u] -= mori_load(q + u * MORI_LANES); }
  return r;
}

/* The vector that starts one element before `after`. */
MORI_INLINE mori_vec straddle(mori_vec before, mori_vec after) {
#if MORI_LANES == 8
  return __builtin_shufflevector(before, after, 7, 8, 9, 10, 11, 12, 13, 14);
#elif MORI_LANES == 4
  return __builtin_shufflevector(before, after, 3, 4, 5, 6);
#else
  return __builtin_shufflevector(before, after, 1, 2);
#endif
}

static void close_ring(const mori_lattice *lattice, double *q) {
  const size_t width = lattice->width, last = lattice->links * width;
  for (size_t lane = 0; lattice->chain->ends == MORI_ENDS_PERIODIC && lane < width; lane++) {
    q[lane] = q[last + lane];
    q[last + width + lane] = q[width + lane];
  }
}

static size_t intruder_offset(const mori_lattice *lattice) {
  return mori_lattice_row(lattice, lattice->chain->intruder) * lattice->width;
}

/* Fills bundle->gaps with Q - q at the contacts, and zeros up to a whole pack; returns how many. */
MORI_INLINE size_t gather_gaps(const mori_lattice *lattice, const mori_bundle *bundle,
                               size_t width) {
  const size_t stride = lattice->chain->every * width, count = lattice->contacts * width;
  const double *restrict q = bundle->q, *restrict intruder = q + intruder_offset(lattice);
  double *restrict gaps = bundle->gaps;
  for (size_t c = 0; c < lattice->contacts; c++) {
    for (size_t lane = 0; lane < width; lane++) {
      gaps[c * width + lane] = intruder[lane] - q[(c + 1) * stride + lane];
    }
  }
  pack_store(gaps + count, (pack){0});
  return (count + PACK - 1) / PACK * PACK;
}

/* Motion */

MORI_INLINE void kick_contacts(const mori_lattice *lattice, const mori_bundle *bundle, double kick,
                               size_t width) {
  slopes(&lattice->terms[MORI_COUPLING], gather_gaps(lattice, bundle, width), bundle->gaps,
         bundle->gaps);
  const size_t stride = lattice->chain->every * width;
  const double *restrict pulls = bundle->gaps;
  double *restrict p = bundle->p, total[MORI_LANES] = {0};
  for (size_t c = 0; c < lattice->contacts; c++) {
#pragma omp simd
    for (size_t lane = 0; lane < width; lane++) {
      p[(c + 1) * stride + lane] += kick * pulls[c * width + lane];
      total[lane] += pulls[c * width + lane];
    }
  }
  for (size_t lane = 0; lane < width; lane++) {
    p[intruder_offset(lattice) + lane] -= kick * total[lane];
  }
}

static void kick_external(const mori_lattice *lattice, const mori_bundle *bundle, double kick) {
  const size_t offset = intruder_offset(lattice);
  double slope[MORI_LANES];
  slopes(&lattice->terms[MORI_EXTERNAL], lattice->width, bundle->q + offset, slope);
  for (size_t lane = 0; lane < lattice->width; lane++) {
    bundle->p[offset + lane] -= kick * slope[lane];
  }
}

static void kick_sites(const mori_lattice *lattice, const mori_bundle *bundle, double kick) {
  const mori_term term = lattice->terms[MORI_ONSITE];
  const double push = kick * slope_factor(&term);
  for (size_t i = 0; i < lattice->size; i += PACK) {
    const pack q = pack_load(bundle->q + i);
    const pack slope = pack_keep(pack_slope(term.form, &term, q), PARAMETER(lattice, site, i));
    pack p = pack_load(bundle->p + i);
    EACH(u) { p.v[u] -= push * slope.v[u]; }
    pack_store(bundle->p + i, p);
  }
}

/* The kick of the bonds and the drift, in one pass. A pack's positions are overwritten only after
 * both of their bonds have been read. MORI_FORM_NONE for `kinetic` leaves the drift out. */
MORI_INLINE void sweep(const mori_lattice *shared, const mori_bundle *bundle, double kick,
                       double drift, mori_form bond, mori_form kinetic) {
  const mori_term term = shared->terms[MORI_BOND];
  const mori_lattice lattice = {.width = shared->width, .blocks = shared->blocks};
  const size_t size = shared->size;
  const double push = kick * slope_factor(&term);
  double *const positions = bundle->q, *const momenta = bundle->p;
  mori_vec before = {0};
  for (size_t i = 0; i < size; i += PACK) {
    const pack r = stretches(positions + i, lattice.width);
    const pack tension = pack_keep(pack_slope(bond, &term, r), PARAMETER(&lattice, bond, i));
    pack p = pack_load(momenta + i);
    EACH(u) {
      const mori_vec left = lattice.width == 1 ? straddle(before, tension.v[u]) : before;
      p.v[u] += push * (tension.v[u] - left);
      before = tension.v[u];
    }
    pack_store(momenta + i, p);
    if (kinetic != MORI_FORM_NONE) {
      p = kinetic == MORI_FORM_HARMONIC ? p : pack_times(p, PARAMETER(&lattice, scale, i));
      const pack v = pack_times(pack_slope(kinetic, &term, p), PARAMETER(&lattice, speed, i));
      pack q = pack_load(positions + i);
      EACH(u) { q.v[u] += drift * v.v[u]; }
      pack_store(positions + i, q);
    }
  }
}

/* The common forms get loops of their own. */
MORI_INLINE void sweep_bonds(const mori_lattice *lattice, const mori_bundle *bundle, double kick,
                             double drift, mori_form kinetic) {
  const mori_form bond = lattice->terms[MORI_BOND].form;
  if (bond == MORI_FORM_HARMONIC) {
    sweep(lattice, bundle, kick, drift, MORI_FORM_HARMONIC, kinetic);
  } else if (bond == MORI_FORM_COSINE) {
    sweep(lattice, bundle, kick, drift, MORI_FORM_COSINE, kinetic);
  } else if (bond == MORI_FORM_POLYNOMIAL) {
    sweep(lattice, bundle, kick, drift, MORI_FORM_POLYNOMIAL, kinetic);
  } else {
    sweep(lattice, bundle, kick, drift, bond, kinetic);
  }
}

static void stage(const mori_lattice *lattice, const mori_bundle *bundle, double kick,
                  double drift) {
  close_ring(lattice, bundle->q);
  if (lattice->contacts > 0 && lattice->width == 1) {
    kick_contacts(lattice, bundle, kick, 1);
  } else if (lattice->contacts > 0) {
    kick_contacts(lattice, bundle, kick, MORI_LANES);
  }
  if (lattice->terms[MORI_EXTERNAL].form != MORI_FORM_NONE) {
    kick_external(lattice, bundle, kick);
  }
  if (lattice->terms[MORI_ONSITE].form != MORI_FORM_NONE) {
    kick_sites(lattice, bundle, kick);
  }
  if (drift == 0) {
    sweep_bonds(lattice, bundle, kick, 0, MORI_FORM_NONE);
  } else if (lattice->kinetic == MORI_FORM_HARMONIC) {
    sweep_bonds(lattice, bundle, kick, drift, MORI_FORM_HARMONIC);
  } else if (lattice->kinetic == MORI_FORM_COSINE) {
    sweep_bonds(lattice, bundle, kick, drift, MORI_FORM_COSINE);
  } else {
    sweep_bonds(lattice, bundle, kick, drift, MORI_FORM_RELATIVISTIC);
  }
}

/* Energy */

typedef struct sums {
  mori_vec kinetic, potential, size, curvature, speeds;
} sums;

/* A table's zero of energy is arbitrary, so its size counts from its least value. */
static double floor_of(const mori_term *term) {
  return term->form == MORI_FORM_TABLE ? term->table.least : 0;
}

MORI_INLINE void add_potential(const mori_term *term, pack x, pack present, sums *sum) {
  pack energy = pack_value(term, x), size;
  EACH(u) { size.v[u] = mori_vabs(energy.v[u] - floor_of(term)); }
  energy = pack_keep(energy, present);
  size = pack_keep(size, present);
  EACH(u) {
    sum->potential += energy.v[u];
    sum->size += size.v[u];
  }
}

MORI_INLINE void add_kinetic(const mori_lattice *lattice, size_t i, pack p, sums *sum) {
  const pack scale = PARAMETER(lattice, scale, i), speed = PARAMETER(lattice, speed, i);
  const mori_form form = lattice->kinetic;
  const mori_term shape = {.form = form, .k = 1};
  const pack phi = pack_value(&shape, pack_times(p, scale));
  EACH(u) {
    /* phi'^2 and phi'' follow from phi. */
    const mori_vec f = phi.v[u], c = speed.v[u];
    mori_vec square = 2 * f, bend = mori_splat(1);
    if (form == MORI_FORM_COSINE) {
      square = f * (2 - f);
      bend = 1 - f;
    } else if (form == MORI_FORM_RELATIVISTIC) {
      const mori_vec inverse = 1 / (1 + f);
      square = f * (2 + f) * inverse * inverse;
      bend = inverse * inverse * inverse;
    }
    sum->kinetic += form == MORI_FORM_HARMONIC ? c * f : c * f / scale.v[u];
    sum->curvature += c * scale.v[u] * bend;
    sum->speeds += c * c * square;
  }
}

/* Adds a term at n points, which take turns among the replicas. */
static void add_points(const mori_term *term, size_t n, double *x, size_t width,
                       mori_totals *totals) {
  values(term, n, x, x);
  for (size_t first = 0; first < n; first += width) {
    for (size_t lane = 0; lane < width; lane++) {
      totals[lane].potential += x[first + lane];
      totals[lane].size += fabs(x[first + lane] - floor_of(term));
    }
  }
}

static void measure_intruder(const mori_lattice *lattice, const mori_bundle *bundle,
                             mori_totals *totals) {
  const size_t width = lattice->width;
  gather_gaps(lattice, bundle, width);
  add_points(&lattice->terms[MORI_COUPLING], lattice->contacts * width, bundle->gaps, width,
             totals);
  memcpy(bundle->gaps, bundle->q + intruder_offset(lattice), width * sizeof *bundle->q);
  add_points(&lattice->terms[MORI_EXTERNAL], width, bundle->gaps, width, totals);
}

static void measure(const mori_lattice *lattice, const mori_bundle *bundle, mori_totals *totals) {
  const mori_term *onsite = &lattice->terms[MORI_ONSITE];
  const size_t width = lattice->width;
  sums sum = {0};
  close_ring(lattice, bundle->q);
  for (size_t i = 0; i < lattice->size; i += PACK) {
    add_kinetic(lattice, i, pack_load(bundle->p + i), &sum);
    pack present = PARAMETER(lattice, bond, i);
    if (i == 0 && lattice->chain->ends == MORI_ENDS_PERIODIC) {
      /* The bond that closes a ring is there twice. */
      present.v[0] = width == 1 ? present.v[0] : (mori_vec){0};
      present.v[0][0] = 0;
    }
    add_potential(&lattice->terms[MORI_BOND], stretches(bundle->q + i, width), present, &sum);
    if (onsite->form != MORI_FORM_NONE) {
      add_potential(onsite, pack_load(bundle->q + i), PARAMETER(lattice, site, i), &sum);
    }
  }
  memset(totals, 0, width * sizeof *totals);
  for (int lane = 0; lane < MORI_LANES; lane++) {
    mori_totals *replica = &totals[width == 1 ? 0 : lane];
    replica->kinetic += sum.kinetic[lane];
    replica->potential += sum.potential[lane];
    replica->size += sum.size[lane] + sum.kinetic[lane];
    replica->curvature += sum.curvature[lane];
    replica->speeds += sum.speeds[lane];
  }
  if (lattice->chain->has_intruder) {
    measure_intruder(lattice, bundle, totals);
  }
}

MORI_SIMD_DEFINE(mori_chain_kernels) = {
    .lanes = MORI_LANES, .stage = stage, .measure = measure, .values = values, .slopes = slopes};
