#include "core/map.h"

#include <stdio.h>
#include <string.h>

#include "core/memory.h"

/* Elements handed to a loop at a time: a chunk of each operand stays in the first cache. */
constexpr int CHUNK = 512;
/* Elements that a thread takes at a time. */
#define PIECE ((size_t)32 * CHUNK)
#define OPERANDS (MORI_MAX_INPUTS + 1)

/* The output (first) and the inputs on one shape, with as few axes as their strides allow. */
typedef struct walk {
  mori_loop loop;
  int operands, rank;
  size_t shape[MORI_MAX_RANK];
  struct operand {
    char *data;
    mori_type type, wanted;
    ptrdiff_t stride[MORI_MAX_RANK];
  } operand[OPERANDS];
} walk;

mori_shape_text mori_describe_shape(const mori_array *array) {
  mori_shape_text shape = {"a number"};
  for (int axis = 0, at = 0; axis < array->rank; axis++) {
    at += snprintf(shape.text + at, sizeof shape.text - (size_t)at, "%s%zu", axis ? " x " : "",
                   array->shape[axis]);
  }
  return shape;
}

/* The extent of `array` along the axis that is `back` from the last. */
static size_t extent_from_end(const mori_array *array, int back) {
  return back < array->rank ? array->shape[array->rank - 1 - back] : 1;
}

static bool broadcasts_to(const mori_array *array, const mori_array *target) {
  for (int back = 0; back < array->rank; back++) {
    const size_t extent = extent_from_end(array, back);
    if (extent != 1 && extent != extent_from_end(target, back)) {
      return false;
    }
  }
  return true;
}

/* The narrowest type that holds every input and has a loop; complex if there is none. */
static mori_type working_type(const mori_operation *operation, const mori_array *const *in) {
  mori_type type = MORI_BOOLEAN;
  for (int i = 0; i < operation->inputs; i++) {
    type = in[i]->type > type ? in[i]->type : type;
  }
  if (type == MORI_BOOLEAN && operation->on[MORI_BOOLEAN].run) {
    return MORI_BOOLEAN;
  }
  return type != MORI_COMPLEX && operation->on[MORI_REAL].run ? MORI_REAL : MORI_COMPLEX;
}

mori_status mori_map_result(mori_context *ctx, const mori_operation *operation,
                            const mori_array *const *in, mori_array *out) {
  const mori_type type = working_type(operation, in);
  if (!operation->on[type].run) {
    return mori_fail(ctx, MORI_INVALID, "'%s' takes %s", operation->name,
                     operation->on[MORI_REAL].run
                         ? "real values, not complex ones; use mori.real or mori.abs first"
                         : "masks, not numbers; make one with a:lt, a:gt or a:eq");
  }
  int rank = 0;
  for (int i = 0; i < operation->inputs; i++) {
    rank = in[i]->rank > rank ? in[i]->rank : rank;
  }
  size_t shape[MORI_MAX_RANK];
  for (int back = 0; back < rank; back++) {
    size_t extent = 1;
    for (int i = 0; i < operation->inputs && extent == 1; i++) {
      extent = extent_from_end(in[i], back);
    }
    shape[rank - 1 - back] = extent;
  }
  *out = mori_array_view(nullptr, operation->on[type].result, rank, shape);
  for (int i = 1; i < operation->inputs; i++) {
    if (!broadcasts_to(in[i], out)) {
      return mori_fail(ctx, MORI_INVALID,
                       "shapes %s and %s do not match: counted from the last, each pair of extents "
                       "must be equal, or one of them 1",
                       mori_describe_shape(in[i - 1]->rank ? in[i - 1] : in[0]).text,
                       mori_describe_shape(in[i]).text);
    }
  }
  return MORI_OK;
}

static ptrdiff_t stride_from_end(const mori_array *array, int back) {
  return extent_from_end(array, back) == 1 ? 0 : array->stride[array->rank - 1 - back];
}

