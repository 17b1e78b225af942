/* Values and slopes of the forms of a term, for *.simd.c files only.
 *
 * They work on packs of several vectors, so that the long chains of dependent operations in a sine
 * overlap. With a constant `form`, the choice among the forms compiles away. */
#ifndef MORI_CHAIN_FORMS_H
#define MORI_CHAIN_FORMS_H

#include "chain/term.h"
#include "core/simd.h"

constexpr int UNROLL = 4;
#define PACK ((size_t)UNROLL * MORI_LANES)
#define EACH(u) _Pragma("GCC unroll 4") for (size_t u = 0; (u) < UNROLL; (u)++)

typedef struct pack {
  mori_vec v[UNROLL];
} pack;

typedef uint64_t lane_bits __attribute__((vector_size(sizeof(mori_vec))));

MORI_INLINE pack pack_load(const void *from) {
  pack x;
  EACH(u) { x.v[u] = mori_load((const double *)from + u * MORI_LANES); }
  return x;
}

MORI_INLINE void pack_store(double *to, pack x) {
  EACH(u) { mori_store(to + u * MORI_LANES, x.v[u]); }
}

/* sin(pi turns x), within 1e-13, with its relative accuracy kept near 0. */
MORI_INLINE pack pack_sine(pack x, double turns) {
  static const double odd[] = {3.141592653589635,    -5.167712779987959,  2.5501640359067443,
                               -0.5992644339357257,  0.08214479467062563, -0.00736400547204308,
                               0.0004474920848271488};
  const double rounder = 0x1.8p52; /* adding it leaves the nearest integer in the lowest bits */
  pack square, sum;
  EACH(u) {
    const mori_vec shifted = x.v[u] * turns + rounder;
    const mori_vec rest = x.v[u] * turns - (shifted - rounder);
    square.v[u] = rest * rest;
    x.v[u] = (mori_vec)((lane_bits)rest ^ ((lane_bits)shifted << 63));
    sum.v[u] = mori_splat(odd[6]);
  }
#pragma GCC unroll 6
  for (int power = 5; power >= 0; power--) {
    EACH(u) { sum.v[u] = sum.v[u] * square.v[u] + odd[power]; }
  }
  EACH(u) { x.v[u] *= sum.v[u]; }
  return x;
}

/* 1 - cos x, with no cancellation near 0. */
MORI_INLINE pack pack_versine(pack x) {
  x = pack_sine(x, M_1_PI / 2);
  EACH(u) { x.v[u] *= 2 * x.v[u]; }
  return x;
}

static inline double table_slope(const mori_table *table, double x) {
  double u;
  const double *c = mori_table_cell(table, x, &u);
  return c ? table->density *
                 (c[1] + u * (2 * c[2] + u * (3 * c[3] + u * (4 * c[4] + u * (5 * c[5])))))
           : NAN;
}

MORI_INLINE pack pack_look_up(const mori_table *table, pack x,
                              double (*read)(const mori_table *, double)) {
  double y[PACK];
  pack_store(y, x);
  for (size_t i = 0; i < PACK; i++) {
    y[i] = read(table, y[i]);
  }
  return pack_load(y);
}

/* The factor that pack_slope leaves out, so that a caller can merge it with others. */
static inline double slope_factor(const mori_term *term) {
  return term->form == MORI_FORM_POLYNOMIAL || term->form == MORI_FORM_TABLE ? 1 : term->k;
}

/* V'(x) / slope_factor(term). Only polynomials and tables read `term`. */
MORI_INLINE pack pack_slope(mori_form form, const mori_term *term, pack x) {
  switch (form) {
  case MORI_FORM_HARMONIC:
    return x;
  case MORI_FORM_POLYNOMIAL:
    EACH(u) {
      const mori_vec r = x.v[u];
      x.v[u] = term->linear + r * (term->k + r * (term->cubic + r * term->quartic));
    }
    return x;
  case MORI_FORM_COSINE:
    return pack_sine(x, M_1_PI);
  case MORI_FORM_SINE:
    EACH(u) { x.v[u] += M_PI_2; }
    return pack_sine(x, M_1_PI);
  case MORI_FORM_RELATIVISTIC:
    EACH(u) { x.v[u] /= mori_vsqrt(1 + x.v[u] * x.v[u]); }
    return x;
  case MORI_FORM_TABLE:
    return pack_look_up(&term->table, x, table_slope);
  default:
    return (pack){0};
  }
}

MORI_INLINE pack pack_derivative(const mori_term *term, pack x) {
  const double factor = slope_factor(term);
  x = pack_slope(term->form, term, x);
  EACH(u) { x.v[u] *= factor; }
  return x;
}

MORI_INLINE pack pack_value(const mori_term *term, pack x) {
  switch (term->form) {
  case MORI_FORM_HARMONIC:
    EACH(u) { x.v[u] *= x.v[u] / 2; }
    break;
  case MORI_FORM_POLYNOMIAL:
    EACH(u) {
      const mori_vec r = x.v[u], high = term->cubic / 3 + r * (term->quartic / 4);
      x.v[u] = r * (term->linear + r * (term->k / 2 + r * high));
    }
    return x;
  case MORI_FORM_COSINE:
    x = pack_versine(x);
    break;
  case MORI_FORM_SINE:
    x = pack_sine(x, M_1_PI);
    break;
  case MORI_FORM_RELATIVISTIC:
    EACH(u) { x.v[u] *= x.v[u] / (1 + mori_vsqrt(1 + x.v[u] * x.v[u])); }
    break;
  case MORI_FORM_TABLE:
    return pack_look_up(&term->table, x, mori_table_value);
  default:
    return (pack){0};
  }
  EACH(u) { x.v[u] *= term->k; }
  return x;
}

#endif
