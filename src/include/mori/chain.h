/* Classical baths: Hamiltonian chains with a heavy intruder, and a bath of Glauber spins.
 *
 * kB = 1. All arrays are the caller's. Results do not depend on the number of threads. */
#ifndef MORI_CHAIN_H
#define MORI_CHAIN_H

#include "mori/core.h"

typedef enum mori_potential_kind {
  MORI_POTENTIAL_NONE,
  MORI_POTENTIAL_POLYNOMIAL, /* linear x + k x^2/2 + cubic x^3/3 + quartic x^4/4 */
  MORI_POTENTIAL_COSINE,     /* k (1 - cos x) */
  MORI_POTENTIAL_SINE,       /* k sin x */
  MORI_POTENTIAL_FUNCTION,   /* the caller's own */
} mori_potential_kind;

typedef struct mori_potential {
  mori_potential_kind kind;
  double linear, k, cubic, quartic;
  /* V(x) alone. It is tabulated on the calling thread, and the force is the table's derivative.
   * The table spans one `period`, or else `low` to `high`, or else, if all three are zero, the
   * region that the motion has the energy to reach. */
  mori_function energy;
  double period, low, high;
} mori_potential;

typedef enum mori_kinetic_kind {
  MORI_KINETIC_QUADRATIC,    /* p^2 / 2m */
  MORI_KINETIC_COSINE,       /* m c^2 [1 - cos(p / mc)] */
  MORI_KINETIC_UNIT_COSINE,  /* 1 - cos(p / sqrt m) */
  MORI_KINETIC_RELATIVISTIC, /* sqrt(m^2 c^4 + p^2 c^2) - m c^2 */
} mori_kinetic_kind;

typedef struct mori_kinetic {
  mori_kinetic_kind kind;
  double c;
} mori_kinetic;

/* K(p) and K'(p) of a particle of this mass. */
double mori_kinetic_energy(mori_kinetic kinetic, double mass, double p);
double mori_kinetic_velocity(mori_kinetic kinetic, double mass, double p);

/* The period of the momentum of a particle of this mass, or 0 if it has none. */
double mori_kinetic_period(mori_kinetic kinetic, double mass);

typedef enum mori_ends { MORI_ENDS_FIXED, MORI_ENDS_FREE, MORI_ENDS_PERIODIC } mori_ends;

/* H = sum K(p_i) + sum bond(q_i - q_{i-1}) + sum onsite(q_i) + external(Q) + sum coupling(Q - q_j).
 *
 * The particles lie in the order of the chain. With `every` = 0 the intruder (Q, P) is one of its
 * links. Otherwise it comes last, and is coupled to the particles every - 1, 2 every - 1, ...
 * `onsite` acts on all but the intruder. Fixed ends are walls at q = 0. */
typedef struct mori_chain {
  size_t particles;
  const double *masses; /* [particle] */
  mori_kinetic kinetic;
  mori_potential bond, onsite, external, coupling;
  mori_ends ends;
  bool has_intruder;
  size_t intruder; /* its index, from 0 */
  size_t every;
} mori_chain;

typedef struct mori_chain_state {
  size_t replicas;
  double *q, *p; /* [replica][particle] */
} mori_chain_state;

mori_status mori_chain_check(mori_context *ctx, const mori_chain *chain);

/* Fills `state` with independent draws from exp(-beta H). A beta of zero or less needs a kinetic
 * energy and potentials that are all periodic. */
mori_status mori_chain_equilibrium(mori_context *ctx, const mori_chain *chain, double beta,
                                   uint64_t seed, mori_chain_state state);

/* The energy of each replica. */
mori_status mori_chain_energy(mori_context *ctx, const mori_chain *chain, mori_chain_state state,
                              double *energy);

/* Symmetric splitting schemes. The last two need a quadratic kinetic energy. */
typedef enum mori_scheme {
  MORI_SCHEME_ANY,
  MORI_SCHEME_VERLET,       /* order 2, 1 force a step */
  MORI_SCHEME_PEFRL,        /* order 4, 4 forces */
  MORI_SCHEME_BLANES_MOAN4, /* order 4, 6 forces */
  MORI_SCHEME_BLANES_MOAN6, /* order 6, 10 forces */
  MORI_SCHEME_RKN4,         /* order 4, 6 forces */
  MORI_SCHEME_RKN6,         /* order 6, 11 forces */
} mori_scheme;

/* What is recorded of one particle, [replica][time]. The first sample is the start. */
typedef struct mori_track {
  double sample;  /* the time between samples */
  size_t samples; /* how many, the start included */
  double *Q, *P;  /* a periodic P is wrapped into the period around 0; Q never is */
  double *velocity;
} mori_track;

/* Zero in any of the last five fields leaves it to be chosen. */
typedef struct mori_chain_run {
  mori_track track;
  size_t watch;     /* the particle that is tracked */
  double *q, *p;    /* if not nullptr, the whole chain at each sample: [replica][time][particle] */
  double tolerance; /* on the relative energy error: 1e-5, or 0.05 with a fixed dt */
  double dt;        /* it divides track.sample */
  mori_scheme scheme;
  int order;  /* 2, 4 or 6 */
  bool adapt; /* dt and scheme are only the first to be tried */
} mori_chain_run;

typedef struct mori_chain_report {
  double dt;
  mori_scheme scheme;
  double energy_error; /* the largest |E - E0| met, over the sum of the sizes of E0's terms */
  double beta;         /* <K''> / <K'^2> over all particles, replicas and checks of the energy */
} mori_chain_report;

/* Integrates each replica from `start` to `end`, which must not share memory. */
mori_status mori_chain_integrate(mori_context *ctx, const mori_chain *chain,
                                 const mori_chain_run *run, mori_chain_state start,
                                 mori_chain_state end, mori_chain_report *report);

/* H = K(P) + potential(Q) - mu coupling(Q) sum(sigma), where each spin sigma = +-1 flips at the
 * rate (rate / 2) [1 - sigma tanh(beta mu coupling(Q))]. */
typedef struct mori_spin_bath {
  size_t spins;
  double mu, rate, beta, mass;
  mori_kinetic kinetic;
  mori_potential potential, coupling;
} mori_spin_bath;

typedef struct mori_spin_run {
  mori_track track;
  bool effective;        /* follow the effective equation below, in place of the spins */
  double *magnetisation; /* sum(sigma), [replica][time]; not used by the effective equation */
  size_t replicas;
  uint64_t seed;
  /* [replica], or nullptr to draw them from equilibrium, the spins at the Q that they start from.
   */
  const double *start_Q, *start_P, *start_magnetisation;
} mori_spin_run;

/* Simulates the oscillator and its spins, flip by flip. `energy_error` is the largest relative
 * change in energy that the flips do not account for; the effective equation has none. */
mori_status mori_spin_bath_run(mori_context *ctx, const mori_spin_bath *bath,
                               const mori_spin_run *run, double *energy_error);

/* With fast spins, dP = [force(Q) - beta diffusion(Q) K'(P)] dt + sqrt(2 diffusion(Q)) dW.
 * Each array has one element for each Q. */
typedef struct mori_spin_effective {
  double *potential, *force, *diffusion;
  double
      *density; /* of Q in equilibrium at any rate, over one period if Q has one; may be nullptr */
} mori_spin_effective;

mori_status mori_spin_bath_effective(mori_context *ctx, const mori_spin_bath *bath, size_t n,
                                     const double *Q, mori_spin_effective out);

#endif
