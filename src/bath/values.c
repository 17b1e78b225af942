/* A bath's functions of frequency and of time. */
#include <math.h>

#include "bath/formulas.h"

enum { CHUNK = 64, MOST_MATSUBARA = 64 };

/* exp(-x) is below rounding error from here on. */
constexpr double DEAD = 37;

static size_t chunk_from(size_t start, size_t n) { return n - start < CHUNK ? n - start : CHUNK; }

/* 2 T J(w) / w as w goes to 0. */
static double spectrum_at_zero(const mori_context *ctx, const mori_part *part) {
  const mori_continuum *continuum = &part->continuum;
  if (part->T == 0 || continuum->count == 0 || continuum->rise > 1 + 1e-6) {
    return 0;
  }
  double w = continuum->panels[0].lo, J = 0;
  MORI_SIMD_PICK(ctx, mori_bath_formulas)->density(part, 1, &w, &J);
  return continuum->rise < 1 - 1e-6 ? INFINITY : 2 * part->T * J / w;
}

static void add_density(const mori_context *ctx, const mori_part *part, size_t n, const double *w,
                        double *sum) {
  double J[CHUNK];
  MORI_SIMD_PICK(ctx, mori_bath_formulas)->density(part, n, w, J);
  for (size_t k = 0; k < n; k++) {
    sum[k] += w[k] < 0 ? -J[k] : J[k];
  }
}

static void add_spectrum(const mori_context *ctx, const mori_part *part, size_t n, const double *w,
                         double *sum) {
  double S[CHUNK] = {0};
  if (isnan(part->T)) {
    add_density(ctx, part, n, w, S);
    for (size_t k = 0; k < n; k++) {
      sum[k] += fmax(S[k] + mori_continuum_at(&part->continuum, MORI_NOISE, fabs(w[k])), 0);
    }
    return;
  }
  MORI_SIMD_PICK(ctx, mori_bath_formulas)->density(part, n, w, S);
  MORI_SIMD_PICK(ctx, mori_bath_formulas)->thermalise(part->T, n, w, S);
  for (size_t k = 0; k < n; k++) {
    sum[k] += w[k] == 0 ? spectrum_at_zero(ctx, part) : S[k];
  }
}

static double given_at(const mori_expansion *given, bool spectrum, double w) {
  if (given->count == 0 || fabs(w) > 1e70) {
    return spectrum ? 2 * given->white : 0;
  }
  return spectrum ? mori_expansion_spectrum(given, w)
                  : -2 * cimag(mori_expansion_transform(given, CMPLX(0, -w)).im);
}

static mori_status sum_parts(mori_context *ctx, const mori_bath *bath, bool spectrum, size_t n,
                             const double *w, double *out) {
  for (size_t start = 0; start < n; start += CHUNK) {
    const size_t count = chunk_from(start, n);
    MORI_TRY(mori_poll(ctx));
    for (size_t k = start; k < start + count; k++) {
      out[k] = given_at(&bath->given, spectrum, w[k]);
    }
    for (size_t p = 0; p < bath->count; p++) {
      (spectrum ? add_spectrum : add_density)(ctx, &bath->parts[p], count, w + start, out + start);
    }
  }
  return MORI_OK;
}

mori_status mori_bath_density(mori_context *ctx, const mori_bath *bath, size_t n, const double *w,
                              double *J) {
  return sum_parts(ctx, bath, false, n, w, J);
}

mori_status mori_bath_spectrum(mori_context *ctx, const mori_bath *bath, size_t n, const double *w,
                               double *S) {
  return sum_parts(ctx, bath, true, n, w, S);
}

mori_status mori_bath_shift(mori_context *ctx, const mori_bath *bath, size_t n, const double *w,
                            double *shift) {
  const double at_zero = -mori_bath_reorganisation(bath);
  for (size_t k = 0; k < n; k++) {
    MORI_TRY(mori_check_strength(ctx, "|w|", fabs(w[k])));
    MORI_TRY(mori_poll(ctx));
    const mori_transform half = mori_bath_transform(ctx, bath, fabs(w[k]) * CMPLX(1e-13, 1));
    shift[k] = fabs(w[k]) < 1e-50 ? at_zero
                                  : creal(half.im) + (w[k] > 0 ? -cimag(half.re) : cimag(half.re));
  }
  return MORI_OK;
}

/* The Matsubara terms that are alive at the earliest of these times. */
static double terms_alive(const mori_part *part, size_t n, const double *t) {
  double earliest = INFINITY;
  for (size_t k = 0; k < n; k++) {
    earliest = fabs(t[k]) < earliest ? fabs(t[k]) : earliest;
  }
  return DEAD / (2 * M_PI * part->T * earliest);
}

/* A warm Drude bath's series is far cheaper than quadrature, and keeps the relative accuracy of its
 * exponential tail. Its blocks are those of gamma, then the Matsubara terms from the slowest. */
static mori_status add_correlation(mori_context *ctx, mori_part *part, size_t n, const double *t,
                                   mori_complex *C) {
  mori_expansion series = {0};
  mori_status status = MORI_OK;
  if (part->family == MORI_DRUDE && part->T > 1e-3 * part->gamma) {
    const size_t terms = (size_t)fmin(terms_alive(part, n, t) + 2, MOST_MATSUBARA);
    const mori_bath alone = {.count = 1, .parts = part};
    status = mori_bath_series(ctx, &alone, MORI_MATSUBARA, terms, false, &series);
  }
  for (size_t start = 0; status == MORI_OK && start < n; start += CHUNK) {
    const size_t count = chunk_from(start, n);
    const double alive = series.count > 0 ? terms_alive(part, count, t + start) + 2 : INFINITY;
    if (alive <= MOST_MATSUBARA) {
      const size_t blocks = (size_t)fmin(alive + 1, (double)series.count);
      MORI_SIMD_PICK(ctx, mori_bath_formulas)
          ->exponentials(blocks, series.blocks, count, t + start, C + start);
      status = mori_poll(ctx);
    } else {
      status = mori_continuum_correlation(ctx, &part->continuum, count, t + start, C + start);
    }
  }
  mori_expansion_release(ctx, &series);
  return status;
}

mori_status mori_bath_correlation(mori_context *ctx, const mori_bath *bath, size_t n,
                                  const double *t, mori_complex *C) {
  for (size_t k = 0; k < n; k++) {
    if (!(fabs(t[k]) <= 1e30)) {
      return mori_check_strength(ctx, "|t|", fabs(t[k]));
    }
    C[k] = 0;
  }
  for (size_t start = 0; bath->given.count > 0 && start < n; start += CHUNK) {
    MORI_TRY(mori_poll(ctx));
    MORI_SIMD_PICK(ctx, mori_bath_formulas)
        ->exponentials(bath->given.count, bath->given.blocks, chunk_from(start, n), t + start,
                       C + start);
  }
  for (size_t p = 0; p < bath->count; p++) {
    MORI_TRY(add_correlation(ctx, &bath->parts[p], n, t, C));
  }
  return MORI_OK;
}
