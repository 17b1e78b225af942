/* Files that are read at any offset, and files that replace an earlier one whole or not at all. */
#ifndef MORI_IO_FILE_H
#define MORI_IO_FILE_H

#include <limits.h>

#include "io/buffer.h"

/* Fails unless the host allows files. */
mori_status mori_file_allowed(mori_context *ctx, const char *path);

/* Fails with "cannot <action> '<path>': <errno's text>". */
mori_status mori_file_fail(mori_context *ctx, const char *action, const char *path);

/* pread and pwrite of every byte, safe on any thread. False sets errno. */
bool mori_file_read(int fd, size_t offset, void *bytes, size_t size);
bool mori_file_write(int fd, size_t offset, const void *bytes, size_t size);

/* Makes the entry of `path` in its folder survive a loss of power. */
void mori_file_sync_folder(const char *path);

typedef struct mori_input {
  int fd;
  size_t size;
  mori_buffer recoded; /* once it has bytes, they stand in for the file's */
  char path[PATH_MAX];
} mori_input;

mori_status mori_input_open(mori_context *ctx, const char *path, mori_input **input);
void mori_input_close(mori_context *ctx, mori_input *input);

/* Turns the input from an encoding that iconv knows into UTF-8. */
mori_status mori_input_recode(mori_context *ctx, mori_input *input, const char *encoding);

/* Reads a range, on any thread. False sets errno. */
bool mori_input_fetch(const mori_input *input, size_t offset, void *bytes, size_t size);
/* Reads a range, on all threads if it is large. A range past the end is a truncated file. */
mori_status mori_input_read(mori_context *ctx, const mori_input *input, size_t offset, void *bytes,
                            size_t size);
/* Fails if the file ends before `size` bytes from `offset`. */
mori_status mori_input_holds(mori_context *ctx, const mori_input *input, size_t offset,
                             double size);

/* Written aside, under a hidden name in the same folder, until it is committed. */
typedef struct mori_output {
  int fd;
  size_t size; /* the end of what has been written */
  bool committed;
  char path[PATH_MAX], aside[PATH_MAX + 32];
} mori_output;

mori_status mori_output_open(mori_context *ctx, const char *path, mori_output **output);
mori_status mori_output_write(mori_context *ctx, mori_output *output, size_t offset,
                              const void *bytes, size_t size);
/* Syncs the file and renames it over the earlier one. */
mori_status mori_output_commit(mori_context *ctx, mori_output *output);
/* Removes the file unless it was committed. */
void mori_output_close(mori_context *ctx, mori_output *output);

#endif
