/* Making and recognising arrays, operators and complex numbers. */
#include "bindings/values.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/map.h"
#include "core/memory.h"

/* Elements of up to this many bytes live in the userdata itself, which then needs no finaliser. */
constexpr int INLINE_BYTES = 2048;
/* No axis is longer, even in an empty array, so that strides cannot overflow. */
constexpr double MOST_ELEMENTS = 1e15;

static const char metatable_keys[MORI_CLASS_NONE] = {0};
/* Where a metatable of ours holds the address of its key. */
static const char class_key = 0;

void mori_lua_push_metatable(lua_State *L, mori_class which) {
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, &metatable_keys[which]) == LUA_TNIL) {
    lua_pop(L, 1);
    lua_createtable(L, 0, 32);
    lua_pushlightuserdata(L, (void *)&metatable_keys[which]);
    lua_rawsetp(L, -2, &class_key);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &metatable_keys[which]);
  }
}

mori_class mori_lua_class(lua_State *L, int index) {
  if (lua_type(L, index) != LUA_TUSERDATA || !lua_getmetatable(L, index)) {
    return MORI_CLASS_NONE;
  }
  lua_rawgetp(L, -1, &class_key);
  const uintptr_t offset = (uintptr_t)lua_touserdata(L, -1) - (uintptr_t)metatable_keys;
  lua_pop(L, 2);
  return offset < MORI_CLASS_NONE ? (mori_class)offset : MORI_CLASS_NONE;
}

static void *new_value(lua_State *L, mori_class which, size_t bytes) {
  luaL_checkstack(L, 6, nullptr);
  void *value = lua_newuserdatauv(L, bytes, which != MORI_CLASS_COMPLEX);
  mori_lua_push_metatable(L, which);
  lua_setmetatable(L, -2);
  return value;
}

/* Replaces the handle on top of the stack by an array whose elements it owns. */
static const mori_array *wrap_handle(lua_State *L, const mori_array *array, void *const *slot) {
  mori_box *box = new_value(L, MORI_CLASS_ARRAY, sizeof *box);
  *box = (mori_box){.array = *array, .buffer = slot};
  lua_insert(L, -2);
  lua_setiuservalue(L, -2, 1);
  return &box->array;
}

const mori_array *mori_lua_new_array(lua_State *L, mori_type type, int rank, const size_t *shape) {
  if (rank > MORI_MAX_RANK) {
    mori_lua_error(L, "an array has at most %d axes, not %d", MORI_MAX_RANK, rank);
  }
  double bytes = (double)mori_type_size(type), span = 1;
  for (int axis = 0; axis < rank; axis++) {
    bytes *= (double)shape[axis];
    span *= fmax(1, (double)shape[axis]);
  }
  if (bytes == 0 && span > MOST_ELEMENTS) {
    mori_lua_error(L, "axes that span %g elements are too long for an array", span);
  }
  if (bytes <= INLINE_BYTES) {
    mori_box *box = new_value(L, MORI_CLASS_ARRAY, sizeof *box + (size_t)bytes);
    *box = (mori_box){.array = mori_array_view(box + 1, type, rank, shape)};
    return &box->array;
  }
  void **slot = mori_lua_new_buffer(L, bytes, "an array of this size");
  const mori_array array = mori_array_view(*slot, type, rank, shape);
  return wrap_handle(L, &array, slot);
}

static void *new_cleared(lua_State *L, mori_type type, int rank, const size_t *shape) {
  const mori_array *array = mori_lua_new_array(L, type, rank, shape);
  return memset(array->data, 0, mori_array_size(array) * mori_type_size(type));
}

double *mori_lua_new_vector(lua_State *L, size_t n) { return new_cleared(L, MORI_REAL, 1, &n); }

double *mori_lua_new_matrix(lua_State *L, size_t rows, size_t columns) {
  return new_cleared(L, MORI_REAL, 2, (size_t[]){rows, columns});
}

