/* Mori inside a host's own lua_State. */
#ifndef MORI_LUA_H
#define MORI_LUA_H

#include <lua.h>

#include "mori/array.h"

/* Makes `require "mori"` work in L, which needs Lua's standard libraries. `settings` may be
 * nullptr. On failure, a message is left on the stack. */
mori_status mori_lua_open(lua_State *L, const mori_settings *settings);

/* The context of an opened state. It lives until lua_close. */
mori_context *mori_lua_context(lua_State *L);

/* Pushes an array that shares the host's memory, without a copy. `release`, unless nullptr, is
 * called with `user` once Lua has dropped the array and all its views. */
void mori_lua_push_shared(lua_State *L, const mori_array *array, void (*release)(void *user),
                          void *user);

/* The array or operator at `index`, or nullptr. Valid while Lua holds the value. */
const mori_array *mori_lua_to_array(lua_State *L, int index);

/* Pushes a Lua function, of a number or an array, that calls the host's. Where Mori takes a
 * function of one variable, as a spectral density or a potential, it calls this one directly, on
 * many points at a time. `function.user` must live as long as Lua holds the value. */
void mori_lua_push_function(lua_State *L, mori_function function);

/* Takes from Lua's standard libraries all that reaches files, processes or native code, and leaves
 * standard output and error. With `allow` = 0, a script can then only compute and print. */
void mori_lua_confine(lua_State *L);

/* The entry point of the module for a stock interpreter. */
int luaopen_mori(lua_State *L);

#endif
