/* Making and reshaping series. */
#include "stochastic/series.h"

#include <string.h>

#include "bindings/stochastic.h"
#include "stochastic/grid.h"

const size_t *mori_lua_sizes(lua_State *L, int index, const char *name, size_t *count) {
  const mori_array *given = mori_lua_dense(L, index, MORI_REAL, 1, name);
  *count = given->shape[0];
  size_t *sizes = mori_lua_scratch(L, *count + 1, sizeof *sizes);
  for (size_t k = 0; k < *count; k++) {
    const double size = ((const double *)given->data)[k];
    sizes[k] = size > 0 ? (size_t)(size < 0x1p63 ? size : 0x1p63) : 0;
  }
  return sizes;
}

mori_series mori_lua_series(lua_State *L, int index) {
  index = lua_absindex(L, index);
  luaL_checktype(L, index, LUA_TTABLE);
  const mori_array *values = mori_lua_dense_field(L, index, "values", MORI_REAL, 1);
  mori_series x = {.values = values ? values->data : nullptr,
                   .size = values ? values->shape[0] : 0,
                   .tracks = (size_t)mori_lua_integer_field(L, index, "tracks", 1),
                   .period = mori_lua_number_field(L, index, "period", 0)};
  if (lua_getfield(L, index, "ends") != LUA_TNIL) {
    x.ends = mori_lua_sizes(L, lua_gettop(L), "ends", &x.tracks);
    lua_remove(L, -2);
  }
  mori_lua_check(L, mori_series_check(mori_lua_context(L), &x));
  return x;
}

static double *push_samples(lua_State *L, size_t size) {
  return mori_lua_new_array(L, MORI_REAL, 1, &size)->data;
}

static void push_ends(lua_State *L, const size_t *ends, size_t tracks) {
  double *out = push_samples(L, tracks);
  for (size_t track = 0; track < tracks; track++) {
    out[track] = (double)ends[track];
  }
}

static int join(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  const char *name = luaL_checkstring(L, 2);
  const size_t tracks = lua_rawlen(L, 1);
  size_t *ends = mori_lua_scratch(L, tracks + 1, sizeof *ends), size = 0;
  lua_createtable(L, (int)tracks, 0);
  const int arrays = lua_gettop(L);
  for (size_t track = 0; track < tracks; track++) {
    lua_rawgeti(L, 1, (lua_Integer)track + 1);
    ends[track] = size += mori_lua_dense(L, -1, MORI_REAL, 1, name)->shape[0];
    lua_rawseti(L, arrays, (lua_Integer)track + 1);
  }
  double *values = push_samples(L, size);
  for (size_t track = 0; track < tracks; track++) {
    lua_rawgeti(L, arrays, (lua_Integer)track + 1);
    const mori_array *samples = mori_lua_to_array(L, -1);
    if (samples->shape[0] > 0) {
      memcpy(values + ends[track] - samples->shape[0], samples->data,
             samples->shape[0] * sizeof *values);
    }
    lua_pop(L, 1);
  }
  push_ends(L, ends, tracks);
  return 2;
}

static int summary(lua_State *L) {
  const mori_series x = mori_lua_series(L, 1);
  mori_summary s;
  mori_lua_check(L, mori_series_summary(mori_lua_context(L), &x, &s));
  lua_pushvalue(L, 1);
  mori_lua_set_integer(L, "count", (lua_Integer)s.count);
  mori_lua_set_integer(L, "longest", (lua_Integer)s.longest);
  mori_lua_set_number(L, "mean", s.mean);
  mori_lua_set_number(L, "variance", s.variance);
  mori_lua_set_number(L, "min", s.min);
  mori_lua_set_number(L, "max", s.max);
  mori_lua_set_number(L, "largest_step", s.largest_step);
  mori_lua_set_number(L, "step_rms", s.step_rms);
  return 1;
}

static int same_tracks(lua_State *L) {
  const mori_series x = mori_lua_series(L, 1), y = mori_lua_series(L, 2);
  mori_lua_check(L, mori_same_tracks(mori_lua_context(L), &x, &y));
  return 0;
}

static mori_timed read_timed(lua_State *L, const mori_series *x) {
  const mori_array *times = mori_lua_dense(L, 2, MORI_REAL, 1, "times");
  const size_t count = times->shape[0], longest = mori_longest_track(x);
  if (count != x->size && count != longest) {
    mori_lua_error(L, "there are %zu times for a track of %zu samples. Give one time a sample.",
                   count, longest);
  }
  return (mori_timed){x, times->data, count != x->size};
}

static int find_grid(lua_State *L) {
  const mori_series x = mori_lua_series(L, 1);
  mori_grid grid;
  mori_lua_check(L, mori_grid_find(mori_lua_context(L), read_timed(L, &x), &grid));
  lua_pushnumber(L, grid.step);
  lua_pushboolean(L, grid.regular);
  lua_pushboolean(L, grid.plain);
  return 3;
}

