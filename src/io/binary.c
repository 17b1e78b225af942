#include "io/binary.h"

#include <errno.h>
#include <math.h>
#include <omp.h>
#include <string.h>

#include "core/memory.h"

constexpr size_t BLOCK = (size_t)1 << 18;

typedef void widen(const char *from, size_t stride, size_t n, double *to, size_t step);

static double from_half(uint16_t bits) {
  const int exponent = bits >> 10 & 31, fraction = bits & 1023;
  const double size = exponent == 31  ? (fraction ? NAN : INFINITY)
                      : exponent == 0 ? fraction * 0x1p-24
                                      : (fraction + 1024) * 0x1p-25 * (1 << exponent);
  return bits >> 15 ? -size : size;
}

#define WIDEN(name, type, convert)                                                                 \
  static void name(const char *from, size_t stride, size_t n, double *to, size_t step) {           \
    for (size_t i = 0; i < n; i++) {                                                               \
      type value;                                                                                  \
      memcpy(&value, from + i * stride, sizeof value);                                             \
      to[i * step] = convert(value);                                                               \
    }                                                                                              \
  }

WIDEN(widen_i1, int8_t, (double))
WIDEN(widen_i2, int16_t, (double))
WIDEN(widen_i4, int32_t, (double))
WIDEN(widen_i8, int64_t, (double))
WIDEN(widen_u1, uint8_t, (double))
WIDEN(widen_u2, uint16_t, (double))
WIDEN(widen_u4, uint32_t, (double))
WIDEN(widen_u8, uint64_t, (double))
WIDEN(widen_f2, uint16_t, from_half)
WIDEN(widen_f4, float, (double))
WIDEN(widen_f8, double, (double))
WIDEN(widen_long, long double, (double))

static const struct {
  char kind;
  size_t size;
  widen *convert;
} widenings[] = {
    {'i', 1, widen_i1}, {'i', 2, widen_i2}, {'i', 4, widen_i4},
    {'i', 8, widen_i8}, {'u', 1, widen_u1}, {'u', 2, widen_u2},
    {'u', 4, widen_u4}, {'u', 8, widen_u8}, {'f', 2, widen_f2},
    {'f', 4, widen_f4}, {'f', 8, widen_f8}, {'f', sizeof(long double), widen_long},
};

/* A complex number is two real parts. */
static size_t parts_of(const mori_binary *layout) { return layout->kind == 'c' ? 2 : 1; }

static widen *widening_of(const mori_binary *layout) {
  const int kind = layout->kind == 'c' ? 'f' : layout->kind;
  for (size_t i = 0; i < sizeof widenings / sizeof *widenings; i++) {
    if (widenings[i].kind == kind && widenings[i].size * parts_of(layout) == layout->size) {
      return widenings[i].convert;
    }
  }
  return nullptr;
}

mori_status mori_binary_check(mori_context *ctx, const mori_input *input, const mori_binary *layout,
                              double count, mori_type *type) {
  const bool boolean = layout->kind == 'b' && layout->size == 1;
  if ((!boolean && !widening_of(layout)) || layout->stride < layout->size) {
    return mori_fail(ctx, MORI_INVALID, "%s: its elements, of type '%c%zu', are not numbers",
                     input->path, layout->kind, layout->size);
  }
  *type = boolean ? MORI_BOOLEAN : layout->kind == 'c' ? MORI_COMPLEX : MORI_REAL;
  const double span = (count - 1) * (double)layout->stride + (double)layout->size;
  return count > 0 ? mori_input_holds(ctx, input, layout->offset, span) : MORI_OK;
}

static void reverse_each(char *bytes, size_t stride, size_t n, size_t size) {
  for (size_t i = 0; i < n; i++, bytes += stride) {
    for (size_t low = 0, high = size - 1; low < high; low++, high--) {
      const char kept = bytes[low];
      bytes[low] = bytes[high];
      bytes[high] = kept;
    }
  }
}

static void convert_block(const mori_binary *layout, char *block, size_t n, void *to) {
  if (layout->kind == 'b') {
    for (size_t i = 0; i < n; i++) {
      ((uint8_t *)to)[i] = block[i * layout->stride] != 0;
    }
    return;
  }
  const size_t parts = parts_of(layout), size = layout->size / parts;
  for (size_t part = 0; part < parts; part++) {
    if (layout->swapped) {
      reverse_each(block + part * size, layout->stride, n, size);
    }
    widening_of(layout)(block + part * size, layout->stride, n, (double *)to + part, parts);
  }
}

mori_status mori_binary_read(mori_context *ctx, const mori_input *input, const mori_binary *layout,
                             const mori_array *array) {
  const size_t count = mori_array_size(array), width = mori_type_size(array->type);
  const bool real = layout->kind == 'f' || layout->kind == 'c';
  if (real && !layout->swapped && layout->size == width && layout->stride == width) {
    return mori_input_read(ctx, input, layout->offset, array->data, count * width);
  }
  const size_t each = layout->stride < BLOCK ? BLOCK / layout->stride : 1;
  const int threads = count > each ? ctx->threads : 1;
  MORI_POOL(pool, ctx);
  char *blocks = mori_take_raw(&pool, (size_t)threads, BLOCK);
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  int error = 0;
#pragma omp parallel for num_threads(threads) reduction(max : error)
  for (size_t first = 0; first < count; first += each) {
    char *block = blocks + (size_t)omp_get_thread_num() * BLOCK;
    const size_t n = count - first < each ? count - first : each;
    if (mori_cancelled(ctx)) {
      continue;
    }
    if (mori_input_fetch(input, layout->offset + first * layout->stride, block,
                         (n - 1) * layout->stride + layout->size)) {
      convert_block(layout, block, n, (char *)array->data + first * width);
    } else {
      error = errno;
    }
  }
  errno = error;
  return error ? mori_file_fail(ctx, "read", input->path) : mori_poll(ctx);
}
