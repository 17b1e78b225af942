#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/memory.h"

/* Large transfers go in pieces, between which Ctrl-C is noticed. */
constexpr size_t PIECE = (size_t)4 << 20;

static size_t piece_at(size_t done, size_t size) {
  return size - done < PIECE ? size - done : PIECE;
}

mori_status mori_file_allowed(mori_context *ctx, const char *path) {
  if (!(ctx->settings.allow & MORI_ALLOW_FILES)) {
    return mori_fail(ctx, MORI_IO, "cannot use '%s': the host has not allowed access to files",
                     path);
  }
  return MORI_OK;
}

mori_status mori_file_fail(mori_context *ctx, const char *action, const char *path) {
  return mori_fail(ctx, MORI_IO, "cannot %s '%.700s': %m", action, path);
}

bool mori_file_read(int fd, size_t offset, void *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    const ssize_t got = pread(fd, (char *)bytes + done, size - done, (off_t)(offset + done));
    if (got == 0) {
      errno = ENODATA;
    }
    if (got <= 0 && errno != EINTR) {
      return false;
    }
    done += got > 0 ? (size_t)got : 0;
  }
  return true;
}

bool mori_file_write(int fd, size_t offset, const void *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    const ssize_t put = pwrite(fd, (const char *)bytes + done, size - done, (off_t)(offset + done));
    if (put < 0 && errno != EINTR) {
      return false;
    }
    done += put > 0 ? (size_t)put : 0;
  }
  return true;
}

void mori_file_sync_folder(const char *path) {
  char copy[PATH_MAX];
  snprintf(copy, sizeof copy, "%s", path);
  const int folder = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder >= 0) {
    fsync(folder);
    close(folder);
  }
}

static mori_status check_regular(mori_context *ctx, const char *path, const struct stat *facts) {
  if (!S_ISREG(facts->st_mode)) {
    return mori_fail(ctx, MORI_IO, "'%s' is a %s, not a file", path,
                     S_ISDIR(facts->st_mode) ? "folder" : "device or pipe");
  }
  return MORI_OK;
}

mori_status mori_input_open(mori_context *ctx, const char *path, mori_input **input) {
  MORI_TRY(mori_file_allowed(ctx, path));
  mori_input *self = mori_calloc(ctx, 1, sizeof *self);
  if (!self) {
    return MORI_NO_MEMORY;
  }
  snprintf(self->path, sizeof self->path, "%s", path);
  self->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  struct stat facts = {0};
  const mori_status status = self->fd < 0 || fstat(self->fd, &facts) != 0
                                 ? mori_file_fail(ctx, "open", path)
                                 : check_regular(ctx, path, &facts);
  if (status != MORI_OK) {
    mori_input_close(ctx, self);
    return status;
  }
  self->size = (size_t)facts.st_size;
  *input = self;
  return MORI_OK;
}

void mori_input_close(mori_context *ctx, mori_input *input) {
  if (input->fd >= 0) {
    close(input->fd);
  }
  mori_buffer_release(ctx, &input->recoded);
  mori_free(ctx, input);
}

mori_status mori_input_recode(mori_context *ctx, mori_input *input, const char *encoding) {
  MORI_POOL(pool, ctx);
  size_t left = input->size, room = 3 * input->size;
  char *from = mori_take_raw(&pool, left, 1);
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  MORI_TRY(mori_input_read(ctx, input, 0, from, left));
  MORI_TRY(mori_buffer_reserve(ctx, &input->recoded, room));
  iconv_t converter = iconv_open("UTF-8", encoding);
  if ((intptr_t)converter == -1) {
    return mori_fail(ctx, MORI_INVALID, "unknown encoding '%s'; `iconv -l` lists them", encoding);
  }
  char *to = input->recoded.bytes;
  iconv(converter, &from, &left, &to, &room);
  iconv_close(converter);
  const size_t stop = input->size - left;
  input->size = (size_t)(to - input->recoded.bytes);
  if (left > 0) {
    return mori_fail(ctx, MORI_INVALID, "%s: byte %zu is not %s text", input->path, stop + 1,
                     encoding);
  }
  return MORI_OK;
}

bool mori_input_fetch(const mori_input *input, size_t offset, void *bytes, size_t size) {
  if (input->recoded.bytes) {
    memcpy(bytes, input->recoded.bytes + offset, size);
    return true;
  }
  return mori_file_read(input->fd, offset, bytes, size);
}

