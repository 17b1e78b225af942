/* Plain data as bytes: a tag, then what the tag calls for. Stores keep these, so they are fixed.
 *
 * Counts and numbers take 8 bytes, least first. A table is the length of its list, the list, and
 * then keys and values up to a nil. A table with a metatable is a boxed object: the list of its
 * class, version and fields. */
#include <string.h>

#include "bindings/files.h"
#include "bindings/values.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "stores are little-endian");

/* Each level of objects takes two. */
constexpr int DEEPEST = 220;
constexpr int SMALL_BYTES = 1024;

enum {
  NIL = '0',
  NO = 'n',
  YES = 'y',
  INTEGER = 'i',
  FLOAT = 'f',
  COMPLEX = 'z',
  STRING = 's',
  ARRAY = 'a',
  OPERATOR = 'o',
  TABLE = 't',
  OBJECT = 'b',
};

/* Bytes gather in `small`, and move to a buffer of Mori's only if they outgrow it. */
typedef struct packer {
  lua_State *L;
  mori_buffer *out;
  mori_buffer small;
} packer;

/* The buffer's handle takes the place of argument 2. */
static void grow(packer *self, size_t more) {
  mori_context *ctx = mori_lua_context(self->L);
  if (self->out == &self->small) {
    self->out = mori_lua_loose_buffer(self->L);
    lua_replace(self->L, 2);
    mori_lua_check(self->L, mori_buffer_add(ctx, self->out, self->small.bytes, self->small.size));
  }
  mori_lua_check(self->L, mori_buffer_reserve(ctx, self->out, more));
}

static void put(packer *self, char tag, const void *bytes, size_t size) {
  if (self->out->capacity - self->out->size <= size) {
    grow(self, size + 1);
  }
  mori_buffer *out = self->out;
  if (tag) {
    out->bytes[out->size++] = tag;
  }
  memcpy(out->bytes + out->size, bytes, size);
  out->size += size;
}

static void put_count(packer *self, char tag, uint64_t count) {
  put(self, tag, &count, sizeof count);
}

static void pack_userdata(packer *self, int index) {
  lua_State *L = self->L;
  const mori_array *array = mori_lua_to_array(L, index);
  mori_complex z;
  if (!array) {
    luaL_argcheck(L, mori_lua_to_complex(L, index, &z), 1, "not plain data");
    put(self, COMPLEX, &z, sizeof z);
    return;
  }
  const uint8_t kind[] = {array->type, (uint8_t)array->rank};
  put(self, mori_lua_class(L, index) == MORI_CLASS_OPERATOR ? OPERATOR : ARRAY, kind, sizeof kind);
  for (int axis = 0; axis < array->rank; axis++) {
    put_count(self, 0, array->shape[axis]);
  }
  lua_pushvalue(L, index);
  array = mori_lua_dense(L, lua_gettop(L), array->type, MORI_ANY_RANK, "it");
  put(self, 0, array->data, mori_array_size(array) * mori_type_size(array->type));
  lua_pop(L, 1);
}

static void pack_value(packer *self, int index, int depth);

// NOLINTNEXTLINE(misc-no-recursion): the depth is limited
static void pack_table(packer *self, int index, int depth) {
  lua_State *L = self->L;
  luaL_argcheck(L, depth < DEEPEST && lua_checkstack(L, LUA_MINSTACK), 1, "too deep");
  const bool boxed = lua_getmetatable(L, index);
  lua_pop(L, boxed);
  lua_Integer length = 0;
  const size_t length_at = self->out->size + 1;
  put_count(self, boxed ? OBJECT : TABLE, 0);
  for (; lua_rawgeti(L, index, length + 1) != LUA_TNIL; lua_pop(L, 1), length++) {
    pack_value(self, lua_gettop(L), depth + 1);
  }
  memcpy(self->out->bytes + length_at, &length, sizeof length);
  for (; lua_next(L, index); lua_pop(L, 1)) {
    const lua_Integer key = lua_isinteger(L, -2) ? lua_tointeger(L, -2) : 0;
    if (key < 1 || key > length) {
      pack_value(self, lua_gettop(L) - 1, depth + 1);
      pack_value(self, lua_gettop(L), depth + 1);
    }
  }
  put(self, NIL, "", 0);
}

// NOLINTNEXTLINE(misc-no-recursion)
static void pack_value(packer *self, int index, int depth) {
  lua_State *L = self->L;
  switch (lua_type(L, index)) {
  case LUA_TNIL:
    put(self, NIL, "", 0);
    break;
  case LUA_TBOOLEAN:
    put(self, lua_toboolean(L, index) ? YES : NO, "", 0);
    break;
  case LUA_TNUMBER:
    if (lua_isinteger(L, index)) {
      put_count(self, INTEGER, (uint64_t)lua_tointeger(L, index));
    } else {
      put(self, FLOAT, &(double){lua_tonumber(L, index)}, sizeof(double));
    }
    break;
  case LUA_TSTRING:
    put_count(self, STRING, lua_rawlen(L, index));
    put(self, 0, lua_tostring(L, index), lua_rawlen(L, index));
    break;
  case LUA_TTABLE:
    pack_table(self, index, depth);
    break;
  default:
    pack_userdata(self, index);
  }
}

