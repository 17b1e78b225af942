/* The partial trace over a product of subsystems, of which the last varies fastest. */
#ifndef MORI_QUANTUM_TRACE_H
#define MORI_QUANTUM_TRACE_H

#include "mori/core.h"

constexpr int MORI_MAX_SUBSYSTEMS = 64;

typedef struct mori_subsystems {
  size_t count, sizes[MORI_MAX_SUBSYSTEMS];
  size_t kept, keep[MORI_MAX_SUBSYSTEMS]; /* distinct, from 0, in the order of the result */
} mori_subsystems;

/* The number of levels of the kept subsystems together. */
size_t mori_kept_levels(const mori_subsystems *parts);

/* Reduces a matrix, or if `pure` the projector on a vector. `out` is a cleared matrix. */
mori_status mori_partial_trace(mori_context *ctx, const mori_subsystems *parts,
                               const mori_complex *state, bool pure, mori_complex *out);

#endif
