#include <math.h>

#include "core/memory.h"
#include "plot/marks.h"

/* The cells first..end-1 of a heat map, along one axis. */
typedef struct cells {
  size_t first, end;
} cells;

/* Gives each pixel the cell under its centre, and any others whose own centres lie in it. */
static void assign(const double *edges, size_t count, cells *pixels, size_t width) {
  for (size_t cell = 0; cell < count; cell++) {
    const double low = fmin(edges[cell], edges[cell + 1]) * (double)width;
    const double high = fmax(edges[cell], edges[cell + 1]) * (double)width;
    const double centre = floor((low + high) / 2);
    const double from = fmax(fmin(ceil(low - 0.5), centre), 0);
    const double to = fmin(fmax(ceil(high - 0.5), centre + 1), (double)width);
    for (size_t i = from < to ? (size_t)from : width; (double)i < to; i++) {
      pixels[i].first = pixels[i].end ? pixels[i].first : cell;
      pixels[i].end = cell + 1;
    }
  }
}

static double mean_over(mori_plot_heat heat, cells rows, cells columns) {
  double sum = 0;
  double count = 0;
  for (size_t row = rows.first; row < rows.end; row++) {
    for (size_t column = columns.first; column < columns.end; column++) {
      const double value = heat.values[row * heat.size.columns + column];
      sum += isfinite(value) ? value : 0;
      count += isfinite(value) ? 1 : 0;
    }
  }
  return count > 0 ? sum / count : NAN;
}

mori_status mori_plot_raster(mori_context *ctx, mori_plot_heat heat, mori_plot_grid grid,
                             double *pixels) {
  MORI_POOL(pool, ctx);
  cells *columns = mori_take(&pool, grid.columns, sizeof *columns);
  cells *rows = mori_take(&pool, grid.rows, sizeof *rows);
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  assign(heat.x_edges, heat.size.columns, columns, grid.columns);
  assign(heat.y_edges, heat.size.rows, rows, grid.rows);
  for (size_t row = 0; row < grid.rows; row++) {
    MORI_TRY(mori_poll(ctx));
    for (size_t column = 0; column < grid.columns; column++) {
      pixels[row * grid.columns + column] = mean_over(heat, rows[row], columns[column]);
    }
  }
  return MORI_OK;
}
