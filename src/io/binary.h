/* Numbers as NumPy lays them out in a file, widened to an array's elements. */
#ifndef MORI_IO_BINARY_H
#define MORI_IO_BINARY_H

#include "io/file.h"
#include "mori/array.h"

typedef struct mori_binary {
  char kind;     /* NumPy's letter: b, i, u, f or c */
  size_t size;   /* bytes in a number */
  bool swapped;  /* whether their order is the reverse of this machine's */
  size_t offset; /* of the first number */
  size_t stride; /* from one number to the next */
} mori_binary;

/* Checks that the input holds `count` such numbers, and gives the type that they widen to. */
mori_status mori_binary_check(mori_context *ctx, const mori_input *input, const mori_binary *layout,
                              double count, mori_type *type);

/* Fills a dense array of that type. */
mori_status mori_binary_read(mori_context *ctx, const mori_input *input, const mori_binary *layout,
                             const mori_array *array);

#endif
