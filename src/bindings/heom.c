/* mori.native.heom: hierarchies, their propagation and their steady states. */
#include "mori/heom.h"

#include <string.h>

#include "bindings/bath.h"
#include "heom/checks.h"

enum { PIECE_COLUMNS = sizeof(mori_piece) / sizeof(double) };

static void release_heom(mori_context *ctx, void *heom) { mori_heom_free(ctx, heom); }
static const mori_lua_kind heom_kind = {"hierarchy", release_heom};

static void release_pieces(mori_context *ctx, void *pieces) {
  mori_pulse_release(ctx, &(mori_pulse){.pieces = pieces});
}
static const mori_lua_kind pieces_kind = {"pulse", release_pieces};

/* Returns nil and the message for a failure that another truncation may cure; raises any other. */
static int curable(lua_State *L, mori_status status, mori_status curable_status) {
  if (status != curable_status) {
    mori_lua_check(L, status);
  }
  lua_pushnil(L);
  lua_pushstring(L, mori_message(mori_lua_context(L)));
  return 2;
}

/* Matrices of this size, along the last two axes of the value at `index`. */
static const mori_array *matrices(lua_State *L, int index, int rank, size_t levels,
                                  const char *name) {
  const mori_array *array = mori_lua_dense(L, index, MORI_COMPLEX, rank, name);
  if (array->shape[rank - 2] != levels || array->shape[rank - 1] != levels) {
    mori_lua_error(L, "%s is %zu x %zu, and the system has %zu levels.", name,
                   array->shape[rank - 2], array->shape[rank - 1], levels);
  }
  return array;
}

/* The readers of a system leave all that they fetch on the stack, to keep it alive. */
static const mori_complex *matrix_field(lua_State *L, int table, const char *key, size_t levels) {
  lua_getfield(L, table, key);
  return matrices(L, lua_gettop(L), 2, levels, key)->data;
}

static int list_field(lua_State *L, int table, const char *key, size_t *count) {
  lua_getfield(L, table, key);
  luaL_checktype(L, -1, LUA_TTABLE);
  *count = lua_rawlen(L, -1);
  luaL_checkstack(L, 4 * (int)(*count < LUAI_MAXSTACK ? *count : LUAI_MAXSTACK) + LUA_MINSTACK,
                  key);
  return lua_gettop(L);
}

static int item(lua_State *L, int list, size_t index) {
  lua_rawgeti(L, list, (lua_Integer)index + 1);
  return lua_gettop(L);
}

static void read_baths(lua_State *L, mori_heom_system *system) {
  size_t expansion_count = 0;
  const int couplings = list_field(L, 1, "couplings", &system->bath_count);
  const int expansions = list_field(L, 2, "expansions", &expansion_count);
  mori_heom_bath *baths = mori_lua_scratch(L, system->bath_count, sizeof *baths);
  luaL_argcheck(L, expansion_count == system->bath_count, 2, "one expansion for each coupling");
  for (size_t b = 0; b < system->bath_count; b++) {
    baths[b].coupling = matrices(L, item(L, couplings, b), 2, system->levels, "a coupling")->data;
    baths[b].expansion = mori_lua_expansion(L, item(L, expansions, b));
  }
  system->baths = baths;
}

static void read_drives(lua_State *L, mori_heom_system *system) {
  const int list = list_field(L, 1, "drives", &system->drive_count);
  mori_heom_drive *drives = mori_lua_scratch(L, system->drive_count, sizeof *drives);
  for (size_t d = 0; d < system->drive_count; d++) {
    const int drive = item(L, list, d);
    drives[d].H = matrix_field(L, drive, "H", system->levels);
    const mori_array *pieces = mori_lua_dense_field(L, drive, "pieces", MORI_REAL, 2);
    luaL_argcheck(L, pieces && pieces->shape[1] == PIECE_COLUMNS, 1, "the pieces of a pulse");
    drives[d].pulse = (mori_pulse){pieces->shape[0], pieces->data};
  }
  system->drives = drives;
}

static void read_lindblad(lua_State *L, mori_heom_system *system) {
  const int list = list_field(L, 1, "lindblad", &system->lindblad_count);
  const mori_complex **lindblad =
      (const mori_complex **)mori_lua_scratch(L, system->lindblad_count, sizeof *lindblad);
  for (size_t i = 0; i < system->lindblad_count; i++) {
    lindblad[i] = matrices(L, item(L, list, i), 2, system->levels, "lindblad")->data;
  }
  system->lindblad = lindblad;
}

