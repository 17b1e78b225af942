/* QUADPACK's rules, as GSL has them, on panels that suit the scale of the integrand.
 *
 * Alone, those rules overlook a feature that is far narrower than their range, and can report
 * success on a tail that falls as 1 / x. So |x f| is first surveyed over many decades of distance
 * from each end, from each given point and from 0. If f lives near none of those, as a spectral
 * line does, its peaks are looked for and taken as further points. */
#include <gsl/gsl_errno.h>
#include <gsl/gsl_integration.h>
#include <gsl/gsl_sort_double.h>
#include <math.h>

#include "core/memory.h"
#include "mori/numerics.h"

constexpr double RATIO = 16.0;       /* between neighbouring distances of a survey */
constexpr int DECADES = 12;          /* powers of that below a finite length */
constexpr double FARTHEST = 0x1p100; /* and 1 over this is the nearest, on a half line */
constexpr int SUBDIVISIONS = 2000;
constexpr int MOST_POINTS = 100000;
constexpr int WAVE_LEVELS = 24;
constexpr double FEW_RADIANS = 40.0; /* a panel with less phase than this needs no rule for waves */
constexpr int MOST_PANELS = 300;
constexpr double SHEER = 1e-6; /* a fall of |x f| over one step of a survey that no power has */
constexpr double FINE_RATIO = 1.01; /* between neighbouring distances in the search for peaks */
constexpr int EVEN_STEPS = 1000;    /* of that search, at least, over a finite length */
constexpr int MOST_PEAKS = 200;     /* more are an oscillation */

typedef struct quadrature {
  mori_context *ctx;
  const mori_integral *integral;
  mori_status status;
  double tolerance;
  double origin, unit; /* GSL's variable is (x - origin) / unit */
  bool with_wave;      /* whether GSL is handed f times the wave */
  bool singular;       /* whether a survey has seen f grow without bound */
  double magnitude;    /* the largest |x f| that the surveys met */
  bool anchored;       /* whether it falls gently from there towards the anchor */
  double value, error;
  gsl_integration_workspace *workspace;
} quadrature;

/* f(x), or 0 once anything has failed, which ends GSL's work soon. */
static double sample(quadrature *work, double x) {
  const mori_function *f = &work->integral->f;
  double y = 0;
  if (work->status == MORI_OK) {
    work->status = mori_cancelled(work->ctx) ? mori_poll(work->ctx)
                                             : f->evaluate(work->ctx, f->user, 1, &x, &y);
  }
  return work->status == MORI_OK ? y : 0;
}

static double integrand(double t, void *user) {
  quadrature *work = user;
  const mori_integral *integral = work->integral;
  const double x = work->origin + work->unit * t, y = sample(work, x);
  if (!isfinite(y)) {
    work->status = mori_fail(work->ctx, MORI_NUMERICAL,
                             "f is %g at %g. List a singularity in `points`, or rewrite f so that "
                             "it does not overflow.",
                             y, x);
    return 0;
  }
  if (!work->with_wave || integral->wave == MORI_WAVE_NONE) {
    return y * fabs(work->unit);
  }
  const double phase = integral->frequency * x;
  return y * fabs(work->unit) * (integral->wave == MORI_WAVE_COS ? cos(phase) : sin(phase));
}

/* distance |f|: about the integral over one factor of e in distance. 0 where f breaks down. */
static double share_at(quadrature *work, double anchor, double offset) {
  const double share = anchor + offset == anchor ? 0 : fabs(offset * sample(work, anchor + offset));
  return isfinite(share) ? share : 0;
}

/* The distance from `anchor`, towards anchor + `reach`, at which most of the integral lies. */
static double survey(quadrature *work, double anchor, double reach, int count) {
  double peak = 0, scale = NAN, offset = reach, share = 0;
  int top = 0;
  bool gentle = false;
  for (int i = 0; i < count; i++) {
    const double farther = share;
    share = share_at(work, anchor, offset);
    gentle &= i > top + 2 || share > SHEER * farther;
    if (share > peak) {
      peak = share;
      top = i;
      gentle = true;
      scale = fabs(offset);
    }
    work->singular |= i == count - 1 && share * RATIO > 1.01 * farther;
    offset /= RATIO;
  }
  work->anchored = peak > work->magnitude ? gentle : work->anchored;
  work->magnitude = fmax(work->magnitude, peak);
  return scale;
}

