#include "io/hash.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/memory.h"

constexpr size_t BLOCK = (size_t)1 << 18;

static mori_digest digest_of(XXH128_hash_t hash) {
  XXH128_canonical_t canonical;
  XXH128_canonicalFromHash(&canonical, hash);
  mori_digest digest;
  memcpy(digest.bytes, canonical.digest, sizeof digest.bytes);
  return digest;
}

mori_digest mori_hash(const void *bytes, size_t size) {
  return digest_of(XXH3_128bits(bytes, size));
}

mori_status mori_hash_input(mori_context *ctx, const mori_input *input, mori_digest *digest) {
  MORI_POOL(pool, ctx);
  char *block = mori_take_raw(&pool, BLOCK, 1);
  XXH3_state_t *state = mori_take(&pool, 1, sizeof *state);
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  XXH3_128bits_reset(state);
  for (size_t done = 0; done < input->size; done += BLOCK) {
    const size_t size = input->size - done < BLOCK ? input->size - done : BLOCK;
    MORI_TRY(mori_input_read(ctx, input, done, block, size));
    XXH3_128bits_update(state, block, size);
  }
  *digest = digest_of(XXH3_128bits_digest(state));
  return MORI_OK;
}
