#include <math.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "bindings/bindings.h"
#include "core/memory.h"
#include "plot/gnuplot.h"
#include "plot/marks.h"

typedef mori_status (*mark_maker)(mori_context *ctx, mori_plot_path path, mori_plot_grid grid,
                                  double *rows, size_t *count);

static const mori_lua_kind block = {"block", mori_free};

static const double *samples(lua_State *L, int index, size_t n) {
  const mori_array *array = mori_lua_dense(L, index, MORI_REAL, 1, "the data");
  luaL_argcheck(L, array->shape[0] == n, index, "wrong length");
  return array->data;
}

static size_t cells_field(lua_State *L, int index, const char *key) {
  return (size_t)fmax(1, mori_lua_number_field(L, index, key, 1));
}

static mori_plot_grid read_grid(lua_State *L, int index) {
  return (mori_plot_grid){cells_field(L, index, "columns"), cells_field(L, index, "rows")};
}

static const uint8_t *read_cells(lua_State *L, int index, mori_plot_grid grid) {
  const mori_array *cells = mori_lua_dense(L, index, MORI_BOOLEAN, 2, "the cells");
  luaL_argcheck(L, mori_array_size(cells) == grid.columns * grid.rows, index, "wrong size");
  return cells->data;
}

static uint8_t *push_cells(lua_State *L, mori_plot_grid grid) {
  return mori_lua_new_array(L, MORI_BOOLEAN, 2, (size_t[]){grid.columns, grid.rows})->data;
}

static int extent(lua_State *L) {
  const mori_array *values = mori_lua_dense(L, 1, MORI_REAL, MORI_ANY_RANK, "the data");
  const size_t n = mori_array_size(values);
  const double *across = lua_isnoneornil(L, 3) ? nullptr : samples(L, 3, n);
  double least = 0;
  double greatest = 0;
  mori_plot_extent(n, values->data, across, lua_toboolean(L, 2), &least, &greatest);
  lua_pushnumber(L, least);
  lua_pushnumber(L, greatest);
  return 2;
}

static int place(lua_State *L) {
  const mori_plot_axis axis = {
      .from = mori_lua_number_field(L, 1, "from", 0),
      .to = mori_lua_number_field(L, 1, "to", 1),
      .log = mori_lua_boolean_field(L, 1, "log", false),
  };
  const mori_array *values = mori_lua_dense(L, 2, MORI_REAL, MORI_ANY_RANK, "the data");
  const mori_array *placed = mori_lua_new_array(L, MORI_REAL, values->rank, values->shape);
  mori_plot_place(axis, mori_array_size(values), values->data, placed->data);
  return 1;
}

/* Takes a grid and `width` coordinates of the same length; returns the rows that `make` keeps. */
static int push_mark(lua_State *L, mark_maker make, size_t width) {
  const mori_plot_grid grid = read_grid(L, 1);
  const size_t n = mori_lua_dense(L, 2, MORI_REAL, 1, "the data")->shape[0];
  mori_plot_path path = {.n = n, .x = samples(L, 2, n), .y = samples(L, 3, n)};
  if (width == 3) {
    path.top = samples(L, 4, n);
  } else if (!lua_isnoneornil(L, 4)) {
    path.solid = read_cells(L, 4, grid);
  }
  const size_t room = mori_plot_room(path, grid);
  double *rows = mori_lua_new_array(L, MORI_REAL, 1, &room)->data;
  size_t count = 0;
  mori_lua_check(L, make(mori_lua_context(L), path, grid, rows, &count));
  memcpy(mori_lua_new_matrix(L, count, width), rows, count * width * sizeof *rows);
  return 1;
}

static int line(lua_State *L) { return push_mark(L, mori_plot_line, 2); }
static int points(lua_State *L) { return push_mark(L, mori_plot_points, 2); }
static int band(lua_State *L) { return push_mark(L, mori_plot_band, 3); }

static int cover(lua_State *L) {
  static const char *const kinds[] = {"line", "points", "band", nullptr};
  const mori_plot_grid grid = read_grid(L, 1);
  const mori_plot_kind kind = luaL_checkoption(L, 2, nullptr, kinds);
  const mori_array *rows = mori_lua_dense(L, 3, MORI_REAL, 2, "the mark");
  luaL_argcheck(L, rows->shape[1] == (kind == MORI_PLOT_BAND ? 3 : 2), 3, "wrong width");
  mori_plot_cover(kind, rows->data, rows->shape[0], grid, push_cells(L, grid));
  return 1;
}

static int solid(lua_State *L) {
  const mori_plot_grid grid = read_grid(L, 1);
  const uint8_t *inked = read_cells(L, 2, grid);
  uint8_t *cells = push_cells(L, grid);
  mori_plot_erode(grid, inked, cells);
  mori_plot_hatch(grid, cells, mori_lua_new_matrix(L, mori_plot_hatch(grid, cells, nullptr), 2));
  return 2;
}

static int raster(lua_State *L) {
  const mori_plot_grid grid = read_grid(L, 1);
  const mori_array *values = mori_lua_dense(L, 4, MORI_REAL, 2, "heat");
  const mori_plot_grid size = {.columns = values->shape[1], .rows = values->shape[0]};
  const mori_plot_heat heat = {size, samples(L, 2, size.columns + 1), samples(L, 3, size.rows + 1),
                               values->data};
  double *pixels = mori_lua_new_matrix(L, grid.rows, grid.columns);
  mori_lua_check(L, mori_plot_raster(mori_lua_context(L), heat, grid, pixels));
  return 1;
}

/* A string or a dense array, which the list of parts keeps alive. */
static mori_bytes read_part(lua_State *L, int index) {
  mori_bytes part = {0};
  if (lua_type(L, index) == LUA_TSTRING) {
    part.data = lua_tolstring(L, index, &part.size);
    return part;
  }
  const mori_array *array = mori_lua_to_array(L, index);
  luaL_argcheck(L, array && mori_array_is_dense(array), 1, "strings and dense arrays expected");
  return (mori_bytes){array->data, mori_array_size(array) * mori_type_size(array->type)};
}

static int gnuplot(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  const size_t count = lua_rawlen(L, 1);
  mori_bytes *parts = mori_lua_scratch(L, count, sizeof *parts);
  for (size_t i = 0; i < count; i++) {
    lua_rawgeti(L, 1, (lua_Integer)i + 1);
    parts[i] = read_part(L, lua_gettop(L));
    lua_pop(L, 1);
  }
  void **image = mori_lua_new_handle(L, &block);
  size_t size = 0;
  mori_lua_check(L, mori_gnuplot(mori_lua_context(L), parts, count, image, &size));
  lua_pushlstring(L, *image, size);
  return 1;
}

static int terminal(lua_State *L) {
  struct winsize size;
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) {
    return 0;
  }
  lua_pushinteger(L, size.ws_col);
  lua_pushinteger(L, size.ws_row);
  return 2;
}

MORI_NATIVE(plot) {
  static const luaL_Reg functions[] = {
      {"extent", extent},   {"place", place},       {"line", line},     {"points", points},
      {"band", band},       {"cover", cover},       {"solid", solid},   {"raster", raster},
      {"gnuplot", gnuplot}, {"terminal", terminal}, {nullptr, nullptr},
  };
  luaL_newlib(L, functions);
  return 1;
}
