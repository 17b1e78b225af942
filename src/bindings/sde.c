/* The stepper for Langevin equations. */
#include "mori/sde.h"

#include <string.h>

#include "bindings/stochastic.h"

/* The order of mori_factor_kind. */
static const char *const kinds[] = {"power", "sin", "cos", "points", "function", nullptr};

/* Pushes the list in a field, and cleared room for as many items. */
static void *push_list(lua_State *L, const char *key, size_t size, size_t *count) {
  lua_getfield(L, 1, key);
  luaL_checktype(L, -1, LUA_TTABLE);
  *count = lua_rawlen(L, -1);
  return mori_lua_scratch(L, *count + 1, size);
}

/* What the factors refer to stays on the stack. */
static void read_factors(lua_State *L, mori_sde *sde) {
  mori_factor *factors = push_list(L, "factors", sizeof *factors, &sde->factor_count);
  const int list = lua_gettop(L) - 1;
  for (size_t k = 0; k < sde->factor_count; k++) {
    luaL_checkstack(L, LUA_MINSTACK, "too many factors");
    lua_rawgeti(L, list, (lua_Integer)k + 1);
    const int item = lua_gettop(L);
    mori_factor *f = &factors[k];
    f->kind = (mori_factor_kind)mori_lua_choice_field(L, item, "kind", kinds);
    f->variable = (size_t)mori_lua_integer_field(L, item, "variable", 1) - 1;
    f->origin = mori_lua_number_field(L, item, "origin", 0);
    f->parameter = mori_lua_number_field(L, item, "parameter", 0);
    if (f->kind == MORI_POINTS) {
      const mori_array *values = mori_lua_dense_field(L, item, "values", MORI_REAL, 1);
      luaL_argcheck(L, values, 1, "points need values");
      mori_lua_check_finite(L, values, "values");
      f->values = values->data;
      f->count = values->shape[0];
    } else if (f->kind == MORI_FUNCTION) {
      lua_getfield(L, item, "f");
      f->function = mori_lua_function(L, lua_gettop(L), "the drift or diffusion");
    }
  }
  sde->factors = factors;
}

static void read_terms(lua_State *L, mori_sde *sde) {
  mori_term *terms = push_list(L, "terms", sizeof *terms, &sde->term_count);
  const int list = lua_gettop(L) - 1;
  for (size_t k = 0; k < sde->term_count; k++) {
    lua_rawgeti(L, list, (lua_Integer)k + 1);
    const int item = lua_gettop(L);
    terms[k].output = (size_t)mori_lua_integer_field(L, item, "output", 1) - 1;
    terms[k].coefficient = mori_lua_number_field(L, item, "coefficient", 0);
    terms[k].count = lua_rawlen(L, item);
    for (size_t j = 0; j < terms[k].count && j < MORI_MAX_FACTORS; j++) {
      lua_rawgeti(L, item, (lua_Integer)j + 1);
      terms[k].factors[j] = (size_t)lua_tointeger(L, -1) - 1;
    }
    lua_settop(L, item - 1);
  }
  sde->terms = terms;
}

typedef struct field_call {
  lua_State *L;
  int function;
  size_t variables, replicas, stride;
  const double *x;
  double *outputs;
} field_call;

/* Calls the function with states[variable][replica]. It returns a table of rows by output. */
static int protected_field(lua_State *L) {
  const field_call *call = lua_touserdata(L, 1);
  const size_t n = call->variables, replicas = call->replicas;
  double *states = mori_lua_new_matrix(L, n, replicas);
  for (size_t i = 0; i < n; i++) {
    memcpy(states + i * replicas, call->x + i * call->stride, replicas * sizeof *states);
  }
  lua_call(L, 1, 1);
  const int rows = lua_gettop(L);
  for (size_t output = 0; output < mori_diffusion_output(n, n, 0); output++) {
    const int type = lua_rawgeti(L, rows, (lua_Integer)output + 1);
    const mori_array *row = type == LUA_TNIL || type == LUA_TNUMBER
                                ? nullptr
                                : mori_lua_dense(L, -1, MORI_REAL, 1, "the drift or diffusion");
    if (row && row->shape[0] != replicas) {
      mori_lua_error(L, "a function gave %zu values for %zu replicas", row->shape[0], replicas);
    }
    const double constant = lua_tonumber(L, -1);
    for (size_t r = 0; type != LUA_TNIL && r < replicas; r++) {
      call->outputs[output * call->stride + r] += row ? ((const double *)row->data)[r] : constant;
    }
    lua_settop(L, rows);
  }
  return 0;
}

