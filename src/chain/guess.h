/* Positions near equilibrium, made bond by bond. For some chains they are in equilibrium. */
#ifndef MORI_CHAIN_GUESS_H
#define MORI_CHAIN_GUESS_H

#include "chain/transfer.h"

typedef struct mori_guess {
  const mori_lattice *lattice;
  double beta;
  bool exact; /* the positions need no relaxing */
  mori_density bond;
  mori_density site; /* of an unbound site; its variance is 0 unless a potential confines it */
  bool by_transfer;  /* all sites are alike, and are drawn through the matrix below */
  mori_transfer transfer;
  bool places_intruder; /* from the density below, before any bond is drawn */
  mori_density intruder;
} mori_guess;

mori_status mori_guess_prepare(mori_context *ctx, const mori_lattice *lattice, double beta,
                               mori_guess *guess);

/* Draws the positions of one replica. `spare` has room for mori_guess_spare numbers. */
size_t mori_guess_spare(const mori_guess *guess);
void mori_guess_draw(const mori_guess *guess, mori_draws *draws, double *q, double *spare);

#endif
