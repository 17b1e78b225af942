#include <math.h>
#include <string.h>

#include "bindings/bindings.h"
#include "quantum/lineshape.h"
#include "quantum/mixture.h"
#include "quantum/redfield.h"
#include "quantum/trace.h"

static const mori_array *read_state(lua_State *L, const char *name) {
  const mori_array *state = mori_lua_dense(L, 1, MORI_COMPLEX, MORI_ANY_RANK, name);
  if (state->rank < 1 || state->rank > 2 || state->shape[0] != state->shape[state->rank - 1] ||
      state->shape[0] == 0) {
    mori_lua_error(L, "%s must be a ket or a square matrix, and not empty.", name);
  }
  mori_lua_check_finite(L, state, name);
  return state;
}

static int mixture(lua_State *L) {
  const char *name = luaL_checkstring(L, 2);
  const bool with_kets = lua_toboolean(L, 3);
  const mori_array *state = read_state(L, name);
  const size_t n = state->shape[0], room = state->rank == 1 ? 1 : n;
  mori_mixture parts = {.weights = mori_lua_scratch(L, room, sizeof(double))};
  parts.kets = with_kets ? mori_lua_scratch(L, room * n, sizeof(mori_complex)) : nullptr;
  mori_lua_check(
      L, mori_mixture_of(mori_lua_context(L), name, n, state->data, state->rank == 1, &parts));
  memcpy(mori_lua_new_vector(L, parts.count), parts.weights, parts.count * sizeof(double));
  if (with_kets) {
    memcpy(mori_lua_new_array(L, MORI_COMPLEX, 2, (size_t[]){parts.count, n})->data, parts.kets,
           parts.count * n * sizeof(mori_complex));
  }
  return 1 + with_kets;
}

static int singular_values(lua_State *L) {
  const mori_array *matrix = mori_lua_dense(L, 1, MORI_COMPLEX, 2, "the matrix");
  const size_t rows = matrix->shape[0], columns = matrix->shape[1];
  double *values = mori_lua_new_vector(L, rows < columns ? rows : columns);
  mori_lua_check(L, mori_singular_values(mori_lua_context(L), rows, columns, matrix->data, values));
  return 1;
}

static size_t read_sizes(lua_State *L, mori_subsystems *parts) {
  const mori_array *sizes = mori_lua_dense(L, 2, MORI_REAL, 1, "sizes");
  const double *size = sizes->data;
  if (sizes->shape[0] > MORI_MAX_SUBSYSTEMS) {
    mori_lua_error(L, "sizes lists %zu subsystems; the most is %d.", sizes->shape[0],
                   MORI_MAX_SUBSYSTEMS);
  }
  double levels = 1;
  for (parts->count = 0; parts->count < sizes->shape[0]; parts->count++) {
    levels = fmin(levels * fmax(size[parts->count], 1), 1e18);
    parts->sizes[parts->count] = (size_t)fmin(fmax(size[parts->count], 1), 1e18);
  }
  return (size_t)levels;
}

static void read_keep(lua_State *L, mori_subsystems *parts) {
  const mori_array *keep = mori_lua_dense(L, 3, MORI_REAL, 1, "keep");
  bool taken[MORI_MAX_SUBSYSTEMS] = {0};
  for (parts->kept = 0; parts->kept < keep->shape[0]; parts->kept++) {
    const double which = ((const double *)keep->data)[parts->kept];
    if (!(which >= 1 && which <= (double)parts->count) || taken[(size_t)which - 1]) {
      mori_lua_error(L, "keep names subsystem %g. Name each at most once, from 1 to %zu.", which,
                     parts->count);
    }
    taken[(size_t)which - 1] = true;
    parts->keep[parts->kept] = (size_t)which - 1;
  }
}

static int partial_trace(lua_State *L) {
  const mori_array *state = read_state(L, "the state");
  mori_subsystems parts;
  const size_t levels = read_sizes(L, &parts);
  read_keep(L, &parts);
  if (state->shape[0] != levels) {
    mori_lua_error(L, "the state has %zu levels, and sizes multiply to %zu. List every subsystem.",
                   state->shape[0], levels);
  }
  mori_complex *out = mori_lua_new_operator(L, mori_kept_levels(&parts));
  mori_lua_check(
      L, mori_partial_trace(mori_lua_context(L), &parts, state->data, state->rank == 1, out));
  return 1;
}

