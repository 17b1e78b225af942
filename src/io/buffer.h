/* A run of bytes that grows, in Mori's memory. A cleared struct is an empty buffer. */
#ifndef MORI_IO_BUFFER_H
#define MORI_IO_BUFFER_H

#include "core/context.h"

typedef struct mori_buffer {
  char *bytes;
  size_t size, capacity;
} mori_buffer;

/* Makes room for `more` bytes beyond `size`. */
mori_status mori_buffer_reserve(mori_context *ctx, mori_buffer *buffer, size_t more);
mori_status mori_buffer_add(mori_context *ctx, mori_buffer *buffer, const void *bytes, size_t size);
void mori_buffer_release(mori_context *ctx, mori_buffer *buffer);

#endif