static int new_hierarchy(lua_State *L) {
  mori_heom_system system = {.levels = (size_t)mori_lua_integer_field(L, 1, "levels", 0)};
  const mori_heom_truncation truncation = {.depth =
                                               (size_t)mori_lua_integer_field(L, 2, "depth", 0),
                                           .threshold = mori_lua_number_field(L, 2, "threshold", 0),
                                           .time = mori_lua_number_field(L, 2, "time", 0),
                                           .frequency = mori_lua_number_field(L, 2, "frequency", 0),
                                           .max_size = (size_t)luaL_optinteger(L, 3, 0)};
  system.H = matrix_field(L, 1, "H", system.levels);
  read_baths(L, &system);
  read_drives(L, &system);
  read_lindblad(L, &system);
  void **slot = mori_lua_new_handle(L, &heom_kind);
  mori_heom *heom = nullptr;
  const mori_status status = mori_heom_new(mori_lua_context(L), &system, &truncation, &heom);
  if (status != MORI_OK) {
    return curable(L, status, MORI_NO_MEMORY);
  }
  *slot = heom;
  const mori_heom_shape shape = mori_heom_shape_of(heom);
  lua_createtable(L, 0, 4);
  mori_lua_set_integer(L, "size", (lua_Integer)shape.size);
  mori_lua_set_integer(L, "depth", (lua_Integer)shape.depth);
  mori_lua_set_integer(L, "functions", (lua_Integer)shape.functions);
  mori_lua_set_number(L, "frontier", shape.frontier);
  return 2;
}

static mori_complex *new_state(lua_State *L, mori_heom_shape shape) {
  return mori_lua_new_array(L, MORI_COMPLEX, 3, (size_t[]){shape.size, shape.levels, shape.levels})
      ->data;
}

static int propagate(lua_State *L) {
  const mori_heom *heom = mori_lua_handle(L, 1, &heom_kind);
  const mori_heom_shape shape = mori_heom_shape_of(heom);
  const mori_array *start = matrices(L, 2, 3, shape.levels, "the start");
  const mori_array *times = mori_lua_dense(L, 3, MORI_REAL, 1, "times");
  mori_heom_run run = {.start = start->data,
                       .start_size = start->shape[0],
                       .times = times->data,
                       .time_count = times->shape[0],
                       .tol = luaL_checknumber(L, 4),
                       .recorded = (size_t)luaL_checkinteger(L, 5)};
  const size_t record_shape[] = {run.time_count, run.recorded, shape.levels, shape.levels};
  run.record = mori_lua_new_array(L, MORI_COMPLEX, 4, record_shape)->data;
  run.end = new_state(L, shape);
  const mori_status status = mori_heom_propagate(mori_lua_context(L), heom, &run);
  if (status != MORI_OK) {
    return curable(L, status, MORI_NUMERICAL);
  }
  lua_pushinteger(L, (lua_Integer)run.products);
  return 3;
}

static int steady(lua_State *L) {
  const mori_heom *heom = mori_lua_handle(L, 1, &heom_kind);
  const double tol = luaL_checknumber(L, 2);
  mori_complex *state = new_state(L, mori_heom_shape_of(heom));
  double error = 0;
  const mori_status status = mori_heom_steady(mori_lua_context(L), heom, tol, state, &error);
  if (status != MORI_OK) {
    return curable(L, status, MORI_NUMERICAL);
  }
  lua_pushnumber(L, error);
  return 2;
}

static int cost(lua_State *L) {
  const mori_heom *heom = mori_lua_handle(L, 1, &heom_kind);
  const mori_heom_cost expected =
      mori_heom_cost_of(heom, luaL_checknumber(L, 2), luaL_checknumber(L, 3));
  lua_createtable(L, 0, 3);
  mori_lua_set_number(L, "bytes", expected.bytes);
  mori_lua_set_number(L, "products", expected.products);
  mori_lua_set_number(L, "flops", expected.flops);
  return 1;
}

static int labels(lua_State *L) {
  const mori_heom *heom = mori_lua_handle(L, 1, &heom_kind);
  const mori_heom_shape shape = mori_heom_shape_of(heom);
  const size_t count = mori_heom_size_within(heom, (size_t)luaL_checkinteger(L, 2));
  size_t *counts = mori_lua_scratch(L, shape.functions, sizeof *counts);
  double *rows = mori_lua_new_matrix(L, count, shape.functions);
  double *factors = mori_lua_new_vector(L, count);
  for (size_t index = 0; index < count; index++) {
    factors[index] = mori_heom_label(heom, index, counts);
    for (size_t k = 0; k < shape.functions; k++) {
      *rows++ = (double)counts[k];
    }
  }
  return 2;
}

