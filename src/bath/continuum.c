#include "bath/continuum.h"

#include <math.h>

#include "bath/formulas.h"
#include "core/memory.h"

void mori_panel_fill(mori_panel *panel, double lo, double hi, const double *noise,
                     const double *J) {
  panel->lo = lo;
  panel->hi = hi;
  mori_legendre_series(noise, panel->series[MORI_NOISE]);
  mori_legendre_series(J, panel->series[MORI_DENSITY]);
  for (int j = 0; j < MORI_NODES; j++) {
    const double weight = mori_gauss_weights[j] * (hi - lo) / 2;
    panel->w[j] = mori_gauss_node(lo, hi, j);
    panel->weighted[MORI_NOISE][j] = weight * noise[j];
    panel->weighted[MORI_DENSITY][j] = weight * J[j];
  }
}

static void fill_panel(const mori_context *ctx, mori_panel *panel, const mori_piece *J,
                       const mori_piece *noise, double T) {
  double w[MORI_NODES], thermal[MORI_NODES];
  for (int j = 0; j < MORI_NODES; j++) {
    w[j] = mori_gauss_node(J->lo, J->hi, j);
    thermal[j] = J->values[j];
  }
  MORI_SIMD_PICK(ctx, mori_bath_formulas)->thermalise(T, MORI_NODES, w, thermal);
  for (int j = 0; j < MORI_NODES; j++) {
    thermal[j] -= J->values[j];
  }
  mori_panel_fill(panel, J->lo, J->hi, noise ? noise->values : thermal, J->values);
}

static double panel_at(const mori_panel *panel, int side, double w) {
  return mori_legendre_at(panel->series[side], panel->lo, panel->hi, w);
}

mori_status mori_continuum_make(mori_context *ctx, const mori_piecewise *J,
                                const mori_piecewise *noise, double T, mori_continuum *out) {
  *out = (mori_continuum){.rise = J->rise, .fall = J->fall};
  if (J->count == 0) {
    return MORI_OK;
  }
  out->panels = mori_alloc(ctx, J->count, sizeof *out->panels);
  if (!out->panels) {
    return MORI_NO_MEMORY;
  }
  out->count = J->count;
  for (size_t k = 0; k < J->count; k++) {
    fill_panel(ctx, &out->panels[k], &J->pieces[k], noise ? &noise->pieces[k] : nullptr, T);
  }
  const mori_panel *first = out->panels, *last = first + out->count - 1;
  for (int side = 0; side < MORI_SIDES; side++) {
    out->bottom[side] = isinf(out->rise) ? 0 : panel_at(first, side, first->lo);
    out->top[side] = isinf(out->fall) ? 0 : panel_at(last, side, last->hi);
  }
  const bool warm = noise || T > first->lo;
  out->still = out->bottom[MORI_NOISE] * first->lo / (warm ? out->rise : out->rise + 1);
  return MORI_OK;
}

double mori_continuum_at(const mori_continuum *continuum, int side, double w) {
  if (continuum->count == 0) {
    return 0;
  }
  size_t first = 0, last = continuum->count - 1;
  const double lo = continuum->panels[first].lo, hi = continuum->panels[last].hi;
  if (w < lo) {
    return continuum->bottom[side] * (side == MORI_NOISE ? 1 : pow(w / lo, continuum->rise));
  }
  if (w > hi) {
    return continuum->top[side] * pow(hi / w, continuum->fall);
  }
  while (first < last) {
    const size_t middle = (first + last) / 2;
    if (w > continuum->panels[middle].hi) {
      first = middle + 1;
    } else {
      last = middle;
    }
  }
  return panel_at(&continuum->panels[first], side, w);
}

double mori_continuum_reorganisation(const mori_continuum *continuum) {
  double sum = continuum->bottom[MORI_DENSITY] / continuum->rise +
               continuum->top[MORI_DENSITY] / continuum->fall;
  for (size_t k = 0; k < continuum->count; k++) {
    for (int j = 0; j < MORI_NODES; j++) {
      sum += continuum->panels[k].weighted[MORI_DENSITY][j] / continuum->panels[k].w[j];
    }
  }
  return sum / M_PI;
}

/* What lies above the panels adds to pi C(t). */
static mori_status upper_tail(mori_context *ctx, const mori_continuum *continuum, double t,
                              mori_complex *tail) {
  const double hi = continuum->panels[continuum->count - 1].hi;
  const double noise = continuum->top[MORI_NOISE], J = continuum->top[MORI_DENSITY];
  if (hi * fabs(t) > 100) {
    *tail = CMPLX(-noise * sin(hi * t), -J * cos(hi * t)) / t;
  } else if (continuum->fall > 1.001) {
    *tail = noise * hi / (continuum->fall - 1) / (1 + hi * hi * t * t);
  } else {
    return mori_fail(ctx, MORI_INVALID,
                     "C(t) is infinite at t = 0, as J falls no faster than 1/w, and t = %g is too "
                     "near to that. Start at a later time.",
                     t);
  }
  return MORI_OK;
}

mori_status mori_continuum_correlation(mori_context *ctx, const mori_continuum *continuum, size_t n,
                                       const double *t, mori_complex *C) {
  enum { CHUNK = 64 };
  for (size_t start = 0; continuum->count > 0 && start < n; start += CHUNK) {
    const size_t count = n - start < CHUNK ? n - start : CHUNK;
    mori_complex sum[CHUNK];
    for (size_t k = 0; k < count; k++) {
      MORI_TRY(upper_tail(ctx, continuum, t[start + k], &sum[k]));
    }
    MORI_SIMD_PICK(ctx, mori_bath_kernels)->fourier(continuum, count, t + start, sum);
    for (size_t k = 0; k < count; k++) {
      C[start + k] += (sum[k] + continuum->still) / M_PI;
    }
    MORI_TRY(mori_poll(ctx));
  }
  return MORI_OK;
}

mori_transform mori_continuum_transform(const mori_context *ctx, const mori_continuum *continuum,
                                        mori_complex z) {
  const mori_transform inner = MORI_SIMD_PICK(ctx, mori_bath_kernels)->laplace(continuum, z);
  return (mori_transform){(inner.re + continuum->still * mori_reciprocal(z)) / M_PI,
                          (inner.im - continuum->top[MORI_DENSITY] / continuum->fall) / M_PI};
}