static mori_status call_field(mori_context *, void *user, size_t replicas, size_t stride,
                              const double *x, double *outputs) {
  field_call *call = user;
  call->replicas = replicas;
  call->stride = stride;
  call->x = x;
  call->outputs = outputs;
  lua_pushcfunction(call->L, protected_field);
  lua_pushlightuserdata(call->L, call);
  lua_pushvalue(call->L, call->function);
  return mori_lua_call(call->L, 2, 0);
}

static int simulate(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  luaL_checktype(L, 2, LUA_TTABLE);
  const mori_array *start = mori_lua_dense_field(L, 2, "start", MORI_REAL, 2);
  const mori_array *domains = mori_lua_dense_field(L, 1, "domains", MORI_REAL, 2);
  luaL_argcheck(L, start, 2, "a run needs a start");
  luaL_argcheck(L, !domains || (domains->shape[0] == start->shape[0] && domains->shape[1] == 3), 1,
                "a domain is low, high and period");
  mori_sde sde = {.variables = start->shape[0],
                  .domains = domains ? domains->data : nullptr,
                  .lenient = mori_lua_boolean_field(L, 1, "lenient", false)};
  const mori_sde_run run = {.replicas = start->shape[1],
                            .samples = (size_t)mori_lua_integer_field(L, 2, "samples", 0),
                            .start = start->data,
                            .discard = mori_lua_number_field(L, 2, "discard", 0),
                            .sample = mori_lua_number_field(L, 2, "sample", 0),
                            .dt = mori_lua_number_field(L, 2, "dt", 0),
                            .seed = (uint64_t)mori_lua_integer_field(L, 2, "seed", 0)};
  read_factors(L, &sde);
  luaL_checkstack(L, LUA_MINSTACK, "too many factors");
  read_terms(L, &sde);
  field_call call = {.L = L, .function = lua_gettop(L) + 1, .variables = sde.variables};
  if (lua_getfield(L, 1, "field") != LUA_TNIL) {
    sde.field = call_field;
    sde.user = &call;
  }
  const size_t shape[] = {sde.variables, run.replicas, run.samples};
  double *paths = mori_lua_new_array(L, MORI_REAL, 3, shape)->data, dt = 0;
  mori_lua_check(L, mori_sde_simulate(mori_lua_context(L), &sde, run, paths, &dt));
  lua_pushnumber(L, dt);
  return 2;
}

static const mori_array *read_square(lua_State *L, int index, size_t n, const char *name) {
  const mori_array *matrix = mori_lua_dense(L, index, MORI_REAL, 2, name);
  luaL_argcheck(L, matrix->shape[0] == matrix->shape[1] && (n == 0 || matrix->shape[0] == n), index,
                "a square matrix of the right size expected");
  return matrix;
}

static int transition(lua_State *L) {
  const mori_array *a = read_square(L, 1, 0, "the rates");
  const size_t n = a->shape[0];
  const mori_array *d = read_square(L, 2, n, "the diffusion");
  const double time = luaL_checknumber(L, 3);
  double *propagator = mori_lua_new_matrix(L, n, n), *covariance = mori_lua_new_matrix(L, n, n);
  mori_lua_check(L, mori_linear_transition(mori_lua_context(L), n, a->data, d->data, time,
                                           propagator, covariance));
  return 2;
}

static int response(lua_State *L) {
  const mori_array *start = mori_lua_dense(L, 2, MORI_REAL, 1, "start");
  const size_t n = start->shape[0];
  luaL_argcheck(L, n > 0, 2, "no variables");
  const mori_array *a = read_square(L, 1, n, "the rates");
  const double dt = luaL_checknumber(L, 3);
  size_t count;
  const size_t *lags = mori_lua_sizes(L, 4, "lags", &count);
  mori_lua_check(L, mori_linear_response(mori_lua_context(L), n, a->data, start->data, dt, count,
                                         lags, mori_lua_new_matrix(L, count, n)));
  return 1;
}

MORI_NATIVE(sde) {
  static const luaL_Reg functions[] = {{"simulate", simulate},
                                       {"transition", transition},
                                       {"response", response},
                                       {nullptr, nullptr}};
  luaL_newlib(L, functions);
  return 1;
}
