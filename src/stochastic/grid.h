/* Putting samples that come with their times onto an even grid, with NaN in the gaps. */
#ifndef MORI_STOCHASTIC_GRID_H
#define MORI_STOCHASTIC_GRID_H

#include "mori/stochastic.h"

typedef struct mori_timed {
  const mori_series *x;
  const double *times; /* rising or falling; NaN only where x is */
  bool shared;         /* one list of times serves all the tracks */
} mori_timed;

typedef struct mori_grid {
  double step;  /* the clock's, if the times are `regular`; else their typical spacing */
  bool regular; /* every spacing is near a whole number of steps */
  bool plain;   /* and that number is always 1, going forwards */
} mori_grid;

/* Fails if a time is repeated, out of order or missing. */
mori_status mori_grid_find(mori_context *ctx, mori_timed timed, mori_grid *grid);

/* Gives each point of a grid of spacing dt its nearest sample. On a regular clock dt is a whole
 * number of steps, and the samples between are dropped. A gap longer than all the data ends a
 * track. Counts the size and the tracks, and fills `values` and `ends` unless they are nullptr. */
void mori_grid_fill(mori_timed timed, mori_grid grid, double dt, double *values, size_t *ends,
                    size_t *size, size_t *tracks);

#endif
