#include "bindings/files.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "core/memory.h"
#include "io/binary.h"
#include "io/hash.h"

static void release_input(mori_context *ctx, void *input) { mori_input_close(ctx, input); }

static void release_output(mori_context *ctx, void *output) { mori_output_close(ctx, output); }

static void release_buffer(mori_context *ctx, void *buffer) {
  mori_buffer_release(ctx, buffer);
  mori_free(ctx, buffer);
}

static const mori_lua_kind input_kind = {"input", release_input};
static const mori_lua_kind output_kind = {"output", release_output};
static const mori_lua_kind buffer_kind = {"buffer", release_buffer};

const char *mori_lua_path(lua_State *L, int index) {
  size_t size;
  const char *path = luaL_checklstring(L, index, &size);
  if (size == 0 || size != strlen(path)) {
    mori_lua_error(L, "the name of a file cannot be empty or hold a zero byte");
  }
  return path;
}

size_t mori_lua_size(lua_State *L, int index) {
  const lua_Integer size = luaL_checkinteger(L, index);
  luaL_argcheck(L, size >= 0, index, "a size cannot be negative");
  return (size_t)size;
}

mori_input *mori_lua_input(lua_State *L, int index) {
  return mori_lua_handle(L, index, &input_kind);
}

mori_output *mori_lua_output(lua_State *L, int index) {
  return mori_lua_handle(L, index, &output_kind);
}

mori_buffer *mori_lua_loose_buffer(lua_State *L) {
  void **slot = mori_lua_new_handle(L, &buffer_kind);
  *slot = mori_calloc(mori_lua_context(L), 1, sizeof(mori_buffer));
  mori_lua_check(L, *slot ? MORI_OK : MORI_NO_MEMORY);
  return *slot;
}

mori_buffer *mori_lua_buffer(lua_State *L) {
  mori_buffer *buffer = mori_lua_loose_buffer(L);
  lua_toclose(L, -1);
  return buffer;
}

int mori_lua_extents(lua_State *L, int index, size_t *extents) {
  luaL_checktype(L, index, LUA_TTABLE);
  const size_t rank = lua_rawlen(L, index);
  luaL_argcheck(L, rank <= MORI_MAX_RANK, index, "too many axes");
  for (size_t axis = 0; axis < rank; axis++) {
    lua_rawgeti(L, index, (lua_Integer)axis + 1);
    extents[axis] = mori_lua_size(L, -1);
    lua_pop(L, 1);
  }
  return (int)rank;
}

static int check_allowed(lua_State *L) {
  mori_lua_check(L, mori_file_allowed(mori_lua_context(L), mori_lua_path(L, 1)));
  return 0;
}

static int check_memory(lua_State *L) {
  mori_context *ctx = mori_lua_context(L);
  mori_lua_check(L, mori_memory_check(ctx, luaL_checknumber(L, 1), luaL_checkstring(L, 2)));
  mori_lua_check(L, mori_poll(ctx));
  return 0;
}

static int make_folder(lua_State *L) {
  check_allowed(L);
  const char *path = lua_tostring(L, 1);
  const bool made = mkdir(path, 0777) == 0;
  const int error = errno;
  struct stat facts;
  if (!made && !(stat(path, &facts) == 0 && S_ISDIR(facts.st_mode))) {
    errno = error;
    mori_lua_check(L, mori_file_fail(mori_lua_context(L), "make the folder", path));
  }
  lua_pushboolean(L, made);
  return 1;
}

static int open_input(lua_State *L) {
  const char *path = mori_lua_path(L, 1);
  mori_input **slot = (mori_input **)mori_lua_new_handle(L, &input_kind);
  mori_lua_check(L, mori_input_open(mori_lua_context(L), path, slot));
  return 1;
}

static int input_size(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)mori_lua_input(L, 1)->size);
  return 1;
}

static int recode(lua_State *L) {
  mori_lua_check(
      L, mori_input_recode(mori_lua_context(L), mori_lua_input(L, 1), luaL_checkstring(L, 2)));
  return 0;
}

static int read_bytes(lua_State *L) {
  mori_context *ctx = mori_lua_context(L);
  const mori_input *input = mori_lua_input(L, 1);
  const size_t offset = mori_lua_size(L, 2), size = mori_lua_size(L, 3);
  mori_lua_check(L, mori_input_holds(ctx, input, offset, (double)size));
  luaL_Buffer bytes;
  mori_lua_check(L, mori_input_read(ctx, input, offset, luaL_buffinitsize(L, &bytes, size), size));
  luaL_pushresultsize(&bytes, size);
  return 1;
}

static int read_numbers(lua_State *L) {
  mori_context *ctx = mori_lua_context(L);
  const mori_input *input = mori_lua_input(L, 1);
  size_t shape[MORI_MAX_RANK];
  const int rank = mori_lua_extents(L, 2, shape);
  const char order = *luaL_checkstring(L, 3);
  const mori_binary layout = {
      .swapped = order == (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '>' : '<'),
      .kind = *luaL_checkstring(L, 4),
      .size = mori_lua_size(L, 5),
      .offset = mori_lua_size(L, 6),
      .stride = mori_lua_size(L, 7),
  };
  double count = 1;
  for (int axis = 0; axis < rank; axis++) {
    count *= (double)shape[axis];
  }
  mori_type type;
  mori_lua_check(L, mori_binary_check(ctx, input, &layout, count, &type));
  mori_lua_check(L,
                 mori_binary_read(ctx, input, &layout, mori_lua_new_array(L, type, rank, shape)));
  return 1;
}

static int hash(lua_State *L) {
  mori_digest digest;
  if (lua_type(L, 1) == LUA_TSTRING) {
    digest = mori_hash(lua_tostring(L, 1), lua_rawlen(L, 1));
  } else {
    mori_lua_check(L, mori_hash_input(mori_lua_context(L), mori_lua_input(L, 1), &digest));
  }
  lua_pushlstring(L, (const char *)digest.bytes, sizeof digest.bytes);
  return 1;
}

static int create(lua_State *L) {
  const char *path = mori_lua_path(L, 1);
  mori_output **slot = (mori_output **)mori_lua_new_handle(L, &output_kind);
  mori_lua_check(L, mori_output_open(mori_lua_context(L), path, slot));
  return 1;
}

static int append(lua_State *L) {
  mori_output *output = mori_lua_output(L, 1);
  const void *bytes;
  size_t size;
  if (lua_type(L, 2) == LUA_TSTRING) {
    bytes = lua_tolstring(L, 2, &size);
  } else {
    const mori_type type = mori_lua_array(L, 2, "the value")->type;
    const mori_array *array = mori_lua_dense(L, 2, type, MORI_ANY_RANK, "the value");
    bytes = array->data;
    size = mori_array_size(array) * mori_type_size(type);
  }
  mori_lua_check(L, mori_output_write(mori_lua_context(L), output, output->size, bytes, size));
  return 0;
}

static int commit(lua_State *L) {
  mori_lua_check(L, mori_output_commit(mori_lua_context(L), mori_lua_output(L, 1)));
  return 0;
}

MORI_NATIVE(files) {
  static const luaL_Reg functions[] = {
      {"check_allowed", check_allowed},
      {"check_memory", check_memory},
      {"make_folder", make_folder},
      {"open", open_input},
      {"size", input_size},
      {"recode", recode},
      {"read", read_bytes},
      {"read_numbers", read_numbers},
      {"hash", hash},
      {"create", create},
      {"append", append},
      {"commit", commit},
      {nullptr, nullptr},
  };
  luaL_newlib(L, functions);
  return 1;
}
