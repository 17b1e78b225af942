/* Counter-based random numbers (Philox 4x32-10).
 *
 * The k-th number of a stream depends on the seed, the stream and k alone. Give each replica its
 * own stream, and results are the same on any thread count. Safe in parallel regions. */
#ifndef MORI_CORE_RANDOM_H
#define MORI_CORE_RANDOM_H

#include "core/context.h"

typedef struct mori_random {
  uint64_t seed, stream;
  uint64_t position; /* how many numbers have been drawn */
} mori_random;

/* The next number, uniform in the open interval (0, 1). */
double mori_random_uniform(mori_random *random);

/* The next n numbers, on the vector path: fastest for n of 64 or more. */
void mori_random_uniforms(const mori_context *ctx, mori_random *random, size_t n, double *out);

/* n standard normal numbers. They come in blocks of 16, and what is left of the last is skipped. */
void mori_random_normals(const mori_context *ctx, mori_random *random, size_t n, double *out);

#endif