mori_status mori_input_holds(mori_context *ctx, const mori_input *input, size_t offset,
                             double size) {
  if (offset > input->size || size > (double)(input->size - offset)) {
    return mori_fail(ctx, MORI_INVALID, "%s: the file is truncated: it has %zu bytes of %.0f",
                     input->path, input->size, (double)offset + size);
  }
  return MORI_OK;
}

mori_status mori_input_read(mori_context *ctx, const mori_input *input, size_t offset, void *bytes,
                            size_t size) {
  MORI_TRY(mori_input_holds(ctx, input, offset, (double)size));
  int error = 0;
#pragma omp parallel for num_threads(ctx->threads) if (size > PIECE) reduction(max : error)
  for (size_t done = 0; done < size; done += PIECE) {
    if (!mori_cancelled(ctx) &&
        !mori_input_fetch(input, offset + done, (char *)bytes + done, piece_at(done, size))) {
      error = errno;
    }
  }
  errno = error;
  return error ? mori_file_fail(ctx, "read", input->path) : mori_poll(ctx);
}

/* The new file takes the place of the one that a link points to, and keeps its permissions. */
static mori_status create_aside(mori_context *ctx, const char *path, mori_output *output) {
  struct stat earlier;
  const bool replaces = stat(path, &earlier) == 0;
  if (replaces) {
    MORI_TRY(check_regular(ctx, path, &earlier));
  }
  if (replaces ? access(path, W_OK) != 0 || !realpath(path, output->path) : errno != ENOENT) {
    return mori_file_fail(ctx, "write", path);
  }
  if (!replaces) {
    snprintf(output->path, sizeof output->path, "%s", path);
  }
  uint32_t tag;
  if (getentropy(&tag, sizeof tag) != 0) {
    return mori_file_fail(ctx, "write", path);
  }
  const char *slash = strrchr(output->path, '/');
  const int folder = slash ? (int)(slash + 1 - output->path) : 0;
  snprintf(output->aside, sizeof output->aside, "%.*s.mori-%08x.part", folder, output->path, tag);
  output->fd = open(output->aside, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, replaces ? 0600 : 0666);
  if (output->fd < 0) {
    return errno == ENOENT
               ? mori_fail(ctx, MORI_IO, "cannot write '%s': its folder does not exist", path)
               : mori_file_fail(ctx, "write", path);
  }
  if (replaces) {
    fchmod(output->fd, earlier.st_mode & 0777);
  }
  return MORI_OK;
}

mori_status mori_output_open(mori_context *ctx, const char *path, mori_output **output) {
  MORI_TRY(mori_file_allowed(ctx, path));
  mori_output *self = mori_calloc(ctx, 1, sizeof *self);
  if (!self) {
    return MORI_NO_MEMORY;
  }
  const mori_status status = create_aside(ctx, path, self);
  if (status != MORI_OK) {
    mori_free(ctx, self);
    return status;
  }
  *output = self;
  return MORI_OK;
}

mori_status mori_output_write(mori_context *ctx, mori_output *output, size_t offset,
                              const void *bytes, size_t size) {
  for (size_t done = 0; done < size; done += PIECE) {
    const size_t piece = piece_at(done, size);
    if (!mori_file_write(output->fd, offset + done, (const char *)bytes + done, piece)) {
      return mori_file_fail(ctx, "write", output->path);
    }
    if (size > PIECE) { /* the disk works while the next piece is copied */
      sync_file_range(output->fd, (off_t)(offset + done), (off_t)piece, SYNC_FILE_RANGE_WRITE);
    }
    MORI_TRY(mori_poll(ctx));
  }
  output->size = offset + size > output->size ? offset + size : output->size;
  return MORI_OK;
}

mori_status mori_output_commit(mori_context *ctx, mori_output *output) {
  if (fsync(output->fd) != 0 || rename(output->aside, output->path) != 0) {
    return mori_file_fail(ctx, "write", output->path);
  }
  output->committed = true;
  mori_file_sync_folder(output->path);
  return MORI_OK;
}

void mori_output_close(mori_context *ctx, mori_output *output) {
  close(output->fd);
  if (!output->committed) {
    unlink(output->aside);
  }
  mori_free(ctx, output);
}
