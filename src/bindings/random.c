/* Arrays of random numbers. */
#include "core/random.h"
#include "bindings/values.h"

/* Numbers that a thread draws at a time; a multiple of the generator's block. */
constexpr size_t PIECE = 4096;

static int draw(lua_State *L) {
  mori_context *ctx = mori_lua_context(L);
  size_t shape[MORI_MAX_RANK];
  const int rank = mori_lua_shape(L, 1, shape, nullptr);
  const uint64_t seed = (uint64_t)luaL_checkinteger(L, 2),
                 stream = (uint64_t)luaL_checkinteger(L, 3);
  auto const fill = lua_toboolean(L, 4) ? mori_random_normals : mori_random_uniforms;
  const mori_array *array = mori_lua_new_array(L, MORI_REAL, rank, shape);
  const size_t n = mori_array_size(array);
  double *out = array->data;
#pragma omp parallel for num_threads(mori_threads_for(ctx, 10.0 * (double)n)) schedule(static)
  for (size_t first = 0; first < n; first += PIECE) {
    mori_random random = {seed, stream, first};
    if (!mori_cancelled(ctx)) {
      fill(ctx, &random, n - first < PIECE ? n - first : PIECE, out + first);
    }
  }
  mori_lua_check(L, mori_poll(ctx));
  return 1;
}

MORI_NATIVE(random) {
  static const luaL_Reg functions[] = {{"draw", draw}, {0}};
  luaL_newlib(L, functions);
  return 1;
}
