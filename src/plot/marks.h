/* Turns data into what is drawn: places it on a panel, clips it, and drops what could not be seen.
 *
 * Panel coordinates run from 0 to 1. A gap is a row of NaNs in a line, and a stretch of no height
 * in a band. */
#ifndef MORI_PLOT_MARKS_H
#define MORI_PLOT_MARKS_H

#include "core/context.h"

/* The values at panel coordinates 0 and 1; their decimal logarithms if `log`. */
typedef struct mori_plot_axis {
  double from, to;
  bool log;
} mori_plot_axis;

/* The cells of a panel. Detail within a cell may be dropped. */
typedef struct mori_plot_grid {
  size_t columns, rows;
} mori_plot_grid;

/* Points in panel coordinates. A band runs from `y` to `top`. */
typedef struct mori_plot_path {
  size_t n;
  const double *x, *y, *top;
  const uint8_t *solid; /* if not nullptr, cells [column][row] in which nothing need be drawn */
} mori_plot_path;

/* Lines and points of no more than this many samples keep them all. */
constexpr int MORI_PLOT_KEEP_ALL = 4000;

/* The least and greatest values that the axis can show; `least > greatest` if there are none.
 * With `across`, only samples whose other coordinate lies on the panel count. */
void mori_plot_extent(size_t n, const double *values, const double *across, bool log, double *least,
                      double *greatest);

/* Panel coordinates. On a logarithmic axis, a value that is not positive goes to minus infinity. */
void mori_plot_place(mori_plot_axis axis, size_t n, const double *values, double *placed);

/* The most numbers that one of the three functions below can write. */
size_t mori_plot_room(mori_plot_path path, mori_plot_grid grid);

/* Each writes rows of (x, y), or of (x, y, top) for a band, and sets `count` to their number. */
mori_status mori_plot_line(mori_context *ctx, mori_plot_path path, mori_plot_grid grid,
                           double *rows, size_t *count);
mori_status mori_plot_points(mori_context *ctx, mori_plot_path path, mori_plot_grid grid,
                             double *rows, size_t *count);
mori_status mori_plot_band(mori_context *ctx, mori_plot_path path, mori_plot_grid grid,
                           double *rows, size_t *count);

typedef enum mori_plot_kind { MORI_PLOT_LINE, MORI_PLOT_POINTS, MORI_PLOT_BAND } mori_plot_kind;

/* Sets cells[column][row] to 1 wherever those rows would put ink, and to 0 elsewhere. */
void mori_plot_cover(mori_plot_kind kind, const double *rows, size_t count, mori_plot_grid grid,
                     uint8_t *cells);

/* Sets `solid` to 1 at each inked cell whose eight neighbours are inked too. */
void mori_plot_erode(mori_plot_grid grid, const uint8_t *inked, uint8_t *solid);

/* The rows of a line that fills those cells with upright strokes. Returns their number; `rows` may
 * be nullptr. */
size_t mori_plot_hatch(mori_plot_grid grid, const uint8_t *solid, double *rows);

/* A heat map: `values[row][column]` fills the box between consecutive edges, which are in panel
 * coordinates and either rise or fall. */
typedef struct mori_plot_heat {
  mori_plot_grid size;
  const double *x_edges, *y_edges, *values;
} mori_plot_heat;

/* Resamples it to the pixels of a whole panel, lowest row first. A pixel takes the mean of the
 * finite values that it covers, or NaN. */
mori_status mori_plot_raster(mori_context *ctx, mori_plot_heat heat, mori_plot_grid grid,
                             double *pixels);

#endif
