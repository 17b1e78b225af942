/* Making arrays, viewing them and copying them. */
#include <math.h>
#include <string.h>

#include "bindings/values.h"
#include "core/map.h"

int mori_lua_shape(lua_State *L, int index, size_t *shape, int *unknown) {
  const mori_array *list = mori_lua_dense(L, index, MORI_REAL, MORI_ANY_RANK, "the shape");
  const size_t rank = mori_array_size(list);
  if (rank < 1 || rank > MORI_MAX_RANK) {
    mori_lua_error(L, "a shape has 1 to %d extents, not %zu", MORI_MAX_RANK, rank);
  }
  for (size_t axis = 0; axis < rank; axis++) {
    double extent = ((const double *)list->data)[axis];
    if (extent == -1 && unknown && *unknown < 0) {
      *unknown = (int)axis;
      extent = 1;
    }
    if (!(extent >= 0 && extent <= 1e15) || extent != floor(extent)) {
      mori_lua_error(L, "an extent must be a whole number from 0 to 1e15, not %.15g", extent);
    }
    shape[axis] = (size_t)extent;
  }
  return (int)rank;
}

static mori_type read_type(lua_State *L, int index, mori_type fallback) {
  static const char *const names[] = {"boolean", "real", "complex", nullptr};
  return (mori_type)luaL_checkoption(L, index, names[fallback], names);
}

static int array(lua_State *L) {
  const bool fresh = lua_istable(L, 1);
  const mori_array *from = mori_lua_array(L, 1, "the array");
  const mori_type type = read_type(L, 2, from->type);
  lua_settop(L, 1);
  if (!fresh || type != from->type) {
    mori_lua_push_copy(L, from, type);
  }
  return 1;
}

static int asarray(lua_State *L) {
  const mori_array *from = mori_lua_array(L, 1, luaL_optstring(L, 2, "the array"));
  lua_settop(L, 1);
  if (mori_lua_class(L, 1) == MORI_CLASS_OPERATOR) {
    mori_lua_push_view(L, 1, from, MORI_CLASS_ARRAY);
  }
  return 1;
}

static int full(lua_State *L) {
  size_t shape[MORI_MAX_RANK];
  mori_operand room;
  const int rank = mori_lua_shape(L, 1, shape, nullptr);
  const mori_array *value = mori_lua_operand(L, 2, "the value", &room);
  const mori_array *out = mori_lua_new_array(L, value->type, rank, shape);
  mori_lua_check(L, mori_array_copy(mori_lua_context(L), out, value));
  return 1;
}

static int linspace(lua_State *L) {
  const double first = luaL_checknumber(L, 1), last = luaL_checknumber(L, 2);
  const size_t n = (size_t)luaL_checkinteger(L, 3);
  double *x = mori_lua_new_array(L, MORI_REAL, 1, &n)->data;
  const double step = n > 1 ? (last - first) / (double)(n - 1) : 0;
  for (size_t i = 0; i < n; i++) {
    x[i] = first + (double)(ptrdiff_t)i * step;
  }
  if (n > 1) {
    x[n - 1] = last;
  }
  return 1;
}

static int copy(lua_State *L) {
  const mori_array *from = &mori_lua_box(L, 1)->array;
  mori_lua_push_copy(L, from, from->type);
  return 1;
}

static int assign(lua_State *L) {
  mori_operand room;
  const mori_array *to = &mori_lua_writable(L, 1)->array;
  const mori_array *from = mori_lua_operand(L, 2, "the value", &room);
  mori_lua_check(L, mori_array_copy(mori_lua_context(L), to, from));
  lua_settop(L, 1);
  return 1;
}

