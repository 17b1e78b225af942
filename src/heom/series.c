/* exp(t L) x as a series of the Faber polynomials of an ellipse: Chebyshev's, with complex foci.
 *
 * With r and d such that z = -width + r (w + d / w) maps the unit circle to the ellipse, the
 * polynomials are P_k = w^k + (d / w)^k, and they obey a recurrence of three terms. Fast decay only
 * widens the ellipse, which costs its square root. One series serves every time within its step. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "core/linalg.h"
#include "heom/engine.h"

/* Bounds on the terms of one step, between which the memory for their moments decides. */
enum { MOST_TERMS = 3000, FEWEST_TERMS = 150, MOMENT_NUMBERS = 1 << 24 };

/* Times whose weights are found side by side. */
enum { BATCH = 16 };

typedef struct series {
  double radius, flatness; /* r and d */
  double *weight;          /* of P_k, for the whole step */
  double *tail;            /* the sum of |weight| from k on */
  double *unit;            /* P_k at z = 0 */
  double (*batch)[BATCH];
  size_t terms;   /* that have a weight, and later that were used */
  double largest; /* term, relative to the state */
} series;

/* Where the weights have fallen by 50 orders of magnitude. */
static size_t terms_for(const mori_ellipse *ellipse, double time) {
  const double turns = time * ellipse->height;
  const double terms = turns + 16 * sqrt(time * ellipse->width) + 24 * cbrt(turns) + 24;
  return (size_t)fmin(terms, MOST_TERMS);
}

/* Fills the batch with the weights for some increasing times, by Miller's downward recurrence for
 * the Bessel functions, and returns how many terms have one. They still have to be divided by
 * `total`, which makes exp(0) = 1. */
static size_t find_weights(const series *s, const mori_ellipse *ellipse, const double *times,
                           int count, double total[BATCH]) {
  double inverse[BATCH] = {0};
  double above[BATCH] = {0};
  double current[BATCH] = {0};
  size_t start[BATCH];
  for (int i = 0; i < count; i++) {
    inverse[i] = 1 / fmax(times[i] * s->radius, 1e-17);
    start[i] = terms_for(ellipse, times[i]) < s->terms ? terms_for(ellipse, times[i]) : s->terms;
  }
  const size_t terms = start[count - 1];
  const double flatness = s->flatness;
  memset(total, 0, BATCH * sizeof *total);
  for (size_t k = terms; k-- > 0;) {
    for (; count > 0 && start[count - 1] > k; count--) {
      current[count - 1] = 1e-250;
    }
    const double unit = s->unit[k];
    const double order = (double)k;
    double *weight = s->batch[k];
#pragma omp simd
    for (int i = 0; i < BATCH; i++) {
      const double own = weight[i] = current[i];
      total[i] += own * unit;
      current[i] = order * inverse[i] * own + flatness * above[i];
      above[i] = own;
    }
  }
  return terms;
}

static series plan_series(const mori_stepper *stepper, double step) {
  const mori_ellipse *ellipse = &stepper->ellipse;
  series s = {.radius = (ellipse->width + ellipse->height) / 2, .weight = stepper->coefficients};
  s.flatness = (ellipse->width - ellipse->height) / (ellipse->width + ellipse->height);
  s.tail = s.weight + MOST_TERMS;
  s.unit = s.tail + MOST_TERMS;
  s.batch = (double (*)[BATCH])(s.unit + MOST_TERMS);
  s.terms = terms_for(ellipse, step);
  double power = 1;
  s.unit[0] = 1;
  for (size_t k = 1; k < s.terms; k++) {
    power = fabs(power) > DBL_EPSILON ? power * s.flatness : 0;
    s.unit[k] = 1 + power;
  }
  double total[BATCH];
  find_weights(&s, ellipse, &step, 1, total);
  s.tail[s.terms] = 0;
  for (size_t k = s.terms; k-- > 0;) {
    s.weight[k] = s.batch[k][0] / total[0];
    s.tail[k] = s.tail[k + 1] + fabs(s.weight[k]);
  }
  return s;
}

/* The recorded operators of a vector, without the lanes that are not wanted, are a moment. */
static size_t moment_length(const mori_stepper *stepper) {
  return stepper->run ? stepper->run->recorded * stepper->heom->generator.elements : 0;
}

static size_t most_terms(const mori_stepper *stepper) {
  const size_t affordable = MOMENT_NUMBERS / (moment_length(stepper) + 1);
  return (size_t)fmax(FEWEST_TERMS, fmin((double)affordable, MOST_TERMS));
}

/* The end of the first of some equal steps to `until`. */
static double step_end(const mori_stepper *stepper, double until) {
  const double left = until - stepper->time;
  double steps = ceil(left / stepper->ellipse.step / 1.1);
  while (terms_for(&stepper->ellipse, left / steps) >= most_terms(stepper)) {
    steps = ceil(1.2 * steps);
  }
  return steps > 1 ? stepper->time + left / steps : until;
}

static void move_moment(const mori_stepper *stepper, double *moment, double *vector, bool save) {
  const mori_generator *generator = &stepper->heom->generator;
  for (size_t index = 0; stepper->run && index < stepper->run->recorded; index++) {
    double *x = vector + mori_operator_offset(generator, index);
    for (size_t e = 0; e < generator->elements; e++, moment++, x += generator->width) {
      *(save ? moment : x) = save ? *x : *moment;
    }
  }
}

