/* Series as the bindings see them. */
#ifndef MORI_BINDINGS_STOCHASTIC_H
#define MORI_BINDINGS_STOCHASTIC_H

#include "bindings/bindings.h"
#include "mori/stochastic.h"

/* The checked series that the mori.Series at `index` describes. Pushes two values, which keep it
 * alive. */
mori_series mori_lua_series(lua_State *L, int index);

/* The list at `index` as whole numbers that are not negative. Pushes one value, which holds them.
 */
const size_t *mori_lua_sizes(lua_State *L, int index, const char *name, size_t *count);

#endif