static int multiply(lua_State *L) {
  lua_settop(L, 3);
  const size_t levels = mori_lua_dense(L, 1, MORI_COMPLEX, 3, "the state")->shape[1];
  const mori_array *state = matrices(L, 1, 3, levels, "the state");
  const mori_complex *factors[2] = {nullptr, nullptr};
  for (int side = 0; side < 2; side++) {
    if (!lua_isnil(L, 2 + side)) {
      factors[side] = matrices(L, 2 + side, 2, levels, "the operator")->data;
    }
  }
  mori_context *ctx = mori_lua_context(L);
  const mori_array *product = mori_lua_new_array(L, MORI_COMPLEX, 3, state->shape);
  mori_lua_check(L, mori_array_copy(ctx, product, state));
  mori_lua_check(
      L, mori_heom_multiply(ctx, levels, state->shape[0], factors[0], factors[1], product->data));
  return 1;
}

static int operators(lua_State *L) {
  const size_t levels = mori_lua_dense(L, 1, MORI_COMPLEX, 3, "rho")->shape[1];
  const mori_array *rho = matrices(L, 1, 3, levels, "rho");
  const mori_complex *next = rho->data;
  lua_createtable(L, (int)rho->shape[0], 0);
  for (size_t k = 0; k < rho->shape[0]; k++, next += levels * levels) {
    memcpy(mori_lua_new_operator(L, levels), next, levels * levels * sizeof *next);
    lua_rawseti(L, -2, (lua_Integer)k + 1);
  }
  return 1;
}

static int spread(lua_State *L) {
  const char *name = luaL_checkstring(L, 2);
  const size_t levels = mori_lua_dense(L, 1, MORI_COMPLEX, 2, name)->shape[0];
  const mori_complex *matrix = matrices(L, 1, 2, levels, name)->data;
  mori_range range;
  mori_lua_check(L, mori_heom_range(mori_lua_context(L), levels, matrix, name, &range));
  lua_pushnumber(L, range.highest - range.lowest);
  return 1;
}

static int checked_times(lua_State *L) {
  const mori_array *times = mori_lua_dense(L, 1, MORI_REAL, 1, "times");
  const size_t count = times->shape[0];
  mori_lua_check(L, mori_heom_check_times(mori_lua_context(L), times->data, count));
  memcpy(mori_lua_new_vector(L, count), times->data, count * sizeof(double));
  return 1;
}

static int negativity(lua_State *L) {
  const size_t levels = mori_lua_dense(L, 1, MORI_COMPLEX, 3, "rho")->shape[1];
  const mori_array *rho = matrices(L, 1, 3, levels, "rho");
  double below_zero = 0;
  mori_lua_check(
      L, mori_heom_negativity(mori_lua_context(L), levels, rho->shape[0], rho->data, &below_zero));
  lua_pushnumber(L, below_zero);
  return 1;
}

static int tabulate(lua_State *L) {
  const mori_array *breaks = mori_lua_dense(L, 2, MORI_REAL, 1, "breaks");
  const mori_array *probes = mori_lua_dense(L, 3, MORI_REAL, 1, "probes");
  const mori_pulse_plan plan = {.breaks = breaks->data,
                                .break_count = breaks->shape[0],
                                .probes = probes->data,
                                .probe_count = probes->shape[0],
                                .tol = luaL_checknumber(L, 4)};
  const mori_function f = mori_lua_function(L, 1, "a drive");
  void **slot = mori_lua_new_handle(L, &pieces_kind);
  mori_pulse pulse;
  mori_lua_check(L, mori_pulse_tabulate(mori_lua_context(L), f, &plan, &pulse));
  *slot = pulse.pieces;
  memcpy(mori_lua_new_matrix(L, pulse.count, PIECE_COLUMNS), pulse.pieces,
         pulse.count * sizeof *pulse.pieces);
  lua_pushnumber(L, mori_pulse_mean(&pulse));
  return 2;
}

MORI_NATIVE(heom) {
  static const luaL_Reg functions[] = {{"new", new_hierarchy},     {"propagate", propagate},
                                       {"steady", steady},         {"cost", cost},
                                       {"labels", labels},         {"multiply", multiply},
                                       {"negativity", negativity}, {"tabulate", tabulate},
                                       {"spread", spread},         {"operators", operators},
                                       {"times", checked_times},   {nullptr, nullptr}};
  luaL_newlib(L, functions);
  return 1;
}
