#include "bindings/bath.h"

#include <math.h>
#include <string.h>

#include "bath/piecewise.h"
#include "core/memory.h"

enum { PIECE_COLUMNS = sizeof(mori_piece) / sizeof(double) };

static void release_bath(mori_context *ctx, void *bath) { mori_bath_free(ctx, bath); }
static void release_ladder(mori_context *ctx, void *ladder) { mori_ladder_free(ctx, ladder); }

static const mori_lua_kind BATH = {"bath", release_bath}, LADDER = {"ladder", release_ladder},
                           PIECES = {"pieces", mori_free};

/* A missing parameter is NaN, which the numerics refuse by name. */
static double parameter(lua_State *L, const char *key) {
  return mori_lua_number_field(L, 2, key, NAN);
}

static const mori_array *array_field(lua_State *L, const char *key, int rank) {
  lua_getfield(L, 2, key);
  return mori_lua_dense(L, lua_gettop(L), MORI_REAL, rank, key);
}

static mori_bath_table table_of(lua_State *L, const char *key) {
  const mori_array *w = array_field(L, "w", 1), *values = array_field(L, key, 1);
  if (w->shape[0] != values->shape[0]) {
    mori_lua_error(L, "w has %zu values and %s has %zu. Give one %s for each w.", w->shape[0], key,
                   values->shape[0], key);
  }
  return (mori_bath_table){w->shape[0], w->data, values->data};
}

static mori_piecewise piecewise_of(lua_State *L) {
  const mori_array *pieces = array_field(L, "pieces", 2);
  if (pieces->shape[1] != PIECE_COLUMNS) {
    mori_lua_error(L, "the tabulated J has %zu columns, not %d. Make the bath again.",
                   pieces->shape[1], PIECE_COLUMNS);
  }
  return (mori_piecewise){.count = pieces->shape[0],
                          .pieces = pieces->data,
                          .rise = mori_lua_number_field(L, 2, "rise", INFINITY),
                          .fall = mori_lua_number_field(L, 2, "fall", INFINITY)};
}

static mori_status add_part(lua_State *L, mori_bath *bath) {
  enum { DRUDE, BROWNIAN, OHMIC, CUSTOM, TABLE, NOISE, EXPONENTS };
  static const char *const kinds[] = {"drude", "brownian", "ohmic",     "custom",
                                      "table", "noise",    "exponents", nullptr};
  mori_context *ctx = mori_lua_context(L);
  const double T = parameter(L, "T");
  switch (mori_lua_choice_field(L, 2, "kind", kinds)) {
  case DRUDE:
    return mori_bath_add_drude(ctx, bath, parameter(L, "lambda"), parameter(L, "gamma"), T);
  case BROWNIAN:
    return mori_bath_add_brownian(ctx, bath, parameter(L, "lambda"), parameter(L, "gamma"),
                                  parameter(L, "omega"), T);
  case OHMIC:
    return mori_bath_add_ohmic(ctx, bath, parameter(L, "alpha"), parameter(L, "cutoff"),
                               parameter(L, "s"), T);
  case CUSTOM: {
    const mori_piecewise J = piecewise_of(L);
    return mori_bath_add_piecewise(ctx, bath, &J, T);
  }
  case TABLE:
    return mori_bath_add_table(ctx, bath, table_of(L, "J"), T);
  case NOISE:
    return mori_bath_add_noise(ctx, bath, table_of(L, "S"), T);
  default: {
    const mori_expansion expansion = mori_lua_expansion(L, 2);
    return mori_bath_add_expansion(ctx, bath, &expansion);
  }
  }
}

static int new_bath(lua_State *L) {
  mori_bath **slot = (mori_bath **)mori_lua_new_handle(L, &BATH);
  mori_lua_check(L, mori_bath_new(mori_lua_context(L), slot));
  return 1;
}

static int add(lua_State *L) {
  luaL_checktype(L, 2, LUA_TTABLE);
  mori_lua_check(L, add_part(L, mori_lua_handle(L, 1, &BATH)));
  return 0;
}

static int survey(lua_State *L) {
  const mori_array *peaks = mori_lua_dense(L, 2, MORI_REAL, 1, "peaks");
  void **slot = mori_lua_new_handle(L, &PIECES);
  lua_toclose(L, -1);
  mori_piecewise J = {0};
  const mori_status status = mori_piecewise_survey(
      mori_lua_context(L), mori_lua_function(L, 1, "J"), peaks->shape[0], peaks->data, &J);
  *slot = J.pieces;
  mori_lua_check(L, status);
  lua_newtable(L);
  double *pieces = mori_lua_new_matrix(L, J.count, PIECE_COLUMNS);
  if (J.count > 0) {
    memcpy(pieces, J.pieces, J.count * sizeof *J.pieces);
  }
  lua_setfield(L, -2, "pieces");
  if (isfinite(J.rise)) {
    mori_lua_set_number(L, "rise", J.rise);
  }
  if (isfinite(J.fall)) {
    mori_lua_set_number(L, "fall", J.fall);
  }
  return 1;
}

static int exponents(lua_State *L) {
  const mori_array *c = mori_lua_dense(L, 1, MORI_COMPLEX, 1, "coefficients");
  const mori_array *rates = mori_lua_dense(L, 2, MORI_COMPLEX, 1, "rates");
  if (c->shape[0] != rates->shape[0]) {
    mori_lua_error(L, "there are %zu coefficients and %zu rates. Give one rate for each.",
                   c->shape[0], rates->shape[0]);
  }
  mori_lua_check_finite(L, c, "coefficients");
  mori_lua_check_finite(L, rates, "rates");
  mori_expansion *expansion = mori_lua_new_expansion(L);
  for (size_t k = 0; k < c->shape[0]; k++) {
    mori_lua_check(L, mori_poll(mori_lua_context(L)));
    mori_lua_check(L, mori_expansion_add(mori_lua_context(L), expansion,
                                         ((const mori_complex *)c->data)[k],
                                         ((const mori_complex *)rates->data)[k]));
  }
  mori_lua_push_expansion(L, expansion);
  return 1;
}

