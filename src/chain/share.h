/* Independent tasks on all threads, with reports of progress between batches. */
#ifndef MORI_CHAIN_SHARE_H
#define MORI_CHAIN_SHARE_H

#include <math.h>

#include "core/context.h"

/* Updates of a site that a thread makes between two reports of progress. */
constexpr double MORI_BATCH_WORK = 1e8;

/* More updates than this would take days. */
constexpr double MORI_MOST_WORK = 1e15;

static inline mori_status mori_work_check(mori_context *ctx, double updates) {
  return updates <= MORI_MOST_WORK
             ? MORI_OK
             : mori_fail(ctx, MORI_INVALID,
                         "the run is as long as %.2g updates of a site, and the limit is %.0g. "
                         "Shorten it, or use fewer replicas.",
                         updates, MORI_MOST_WORK);
}

/* Calls `task` for 0 to count - 1; each call takes about as long as `cost` updates of a site. */
static inline mori_status mori_share(mori_context *ctx, const char *name,
                                     void (*task)(void *work, size_t index), void *work,
                                     size_t count, double cost) {
  const int threads = count > 1 ? mori_threads_for(ctx, cost * (double)count) : 1;
  const size_t batch = (size_t)threads * (size_t)ceil(MORI_BATCH_WORK / cost);
  for (size_t from = 0; from < count; from += batch) {
    const size_t to = from + batch < count ? from + batch : count;
#pragma omp parallel for schedule(guided) num_threads(threads)
    for (size_t i = from; i < to; i++) {
      task(work, i);
    }
    MORI_TRY(mori_progress(ctx, name, (double)to / (double)count));
  }
  return MORI_OK;
}

#endif
