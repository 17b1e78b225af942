/* mori.native.numerics: least squares, splines and quadrature. */
#include "mori/numerics.h"

#include <string.h>

#include "bindings/bindings.h"

/* Each list is in the order of its enumeration. */
static const char *const methods[] = {"cubic", "linear", "monotone", "periodic", nullptr};
static const char *const outsides[] = {"error", "clamp", "zero", nullptr};
static const char *const waves[] = {"none", "cos", "sin", nullptr};

/* One evaluation of the Lua model, which is the first argument of least_squares. */
typedef struct model_call {
  lua_State *L;
  size_t points, parameters; /* the first call finds the number of points, if that is 0 */
  const double *x;
  double *values;
} model_call;

static int call_model(lua_State *L) {
  model_call *call = lua_touserdata(L, 1);
  memcpy(mori_lua_new_vector(L, call->parameters), call->x, call->parameters * sizeof *call->x);
  lua_call(L, 1, 1);
  const mori_array *values = mori_lua_dense(L, 2, MORI_REAL, MORI_ANY_RANK, "the model's result");
  if (!call->values) {
    call->points = mori_array_size(values);
  } else if (mori_array_size(values) == call->points) {
    memcpy(call->values, values->data, call->points * sizeof *call->values);
  } else {
    mori_lua_error(L, "the model gives %zu values for %zu points", mori_array_size(values),
                   call->points);
  }
  return 0;
}

static mori_status model(mori_context *, void *user, const double *parameters, double *values) {
  model_call *call = user;
  call->x = parameters;
  call->values = values;
  lua_pushcfunction(call->L, call_model);
  lua_pushlightuserdata(call->L, call);
  lua_pushvalue(call->L, 1);
  return mori_lua_call(call->L, 2, 0);
}

/* The elements of a field that is nil or has `count` of them. */
static double *vector_field(lua_State *L, int table, const char *key, size_t count) {
  const mori_array *array = mori_lua_dense_field(L, table, key, MORI_REAL, 1);
  if (array && array->shape[0] != count) {
    mori_lua_error(L, "%s has %zu elements, and should have %zu", key, array->shape[0], count);
  }
  return array ? array->data : nullptr;
}

static int least_squares(lua_State *L) {
  luaL_checktype(L, 3, LUA_TTABLE);
  const mori_array *start = mori_lua_dense(L, 2, MORI_REAL, 1, "start");
  const mori_array *y = mori_lua_dense_field(L, 3, "y", MORI_REAL, 1);
  const size_t count = start->shape[0];
  model_call call = {.L = L, .points = y ? y->shape[0] : 0, .parameters = count};
  if (!y) {
    mori_lua_check(L, model(nullptr, &call, start->data, nullptr));
  }
  const mori_fit_problem problem = {.points = call.points,
                                    .parameters = count,
                                    .model = model,
                                    .user = &call,
                                    .y = y ? y->data : nullptr,
                                    .sigma = vector_field(L, 3, "error", call.points),
                                    .iterations =
                                        (size_t)mori_lua_integer_field(L, 3, "iterations", 200),
                                    .tolerance = mori_lua_number_field(L, 3, "tol", 0)};
  double *covariance = mori_lua_new_matrix(L, count, count);
  double *parameters = memcpy(mori_lua_new_vector(L, count), start->data, count * sizeof(double));
  mori_fit_result result;
  mori_lua_check(
      L, mori_least_squares(mori_lua_context(L), &problem, parameters, covariance, &result));
  lua_createtable(L, 0, 4);
  lua_pushvalue(L, -2);
  lua_setfield(L, -2, "parameters");
  if (result.undetermined < 0) {
    lua_pushvalue(L, -3);
    lua_setfield(L, -2, "covariance");
  } else {
    mori_lua_set_integer(L, "undetermined", result.undetermined + 1);
  }
  mori_lua_set_number(L, "cost", result.cost);
  lua_pushboolean(L, result.converged);
  lua_setfield(L, -2, "converged");
  return 1;
}

