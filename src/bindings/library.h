/* The modules that the build compiles in. */
#ifndef MORI_BINDINGS_LIBRARY_H
#define MORI_BINDINGS_LIBRARY_H

#include "bindings/bindings.h"

/* Either a native module's opener or the bytecode of a Lua one. */
typedef struct mori_module {
  const char *name;
  lua_CFunction open;
  const char *code;
  size_t size;
} mori_module;

/* Ends with a nullptr name. */
extern const mori_module mori_modules[];

/* How the source name of each compiled module starts. */
#define MORI_LIBRARY_SOURCE "@[mori]/"

#endif
