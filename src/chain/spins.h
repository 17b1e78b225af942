/* An oscillator in a bath of Glauber spins, prepared for the hot loop. */
#ifndef MORI_CHAIN_SPINS_H
#define MORI_CHAIN_SPINS_H

#include "chain/density.h"
#include "chain/kernels.h"

enum { MORI_SPIN_POTENTIAL, MORI_SPIN_COUPLING, MORI_SPIN_TERMS };

typedef struct mori_spin_model {
  const mori_spin_bath *bath;
  mori_term terms[MORI_SPIN_TERMS];
  mori_inertia inertia;
  double longest_step;   /* between flips */
  double effective_step; /* of the effective equation */
} mori_spin_model;

mori_status mori_spin_bath_check(mori_context *ctx, const mori_spin_bath *bath);

/* The weight of Q in equilibrium. */
mori_weight mori_spin_weight(const mori_spin_bath *bath);

/* Prepares for a motion that starts within `span`, with at most this kinetic energy. */
mori_status mori_spin_prepare(mori_pool *pool, const mori_spin_bath *bath, mori_interval span,
                              double kinetic, mori_spin_model *model);

/* So many replicas move together, each on its own clock, and share a random stream. */
constexpr int MORI_FLOCK = 32;
typedef struct mori_flock {
  double Q[MORI_FLOCK], P[MORI_FLOCK];
  double magnetisation[MORI_FLOCK];
  double heat[MORI_FLOCK];  /* the energy that flips have added */
  double until[MORI_FLOCK]; /* the time to the next sample; 0 once there */
} mori_flock;

typedef struct mori_spin_kernels {
  /* Moves each replica to its next event, its next sample or by the longest step, whichever is
   * nearest. `uniforms` has 2 MORI_FLOCK numbers. */
  void (*hop)(const mori_spin_model *model, const mori_splitting *scheme, const double *uniforms,
              mori_flock *flock);
  /* Moves each replica by a step of the effective equation, or to its next sample. `normals` has
   * MORI_FLOCK numbers. */
  void (*diffuse)(const mori_spin_model *model, const double *normals, mori_flock *flock);
} mori_spin_kernels;

MORI_SIMD_DECLARE(mori_spin_kernels);

#endif