/* Adds an axis to the walk, whose own axes run from the fastest. */
static void add_axis(walk *w, const mori_array *const *arrays, int back) {
  const size_t extent = extent_from_end(arrays[0], back);
  const int last = w->rank - 1;
  bool continues = true;
  for (int i = 0; i < w->operands; i++) {
    const ptrdiff_t span = w->operand[i].stride[last] * (ptrdiff_t)w->shape[last];
    continues = continues && stride_from_end(arrays[i], back) == span;
  }
  if (extent == 1 || (continues && w->shape[last] != 1)) {
    w->shape[last] *= extent;
    return;
  }
  const int axis = w->shape[last] == 1 ? last : w->rank++;
  w->shape[axis] = extent;
  for (int i = 0; i < w->operands; i++) {
    w->operand[i].stride[axis] = stride_from_end(arrays[i], back);
  }
}

#define MOVE(to_type, to_step, from_type, from_step)                                               \
  for (size_t i = 0; i < n; i++) {                                                                 \
    *(to_type *)(to + (ptrdiff_t)i * (to_step)) =                                                  \
        *(const from_type *)(from + (ptrdiff_t)i * (from_step));                                   \
  }

/* Copies n strided elements, widening them. */
static void move(size_t n, char *to, mori_type to_type, ptrdiff_t to_step, const char *from,
                 mori_type from_type, ptrdiff_t from_step) {
  if (to_type == MORI_BOOLEAN) {
    MOVE(uint8_t, to_step, uint8_t, from_step)
  } else if (to_type == MORI_REAL && from_type == MORI_REAL) {
    MOVE(double, to_step, double, from_step)
  } else if (to_type == MORI_REAL) {
    MOVE(double, to_step, uint8_t, from_step)
  } else if (from_type == MORI_COMPLEX) {
    MOVE(mori_complex, to_step, mori_complex, from_step)
  } else if (from_type == MORI_REAL) {
    MOVE(mori_complex, to_step, double, from_step)
  } else {
    MOVE(mori_complex, to_step, uint8_t, from_step)
  }
}

/* A dense copy of an operand's chunk, where the operand itself is not dense. */
typedef struct buffer {
  alignas(64) mori_complex element[CHUNK];
  const char *source;
  size_t filled;
} buffer;

static bool is_direct(const struct operand *operand, size_t n) {
  return operand->type == operand->wanted &&
         (n == 1 || operand->stride[0] == (ptrdiff_t)mori_type_size(operand->type));
}

static const void *dense_chunk(const struct operand *operand, const char *at, size_t n,
                               buffer *copy) {
  if (is_direct(operand, n)) {
    return at;
  }
  if (copy->source != at || copy->filled < n) { /* a broadcast operand is copied once */
    move(n, (char *)copy->element, operand->wanted, (ptrdiff_t)mori_type_size(operand->wanted), at,
         operand->type, operand->stride[0]);
    copy->source = at;
    copy->filled = n;
  }
  return copy->element;
}

static void run_chunk(const walk *w, char *const *at, size_t n, buffer *buffers) {
  const struct operand *out = &w->operand[0];
  const void *in[MORI_MAX_INPUTS];
  for (int i = 1; i < w->operands; i++) {
    in[i - 1] = dense_chunk(&w->operand[i], at[i], n, &buffers[i]);
  }
  if (is_direct(out, n)) {
    w->loop.run(n, in, at[0]);
    return;
  }
  w->loop.run(n, in, buffers[0].element);
  move(n, at[0], out->type, out->stride[0], (const char *)buffers[0].element, out->wanted,
       (ptrdiff_t)mori_type_size(out->wanted));
}

/* Runs over `count` elements of the output, from the one at `first`. */
static void run_range(const walk *w, size_t first, size_t count) {
  buffer buffers[OPERANDS];
  size_t index[MORI_MAX_RANK] = {0};
  for (int axis = 0; axis < w->rank && first > 0; axis++) {
    index[axis] = first % w->shape[axis];
    first /= w->shape[axis];
  }
  for (int i = 0; i < OPERANDS; i++) {
    buffers[i].source = nullptr;
    buffers[i].filled = 0;
  }
  while (count > 0) {
    size_t n = w->shape[0] - index[0];
    n = n < count ? n : count;
    n = n < CHUNK ? n : CHUNK;
    char *at[OPERANDS] = {0};
    for (int i = 0; i < w->operands; i++) {
      at[i] = w->operand[i].data;
      for (int axis = 0; axis < w->rank; axis++) {
        at[i] += (ptrdiff_t)index[axis] * w->operand[i].stride[axis];
      }
    }
    run_chunk(w, at, n, buffers);
    count -= n;
    index[0] += n;
    for (int axis = 0; axis + 1 < w->rank && index[axis] == w->shape[axis]; axis++) {
      index[axis] = 0;
      index[axis + 1]++;
    }
  }
}

