/* Mori's own memory: counted, limited, aligned to 64 bytes. Not for use in parallel regions. */
#ifndef MORI_CORE_MEMORY_H
#define MORI_CORE_MEMORY_H

#include "core/context.h"

/* Room for count * size bytes, not cleared. On failure or overflow: nullptr, with the message set.
 */
void *mori_alloc(mori_context *ctx, size_t count, size_t size);
/* The same, cleared. */
void *mori_calloc(mori_context *ctx, size_t count, size_t size);
/* Moves a block (or nullptr) to a new size. On failure the old block is untouched. */
void *mori_realloc(mori_context *ctx, void *block, size_t count, size_t size);
void mori_free(mori_context *ctx, void *block);

/* Up to 400 MB of large blocks are kept when freed, since fresh pages cost more than arithmetic on
 * them. This gives them back, as does any large request that none of them fits. */
void mori_release_kept(mori_context *ctx);

/* Bytes that can still be had: the least of the limit's, the machine's and the cgroup's room.
 * It reads /proc, at about 20 microseconds. */
double mori_memory_available(const mori_context *ctx);

/* Fails with "<what> needs about 61 GB and 22 GB are free" unless `bytes` can be had.
 * Call it before long work; it is free for small sizes. */
mori_status mori_memory_check(mori_context *ctx, double bytes, const char *what);

/* Blocks that are released together. Take them all, then test `failed` once:
 *
 *   MORI_POOL(pool, ctx);
 *   double *work = mori_take(&pool, n, sizeof *work);
 *   if (pool.failed) return MORI_NO_MEMORY;
 *
 * A MORI_POOL is released when its scope ends. An object keeps `mori_pool pool = {.ctx = ctx}`. */
typedef struct mori_pool {
  mori_context *ctx;
  void *latest;
  bool failed;
} mori_pool;

/* A cleared block that belongs to the pool, or nullptr if this or an earlier request failed. */
void *mori_take(mori_pool *pool, size_t count, size_t size);
/* The same, not cleared. */
void *mori_take_raw(mori_pool *pool, size_t count, size_t size);
void mori_pool_release(mori_pool *pool);

#define MORI_POOL(name, context)                                                                   \
  [[gnu::cleanup(mori_pool_release)]] mori_pool name = {.ctx = (context)}

#endif
