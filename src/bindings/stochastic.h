/* Series as the bindings see them. */
#ifndef MORI_BINDINGS_STOCHASTIC_H
#define MORI_BINDINGS_STOCHASTIC_H

#include "bindings/bindings.h"
#include "mori/stochastic.h"

/* The checked series that the mori.Series at `index` describes. Pushes two values, which keep it
 * alive. */
mori_series mori_lua_series(lua_State *L, int index);

#endif