mori_status mori_map(mori_context *ctx, const mori_operation *operation,
                     const mori_array *const *in, const mori_array *out) {
  const mori_type type = working_type(operation, in);
  const mori_array *arrays[OPERANDS] = {out};
  walk w;
  w.loop = operation->on[type];
  w.operands = operation->inputs + 1;
  w.rank = 1;
  w.shape[0] = 1;
  for (int i = 0; i < w.operands; i++) {
    arrays[i] = i ? in[i - 1] : out;
    w.operand[i].data = arrays[i]->data;
    w.operand[i].type = arrays[i]->type;
    w.operand[i].wanted = i ? type : w.loop.result;
    w.operand[i].stride[0] = 0;
  }
  for (int back = 0; back < out->rank; back++) {
    add_axis(&w, arrays, back);
  }
  const size_t size = mori_array_size(out);
  if (size <= PIECE) {
    run_range(&w, 0, size);
    return MORI_OK;
  }
  const int threads = mori_threads_for(ctx, 3.0 * (double)size * operation->cost);
#pragma omp parallel for num_threads(threads) schedule(static)
  for (size_t first = 0; first < size; first += PIECE) {
    if (!mori_cancelled(ctx)) {
      run_range(&w, first, size - first < PIECE ? size - first : PIECE);
    }
  }
  return mori_poll(ctx);
}

/* The lowest and one past the highest address of a view that is not empty. */
static void bounds(const mori_array *array, const char **low, const char **high) {
  *low = array->data;
  *high = *low + mori_type_size(array->type);
  for (int axis = 0; axis < array->rank; axis++) {
    const ptrdiff_t span = (ptrdiff_t)(array->shape[axis] - 1) * array->stride[axis];
    *(span < 0 ? low : high) += span;
  }
}

static bool overlap(const mori_array *a, const mori_array *b) {
  const char *a_low, *a_high, *b_low, *b_high;
  bounds(a, &a_low, &a_high);
  bounds(b, &b_low, &b_high);
  return (uintptr_t)a_low < (uintptr_t)b_high && (uintptr_t)b_low < (uintptr_t)a_high;
}

static mori_status copy_apart(mori_context *ctx, const mori_array *to, const mori_array *from) {
  const mori_array *const in[MORI_MAX_INPUTS] = {from, from, from};
  return mori_map(ctx, MORI_SIMD_PICK(ctx, mori_map_kernels)->operations, in, to);
}

mori_status mori_array_copy(mori_context *ctx, const mori_array *to, const mori_array *from) {
  static const char *const type_names[] = {"boolean", "real", "complex"};
  if (from->type > to->type) {
    return mori_fail(ctx, MORI_INVALID, "%s values do not fit in a %s array; make a %s one",
                     type_names[from->type], type_names[to->type], type_names[from->type]);
  }
  if (!broadcasts_to(from, to)) {
    return mori_fail(ctx, MORI_INVALID, "values of shape %s do not fit in shape %s",
                     mori_describe_shape(from).text, mori_describe_shape(to).text);
  }
  if (mori_array_size(to) == 0 || !overlap(to, from)) {
    return copy_apart(ctx, to, from);
  }
  MORI_POOL(pool, ctx);
  void *data = mori_take_raw(&pool, mori_array_size(from), mori_type_size(from->type));
  if (!data) {
    return MORI_NO_MEMORY;
  }
  const mori_array aside = mori_array_view(data, from->type, from->rank, from->shape);
  MORI_TRY(copy_apart(ctx, &aside, from));
  return copy_apart(ctx, to, &aside);
}
