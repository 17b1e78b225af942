#include <string.h>

#include "plot/ink.h"

/* Inks a band between two of its rows, a column at a time. */
static void ink_spans(sheet s, const double *a, const double *b) {
  const double wide = fabs(b[0] - a[0]) * (double)s.grid.columns;
  const int steps = wide < 1e6 ? (int)wide + 1 : 1;
  for (int i = 0; i <= steps; i++) {
    const point one = between((point){a[0], a[1]}, (point){b[0], b[1]}, (double)i / steps);
    const point other = between((point){a[0], a[2]}, (point){b[0], b[2]}, (double)i / steps);
    const point low = {one.x, fmax(fmin(one.y, other.y), 0)};
    const point high = {one.x, fmin(fmax(one.y, other.y), 1)};
    if (low.y < high.y && on_panel(low)) {
      ink_stroke(s, low, high);
    }
  }
}

void mori_plot_cover(mori_plot_kind kind, const double *rows, size_t count, mori_plot_grid grid,
                     uint8_t *cells) {
  sheet s = {.grid = grid};
  s.cells = memset(cells, 0, grid.columns * grid.rows);
  point last = {NAN, NAN};
  for (size_t i = 0; i < count; i++) {
    if (kind == MORI_PLOT_BAND) {
      ink_spans(s, rows + 3 * (i > 0 ? i - 1 : 0), rows + 3 * i);
      continue;
    }
    const point next = {rows[2 * i], rows[2 * i + 1]};
    if (on_panel(next)) {
      ink_stroke(s, kind == MORI_PLOT_LINE && on_panel(last) ? last : next, next);
    }
    last = next;
  }
}

void mori_plot_erode(mori_plot_grid grid, const uint8_t *inked, uint8_t *solid) {
  memset(solid, 0, grid.columns * grid.rows);
  for (size_t column = 1; column + 1 < grid.columns; column++) {
    const uint8_t *left = inked + (column - 1) * grid.rows;
    const uint8_t *own = left + grid.rows;
    const uint8_t *right = own + grid.rows;
    for (size_t row = 1; row + 1 < grid.rows; row++) {
      uint8_t all = 1;
      for (size_t near = row - 1; near <= row + 1; near++) {
        all &= left[near] & own[near] & right[near];
      }
      solid[column * grid.rows + row] = all;
    }
  }
}

size_t mori_plot_hatch(mori_plot_grid grid, const uint8_t *solid, double *rows) {
  size_t count = 0;
  for (size_t column = 0; column < grid.columns; column++) {
    const uint8_t *cells = solid + column * grid.rows;
    const double x = ((double)column + 0.5) / (double)grid.columns;
    for (size_t row = 0; row < grid.rows; row++) {
      const size_t first = row;
      while (row < grid.rows && cells[row]) {
        row++;
      }
      if (row > first && rows) {
        const double height = (double)grid.rows;
        const double stroke[] = {x, (double)first / height, x, (double)row / height, NAN, NAN};
        memcpy(rows + 2 * count, stroke, sizeof stroke);
      }
      count += row > first ? 3 : 0;
    }
  }
  return count;
}