static mori_status add(quadrature *work, int failure, double value, double error, double from,
                       double to) {
  MORI_TRY(work->status);
  const double allowed = work->tolerance * fmax(fabs(value), work->magnitude);
  if (failure == GSL_ENOMEM) {
    return mori_fail(work->ctx, MORI_NO_MEMORY, "no memory is left for the integral");
  }
  if (!isfinite(value) || (failure && !(error <= allowed)) ||
      (failure == GSL_EDIVERGE && fabs(value) > allowed)) {
    return mori_fail(
        work->ctx, MORI_NUMERICAL,
        "the integral from %g to %g diverges, or cannot be found to tol = %g: it came "
        "to %g with an error of %.2g. List singular points in `points`, pass a wave as "
        "`cos` or `sin`, or raise tol.",
        from, to, work->tolerance, value, error);
  }
  work->value += value;
  work->error += error;
  return MORI_OK;
}

static double absolute_tolerance(const quadrature *work) {
  return fmax(work->tolerance * work->magnitude / 100, GSL_DBL_MIN);
}

/* f times the wave over `length` from `from`, or to infinity in the direction of its sign. */
static int integrate_wave(quadrature *work, double from, double length, double *value,
                          double *error) {
  const mori_integral *integral = work->integral;
  const bool cosine = integral->wave == MORI_WAVE_COS;
  const double sign = length < 0 ? -1 : 1;
  gsl_function f = {integrand, work};
  work->origin = 0;
  work->unit = sign;
  work->with_wave = false;
  gsl_integration_qawo_table *moments = gsl_integration_qawo_table_alloc(
      sign * integral->frequency, isinf(length) ? 1 : length,
      cosine ? GSL_INTEG_COSINE : GSL_INTEG_SINE, isinf(length) ? WAVE_LEVELS / 3 : WAVE_LEVELS);
  gsl_integration_workspace *cycles = gsl_integration_workspace_alloc(SUBDIVISIONS);
  int failure = GSL_ENOMEM;
  if (moments && cycles && isinf(length)) {
    failure = gsl_integration_qawf(&f, sign * from, 10 * absolute_tolerance(work), SUBDIVISIONS,
                                   work->workspace, cycles, moments, value, error);
  } else if (moments && cycles) {
    failure = gsl_integration_qawo(&f, from, absolute_tolerance(work), work->tolerance,
                                   SUBDIVISIONS, work->workspace, moments, value, error);
  }
  gsl_integration_workspace_free(cycles);
  gsl_integration_qawo_table_free(moments);
  return failure;
}

static double frequency_of(const quadrature *work) {
  return work->integral->wave == MORI_WAVE_NONE ? 0 : fabs(work->integral->frequency);
}

static mori_status add_panel(quadrature *work, double a, double b) {
  const double from = fmin(a, b), to = fmax(a, b);
  const gsl_function f = {integrand, work};
  double value = 0, error = 0;
  int failure;
  if (frequency_of(work) * (to - from) > FEW_RADIANS) {
    failure = integrate_wave(work, from, to - from, &value, &error);
  } else {
    work->origin = 0;
    work->unit = 1;
    work->with_wave = true;
    size_t calls;
    /* A smooth f is cheapest by the nested rules of rising order. */
    failure = work->singular || gsl_integration_qng(&f, from, to, absolute_tolerance(work),
                                                    work->tolerance, &value, &error, &calls);
    failure = failure
                  ? gsl_integration_qags(&f, from, to, absolute_tolerance(work), work->tolerance,
                                         SUBDIVISIONS, work->workspace, &value, &error)
                  : 0;
  }
  return add(work, failure, value, error, from, to);
}

