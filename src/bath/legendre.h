/* Polynomials on [-1, 1], held as their values at the Gauss-Legendre nodes or as Legendre series.
 */
#ifndef MORI_BATH_LEGENDRE_H
#define MORI_BATH_LEGENDRE_H

constexpr int MORI_NODES = 16;

extern const double mori_gauss_nodes[MORI_NODES], mori_gauss_weights[MORI_NODES];

/* Node j of the interval from lo to hi. */
static inline double mori_gauss_node(double lo, double hi, int j) {
  return (lo + hi) / 2 + (hi - lo) / 2 * mori_gauss_nodes[j];
}

void mori_legendre_series(const double values[MORI_NODES], double series[MORI_NODES]);

/* The series at w, with the interval from lo to hi mapped onto [-1, 1]. */
double mori_legendre_at(const double series[MORI_NODES], double lo, double hi, double w);

#endif
