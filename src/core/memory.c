#include "core/memory.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

constexpr size_t ALIGNMENT = 64;
constexpr size_t HUGE_PAGE = (size_t)2 << 20;
/* Linux grants memory that it does not have, and kills later. Blocks this large are checked first.
 */
constexpr double CHECKED_BYTES = 64e6;

constexpr size_t SMALLEST_KEPT = (size_t)8 << 20;
constexpr size_t MOST_KEPT_BYTES = 400'000'000;

/* Stands just before each block. */
typedef struct header {
  void *start;    /* what the allocator returned */
  size_t bytes;   /* what the caller asked for */
  void *previous; /* in the same pool */
} header;

#define OVERHEAD (sizeof(header) + ALIGNMENT)

static header *header_of(void *block) { return (header *)block - 1; }

/* The number after `key` in a file of the kernel's, or infinity if there is none. */
static double read_figure(const char *path, const char *key) {
  FILE *file = fopen(path, "re");
  if (!file) {
    return INFINITY;
  }
  double figure = INFINITY;
  char line[128];
  while (fgets(line, sizeof line, file)) {
    if (strncmp(line, key, strlen(key)) == 0) {
      char *end;
      const double value = strtod(line + strlen(key), &end);
      figure = end > line + strlen(key) ? value : INFINITY;
      break;
    }
  }
  fclose(file);
  return figure;
}

static double room_in_cgroup(void) {
  const double most = read_figure("/sys/fs/cgroup/memory.max", "");
  return isinf(most) ? most : most - read_figure("/sys/fs/cgroup/memory.stat", "anon ");
}

static double room_in_address_space(void) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) {
    return INFINITY;
  }
  return (double)limit.rlim_cur - read_figure("/proc/self/statm", "") * getpagesize();
}

static double room_under_limit(const mori_context *ctx) {
  const size_t limit = ctx->settings.memory_limit;
  return limit ? (double)limit - (double)ctx->used : (double)PTRDIFF_MAX / 2;
}

double mori_memory_available(const mori_context *ctx) {
  const double machine = 1024 * read_figure("/proc/meminfo", "MemAvailable:");
  const double process = fmin(room_in_cgroup(), room_in_address_space());
  return fmax(0, fmin(room_under_limit(ctx), fmin(machine, process) + (double)ctx->kept_bytes));
}

mori_status mori_memory_check(mori_context *ctx, double bytes, const char *what) {
  if (bytes < CHECKED_BYTES && bytes <= room_under_limit(ctx)) {
    return MORI_OK;
  }
  const double available = mori_memory_available(ctx);
  if (bytes <= available) {
    return MORI_OK;
  }
  const double unit = bytes < 1e9 ? 1e6 : 1e9;
  const char *name = bytes < 1e9 ? "MB" : "GB";
  return mori_fail(ctx, MORI_NO_MEMORY, "%s needs about %.3g %s and %.3g %s are free", what,
                   bytes / unit, name, available / unit, name);
}

/* Huge pages make the first touch of a large block several times cheaper. */
static void advise_huge_pages(char *block, size_t bytes) {
#ifdef MADV_HUGEPAGE
  if (bytes >= 2 * HUGE_PAGE) {
    const size_t into_page = (uintptr_t)block % (size_t)getpagesize();
    madvise(block - into_page, bytes + into_page, MADV_HUGEPAGE);
  }
#endif
}

static void release(mori_context *ctx, void *block) {
  const header freed = *header_of(block);
  ctx->settings.release(ctx->settings.user, freed.start, freed.bytes + OVERHEAD);
}

void mori_release_kept(mori_context *ctx) {
  for (int i = 0; i < MORI_MOST_KEPT; i++) {
    if (ctx->kept[i]) {
      release(ctx, ctx->kept[i]);
      ctx->kept[i] = nullptr;
    }
  }
  ctx->kept_bytes = 0;
}

static void *take_kept(mori_context *ctx, size_t bytes) {
  for (int i = 0; i < MORI_MOST_KEPT; i++) {
    void *block = ctx->kept[i];
    if (block && header_of(block)->bytes == bytes) {
      ctx->kept[i] = nullptr;
      ctx->kept_bytes -= bytes;
      return block;
    }
  }
  mori_release_kept(ctx);
  return nullptr;
}

static bool keep(mori_context *ctx, void *block) {
  const size_t bytes = header_of(block)->bytes;
  if (!ctx->keeps_blocks || bytes < SMALLEST_KEPT || ctx->kept_bytes + bytes > MOST_KEPT_BYTES) {
    return false;
  }
  for (int i = 0; i < MORI_MOST_KEPT; i++) {
    if (!ctx->kept[i]) {
      ctx->kept[i] = block;
      ctx->kept_bytes += bytes;
      return true;
    }
  }
  return false;
}

static void *fresh_block(mori_context *ctx, size_t bytes) {
  char *start = ctx->settings.allocate(ctx->settings.user, bytes + OVERHEAD);
  if (!start) {
    (void)mori_fail(ctx, MORI_NO_MEMORY, "out of memory: %zu more bytes could not be had", bytes);
    return nullptr;
  }
  char *block = start + OVERHEAD - (uintptr_t)(start + OVERHEAD) % ALIGNMENT;
  advise_huge_pages(block, bytes);
  *header_of(block) = (header){.start = start, .bytes = bytes};
  return block;
}

void *mori_alloc(mori_context *ctx, size_t count, size_t size) {
  if (mori_memory_check(ctx, (double)count * (double)size, "this") != MORI_OK) {
    return nullptr;
  }
  const size_t bytes = count * size;
  void *block = bytes >= SMALLEST_KEPT ? take_kept(ctx, bytes) : nullptr;
  block = block ? block : fresh_block(ctx, bytes);
  ctx->used += block ? bytes : 0;
  ctx->peak = ctx->used > ctx->peak ? ctx->used : ctx->peak;
  return block;
}

void *mori_calloc(mori_context *ctx, size_t count, size_t size) {
  void *block = mori_alloc(ctx, count, size);
  return block ? memset(block, 0, count * size) : nullptr;
}

void *mori_realloc(mori_context *ctx, void *block, size_t count, size_t size) {
  void *moved = mori_alloc(ctx, count, size);
  if (moved && block) {
    const size_t old_bytes = header_of(block)->bytes;
    memcpy(moved, block, old_bytes < count * size ? old_bytes : count * size);
    mori_free(ctx, block);
  }
  return moved;
}

void mori_free(mori_context *ctx, void *block) {
  if (block) {
    ctx->used -= header_of(block)->bytes;
    if (!keep(ctx, block)) {
      release(ctx, block);
    }
  }
}

size_t mori_memory_used(const mori_context *ctx) { return ctx->used; }

size_t mori_memory_peak(const mori_context *ctx) { return ctx->peak; }

void *mori_take_raw(mori_pool *pool, size_t count, size_t size) {
  void *block = pool->failed ? nullptr : mori_alloc(pool->ctx, count, size);
  if (!block) {
    pool->failed = true;
    return nullptr;
  }
  header_of(block)->previous = pool->latest;
  pool->latest = block;
  return block;
}

void *mori_take(mori_pool *pool, size_t count, size_t size) {
  void *block = mori_take_raw(pool, count, size);
  return block ? memset(block, 0, count * size) : nullptr;
}

void mori_pool_release(mori_pool *pool) {
  while (pool->latest) {
    void *block = pool->latest;
    pool->latest = header_of(block)->previous;
    mori_free(pool->ctx, block);
  }
  pool->failed = false;
}
