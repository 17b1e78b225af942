/* The hierarchical equations of motion of a system coupled linearly to bosonic baths.
 *
 * mori/expansion.h gives the equations. Matrices are levels x levels, row by row. A state is one
 * such matrix for each auxiliary operator, in order of depth: first rho, then the operator of each
 * function phi_k, bath by bath. They are held as rho_n / prod_k sqrt(n_k! s_k^n_k), where s_k is
 * the norm of the coefficients of the block of function k, so that all are of order 1 or less. */
#ifndef MORI_HEOM_H
#define MORI_HEOM_H

#include "mori/expansion.h"
#include "mori/pulse.h"

constexpr int MORI_HEOM_MAX_LEVELS = 512;
constexpr int MORI_HEOM_MAX_FUNCTIONS = 4096;

typedef struct mori_heom_bath {
  const mori_complex *coupling; /* Hermitian */
  mori_expansion expansion;
} mori_heom_bath;

/* Adds pulse(t) H to the Hamiltonian. */
typedef struct mori_heom_drive {
  const mori_complex *H; /* Hermitian */
  mori_pulse pulse;
} mori_heom_drive;

typedef struct mori_heom_system {
  size_t levels;
  const mori_complex *H; /* Hermitian */
  size_t bath_count, drive_count, lindblad_count;
  const mori_heom_bath *baths;
  const mori_heom_drive *drives;
  const mori_complex *const *lindblad; /* each adds L rho L' - {L' L, rho} / 2 */
} mori_heom_system;

/* Which auxiliary operators are kept. Set `depth`, `threshold` or both. */
typedef struct mori_heom_truncation {
  size_t depth;     /* the largest sum of counts; 0 for no limit */
  double threshold; /* past depth 1, the least estimated effect on rho; 0 keeps all */
  double time;      /* for that estimate: the length of the run, */
  double frequency; /* and the highest frequency of the system */
  size_t max_size;  /* more operators give MORI_NO_MEMORY; 0 for as many as fit */
} mori_heom_truncation;

typedef struct mori_heom mori_heom;

/* Builds the hierarchy and its generator. Nothing of `system` is needed afterwards. The same baths
 * and truncation give the same operators in the same order, whatever the rest of the system. */
mori_status mori_heom_new(mori_context *ctx, const mori_heom_system *system,
                          const mori_heom_truncation *truncation, mori_heom **heom);
void mori_heom_free(mori_context *ctx, mori_heom *heom);

typedef struct mori_heom_shape {
  size_t levels, functions;
  size_t size;     /* auxiliary operators, rho included */
  size_t depth;    /* the largest sum of counts */
  double frontier; /* the largest estimated effect among those that the threshold left out */
} mori_heom_shape;

mori_heom_shape mori_heom_shape_of(const mori_heom *heom);

/* How many operators, which come first, have at most this depth. */
size_t mori_heom_size_within(const mori_heom *heom, size_t depth);

/* Fills counts[functions] with the n_k of an operator, and returns the factor that turns the matrix
 * held in a state into rho_n. */
double mori_heom_label(const mori_heom *heom, size_t index, size_t *counts);

typedef struct mori_heom_cost {
  double bytes;    /* held during a propagation, one complex state included */
  double products; /* of the generator with a state */
  double flops;    /* in all */
} mori_heom_cost;

/* What propagating a Hermitian state for this long is expected to take. */
mori_heom_cost mori_heom_cost_of(const mori_heom *heom, double time, double tol);

typedef struct mori_heom_run {
  const mori_complex *start; /* the first `start_size` operators at times[0]; the rest are zero */
  size_t start_size;
  const double *times; /* increasing */
  size_t time_count;
  double tol;           /* of the stepping, relative to the largest element of the start */
  size_t recorded;      /* how many leading operators are wanted at every time; 1 gives rho */
  mori_complex *record; /* out: [time_count][recorded] matrices */
  mori_complex *end;    /* out, unless nullptr: the whole state at the last time */
  size_t products;      /* out: how many it took */
} mori_heom_run;

/* Propagates a state. One that is not Hermitian takes twice as long. MORI_NUMERICAL means that the
 * truncated equations blew up. */
mori_status mori_heom_propagate(mori_context *ctx, const mori_heom *heom, mori_heom_run *run);

/* The whole stationary state of an undriven system, with trace 1. It is found from two starts, and
 * *error is how far their rho differ. MORI_INVALID if they show that it is not unique. */
mori_status mori_heom_steady(mori_context *ctx, const mori_heom *heom, double tol,
                             mori_complex *state, double *error);

/* Replaces each of `count` matrices m by left m right, where nullptr is the identity. */
mori_status mori_heom_multiply(mori_context *ctx, size_t levels, size_t count,
                               const mori_complex *left, const mori_complex *right,
                               mori_complex *matrices);

/* How far below zero the eigenvalues of `count` Hermitian matrices go; 0 if none does. */
mori_status mori_heom_negativity(mori_context *ctx, size_t levels, size_t count,
                                 const mori_complex *matrices, double *negativity);

#endif
