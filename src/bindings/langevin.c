/* The numerics behind mori.langevin.fit. */
#include <string.h>

#include "bindings/bindings.h"
#include "bindings/stochastic.h"
#include "mori/langevin.h"

/* A field of the first argument: a real array of this rank, which must be there. */
static const mori_array *array_field(lua_State *L, const char *key, int rank) {
  const mori_array *array = mori_lua_dense_field(L, 1, key, MORI_REAL, rank);
  if (array == nullptr) {
    mori_lua_error(L, "%s is missing", key);
  }
  return array;
}

/* The elements of such a field, of which there must be `size`. */
static const double *sized_field(lua_State *L, const char *key, size_t size) {
  const mori_array *array = array_field(L, key, MORI_ANY_RANK);
  if (mori_array_size(array) != size) {
    mori_lua_error(L, "%s has %zu elements, not %zu", key, mori_array_size(array), size);
  }
  return array->data;
}

static mori_transitions read_transitions(lua_State *L) {
  luaL_checkstack(L, 16, nullptr);
  const mori_array *start = array_field(L, "start", 2);
  const size_t cells = mori_array_size(start);
  return (mori_transitions){.lag_count = start->shape[0],
                            .bins = start->shape[1],
                            .periodic = mori_lua_boolean_field(L, 1, "periodic", false),
                            .lags = sized_field(L, "lags", start->shape[0]),
                            .start = start->data,
                            .score = sized_field(L, "score", cells),
                            .slope = sized_field(L, "slope", cells)};
}

static int predict(lua_State *L) {
  const mori_transitions from = read_transitions(L);
  const double *drift = sized_field(L, "drift", from.bins + 1);
  const double *diffusion = sized_field(L, "diffusion", from.bins + 1);
  const double noise = mori_lua_number_field(L, 1, "noise", 0);
  double *mean = mori_lua_new_matrix(L, from.lag_count, from.bins);
  double *variance = mori_lua_new_matrix(L, from.lag_count, from.bins);
  mori_lua_check(L, mori_langevin_predict(mori_lua_context(L), &from, drift, diffusion, noise, mean,
                                          variance));
  return 2;
}

static int fit(lua_State *L) {
  mori_langevin_problem problem = {.from = read_transitions(L)};
  const size_t terms = array_field(L, "basis", 2)->shape[0];
  const size_t count = terms + 1;
  problem.drift_terms = (size_t)mori_lua_integer_field(L, 1, "drift_terms", 0);
  luaL_argcheck(L, problem.drift_terms <= terms, 1, "more drift terms than terms");
  problem.diffusion_terms = terms - problem.drift_terms;
  problem.basis = sized_field(L, "basis", terms * (problem.from.bins + 1));
  problem.blocks = array_field(L, "sums", 4)->shape[0];
  const size_t moments = problem.blocks * problem.from.lag_count * problem.from.bins;
  problem.sums =
      (const mori_moment *)sized_field(L, "sums", moments * sizeof(mori_moment) / sizeof(double));
  problem.weights = sized_field(L, "weights", problem.from.lag_count);
  problem.penalty = sized_field(L, "penalty", count * count);
  problem.barrier = sized_field(L, "barrier", count);
  problem.fixed_noise = mori_lua_boolean_field(L, 1, "fixed_noise", false);
  problem.signed_noise = mori_lua_boolean_field(L, 1, "signed_noise", false);
  const double *guess = sized_field(L, "guess", count);

  double *parameters = memcpy(mori_lua_new_vector(L, count), guess, count * sizeof *guess);
  double *covariance = mori_lua_new_matrix(L, count, count);
  mori_context *ctx = mori_lua_context(L);
  const mori_status status = mori_langevin_fit(ctx, &problem, parameters, covariance);
  if (status == MORI_NUMERICAL) {
    luaL_pushfail(L);
    lua_pushstring(L, mori_message(ctx));
  } else {
    mori_lua_check(L, status);
  }
  return 2;
}

static int pairs(lua_State *L) {
  const lua_Integer lag = mori_lua_integer_field(L, 1, "lag", 1);
  const lua_Integer stride = mori_lua_integer_field(L, 1, "stride", 1);
  luaL_argcheck(L, lag > 0 && stride > 0, 1, "the lag and the stride must be positive");
  lua_getfield(L, 1, "series");
  const mori_series x = mori_lua_series(L, lua_gettop(L));

  mori_pairing pairing = {.lag = (size_t)lag,
                          .stride = (size_t)stride,
                          .bins = {(size_t)mori_lua_integer_field(L, 1, "bins", 0),
                                   mori_lua_number_field(L, 1, "low", 0),
                                   mori_lua_number_field(L, 1, "high", 0)}};
  if (lua_getfield(L, 1, "force") != LUA_TNIL) {
    pairing.force = sized_field(L, "force", x.size);
    pairing.drift = sized_field(L, "drift", pairing.bins.count + 1);
  }
  const size_t all = (x.size + pairing.stride - 1) / pairing.stride;
  const size_t most = (size_t)mori_lua_integer_field(L, 1, "most", LUA_MAXINTEGER);
  pairing.count = all < most ? all : most;
  double *out = mori_lua_new_matrix(L, 2, pairing.count);
  mori_lua_check(L,
                 mori_langevin_pairs(mori_lua_context(L), &x, &pairing, out, out + pairing.count));
  return 1;
}

MORI_NATIVE(langevin) {
  static const luaL_Reg functions[] = {
      {"predict", predict}, {"fit", fit}, {"pairs", pairs}, {nullptr, nullptr}};
  luaL_newlib(L, functions);
  return 1;
}
