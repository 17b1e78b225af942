#include "stochastic/grid.h"

#include <gsl/gsl_sort_double.h>

#include "stochastic/series.h"

/* A spacing this near a whole number of steps is taken for that number, as rounded times need. */
constexpr double SLACK = 0.25;
/* Longer gaps than this many steps say nothing of the clock. */
constexpr double LONG_GAP = 8.5;
enum { SPACINGS_LOOKED_AT = 2048, SHORTEST_BREAK = 1024 };

/* The samples of one track, in the order of time. */
typedef struct track_view {
  const double *values, *times;
  size_t length;
  bool falling;
} track_view;

static track_view view(mori_timed timed, size_t track) {
  const size_t begin = mori_track_begin(timed.x, track);
  track_view v = {timed.x->values + begin, timed.times + (timed.shared ? 0 : begin),
                  mori_track_end(timed.x, track) - begin, false};
  size_t first = 0, last = v.length;
  while (first < last && isnan(v.times[first])) {
    first++;
  }
  while (first < last && isnan(v.times[last - 1])) {
    last--;
  }
  v.falling = first < last && v.times[last - 1] < v.times[first];
  return v;
}

typedef struct survey {
  double step; /* a guess; 0 if there is none yet */
  size_t seen, kept, stride;
  double spacings[SPACINGS_LOOKED_AT];
  double time, steps; /* summed over the spacings that are not long gaps */
  bool regular, plain;
} survey;

static void note_spacing(survey *s, double spacing) {
  if (s->step == 0) {
    if (s->seen++ % s->stride == 0 && s->kept < SPACINGS_LOOKED_AT) {
      s->spacings[s->kept++] = spacing;
    }
    return;
  }
  const double ratio = spacing / s->step;
  const double steps = ratio < LONG_GAP ? (double)(int)(ratio + 0.5) : 0;
  s->plain &= steps == 1;
  if (ratio < LONG_GAP) {
    s->regular &= steps >= 1 && fabs(ratio - steps) <= SLACK;
    s->time += spacing;
    s->steps += steps;
  }
}

static mori_status survey_track(mori_context *ctx, track_view v, size_t track, survey *s) {
  double before = NAN;
  s->plain &= !v.falling;
  for (size_t k = 0; k < v.length; k++) {
    const double time = v.times[k], spacing = v.falling ? before - time : time - before;
    if (isnan(time) && isnan(v.values[k])) {
      s->plain = false;
      continue;
    }
    if (!isfinite(time) || spacing <= 0) {
      return mori_fail(ctx, MORI_INVALID,
                       "the time %.10g of sample %zu in track %zu is %s. Each sample needs a time "
                       "of its own, in order.",
                       time, k + 1, track + 1,
                       !isfinite(time) ? "not finite"
                       : spacing == 0  ? "repeated"
                                       : "out of order");
    }
    if (!isnan(before)) {
      note_spacing(s, spacing);
    }
    before = time;
  }
  return MORI_OK;
}

static mori_status survey_all(mori_context *ctx, mori_timed timed, double step, survey *s) {
  s->step = step;
  s->time = s->steps = 0;
  s->regular = s->plain = true;
  for (size_t track = 0; track < timed.x->tracks; track++) {
    MORI_TRY(survey_track(ctx, view(timed, track), track, s));
  }
  return mori_poll(ctx);
}

/* The mean of the sorted spacings that are less than half as long again as `near`. */
static double mean_near(const survey *s, double near) {
  double sum = 0, count = 0;
  for (size_t k = 0; k < s->kept && s->spacings[k] < 1.5 * near; k++) {
    sum += s->spacings[k];
    count++;
  }
  return sum / count;
}

mori_status mori_grid_find(mori_context *ctx, mori_timed timed, mori_grid *grid) {
  MORI_TRY(mori_series_check(ctx, timed.x));
  survey s = {.stride = (timed.x->size / SPACINGS_LOOKED_AT + 1) | 1};
  MORI_TRY(survey_all(ctx, timed, 0, &s));
  if (s.kept == 0) {
    return mori_fail(ctx, MORI_INVALID, "no track has two samples, so the times give no step");
  }
  gsl_sort(s.spacings, 1, s.kept);
  const double median = s.spacings[s.kept / 2], guess = mean_near(&s, s.spacings[0]);
  MORI_TRY(survey_all(ctx, timed, guess, &s));
  const bool regular = s.regular && (median < LONG_GAP * guess);
  *grid = (mori_grid){regular ? s.time / s.steps : median, regular, regular && s.plain};
  return MORI_OK;
}

typedef struct filler {
  double *values;
  size_t *ends;
  size_t size, tracks, begin;
} filler;

static void end_track(filler *f) {
  if (f->ends) {
    f->ends[f->tracks] = f->size;
  }
  f->tracks++;
  f->begin = f->size;
}

static void put(filler *f, size_t node, double value) {
  for (; f->values && f->size < f->begin + node; f->size++) {
    f->values[f->size] = NAN;
  }
  if (f->values) {
    f->values[f->begin + node] = value;
  }
  f->size = f->begin + node + 1;
}

static void fill_track(filler *f, track_view v, mori_grid grid, double dt, double longest_gap) {
  const double stride = grid.regular ? rint(dt / grid.step) : dt;
  double before = NAN, elapsed = 0, nearest = 1;
  for (size_t k = 0; k < v.length; k++) {
    const size_t at = v.falling ? v.length - 1 - k : k;
    if (isnan(v.times[at])) {
      continue;
    }
    const double spacing = isnan(before) ? 0 : v.times[at] - before;
    before = v.times[at];
    elapsed += grid.regular ? rint(spacing / grid.step) : spacing;
    if (spacing > longest_gap) {
      end_track(f);
      elapsed = 0;
    }
    const double node = rint(elapsed / stride), miss = fabs(elapsed / stride - node);
    const bool fresh = f->begin + (size_t)node >= f->size;
    if (grid.regular ? miss == 0 : !isnan(v.values[at]) && (fresh || miss < nearest)) {
      put(f, (size_t)node, v.values[at]);
      nearest = miss;
    }
  }
  end_track(f);
}

void mori_grid_fill(mori_timed timed, mori_grid grid, double dt, double *values, size_t *ends,
                    size_t *size, size_t *tracks) {
  filler f = {.values = values, .ends = ends};
  for (size_t track = 0; track < timed.x->tracks; track++) {
    const track_view v = view(timed, track);
    fill_track(&f, v, grid, dt, grid.step * (double)(v.length + SHORTEST_BREAK));
  }
  *size = f.size;
  *tracks = f.tracks;
}
