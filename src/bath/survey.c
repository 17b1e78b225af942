/* Finding where an unknown spectral density lives, and whether its integral converges. */
#include <math.h>
#include <stdlib.h>

#include "bath/piecewise.h"
#include "core/memory.h"

enum { OCTAVES = 160, STEPS = 256, POINTS = OCTAVES * STEPS, MAX_PEAKS = 100000 };

constexpr double NEGLIGIBLE = 1e-14;

typedef struct scan {
  size_t count;
  double *w, *J;
  size_t first, last;  /* the stretch around the highest point on which J is finite */
  double mass, moment; /* the integrals of J / w and of J over it */
} scan;

static int ascending(const void *a, const void *b) {
  const double x = *(const double *)a, y = *(const double *)b;
  return (x > y) - (x < y);
}

static mori_status lay_out(mori_context *ctx, scan *s, size_t peak_count, const double *peaks) {
  for (size_t k = 0; k < POINTS; k++) {
    s->w[k] = k < STEPS ? exp2(((double)k + 0.5) / STEPS - OCTAVES / 2.0) : 2 * s->w[k - STEPS];
  }
  for (size_t k = 0; k < peak_count; k++) {
    if (!(peaks[k] > 1e-20 && peaks[k] < 1e20)) {
      return mori_fail(ctx, MORI_INVALID, "peaks[%zu] = %g; it must lie between 1e-20 and 1e20.",
                       k + 1, peaks[k]);
    }
    s->w[POINTS + k] = peaks[k];
  }
  if (peak_count > 0) {
    qsort(s->w, s->count, sizeof *s->w, ascending);
  }
  return MORI_OK;
}

/* A formula may overflow far from where J lives; anywhere else that is an error. */
static mori_status find_stretch(mori_context *ctx, scan *s) {
  size_t top = s->count / 2;
  for (size_t k = 0; k < s->count; k++) {
    if (isfinite(s->J[k]) && (!isfinite(s->J[top]) || fabs(s->J[k]) > fabs(s->J[top]))) {
      top = k;
    }
  }
  MORI_TRY(mori_check_density(ctx, s->w[top], s->J[top], 0));
  for (s->first = top; s->first > 0 && isfinite(s->J[s->first - 1]);) {
    s->first--;
  }
  for (s->last = top; s->last + 1 < s->count && isfinite(s->J[s->last + 1]);) {
    s->last++;
  }
  const double faint = 1e-10 * s->J[top];
  for (size_t k = 0; k < s->count; k++) {
    const size_t inner = k < top ? k + 1 : k - (k > top);
    if (!isfinite(s->J[k]) && s->J[inner] > faint) {
      return mori_check_density(ctx, s->w[k], s->J[k], 0);
    }
    if ((k < s->first || k > s->last) && isfinite(s->J[k]) && s->J[k] > faint) {
      const size_t gap = k < top ? s->first - 1 : s->last + 1;
      return mori_check_density(ctx, s->w[gap], s->J[gap], 0);
    }
  }
  for (size_t k = s->first; k <= s->last; k++) {
    MORI_TRY(mori_check_density(ctx, s->w[k], s->J[k], s->J[top]));
    s->mass += s->J[k] * (M_LN2 / STEPS);
    s->moment += s->J[k] * s->w[k] * (M_LN2 / STEPS);
  }
  return MORI_OK;
}

/* The power by which J dies away beyond point `end`, where `inward` points into the stretch. */
static mori_status find_power(mori_context *ctx, const scan *s, size_t end, ptrdiff_t inward,
                              double *power) {
  const double *w = s->w + end, *J = s->J + end;
  const ptrdiff_t one = inward * STEPS, two = 2 * one;
  *power = INFINITY;
  if (J[0] <= 0 || s->last - s->first < (size_t)2 * STEPS) {
    return MORI_OK;
  }
  const double near = log(J[one] / J[0]) / fabs(log(w[one] / w[0]));
  const double far = log(J[two] / J[one]) / fabs(log(w[two] / w[one]));
  const bool matters = J[0] > 1e-9 * s->mass;
  if (near > 1e-4 && fabs(far - near) < 1e-4 * near) {
    *power = near;
  } else if (matters) {
    return mori_fail(ctx, MORI_INVALID,
                     "the reorganisation energy, the integral of J(w) / w, diverges: J(%.0e) is "
                     "still %g. Make J fall to zero as w goes to %s.",
                     w[0], J[0], inward > 0 ? "0" : "infinity, with a cutoff");
  }
  return MORI_OK;
}

static mori_status find_outline(mori_context *ctx, const scan *s, mori_outline *outline) {
  size_t first = s->first, last = s->last;
  while (first < last && s->J[first + 1] < NEGLIGIBLE * s->mass) {
    first++;
  }
  while (last > first && s->J[last - 1] < NEGLIGIBLE * s->mass &&
         s->J[last - 1] * s->w[last - 1] < NEGLIGIBLE * s->moment) {
    last--;
  }
  *outline = (mori_outline){.lo = s->w[first],
                            .hi = fmin(s->w[last], s->w[s->last] / 2),
                            .mass = s->mass,
                            .count = s->last - s->first + 1,
                            .w = s->w + s->first,
                            .J = s->J + s->first};
  scan trimmed = *s;
  trimmed.first = first;
  trimmed.last = last;
  MORI_TRY(find_power(ctx, &trimmed, first, 1, &outline->rise));
  return find_power(ctx, &trimmed, last, -1, &outline->fall);
}

mori_status mori_piecewise_survey(mori_context *ctx, mori_function J, size_t peak_count,
                                  const double *peaks, mori_piecewise *out) {
  if (peak_count > MAX_PEAKS) {
    return mori_fail(ctx, MORI_INVALID, "there are %zu peaks; at most %d can be listed.",
                     peak_count, MAX_PEAKS);
  }
  MORI_POOL(pool, ctx);
  scan s = {.count = POINTS + peak_count};
  s.w = mori_take_raw(&pool, s.count, sizeof *s.w);
  s.J = mori_take_raw(&pool, s.count, sizeof *s.J);
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  MORI_TRY(lay_out(ctx, &s, peak_count, peaks));
  for (size_t k = 0; k < s.count; k += STEPS) {
    MORI_TRY(mori_poll(ctx));
    MORI_TRY(J.evaluate(ctx, J.user, s.count - k < STEPS ? s.count - k : STEPS, s.w + k, s.J + k));
  }
  MORI_TRY(find_stretch(ctx, &s));
  if (!(s.mass > 0 && s.mass < 1e100)) {
    return mori_fail(ctx, MORI_INVALID,
                     "the integral of J(w) / w came to %g. Check J, and list any very narrow peaks "
                     "in `peaks`.",
                     s.mass);
  }
  mori_outline outline;
  MORI_TRY(find_outline(ctx, &s, &outline));
  return mori_piecewise_resolve(ctx, J, &outline, out);
}