static int pack(lua_State *L) {
  char bytes[SMALL_BYTES];
  packer self = {L, &self.small, {.bytes = bytes, .capacity = sizeof bytes}};
  lua_settop(L, 2);
  pack_value(&self, 1, 0);
  lua_pushlstring(L, self.out->bytes, self.out->size);
  if (self.out != &self.small) {
    mori_buffer_release(mori_lua_context(L), self.out);
  }
  return 1;
}

typedef struct unpacker {
  lua_State *L;
  const char *next, *end;
  int restore; /* where on the stack */
} unpacker;

static void require(const unpacker *self, bool sound) {
  if (!sound) {
    mori_lua_error(self->L, "the stored data is damaged");
  }
}

static const char *take(unpacker *self, double size) {
  require(self, size <= (double)(self->end - self->next));
  self->next += (size_t)size;
  return self->next - (size_t)size;
}

static uint64_t take_count(unpacker *self) {
  uint64_t count;
  memcpy(&count, take(self, sizeof count), sizeof count);
  return count;
}

static void unpack_array(unpacker *self, bool as_operator) {
  const uint8_t *kind = (const uint8_t *)take(self, 2);
  const mori_type type = kind[0];
  const int rank = kind[1];
  require(self, type <= MORI_COMPLEX && rank >= 1 && rank <= MORI_MAX_RANK);
  size_t shape[MORI_MAX_RANK] = {0};
  double bytes = (double)mori_type_size(type);
  for (int axis = 0; axis < rank; axis++) {
    shape[axis] = take_count(self);
    bytes *= (double)shape[axis];
  }
  const char *data = take(self, bytes);
  require(self, !as_operator || (type == MORI_COMPLEX && rank == 2 && shape[0] == shape[1]));
  for (size_t i = 0; type == MORI_BOOLEAN && i < (size_t)bytes; i++) {
    require(self, data[i] == 0 || data[i] == 1);
  }
  memcpy(as_operator ? mori_lua_new_operator(self->L, shape[0])
                     : mori_lua_new_array(self->L, type, rank, shape)->data,
         data, (size_t)bytes);
}

static bool unpack_value(unpacker *self, int depth);

// NOLINTNEXTLINE(misc-no-recursion): the depth is limited
static void unpack_table(unpacker *self, int depth) {
  lua_State *L = self->L;
  const uint64_t length = take_count(self);
  require(self, length <= (size_t)(self->end - self->next) && length < INT_MAX && depth < DEEPEST &&
                    lua_checkstack(L, LUA_MINSTACK));
  lua_createtable(L, (int)length, 0);
  for (uint64_t i = 1; i <= length; i++) {
    require(self, unpack_value(self, depth + 1));
    lua_rawseti(L, -2, (lua_Integer)i);
  }
  while (unpack_value(self, depth + 1)) {
    require(self, lua_rawequal(L, -1, -1) && unpack_value(self, depth + 1));
    lua_rawset(L, -3);
  }
  lua_pop(L, 1);
}

/* Pushes a value. False if that is nil. */
// NOLINTNEXTLINE(misc-no-recursion)
static bool unpack_value(unpacker *self, int depth) {
  lua_State *L = self->L;
  const char tag = *take(self, 1);
  double parts[2];
  switch (tag) {
  case NIL:
    lua_pushnil(L);
    return false;
  case NO:
  case YES:
    lua_pushboolean(L, tag == YES);
    break;
  case INTEGER:
    lua_pushinteger(L, (lua_Integer)take_count(self));
    break;
  case FLOAT:
    memcpy(parts, take(self, sizeof *parts), sizeof *parts);
    lua_pushnumber(L, parts[0]);
    break;
  case COMPLEX:
    memcpy(parts, take(self, sizeof parts), sizeof parts);
    mori_lua_push_complex(L, __builtin_complex(parts[0], parts[1]));
    break;
  case STRING: {
    const uint64_t size = take_count(self);
    lua_pushlstring(L, take(self, (double)size), size);
    break;
  }
  case ARRAY:
  case OPERATOR:
    unpack_array(self, tag == OPERATOR);
    break;
  case OBJECT:
    lua_pushvalue(L, self->restore);
    unpack_table(self, depth);
    lua_call(L, 1, 1);
    break;
  default:
    require(self, tag == TABLE);
    unpack_table(self, depth);
  }
  return true;
}

static int unpack(lua_State *L) {
  size_t size;
  const char *bytes = luaL_checklstring(L, 1, &size);
  const size_t first = mori_lua_size(L, 2);
  luaL_checktype(L, 3, LUA_TFUNCTION);
  unpacker self = {L, bytes, bytes + size, 3};
  take(&self, (double)(first - 1));
  unpack_value(&self, 0);
  lua_pushinteger(L, self.next - bytes + 1);
  return 2;
}

MORI_NATIVE(packing) {
  static const luaL_Reg functions[] = {{"pack", pack}, {"unpack", unpack}, {nullptr, nullptr}};
  luaL_newlib(L, functions);
  return 1;
}
