/* The parts of a step of a Langevin equation, for a group of replicas that fill the vector lanes.
 */
#ifndef MORI_STOCHASTIC_STEPPER_H
#define MORI_STOCHASTIC_STEPPER_H

#include "core/dispatch.h"
#include "core/memory.h"
#include "core/random.h"
#include "core/tabulate.h"
#include "mori/sde.h"

/* Sums over the steps of a round, from which its error is judged. There is one for each variable.
 */
typedef struct mori_watch {
  double drift_change; /* of (h (F' - F))^2, where ' marks the middle of a step; walls add to it */
  double motion;       /* of (x' - x)^2 */
  double noise;        /* of h D */
  double negative;     /* of h times the part of D that had to be cut off */
  double diffusion_change, diffusion; /* of (D' - D)^2 and D^2 */
  double min, max;
} mori_watch;

/* Random numbers are drawn at least this many at a time. */
constexpr int MORI_NORMALS_AHEAD = 1024;

#define MORI_WATCH_ROWS (sizeof(mori_watch) / sizeof(double))

/* One thread's work space. Each row has `stride` lanes, of which `replicas` are in use. */
typedef struct [[gnu::aligned(64)]] mori_lanes {
  const mori_sde *sde;
  const mori_table *tables; /* for each factor; nullptr if the caller fills the rows of functions */
  bool coupled;             /* D has elements off the diagonal */
  size_t replicas, stride;
  double *live;            /* 1 in the lanes that are in use */
  double *x, *middle;      /* [variable] */
  double *factors;         /* [factor] */
  double *outputs, *later; /* [output], at the start and in the middle of a step */
  double *root;            /* [output]: the lower triangular root of the noise's covariance */
  double *watch;           /* [variable][field of mori_watch], MORI_MAX_LANES wide */
  mori_random random;
  double *normals; /* drawn ahead */
  size_t drawn, used;
} mori_lanes;

typedef struct mori_stepper_kernels {
  /* The sums of terms at x. */
  void (*evaluate)(mori_lanes *w, const double *x, double *outputs);
  /* From x to `middle`, then back to x. `normals` is [variable][replicas]. */
  void (*first_half)(mori_lanes *w, double h, const double *normals);
  void (*second_half)(mori_lanes *w, double h, const double *normals);
  /* Replaces the covariance in `root` by its root. False if it was not positive semidefinite. */
  bool (*factorise)(mori_lanes *w);
  /* x = map (x, 1) + root normals, where `map` has a column more than rows. */
  void (*affine)(mori_lanes *w, const double *map, const double *normals);
} mori_stepper_kernels;

MORI_SIMD_DECLARE(mori_stepper_kernels);

static inline size_t mori_output_count(const mori_sde *sde) {
  return mori_diffusion_output(sde->variables, sde->variables, 0);
}

/* A run in progress. The replicas are dealt into groups, which the threads take in turn. */
typedef struct mori_ensemble {
  mori_context *ctx;
  const mori_sde *sde;
  const mori_stepper_kernels *kernels;
  mori_sde_run run;
  size_t groups, group_size;
  int threads;
  mori_lanes *lanes; /* [thread] */
  double *paths;
} mori_ensemble;

/* Takes up a group, from states[variable][replica] and with the random numbers of a round. */
void mori_group_load(const mori_ensemble *e, mori_lanes *w, size_t group, const double *states,
                     uint64_t round);
/* Writes its states, each `spacing` after that of the replica before. */
void mori_group_store(const mori_ensemble *e, const mori_lanes *w, size_t group, double *states,
                      size_t spacing);
/* The normal numbers for half a step. */
const double *mori_group_normals(const mori_ensemble *e, mori_lanes *w);

#define MORI_NEGATIVE_DIFFUSION                                                                    \
  "the diffusion is negative, or its matrix is not positive semidefinite, where the paths go"

bool mori_sde_is_linear(const mori_sde *sde);
mori_status mori_run_linear(mori_ensemble *e);
mori_status mori_run_controlled(mori_ensemble *e, double *dt);

#endif
