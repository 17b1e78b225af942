#include <math.h>

#include "bath/blocks.h"
#include "bindings/bath.h"
#include "core/memory.h"

/* Pushes field `key` of the table on top, which must be a list of at most `most` entries. */
static int push_list(lua_State *L, const char *key, size_t most) {
  if (!lua_istable(L, -1) || lua_getfield(L, -1, key) != LUA_TTABLE || lua_rawlen(L, -1) > most) {
    mori_lua_error(L,
                   "the expansion is damaged: `%s` must be a list of at most %zu. Make it again.",
                   key, most);
  }
  return (int)lua_rawlen(L, -1);
}

/* Pops a list of numbers. One that is missing becomes NaN, which the check of the whole refuses. */
static void pop_numbers(lua_State *L, int count, double *out) {
  for (int k = 0; k < count; k++) {
    out[k] = NAN;
    if (lua_istable(L, -1)) {
      out[k] = lua_rawgeti(L, -1, k + 1) == LUA_TNUMBER ? lua_tonumber(L, -1) : NAN;
      lua_pop(L, 1);
    }
  }
  lua_pop(L, 1);
}

static mori_block pop_block(lua_State *L) {
  mori_block block = {.size = push_list(L, "G", 2)};
  for (int row = 0; row < block.size; row++) {
    lua_rawgeti(L, -1, row + 1);
    pop_numbers(L, block.size, block.G[row]);
  }
  lua_pop(L, 1);
  push_list(L, "re", 2);
  pop_numbers(L, block.size, block.re);
  push_list(L, "im", 2);
  pop_numbers(L, block.size, block.im);
  lua_pop(L, 1);
  return block;
}

mori_expansion mori_lua_expansion(lua_State *L, int index) {
  lua_pushvalue(L, index);
  const int table = lua_gettop(L), count = push_list(L, "blocks", MORI_MAX_BLOCKS);
  mori_expansion expansion = {.count = (size_t)count,
                              .white = mori_lua_number_field(L, table, "white", 0),
                              .error = mori_lua_number_field(L, table, "error", NAN)};
  expansion.blocks = mori_lua_scratch(L, expansion.count + 1, sizeof(mori_block));
  lua_replace(L, table);
  for (int k = 0; k < count; k++) {
    lua_rawgeti(L, -1, k + 1);
    expansion.blocks[k] = pop_block(L);
  }
  lua_pop(L, 1);
  mori_lua_check(L, mori_expansion_check(mori_lua_context(L), &expansion));
  return expansion;
}

static void release_expansion(mori_context *ctx, void *expansion) {
  mori_expansion_release(ctx, expansion);
  mori_free(ctx, expansion);
}

static const mori_lua_kind EXPANSION = {"expansion", release_expansion};

mori_expansion *mori_lua_new_expansion(lua_State *L) {
  void **slot = mori_lua_new_handle(L, &EXPANSION);
  *slot = mori_calloc(mori_lua_context(L), 1, sizeof(mori_expansion));
  mori_lua_check(L, *slot ? MORI_OK : MORI_NO_MEMORY);
  return *slot;
}

static void push_numbers(lua_State *L, int count, const double *values) {
  lua_createtable(L, count, 0);
  for (int k = 0; k < count; k++) {
    lua_pushnumber(L, values[k]);
    lua_rawseti(L, -2, k + 1);
  }
}

static void push_block(lua_State *L, const mori_block *block) {
  lua_createtable(L, 0, 3);
  lua_createtable(L, block->size, 0);
  for (int row = 0; row < block->size; row++) {
    push_numbers(L, block->size, block->G[row]);
    lua_rawseti(L, -2, row + 1);
  }
  lua_setfield(L, -2, "G");
  push_numbers(L, block->size, block->re);
  lua_setfield(L, -2, "re");
  push_numbers(L, block->size, block->im);
  lua_setfield(L, -2, "im");
}

void mori_lua_push_expansion(lua_State *L, const mori_expansion *expansion) {
  lua_newtable(L);
  lua_createtable(L, (int)expansion->count, 0);
  for (size_t k = 0; k < expansion->count; k++) {
    push_block(L, &expansion->blocks[k]);
    lua_rawseti(L, -2, (lua_Integer)k + 1);
  }
  lua_setfield(L, -2, "blocks");
  mori_lua_set_number(L, "white", expansion->white);
  mori_lua_set_integer(L, "size", (lua_Integer)mori_expansion_size(expansion));
  if (!isnan(expansion->error)) {
    mori_lua_set_number(L, "error", expansion->error);
  }
}
