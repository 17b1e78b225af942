/* Closed forms on the vector path. */
#ifndef MORI_BATH_FORMULAS_H
#define MORI_BATH_FORMULAS_H

#include "bath/parts.h"

typedef struct mori_bath_formulas {
  /* J(|w|) of a part of any family. */
  void (*density)(const mori_part *part, size_t n, const double *w, double *J);
  /* Turns J(|w|) into the spectrum 2 J (n + 1), at w other than 0. */
  void (*thermalise)(double T, size_t n, const double *w, double *J);
  /* Adds the first `count` blocks to C. */
  void (*exponentials)(size_t count, const mori_block *blocks, size_t n, const double *t,
                       mori_complex *C);
} mori_bath_formulas;

MORI_SIMD_DECLARE(mori_bath_formulas);

#endif
