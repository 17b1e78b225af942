/* The inside of a bath: continuous parts, and exponentials that were given as such. */
#ifndef MORI_BATH_PARTS_H
#define MORI_BATH_PARTS_H

#include "bath/continuum.h"

typedef enum mori_family { MORI_DRUDE, MORI_BROWNIAN, MORI_OHMIC, MORI_TABULATED } mori_family;

typedef struct mori_part {
  mori_family family;
  double T;                    /* NaN if the part is not thermal */
  double lambda, gamma, omega; /* Drude and Brownian */
  double alpha, cutoff, s;     /* Ohmic */
  mori_continuum continuum;
} mori_part;

struct mori_bath {
  size_t count;
  mori_part *parts;
  mori_expansion given;
};

/* Adds a part whose continuum is yet to be made; see mori_continuum_make. */
mori_status mori_bath_add_part(mori_context *ctx, mori_bath *bath, mori_part part,
                               const mori_piecewise *J, const mori_piecewise *noise);

/* Fail unless the value lies between 1e-30 and 1e30; the second also allows 0 and less than 1e-30.
 */
mori_status mori_check_scale(mori_context *ctx, const char *name, double value);
mori_status mori_check_strength(mori_context *ctx, const char *name, double value);

/* The Laplace transforms of Re C and Im C, for Re z > 0 and Im z >= 0. */
mori_transform mori_bath_transform(const mori_context *ctx, const mori_bath *bath, mori_complex z);

#endif
