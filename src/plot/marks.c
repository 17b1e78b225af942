#include "plot/marks.h"

#include <math.h>
#include <string.h>

#include "core/memory.h"
#include "plot/ink.h"

void mori_plot_extent(size_t n, const double *values, const double *across, bool log, double *least,
                      double *greatest) {
  const double floor = log ? 0 : -INFINITY;
  double low = INFINITY;
  double high = -INFINITY;
  for (size_t i = 0; i < n; i++) {
    const double value = values[i];
    if (value > floor && value < INFINITY && (!across || (across[i] >= 0 && across[i] <= 1))) {
      low = value < low ? value : low;
      high = value > high ? value : high;
    }
  }
  *least = low;
  *greatest = high;
}

void mori_plot_place(mori_plot_axis axis, size_t n, const double *values, double *placed) {
  const double span = axis.to - axis.from;
  for (size_t i = 0; i < n; i++) {
    const double value = axis.log ? (values[i] < 0 ? -INFINITY : log10(values[i])) : values[i];
    placed[i] = (value - axis.from) / span;
  }
}

/* A stroke takes three rows of two at most, and if strokes are thinned, each inks a fresh cell. A
 * band takes two rows of three for each sample. */
size_t mori_plot_room(mori_plot_path path, mori_plot_grid grid) {
  const size_t cells = grid.columns * grid.rows;
  return 6 * (!path.top && path.n > MORI_PLOT_KEEP_ALL && cells < path.n ? cells : path.n);
}

/* The column of any finite coordinate; all that lies to one side of the panel shares one. */
static ptrdiff_t column_of(double x, size_t columns) {
  return x < 0 ? -1 : (x > 1 ? (ptrdiff_t)columns : (ptrdiff_t)cell_of(x, columns));
}

/* Draws on a grid of cells, and writes down only the strokes that ink a new one. */
typedef struct pen {
  sheet sheet; /* it has no cells when every stroke is kept */
  double *rows;
  size_t count;
  point at;
  bool placed; /* `at` is a point of the line */
  bool down;   /* `at` is also the last row written */
} pen;

static mori_status pen_start(pen *p, mori_pool *pool, mori_plot_path path) {
  if (path.n > MORI_PLOT_KEEP_ALL) {
    p->sheet.cells = mori_take(pool, p->sheet.grid.columns, p->sheet.grid.rows);
  }
  if (p->sheet.cells && path.solid) {
    memcpy(p->sheet.cells, path.solid, p->sheet.grid.columns * p->sheet.grid.rows);
  }
  return pool->failed ? MORI_NO_MEMORY : MORI_OK;
}

static void write_point(pen *p, point a) {
  p->rows[2 * p->count] = a.x;
  p->rows[2 * p->count + 1] = a.y;
  p->count++;
}

/* Moves the end (u, v) of a stroke along it until 0 <= u <= 1. It is measured from the other end,
 * which keeps the precision when (u, v) is very far away. */
static void pull_in(double *u, double *v, double other_u, double other_v) {
  if (*u < 0 || *u > 1) {
    const double edge = *u < 0 ? 0 : 1;
    *v = other_v + (*v - other_v) * ((edge - other_u) / (*u - other_u));
    *u = edge;
  }
}

static bool beside_panel(double a, double b) { return (a < 0 && b < 0) || (a > 1 && b > 1); }

/* Cuts a stroke down to its part on the panel; false if there is none. */
static bool clip(point *a, point *b) {
  if (beside_panel(a->x, b->x)) {
    return false;
  }
  pull_in(&a->x, &a->y, b->x, b->y);
  pull_in(&b->x, &b->y, a->x, a->y);
  if (beside_panel(a->y, b->y)) {
    return false;
  }
  pull_in(&a->y, &a->x, b->y, b->x);
  pull_in(&b->y, &b->x, a->y, a->x);
  return on_panel(*a) && on_panel(*b);
}

static void draw_to(pen *p, point next) {
  point a = p->at;
  point b = next;
  const bool visible = p->placed && clip(&a, &b);
  if (visible && p->down && p->sheet.cells && on_panel(next) &&
      cell_at(p->sheet, a) == cell_at(p->sheet, b)) {
    return;
  }
  const bool kept = visible && (!p->sheet.cells || ink_stroke(p->sheet, a, b));
  if (kept && !p->down) {
    if (p->count > 0) {
      write_point(p, (point){NAN, NAN});
    }
    write_point(p, a);
  }
  if (kept) {
    write_point(p, b);
  }
  p->at = next;
  p->placed = true;
  p->down = kept && on_panel(next);
}

static bool is_finite(mori_plot_path path, size_t i) {
  return isfinite(path.x[i]) && isfinite(path.y[i]);
}

