#include "bath/samples.h"

#include <math.h>
#include <string.h>

#include "core/memory.h"

/* The frequency below which nine tenths of a continuum's weight lies. */
static double upper_frequency(const mori_continuum *continuum) {
  double total = 0, below = 0;
  for (size_t k = 0; k < continuum->count; k++) {
    const mori_panel *panel = &continuum->panels[k];
    total += fabs(panel->series[MORI_DENSITY][0]) * (1 - panel->lo / panel->hi);
  }
  for (size_t k = 0; k < continuum->count; k++) {
    const mori_panel *panel = &continuum->panels[k];
    below += fabs(panel->series[MORI_DENSITY][0]) * (1 - panel->lo / panel->hi);
    if (total > 0 ? below >= 0.9 * total : k + 1 == continuum->count) {
      return panel->hi;
    }
  }
  return 0;
}

static double highest_frequency(const mori_samples *samples) {
  const mori_bath *bath = samples->bath;
  double top = samples->band + samples->sigma;
  for (size_t k = 0; k < bath->count; k++) {
    top = fmax(top, upper_frequency(&bath->parts[k].continuum));
  }
  for (size_t k = 0; k < bath->given.count; k++) {
    top = fmax(top, cabs(mori_block_rate(&bath->given.blocks[k])));
  }
  return top;
}

/* The longest step from y, up to `step`, that passes over no structure of the bath. Narrow panels
 * mark where a continuum has any. */
static double step_for_detail(const mori_bath *bath, double y, double step) {
  for (size_t p = 0; p < bath->count; p++) {
    const mori_continuum *continuum = &bath->parts[p].continuum;
    for (size_t k = 0; k < continuum->count && continuum->panels[k].lo < y + 3 * step; k++) {
      const mori_panel *panel = &continuum->panels[k];
      const double distance = fmax(panel->lo - y, y - panel->hi), width = panel->hi - panel->lo;
      if (width < 0.9 * panel->lo && distance < 3 * step) {
        step = fmin(step, fmax(distance, width) / 3);
      }
    }
  }
  for (size_t k = 0; k < bath->given.count; k++) {
    step = fmin(step, cabs(mori_block_rate(&bath->given.blocks[k]) - CMPLX(0, y)) / 3);
  }
  return step;
}

/* Places the samples, none closer than `finest`. False if that takes more than half the room. */
static bool place(mori_samples *samples, double finest) {
  const double top = highest_frequency(samples), band = samples->band, sigma = samples->sigma;
  samples->count = 0;
  for (double y = 0; y < 4000 * top;) {
    if (samples->count == MORI_MAX_SAMPLES / 2) {
      return false;
    }
    samples->points[samples->count++].y = y;
    const double ratio = y > 8 * top ? 0.7 : y > band / 4 && y < 2 * band ? 0.08 : 0.17;
    const double smooth = ratio * hypot(y, sigma), least = fmax(finest, (y - band) / 24);
    const double step = fmax(step_for_detail(samples->bath, y, smooth), fmin(least, smooth));
    y = y < band && y + step > band ? band : y + step;
  }
  return true;
}

/* An error at a frequency of the system grows for the whole time, and one at a higher frequency y
 * only for 1 / y. The edge between the two is soft, as the bath broadens the system's lines. */
static void weigh(mori_samples *samples) {
  mori_sample *points = samples->points;
  const double sigma = samples->sigma;
  for (size_t k = 0; k < samples->count; k++) {
    const double y = points[k].y, beyond = pow(y / (samples->band + sigma), 4);
    const double cell = points[k + (k + 1 < samples->count)].y - points[k - (k > 0)].y;
    points[k].weight = (1 / (1 + beyond) + sigma / (sigma + y)) * sqrt(cell / (sigma + y));
  }
}

