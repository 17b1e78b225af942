/* How arrays, operators and complex numbers answer indexing, length and comparison. */
#include <complex.h>
#include <math.h>
#include <string.h>

#include "bindings/values.h"

static const char *const class_names[] = {"mori.Array", "mori.Operator", "mori.Complex"};
/* Where a metatable keeps the Lua side of its class, which holds the methods. */
static const char methods_key = 0;

static void push_methods(lua_State *L, mori_class which) {
  mori_lua_push_metatable(L, which);
  if (lua_rawgetp(L, -1, &methods_key) == LUA_TNIL) {
    lua_pop(L, 1);
    lua_getglobal(L, "require");
    lua_pushliteral(L, "mori.door");
    lua_call(L, 1, 1);
    lua_getfield(L, -1, "class");
    lua_remove(L, -2);
    lua_pushstring(L, class_names[which]);
    lua_call(L, 1, 1);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, -3, &methods_key);
  }
  lua_remove(L, -2);
}

int mori_lua_forward(lua_State *L, mori_class which, const char *metamethod) {
  push_methods(L, which);
  if (lua_getfield(L, -1, metamethod) == LUA_TNIL) {
    mori_lua_error(L, "'%s' is not defined for a %s", metamethod + 2, class_names[which]);
  }
  lua_remove(L, -2);
  lua_insert(L, 1);
  lua_call(L, lua_gettop(L) - 1, 1);
  return 1;
}

static int push_method(lua_State *L, mori_class which) {
  push_methods(L, which);
  lua_pushvalue(L, 2);
  lua_gettable(L, -2);
  return 1;
}

size_t mori_lua_place(lua_State *L, double value, size_t extent) {
  if (!(value >= 1 && value <= (double)extent) || value != (double)(size_t)value) {
    mori_lua_error(L, "index %.15g is not a whole number from 1 to %zu%s", value, extent,
                   value == 0 ? "; indices start at 1" : "");
  }
  return (size_t)value - 1;
}

static char *row_start(lua_State *L, const mori_array *array, double index) {
  return (char *)array->data +
         (ptrdiff_t)mori_lua_place(L, index, array->shape[0]) * array->stride[0];
}

static mori_array row_of(lua_State *L, const mori_array *array, double index) {
  mori_array row = {
      .data = row_start(L, array, index), .type = array->type, .rank = array->rank - 1};
  memcpy(row.shape, array->shape + 1, sizeof row.shape - sizeof *row.shape);
  memcpy(row.stride, array->stride + 1, sizeof row.stride - sizeof *row.stride);
  return row;
}

static bool push_property(lua_State *L, const mori_array *array, const char *key) {
  static const char *const type_names[] = {"boolean", "real", "complex"};
  if (strcmp(key, "shape") == 0) {
    lua_createtable(L, array->rank, 0);
    for (int axis = 0; axis < array->rank; axis++) {
      lua_pushinteger(L, (lua_Integer)array->shape[axis]);
      lua_rawseti(L, -2, axis + 1);
    }
  } else if (strcmp(key, "rank") == 0) {
    lua_pushinteger(L, array->rank);
  } else if (strcmp(key, "size") == 0) {
    lua_pushinteger(L, (lua_Integer)mori_array_size(array));
  } else if (strcmp(key, "type") == 0) {
    lua_pushstring(L, type_names[array->type]);
  } else {
    return false;
  }
  return true;
}

static double numeric_key(lua_State *L) {
  if (lua_type(L, 2) != LUA_TNUMBER) {
    mori_lua_error(L, "an array's index is a number, not %s; see a:slice, a:select and a:take",
                   mori_lua_describe(L, 2));
  }
  return lua_tonumber(L, 2);
}

static int index_array(lua_State *L) {
  const mori_array *array = &mori_lua_box(L, 1)->array;
  if (lua_type(L, 2) == LUA_TSTRING) {
    return push_property(L, array, lua_tostring(L, 2)) ? 1 : push_method(L, mori_lua_class(L, 1));
  }
  const double index = numeric_key(L);
  if (index == (double)array->shape[0] + 1) { /* where ipairs stops */
    return 0;
  }
  if (array->rank == 1) {
    mori_lua_push_element(L, array->type, row_start(L, array, index));
    return 1;
  }
  const mori_array row = row_of(L, array, index);
  mori_lua_push_view(L, 1, &row, MORI_CLASS_ARRAY);
  return 1;
}

static int assign_array(lua_State *L) {
  const mori_array *array = &mori_lua_writable(L, 1)->array;
  const double index = numeric_key(L);
  if (array->rank == 1 && array->type == MORI_REAL && lua_type(L, 3) == LUA_TNUMBER) {
    *(double *)row_start(L, array, index) = lua_tonumber(L, 3);
    return 0;
  }
  mori_operand room;
  const mori_array row = row_of(L, array, index);
  mori_lua_check(
      L, mori_array_copy(mori_lua_context(L), &row, mori_lua_operand(L, 3, "the value", &room)));
  return 0;
}

static int length(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)mori_lua_box(L, 1)->array.shape[0]);
  return 1;
}

static int index_complex(lua_State *L) {
  mori_complex z;
  luaL_argexpected(L, mori_lua_to_complex(L, 1, &z), 1, "complex number");
  const char *key = lua_type(L, 2) == LUA_TSTRING ? lua_tostring(L, 2) : "";
  if (strcmp(key, "re") == 0 || strcmp(key, "im") == 0) {
    lua_pushnumber(L, key[0] == 'r' ? creal(z) : cimag(z));
    return 1;
  }
  return push_method(L, MORI_CLASS_COMPLEX);
}

static int refuse_order(lua_State *L) {
  if (mori_lua_to_box(L, 1) || mori_lua_to_box(L, 2)) {
    mori_lua_error(L, "'<' cannot give one answer for a whole array; a:lt(x) and a:gt(x) make a "
                      "mask, and a:select(mask) picks by it");
  }
  mori_lua_error(L, "complex numbers have no order; compare z.re or mori.abs(z)");
}

/* A metamethod that is written in Lua; its name is the upvalue. */
static int forward(lua_State *L) {
  const mori_class which = mori_lua_class(L, 1);
  return which == MORI_CLASS_NONE
             ? 0
             : mori_lua_forward(L, which, lua_tostring(L, lua_upvalueindex(1)));
}

void mori_lua_open_values(lua_State *L) {
  static const luaL_Reg of_all[] = {{"__lt", refuse_order}, {"__le", refuse_order}, {0}};
  static const luaL_Reg of_complex[] = {{"__index", index_complex}, {0}};
  static const luaL_Reg of_arrays[] = {
      {"__index", index_array}, {"__newindex", assign_array}, {"__len", length}, {0}};
  static const char *const in_lua[] = {"__tostring", "__eq"};
  for (mori_class which = 0; which < MORI_CLASS_NONE; which++) {
    mori_lua_push_metatable(L, which);
    lua_pushstring(L, class_names[which]);
    lua_setfield(L, -2, "__name");
    luaL_setfuncs(L, of_all, 0);
    luaL_setfuncs(L, which == MORI_CLASS_COMPLEX ? of_complex : of_arrays, 0);
    for (size_t i = 0; i < sizeof in_lua / sizeof *in_lua; i++) {
      lua_pushstring(L, in_lua[i]);
      lua_pushcclosure(L, forward, 1);
      lua_setfield(L, -2, in_lua[i]);
    }
    mori_lua_add_arithmetic(L);
    lua_pop(L, 1);
  }
}
