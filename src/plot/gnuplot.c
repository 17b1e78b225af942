#include "plot/gnuplot.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "core/memory.h"

/* The child's standard input, output and error, in the order of their descriptors. */
enum { STREAMS = 3 };

static mori_status fail_with(mori_context *ctx, int error) {
  if (error == ENOENT) {
    return mori_fail(ctx, MORI_IO,
                     "gnuplot is not on the PATH. Install it (Debian's package is gnuplot-nox).");
  }
  return mori_fail(ctx, MORI_IO, "cannot run gnuplot: %s", strerror(error));
}

static mori_status write_input(mori_context *ctx, int input, const mori_bytes *parts,
                               size_t count) {
  off_t offset = 0;
  for (size_t i = 0; i < count; i++) {
    for (size_t done = 0; done < parts[i].size;) {
      const char *rest = (const char *)parts[i].data + done;
      const ssize_t written = pwrite(input, rest, parts[i].size - done, offset);
      if (written < 0) {
        return fail_with(ctx, errno);
      }
      done += (size_t)written;
      offset += written;
    }
  }
  return MORI_OK;
}

static mori_status start(mori_context *ctx, const int *streams, pid_t *child) {
  char *const arguments[] = {"gnuplot", "--default-settings", nullptr};
  posix_spawn_file_actions_t actions;
  int error = posix_spawn_file_actions_init(&actions);
  if (error) {
    return fail_with(ctx, error);
  }
  for (int i = 0; i < STREAMS && !error; i++) {
    error = posix_spawn_file_actions_adddup2(&actions, streams[i], i);
  }
  if (!error) {
    error = posix_spawnp(child, arguments[0], &actions, nullptr, arguments, environ);
  }
  posix_spawn_file_actions_destroy(&actions);
  return error ? fail_with(ctx, error) : MORI_OK;
}

/* gnuplot's last words are its reason; what comes before them repeats the command. */
static mori_status fail_with_complaint(mori_context *ctx, int errors) {
  char text[256] = "";
  const off_t room = sizeof text - 1;
  const off_t size = lseek(errors, 0, SEEK_END);
  ssize_t length = pread(errors, text, room, size > room ? size - room : 0);
  while (length > 0 && text[length - 1] == '\n') {
    text[--length] = '\0';
  }
  const char *line = strrchr(text, '\n');
  line = line ? line + 1 : text;
  return mori_fail(ctx, MORI_IO, "gnuplot failed: %s",
                   length > 0 ? line + strspn(line, " ") : "it gave no reason");
}

static mori_status await(mori_context *ctx, pid_t child, int errors) {
  const struct timespec pause = {.tv_nsec = 500000};
  int outcome = 0;
  pid_t ended = 0;
  while ((ended = waitpid(child, &outcome, WNOHANG)) == 0) {
    if (mori_cancelled(ctx)) {
      kill(child, SIGKILL);
    }
    nanosleep(&pause, nullptr);
  }
  if (ended < 0) {
    return fail_with(ctx, errno);
  }
  MORI_TRY(mori_poll(ctx));
  return outcome == 0 ? MORI_OK : fail_with_complaint(ctx, errors);
}

static mori_status read_image(mori_context *ctx, const int *streams, void **image, size_t *size) {
  const off_t length = lseek(streams[STDOUT_FILENO], 0, SEEK_END);
  if (length <= 0) {
    return fail_with_complaint(ctx, streams[STDERR_FILENO]);
  }
  *size = (size_t)length;
  *image = mori_alloc(ctx, *size, 1);
  if (!*image) {
    return MORI_NO_MEMORY;
  }
  if (pread(streams[STDOUT_FILENO], *image, *size, 0) != length) {
    mori_free(ctx, *image);
    *image = nullptr;
    return fail_with(ctx, EIO);
  }
  return MORI_OK;
}

static void close_streams(int (*streams)[STREAMS]) {
  for (int i = 0; i < STREAMS && (*streams)[i] >= 0; i++) {
    close((*streams)[i]);
  }
}

mori_status mori_gnuplot(mori_context *ctx, const mori_bytes *parts, size_t count, void **image,
                         size_t *size) {
  if (!(ctx->settings.allow & MORI_ALLOW_PROCESSES)) {
    return mori_fail(ctx, MORI_IO, "this host does not allow Mori to start gnuplot");
  }
  [[gnu::cleanup(close_streams)]] int streams[STREAMS] = {-1, -1, -1};
  for (int i = 0; i < STREAMS; i++) {
    streams[i] = memfd_create("gnuplot", MFD_CLOEXEC);
    if (streams[i] < 0) {
      return fail_with(ctx, errno);
    }
  }
  pid_t child = 0;
  MORI_TRY(write_input(ctx, streams[STDIN_FILENO], parts, count));
  MORI_TRY(start(ctx, streams, &child));
  MORI_TRY(await(ctx, child, streams[STDERR_FILENO]));
  return read_image(ctx, streams, image, size);
}
