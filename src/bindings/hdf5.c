#include "io/hdf5.h"

#include <string.h>

#include "bindings/files.h"
#include "core/memory.h"

/* About what a value takes in a list of Lua's. */
constexpr int VALUE_BYTES = 48;

static const char *const kind_names[] = {"boolean", "real",   "complex", "integer", "string",
                                         "ragged",  "record", "group",   "other",   nullptr};

static void release_file(mori_context *ctx, void *file) { mori_hdf5_close(ctx, file); }

static const mori_lua_kind file_kind = {"HDF5 file", release_file};

static mori_hdf5 *file_of(lua_State *L) { return mori_lua_handle(L, 1, &file_kind); }

static mori_hdf5_place place_of(lua_State *L) {
  return (mori_hdf5_place){luaL_checkstring(L, 2), luaL_optstring(L, 3, nullptr),
                           luaL_optstring(L, 4, nullptr)};
}

/* The handle is closed at once if `start` fails, so that nothing waits for the collector. */
static int push_file(lua_State *L,
                     mori_status (*start)(mori_context *, const char *, mori_hdf5 **)) {
  const char *path = mori_lua_path(L, 1);
  mori_hdf5 **slot = (mori_hdf5 **)mori_lua_new_handle(L, &file_kind);
  const mori_status status = start(mori_lua_context(L), path, slot);
  if (status != MORI_OK) {
    lua_toclose(L, -1);
  }
  mori_lua_check(L, status);
  return 1;
}

static int open_file(lua_State *L) { return push_file(L, mori_hdf5_open); }

static int create(lua_State *L) { return push_file(L, mori_hdf5_create); }

static int commit(lua_State *L) {
  mori_lua_check(L, mori_hdf5_commit(mori_lua_context(L), file_of(L)));
  return 0;
}

static mori_hdf5_info info_of(lua_State *L, mori_hdf5_place place) {
  mori_hdf5_info info;
  mori_lua_check(L, mori_hdf5_inspect(mori_lua_context(L), file_of(L), place, &info));
  return info;
}

static int inspect(lua_State *L) {
  const mori_hdf5_info info = info_of(L, place_of(L));
  lua_pushstring(L, kind_names[info.kind]);
  lua_createtable(L, info.rank, 0);
  for (int axis = 0; axis < info.rank; axis++) {
    lua_pushinteger(L, info.shape[axis] < LUA_MAXINTEGER ? (lua_Integer)info.shape[axis]
                                                         : LUA_MAXINTEGER);
    lua_rawseti(L, -2, axis + 1);
  }
  lua_pushinteger(L, (lua_Integer)info.address);
  return 3;
}

static int push_names(lua_State *L, mori_status (*list)(mori_context *, mori_hdf5 *, const char *,
                                                        mori_buffer *)) {
  const char *path = luaL_checkstring(L, 2);
  mori_buffer *names = mori_lua_buffer(L);
  mori_lua_check(L, list(mori_lua_context(L), file_of(L), path, names));
  lua_newtable(L);
  lua_Integer count = 0;
  for (size_t at = 0; at < names->size; at += strlen(names->bytes + at) + 1) {
    lua_pushstring(L, names->bytes + at);
    lua_rawseti(L, -2, ++count);
  }
  return 1;
}

static int members(lua_State *L) { return push_names(L, mori_hdf5_members); }

static int attributes(lua_State *L) { return push_names(L, mori_hdf5_attributes); }

static mori_hdf5_slab whole(const mori_hdf5_info *info) {
  mori_hdf5_slab slab = {.count = {1}};
  for (int axis = 0; axis < info->rank; axis++) {
    slab.step[axis] = 1;
    slab.count[axis] = info->shape[axis];
  }
  return slab;
}

static int read_array(lua_State *L) {
  const mori_hdf5_place place = place_of(L);
  const mori_hdf5_info info = info_of(L, place);
  luaL_argcheck(L, info.kind <= MORI_HDF5_INTEGER && info.rank > 0, 2, "not an array");
  mori_hdf5_slab slab = whole(&info);
  if (!place.attribute && !lua_isnoneornil(L, 5)) {
    mori_lua_extents(L, 5, slab.start);
    mori_lua_extents(L, 6, slab.step);
    mori_lua_extents(L, 7, slab.count);
  }
  const mori_hdf5_kind kind = info.kind == MORI_HDF5_INTEGER ? MORI_HDF5_REAL : info.kind;
  const mori_type type = kind == MORI_HDF5_COMPLEX ? MORI_COMPLEX
                         : kind == MORI_HDF5_REAL  ? MORI_REAL
                                                   : MORI_BOOLEAN;
  const mori_array *array = mori_lua_new_array(L, type, info.rank, slab.count);
  mori_lua_check(L,
                 mori_hdf5_read(mori_lua_context(L), file_of(L), place, kind, &slab, array->data));
  const size_t flags = kind == MORI_HDF5_BOOLEAN ? mori_array_size(array) : 0;
  for (uint8_t *flag = array->data; flag < (uint8_t *)array->data + flags; flag++) {
    *flag = *flag != 0;
  }
  return 1;
}

static void push_element(lua_State *L, mori_hdf5_kind kind, const void *data, size_t i) {
  switch (kind) {
  case MORI_HDF5_BOOLEAN:
    lua_pushboolean(L, ((const uint8_t *)data)[i]);
    break;
  case MORI_HDF5_REAL:
    lua_pushnumber(L, ((const double *)data)[i]);
    break;
  case MORI_HDF5_COMPLEX:
    mori_lua_push_complex(L, ((const mori_complex *)data)[i]);
    break;
  default:
    lua_pushinteger(L, ((const int64_t *)data)[i]);
  }
}

