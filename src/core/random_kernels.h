/* Blocks of random numbers on the vector path. */
#ifndef MORI_CORE_RANDOM_KERNELS_H
#define MORI_CORE_RANDOM_KERNELS_H

#include "core/dispatch.h"
#include "core/random.h"

/* Numbers in a block. Counter 8 b + l gives the numbers l and 8 + l of block b. */
constexpr int MORI_RANDOM_BLOCK = 16;

typedef struct mori_random_kernels {
  /* Fill `count` blocks, from the one in which the stream's position lies. */
  void (*uniforms)(const mori_random *random, size_t count, double *out);
  void (*normals)(const mori_random *random, size_t count, double *out);
} mori_random_kernels;

MORI_SIMD_DECLARE(mori_random_kernels);

#include <Random123/philox.h>
#include <string.h>

/* 52 random bits as the middle of one of 2^52 equal parts of (0, 1). */
static inline double mori_unit_interval(uint32_t high, uint32_t low) {
  const uint64_t bits = UINT64_C(0x3FF) << 52 | ((uint64_t)high << 32 | low) >> 12;
  double from_one_to_two;
  memcpy(&from_one_to_two, &bits, sizeof bits);
  return from_one_to_two - (1 - 0x1p-53);
}

/* The two numbers of one counter. */
static inline void mori_random_pair(uint64_t seed, uint64_t stream, uint64_t counter, double *first,
                                    double *second) {
  const philox4x32_key_t key = {{(uint32_t)seed, (uint32_t)(seed >> 32)}};
  const philox4x32_ctr_t input = {
      {(uint32_t)counter, (uint32_t)(counter >> 32), (uint32_t)stream, (uint32_t)(stream >> 32)}};
  const philox4x32_ctr_t bits = philox4x32(input, key);
  *first = mori_unit_interval(bits.v[0], bits.v[1]);
  *second = mori_unit_interval(bits.v[2], bits.v[3]);
}

#endif
