/* Forked workers that take numbered tasks from one queue, and send back a reply to each.
 *
 * The queue is a pipe, so a free worker takes the next task without waiting for the parent. It
 * reads the number into shared memory, where the parent finds it if the worker dies. */
#ifndef MORI_SWEEP_CREW_H
#define MORI_SWEEP_CREW_H

#include "io/buffer.h"

/* Tasks on offer at one time. So many fit any pipe. */
constexpr int MORI_CREW_QUEUE = 512;

typedef struct mori_crew mori_crew;

/* Runs in a worker, on one thread. The reply has to last until the next call. */
typedef bool mori_crew_work(void *user, int64_t task, const char **reply, size_t *size);

/* Forks the workers; it fills *crew as far as it gets. `output`, unless negative, becomes their
 * standard output. */
mori_status mori_crew_start(mori_context *ctx, int workers, int output, mori_crew_work *work,
                            void *user, mori_crew **crew);
/* Kills the workers. */
void mori_crew_stop(mori_context *ctx, mori_crew *crew);

/* Adds tasks, numbered from 1, to the queue. */
mori_status mori_crew_offer(mori_context *ctx, mori_crew *crew, const int64_t *tasks, size_t count);

/* Waits for replies, at most this long. A worker that has died is replaced. */
mori_status mori_crew_wait(mori_context *ctx, mori_crew *crew, double seconds);

typedef struct mori_reply {
  int64_t task;
  bool crashed; /* then the bytes say how */
  const char *bytes;
  size_t size;
} mori_reply;

/* Hands out a reply that has come, valid until the next wait. A task whose worker died just after
 * replying is reported twice. */
bool mori_crew_take(mori_crew *crew, mori_reply *reply);

#endif