static int read_runs(lua_State *L, mori_hdf5_place place, mori_hdf5_kind kind) {
  mori_buffer *runs = mori_lua_buffer(L);
  mori_lua_check(L, mori_hdf5_read_runs(mori_lua_context(L), file_of(L), place, runs));
  lua_newtable(L);
  lua_Integer count = 0;
  for (size_t at = 0, size; at < runs->size; at += size) {
    memcpy(&size, runs->bytes + at, sizeof size);
    at += sizeof size;
    if (kind == MORI_HDF5_STRING) {
      lua_pushlstring(L, runs->bytes + at, size);
    } else {
      memcpy(mori_lua_new_vector(L, size / sizeof(double)), runs->bytes + at, size);
    }
    lua_rawseti(L, -2, ++count);
  }
  return 1;
}

static int read_list(lua_State *L) {
  mori_context *ctx = mori_lua_context(L);
  const mori_hdf5_place place = place_of(L);
  const mori_hdf5_info info = info_of(L, place);
  luaL_argcheck(L, info.kind <= MORI_HDF5_RAGGED, 2, "not a list");
  double count = 1;
  for (int axis = 0; axis < info.rank; axis++) {
    count *= (double)info.shape[axis];
  }
  mori_lua_check(L, mori_memory_check(ctx, count * VALUE_BYTES, place.path));
  if (info.kind >= MORI_HDF5_STRING) {
    return read_runs(L, place, info.kind);
  }
  const mori_hdf5_slab slab = whole(&info);
  void *data = mori_lua_scratch(L, (size_t)count, sizeof(mori_complex));
  mori_lua_check(L, mori_hdf5_read(ctx, file_of(L), place, info.kind, &slab, data));
  lua_createtable(L, count < INT_MAX ? (int)count : 0, 0);
  for (size_t i = 0; i < (size_t)count; i++) {
    push_element(L, info.kind, data, i);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}

/* Copies the value on top of the stack to element i. A string stays Lua's. */
static void store_element(lua_State *L, mori_hdf5_kind kind, void *data, size_t i) {
  switch (kind) {
  case MORI_HDF5_BOOLEAN:
    ((uint8_t *)data)[i] = (uint8_t)lua_toboolean(L, -1);
    break;
  case MORI_HDF5_REAL:
    ((double *)data)[i] = lua_tonumber(L, -1);
    break;
  case MORI_HDF5_COMPLEX:
    mori_lua_to_complex(L, -1, (mori_complex *)data + i);
    break;
  case MORI_HDF5_INTEGER:
    ((int64_t *)data)[i] = lua_tointeger(L, -1);
    break;
  default:
    luaL_checktype(L, -1, LUA_TSTRING);
    ((const char **)data)[i] = lua_tostring(L, -1);
  }
}

/* The elements of the array on top of the stack, which has to have this many. */
static const void *elements_of(lua_State *L, mori_hdf5_kind kind, size_t size) {
  const mori_array *array = mori_lua_dense(L, lua_gettop(L), (mori_type)kind, MORI_ANY_RANK, "it");
  if (mori_array_size(array) != size) {
    mori_lua_error(L, "arrays of different sizes cannot be stacked");
  }
  return array->data;
}

/* The elements of the list at `items`: scalars, or arrays of one size end to end. */
static const void *gather(lua_State *L, int items, mori_hdf5_kind kind, size_t elements) {
  const size_t count = lua_rawlen(L, items), each = count ? elements / count : 0;
  luaL_argcheck(L, count > 0 && count * each == elements, items, "the shape does not fit");
  const size_t width = kind <= MORI_HDF5_COMPLEX ? mori_type_size((mori_type)kind) : sizeof(double);
  lua_rawgeti(L, items, 1);
  const bool arrays = kind <= MORI_HDF5_COMPLEX && mori_lua_to_array(L, -1);
  if (arrays && count == 1) {
    return elements_of(L, kind, each);
  }
  luaL_argcheck(L, arrays || each == 1, items, "the shape does not fit");
  char *data = mori_lua_scratch(L, elements, width);
  for (size_t i = 0; i < count; i++, lua_pop(L, 1)) {
    lua_rawgeti(L, items, (lua_Integer)i + 1);
    if (arrays) {
      memcpy(data + i * each * width, elements_of(L, kind, each), each * width);
    } else {
      store_element(L, kind, data, i);
    }
  }
  return data;
}

static int write_place(lua_State *L) {
  const mori_hdf5_place place = {luaL_checkstring(L, 2), luaL_optstring(L, 3, nullptr), nullptr};
  mori_hdf5_info info = {.kind = (mori_hdf5_kind)luaL_checkoption(L, 4, nullptr, kind_names)};
  const void *data = nullptr;
  if (info.kind != MORI_HDF5_GROUP) {
    luaL_argcheck(L, info.kind <= MORI_HDF5_STRING, 4, "not a kind that is written");
    luaL_checktype(L, 6, LUA_TTABLE);
    info.rank = mori_lua_extents(L, 5, info.shape);
    const mori_array all = mori_array_view(nullptr, MORI_REAL, info.rank, info.shape);
    data = gather(L, 6, info.kind, mori_array_size(&all));
  }
  mori_lua_check(L, mori_hdf5_write(mori_lua_context(L), file_of(L), place, &info, data));
  return 0;
}

MORI_NATIVE(hdf5) {
  static const luaL_Reg functions[] = {
      {"open", open_file},        {"create", create},       {"commit", commit},
      {"inspect", inspect},       {"members", members},     {"attributes", attributes},
      {"read_array", read_array}, {"read_list", read_list}, {"write", write_place},
      {nullptr, nullptr},
  };
  luaL_newlib(L, functions);
  return 1;
}
