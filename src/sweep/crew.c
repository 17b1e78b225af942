#include "sweep/crew.h"

#include <errno.h>
#include <fcntl.h>
#include <omp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/memory.h"

constexpr size_t READ_BYTES = (size_t)1 << 16;
constexpr int GATHER_MICROSECONDS = 50;
/* Deaths between tasks, after which replacing workers is given up. */
constexpr int MOST_IDLE_DEATHS = 100;

typedef struct frame {
  int64_t task;
  uint64_t size : 63, crashed : 1;
} frame;

typedef struct worker {
  pid_t pid;
  mori_buffer inbox; /* frames, each followed by its reply */
  size_t taken;      /* bytes of it that have been handed out */
} worker;

struct mori_crew {
  mori_pool pool;
  pid_t parent;
  int size, output, queue[2], idle_deaths;
  size_t received; /* bytes, in the latest wait */
  mori_crew_work *work;
  void *user;
  int64_t *current; /* shared: each worker's task, or 0 */
  worker *workers;
  struct pollfd *pipes;
};

static mori_status system_failure(mori_context *ctx, const char *action) {
  return mori_fail(ctx, MORI_IO, "cannot %s: %m. Lower workers.", action);
}

static bool send_reply(int pipe, frame head, const char *bytes) {
  struct iovec parts[] = {{&head, sizeof head}, {(void *)bytes, head.size}};
  while (parts[0].iov_len + parts[1].iov_len > 0) {
    ssize_t sent = writev(pipe, parts, 2);
    if (sent < 0 && errno != EINTR) {
      return false;
    }
    for (int i = 0; i < 2 && sent > 0; i++) {
      const size_t part = (size_t)sent < parts[i].iov_len ? (size_t)sent : parts[i].iov_len;
      parts[i] = (struct iovec){(char *)parts[i].iov_base + part, parts[i].iov_len - part};
      sent -= (ssize_t)part;
    }
  }
  return true;
}

/* A worker dies with its parent, works on one thread, draws no progress, and is no rank. */
static void become_worker(mori_context *ctx, const mori_crew *crew) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != crew->parent) {
    _exit(EXIT_FAILURE);
  }
  if (signal(SIGINT, SIG_DFL) == SIG_IGN) {
    signal(SIGINT, SIG_IGN);
  }
  close(crew->queue[1]);
  if (crew->output >= 0) {
    dup2(crew->output, STDOUT_FILENO);
  }
  setenv("MORI_MPI", "off", true);
  omp_set_num_threads(ctx->threads = 1);
  ctx->settings.progress = nullptr;
}

[[noreturn]] static void serve(const mori_crew *crew, int64_t *task, int pipe) {
  for (;;) {
    *task = 0;
    const ssize_t got = read(crew->queue[0], task, sizeof *task);
    if (got < 0 && errno == EINTR) {
      continue;
    }
    const char *reply;
    size_t size;
    const bool worked = got == sizeof *task && crew->work(crew->user, *task, &reply, &size);
    fflush(nullptr);
    if (!worked || !send_reply(pipe, (frame){.task = *task, .size = size}, reply)) {
      _exit(EXIT_FAILURE);
    }
  }
}

/* Buffered output would be written twice, and libgomp hangs in a child of running threads. */
static mori_status hire(mori_context *ctx, mori_crew *crew, int index) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) {
    return system_failure(ctx, "make a pipe");
  }
  crew->pipes[index] = (struct pollfd){.fd = ends[0], .events = POLLIN};
  crew->current[index] = 0;
  fflush(nullptr);
  omp_pause_resource_all(omp_pause_hard);
  const pid_t pid = crew->workers[index].pid = fork();
  if (pid == 0) {
    become_worker(ctx, crew);
    serve(crew, &crew->current[index], ends[1]);
  }
  const mori_status status = pid < 0 ? system_failure(ctx, "start a worker") : MORI_OK;
  close(ends[1]);
  return status;
}

mori_status mori_crew_start(mori_context *ctx, int workers, int output, mori_crew_work *work,
                            void *user, mori_crew **crew) {
  if (!(ctx->settings.allow & MORI_ALLOW_FORK)) {
    return mori_fail(ctx, MORI_IO, "the host has not allowed forking");
  }
  mori_crew *self = *crew = mori_alloc(ctx, 1, sizeof *self);
  if (!self) {
    return MORI_NO_MEMORY;
  }
  *self = (mori_crew){.pool = {.ctx = ctx},
                      .parent = getpid(),
                      .output = output,
                      .queue = {-1, -1},
                      .work = work,
                      .user = user};
  self->workers = mori_take(&self->pool, (size_t)workers, sizeof *self->workers);
  self->pipes = mori_take(&self->pool, (size_t)workers, sizeof *self->pipes);
  if (self->pool.failed) {
    return MORI_NO_MEMORY;
  }
  void *shared = mmap(nullptr, (size_t)workers * sizeof *self->current, PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) {
    return system_failure(ctx, "share memory");
  }
  self->current = shared;
  for (; self->size < workers; self->size++) {
    self->pipes[self->size].fd = -1;
  }
  if (pipe2(self->queue, O_CLOEXEC) != 0) {
    return system_failure(ctx, "make a pipe");
  }
  for (int i = 0; i < workers; i++) {
    MORI_TRY(hire(ctx, self, i));
  }
  return MORI_OK;
}

static void close_if_open(int *fd) {
  if (*fd >= 0) {
    close(*fd);
  }
  *fd = -1;
}

