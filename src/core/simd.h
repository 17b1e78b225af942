/* The vector of doubles of the current build, for *.simd.c files only.
 *
 * Arithmetic operators work lane by lane and take scalars; a * b + c contracts to an FMA. */
#ifndef MORI_CORE_SIMD_H
#define MORI_CORE_SIMD_H

#include <math.h>
#include <string.h>

#include "core/dispatch.h"

#if defined(__AVX512F__)
#define MORI_LANES 8
#define MORI_VECTOR_ABI "_ZGVeN8"
#elif defined(__AVX2__)
#define MORI_LANES 4
#define MORI_VECTOR_ABI "_ZGVdN4"
#elif defined(__x86_64__)
#define MORI_LANES 2
#define MORI_VECTOR_ABI "_ZGVbN2"
#else
#define MORI_LANES 2
#endif

#define MORI_INLINE static inline __attribute__((always_inline))

typedef double mori_vec __attribute__((vector_size(MORI_LANES * sizeof(double))));
/* What comparing two vectors gives: all ones in the lanes where it holds. */
typedef __typeof__((mori_vec){0} < (mori_vec){0}) mori_mask;

MORI_INLINE mori_vec mori_splat(double x) { return x - (mori_vec){0}; }

/* Loads and stores need no alignment. */
MORI_INLINE mori_vec mori_load(const double *from) {
  mori_vec v;
  memcpy(&v, from, sizeof v);
  return v;
}

MORI_INLINE void mori_store(double *to, mori_vec v) { memcpy(to, &v, sizeof v); }

/* For the tail of a loop: the first `count` lanes, the rest zero. */
MORI_INLINE mori_vec mori_load_some(const double *from, size_t count) {
  mori_vec v = {0};
  memcpy(&v, from, count * sizeof *from);
  return v;
}

MORI_INLINE void mori_store_some(double *to, mori_vec v, size_t count) {
  memcpy(to, &v, count * sizeof *to);
}

MORI_INLINE mori_vec mori_select(mori_mask where, mori_vec yes, mori_vec no) {
  return (mori_vec)((where & (mori_mask)yes) | (~where & (mori_mask)no));
}

MORI_INLINE mori_vec mori_vabs(mori_vec v) { return (mori_vec)((mori_mask)v & INT64_MAX); }
MORI_INLINE mori_vec mori_vmax(mori_vec a, mori_vec b) { return mori_select(a > b, a, b); }
MORI_INLINE mori_vec mori_vmin(mori_vec a, mori_vec b) { return mori_select(a < b, a, b); }

MORI_INLINE double mori_vsum(mori_vec v) {
  double sum = 0;
  for (int lane = 0; lane < MORI_LANES; lane++) {
    sum += v[lane];
  }
  return sum;
}

#define MORI_LANEWISE(name)                                                                        \
  MORI_INLINE mori_vec mori_v##name(mori_vec v) {                                                  \
    _Pragma("omp simd") for (int lane = 0; lane < MORI_LANES; lane++) { v[lane] = name(v[lane]); } \
    return v;                                                                                      \
  }

/* mori_vexp, mori_vlog and so on, from SLEEF: within 1 ulp, or 3.5 with the suffix _u35. */
#ifdef MORI_VECTOR_ABI
#define MORI_SLEEF(name, suffix)                                                                   \
  mori_vec mori_v##name(mori_vec) __asm__(MORI_VECTOR_ABI "v_" #name suffix);
#else
#define MORI_SLEEF(name, suffix) MORI_LANEWISE(name)
#endif

MORI_LANEWISE(sqrt)
MORI_SLEEF(exp, "")
MORI_SLEEF(expm1, "")
MORI_SLEEF(log, "_u35")
MORI_SLEEF(sin, "_u35")
MORI_SLEEF(cos, "_u35")
MORI_SLEEF(tanh, "_u35")

#endif
