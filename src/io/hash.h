/* XXH3, for the keys and checksums of stored sweeps. Its values are fixed across versions. */
#ifndef MORI_IO_HASH_H
#define MORI_IO_HASH_H

#include "io/file.h"

typedef struct mori_digest {
  unsigned char bytes[16];
} mori_digest;

mori_digest mori_hash(const void *bytes, size_t size);
mori_status mori_hash_input(mori_context *ctx, const mori_input *input, mori_digest *digest);

#endif
