#include "sweep/log.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/memory.h"
#include "io/hash.h"

constexpr int SEARCH_BYTES = 4096;

static const char first_line[] = "Mori sweep store 1\n";
static const char marker[4] = {'\x89', 'R', 'E', 'C'};

typedef struct [[gnu::packed]] heading {
  char marker[sizeof marker];
  uint64_t size;
  mori_digest hash;
} heading;

struct mori_log {
  int fd;
  size_t size;   /* of the file */
  size_t cursor; /* how far it has been read */
  size_t end;    /* of the last sound record */
  bool unsynced;
  mori_buffer body;
  char path[PATH_MAX];
};

/* A lock of this kind is not inherited by workers, so it ends with a killed sweep. Where the file
 * system has no locks, the sweep goes on without. */
static mori_status lock(mori_context *ctx, const mori_log *log) {
  const struct flock all = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
  if (fcntl(log->fd, F_SETLK, &all) != 0 && (errno == EACCES || errno == EAGAIN)) {
    return mori_fail(ctx, MORI_IO,
                     "another sweep is using the store '%s'. Wait for it, or name another store.",
                     log->path);
  }
  return MORI_OK;
}

/* A sweep that was killed at its very start leaves less than the first line. */
static mori_status check_first_line(mori_context *ctx, mori_log *log, bool writing) {
  char start[sizeof first_line - 1];
  const size_t size = log->size < sizeof start ? log->size : sizeof start;
  if (!mori_file_read(log->fd, 0, start, size)) {
    return mori_file_fail(ctx, "read", log->path);
  }
  if (memcmp(start, first_line, size) != 0) {
    return mori_fail(ctx, MORI_INVALID,
                     "'%s' is not the store of a sweep by this version of Mori, and is left as it "
                     "is. Name another file.",
                     log->path);
  }
  if (writing && size < sizeof start) {
    if (!mori_file_write(log->fd, 0, first_line, sizeof start)) {
      return mori_file_fail(ctx, "write", log->path);
    }
    mori_file_sync_folder(log->path);
    log->size = sizeof start;
  }
  log->cursor = log->end = sizeof start;
  return MORI_OK;
}

mori_status mori_log_open(mori_context *ctx, const char *path, bool writing, mori_log **log) {
  MORI_TRY(mori_file_allowed(ctx, path));
  mori_log *self = *log = mori_calloc(ctx, 1, sizeof *self);
  if (!self) {
    return MORI_NO_MEMORY;
  }
  snprintf(self->path, sizeof self->path, "%s", path);
  self->fd = open(path, (writing ? O_RDWR | O_CREAT : O_RDONLY) | O_CLOEXEC, 0666);
  if (self->fd < 0) {
    return mori_file_fail(ctx, "open the store", path);
  }
  MORI_TRY(writing ? lock(ctx, self) : MORI_OK);
  struct stat facts;
  if (fstat(self->fd, &facts) != 0 || !S_ISREG(facts.st_mode)) {
    return mori_fail(ctx, MORI_IO, "the store '%s' is not a file", path);
  }
  self->size = (size_t)facts.st_size;
  return check_first_line(ctx, self, writing);
}

void mori_log_close(mori_context *ctx, mori_log *log) {
  if (log->unsynced) {
    fdatasync(log->fd);
  }
  if (log->fd >= 0) {
    close(log->fd);
  }
  mori_buffer_release(ctx, &log->body);
  mori_free(ctx, log);
}

static mori_status fetch(mori_context *ctx, const mori_log *log, size_t offset, void *bytes,
                         size_t size) {
  return mori_file_read(log->fd, offset, bytes, size) ? mori_poll(ctx)
                                                      : mori_file_fail(ctx, "read", log->path);
}

static mori_status read_record(mori_context *ctx, mori_log *log, bool *sound) {
  heading head;
  MORI_TRY(fetch(ctx, log, log->cursor, &head, sizeof head));
  const size_t size = le64toh(head.size), start = log->cursor + sizeof head;
  *sound = memcmp(head.marker, marker, sizeof marker) == 0 && size <= log->size - start;
  if (*sound) {
    log->body.size = 0;
    MORI_TRY(mori_buffer_reserve(ctx, &log->body, size));
    MORI_TRY(fetch(ctx, log, start, log->body.bytes, size));
    log->body.size = size;
    const mori_digest hash = mori_hash(log->body.bytes, size);
    *sound = memcmp(&hash, &head.hash, sizeof hash) == 0;
  }
  return MORI_OK;
}

/* Moves the cursor on to the next marker, or as far as one search reaches. */
static mori_status seek_marker(mori_context *ctx, mori_log *log) {
  char block[SEARCH_BYTES];
  const size_t left = log->size - ++log->cursor, size = left < sizeof block ? left : sizeof block;
  MORI_TRY(fetch(ctx, log, log->cursor, block, size));
  const char *found = memmem(block, size, marker, sizeof marker);
  log->cursor += found ? (size_t)(found - block) : size - sizeof marker;
  return MORI_OK;
}

mori_status mori_log_next(mori_context *ctx, mori_log *log, const mori_buffer **body) {
  *body = nullptr;
  while (log->cursor + sizeof(heading) <= log->size) {
    bool sound = false;
    MORI_TRY(read_record(ctx, log, &sound));
    if (sound) {
      log->end = log->cursor += sizeof(heading) + log->body.size;
      *body = &log->body;
      break;
    }
    MORI_TRY(seek_marker(ctx, log));
  }
  return MORI_OK;
}

mori_status mori_log_add(mori_context *ctx, mori_log *log, const void *body, size_t size) {
  heading head = {.size = htole64(size), .hash = mori_hash(body, size)};
  memcpy(head.marker, marker, sizeof marker);
  const bool torn = log->size > log->end;
  log->size = log->end + sizeof head + size;
  if ((torn && ftruncate(log->fd, (off_t)log->end) != 0) ||
      !mori_file_write(log->fd, log->end, &head, sizeof head) ||
      !mori_file_write(log->fd, log->end + sizeof head, body, size)) {
    return mori_fail(ctx, MORI_IO,
                     "cannot add to the store '%s': %m. The points in it are safe; make room and "
                     "run the sweep again.",
                     log->path);
  }
  log->end = log->cursor = log->size;
  log->unsynced = true;
  return MORI_OK;
}

mori_status mori_log_sync(mori_context *ctx, mori_log *log) {
  if (log->unsynced && fdatasync(log->fd) != 0) {
    return mori_file_fail(ctx, "write", log->path);
  }
  log->unsynced = false;
  return MORI_OK;
}
