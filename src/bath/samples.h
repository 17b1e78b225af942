/* A bath as a window sees it: its Laplace transform along the line z = 1 / time + i y.
 *
 * Off the imaginary axis the transform is smooth even where the spectrum is not, and the error that
 * mori/bath.h defines is an integral along that line. */
#ifndef MORI_BATH_SAMPLES_H
#define MORI_BATH_SAMPLES_H

#include "bath/parts.h"

constexpr int MORI_MAX_SAMPLES = 4096;

typedef struct mori_sample {
  double y;
  mori_transform value;
  double weight; /* in a least-squares fit */
} mori_sample;

typedef struct mori_samples {
  const mori_bath *bath;
  double sigma, band; /* 1 / time, and the window's frequency */
  size_t count;
  mori_sample *points; /* in increasing order of y, from 0; the caller frees them */
} mori_samples;

mori_status mori_samples_make(mori_context *ctx, const mori_bath *bath, mori_window window,
                              mori_samples *samples);

static inline mori_complex mori_sample_z(const mori_samples *samples, size_t k) {
  return CMPLX(samples->sigma, samples->points[k].y);
}

/* The error of an expansion. First adds samples at any resonance of it that falls between two. */
double mori_samples_error(const mori_context *ctx, mori_samples *samples,
                          const mori_expansion *expansion);

#endif
