/* Elementwise operations on broadcast arrays. */
#ifndef MORI_CORE_MAP_H
#define MORI_CORE_MAP_H

#include "core/dispatch.h"
#include "mori/array.h"

constexpr int MORI_MAX_INPUTS = 3;

/* An operation on n dense elements of each input, all of one type. */
typedef struct mori_loop {
  void (*run)(size_t n, const void *const *in, void *out);
  mori_type result;
} mori_loop;

typedef struct mori_operation {
  const char *name;
  int inputs;
  int cost;        /* of one element, roughly, in additions */
  mori_loop on[3]; /* by the type of the inputs; `run` is nullptr where it has no meaning */
} mori_operation;

typedef struct mori_map_kernels {
  const mori_operation *operations; /* ends with a nullptr name; the first is "copy" */
} mori_map_kernels;

MORI_SIMD_DECLARE(mori_map_kernels);

/* The type and shape of operation(in...), as a dense array with no data yet. */
mori_status mori_map_result(mori_context *ctx, const mori_operation *operation,
                            const mori_array *const *in, mori_array *out);

/* out = operation(in...). `out` has that type and shape, and overlaps no input. */
mori_status mori_map(mori_context *ctx, const mori_operation *operation,
                     const mori_array *const *in, const mori_array *out);

/* A shape as text, "2 x 3", for messages. */
typedef struct mori_shape_text {
  char text[MORI_MAX_RANK * 24];
} mori_shape_text;

mori_shape_text mori_describe_shape(const mori_array *array);

#endif
