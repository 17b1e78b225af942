/* Elementwise functions and arithmetic. */
#include <string.h>

#include "bindings/values.h"
#include "core/map.h"

static const mori_operation *operations(lua_State *L) {
  return MORI_SIMD_PICK(mori_lua_context(L), mori_map_kernels)->operations;
}

static const mori_operation *find(lua_State *L, const char *name) {
  const mori_operation *operation = operations(L);
  while (strcmp(operation->name, name) != 0) {
    operation++;
  }
  return operation;
}

static int apply(lua_State *L, const mori_operation *operation) {
  mori_context *ctx = mori_lua_context(L);
  mori_operand room[MORI_MAX_INPUTS], scalar;
  const mori_array *in[MORI_MAX_INPUTS];
  for (int i = 0; i < operation->inputs; i++) {
    in[i] = mori_lua_operand(L, i + 1, "an operand", &room[i]);
  }
  mori_array *result = &scalar.array;
  mori_lua_check(L, mori_map_result(ctx, operation, in, result));
  result->data = &scalar.scalar;
  const mori_array *out =
      result->rank ? mori_lua_new_array(L, result->type, result->rank, result->shape) : result;
  mori_lua_check(L, mori_map(ctx, operation, in, out));
  if (out == result) {
    mori_lua_push_element(L, out->type, out->data);
  }
  return 1;
}

static bool has_operator(lua_State *L) {
  return mori_lua_class(L, 1) == MORI_CLASS_OPERATOR || mori_lua_class(L, 2) == MORI_CLASS_OPERATOR;
}

static int function(lua_State *L) {
  if (has_operator(L)) {
    mori_lua_error(L, "this works element by element, which is seldom meant for an operator; use "
                      "A:exp() or A:apply(f) for a matrix function, or pass A:array()");
  }
  return apply(L, lua_touserdata(L, lua_upvalueindex(1)));
}

/* The upvalues are the operation and the name of the metamethod. */
static int arithmetic(lua_State *L) {
  const mori_operation *operation = lua_touserdata(L, lua_upvalueindex(1));
  if (has_operator(L)) {
    return mori_lua_forward(L, MORI_CLASS_OPERATOR, lua_tostring(L, lua_upvalueindex(2)));
  }
  if (operation->name[0] == '^' && lua_type(L, 2) == LUA_TNUMBER && lua_tonumber(L, 2) == 2) {
    lua_copy(L, 1, 2);
    operation = find(L, "*");
  }
  return apply(L, operation);
}

void mori_lua_add_arithmetic(lua_State *L) {
  static const char *const metamethods[][2] = {
      {"__add", "+"}, {"__sub", "-"},   {"__mul", "*"},      {"__div", "/"},
      {"__pow", "^"}, {"__idiv", "//"}, {"__mod", "%"},      {"__band", "&"},
      {"__bor", "|"}, {"__bnot", "~"},  {"__unm", "negate"}, {"__bxor", "xor"},
  };
  for (size_t i = 0; i < sizeof metamethods / sizeof *metamethods; i++) {
    lua_pushlightuserdata(L, (void *)find(L, metamethods[i][1]));
    lua_pushstring(L, metamethods[i][0]);
    lua_pushcclosure(L, arithmetic, 2);
    lua_setfield(L, -2, metamethods[i][0]);
  }
}

MORI_NATIVE(elementwise) {
  lua_newtable(L);
  for (const mori_operation *operation = operations(L); operation->name; operation++) {
    lua_pushlightuserdata(L, (void *)operation);
    lua_pushcclosure(L, function, 1);
    lua_setfield(L, -2, operation->name);
  }
  return 1;
}
