#include "bath/fit.h"

#include <math.h>
#include <stdlib.h>

#include "bath/projection.h"
#include "core/linalg.h"

/* Two decays this close share a factor, so that they are free to turn into an oscillation. */
constexpr double NEIGHBOURS = 4;

static int slower_first(const void *a, const void *b) {
  const double x = creal(*(const mori_complex *)a), y = creal(*(const mori_complex *)b);
  return (x > y) - (x < y);
}

/* Keeps every rate between one that the window cannot tell from 0 and the last sample's. */
static void confine(const mori_samples *samples, mori_factors *factors) {
  const double lo = log(1e-7 * samples->sigma), hi = log(samples->points[samples->count - 1].y / 8);
  for (int j = 0; j < factors->size; j++) {
    double *value = &factors->logs[j];
    const bool product = j < factors->paired && j % 2 == 1;
    *value = product ? fmin(fmax(*value, lo + value[-1]), 2 * hi) : fmin(fmax(*value, lo), hi);
  }
}

static mori_factors to_factors(const mori_samples *samples, mori_rates rates) {
  mori_factors factors = {0};
  double single[MORI_MAX_FIT];
  int singles = 0;
  qsort(rates.rate, (size_t)rates.count, sizeof *rates.rate, slower_first);
  for (int k = 0; k < rates.count; k++) {
    const double g = creal(rates.rate[k]);
    if (cimag(rates.rate[k]) > 0) {
      factors.logs[factors.paired++] = log(2 * g);
      factors.logs[factors.paired++] = log(mori_norm2(rates.rate[k]));
    } else if (singles > 0 && g < NEIGHBOURS * single[singles - 1]) {
      singles--;
      factors.logs[factors.paired++] = log(g + single[singles]);
      factors.logs[factors.paired++] = log(g * single[singles]);
    } else {
      single[singles++] = g;
    }
  }
  factors.size = factors.paired;
  for (int k = 0; k < singles; k++) {
    factors.logs[factors.size++] = log(single[k]);
  }
  confine(samples, &factors);
  return factors;
}

static void to_rates(const mori_factors *factors, mori_rates *rates) {
  rates->count = 0;
  for (int j = 0; j < factors->paired; j += 2) {
    const double g = exp(factors->logs[j]) / 2, b = exp(factors->logs[j + 1]);
    const double root = sqrt(fabs(b - g * g));
    rates->rate[rates->count++] = b > g * g ? CMPLX(g, root) : g + root;
    if (b <= g * g) {
      rates->rate[rates->count++] = b / (g + root);
    }
  }
  for (int j = factors->paired; j < factors->size; j++) {
    rates->rate[rates->count++] = exp(factors->logs[j]);
  }
}

/* The first solve finds the ridge that the second uses. */
static mori_status start(mori_pool *pool, const mori_samples *samples, const mori_factors *factors,
                         mori_projection *p) {
  MORI_TRY(mori_projection_make(pool, samples, factors->size, p));
  mori_threads_for(pool->ctx, 0);
  mori_projection_solve(p, factors);
  mori_projection_solve(p, factors);
  return MORI_OK;
}

/* A step of Levenberg and Marquardt's method, in which no rate changes by more than e^2. */
static void take_step(const double *curvature, const double *descent, double damping,
                      double *system, mori_factors *factors) {
  const int n = factors->size;
  double step[MORI_MAX_FIT], least = INFINITY;
  cblas_dcopy(n * n, curvature, 1, system, 1);
  cblas_dcopy(n, descent, 1, step, 1);
  for (int j = 0; j < n; j++) {
    least = fmin(least, curvature[j * n + j]);
  }
  for (int j = 0; j < n; j++) {
    system[j * n + j] += damping * (curvature[j * n + j] + least);
  }
  if (LAPACKE_dposv_work(LAPACK_COL_MAJOR, 'U', n, 1, system, n, step, n) == 0) {
    for (int j = 0; j < n; j++) {
      factors->logs[j] += fmin(fmax(step[j], -2), 2);
    }
  }
}