static const mori_complex *matrix_field(lua_State *L, int table, const char *key, size_t n) {
  const mori_array *matrix = mori_lua_dense_field(L, table, key, MORI_COMPLEX, 2);
  if (!matrix || matrix->shape[0] != n || matrix->shape[1] != n) {
    mori_lua_error(L, "%s must be %zu x %zu.", key, n, n);
  }
  return matrix->data;
}

static int redfield(lua_State *L) {
  const int table = 1, channels = 2;
  const mori_array *times = mori_lua_dense(L, 3, MORI_REAL, 1, "times");
  luaL_checktype(L, channels, LUA_TTABLE);
  const mori_array *energies = mori_lua_dense_field(L, table, "energies", MORI_REAL, 1);
  luaL_argcheck(L, energies && times->shape[0] > 0, 1, "energies and times are needed");
  const size_t n = energies->shape[0], count = lua_rawlen(L, channels);
  const mori_complex *start = matrix_field(L, table, "rho0", n);
  mori_channel *list = mori_lua_scratch(L, count + 1, sizeof *list);
  for (size_t k = 0; k < count; k++) {
    luaL_checkstack(L, LUA_MINSTACK, "too many baths");
    lua_rawgeti(L, channels, (lua_Integer)k + 1);
    const int channel = lua_gettop(L);
    list[k].A = matrix_field(L, channel, "A", n);
    list[k].B = matrix_field(L, channel, "B", n);
    list[k].cutoff = mori_lua_number_field(L, channel, "cutoff", INFINITY);
  }
  mori_complex *rho =
      mori_lua_new_array(L, MORI_COMPLEX, 3, (size_t[]){times->shape[0], n, n})->data;
  memcpy(rho, start, n * n * sizeof *rho);
  const mori_redfield equation = {n, count, energies->data, list};
  mori_lua_check(L, mori_redfield_propagate(mori_lua_context(L), &equation, times->shape[0],
                                            times->data, rho));
  return 1;
}

static mori_signal read_edges(lua_State *L) {
  const mori_array *edges = mori_lua_dense(L, 1, MORI_REAL, 1, "edges");
  luaL_argcheck(L, edges->shape[0] > 1, 1, "an interval is needed");
  return (mori_signal){.count = edges->shape[0] - 1, .edges = edges->data};
}

static int nodes(lua_State *L) {
  const mori_signal signal = read_edges(L);
  double *times = mori_lua_new_vector(L, signal.count * MORI_NODES + 2);
  *times++ = signal.edges[0];
  for (size_t k = 0; k < signal.count; k++) {
    for (int j = 0; j < MORI_NODES; j++) {
      *times++ = mori_gauss_node(signal.edges[k], signal.edges[k + 1], j);
    }
  }
  *times = signal.edges[signal.count];
  return 1;
}

static int lineshape(lua_State *L) {
  mori_signal signal = read_edges(L);
  const mori_array *values = mori_lua_dense(L, 2, MORI_COMPLEX, 1, "values");
  const mori_array *w = mori_lua_dense(L, 3, MORI_REAL, 1, "frequencies");
  luaL_argcheck(L, values->shape[0] == signal.count * MORI_NODES + 2, 2, "one for each node");
  signal.values = (const mori_complex *)values->data + 1;
  double *S = mori_lua_new_vector(L, w->shape[0]);
  mori_signal_size size;
  mori_lua_check(L, mori_lineshape(mori_lua_context(L), signal, w->shape[0], w->data, S, &size));
  lua_pushnumber(L, size.area);
  lua_pushnumber(L, size.roughness);
  return 3;
}

MORI_NATIVE(quantum) {
  static const luaL_Reg functions[] = {
      {"mixture", mixture},
      {"singular_values", singular_values},
      {"partial_trace", partial_trace},
      {"redfield", redfield},
      {"nodes", nodes},
      {"lineshape", lineshape},
      {nullptr, nullptr},
  };
  luaL_newlib(L, functions);
  return 1;
}
