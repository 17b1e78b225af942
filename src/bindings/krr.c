/* mori.native.krr: kernel ridge regression. */
#include "mori/krr.h"

#include <string.h>

#include "bindings/bindings.h"

static const char *const kinds[] = {"gaussian", "laplacian", "matern12", "matern32",
                                    "matern52", "periodic",  "linear",   nullptr};
static const char *const solvers[] = {"auto", "exact", "lowrank", nullptr};

static void release(mori_context *ctx, void *krr) { mori_krr_free(ctx, krr); }

static const mori_lua_kind system_kind = {"kernel system", release};

static const mori_array *matrix_field(lua_State *L, int table, const char *key) {
  const mori_array *matrix = mori_lua_dense_field(L, table, key, MORI_REAL, 2);
  if (!matrix) {
    mori_lua_error(L, "%s is missing.", key);
  }
  return matrix;
}

static void check_count(lua_State *L, const char *name, size_t count, size_t wanted,
                        const char *what) {
  if (count != wanted) {
    mori_lua_error(L, "%s has %zu entries, but there are %zu %s; give one for each.", name, count,
                   wanted, what);
  }
}

/* A field of one number for each of `count` things, or nullptr if it is nil. */
static const double *vector_field(lua_State *L, int table, const char *key, size_t count,
                                  const char *what) {
  const mori_array *vector = mori_lua_dense_field(L, table, key, MORI_REAL, 1);
  if (!vector) {
    return nullptr;
  }
  check_count(L, key, vector->shape[0], count, what);
  return vector->data;
}

/* The whole numbers of a list, less `first`, at the start of a block of `room`. */
static size_t *read_sizes(lua_State *L, int list, size_t room, lua_Integer first) {
  size_t *sizes = mori_lua_scratch(L, room + lua_rawlen(L, list) + 1, sizeof *sizes);
  for (size_t i = 0; i < lua_rawlen(L, list); i++) {
    lua_rawgeti(L, list, (lua_Integer)i + 1);
    sizes[i] = (size_t)lua_tointeger(L, -1) - (size_t)first;
    lua_pop(L, 1);
  }
  return sizes;
}

static mori_krr_kernel read_kernel(lua_State *L, int table, size_t inputs) {
  mori_krr_kernel kernel = {.inputs = inputs};
  kernel.kind = (mori_krr_kind)mori_lua_choice_field(L, table, "kind", kinds);
  kernel.sigma = vector_field(L, table, "sigma", inputs, "inputs");
  kernel.period = vector_field(L, table, "period", inputs, "inputs");
  return kernel;
}

/* The arguments (kernel, centres, coefficients). */
static mori_krr_model read_model(lua_State *L) {
  const mori_array *centres = mori_lua_dense(L, 2, MORI_REAL, 2, "centres");
  const mori_array *coefficients = mori_lua_dense(L, 3, MORI_REAL, 2, "coefficients");
  check_count(L, "coefficients", coefficients->shape[0], centres->shape[0], "centres");
  return (mori_krr_model){read_kernel(L, 1, centres->shape[1]), centres->shape[0],
                          coefficients->shape[1], centres->data, coefficients->data};
}

static const mori_array *read_inputs(lua_State *L, int index, size_t inputs) {
  const mori_array *x = mori_lua_dense(L, index, MORI_REAL, 2, "x");
  check_count(L, "a row of x", x->shape[1], inputs, "inputs in the fit");
  return x;
}

static void push_copy(lua_State *L, size_t rows, size_t columns, const double *values) {
  memcpy(mori_lua_new_matrix(L, rows, columns), values, rows * columns * sizeof *values);
}

static int new_system(lua_State *L) {
  lua_settop(L, 2);
  const mori_array *x = matrix_field(L, 2, "x");
  const mori_array *y = matrix_field(L, 2, "y");
  check_count(L, "y", y->shape[0], x->shape[0], "rows of x");
  mori_krr_problem problem = {
      .rows = x->shape[0],
      .outputs = y->shape[1],
      .x = x->data,
      .y = y->data,
      .solver = (mori_krr_solver)mori_lua_choice_field(L, 2, "solver", solvers),
      .tol = mori_lua_number_field(L, 2, "tol", 0),
      .rank = (size_t)mori_lua_integer_field(L, 2, "rank", 0),
      .seed = (uint64_t)mori_lua_integer_field(L, 2, "seed", 0),
  };
  problem.kernel = read_kernel(L, 1, x->shape[1]);
  problem.weights = vector_field(L, 2, "weights", problem.rows, "rows");
  if (lua_getfield(L, 2, "folds") == LUA_TTABLE) {
    problem.folds = lua_rawlen(L, -1);
    problem.fold_rows = read_sizes(L, lua_gettop(L), 0, 0);
  }
  void **slot = mori_lua_new_handle(L, &system_kind);
  mori_context *ctx = mori_lua_context(L);
  const size_t before = mori_memory_used(ctx);
  mori_krr *krr = nullptr;
  mori_lua_check(L, mori_krr_new(ctx, &problem, &krr));
  *slot = krr;
  /* Told of the size, the collector releases earlier factorisations before this one is filled. */
  if (lua_gc(L, LUA_GCISRUNNING) == 1) {
    lua_gc(L, LUA_GCSTEP, (int)((mori_memory_used(ctx) - before) / 1024));
  }
  const mori_krr_summary summary = mori_krr_summarise(krr);
  lua_pushstring(L, solvers[summary.solver]);
  lua_pushnumber(L, summary.residual);
  return 3;
}