/* Draws the samples from `first` on that share its column, through their extremes alone, and
 * returns the index after them. */
static size_t draw_column(pen *p, mori_plot_path path, size_t first) {
  const ptrdiff_t column = column_of(path.x[first], p->sheet.grid.columns);
  size_t lowest = first;
  size_t highest = first;
  size_t end = first + 1;
  for (; p->sheet.cells && end < path.n && is_finite(path, end); end++) {
    if (column_of(path.x[end], p->sheet.grid.columns) != column) {
      break;
    }
    lowest = path.y[end] < path.y[lowest] ? end : lowest;
    highest = path.y[end] > path.y[highest] ? end : highest;
  }
  const bool rises = lowest < highest;
  const size_t corners[] = {first, rises ? lowest : highest, rises ? highest : lowest, end - 1};
  for (size_t k = 0; k < 4; k++) {
    if (k == 0 || corners[k] != corners[k - 1]) {
      draw_to(p, (point){path.x[corners[k]], path.y[corners[k]]});
    }
  }
  return end;
}

mori_status mori_plot_line(mori_context *ctx, mori_plot_path path, mori_plot_grid grid,
                           double *rows, size_t *count) {
  MORI_POOL(pool, ctx);
  pen p = {.sheet.grid = grid};
  p.rows = rows;
  MORI_TRY(pen_start(&p, &pool, path));
  for (size_t i = 0; i < path.n && !mori_cancelled(ctx);) {
    if (is_finite(path, i)) {
      i = draw_column(&p, path, i);
    } else {
      p.placed = p.down = false;
      i++;
    }
  }
  *count = p.count;
  return mori_poll(ctx);
}

mori_status mori_plot_points(mori_context *ctx, mori_plot_path path, mori_plot_grid grid,
                             double *rows, size_t *count) {
  MORI_POOL(pool, ctx);
  pen p = {.sheet.grid = grid};
  p.rows = rows;
  MORI_TRY(pen_start(&p, &pool, path));
  for (size_t i = 0; i < path.n && !mori_cancelled(ctx); i++) {
    const point a = {path.x[i], path.y[i]};
    if (on_panel(a) && (!p.sheet.cells || ink_point(p.sheet, a))) {
      write_point(&p, a);
    }
  }
  *count = p.count;
  return mori_poll(ctx);
}

static bool in_band(mori_plot_path path, size_t i) {
  return isfinite(path.x[i]) && !isnan(path.y[i]) && !isnan(path.top[i]);
}

/* gnuplot clips a band, but its integer coordinates overflow far from the panel. */
static double near_panel(double u) { return u < -100 ? -100 : (u > 100 ? 100 : u); }

static double *write_span(double *row, double x, double y, double top) {
  row[0] = near_panel(x);
  row[1] = near_panel(y);
  row[2] = near_panel(top);
  return row + 3;
}

/* Writes samples first..end-1, which share a column; of many, just the ends and the envelope. */
static double *write_spans(double *row, mori_plot_path path, size_t first, size_t end) {
  if (end - first <= 4) {
    for (size_t i = first; i < end; i++) {
      row = write_span(row, path.x[i], path.y[i], path.top[i]);
    }
    return row;
  }
  double low = INFINITY;
  double high = -INFINITY;
  for (size_t i = first; i < end; i++) {
    low = fmin(low, fmin(path.y[i], path.top[i]));
    high = fmax(high, fmax(path.y[i], path.top[i]));
  }
  const size_t last = end - 1;
  row = write_span(row, path.x[first], path.y[first], path.top[first]);
  row = write_span(row, path.x[first], low, high);
  row = write_span(row, path.x[last], low, high);
  return write_span(row, path.x[last], path.y[last], path.top[last]);
}

mori_status mori_plot_band(mori_context *ctx, mori_plot_path path, mori_plot_grid grid,
                           double *rows, size_t *count) {
  double *row = rows;
  size_t end = 0;
  for (size_t first = 0; first < path.n && !mori_cancelled(ctx); first = end) {
    end = first + 1;
    if (!in_band(path, first)) {
      continue;
    }
    if (row > rows && !in_band(path, first - 1)) { /* gnuplot would fill across a NaN */
      row = write_span(row, row[-3], row[-2], row[-2]);
      row = write_span(row, path.x[first], path.y[first], path.y[first]);
    }
    const ptrdiff_t column = column_of(path.x[first], grid.columns);
    while (end < path.n && in_band(path, end) && column_of(path.x[end], grid.columns) == column) {
      end++;
    }
    row = write_spans(row, path, first, end);
  }
  *count = (size_t)(row - rows) / 3;
  return mori_poll(ctx);
}
