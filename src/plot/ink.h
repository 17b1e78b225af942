/* A panel as a grid of cells, each inked or not. */
#ifndef MORI_PLOT_INK_H
#define MORI_PLOT_INK_H

#include <math.h>

#include "plot/marks.h"

typedef struct point {
  double x, y;
} point;

typedef struct sheet {
  mori_plot_grid grid;
  uint8_t *cells; /* [column][row] */
} sheet;

static inline bool on_panel(point a) { return a.x >= 0 && a.x <= 1 && a.y >= 0 && a.y <= 1; }

static inline point between(point a, point b, double t) {
  return (point){a.x + t * (b.x - a.x), a.y + t * (b.y - a.y)};
}

/* The rest take points on the panel only. */

static inline size_t cell_of(double u, size_t cells) {
  const ptrdiff_t cell = (ptrdiff_t)(u * (double)cells);
  return cell < (ptrdiff_t)cells ? (size_t)cell : cells - 1;
}

static inline uint8_t *cell_at(sheet s, point a) {
  return s.cells + cell_of(a.x, s.grid.columns) * s.grid.rows + cell_of(a.y, s.grid.rows);
}

/* Each says whether it inked a cell that was blank. */
static inline bool ink_point(sheet s, point a) {
  uint8_t *cell = cell_at(s, a);
  const bool fresh = !*cell;
  *cell = 1;
  return fresh;
}

static inline bool ink_stroke(sheet s, point a, point b) {
  const double wide = fabs(b.x - a.x) * (double)s.grid.columns;
  const double tall = fabs(b.y - a.y) * (double)s.grid.rows;
  const int steps = (int)(wide > tall ? wide : tall) + 1;
  const double step = 1.0 / steps;
  bool fresh = false;
  for (int i = 0; i <= steps; i++) {
    fresh |= ink_point(s, between(a, b, i * step));
  }
  return fresh;
}

#endif