static int fill_grid(lua_State *L) {
  const mori_grid grid = {.step = luaL_checknumber(L, 3), .regular = lua_toboolean(L, 4)};
  const double dt = luaL_checknumber(L, 5);
  const mori_series x = mori_lua_series(L, 1);
  const mori_timed timed = read_timed(L, &x);
  size_t size, tracks;
  mori_grid_fill(timed, grid, dt, nullptr, nullptr, &size, &tracks);
  size_t *ends = mori_lua_scratch(L, tracks, sizeof *ends);
  mori_grid_fill(timed, grid, dt, push_samples(L, size), ends, &size, &tracks);
  push_ends(L, ends, tracks);
  return 2;
}

static int thin(lua_State *L) {
  const lua_Integer asked = luaL_checkinteger(L, 2);
  luaL_argcheck(L, asked >= 1, 2, "a stride is positive");
  const mori_series x = mori_lua_series(L, 1);
  const size_t stride = (size_t)asked;
  size_t *ends = mori_lua_scratch(L, x.tracks, sizeof *ends), size = 0;
  for (size_t track = 0; track < x.tracks; track++) {
    const size_t length = mori_track_end(&x, track) - mori_track_begin(&x, track);
    ends[track] = size += (length + stride - 1) / stride;
  }
  double *out = push_samples(L, size);
  for (size_t track = 0; track < x.tracks; track++) {
    const size_t end = mori_track_end(&x, track);
    for (size_t t = mori_track_begin(&x, track); t < end; t += stride) {
      *out++ = x.values[t];
    }
  }
  push_ends(L, ends, x.tracks);
  return 2;
}

static int increments(lua_State *L) {
  const size_t lag = (size_t)luaL_checkinteger(L, 2);
  const mori_series x = mori_lua_series(L, 1);
  mori_context *ctx = mori_lua_context(L);
  mori_lua_check(L, mori_lag_check(ctx, &x, lag));
  mori_lua_check(L, mori_increments(ctx, &x, lag, push_samples(L, x.size)));
  return 1;
}

static int unwrap(lua_State *L) {
  const mori_series x = mori_lua_series(L, 1);
  mori_context *ctx = mori_lua_context(L);
  double *out = push_samples(L, x.size);
  const size_t tracks = mori_unwrap(ctx, &x, out, nullptr);
  size_t *ends = mori_lua_scratch(L, tracks + 1, sizeof *ends);
  ends[0] = x.size;
  if (tracks > 1) {
    mori_unwrap(ctx, &x, out, ends);
  }
  mori_lua_check(L, mori_poll(ctx));
  push_ends(L, ends, tracks);
  lua_remove(L, -2);
  return 2;
}

static int average(lua_State *L) {
  const double width = luaL_checknumber(L, 2);
  const mori_series x = mori_lua_series(L, 1);
  mori_lua_check(L, mori_gaussian_average(mori_lua_context(L), &x, width, push_samples(L, x.size)));
  return 1;
}

/* Moves the columns that have no NaN to the front, and counts them. */
static size_t keep_complete(double *rows, size_t row_count, size_t count) {
  size_t kept = 0;
  for (size_t t = 0; t < count; t++) {
    bool complete = true;
    for (size_t row = 0; row < row_count; row++) {
      complete &= !isnan(rows[row * count + t]);
    }
    for (size_t row = 0; complete && kept < t && row < row_count; row++) {
      rows[row * count + kept] = rows[row * count + t];
    }
    kept += complete;
  }
  return kept;
}

static int windows(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  const mori_array *given = mori_lua_dense(L, 2, MORI_REAL, 1, "offsets");
  const size_t first = (size_t)luaL_checkinteger(L, 3) - 1, count = (size_t)luaL_checkinteger(L, 4);
  const size_t variables = lua_rawlen(L, 1), n = given->shape[0];
  ptrdiff_t *offsets = mori_lua_scratch(L, n, sizeof *offsets);
  for (size_t k = 0; k < n; k++) {
    offsets[k] = (ptrdiff_t)((const double *)given->data)[k];
  }
  double *rows = mori_lua_scratch(L, count, variables * n * sizeof *rows);
  for (size_t i = 0; i < variables; i++) {
    lua_rawgeti(L, 1, (lua_Integer)i + 1);
    const mori_series x = mori_lua_series(L, -1);
    luaL_argcheck(L, first < x.size && count <= x.size - first, 3, "outside the series");
    mori_windows(mori_lua_context(L), &x, n, offsets, first, count, rows + i * n * count);
    lua_pop(L, 3);
  }
  const size_t kept = keep_complete(rows, variables * n, count);
  double *out = mori_lua_new_array(L, MORI_REAL, 3, (size_t[]){variables, n, kept})->data;
  for (size_t row = 0; kept > 0 && row < variables * n; row++) {
    memcpy(out + row * kept, rows + row * count, kept * sizeof *out);
  }
  return 1;
}

MORI_NATIVE(series) {
  static const luaL_Reg functions[] = {{"join", join},
                                       {"summary", summary},
                                       {"same_tracks", same_tracks},
                                       {"find_grid", find_grid},
                                       {"fill_grid", fill_grid},
                                       {"thin", thin},
                                       {"increments", increments},
                                       {"unwrap", unwrap},
                                       {"average", average},
                                       {"windows", windows},
                                       {nullptr, nullptr}};
  luaL_newlib(L, functions);
  return 1;
}