static const mori_array *finite_argument(lua_State *L, const char *name) {
  const mori_array *values = mori_lua_dense(L, 2, MORI_REAL, MORI_ANY_RANK, name);
  mori_lua_check_finite(L, values, name);
  return values;
}

typedef mori_status quantity(mori_context *, const mori_bath *, size_t, const double *, double *);

static int of_frequency(lua_State *L, quantity *function) {
  mori_context *ctx = mori_lua_context(L);
  const mori_bath *bath = mori_lua_handle(L, 1, &BATH);
  if (lua_type(L, 2) == LUA_TNUMBER) {
    double value = 0;
    mori_lua_check(L, function(ctx, bath, 1, &(double){lua_tonumber(L, 2)}, &value));
    lua_pushnumber(L, value);
    return 1;
  }
  const mori_array *w = finite_argument(L, "w");
  const mori_array *out = mori_lua_new_array(L, MORI_REAL, w->rank, w->shape);
  mori_lua_check(L, function(ctx, bath, mori_array_size(w), w->data, out->data));
  return 1;
}

static int density(lua_State *L) { return of_frequency(L, mori_bath_density); }
static int spectrum(lua_State *L) { return of_frequency(L, mori_bath_spectrum); }
static int shift(lua_State *L) { return of_frequency(L, mori_bath_shift); }

static int correlation(lua_State *L) {
  const mori_bath *bath = mori_lua_handle(L, 1, &BATH);
  mori_context *ctx = mori_lua_context(L);
  if (lua_type(L, 2) == LUA_TNUMBER) {
    mori_complex C = 0;
    mori_lua_check(L, mori_bath_correlation(ctx, bath, 1, &(double){lua_tonumber(L, 2)}, &C));
    mori_lua_push_complex(L, C);
    return 1;
  }
  const mori_array *t = finite_argument(L, "t");
  const mori_array *C = mori_lua_new_array(L, MORI_COMPLEX, t->rank, t->shape);
  mori_lua_check(L, mori_bath_correlation(ctx, bath, mori_array_size(t), t->data, C->data));
  return 1;
}

static int reorganisation(lua_State *L) {
  lua_pushnumber(L, mori_bath_reorganisation(mori_lua_handle(L, 1, &BATH)));
  return 1;
}

static mori_window window_of(lua_State *L) {
  luaL_checktype(L, 2, LUA_TTABLE);
  return (mori_window){parameter(L, "time"), parameter(L, "frequency")};
}

static int series(lua_State *L) {
  static const char *const methods[] = {"matsubara", "pade", "balanced", nullptr};
  const mori_bath *bath = mori_lua_handle(L, 1, &BATH);
  const mori_series_method method = luaL_checkoption(L, 2, nullptr, methods);
  const size_t terms = (size_t)luaL_checkinteger(L, 3);
  const bool terminator = lua_toboolean(L, 4);
  mori_expansion *expansion = mori_lua_new_expansion(L);
  mori_lua_check(L,
                 mori_bath_series(mori_lua_context(L), bath, method, terms, terminator, expansion));
  mori_lua_push_expansion(L, expansion);
  return 1;
}

static int fit(lua_State *L) {
  const mori_bath *bath = mori_lua_handle(L, 1, &BATH);
  const mori_window window = window_of(L);
  const size_t size = (size_t)luaL_checkinteger(L, 3);
  mori_expansion *expansion = mori_lua_new_expansion(L);
  mori_lua_check(L, mori_bath_fit(mori_lua_context(L), bath, window, size, expansion));
  mori_lua_push_expansion(L, expansion);
  return 1;
}

static int error_of(lua_State *L) {
  const mori_bath *bath = mori_lua_handle(L, 1, &BATH);
  const mori_expansion expansion = mori_lua_expansion(L, 3);
  double error = 0;
  mori_lua_check(L, mori_bath_error(mori_lua_context(L), bath, window_of(L), &expansion, &error));
  lua_pushnumber(L, error);
  return 1;
}

static int new_ladder(lua_State *L) {
  const mori_bath *bath = mori_lua_handle(L, 1, &BATH);
  const mori_window window = window_of(L);
  mori_ladder **slot = (mori_ladder **)mori_lua_new_handle(L, &LADDER);
  mori_lua_check(L, mori_ladder_new(mori_lua_context(L), bath, window, slot));
  return 1;
}

static int climb(lua_State *L) {
  mori_lua_handle(L, 1, &BATH);
  mori_ladder *ladder = mori_lua_handle(L, 2, &LADDER);
  mori_expansion *expansion = mori_lua_new_expansion(L);
  bool found = false;
  mori_lua_check(L, mori_ladder_next(mori_lua_context(L), ladder, expansion, &found));
  if (found) {
    mori_lua_push_expansion(L, expansion);
  }
  return found;
}

MORI_NATIVE(bath) {
  static const luaL_Reg functions[] = {
      {"new", new_bath},
      {"add", add},
      {"survey", survey},
      {"exponents", exponents},
      {"density", density},
      {"spectrum", spectrum},
      {"shift", shift},
      {"correlation", correlation},
      {"reorganisation", reorganisation},
      {"series", series},
      {"fit", fit},
      {"error", error_of},
      {"ladder", new_ladder},
      {"climb", climb},
      {nullptr, nullptr},
  };
  luaL_newlib(L, functions);
  return 1;
}
