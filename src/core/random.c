#include "core/random.h"

#include "core/random_kernels.h"

#define BLOCK MORI_RANDOM_BLOCK

double mori_random_uniform(mori_random *random) {
  const uint64_t block = random->position / BLOCK, place = random->position % BLOCK;
  double pair[2];
  mori_random_pair(random->seed, random->stream, block * (BLOCK / 2) + place % (BLOCK / 2),
                   &pair[0], &pair[1]);
  random->position++;
  return pair[place / (BLOCK / 2)];
}

void mori_random_uniforms(const mori_context *ctx, mori_random *random, size_t n, double *out) {
  size_t done = 0;
  while (done < n && random->position % BLOCK != 0) {
    out[done++] = mori_random_uniform(random);
  }
  const size_t blocks = (n - done) / BLOCK;
  MORI_SIMD_PICK(ctx, mori_random_kernels)->uniforms(random, blocks, out + done);
  random->position += blocks * BLOCK;
  for (done += blocks * BLOCK; done < n; done++) {
    out[done] = mori_random_uniform(random);
  }
}

void mori_random_normals(const mori_context *ctx, mori_random *random, size_t n, double *out) {
  const mori_random_kernels *kernels = MORI_SIMD_PICK(ctx, mori_random_kernels);
  const size_t blocks = n / BLOCK, left = n % BLOCK;
  random->position = (random->position + BLOCK - 1) / BLOCK * BLOCK;
  kernels->normals(random, blocks, out);
  random->position += blocks * BLOCK;
  if (left > 0) {
    double last[BLOCK];
    kernels->normals(random, 1, last);
    memcpy(out + blocks * BLOCK, last, left * sizeof *out);
    random->position += BLOCK;
  }
}
