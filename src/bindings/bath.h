/* Expansions of a bath, between their Lua and C forms. */
#ifndef MORI_BINDINGS_BATH_H
#define MORI_BINDINGS_BATH_H

#include "bindings/bindings.h"
#include "mori/expansion.h"

/* The checked expansion at `index`. Pushes one value, which owns its blocks. */
mori_expansion mori_lua_expansion(lua_State *L, int index);

/* Pushes a handle that owns an empty expansion, for Mori to fill. */
mori_expansion *mori_lua_new_expansion(lua_State *L);

/* Pushes the fields of an expansion as a plain table. */
void mori_lua_push_expansion(lua_State *L, const mori_expansion *expansion);

#endif
