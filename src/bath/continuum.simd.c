/* Fourier and Laplace integrals over panels.
 *
 * Gauss's rule serves where the kernel is smooth across a panel. Elsewhere the Legendre series is
 * integrated term by term, which gives spherical Bessel functions or Legendre functions of the
 * second kind. Their upward recurrences lose less than the series' coefficients decay. */
#include "bath/continuum.h"

#include "core/simd.h"

/* Int f(w) exp(i (w - centre) t) dw over a panel, for each side, at a vector of times. */
typedef struct wave {
  mori_vec re[MORI_SIDES], im[MORI_SIDES];
} wave;

MORI_INLINE wave wave_by_nodes(const mori_panel *panel, mori_vec x) {
  wave sum = {0};
  for (int j = 0; j < MORI_NODES / 2; j++) {
    const int mirror = MORI_NODES - 1 - j;
    const mori_vec phase = x * mori_gauss_nodes[mirror];
    const mori_vec square = phase * phase;
    mori_vec cosine = mori_splat(1), sine = cosine;
#pragma GCC unroll 11
    for (int n = 22; n > 0; n -= 2) { /* Taylor's series is exact to rounding for |x| <= 2 */
      cosine = 1 - square * (1.0 / (n * (n - 1))) * cosine;
      sine = 1 - square * (1.0 / (n * (n + 1))) * sine;
    }
    for (int side = 0; side < MORI_SIDES; side++) {
      const double *f = panel->weighted[side];
      sum.re[side] += (f[mirror] + f[j]) * cosine;
      sum.im[side] += (f[mirror] - f[j]) * phase * sine;
    }
  }
  return sum;
}

MORI_INLINE wave wave_by_series(const mori_panel *panel, mori_vec x) {
  const double width = panel->hi - panel->lo;
  const mori_vec inverse = 1 / x;
  mori_vec previous = width * mori_vcos(x) * inverse, bessel = width * mori_vsin(x) * inverse;
  wave sum = {0};
#pragma GCC unroll 16
  for (int n = 0; n < MORI_NODES; n++) {
    for (int side = 0; side < MORI_SIDES; side++) {
      const double coefficient = n % 4 < 2 ? panel->series[side][n] : -panel->series[side][n];
      (n % 2 ? sum.im : sum.re)[side] += coefficient * bessel;
    }
    const mori_vec next = (2 * n + 1) * inverse * bessel - previous;
    previous = bessel;
    bessel = next;
  }
  return sum;
}

/* `least` and `most` bound |t| over the lanes. */
MORI_INLINE wave wave_of(const mori_panel *panel, mori_vec t, double least, double most) {
  const double half = (panel->hi - panel->lo) / 2;
  const mori_vec x = half * t;
  if (half * most <= 2) {
    return wave_by_nodes(panel, x);
  }
  wave fast = wave_by_series(panel, x);
  if (half * least <= 2) {
    const wave slow = wave_by_nodes(panel, x);
    const mori_mask is_slow = mori_vabs(x) <= 2;
    for (int side = 0; side < MORI_SIDES; side++) {
      fast.re[side] = mori_select(is_slow, slow.re[side], fast.re[side]);
      fast.im[side] = mori_select(is_slow, slow.im[side], fast.im[side]);
    }
  }
  return fast;
}

static void fourier_lanes(const mori_continuum *continuum, size_t n, const double *times,
                          mori_complex *C) {
  const mori_vec t = mori_load_some(times, n);
  double least = INFINITY, most = 0;
  for (size_t lane = 0; lane < n; lane++) {
    least = fmin(least, fabs(times[lane]));
    most = fmax(most, fabs(times[lane]));
  }
  mori_vec re = {0}, im = {0};
  for (size_t k = 0; k < continuum->count; k++) {
    const mori_panel *panel = &continuum->panels[k];
    const wave part = wave_of(panel, t, least, most);
    const mori_vec phase = (panel->lo + panel->hi) / 2 * t;
    const mori_vec cosine = mori_vcos(phase), sine = mori_vsin(phase);
    re += cosine * part.re[MORI_NOISE] - sine * part.im[MORI_NOISE];
    im -= sine * part.re[MORI_DENSITY] + cosine * part.im[MORI_DENSITY];
  }
  for (size_t lane = 0; lane < n; lane++) {
    C[lane] += CMPLX(re[lane], im[lane]);
  }
}

