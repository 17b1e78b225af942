/* A caller's function of one variable as a table of polynomials, with its error checked.
 *
 * The range is cut into equal cells, doubled in number until the tolerance holds between the nodes.
 * A finished table is constant, so parallel regions may read it. */
#ifndef MORI_CORE_TABULATE_H
#define MORI_CORE_TABULATE_H

#include <math.h>

#include "core/memory.h"

/* Coefficients in a cell: the polynomials are quintic. */
constexpr int MORI_TABLE_TERMS = 6;

typedef struct mori_table_request {
  const char *name; /* what messages call the function */
  double low, high;
  bool periodic;    /* f(x + high - low) = f(x), which is checked at the ends */
  double tolerance; /* on |table - f| / (|f| + floor); 0 gives 1e-10 */
  double floor;     /* the size of f that counts as small; 0 gives the mean of |f| */
} mori_table_request;

typedef struct mori_table {
  double low, high;
  double density; /* cells per unit of x */
  size_t cells;
  bool periodic;
  double least; /* the smallest value met */
  /* [cell][power] of u, which runs from 0 to 1 across the cell. One more cell holds f(high). */
  const double *coefficients;
} mori_table;

/* Fills a table whose memory belongs to `pool`. A value that is not finite gives MORI_INVALID; a
 * jump or a kink that 65,536 cells cannot follow gives MORI_NUMERICAL. */
mori_status mori_tabulate(mori_pool *pool, mori_function f, mori_table_request request,
                          mori_table *table);

/* The coefficients of the cell that holds x, and x's place in it; nullptr outside the range. */
static inline const double *mori_table_cell(const mori_table *table, double x, double *u) {
  const double cells = (double)table->cells;
  double place = (x - table->low) * table->density;
  if (table->periodic) {
    place -= cells * floor(place / cells);
  }
  if (!(place >= 0 && place <= cells + 1e-9)) {
    return nullptr;
  }
  const ptrdiff_t cell = (ptrdiff_t)place;
  *u = place - (double)cell;
  return table->coefficients + cell * MORI_TABLE_TERMS;
}

/* f(x), or NaN outside the range. */
static inline double mori_table_value(const mori_table *table, double x) {
  double u;
  const double *c = mori_table_cell(table, x, &u);
  return c ? c[0] + u * (c[1] + u * (c[2] + u * (c[3] + u * (c[4] + u * c[5])))) : NAN;
}

#endif