mori_complex *mori_lua_new_operator(lua_State *L, size_t n) {
  mori_complex *elements = new_cleared(L, MORI_COMPLEX, 2, (size_t[]){n, n});
  mori_lua_push_metatable(L, MORI_CLASS_OPERATOR);
  lua_setmetatable(L, -2);
  return elements;
}

typedef struct shared {
  void (*release)(void *user);
  void *user;
} shared;

static void release_shared(mori_context *ctx, void *object) {
  const shared owner = *(shared *)object;
  mori_free(ctx, object);
  if (owner.release) {
    owner.release(owner.user);
  }
}

void mori_lua_push_shared(lua_State *L, const mori_array *array, void (*release)(void *user),
                          void *user) {
  static const mori_lua_kind kind = {"shared buffer", release_shared};
  if (array->rank < 1 || array->rank > MORI_MAX_RANK || array->type > MORI_COMPLEX) {
    mori_lua_error(L, "a shared array needs a valid type and 1 to %d axes", MORI_MAX_RANK);
  }
  void **slot = mori_lua_new_handle(L, &kind);
  shared *owner = mori_alloc(mori_lua_context(L), 1, sizeof *owner);
  if (!owner) {
    mori_lua_error(L, "out of memory");
  }
  *owner = (shared){release, user};
  *slot = owner;
  wrap_handle(L, array, slot);
}

mori_box *mori_lua_to_box(lua_State *L, int index) {
  if (mori_lua_class(L, index) > MORI_CLASS_OPERATOR) {
    return nullptr;
  }
  mori_box *box = lua_touserdata(L, index);
  if (box->buffer && !*box->buffer) { /* only a finaliser can meet this */
    mori_lua_error(L, "this array has already been collected");
  }
  return box;
}

mori_box *mori_lua_box(lua_State *L, int index) {
  mori_box *box = mori_lua_to_box(L, index);
  if (!box) {
    mori_lua_error(L, "expected an array, not %s", mori_lua_describe(L, index));
  }
  return box;
}

mori_box *mori_lua_writable(lua_State *L, int index) {
  mori_box *box = mori_lua_box(L, index);
  if (box->read_only) {
    mori_lua_error(L, "this value is read-only; change a :copy() of it");
  }
  return box;
}

const mori_array *mori_lua_to_array(lua_State *L, int index) {
  const mori_box *box = mori_lua_to_box(L, index);
  return box ? &box->array : nullptr;
}

void mori_lua_push_element(lua_State *L, mori_type type, const void *element) {
  if (type == MORI_REAL) {
    lua_pushnumber(L, *(const double *)element);
  } else if (type == MORI_COMPLEX) {
    mori_lua_push_complex(L, *(const mori_complex *)element);
  } else {
    lua_pushboolean(L, *(const uint8_t *)element);
  }
}

void mori_lua_push_view(lua_State *L, int index, const mori_array *view, mori_class as) {
  if (view->rank == 0) {
    mori_lua_push_element(L, view->type, view->data);
    return;
  }
  index = lua_absindex(L, index);
  const mori_box *parent = lua_touserdata(L, index);
  mori_box *box = new_value(L, as, sizeof *box);
  *box = (mori_box){*view, parent->buffer, parent->read_only};
  if (lua_getiuservalue(L, index, 1) == LUA_TNIL) { /* the parent holds the elements itself */
    lua_copy(L, index, -1);
  }
  lua_setiuservalue(L, -2, 1);
}

const mori_array *mori_lua_push_copy(lua_State *L, const mori_array *from, mori_type type) {
  const mori_array *copy = mori_lua_new_array(L, type, from->rank, from->shape);
  mori_lua_check(L, mori_array_copy(mori_lua_context(L), copy, from));
  return copy;
}

void mori_lua_push_complex(lua_State *L, mori_complex z) {
  *(mori_complex *)new_value(L, MORI_CLASS_COMPLEX, sizeof z) = z;
}