/* Panels that widen from `first` away from the anchor, up to anchor + `reach`. */
static mori_status add_widening(quadrature *work, double anchor, double first, double reach) {
  double done = 0, next = first;
  for (int i = 0; i < MOST_PANELS && next < fabs(reach) / 2; i++) {
    MORI_TRY(add_panel(work, anchor + copysign(done, reach), anchor + copysign(next, reach)));
    done = next;
    next *= RATIO;
  }
  return add_panel(work, anchor + copysign(done, reach), anchor + reach);
}

/* The rule for waves evaluates f at the ends, so a panel that may be singular there is kept short.
 */
static double first_width(const quadrature *work, double scale) {
  return fmin(scale, FEW_RADIANS / 4 / frequency_of(work));
}

static mori_status add_segment(quadrature *work, double from, double to) {
  const double half = to / 2 - from / 2;
  const double left = first_width(work, survey(work, from, 0.9 * half, DECADES) * RATIO);
  const double right = first_width(work, survey(work, to, -0.9 * half, DECADES) * RATIO);
  if (!(left < half / 2) && !(right < half / 2)) {
    return add_panel(work, from, to);
  }
  MORI_TRY(add_widening(work, from, left, half));
  return add_widening(work, to, right, -half);
}

static mori_status check_tail(quadrature *work, double anchor, double sign) {
  /* With a wave it is f that must fall, and otherwise x f. */
  const double nearer = 0x1p-20, gain = frequency_of(work) > 0 ? 1 / nearer : 1;
  const double far = share_at(work, anchor, sign * FARTHEST);
  if (far > 0 && far > 0.9 * gain * share_at(work, anchor, sign * FARTHEST * nearer)) {
    return mori_fail(work->ctx, MORI_NUMERICAL,
                     "the integral diverges: f is still %.3g at %.3g. If it converges only by "
                     "oscillating, pass the wave as `cos` or `sin`.",
                     far / FARTHEST, sign * FARTHEST);
  }
  return work->status;
}

static mori_status add_half_line(quadrature *work, double anchor, double sign) {
  const double frequency = frequency_of(work);
  MORI_TRY(check_tail(work, anchor, sign));
  /* A wave cancels what lies beyond its first few cycles. */
  const double reach = fmin(FARTHEST, FEW_RADIANS / frequency);
  const double found = survey(work, anchor, sign * reach, 50),
               scale = isnan(found) ? fmin(1, reach) : found;
  double value = 0, error = 0;
  if (frequency > 0) {
    MORI_TRY(add_widening(work, anchor, first_width(work, scale), sign * reach));
    const int failure =
        integrate_wave(work, anchor + sign * reach, sign * INFINITY, &value, &error);
    return add(work, failure, value, error, anchor, sign * INFINITY);
  }
  gsl_function f = {integrand, work};
  MORI_TRY(add_panel(work, anchor, anchor + sign * scale));
  work->origin = anchor;
  work->unit = sign * scale;
  const int failure = gsl_integration_qagiu(&f, 1, absolute_tolerance(work), work->tolerance,
                                            SUBDIVISIONS, work->workspace, &value, &error);
  return add(work, failure, value, error, anchor, sign * INFINITY);
}

static mori_status add_between(quadrature *work, size_t count, const double *anchors) {
  for (size_t i = 0; i + 1 < count; i++) {
    const double from = anchors[i], to = anchors[i + 1];
    if (from < to) {
      MORI_TRY(isinf(from) ? add_half_line(work, to, -1)
               : isinf(to) ? add_half_line(work, from, 1)
                           : add_segment(work, from, to));
    }
  }
  return MORI_OK;
}

/* Climbs |f| from x, where it is higher than within `step` on either side. */
static double summit(quadrature *work, double x, double step) {
  double height = fabs(sample(work, x));
  for (int i = 0; i < 20; i++) {
    step /= 2;
    const double left = fabs(sample(work, x - step)), right = fabs(sample(work, x + step));
    x += left > fmax(height, right) ? -step : right > height ? step : 0;
    height = fmax(height, fmax(left, right));
  }
  return x;
}