mori_status mori_samples_make(mori_context *ctx, const mori_bath *bath, mori_window window,
                              mori_samples *samples) {
  *samples = (mori_samples){.bath = bath, .sigma = 1 / window.time};
  MORI_TRY(mori_check_scale(ctx, "time", window.time));
  samples->band = isnan(window.frequency) ? highest_frequency(samples) : window.frequency;
  MORI_TRY(mori_check_strength(ctx, "frequency", samples->band));
  const double top = highest_frequency(samples);
  if (top * window.time > 1e15) {
    return mori_fail(ctx, MORI_INVALID,
                     "time = %g is over 1e15 periods of the frequency %g. Shorten the time, or "
                     "check the units.",
                     window.time, top);
  }
  samples->points = mori_alloc(ctx, MORI_MAX_SAMPLES, sizeof *samples->points);
  if (!samples->points) {
    return MORI_NO_MEMORY;
  }
  for (int doublings = -1; !place(samples, ldexp(samples->sigma, doublings)); doublings++) {
    MORI_TRY(mori_poll(ctx));
  }
  for (size_t k = 0; k < samples->count; k++) {
    MORI_TRY(mori_poll(ctx));
    samples->points[k].value = mori_bath_transform(ctx, bath, mori_sample_z(samples, k));
  }
  weigh(samples);
  return MORI_OK;
}

/* Adds a sample at y, unless there is one within `reach`. */
static void insert(const mori_context *ctx, mori_samples *samples, double y, double reach) {
  mori_sample *points = samples->points;
  size_t k = 0;
  while (k < samples->count && points[k].y < y - reach) {
    k++;
  }
  if (k == samples->count || points[k].y <= y + reach || samples->count == MORI_MAX_SAMPLES) {
    return;
  }
  memmove(points + k + 1, points + k, (samples->count++ - k) * sizeof *points);
  points[k].y = y;
  points[k].value = mori_bath_transform(ctx, samples->bath, mori_sample_z(samples, k));
  weigh(samples);
}

/* With E(t) the double integral, E's transform is dC(z - iw) / z^2. Inverting it along the line
 * bounds |E| by (e / 2 pi) Int |dC(sigma + iy)| / (sigma^2 + (y - w)^2) dy. */
static double bound(const mori_samples *samples, const mori_expansion *expansion) {
  const mori_sample *points = samples->points;
  double inside = 0, outside = 0, angle = 0;
  for (size_t k = 0; k < samples->count; k++) {
    const mori_transform fit = mori_expansion_transform(expansion, mori_sample_z(samples, k));
    const mori_complex re = points[k].value.re - fit.re, im = I * (points[k].value.im - fit.im);
    const double up = sqrt(mori_norm2(re + im)), down = sqrt(mori_norm2(re - im));
    if (points[k].y <= samples->band) {
      inside = fmax(inside, fmax(up, down));
    }
    if (points[k].y >= samples->band) {
      const double end = k + 1 < samples->count ? (points[k].y + points[k + 1].y) / 2 : INFINITY;
      const double next = atan2(end - samples->band, samples->sigma);
      outside += (up + down) * (next - angle);
      angle = next;
    }
  }
  return M_E / 2 * (inside + outside / M_PI) / samples->sigma;
}

double mori_samples_error(const mori_context *ctx, mori_samples *samples,
                          const mori_expansion *expansion) {
  for (size_t k = 0; k < expansion->count; k++) {
    const mori_complex rate = mori_block_rate(&expansion->blocks[k]);
    const double width = creal(rate) + samples->sigma;
    for (int side = -1; side <= 1 && cimag(rate) > 4 * width; side++) {
      insert(ctx, samples, cimag(rate) + side * width, width / 2);
    }
  }
  return bound(samples, expansion);
}

mori_status mori_bath_error(mori_context *ctx, const mori_bath *bath, mori_window window,
                            const mori_expansion *expansion, double *error) {
  mori_samples samples;
  MORI_TRY(mori_expansion_check(ctx, expansion));
  const mori_status status = mori_samples_make(ctx, bath, window, &samples);
  if (status == MORI_OK) {
    *error = mori_samples_error(ctx, &samples, expansion);
  }
  mori_free(ctx, samples.points);
  return status;
}
