/* The inside of a mori_heom, and the state of one propagation. */
#ifndef MORI_HEOM_ENGINE_H
#define MORI_HEOM_ENGINE_H

#include "heom/checks.h"
#include "heom/kernels.h"
#include "heom/spectrum.h"

struct mori_heom {
  mori_pool pool;
  size_t levels, drive_count;
  mori_pulse *pulses;
  mori_hierarchy hierarchy;
  mori_generator generator;
  mori_spectrum spectrum;
  const mori_heom_kernels *kernels;
  const mori_adams_kernels *adams;
};

/* Vectors that each method works in, besides the state. */
enum { MORI_SERIES_VECTORS = 3, MORI_ADAMS_VECTORS = MORI_ADAMS_ORDER + 3 };

/* What propagating takes for each element of each operator, with one complex copy of the state. */
static inline double mori_heom_bytes_per_element(const mori_heom *heom) {
  return 8.0 * (3 + (heom->drive_count > 0 ? MORI_ADAMS_VECTORS : MORI_SERIES_VECTORS));
}

/* Carries one Hermitian state through time. */
typedef struct mori_stepper {
  mori_context *ctx;
  const mori_heom *heom;
  mori_pool *pool;
  size_t length; /* of a vector */
  int threads;
  mori_share *shares;
  double *values; /* of the local matrix now */
  double *state;
  double
      *vectors[MORI_ADAMS_VECTORS]; /* made when first needed; they trade places with the state */
  double *gain;

  double from, span; /* of the whole run */
  double time;
  double tol, magnitude; /* the error allowed over the run is their product */
  mori_ellipse ellipse;
  double *coefficients, *moments; /* of the series; made when first needed */

  mori_heom_run *run;  /* nullptr if nothing is recorded */
  size_t next_output;  /* the first of its times that is not recorded yet */
  mori_complex factor; /* what this state counts for in the record */
  size_t products;
  double unreported; /* work since the last report of progress */
} mori_stepper;

/* Its memory belongs to the pool. */
mori_status mori_stepper_init(mori_pool *pool, const mori_heom *heom, mori_stepper *stepper);
mori_status mori_stepper_need_vectors(mori_stepper *stepper, int count);

/* Starts a run from the present state. */
void mori_stepper_begin(mori_stepper *stepper, double from, double span, double tol);

/* Runs a pass on all threads, and returns the largest of its results. */
double mori_stepper_pass(const mori_stepper *stepper, mori_pass *pass, const void *arguments);

/* Applies the generator; `largest` may be nullptr. It reports progress as of `time`. */
mori_status mori_stepper_multiply(mori_stepper *stepper, mori_product product, double time,
                                  double *largest);

/* Gives the drives their values at `time`, on the pieces that hold at `piece_time`. */
void mori_stepper_drive(mori_stepper *stepper, double time, double piece_time);

/* How many of the times still to record come by `time`. */
size_t mori_stepper_outputs_due(const mori_stepper *stepper, double time);
/* Records the leading panels of a vector for the first of them. */
void mori_stepper_record(mori_stepper *stepper, const double *lead);

/* Fails if the present state has blown up. */
mori_status mori_stepper_check(const mori_stepper *stepper);
mori_status mori_stepper_blow_up(const mori_stepper *stepper);

/* Advance to `until`: with a constant generator, and with one that changes without jumps. */
mori_status mori_series_advance(mori_stepper *stepper, double until);
mori_status mori_adams_advance(mori_stepper *stepper, double until);

/* Between vectors and complex matrices. The first sets a vector to the Hermitian part of `factor`
 * times the leading `count` operators; the second adds `factor` times them to the matrices. */
void mori_heom_pack(const mori_heom *heom, const mori_complex *matrices, size_t count,
                    mori_complex factor, double *vector);
void mori_heom_unpack(const mori_heom *heom, const double *vector, size_t count,
                      mori_complex factor, mori_complex *matrices);

#endif
