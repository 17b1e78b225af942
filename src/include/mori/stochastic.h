/* Statistics of sampled series: conditional moments, histograms, correlations and spectra. The
 * stepper for Langevin equations comes with it, from sde.h.
 *
 * Results are the same on any thread count, and working memory does not grow with the series. */
#ifndef MORI_STOCHASTIC_H
#define MORI_STOCHASTIC_H

#include "mori/sde.h"

/* Evenly spaced samples of one variable, in one or more tracks that lie end to end. NaN marks a
 * gap. A pair of samples counts only if both are there and in the same track. */
typedef struct mori_series {
  const double *values;
  size_t size;
  size_t tracks;
  const size_t *ends; /* track k stops before values[ends[k]]; nullptr if all are equally long */
  double period;      /* of an angle, whose differences are taken the short way round; else 0 */
} mori_series;

typedef struct mori_summary {
  size_t count;   /* of samples that are not NaN */
  size_t longest; /* track, gaps included */
  double mean, variance, min, max;
  double largest_step; /* between neighbours, with no regard to the period */
  double step_rms;
} mori_summary;

/* Fails if a sample is infinite, or if there is none. */
mori_status mori_series_summary(mori_context *ctx, const mori_series *x, mori_summary *summary);

/* Equal bins from `low` to `high`, both included. An angle is first wrapped into one period from
 * `low`. */
typedef struct mori_bins {
  size_t count;
  double low, high;
} mori_bins;

/* counts[bin]. Samples outside the bins are left out. */
mori_status mori_histogram(mori_context *ctx, const mori_series *x, mori_bins bins, double *counts);

/* Sums over the times t at which x[t] lies in a bin, with d = x[t + lag] - x[t]. */
typedef struct mori_moment {
  double pairs;
  double start;  /* of x[t] - bins.low */
  double first;  /* of d */
  double second; /* of d^2 */
} mori_moment;

/* Conditional moments at all the lags, in one pass: sums[block][lag][bin].
 *
 * The blocks are equal parts of `values`, and a pair belongs to that of its earlier sample. Long
 * blocks are nearly independent, so their scatter gives errors that allow for correlation. */
mori_status mori_moments(mori_context *ctx, const mori_series *x, mori_bins bins, size_t lag_count,
                         const size_t *lags, size_t blocks, mori_moment *sums);

/* Sums over pairs of samples at the lags 0 to `last`, in blocks as above. */
typedef struct mori_lagged {
  size_t last, blocks;
  double *sums, *pairs; /* the caller's, each [block][last + 1] */
} mori_lagged;

/* Sums of (x[t] - x_centre) (y[t + lag] - y_centre). The series have the same tracks, and may be
 * the same. */
mori_status mori_correlate(mori_context *ctx, const mori_series *x, double x_centre,
                           const mori_series *y, double y_centre, mori_lagged out);

/* Sums of (x[t + lag] - x[t])^2. An angle must have been unwrapped. */
mori_status mori_square_displacements(mori_context *ctx, const mori_series *x, mori_lagged out);

/* Welch's one-sided power spectral density of x - centre, with Hann windows of an even `length`
 * that overlap by half, at k / length cycles a sample for k = 0 to length / 2. It is the sum of
 * power[block][k] over the sum of weights[block], times dt.
 *
 * Gaps and short tracks are allowed for lag by lag, so that they leave the expectation alone. */
mori_status mori_spectrum(mori_context *ctx, const mori_series *x, double centre, size_t length,
                          size_t blocks, double *power, double *weights);

/* The mean over all blocks, and its standard error from their scatter. Block b has the sum
 * sums[b * stride] and the weight weights[b * weight_stride]. What is undefined is NaN. */
void mori_block_mean(size_t blocks, const double *sums, size_t stride, const double *weights,
                     size_t weight_stride, double *mean, double *error);

/* out[t] = x[t + lag] - x[t], or NaN where there is no such pair. */
mori_status mori_increments(mori_context *ctx, const mori_series *x, size_t lag, double *out);

/* The running average of x in a Gaussian window whose standard deviation is `width` samples, at the
 * times that have a sample and lie 4 widths or more from the ends of their track; else NaN. */
mori_status mori_gaussian_average(mori_context *ctx, const mori_series *x, double width,
                                  double *out);

#endif