static void fourier(const mori_continuum *continuum, size_t n, const double *t, mori_complex *C) {
  for (size_t k = 0; k < n; k += MORI_LANES) {
    fourier_lanes(continuum, n - k < MORI_LANES ? n - k : MORI_LANES, t + k, C + k);
  }
}

/* A panel's share of the transform when the pole w = -iz lies close to it. */
static mori_transform laplace_near(const mori_panel *panel, mori_complex pole) {
  const double half = (panel->hi - panel->lo) / 2;
  const mori_complex u = (pole - panel->lo) / half - 1;
  const mori_complex ratio = (pole - panel->lo) * mori_reciprocal(pole - panel->hi);
  mori_complex previous = 0, q = CMPLX(log(mori_norm2(ratio)) / 4, carg(ratio) / 2);
  mori_complex direct[MORI_SIDES] = {0}, mirrored[MORI_SIDES] = {0}; /* Int f / (w -+ pole) dw */
#pragma GCC unroll 16
  for (int n = 0; n < MORI_NODES; n++) {
    const mori_complex kernel = mori_reciprocal(panel->w[n] + pole);
    for (int side = 0; side < MORI_SIDES; side++) {
      direct[side] -= 2 * panel->series[side][n] * q;
      mirrored[side] += panel->weighted[side][n] * kernel;
    }
    const double share = 1.0 / (n + 1);
    const mori_complex next = n == 0 ? u * q - 1 : (2 - share) * u * q - (1 - share) * previous;
    previous = q;
    q = next;
  }
  return (mori_transform){I * (direct[MORI_NOISE] - mirrored[MORI_NOISE]) / 2,
                          -(direct[MORI_DENSITY] + mirrored[MORI_DENSITY]) / 2};
}

static mori_transform laplace(const mori_continuum *continuum, mori_complex z) {
  const double x = creal(z), y = cimag(z), cross = 2 * x * y;
  mori_transform sum = {0};
  wave far = {0}; /* Int noise / (z^2 + w^2) and Int J w / (z^2 + w^2), lane by lane */
  for (size_t k = 0; k < continuum->count; k++) {
    const mori_panel *panel = &continuum->panels[k];
    const double width = panel->hi - panel->lo, offset = y - (panel->lo + panel->hi) / 2;
    if (offset * offset + x * x < width * width) {
      const mori_transform near = laplace_near(panel, CMPLX(y, -x));
      sum.re += near.re;
      sum.im += near.im;
      continue;
    }
    for (int j = 0; j < MORI_NODES; j += MORI_LANES) {
      const mori_vec w = mori_load(panel->w + j), real = (w - y) * (w + y) + x * x;
      const mori_vec scale = 1 / (real * real + cross * cross);
      for (int side = 0; side < MORI_SIDES; side++) {
        const mori_vec f =
            mori_load(panel->weighted[side] + j) * (side == MORI_DENSITY ? scale * w : scale);
        far.re[side] += f * real;
        far.im[side] -= f * cross;
      }
    }
  }
  sum.re += z * CMPLX(mori_vsum(far.re[MORI_NOISE]), mori_vsum(far.im[MORI_NOISE]));
  sum.im -= CMPLX(mori_vsum(far.re[MORI_DENSITY]), mori_vsum(far.im[MORI_DENSITY]));
  return sum;
}

MORI_SIMD_DEFINE(mori_bath_kernels) = {.fourier = fourier, .laplace = laplace};
