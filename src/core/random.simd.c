#include "core/random_kernels.h"
#include "core/simd.h"

#define HALF (MORI_RANDOM_BLOCK / 2)
/* Blocks made at a time: enough counters to fill several vectors. */
constexpr int BATCH = 8;

static void uniforms(const mori_random *random, size_t count, double *out) {
  const uint64_t seed = random->seed, stream = random->stream;
  for (size_t done = 0; done < count; done += BATCH) {
    const size_t blocks = count - done < BATCH ? count - done : BATCH;
    const uint64_t counter = (random->position / MORI_RANDOM_BLOCK + done) * HALF;
    double first[BATCH * HALF], second[BATCH * HALF];
    for (size_t i = 0; i < blocks * HALF; i++) {
      mori_random_pair(seed, stream, counter + i, &first[i], &second[i]);
    }
    for (size_t b = 0; b < blocks; b++, out += MORI_RANDOM_BLOCK) {
      memcpy(out, first + b * HALF, HALF * sizeof *out);
      memcpy(out + HALF, second + b * HALF, HALF * sizeof *out);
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
