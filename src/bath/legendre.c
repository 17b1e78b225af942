#include "bath/legendre.h"

const double mori_gauss_nodes[MORI_NODES] = {
    -0.9894009349916499, -0.9445750230732326,  -0.8656312023878318, -0.755404408355003,
    -0.6178762444026438, -0.45801677765722737, -0.2816035507792589, -0.09501250983763744,
    0.09501250983763744, 0.2816035507792589,   0.45801677765722737, 0.6178762444026438,
    0.755404408355003,   0.8656312023878318,   0.9445750230732326,  0.9894009349916499};

const double mori_gauss_weights[MORI_NODES] = {
    0.027152459411754176, 0.062253523938647456, 0.0951585116824926,   0.12462897125553407,
    0.1495959888165767,   0.16915651939500265,  0.18260341504492364,  0.18945061045506864,
    0.18945061045506864,  0.18260341504492364,  0.16915651939500265,  0.1495959888165767,
    0.12462897125553407,  0.0951585116824926,   0.062253523938647456, 0.027152459411754176};

void mori_legendre_series(const double values[MORI_NODES], double series[MORI_NODES]) {
  double previous[MORI_NODES] = {0}, current[MORI_NODES];
  for (int j = 0; j < MORI_NODES; j++) {
    current[j] = mori_gauss_weights[j] * values[j];
  }
  for (int n = 0; n < MORI_NODES; n++) {
    const double share = 1.0 / (n + 1);
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int j = 0; j < MORI_NODES; j++) {
      const double next =
          (2 - share) * mori_gauss_nodes[j] * current[j] - (1 - share) * previous[j];
      sum += current[j];
      previous[j] = current[j];
      current[j] = next;
    }
    series[n] = (n + 0.5) * sum;
  }
}

double mori_legendre_at(const double series[MORI_NODES], double lo, double hi, double w) {
  const double x = ((w - lo) - (hi - w)) / (hi - lo);
  double previous = 0, current = 1, sum = 0;
#pragma GCC unroll 16
  for (int n = 0; n < MORI_NODES; n++) {
    const double share = 1.0 / (n + 1), next = (2 - share) * x * current - (1 - share) * previous;
    sum += series[n] * current;
    previous = current;
    current = next;
  }
  return sum;
}