static int centres(lua_State *L) {
  const mori_krr_model model = mori_krr_summarise(mori_lua_handle(L, 1, &system_kind)).model;
  push_copy(L, model.count, model.kernel.inputs, model.centres);
  return 1;
}

/* A singular system gives nil and the message, since a search for the ridge expects some. */
static int singular_or_raise(lua_State *L, mori_status status) {
  if (status != MORI_NUMERICAL) {
    mori_lua_check(L, status);
  }
  lua_pushnil(L);
  lua_pushstring(L, mori_message(mori_lua_context(L)));
  return 2;
}

static int solve(lua_State *L) {
  mori_krr *krr = mori_lua_handle(L, 1, &system_kind);
  const size_t fold = lua_isnoneornil(L, 3) ? MORI_KRR_ALL : (size_t)luaL_checkinteger(L, 3) - 1;
  mori_krr_model model;
  const mori_status status =
      mori_krr_solve(mori_lua_context(L), krr, luaL_checknumber(L, 2), fold, &model);
  if (status != MORI_OK) {
    return singular_or_raise(L, status);
  }
  push_copy(L, model.count, model.outputs, model.coefficients);
  return 1;
}

static int variance(lua_State *L) {
  const mori_krr *krr = mori_lua_handle(L, 1, &system_kind);
  const mori_array *x = read_inputs(L, 2, mori_krr_summarise(krr).model.kernel.inputs);
  double *out = mori_lua_new_vector(L, x->shape[0]);
  mori_lua_check(L, mori_krr_variance(mori_lua_context(L), krr, x->shape[0], x->data, out));
  return 1;
}

static int cross_validate(lua_State *L) {
  const mori_krr *krr = mori_lua_handle(L, 1, &system_kind);
  const mori_krr_summary summary = mori_krr_summarise(krr);
  const double *labels = nullptr;
  if (!lua_isnoneornil(L, 2)) {
    const mori_array *groups = mori_lua_dense(L, 2, MORI_REAL, 1, "groups");
    check_count(L, "groups", groups->shape[0], summary.rows, "rows");
    labels = groups->data;
  }
  double *errors = mori_lua_new_matrix(L, summary.rows, summary.model.outputs);
  const mori_status status = mori_krr_cross_validate(mori_lua_context(L), krr, labels, errors);
  return status == MORI_OK ? 1 : singular_or_raise(L, status);
}

static int predict(lua_State *L) {
  lua_settop(L, 4);
  const mori_krr_model model = read_model(L);
  const mori_array *x = read_inputs(L, 4, model.kernel.inputs);
  double *y = mori_lua_new_matrix(L, x->shape[0], model.outputs);
  mori_lua_check(L, mori_krr_predict(mori_lua_context(L), &model, x->shape[0], x->data, y));
  return 1;
}

static int continue_series(lua_State *L) {
  lua_settop(L, 5);
  const mori_krr_model model = read_model(L);
  const size_t inputs = model.kernel.inputs;
  const mori_array *starts = read_inputs(L, 4, inputs);
  const size_t rows = starts->shape[0];
  const size_t length = inputs + (size_t)luaL_checkinteger(L, 5) * model.outputs;
  luaL_argcheck(L, length >= inputs, 5, "too many steps");
  double *series = mori_lua_new_matrix(L, rows, length);
  for (size_t i = 0; i < rows; i++) {
    memcpy(series + i * length, (const double *)starts->data + i * inputs, inputs * sizeof *series);
  }
  mori_lua_check(L, mori_krr_continue(mori_lua_context(L), &model, rows, length, series));
  return 1;
}

static int farthest(lua_State *L) {
  const mori_array *x = mori_lua_dense(L, 1, MORI_REAL, 2, "x");
  const size_t count = (size_t)luaL_checkinteger(L, 2);
  luaL_checktype(L, 3, LUA_TTABLE);
  size_t *chosen = read_sizes(L, 3, x->shape[0], 1);
  mori_lua_check(L, mori_krr_farthest(mori_lua_context(L), x->shape[0], x->shape[1], x->data,
                                      lua_rawlen(L, 3), count, chosen));
  lua_newtable(L);
  for (size_t i = 0; i < count; i++) {
    lua_pushinteger(L, (lua_Integer)chosen[i] + 1);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}

static int check_finite(lua_State *L) {
  const char *name = luaL_checkstring(L, 2);
  const mori_type type =
      mori_lua_array(L, 1, name)->type == MORI_COMPLEX ? MORI_COMPLEX : MORI_REAL;
  mori_lua_check_finite(L, mori_lua_dense(L, 1, type, MORI_ANY_RANK, name), name);
  return 0;
}

MORI_NATIVE(krr) {
  static const luaL_Reg functions[] = {
      {"new", new_system},
      {"centres", centres},
      {"solve", solve},
      {"variance", variance},
      {"cross_validate", cross_validate},
      {"predict", predict},
      {"continue", continue_series},
      {"farthest", farthest},
      {"check_finite", check_finite},
      {nullptr, nullptr},
  };
  luaL_newlib(L, functions);
  return 1;
}
