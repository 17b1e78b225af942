/* The mean m and variance v of an increment that starts at x obey
 *
 *   dm/dt = L m + F,   dv/dt = L v + 2 D (1 + m')^2,   L = F d/dx + D d^2/dx^2.
 *
 * Both are smooth in x however short the lag, so central differences on the bins are enough; for a
 * linear drift and constant diffusion they are exact. Time steps are Alexander's L-stable, singly
 * diagonally implicit Runge-Kutta scheme of order 3.
 *
 * For an angle, the means of the sine and the cosine obey du/dt = L u instead. */
#include "stochastic/kolmogorov.h"
#include "core/simd.h"

constexpr int STAGES = 3;
constexpr double DIAGONAL = 0.43586652150845900;
/* No step is longer than this share of the lag that it leads to. */
constexpr double STEP_SHARE = 0.2;

/* The scheme's coefficients below the diagonal, divided by the diagonal. */
static const double TABLEAU[STAGES][STAGES - 1] = {
    {0, 0},
    {(1 - DIAGONAL) / 2 / DIAGONAL, 0},
    {1.2084966491760101 / DIAGONAL, -0.64436317068446907 / DIAGONAL}};

/* The LU factors of 1 - h L, with U's diagonal inverted and divided out of `lower` and `upper`. */
typedef struct factors {
  size_t size;
  double h;
  mori_batch *lower, *pivot, *upper;
} factors;

/* A moment on its way through a step. */
typedef struct field {
  mori_batch *value, *stage;
  mori_batch *rise[STAGES - 1]; /* h times the derivative at the earlier stages */
} field;

/* At the ends of the grid the second derivative is dropped, and so is a drift that points out. */
static void factorise(const mori_kolmogorov *k, const factors *lu) {
  const size_t last = k->size - 1;
  for (size_t i = 0; i <= last; i++) {
    mori_batch below = k->diffusion[i] - 0.5 * k->drift[i];
    mori_batch above = k->diffusion[i] + 0.5 * k->drift[i];
    if (i == 0 || i == last) {
      for (int lane = 0; lane < MORI_BATCH; lane++) {
        below[lane] = i == 0 ? 0 : fmax(-k->drift[i][lane], 0);
        above[lane] = i == 0 ? fmax(k->drift[i][lane], 0) : 0;
      }
    }
    mori_batch diagonal = 1 + lu->h * (below + above);
    if (i > 0) {
      diagonal -= lu->h * below * lu->upper[i - 1];
    }
    lu->pivot[i] = 1 / diagonal;
    lu->lower[i] = lu->h * below * lu->pivot[i];
    lu->upper[i] = lu->h * above * lu->pivot[i];
  }
}

MORI_INLINE void take_stage(const factors *lu, int stage, const field *f,
                            const mori_batch *source) {
  const double first = TABLEAU[stage][0];
  const double second = TABLEAU[stage][1];
  mori_batch carried = {0};
  for (size_t i = 0; i < lu->size; i++) {
    const mori_batch known = f->value[i] + first * f->rise[0][i] + second * f->rise[1][i];
    carried = (known + lu->h * source[i]) * lu->pivot[i] + lu->lower[i] * carried;
    f->stage[i] = carried;
    if (stage < STAGES - 1) {
      f->rise[stage][i] = -known;
    }
  }
  for (size_t i = lu->size; i-- > 0;) {
    carried = f->stage[i] + lu->upper[i] * carried;
    f->stage[i] = carried;
    if (stage < STAGES - 1) {
      f->rise[stage][i] += carried;
    } else {
      f->value[i] = carried;
    }
  }
}

static void variance_source(const mori_kolmogorov *k, const mori_batch *mean, mori_batch *source) {
  const size_t last = k->size - 1;
  for (size_t i = 0; i <= last; i++) {
    const size_t below = i == 0 ? i : i - 1;
    const size_t above = i == last ? i : i + 1;
    const mori_batch stretch = 1 + (mean[above] - mean[below]) * (above - below == 2 ? 0.5 : 1.0);
    source[i] = 2 * k->diffusion[i] * stretch * stretch;
  }
}

/* Keeps the means of sin(k d) and cos(k d), which vary less with the start than those of the angle.
 */
static void keep_turned(const mori_kolmogorov *k, size_t lag, const field *sine,
                        const field *cosine) {
  for (size_t i = 0; i < k->size; i++) {
    const double s = k->sine[i];
    const double c = k->cosine[i];
    k->moments[0][lag * k->size + i] = c * sine->value[i] - s * cosine->value[i];
    k->moments[1][lag * k->size + i] = c * cosine->value[i] + s * sine->value[i];
  }
}

