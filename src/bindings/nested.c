/* Reading a nested table as an array. */
#include <stdio.h>

#include "bindings/values.h"
#include "core/map.h"

typedef struct reader {
  lua_State *L;
  const char *name;
  const mori_array *array;
  size_t index[MORI_MAX_RANK];
} reader;

[[noreturn]] static void refuse(const reader *r, int depth, const char *problem, const char *cure) {
  char place[MORI_MAX_RANK * 24] = "";
  for (int axis = 0, at = 0; axis < depth; axis++) {
    at += snprintf(place + at, sizeof place - (size_t)at, "[%zu]", r->index[axis] + 1);
  }
  mori_lua_error(r->L, "%s%s %s; %s", r->name, place, problem, cure);
}

[[noreturn]] static void refuse_value(const reader *r, int depth) {
  const bool leaf = depth == r->array->rank;
  const mori_array *found = mori_lua_to_array(r->L, -1);
  const char *problem =
      found && !leaf ? lua_pushfstring(r->L, "has shape %s", mori_describe_shape(found).text)
      : lua_istable(r->L, -1) && !leaf
          ? lua_pushfstring(r->L, "has %I entries", (lua_Integer)lua_rawlen(r->L, -1))
          : lua_pushfstring(r->L, "is %s", mori_lua_describe(r->L, -1));
  refuse(r, depth, problem,
         !leaf ? lua_pushfstring(r->L, "the first row has %I, and all rows must be alike",
                                 (lua_Integer)r->array->shape[depth])
         : r->array->type == MORI_BOOLEAN ? "it must be true or false, as the first element is"
                                          : "it must be a number");
}

/* An entry at 0, after a hole or under a name would be dropped without a word. */
static void check_keys(const reader *r, int depth, size_t length) {
  lua_State *L = r->L;
  const bool from_zero = lua_rawgeti(L, -1, 0) != LUA_TNIL;
  lua_pop(L, 1);
  if (from_zero) {
    refuse(r, depth, "has an entry at index 0", "indices start at 1");
  }
  length ? lua_pushinteger(L, (lua_Integer)length) : lua_pushnil(L);
  for (; lua_next(L, -2); lua_pop(L, 1)) {
    const bool numbered = lua_type(L, -2) == LUA_TNUMBER;
    const lua_Integer key = numbered ? lua_tointeger(L, -2) : 0;
    if (numbered ? key < 1 || (size_t)key > length : length == 0) {
      refuse(r, depth, lua_pushfstring(L, "has the key '%s'", luaL_tolstring(L, -2, nullptr)),
             "it must be a list of numbers with no holes");
    }
  }
}

/* Stores the value on top of the stack. False if it needs a complex array, and this is not one. */
static bool read_value(reader *r, int depth, char *to) {
  lua_State *L = r->L;
  mori_array part = {.data = to, .type = r->array->type, .rank = r->array->rank - depth};
  if (part.rank > 0 && lua_istable(L, -1) && lua_rawlen(L, -1) == r->array->shape[depth]) {
    check_keys(r, depth, r->array->shape[depth]);
    const bool plain = part.rank == 1 && part.type == MORI_REAL;
    for (size_t i = 0; i < r->array->shape[depth]; i++, to += r->array->stride[depth]) {
      r->index[depth] = i;
      if (lua_rawgeti(L, -1, (lua_Integer)i + 1) == LUA_TNUMBER && plain) {
        *(double *)to = lua_tonumber(L, -1);
      } else if (!read_value(r, depth + 1, to)) {
        return false;
      }
      lua_pop(L, 1);
    }
    return true;
  }
  const int type = lua_type(L, -1);
  if (type != LUA_TNUMBER && type != LUA_TBOOLEAN && mori_lua_class(L, -1) == MORI_CLASS_NONE) {
    refuse_value(r, depth);
  }
  mori_operand room;
  const mori_array *from = mori_lua_operand(L, -1, r->name, &room);
  bool fits =
      from->rank == part.rank && (from->type == MORI_BOOLEAN) == (part.type == MORI_BOOLEAN);
  for (int axis = 0; fits && axis < part.rank; axis++) {
    part.shape[axis] = r->array->shape[depth + axis];
    part.stride[axis] = r->array->stride[depth + axis];
    fits = from->shape[axis] == part.shape[axis];
  }
  if (!fits) {
    refuse_value(r, depth);
  }
  if (from->type > part.type) {
    return false;
  }
  mori_lua_check(L, mori_array_copy(mori_lua_context(L), &part, from));
  return true;
}

/* The shape, and the least type, that the first entries suggest. */
static mori_array first_impression(lua_State *L, int index, const char *name) {
  const int top = lua_gettop(L);
  mori_array guess = {.type = MORI_REAL};
  lua_pushvalue(L, index);
  for (; lua_istable(L, -1) && guess.rank < MORI_MAX_RANK; lua_rawgeti(L, -1, 1)) {
    guess.shape[guess.rank++] = lua_rawlen(L, -1);
  }
  const mori_array *inner = mori_lua_to_array(L, -1);
  if (lua_istable(L, -1) || (inner && guess.rank + inner->rank > MORI_MAX_RANK)) {
    mori_lua_error(L, "%s is nested too deeply: an array has at most %d axes", name, MORI_MAX_RANK);
  }
  for (int axis = 0; inner && axis < inner->rank; axis++) {
    guess.shape[guess.rank++] = inner->shape[axis];
  }
  guess.type = inner ? inner->type : lua_isboolean(L, -1) ? MORI_BOOLEAN : MORI_REAL;
  lua_settop(L, top);
  return guess;
}

const mori_array *mori_lua_push_from_table(lua_State *L, int index, const char *name) {
  index = lua_absindex(L, index);
  luaL_checkstack(L, MORI_MAX_RANK + 12, nullptr);
  const int top = lua_gettop(L);
  const mori_array guess = first_impression(L, index, name);
  for (mori_type type = guess.type;; type = MORI_COMPLEX) {
    reader r = {L, name, mori_lua_new_array(L, type, guess.rank, guess.shape), {0}};
    lua_pushvalue(L, index);
    const bool complete = read_value(&r, 0, r.array->data);
    lua_settop(L, top + complete);
    if (complete) {
      return r.array;
    }
  }
}
