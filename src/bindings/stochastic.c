/* Sums over a series, block by block, and the means that follow from them. */
#include "bindings/stochastic.h"

#include "stochastic/series.h"

static size_t read_blocks(lua_State *L, int index) {
  const size_t blocks = (size_t)luaL_checkinteger(L, index);
  mori_lua_check(L, mori_blocks_check(mori_lua_context(L), blocks));
  return blocks;
}

static mori_bins read_bins(lua_State *L, int index) {
  luaL_checktype(L, index, LUA_TTABLE);
  return (mori_bins){(size_t)mori_lua_integer_field(L, index, "count", 0),
                     mori_lua_number_field(L, index, "low", 0),
                     mori_lua_number_field(L, index, "high", 0)};
}

static int histogram(lua_State *L) {
  const mori_bins bins = read_bins(L, 2);
  const mori_series x = mori_lua_series(L, 1);
  mori_lua_check(L,
                 mori_histogram(mori_lua_context(L), &x, bins, mori_lua_new_vector(L, bins.count)));
  return 1;
}

static int moments(lua_State *L) {
  const mori_bins bins = read_bins(L, 2);
  const size_t blocks = read_blocks(L, 4);
  size_t count;
  const size_t *lags = mori_lua_sizes(L, 3, "lags", &count);
  const mori_series x = mori_lua_series(L, 1);
  const size_t shape[] = {blocks, count, bins.count, sizeof(mori_moment) / sizeof(double)};
  mori_moment *sums = mori_lua_new_array(L, MORI_REAL, 4, shape)->data;
  mori_lua_check(L, mori_moments(mori_lua_context(L), &x, bins, count, lags, blocks, sums));
  return 1;
}

/* Pushes the sums and the pairs, for the last lag and the blocks at `index` and after it. */
static mori_lagged push_lagged(lua_State *L, const mori_series *x, int index) {
  mori_lagged out = {(size_t)luaL_checkinteger(L, index), read_blocks(L, index + 1), nullptr,
                     nullptr};
  mori_lua_check(L, mori_lag_check(mori_lua_context(L), x, out.last));
  out.sums = mori_lua_new_matrix(L, out.blocks, out.last + 1);
  out.pairs = mori_lua_new_matrix(L, out.blocks, out.last + 1);
  return out;
}

static int correlate(lua_State *L) {
  const double x_centre = luaL_checknumber(L, 2), y_centre = luaL_checknumber(L, 4);
  const mori_series x = mori_lua_series(L, 1), y = mori_lua_series(L, 3);
  mori_lua_check(
      L, mori_correlate(mori_lua_context(L), &x, x_centre, &y, y_centre, push_lagged(L, &x, 5)));
  return 2;
}

static int displacements(lua_State *L) {
  const mori_series x = mori_lua_series(L, 1);
  mori_lua_check(L, mori_square_displacements(mori_lua_context(L), &x, push_lagged(L, &x, 2)));
  return 2;
}

static int spectrum(lua_State *L) {
  const double centre = luaL_checknumber(L, 2);
  const size_t length = (size_t)luaL_checkinteger(L, 3), blocks = read_blocks(L, 4);
  const mori_series x = mori_lua_series(L, 1);
  double *power = mori_lua_new_matrix(L, blocks, mori_fewer(length, x.size) / 2 + 1);
  double *weights = mori_lua_new_vector(L, blocks);
  mori_lua_check(L, mori_spectrum(mori_lua_context(L), &x, centre, length, blocks, power, weights));
  return 2;
}

static int block_mean(lua_State *L) {
  const mori_array *sums = mori_lua_dense(L, 1, MORI_REAL, MORI_ANY_RANK, "sums");
  const mori_array *weights = mori_lua_dense(L, 2, MORI_REAL, MORI_ANY_RANK, "weights");
  if (sums->rank < 2 || sums->shape[0] == 0) {
    return luaL_argerror(L, 1, "sums come in blocks");
  }
  const size_t blocks = sums->shape[0], count = mori_array_size(sums) / blocks;
  const size_t each = mori_array_size(weights) / blocks;
  luaL_argcheck(L, each == 1 || each == count, 2, "one weight a block, or one a sum");
  double *mean = mori_lua_new_array(L, MORI_REAL, sums->rank - 1, sums->shape + 1)->data;
  double *error = mori_lua_new_array(L, MORI_REAL, sums->rank - 1, sums->shape + 1)->data;
  for (size_t k = 0; k < count; k++) {
    mori_block_mean(blocks, (const double *)sums->data + k, count,
                    (const double *)weights->data + (each == 1 ? 0 : k), each, mean + k, error + k);
  }
  return 2;
}

MORI_NATIVE(stochastic) {
  static const luaL_Reg functions[] = {{"histogram", histogram}, {"moments", moments},
                                       {"correlate", correlate}, {"displacements", displacements},
                                       {"spectrum", spectrum},   {"block_mean", block_mean},
                                       {nullptr, nullptr}};
  luaL_newlib(L, functions);
  return 1;
}
