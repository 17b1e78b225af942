#include "core/random_kernels.h"
#include "core/simd.h"

#include <Random123/philox.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

#define HALF (MORI_RANDOM_BLOCK / 2)
/* Vectors of counters that go through the rounds side by side, to hide their latency. */
constexpr int WAYS = 4;
#define EACH_WAY _Pragma("GCC unroll 4") for (int way = 0; way < WAYS; way++)

/* Only the low half of each lane counts. */
typedef uint64_t words [[gnu::vector_size(sizeof(mori_vec))]];

MORI_INLINE words widening_product(words a, uint32_t b) {
#if defined(__AVX512F__)
  return (words)_mm512_mul_epu32((__m512i)a, _mm512_set1_epi64(b));
#elif defined(__AVX2__)
  return (words)_mm256_mul_epu32((__m256i)a, _mm256_set1_epi64x(b));
#else
  return (a & UINT32_MAX) * b;
#endif
}

/* 52 random bits as the middle of one of 2^52 equal parts of (0, 1). */
MORI_INLINE mori_vec unit_intervals(words high, words low) {
  return (mori_vec)(UINT64_C(0x3FF) << 52 | (high << 32 | (low & UINT32_MAX)) >> 12) -
         (1 - 0x1p-53);
}

/* Random123's Philox on whole vectors: compilers vectorise its scalar form three times slower. */
static void uniforms(const mori_random *random, size_t count, double *out) {
  const uint64_t start = random->position / MORI_RANDOM_BLOCK * HALF;
  words lanes;
  for (int lane = 0; lane < MORI_LANES; lane++) {
    lanes[lane] = lane;
  }
  for (size_t done = 0; done < count * HALF; done += (size_t)WAYS * MORI_LANES) {
    words a[WAYS], b[WAYS], c[WAYS], d[WAYS];
    EACH_WAY {
      a[way] = lanes + (start + done + way * MORI_LANES);
      b[way] = a[way] >> 32;
      c[way] = (words){} + random->stream;
      d[way] = c[way] >> 32;
    }
    uint32_t first_key = random->seed, second_key = random->seed >> 32;
    for (int round = 0; round < philox4x32_rounds; round++) {
      EACH_WAY {
        const words from_a = widening_product(a[way], PHILOX_M4x32_0);
        const words from_c = widening_product(c[way], PHILOX_M4x32_1);
        a[way] = from_c >> 32 ^ b[way] ^ first_key;
        c[way] = from_a >> 32 ^ d[way] ^ second_key;
        b[way] = from_c;
        d[way] = from_a;
      }
      first_key += PHILOX_W32_0;
      second_key += PHILOX_W32_1;
    }
    EACH_WAY {
      const size_t counter = done + way * MORI_LANES, at = counter + counter / HALF * HALF;
      if (counter < count * HALF) {
        mori_store(out + at, unit_intervals(a[way], b[way]));
        mori_store(out + at + HALF, unit_intervals(c[way], d[way]));
      }
    }
  }
}

/* Box and Muller's transform. */
static void normals(const mori_random *random, size_t count, double *out) {
  uniforms(random, count, out);
  for (size_t b = 0; b < count; b++, out += MORI_RANDOM_BLOCK) {
    for (int i = 0; i < HALF; i += MORI_LANES) {
      const mori_vec radius = mori_vsqrt(-2 * mori_vlog(mori_load(out + i)));
      const mori_vec angle = 2 * M_PI * (mori_load(out + HALF + i) - 0.5);
      mori_store(out + i, radius * mori_vcos(angle));
      mori_store(out + HALF + i, radius * mori_vsin(angle));
    }
  }
}

MORI_SIMD_DEFINE(mori_random_kernels) = {.uniforms = uniforms, .normals = normals};
