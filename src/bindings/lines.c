/* Work along one axis of an array: reducing, scanning, sorting and picking. */
#include <math.h>
#include <string.h>

#include "bindings/values.h"
#include "core/map.h"
#include "core/order.h"
#include "core/reduce.h"

/* A dense array seen along one axis, or flat. */
typedef struct along {
  const mori_array *array;
  int axis; /* from 0; -1 if flat */
  mori_lines lines;
} along;

/* Reads the array at 1, of at least the given type, and the axis, or nil, at `axis_index`. */
static along read_along(lua_State *L, mori_type least, int axis_index) {
  const mori_type own = mori_lua_array(L, 1, "the array")->type;
  along a = {mori_lua_dense(L, 1, own > least ? own : least, MORI_ANY_RANK, ""), -1, {1, 0, 1}};
  a.lines.length = mori_array_size(a.array);
  if (lua_isnoneornil(L, axis_index)) {
    return a;
  }
  const lua_Integer axis = luaL_checkinteger(L, axis_index);
  if (axis < 1 || axis > a.array->rank) {
    mori_lua_error(L, "axis = %lld, but an array of shape %s has axes 1 to %d", axis,
                   mori_describe_shape(a.array).text, a.array->rank);
  }
  a.axis = (int)axis - 1;
  a.lines.length = a.array->shape[a.axis];
  for (int other = 0; other < a.array->rank; other++) {
    *(other < a.axis ? &a.lines.outer : &a.lines.inner) *=
        other == a.axis ? 1 : a.array->shape[other];
  }
  return a;
}

/* Pushes an array with the axis taken out, which may leave rank 0; see finish. */
static void *push_reduced(lua_State *L, const along *a, mori_type type) {
  size_t shape[MORI_MAX_RANK];
  int rank = 0;
  for (int axis = 0; a->axis >= 0 && axis < a->array->rank; axis++) {
    shape[rank] = a->array->shape[axis];
    rank += axis != a->axis;
  }
  return mori_lua_new_array(L, type, rank, shape)->data;
}

static int finish(lua_State *L) {
  const mori_array *out = mori_lua_to_array(L, -1);
  if (out->rank == 0) {
    mori_lua_push_element(L, out->type, out->data);
  }
  return 1;
}

static void require_real(lua_State *L, const along *a, bool needs_elements) {
  if (a->array->type == MORI_COMPLEX) {
    mori_lua_error(L, "complex numbers have no order; take a:real() or a:abs() first");
  }
  if (needs_elements && a->lines.length == 0) {
    mori_lua_error(L, "the array is empty");
  }
}

static size_t count_true(const mori_array *mask) {
  const uint8_t *truth = mask->data;
  const size_t size = mori_array_size(mask);
  size_t count = 0, i = 0;
  for (uint64_t eight; i + sizeof eight <= size; i += sizeof eight) {
    const uint64_t ones = 0x0101010101010101;
    memcpy(&eight, truth + i, sizeof eight);
    count += (eight & ones) * ones >> 56; /* the product adds the bytes up in the highest */
  }
  for (; i < size; i++) {
    count += truth[i] & 1;
  }
  return count;
}

static int reduce(lua_State *L) {
  static const char *const names[] = {"sum", "squares", "min", "max", nullptr};
  const mori_reduction how = (mori_reduction)luaL_checkoption(L, 2, nullptr, names);
  if (how == MORI_SUM && lua_isnoneornil(L, 3) && mori_lua_box(L, 1)->array.type == MORI_BOOLEAN) {
    lua_pushnumber(L, (double)count_true(read_along(L, MORI_BOOLEAN, 3).array));
    return 1;
  }
  along a = read_along(L, MORI_REAL, 3);
  const mori_type type = a.array->type;
  const double *centre = nullptr;
  if (how == MORI_SQUARES) {
    const mori_array *given = mori_lua_dense(L, 4, type, MORI_ANY_RANK, "the centre");
    luaL_argcheck(L, mori_array_size(given) == a.lines.outer * a.lines.inner, 4, "wrong size");
    centre = given->data;
  } else if (how != MORI_SUM) {
    require_real(L, &a, true);
  }
  double *out = push_reduced(L, &a, type);
  a.lines.inner *= mori_type_size(type) / sizeof(double);
  mori_lua_check(L, mori_reduce(mori_lua_context(L), how, a.lines, a.array->data, centre, out));
  return finish(L);
}

static int extreme_place(lua_State *L) {
  const along a = read_along(L, MORI_REAL, 3);
  require_real(L, &a, true);
  const mori_reduction how = lua_toboolean(L, 2) ? MORI_MAX : MORI_MIN;
  double *out = push_reduced(L, &a, MORI_REAL);
  mori_lua_check(L, mori_reduce(mori_lua_context(L), how, a.lines, a.array->data, nullptr, out));
  for (size_t o = 0; o < a.lines.outer; o++) {
    for (size_t i = 0; i < a.lines.inner; i++, out++) {
      if (isnan(*out)) {
        mori_lua_error(L, "the array holds NaN; pick its numbers with a:select(mori.isfinite(a))");
      }
      const double *x = (const double *)a.array->data + o * a.lines.length * a.lines.inner + i;
      size_t place = 0;
      while (x[place * a.lines.inner] != *out) {
        place++;
      }
      *out = (double)place + 1;
    }
  }
  return finish(L);
}