/* The product that gives P_k x. Those from P_1 x on take turns in two vectors. */
static mori_product recurrence(const mori_stepper *stepper, const series *s, size_t k) {
  double *const *vectors = stepper->vectors;
  const double first_keeps[] = {0, 0, -2 * s->flatness};
  return (mori_product){.scale = 1 / s->radius,
                        .shift = stepper->ellipse.width,
                        .keep = k > 2 ? -s->flatness : first_keeps[k],
                        .x = k > 1 ? vectors[(k - 1) % 2] : stepper->state,
                        .old = k > 2 ? vectors[k % 2] : stepper->state,
                        .y = vectors[k % 2],
                        .sum = k % 2 == 1 ? vectors[2] : nullptr,
                        .x_weight = s->weight[k - 1],
                        .y_weight = s->weight[k],
                        .starts_sum = k == 1};
}

/* Sums the series into vectors[2], two terms at a time, until the rest is negligible. It is
 * abandoned if a term is so large that rounding would show. */
static mori_status sum_series(mori_stepper *stepper, series *s, double step, bool *converged) {
  const double size =
      fmax(mori_stepper_pass(stepper, stepper->heom->kernels->magnitude, stepper->state),
           stepper->magnitude);
  const double allowed = fmax(stepper->tol * step / stepper->span / 8, DBL_EPSILON / 4);
  const double ceiling = 30 * mori_cancellation_allowed(stepper->tol);
  double before = 0;
  move_moment(stepper, stepper->moments, stepper->state, true);
  *converged = false;
  for (size_t k = 1; k < s->terms && s->largest <= ceiling && !*converged; k++) {
    const mori_product product = recurrence(stepper, s, k);
    const double reached = stepper->time + step * (double)k / (double)s->terms;
    double norm = 0;
    MORI_TRY(mori_stepper_multiply(stepper, product, reached, &norm));
    move_moment(stepper, stepper->moments + k * moment_length(stepper), product.y, true);
    if (product.sum) {
      const double rest = s->tail[k + 1] * fmax(norm, size / 16);
      s->largest = fmax(s->largest, s->tail[k] / s->tail[0] * norm / size);
      *converged = rest <= allowed * stepper->magnitude && rest <= before;
      s->terms = *converged ? k + 1 : s->terms;
      before = rest;
    }
  }
  return MORI_OK;
}

static void record_step(mori_stepper *stepper, const series *s, double end) {
  const size_t length = moment_length(stepper);
  double *values = stepper->moments + most_terms(stepper) * length;
  for (size_t due = mori_stepper_outputs_due(stepper, end); due > 0;) {
    const int count = due < BATCH ? (int)due : BATCH;
    double times[BATCH];
    double total[BATCH];
    for (int i = 0; i < count; i++) {
      times[i] = stepper->run->times[stepper->next_output + (size_t)i] - stepper->time;
    }
    const size_t terms = find_weights(s, &stepper->ellipse, times, count, total);
    cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, count, (int)length, (int)terms, 1,
                s->batch[0], BATCH, stepper->moments, (int)length, 0, values, (int)length);
    for (int i = 0; i < count; i++, due--) {
      cblas_dscal((int)length, 1 / total[i], values + (size_t)i * length, 1);
      move_moment(stepper, values + (size_t)i * length, stepper->vectors[0], false);
      mori_stepper_record(stepper, stepper->vectors[0]);
    }
  }
}

static mori_status prepare(mori_stepper *stepper) {
  if (!stepper->coefficients) {
    stepper->coefficients =
        mori_take_raw(stepper->pool, (3 + BATCH) * (size_t)MOST_TERMS, sizeof(double));
    stepper->moments = mori_take_raw(
        stepper->pool, (most_terms(stepper) + BATCH) * moment_length(stepper), sizeof(double));
  }
  mori_threads_for(stepper->ctx, 0);
  return mori_stepper_need_vectors(stepper, MORI_SERIES_VECTORS);
}

mori_status mori_series_advance(mori_stepper *stepper, double until) {
  MORI_TRY(prepare(stepper));
  mori_ellipse *ellipse = &stepper->ellipse;
  const double growth = log(mori_cancellation_allowed(stepper->tol));
  int failures = 0;
  while (stepper->time < until) {
    const double end = step_end(stepper, until);
    const double step = end - stepper->time;
    series s = plan_series(stepper, step);
    bool converged = false;
    MORI_TRY(sum_series(stepper, &s, step, &converged));
    if (!converged) {
      if (++failures > 40) {
        return mori_stepper_blow_up(stepper);
      }
      ellipse->width *= 1.05;
      ellipse->height *= 1.1;
      ellipse->step = step / 2.2;
      continue;
    }
    record_step(stepper, &s, end);
    double *old = stepper->state;
    stepper->state = stepper->vectors[2];
    stepper->vectors[2] = old;
    stepper->time = end;
    MORI_TRY(mori_stepper_check(stepper));
    /* The logarithm of the largest term is about proportional to the step. */
    const double room = fmin(1.5, growth / log(fmax(s.largest, 2)));
    ellipse->step = room < 1 ? step * room : fmax(ellipse->step, step * room);
  }
  return MORI_OK;
}
