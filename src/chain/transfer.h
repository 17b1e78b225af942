/* Positions of a chain in an on-site potential, drawn through its transfer matrix on a coarse grid.
 * Unlike a local search, that gives each well and each kink its odds, however high the barriers. */
#ifndef MORI_CHAIN_TRANSFER_H
#define MORI_CHAIN_TRANSFER_H

#include "chain/density.h"
#include "chain/kernels.h"

constexpr int MORI_TRANSFER_CELLS = 64;

/* Rows and columns are the cells of the grid. Each weight is known up to a factor. */
typedef struct mori_transfer {
  const mori_lattice *lattice;
  double low, width;
  double step[MORI_TRANSFER_CELLS][MORI_TRANSFER_CELLS]; /* [to][from]: a bond and the site `to` */
  double first[MORI_TRANSFER_CELLS];                     /* the first site, and what precedes it */
  double last[MORI_TRANSFER_CELLS];                      /* what follows the last, unless a ring */
} mori_transfer;

/* False if the bonds are too stiff for the grid. `site` is the density of an unbound site. */
bool mori_transfer_prepare(const mori_context *ctx, const mori_lattice *lattice, double beta,
                           const mori_density *site, const mori_density *bond,
                           mori_transfer *transfer);

/* Draws the links of one replica. `spare` has room for mori_transfer_spare numbers. */
size_t mori_transfer_spare(const mori_transfer *transfer);
void mori_transfer_draw(const mori_transfer *transfer, mori_draws *draws, double *q, double *spare);

#endif
