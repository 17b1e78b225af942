/* One term of a Hamiltonian, a function of one variable, in the form that the hot loops take. */
#ifndef MORI_CHAIN_TERM_H
#define MORI_CHAIN_TERM_H

#include "core/tabulate.h"
#include "mori/chain.h"

/* An energy this many times the thermal one is never reached. */
constexpr double MORI_OUT_OF_REACH = 40.0;

typedef enum mori_form {
  MORI_FORM_NONE,
  MORI_FORM_HARMONIC,
  MORI_FORM_POLYNOMIAL,
  MORI_FORM_COSINE,
  MORI_FORM_SINE,
  MORI_FORM_RELATIVISTIC, /* k (sqrt(1 + x^2) - 1) */
  MORI_FORM_TABLE,
} mori_form;

typedef struct mori_term {
  const char *name;
  mori_form form;
  double linear, k, cubic, quartic;
  double period; /* 0 if it has none */
  mori_table table;
} mori_term;

typedef struct mori_interval {
  double low, high;
} mori_interval;

static inline void mori_interval_cover(mori_interval *interval, double x) {
  interval->low = x < interval->low ? x : interval->low;
  interval->high = x > interval->high ? x : interval->high;
}

/* The least interval that holds 0 and, unless x is nullptr, its n numbers. */
static inline mori_interval mori_interval_of(size_t n, const double *x) {
  mori_interval span = {0, 0};
  for (size_t i = 0; x && i < n; i++) {
    mori_interval_cover(&span, x[i]);
  }
  return span;
}

/* K(p) = (speed / scale) phi(scale p) and K'(p) = speed phi'(scale p), where phi is the harmonic,
 * cosine or relativistic form with k = 1. */
typedef struct mori_inertia {
  mori_form form;
  double scale, speed;
} mori_inertia;

mori_inertia mori_inertia_of(mori_kinetic kinetic, double mass);
double mori_inertia_energy(mori_inertia inertia, double p);
double mori_inertia_velocity(mori_inertia inertia, double p);

mori_status mori_kinetic_check(mori_context *ctx, mori_kinetic kinetic);
mori_status mori_potential_check(mori_context *ctx, const mori_potential *potential,
                                 const char *name);

/* 0 if it has none. */
double mori_potential_period(const mori_potential *potential);

/* Its values, with no table. On the calling thread only. */
mori_status mori_potential_values(mori_context *ctx, const mori_potential *potential, size_t n,
                                  const double *x, double *y);

/* The most that the potential differs between 0 and the ends of `span`, where it is finite. */
mori_status mori_potential_rise(mori_context *ctx, const mori_potential *potential,
                                mori_interval span, double *rise);

/* Makes a term that holds over `span` and as far beyond as `energy` more can carry it. */
mori_status mori_term_prepare(mori_pool *pool, const mori_potential *potential, const char *name,
                              mori_interval span, double energy, mori_term *term);

/* Whether the term is a table that ends somewhere; beyond, its values are NaN. */
static inline bool mori_term_has_ends(const mori_term *term) {
  return term->form == MORI_FORM_TABLE && !term->table.periodic;
}

/* Fails if one of the terms has ends, which a motion whose energy turned to NaN must have passed.
 */
mori_status mori_terms_blame(mori_context *ctx, const mori_term *terms, int count);

double mori_term_value(const mori_context *ctx, const mori_term *term, double x);

/* The largest |V''| over `span`, or over a period. */
double mori_term_curvature(const mori_context *ctx, const mori_term *term, mori_interval span);

/* Widens `span` on both sides, to where f has risen by `energy` over its values at the old ends or
 * stops being finite. Fails, calling f `name`, if it never does. */
mori_status mori_reach(mori_context *ctx, mori_function f, const char *name, double energy,
                       mori_interval *span);

#endif
