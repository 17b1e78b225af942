#include "bath/formulas.h"

#include "core/simd.h"

MORI_INLINE size_t lanes_left(size_t k, size_t n) {
  return n - k < MORI_LANES ? n - k : MORI_LANES;
}

MORI_INLINE mori_vec load(const double *from, size_t lanes) {
  return lanes == MORI_LANES ? mori_load(from) : mori_load_some(from, lanes);
}

MORI_INLINE void store(double *to, mori_vec v, size_t lanes) {
  if (lanes == MORI_LANES) {
    mori_store(to, v);
  } else {
    mori_store_some(to, v, lanes);
  }
}

MORI_INLINE mori_vec density_of(const mori_part *part, mori_vec w) {
  switch (part->family) {
  case MORI_DRUDE:
    return 2 * part->lambda * part->gamma * w / (w * w + part->gamma * part->gamma);
  case MORI_BROWNIAN: {
    const mori_vec detuning = (part->omega - w) * (part->omega + w), friction = part->gamma * w;
    return 2 * part->lambda * part->omega * part->omega * friction /
           (detuning * detuning + friction * friction);
  }
  case MORI_OHMIC:
    return part->alpha * part->cutoff *
           mori_vexp(part->s * mori_vlog(w / part->cutoff) - w / part->cutoff);
  default:
    for (int lane = 0; lane < MORI_LANES; lane++) {
      w[lane] = w[lane] > 0 ? mori_continuum_at(&part->continuum, MORI_DENSITY, w[lane]) : 0;
    }
    return isnan(part->T) ? w : mori_vmax(w, mori_splat(0));
  }
}

static void density(const mori_part *part, size_t n, const double *w, double *J) {
  for (size_t k = 0; k < n; k += MORI_LANES) {
    const size_t lanes = lanes_left(k, n);
    const mori_vec size = mori_vabs(load(w + k, lanes));
    /* Far beyond any bath's frequencies J is zero, and the formulas would overflow. */
    store(J + k, mori_select(size < 1e70, density_of(part, size), mori_splat(0)), lanes);
  }
}

static void thermalise(double T, size_t n, const double *w, double *J) {
  const double beta = 1 / fabs(T);
  for (size_t k = 0; k < n; k += MORI_LANES) {
    const size_t lanes = lanes_left(k, n);
    store(J + k, 2 * load(J + k, lanes) / mori_vabs(mori_vexpm1(-beta * load(w + k, lanes))),
          lanes);
  }
}

/* phi(t) = exp(-G t) phi(0), for t >= 0. */
MORI_INLINE void functions_at(const mori_block *block, mori_complex rate, mori_vec t,
                              mori_vec phi[2]) {
  const mori_vec decay = mori_vexp(-creal(rate) * t);
  if (block->size == 1) {
    phi[0] = decay;
    phi[1] = mori_splat(0);
    return;
  }
  const double half_gap = (block->G[0][0] - block->G[1][1]) / 2;
  const double square = mori_block_discriminant(block), root = sqrt(fabs(square));
  mori_vec even = mori_splat(1), odd = t;
  if (square < 0) {
    even = mori_vcos(root * t);
    odd = mori_vsin(root * t) / root;
  } else if (square > 0) {
    odd = mori_vexpm1(-2 * root * t) * (-0.5 / root);
    even = 1 - root * odd;
  }
  phi[0] = decay * (even - odd * half_gap);
  phi[1] = -decay * odd * block->G[1][0];
}

static void exponentials(size_t count, const mori_block *blocks, size_t n, const double *t,
                         mori_complex *C) {
  for (size_t k = 0; k < n; k += MORI_LANES) {
    const size_t lanes = lanes_left(k, n);
    const mori_vec span = mori_vabs(load(t + k, lanes));
    mori_vec re = {0}, im = {0}, phi[2];
    for (const mori_block *block = blocks; block < blocks + count; block++) {
      functions_at(block, mori_block_rate(block), span, phi);
      re += block->re[0] * phi[0] + block->re[1] * phi[1];
      im += block->im[0] * phi[0] + block->im[1] * phi[1];
    }
    for (size_t lane = 0; lane < lanes; lane++) {
      C[k + lane] += CMPLX(re[lane], t[k + lane] < 0 ? -im[lane] : im[lane]);
    }
  }
}

MORI_SIMD_DEFINE(mori_bath_formulas) = {
    .density = density, .thermalise = thermalise, .exponentials = exponentials};