mori_status mori_polish(mori_context *ctx, const mori_samples *samples, double gain,
                        mori_rates *rates) {
  MORI_POOL(pool, ctx);
  mori_factors best = to_factors(samples, *rates);
  const size_t entries = (size_t)best.size * (size_t)best.size;
  double *curvature = mori_take(&pool, 2 * entries, sizeof *curvature);
  double descent[MORI_MAX_FIT], damping = 1e-4;
  mori_projection p;
  MORI_TRY(start(&pool, samples, &best, &p));
  bool moved = true;
  double ridge = 0;
  for (int trial = 0, slow = 0; trial < 60 && slow < 2 && damping < 1e3; trial++) {
    MORI_TRY(mori_poll(ctx));
    if (moved) {
      rates->score = p.score;
      rates->worst = p.worst;
      ridge = p.ridge;
      mori_projection_slopes(&p, &best, curvature, descent);
    }
    mori_factors next = best;
    take_step(curvature, descent, damping, curvature + entries, &next);
    confine(samples, &next);
    p.ridge = ridge;
    mori_projection_solve(&p, &next);
    moved = p.score < rates->score;
    damping = moved ? fmax(damping / 8, 1e-14) : damping * 10;
    if (moved) {
      slow = p.score > (1 - gain) * rates->score ? slow + 1 : 0;
      best = next;
      rates->score = p.score;
    }
  }
  to_rates(&best, rates);
  return MORI_OK;
}

mori_status mori_project(mori_context *ctx, const mori_samples *samples, const mori_rates *rates,
                         mori_expansion *expansion) {
  MORI_POOL(pool, ctx);
  const mori_factors factors = to_factors(samples, *rates);
  mori_projection p;
  MORI_TRY(start(&pool, samples, &factors, &p));
  const double *re = p.coefficients[0], *im = p.coefficients[1];
  for (int j = 0; j < factors.paired; j += 2) {
    MORI_TRY(mori_expansion_append_quadratic(ctx, expansion, exp(factors.logs[j]),
                                             exp(factors.logs[j + 1]), CMPLX(re[j], im[j]),
                                             CMPLX(re[j + 1], im[j + 1])));
  }
  for (int j = factors.paired; j < factors.size; j++) {
    MORI_TRY(mori_expansion_add(ctx, expansion, CMPLX(re[j], im[j]), exp(factors.logs[j])));
  }
  expansion->white = re[factors.size];
  return MORI_OK;
}

static mori_rates with_rate(mori_rates rates, mori_complex rate) {
  rates.rate[rates.count++] = rate;
  return rates;
}

/* A resonance at y, a few samples wide. */
static mori_complex resonance(const mori_samples *samples, double y) {
  size_t k = 1;
  while (k + 1 < samples->count && samples->points[k].y < y) {
    k++;
  }
  return CMPLX(2 * (samples->points[k].y - samples->points[k - 1].y), samples->points[k].y);
}

mori_status mori_fitter_grow(mori_context *ctx, const mori_samples *samples, mori_fitter *fitter) {
  mori_rates proposals[3], best = {.score = INFINITY};
  const int size = fitter->size + 1;
  mori_threads_for(ctx, 0);
  MORI_TRY(mori_aaa(ctx, samples, size, &fitter->support, &proposals[0]));
  proposals[1] = with_rate(fitter->latest, fitter->latest.worst + samples->sigma / 2);
  proposals[2] = with_rate(fitter->earlier, resonance(samples, fitter->earlier.worst));
  for (int k = 0; k < (size > 1 ? 3 : 2); k++) {
    if (proposals[k].count > 0) {
      MORI_TRY(mori_polish(ctx, samples, 0.03, &proposals[k]));
      best = proposals[k].score < best.score ? proposals[k] : best;
    }
  }
  if (best.count == 0) {
    return mori_fail(ctx, MORI_NUMERICAL, "the fit of the bath overflowed. Check its units.");
  }
  MORI_TRY(mori_polish(ctx, samples, 0.003, &best));
  fitter->earlier = fitter->latest;
  fitter->latest = best;
  fitter->size = size;
  return MORI_OK;
}
