#include "mori/array.h"

size_t mori_type_size(mori_type type) {
  static const size_t sizes[] = {sizeof(uint8_t), sizeof(double), sizeof(mori_complex)};
  return sizes[type];
}

mori_array mori_array_view(void *data, mori_type type, int rank, const size_t *shape) {
  mori_array array = {.data = data, .type = type, .rank = rank};
  size_t stride = mori_type_size(type);
  for (int axis = rank - 1; axis >= 0; axis--) {
    array.shape[axis] = shape[axis];
    array.stride[axis] = (ptrdiff_t)stride;
    stride *= shape[axis];
  }
  return array;
}

size_t mori_array_size(const mori_array *array) {
  size_t size = 1;
  for (int axis = 0; axis < array->rank; axis++) {
    size *= array->shape[axis];
  }
  return size;
}

bool mori_array_is_dense(const mori_array *array) {
  size_t stride = mori_type_size(array->type);
  for (int axis = array->rank - 1; axis >= 0; axis--) {
    if (array->shape[axis] != 1 && array->stride[axis] != (ptrdiff_t)stride) {
      return mori_array_size(array) == 0;
    }
    stride *= array->shape[axis];
  }
  return true;
}
