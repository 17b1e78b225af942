#include "io/buffer.h"

#include <string.h>

#include "core/memory.h"

constexpr int FIRST_CAPACITY = 256;

mori_status mori_buffer_reserve(mori_context *ctx, mori_buffer *buffer, size_t more) {
  if (buffer->bytes && more <= buffer->capacity - buffer->size) {
    return MORI_OK;
  }
  MORI_TRY(mori_memory_check(ctx, (double)buffer->size + (double)more, "this"));
  const size_t needed = buffer->size + more + FIRST_CAPACITY;
  const size_t capacity = needed > 2 * buffer->capacity ? needed : 2 * buffer->capacity;
  char *bytes = mori_realloc(ctx, buffer->bytes, capacity, 1);
  if (!bytes) {
    return MORI_NO_MEMORY;
  }
  buffer->bytes = bytes;
  buffer->capacity = capacity;
  return MORI_OK;
}

mori_status mori_buffer_add(mori_context *ctx, mori_buffer *buffer, const void *bytes,
                            size_t size) {
  MORI_TRY(mori_buffer_reserve(ctx, buffer, size));
  if (size > 0) {
    memcpy(buffer->bytes + buffer->size, bytes, size);
    buffer->size += size;
  }
  return MORI_OK;
}

void mori_buffer_release(mori_context *ctx, mori_buffer *buffer) {
  mori_free(ctx, buffer->bytes);
  *buffer = (mori_buffer){0};
}
