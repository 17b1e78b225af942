/* A strided view of real, complex or boolean elements. It does not own them. */
#ifndef MORI_ARRAY_H
#define MORI_ARRAY_H

#include "mori/core.h"

constexpr int MORI_MAX_RANK = 8;

/* In order of width: a type converts without loss to any later one. */
typedef enum mori_type {
  MORI_BOOLEAN, /* uint8_t, 0 or 1 */
  MORI_REAL,    /* double */
  MORI_COMPLEX, /* mori_complex */
} mori_type;

typedef struct mori_array {
  void *data;
  mori_type type;
  int rank;
  size_t shape[MORI_MAX_RANK];
  ptrdiff_t stride[MORI_MAX_RANK]; /* in bytes */
} mori_array;

/* The dense view of `data`, with the last index varying fastest. */
mori_array mori_array_view(void *data, mori_type type, int rank, const size_t *shape);

size_t mori_type_size(mori_type type);
size_t mori_array_size(const mori_array *array);
bool mori_array_is_dense(const mori_array *array);

/* Copies `from`, broadcast and widened, into `to`. They may overlap. */
mori_status mori_array_copy(mori_context *ctx, const mori_array *to, const mori_array *from);

#endif
