/* The parts of a chain's description, by number. */
#ifndef MORI_CHAIN_MODEL_H
#define MORI_CHAIN_MODEL_H

#include "chain/term.h"

enum { MORI_BOND, MORI_ONSITE, MORI_EXTERNAL, MORI_COUPLING, MORI_TERMS };

extern const char *const mori_term_names[MORI_TERMS];

const mori_potential *mori_chain_potential(const mori_chain *chain, int term);

/* Checks that the state has room for a replica; it reads no element. */
mori_status mori_state_check(mori_context *ctx, mori_chain_state state);

#endif