/* The spline in the first argument. */
static mori_spline read_spline(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  const mori_array *x = mori_lua_dense_field(L, 1, "x", MORI_REAL, 1);
  mori_spline spline = {.method = mori_lua_choice_field(L, 1, "method", methods),
                        .outside = mori_lua_choice_field(L, 1, "outside", outsides),
                        .knots = x ? x->shape[0] : 0,
                        .x = x ? x->data : nullptr};
  spline.y = vector_field(L, 1, "y", spline.knots);
  spline.slopes = vector_field(L, 1, "slopes", spline.knots);
  if (!spline.y || (!spline.slopes && spline.method != MORI_SPLINE_LINEAR)) {
    mori_lua_error(L, "the interpolant has lost its values or slopes. Make it again.");
  }
  return spline;
}

static int make_spline(lua_State *L) {
  const mori_spline spline = read_spline(L);
  mori_lua_check(L, mori_spline_make(mori_lua_context(L), &spline));
  return 0;
}

static int evaluate_spline(lua_State *L) {
  const int order = (int)luaL_checkinteger(L, 3);
  const mori_spline spline = read_spline(L);
  mori_context *ctx = mori_lua_context(L);
  if (lua_type(L, 2) == LUA_TNUMBER) {
    const double x = lua_tonumber(L, 2);
    double y;
    mori_lua_check(L, mori_spline_evaluate(ctx, &spline, order, 1, &x, &y));
    lua_pushnumber(L, y);
    return 1;
  }
  const mori_array *at = mori_lua_dense(L, 2, MORI_REAL, MORI_ANY_RANK, "x");
  double *out = mori_lua_new_array(L, MORI_REAL, at->rank, at->shape)->data;
  mori_lua_check(L, mori_spline_evaluate(ctx, &spline, order, mori_array_size(at), at->data, out));
  return 1;
}

static int integrate(lua_State *L) {
  luaL_checktype(L, 2, LUA_TTABLE);
  const mori_array *points = mori_lua_dense_field(L, 2, "points", MORI_REAL, 1);
  const mori_integral integral = {.f = mori_lua_function(L, 1, "f"),
                                  .from = mori_lua_number_field(L, 2, "from", 0),
                                  .to = mori_lua_number_field(L, 2, "to", 0),
                                  .point_count = points ? points->shape[0] : 0,
                                  .points = points ? points->data : nullptr,
                                  .wave = luaL_checkoption(L, 3, nullptr, waves),
                                  .frequency = luaL_checknumber(L, 4),
                                  .tolerance = mori_lua_number_field(L, 2, "tol", 0)};
  double value, error;
  mori_lua_check(L, mori_integrate(mori_lua_context(L), &integral, &value, &error));
  lua_pushnumber(L, value);
  lua_pushnumber(L, error);
  return 2;
}

static int integrate_samples(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  const bool trapezium = lua_toboolean(L, 2);
  const mori_array *x = mori_lua_dense_field(L, 1, "x", MORI_REAL, 1);
  const double *y = x ? vector_field(L, 1, "y", x->shape[0]) : nullptr;
  if (!y) {
    mori_lua_error(L, "give f, from and to, or else samples x and y");
  }
  double value, error;
  mori_lua_check(L, mori_integrate_samples(mori_lua_context(L), x->shape[0], x->data, y, trapezium,
                                           &value, &error));
  lua_pushnumber(L, value);
  lua_pushnumber(L, error);
  return 2;
}

MORI_NATIVE(numerics) {
  static const luaL_Reg functions[] = {
      {"least_squares", least_squares},         {"make_spline", make_spline},
      {"evaluate_spline", evaluate_spline},     {"integrate", integrate},
      {"integrate_samples", integrate_samples}, {nullptr, nullptr}};
  luaL_newlib(L, functions);
  return 1;
}