/* Adds the peaks of |f| between anchor and anchor + `reach` to a list, and counts them all. */
static void find_peaks(quadrature *work, double anchor, double reach, double *peaks, int *count) {
  const double length = fmin(fabs(reach), FARTHEST), sign = copysign(1, reach);
  double distance = fmax(1e-9 * fabs(anchor), isinf(reach) ? 1 / FARTHEST : 1e-12 * length);
  double before = INFINITY, height = INFINITY, x = anchor;
  while (distance < length && work->status == MORI_OK) {
    const double next = anchor + sign * distance, ahead = fabs(sample(work, next));
    if (height > (1 + 1e-9) * before && height >= ahead && isfinite(height) &&
        (*count)++ < MOST_PEAKS) {
      peaks[*count - 1] = summit(work, x, fabs(next - x));
    }
    before = height;
    height = ahead;
    x = next;
    distance = fmin(distance * FINE_RATIO, distance + length / EVEN_STEPS);
  }
}

/* `anchors` has room for MOST_PEAKS more. */
static mori_status add_all(quadrature *work, size_t count, double *anchors) {
  MORI_TRY(add_between(work, count, anchors));
  int peaks = 0;
  for (size_t i = 0; !work->anchored && i + 1 < count && peaks <= MOST_PEAKS; i++) {
    const double from = anchors[i], to = anchors[i + 1];
    const double past_middle = 0.51 * to - 0.51 * from;
    if (from < to && isfinite(from)) {
      find_peaks(work, from, past_middle, anchors + count, &peaks);
    }
    if (from < to && isfinite(to)) {
      find_peaks(work, to, -past_middle, anchors + count, &peaks);
    }
  }
  if (peaks == 0 || peaks > MOST_PEAKS) {
    return work->status;
  }
  gsl_sort(anchors, 1, count + (size_t)peaks);
  work->value = work->error = 0;
  return add_between(work, count + (size_t)peaks, anchors);
}

static mori_status check_integral(mori_context *ctx, const mori_integral *integral) {
  if (isnan(integral->from) || isnan(integral->to) || !isfinite(integral->frequency)) {
    return mori_fail(ctx, MORI_INVALID, "the limits %g and %g and the frequency %g must be numbers",
                     integral->from, integral->to, integral->frequency);
  }
  if (integral->tolerance != 0 && !(integral->tolerance >= 1e-13 && integral->tolerance < 1)) {
    return mori_fail(ctx, MORI_INVALID, "tol = %g must lie between 1e-13 and 1",
                     integral->tolerance);
  }
  if (integral->point_count > MOST_POINTS) {
    return mori_fail(ctx, MORI_INVALID, "there are %zu points, and the limit is %d",
                     integral->point_count, MOST_POINTS);
  }
  for (size_t i = 0; i < integral->point_count; i++) {
    const double x = integral->points[i];
    if (!(x >= fmin(integral->from, integral->to) && x <= fmax(integral->from, integral->to))) {
      return mori_fail(ctx, MORI_INVALID, "the point %g is not between the limits, %g and %g", x,
                       integral->from, integral->to);
    }
  }
  return MORI_OK;
}

mori_status mori_integrate(mori_context *ctx, const mori_integral *integral, double *value,
                           double *error) {
  MORI_TRY(check_integral(ctx, integral));
  MORI_POOL(pool, ctx);
  const size_t count = integral->point_count + 3;
  double *anchors = mori_take_raw(&pool, count + MOST_PEAKS, sizeof *anchors);
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  anchors[0] = fmin(integral->from, integral->to);
  anchors[1] = fmax(integral->from, integral->to);
  anchors[2] = fmax(anchors[0], fmin(anchors[1], 0));
  for (size_t i = 0; i < integral->point_count; i++) {
    anchors[i + 3] = integral->points[i];
  }
  gsl_sort(anchors, 1, count);
  quadrature work = {.ctx = ctx,
                     .integral = integral,
                     .tolerance = integral->tolerance > 0 ? integral->tolerance : 1e-10,
                     .workspace = gsl_integration_workspace_alloc(SUBDIVISIONS)};
  const mori_status status =
      work.workspace ? add_all(&work, count, anchors) : add(&work, GSL_ENOMEM, 0, 0, 0, 0);
  gsl_integration_workspace_free(work.workspace);
  *value = integral->from <= integral->to ? work.value : -work.value;
  *error = work.error;
  return status;
}