bool mori_lua_to_complex(lua_State *L, int index, mori_complex *z) {
  if (lua_type(L, index) == LUA_TNUMBER) {
    *z = lua_tonumber(L, index);
    return true;
  }
  if (mori_lua_class(L, index) == MORI_CLASS_COMPLEX) {
    *z = *(const mori_complex *)lua_touserdata(L, index);
    return true;
  }
  return false;
}

const mori_array *mori_lua_operand(lua_State *L, int index, const char *name, mori_operand *room) {
  const int type = lua_type(L, index);
  const mori_box *box = type == LUA_TUSERDATA ? mori_lua_to_box(L, index) : nullptr;
  if (box) {
    return &box->array;
  }
  if (type == LUA_TTABLE) {
    index = lua_absindex(L, index);
    const mori_array *array = mori_lua_push_from_table(L, index, name);
    lua_replace(L, index);
    return array;
  }
  room->array.data = &room->scalar;
  room->array.rank = 0;
  if (type == LUA_TNUMBER) {
    room->array.type = MORI_REAL;
    room->scalar.real = lua_tonumber(L, index);
  } else if (type == LUA_TBOOLEAN) {
    room->array.type = MORI_BOOLEAN;
    room->scalar.truth = (uint8_t)lua_toboolean(L, index);
  } else if (mori_lua_to_complex(L, index, &room->scalar.z)) {
    room->array.type = MORI_COMPLEX;
  } else {
    mori_lua_error(L, "%s must be a number or an array, not %s", name, mori_lua_describe(L, index));
  }
  return &room->array;
}

const mori_array *mori_lua_array(lua_State *L, int index, const char *name) {
  mori_operand room;
  luaL_checkstack(L, 4, nullptr);
  const mori_array *array = mori_lua_operand(L, index, name, &room);
  if (array == &room.array) {
    index = lua_absindex(L, index);
    array = mori_lua_push_copy(L, array, array->type);
    lua_replace(L, index);
  }
  return array;
}

const mori_array *mori_lua_dense(lua_State *L, int index, mori_type type, int rank,
                                 const char *name) {
  index = lua_absindex(L, index);
  const mori_array *array = mori_lua_array(L, index, name);
  if (rank != MORI_ANY_RANK && array->rank != rank) {
    mori_lua_error(L, "%s must be an array with %d %s, but is %s%s", name, rank,
                   rank == 1 ? "axis" : "axes", array->rank ? "of shape " : "",
                   mori_describe_shape(array).text);
  }
  if (array->type > type) {
    mori_lua_error(L, "%s must be %s", name,
                   type == MORI_REAL ? "real, but is complex; take mori.real of it"
                                     : "a mask of booleans; make one with a:lt, a:gt or a:eq");
  }
  if (array->type != type || !mori_array_is_dense(array)) {
    array = mori_lua_push_copy(L, array, type);
    lua_replace(L, index);
  }
  return array;
}

void mori_lua_check_finite(lua_State *L, const mori_array *array, const char *name) {
  const size_t parts = mori_type_size(array->type) / sizeof(double);
  const size_t count = mori_array_size(array) * parts;
  const double *x = array->data;
  double zero = 0;
#pragma omp simd simdlen(8) reduction(+ : zero)
  for (size_t i = 0; i < count; i++) {
    zero += 0 * x[i];
  }
  if (zero == 0) {
    return;
  }
  size_t bad = 0;
  while (isfinite(x[bad])) {
    bad++;
  }
  char place[MORI_MAX_RANK * 24] = "";
  size_t within = mori_array_size(array);
  for (int axis = 0, at = 0; axis < array->rank; axis++) {
    within /= array->shape[axis];
    at += snprintf(place + at, sizeof place - (size_t)at, "[%zu]",
                   bad / parts / within % array->shape[axis] + 1);
  }
  mori_lua_error(L, "%s%s is %s; it must be a finite number", name, place,
                 isnan(x[bad]) ? "NaN" : "infinite");
}
