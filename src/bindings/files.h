/* Arguments and results that the bindings of files and sweeps share. */
#ifndef MORI_BINDINGS_FILES_H
#define MORI_BINDINGS_FILES_H

#include "bindings/bindings.h"
#include "io/file.h"

/* A string that names a file: not empty, and without a zero byte. */
const char *mori_lua_path(lua_State *L, int index);
size_t mori_lua_size(lua_State *L, int index);

mori_input *mori_lua_input(lua_State *L, int index);
mori_output *mori_lua_output(lua_State *L, int index);

/* Pushes an empty buffer, which is released when the running function returns or raises. */
mori_buffer *mori_lua_buffer(lua_State *L);
/* The same, but left to the collector, so that it may move on the stack. */
mori_buffer *mori_lua_loose_buffer(lua_State *L);

/* Copies the list of sizes at `index`, one for each axis, and returns their number. */
int mori_lua_extents(lua_State *L, int index, size_t *extents);

#endif
