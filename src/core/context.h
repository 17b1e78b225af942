/* The inside of a context, and the services that the numerical areas take from it. */
#ifndef MORI_CORE_CONTEXT_H
#define MORI_CORE_CONTEXT_H

#include <stdatomic.h>

#include "mori/core.h"

constexpr int MORI_MESSAGE_SIZE = 1024;

/* Returns from the calling function if `call` fails. */
#define MORI_TRY(call)                                                                             \
  do {                                                                                             \
    const mori_status mori_tried = (call);                                                         \
    if (mori_tried != MORI_OK) {                                                                   \
      return mori_tried;                                                                           \
    }                                                                                              \
  } while (0)

typedef enum mori_level { MORI_LEVEL_BASE, MORI_LEVEL_V3, MORI_LEVEL_V4 } mori_level;

constexpr int MORI_MOST_KEPT = 4;

struct mori_context {
  mori_settings settings;
  int threads; /* every parallel region says num_threads(ctx->threads), or fewer */
  mori_level level;
  atomic_bool cancelled;
  int quiet;                        /* while positive, an outer task owns the progress report */
  double seconds_lost, alone_until; /* by threads that waited for a core; when to try them again */
  size_t used, peak;
  bool keeps_blocks;          /* never those of a host's own allocator */
  void *kept[MORI_MOST_KEPT]; /* large blocks that were freed, for the next request of that size */
  size_t kept_bytes;
  char message[MORI_MESSAGE_SIZE];
};

/* Whether the work should stop. Cheap, and safe inside a parallel region. */
static inline bool mori_cancelled(const mori_context *ctx) {
  return atomic_load_explicit(&ctx->cancelled, memory_order_relaxed);
}

/* MORI_CANCELLED, with its message, if the work should stop. On the calling thread only. */
mori_status mori_poll(mori_context *ctx);

/* Reports the fraction done, then polls. Call it on the calling thread, at least every 0.2 s and at
 * most every few microseconds, and with 1 at the end. */
mori_status mori_progress(mori_context *ctx, const char *task, double fraction);

/* The threads worth starting for about `flops` of work: 1 if it is small, else ctx->threads.
 * BLAS and LAPACK calls that follow on this thread use that many too. */
int mori_threads_for(const mori_context *ctx, double flops);

#endif