static void take_step(const mori_kolmogorov *k, const factors *lu, const field *first,
                      const field *second, mori_batch *source) {
#pragma GCC unroll 3
  for (int stage = 0; stage < STAGES; stage++) {
    take_stage(lu, stage, first, k->from->periodic ? source : k->drift);
    if (!k->from->periodic) {
      variance_source(k, first->stage, source);
    }
    take_stage(lu, stage, second, source);
  }
}

static void propagate(const mori_kolmogorov *k) {
  const size_t n = k->size;
  mori_batch *w = k->work;
  memset(w, 0, MORI_KOLMOGOROV_WORK * n * sizeof *w);
  factors lu = {n, 0, w, w + n, w + 2 * n};
  const field first = {w + 3 * n, w + 4 * n, {w + 5 * n, w + 6 * n}};
  const field second = {w + 7 * n, w + 8 * n, {w + 9 * n, w + 10 * n}};
  mori_batch *source = w + 11 * n;
  for (size_t i = 0; k->from->periodic && i < n; i++) {
    first.value[i] += k->sine[i];
    second.value[i] += k->cosine[i];
  }

  double now = 0;
  for (size_t l = 0; l < k->from->lag_count; l++) {
    const double lag = k->from->lags[l];
    const int steps = (int)ceil((lag - now) / (STEP_SHARE * lag));
    lu.h = DIAGONAL * (lag - now) / steps;
    factorise(k, &lu);
    for (int step = 0; step < steps; step++) {
      take_step(k, &lu, &first, &second, source);
    }
    if (k->from->periodic) {
      keep_turned(k, l, &first, &second);
    } else {
      memcpy(k->moments[0] + l * n, first.value, n * sizeof *w);
      memcpy(k->moments[1] + l * n, second.value, n * sizeof *w);
    }
    now = lag;
  }
}

MORI_INLINE double clamp(double x, double low, double high) {
  const double raised = x > low ? x : low;
  return raised < high ? raised : high;
}

/* Adds `weight` times the moments about `start` of where the process gets to from the true value x.
 */
MORI_INLINE void add_origin(const mori_kolmogorov *k, size_t lag, double start, double x,
                            double weight, mori_batch *sums) {
  const double at = clamp(x + (double)k->pad, 1, (double)k->size - 3);
  const size_t node = (size_t)at;
  const double u = at - (double)node;
  const double cubic[4] = {-u * (u - 1) * (u - 2) / 6, (u + 1) * (u - 1) * (u - 2) / 2,
                           -(u + 1) * u * (u - 2) / 2, (u + 1) * u * (u - 1) / 6};
  mori_batch first = {0};
  mori_batch second = {0};
  for (size_t j = 0; j < 4; j++) {
    first += cubic[j] * k->moments[0][lag * k->size + node - 1 + j];
    second += cubic[j] * k->moments[1][lag * k->size + node - 1 + j];
  }
  if (k->from->periodic) {
    const double s = sin(k->wavenumber * (x - start));
    const double c = cos(k->wavenumber * (x - start));
    sums[0] += weight * (c * first + s * second);
    sums[1] += weight * (c * second - s * first);
  } else {
    first += x - start;
    sums[0] += weight * first;
    sums[1] += weight * (second + first * first);
  }
}

/* Averages over the true value behind each start, by Gauss-Hermite quadrature at three points.
 * Its outer weights turn negative with the variance of the noise. */
static void observe(const mori_kolmogorov *k, double noise) {
  const mori_transitions *from = k->from;
  const double wavenumber = k->wavenumber;
  const double blur = exp(-0.5 * wavenumber * wavenumber * noise);
  const double outer = noise < 0 ? -1.0 / 6 : 1.0 / 6;
  for (size_t lag = 0; lag < from->lag_count; lag++) {
    for (size_t i = lag * from->bins; i < (lag + 1) * from->bins; i++) {
      const double start = from->start[i];
      const double centre = start + noise * from->score[i];
      const double reach = sqrt(3 * fabs(noise) * clamp(1 + noise * from->slope[i], 0.02, 4));
      mori_batch sums[2] = {{0}, {0}};
      add_origin(k, lag, start, centre - reach, outer, sums);
      add_origin(k, lag, start, centre, 1 - 2 * outer, sums);
      add_origin(k, lag, start, centre + reach, outer, sums);
      if (from->periodic) {
        sums[0] *= blur / wavenumber;
        sums[1] = (1 - blur * sums[1]) * (2 / (wavenumber * wavenumber));
      } else {
        sums[1] += noise;
      }
      k->mean[i] = sums[0];
      k->variance[i] = sums[1] - sums[0] * sums[0];
    }
  }
}

MORI_SIMD_DEFINE(mori_kolmogorov_kernels) = {.propagate = propagate, .observe = observe};