static void push_nested(lua_State *L, const mori_array *array, int axis, const char *at) {
  if (axis == array->rank) {
    mori_lua_push_element(L, array->type, at);
    return;
  }
  if (array->shape[axis] > 1000000000) {
    mori_lua_error(L, "an axis of %zu elements is too long for a table", array->shape[axis]);
  }
  lua_createtable(L, (int)array->shape[axis], 0);
  for (size_t i = 0; i < array->shape[axis]; i++) {
    push_nested(L, array, axis + 1, at + (ptrdiff_t)i * array->stride[axis]);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
}

static int totable(lua_State *L) {
  const mori_array *from = &mori_lua_box(L, 1)->array;
  push_nested(L, from, 0, from->data);
  return 1;
}

static int reshape(lua_State *L) {
  size_t shape[MORI_MAX_RANK];
  int unknown = -1;
  const int rank = mori_lua_shape(L, 2, shape, &unknown);
  const mori_array *from = mori_lua_dense(L, 1, mori_lua_box(L, 1)->array.type, MORI_ANY_RANK, "");
  const double size = (double)mori_array_size(from);
  double product = 1, span = 1;
  for (int axis = 0; axis < rank; axis++) {
    product *= (double)shape[axis];
    span *= fmax(1, (double)shape[axis]);
  }
  if (unknown >= 0 && product > 0) {
    shape[unknown] = (size_t)(size / product);
    product *= (double)shape[unknown];
  }
  const mori_array view = mori_array_view(from->data, from->type, rank, shape);
  if (product != size || span > 1e15) {
    mori_lua_error(L, "%.0f elements do not make an array of shape %s", size,
                   mori_describe_shape(&view).text);
  }
  mori_lua_push_view(L, 1, &view, MORI_CLASS_ARRAY);
  return 1;
}

static int transpose(lua_State *L) {
  const mori_array *from = &mori_lua_box(L, 1)->array;
  const mori_array *order =
      lua_isnoneornil(L, 2) ? nullptr : mori_lua_dense(L, 2, MORI_REAL, 1, "the order");
  mori_array view = *from;
  unsigned seen = 0;
  for (int axis = 0; axis < from->rank && (!order || order->shape[0] == (size_t)from->rank);
       axis++) {
    const double source = order ? ((const double *)order->data)[axis] : from->rank - axis;
    const size_t place = mori_lua_place(L, source, (size_t)from->rank);
    view.shape[axis] = from->shape[place];
    view.stride[axis] = from->stride[place];
    seen |= 1U << place;
  }
  if (seen != (1U << from->rank) - 1) {
    mori_lua_error(L, "the order must name each of the %d axes once", from->rank);
  }
  mori_lua_push_view(L, 1, &view, MORI_CLASS_ARRAY);
  return 1;
}

typedef struct range {
  size_t first, count;
  ptrdiff_t step;
} range;

static double range_entry(lua_State *L, int index, int entry, double fallback) {
  const int type = lua_rawgeti(L, index, entry);
  const double value = type == LUA_TNIL ? fallback : lua_tonumber(L, -1);
  if ((type != LUA_TNIL && type != LUA_TNUMBER) || value != floor(value) || fabs(value) > 1e15) {
    mori_lua_error(L, "a range is { first, last, step }, in whole numbers, not with %s",
                   luaL_tolstring(L, -1, nullptr));
  }
  lua_pop(L, 1);
  return value;
}

/* A negative index counts from the end, as in string.sub. */
static double from_end(double index, size_t extent) {
  return index < 0 && index >= -(double)extent ? index + (double)extent + 1 : index;
}

static range read_range(lua_State *L, int index, size_t extent) {
  const double step = range_entry(L, index, 3, 1);
  const double first = from_end(range_entry(L, index, 1, step > 0 ? 1 : (double)extent), extent);
  const double last = from_end(range_entry(L, index, 2, step > 0 ? (double)extent : 1), extent);
  if (step == 0 || lua_rawlen(L, index) > 3) {
    mori_lua_error(L, "a range is { first, last, step }, with a step other than 0; for a list of "
                      "indices use a:take");
  }
  if (last == first - copysign(1, step)) {
    return (range){.step = 1};
  }
  const size_t start = mori_lua_place(L, first, extent);
  mori_lua_place(L, last, extent);
  if ((last - first) * step < 0) {
    mori_lua_error(L, "steps of %.0f do not lead from %.0f to %.0f", step, first, last);
  }
  const size_t count = (size_t)((last - first) / step) + 1;
  return (range){start, count, count > 1 ? (ptrdiff_t)step : 1};
}

static int slice(lua_State *L) {
  const mori_array *from = &mori_lua_box(L, 1)->array;
  if (lua_gettop(L) - 1 > from->rank) {
    mori_lua_error(L, "%d ranges were given for an array of shape %s", lua_gettop(L) - 1,
                   mori_describe_shape(from).text);
  }
  mori_array view = {.data = from->data, .type = from->type};
  for (int axis = 0; axis < from->rank; axis++) {
    const size_t extent = from->shape[axis];
    const int index = axis + 2;
    range part = {0, extent, 1};
    if (lua_type(L, index) == LUA_TNUMBER) {
      part.first = mori_lua_place(L, from_end(lua_tonumber(L, index), extent), extent);
    } else {
      part = lua_istable(L, index) ? read_range(L, index, extent) : part;
      view.shape[view.rank] = part.count;
      view.stride[view.rank++] = from->stride[axis] * part.step;
    }
    view.data = (char *)view.data + (ptrdiff_t)part.first * from->stride[axis];
  }
  mori_lua_push_view(L, 1, &view, MORI_CLASS_ARRAY);
  return 1;
}

static int windows(lua_State *L) {
  const mori_array *from = &mori_lua_box(L, 1)->array;
  const size_t length = (size_t)luaL_checkinteger(L, 2);
  if (length < 1 || length > from->shape[0] || from->rank == MORI_MAX_RANK ||
      (double)mori_array_size(from) * (double)length > 1e15) {
    mori_lua_error(L, "windows of length %zu do not fit in an array of shape %s", length,
                   mori_describe_shape(from).text);
  }
  mori_array view = {from->data, from->type, from->rank + 1, {0}, {from->stride[0]}};
  memcpy(view.shape + 1, from->shape, (size_t)from->rank * sizeof *view.shape);
  memcpy(view.stride + 1, from->stride, (size_t)from->rank * sizeof *view.stride);
  view.shape[0] = from->shape[0] - length + 1;
  view.shape[1] = length;
  mori_lua_push_view(L, 1, &view, MORI_CLASS_ARRAY);
  mori_lua_box(L, -1)->read_only = true;
  return 1;
}

static int as_operator(lua_State *L) {
  const mori_array *matrix = mori_lua_dense(L, 1, MORI_COMPLEX, 2, "an operator");
  if (matrix->shape[0] != matrix->shape[1] || matrix->shape[0] == 0) {
    mori_lua_error(L, "an operator is a square matrix, but this is %s",
                   mori_describe_shape(matrix).text);
  }
  mori_lua_check_finite(L, matrix, "the operator's element ");
  mori_lua_push_view(L, 1, matrix, MORI_CLASS_OPERATOR);
  return 1;
}

static int freeze(lua_State *L) {
  mori_lua_box(L, 1)->read_only = true;
  lua_settop(L, 1);
  return 1;
}

MORI_NATIVE(array) {
  static const luaL_Reg functions[] = {
      {"array", array},
      {"asarray", asarray},
      {"full", full},
      {"linspace", linspace},
      {"copy", copy},
      {"assign", assign},
      {"totable", totable},
      {"reshape", reshape},
      {"slice", slice},
      {"transpose", transpose},
      {"windows", windows},
      {"freeze", freeze},
      {"as_operator", as_operator},
      {0},
  };
  luaL_newlib(L, functions);
  return 1;
}