static int cumulate(lua_State *L) {
  const along a = read_along(L, MORI_REAL, 2);
  const size_t inner = a.lines.inner * mori_type_size(a.array->type) / sizeof(double);
  const size_t block = a.lines.length * inner;
  const double *x = a.array->data;
  double *out = mori_lua_new_array(L, a.array->type, a.array->rank, a.array->shape)->data;
  for (size_t o = 0; block > 0 && o < a.lines.outer; o++, x += block, out += block) {
    memcpy(out, x, inner * sizeof *out);
    double sum = x[0];
    for (size_t i = 1; inner == 1 && i < block; i++) {
      out[i] = sum += x[i];
    }
    for (size_t i = inner; inner > 1 && i < block; i++) {
      out[i] = out[i - inner] + x[i];
    }
  }
  return 1;
}

/* Reads the array at 1 along its last axis, and pushes room for as many numbers. */
static double *read_rows(lua_State *L, along *a) {
  lua_pushinteger(L, mori_lua_array(L, 1, "the array")->rank);
  *a = read_along(L, MORI_REAL, lua_gettop(L));
  require_real(L, a, false);
  return mori_lua_new_array(L, MORI_REAL, a->array->rank, a->array->shape)->data;
}

static int sort(lua_State *L) {
  const size_t first = luaL_optinteger(L, 2, 1) - 1, end = luaL_optinteger(L, 3, LUA_MAXINTEGER);
  along a;
  double *out = read_rows(L, &a);
  mori_lua_check(L, mori_sort(mori_lua_context(L), a.lines.outer, a.lines.length, a.array->data,
                              first, end, out));
  return 1;
}

static int argsort(lua_State *L) {
  along a;
  double *out = read_rows(L, &a);
  mori_lua_check(
      L, mori_argsort(mori_lua_context(L), a.lines.outer, a.lines.length, a.array->data, out));
  return 1;
}

static int take(lua_State *L) {
  const along a = read_along(L, MORI_BOOLEAN, 3);
  if (a.axis < 0) {
    mori_lua_error(L, "an axis is needed");
  }
  const mori_array *indices = mori_lua_dense(L, 2, MORI_REAL, 1, "the indices");
  const size_t count = indices->shape[0], bytes = a.lines.inner * mori_type_size(a.array->type);
  mori_array shaped = *a.array;
  shaped.shape[a.axis] = count;
  char *out = mori_lua_new_array(L, shaped.type, shaped.rank, shaped.shape)->data;
  const char *from = a.array->data;
  for (size_t o = 0; bytes > 0 && o < a.lines.outer; o++, from += a.lines.length * bytes) {
    for (size_t k = 0; k < count; k++, out += bytes) {
      const size_t place = mori_lua_place(L, ((const double *)indices->data)[k], a.lines.length);
      if (bytes == sizeof(double)) {
        memcpy(out, from + place * bytes, sizeof(double));
      } else {
        memcpy(out, from + place * bytes, bytes);
      }
    }
  }
  return 1;
}

static int find(lua_State *L) {
  const mori_array *mask = mori_lua_dense(L, 1, MORI_BOOLEAN, MORI_ANY_RANK, "the mask");
  const uint8_t *truth = mask->data;
  const size_t count = count_true(mask);
  double *out = mori_lua_new_array(L, MORI_REAL, 1, &count)->data;
  for (size_t i = 0, found = 0; found < count; i++) {
    out[found] = (double)(ptrdiff_t)(i + 1);
    found += truth[i] & 1;
  }
  return 1;
}

static int pick(lua_State *L) {
  const mori_array *given = mori_lua_array(L, 1, "the array");
  const mori_array *mask = mori_lua_dense(L, 2, MORI_BOOLEAN, MORI_ANY_RANK, "the mask");
  if (given->type != MORI_REAL || given->rank != mask->rank ||
      memcmp(given->shape, mask->shape, mask->rank * sizeof *mask->shape) != 0) {
    return 0;
  }
  const double *from = mori_lua_dense(L, 1, MORI_REAL, MORI_ANY_RANK, "the array")->data;
  const size_t count = count_true(mask);
  double *out = mori_lua_new_array(L, MORI_REAL, 1, &count)->data;
  MORI_SIMD_PICK(mori_lua_context(L), mori_order_kernels)->pick(from, mask->data, count, out);
  return 1;
}

MORI_NATIVE(lines) {
  static const luaL_Reg functions[] = {
      {"reduce", reduce},
      {"extreme_place", extreme_place},
      {"cumulate", cumulate},
      {"sort", sort},
      {"argsort", argsort},
      {"pick", pick},
      {"take", take},
      {"find", find},
      {0},
  };
  luaL_newlib(L, functions);
  return 1;
}