/* Returns the worker's status. A worker's own copy of the crew leaves the others alone. */
static int dismiss(mori_crew *crew, int index) {
  const pid_t pid = crew->workers[index].pid;
  int status = 0;
  if (pid > 0 && getpid() == crew->parent) {
    kill(pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
  }
  crew->workers[index].pid = 0;
  close_if_open(&crew->pipes[index].fd);
  return status;
}

void mori_crew_stop(mori_context *ctx, mori_crew *crew) {
  for (int i = 0; i < crew->size; i++) {
    dismiss(crew, i);
    mori_buffer_release(ctx, &crew->workers[i].inbox);
  }
  close_if_open(&crew->queue[0]);
  close_if_open(&crew->queue[1]);
  if (crew->current) {
    munmap(crew->current, (size_t)crew->size * sizeof *crew->current);
  }
  mori_pool_release(&crew->pool);
  mori_free(ctx, crew);
}

mori_status mori_crew_offer(mori_context *ctx, mori_crew *crew, const int64_t *tasks,
                            size_t count) {
  if (TEMP_FAILURE_RETRY(write(crew->queue[1], tasks, count * sizeof *tasks)) < 0) {
    return system_failure(ctx, "reach the workers");
  }
  return MORI_OK;
}

/* Whether a whole frame starts at this offset of the inbox. */
static bool frame_at(const mori_buffer *inbox, size_t offset, frame *head) {
  if (inbox->size - offset < sizeof *head) {
    return false;
  }
  memcpy(head, inbox->bytes + offset, sizeof *head);
  return inbox->size - offset - sizeof *head >= head->size;
}

/* Puts the news of a death in the place of any half-sent reply. */
static mori_status report_death(mori_context *ctx, worker *dead, int64_t task, int status) {
  frame head;
  size_t whole = 0;
  while (frame_at(&dead->inbox, whole, &head)) {
    whole += sizeof head + head.size;
  }
  dead->inbox.size = whole;
  char how[128];
  if (WIFSIGNALED(status)) {
    snprintf(how, sizeof how, "its worker died of signal %d (%s)%s", WTERMSIG(status),
             strsignal(WTERMSIG(status)),
             WTERMSIG(status) == SIGKILL ? ", as when memory runs out" : "");
  } else {
    snprintf(how, sizeof how, "its worker exited with status %d", WEXITSTATUS(status));
  }
  head = (frame){.task = task, .size = strlen(how), .crashed = true};
  MORI_TRY(mori_buffer_add(ctx, &dead->inbox, &head, sizeof head));
  return mori_buffer_add(ctx, &dead->inbox, how, head.size);
}

static mori_status replace(mori_context *ctx, mori_crew *crew, int index) {
  const int status = dismiss(crew, index);
  MORI_TRY(mori_poll(ctx)); /* Ctrl-C reaches the workers too */
  if (crew->current[index] != 0) {
    MORI_TRY(report_death(ctx, &crew->workers[index], crew->current[index], status));
  } else if (++crew->idle_deaths > MOST_IDLE_DEATHS) {
    return mori_fail(ctx, MORI_IO, "the workers keep dying before they start on a point");
  }
  return hire(ctx, crew, index);
}

static mori_status receive(mori_context *ctx, mori_crew *crew, int index) {
  worker *from = &crew->workers[index];
  mori_buffer *inbox = &from->inbox;
  if (from->taken > 0) {
    inbox->size -= from->taken;
    memmove(inbox->bytes, inbox->bytes + from->taken, inbox->size);
    from->taken = 0;
  }
  MORI_TRY(mori_buffer_reserve(ctx, inbox, READ_BYTES));
  const ssize_t got = TEMP_FAILURE_RETRY(
      read(crew->pipes[index].fd, inbox->bytes + inbox->size, inbox->capacity - inbox->size));
  if (got <= 0) {
    return replace(ctx, crew, index);
  }
  inbox->size += (size_t)got;
  crew->received += (size_t)got;
  return MORI_OK;
}

/* Waking the parent costs a worker more than a cheap point does. So while replies are small and the
 * queue is long, they are left to gather. */
static void let_replies_gather(mori_crew *crew) {
  int queued = 0;
  if (crew->received > 0 && crew->received < READ_BYTES / 8 &&
      ioctl(crew->queue[0], FIONREAD, &queued) == 0 &&
      (size_t)queued > MORI_CREW_QUEUE / 4 * sizeof(int64_t)) {
    usleep(GATHER_MICROSECONDS);
  }
  crew->received = 0;
}

mori_status mori_crew_wait(mori_context *ctx, mori_crew *crew, double seconds) {
  let_replies_gather(crew);
  const struct timespec limit = {(time_t)seconds, (long)(1e9 * seconds) % 1000000000};
  const int ready = ppoll(crew->pipes, (nfds_t)crew->size, &limit, nullptr);
  for (int i = 0; ready > 0 && i < crew->size; i++) {
    if (crew->pipes[i].revents) {
      MORI_TRY(receive(ctx, crew, i));
    }
  }
  return mori_poll(ctx);
}

bool mori_crew_take(mori_crew *crew, mori_reply *reply) {
  for (int i = 0; i < crew->size; i++) {
    worker *from = &crew->workers[i];
    frame head;
    if (frame_at(&from->inbox, from->taken, &head)) {
      *reply = (mori_reply){head.task, head.crashed, from->inbox.bytes + from->taken + sizeof head,
                            head.size};
      from->taken += sizeof head + head.size;
      return true;
    }
  }
  return false;
}
