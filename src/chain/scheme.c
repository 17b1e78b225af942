/* The coefficients are those of Omelyan, Mryglod and Folk, Comput. Phys. Commun. 146, 188 (2002),
 * and of Blanes and Moan, J. Comput. Appl. Math. 142, 313 (2002). */
#include "chain/scheme.h"

#include <math.h>

constexpr double LIMIT_STEP = 0.01;

/* Only the free coefficients: symmetry and a sum of 1 fix the rest. */
static const mori_splitting outlines[MORI_SCHEMES] = {
    [MORI_SCHEME_VERLET] = {.order = 2, .stages = 1},
    [MORI_SCHEME_PEFRL] = {.order = 4,
                           .stages = 4,
                           .kicks = {0.1786178958448091, -0.06626458266981849},
                           .drifts = {0.7123418310626054}},
    [MORI_SCHEME_BLANES_MOAN4] = {.order = 4,
                                  .stages = 6,
                                  .kicks = {0.0792036964311957, 0.353172906049774,
                                            -0.0420650803577195},
                                  .drifts = {0.209515106613362, -0.143851773179818}},
    [MORI_SCHEME_BLANES_MOAN6] = {.order = 6,
                                  .stages = 10,
                                  .kicks = {0.0502627644003922, 0.413514300428344,
                                            0.0450798897943977, -0.188054853819569,
                                            0.541960678450780},
                                  .drifts = {0.148816447901042, -0.132385865767784,
                                             0.067307604692185, 0.432666402578175}},
    [MORI_SCHEME_RKN4] = {.order = 4,
                          .stages = 6,
                          .quadratic_only = true,
                          .kicks = {0.0829844064174052, 0.396309801498368, -0.0390563049223486},
                          .drifts = {0.245298957184271, 0.604872665711080}},
    [MORI_SCHEME_RKN6] = {.order = 6,
                          .stages = 11,
                          .quadratic_only = true,
                          .kicks = {0.0414649985182624, 0.198128671918067, -0.0400061921041533,
                                    0.0752539843015807, -0.0115113874206879},
                          .drifts = {0.123229775946271, 0.290553797799558, -0.127049212625417,
                                     -0.246331761062075, 0.357208872795928}},
};

/* Completes a palindrome of `count` numbers that add up to 1. */
static void mirror(double *numbers, int count) {
  const int given = (count - 1) / 2;
  double rest = 1;
  for (int i = 0; i < given; i++) {
    numbers[count - 1 - i] = numbers[i];
    rest -= 2 * numbers[i];
  }
  numbers[given] = numbers[count - 1 - given] = count % 2 ? rest : rest / 2;
}

mori_splitting mori_splitting_of(mori_scheme scheme) {
  mori_splitting splitting = outlines[scheme];
  mirror(splitting.kicks, splitting.stages + 1);
  mirror(splitting.drifts, splitting.stages);
  return splitting;
}

double mori_splitting_limit(const mori_splitting *scheme) {
  for (int n = 1;; n++) {
    const double dt = n * LIMIT_STEP;
    double q = 1, p = 0;
    for (int i = 0; i < scheme->stages; i++) {
      p -= scheme->kicks[i] * dt * q;
      q += scheme->drifts[i] * dt * p;
    }
    /* For a symmetric scheme q is now half the trace of the step's matrix. Past omega dt = pi
     * every scheme has a band of resonance, which may be too narrow to be met here. */
    if (fabs(q) >= 1 || dt > M_PI) {
      return dt - LIMIT_STEP / 2;
    }
  }
}
