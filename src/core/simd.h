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
#define MORI_SLEEF_NAME(name, ulp) "Sleef_" #name "d8_" #ulp "avx512f"
#elif defined(__AVX2__)
#define MORI_LANES 4
#define MORI_SLEEF_NAME(name, ulp) "Sleef_" #name "d4_" #ulp "avx2"
#elif defined(__x86_64__)
#define MORI_LANES 2
#define MORI_SLEEF_NAME(name, ulp) "Sleef_" #name "d2_" #ulp "sse2"
#else
#define MORI_LANES 2
#endif

#define MORI_INLINE [[gnu::always_inline]] static inline

typedef double mori_vec __attribute__((vector_size(MORI_LANES * sizeof(double))));
/* What comparing two vectors gives: all ones in the lanes where it holds. */
typedef typeof((mori_vec){0} < (mori_vec){0}) mori_mask;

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

/* Lane i of the result is the lane of v that the lowest bits of source[i] name. */
MORI_INLINE mori_vec mori_permute(mori_vec v, mori_mask source) {
#ifdef __clang__
  mori_vec permuted;
  for (int lane = 0; lane < MORI_LANES; lane++) {
    permuted[lane] = v[source[lane] & (MORI_LANES - 1)];
  }
  return permuted;
#elif MORI_LANES == 4 /* AVX2 permutes halves of doubles; GCC would cross the vector twice */
  typedef uint32_t halves [[gnu::vector_size(sizeof v)]];
  const halves low = __builtin_shuffle((halves)source, (halves){0, 0, 2, 2, 4, 4, 6, 6});
  return (mori_vec)__builtin_shuffle((halves)v, low + low + (halves){0, 1, 0, 1, 0, 1, 0, 1});
#else
  return __builtin_shuffle(v, source);
#endif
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

/* mori_vexp, mori_vlog and so on, from SLEEF: within 1 ulp (u10) or 3.5 (u35). These are SLEEF's
 * own names: under those of the vector ABI, a host that links glibc's libmvec crashes as it starts.
 */
#ifdef MORI_SLEEF_NAME
#define MORI_SLEEF(name, ulp) mori_vec mori_v##name(mori_vec) __asm__(MORI_SLEEF_NAME(name, ulp));
#else
#define MORI_SLEEF(name, ulp) MORI_LANEWISE(name)
#endif

MORI_LANEWISE(sqrt)
MORI_SLEEF(exp, u10)
MORI_SLEEF(expm1, u10)
MORI_SLEEF(log, u35)
MORI_SLEEF(sin, u35)
MORI_SLEEF(cos, u35)
MORI_SLEEF(tanh, u35)

#endif
