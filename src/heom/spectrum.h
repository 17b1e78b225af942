/* Where the generator's eigenvalues lie, and the ellipse around them that makes a series cheapest.
 */
#ifndef MORI_HEOM_SPECTRUM_H
#define MORI_HEOM_SPECTRUM_H

#include "heom/generator.h"

constexpr int MORI_SPECTRUM_BINS = 12;

/* An estimate of the upper outline: the highest frequency found at each rate of decay. A poor one
 * costs time and never accuracy, since the series measures its own terms. */
typedef struct mori_spectrum {
  double decay[MORI_SPECTRUM_BINS + 1], frequency[MORI_SPECTRUM_BINS + 1];
  double fastest, highest;
  double local; /* the fastest decay within an operator */
} mori_spectrum;

/* The ellipse with its centre at -width that passes through 0, and how it is expected to do. */
typedef struct mori_ellipse {
  double width, height; /* semi-axes */
  double step;          /* the longest that keeps cancellation in bounds */
  double products;      /* per unit of time */
} mori_ellipse;

/* `frequency` is the highest of the system alone. */
mori_spectrum mori_spectrum_estimate(const mori_hierarchy *hierarchy,
                                     const mori_generator *generator, double frequency);

mori_ellipse mori_ellipse_choose(const mori_spectrum *spectrum, double time, double tol);

/* How many times larger than the state a term may be, before rounding spoils `tol`. */
double mori_cancellation_allowed(double tol);

#endif
