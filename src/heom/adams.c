/* A driven hierarchy, by an exponential Adams method with a variable step.
 *
 * The damping of each operator is integrated exactly, so fast bath terms do not limit the step. The
 * rest, the forcing, is a polynomial through its earlier values. A step takes two products. */
#include <math.h>

#include "heom/engine.h"

enum { ORDER = MORI_ADAMS_ORDER };

/* The share of a correction that is taken to remain as error. */
constexpr double REMAINDER = 0.03;

/* The roles of the stepper's vectors. Those before SPARE are the forcing, the latest first. */
enum { SPARE = ORDER, PREDICTED, CORRECTED };

typedef struct history {
  int count;
  double times[ORDER];
} history;

/* Multiplies a polynomial of this degree by (s - root) / (at - root). */
static void add_root(double *polynomial, int degree, double root, double at) {
  const double scale = 1 / (at - root);
  for (int j = degree + 1; j >= 0; j--) {
    polynomial[j] = ((j > 0 ? polynomial[j - 1] : 0) - root * polynomial[j]) * scale;
  }
}

/* The step of this length from the stepper's time and state. */
static mori_adams_step plan_step(const mori_stepper *stepper, const history *past, double length) {
  mori_adams_step step = {.length = length,
                          .newest = {1},
                          .y = stepper->state,
                          .new_forcing = stepper->vectors[SPARE],
                          .predicted = stepper->vectors[PREDICTED],
                          .base = stepper->vectors[CORRECTED],
                          .gain = stepper->gain};
  double nodes[ORDER];
  for (int i = 0; i < ORDER; i++) {
    step.forcing[i] = stepper->vectors[i < past->count ? i : 0];
    nodes[i] = (past->times[i] - stepper->time) / length;
  }
  for (int i = 0; i < past->count; i++) {
    step.basis[i][0] = 1;
    for (int other = 0, degree = 0; other < past->count; other++) {
      if (other != i) {
        add_root(step.basis[i], degree++, nodes[other], nodes[i]);
      }
    }
    for (int j = 0; j < past->count; j++) {
      step.ahead[i] += step.basis[i][j];
    }
    add_root(step.newest, i, nodes[i], 1);
  }
  return step;
}

static mori_status find_forcing(mori_stepper *stepper, const double *y, double time) {
  const mori_product product = {
      .undamped = true, .scale = 1, .x = y, .old = y, .y = stepper->vectors[SPARE]};
  return mori_stepper_multiply(stepper, product, time, nullptr);
}

/* Makes the forcing that was just found the latest. */
static void remember(mori_stepper *stepper, history *past, double time) {
  double *latest = stepper->vectors[SPARE];
  for (int i = ORDER; i > 0; i--) {
    stepper->vectors[i] = stepper->vectors[i - 1];
  }
  for (int i = ORDER - 1; i > 0; i--) {
    past->times[i] = past->times[i - 1];
  }
  stepper->vectors[0] = latest;
  past->times[0] = time;
  past->count += past->count < ORDER;
}

/* No step may pass over a piece of a drive without looking at it twice. */
static double longest_step(const mori_stepper *stepper) {
  double longest = INFINITY;
  for (size_t d = 0; d < stepper->heom->drive_count; d++) {
    const mori_pulse *pulse = &stepper->heom->pulses[d];
    const mori_piece *piece = mori_pulse_piece(pulse, stepper->time);
    const mori_piece *next = mori_pulse_piece(pulse, piece->to);
    const double within = mori_piece_is_constant(piece) ? INFINITY : (piece->to - piece->from) / 2;
    longest = fmin(longest, fmin(within, piece->to - stepper->time + (next->to - next->from) / 2));
  }
  return longest;
}

/* Records the times within an accepted step: shorter steps, for the leading panels alone. */
static void record_within(mori_stepper *stepper, const history *past, double end) {
  const size_t width = stepper->heom->generator.width;
  for (size_t due = mori_stepper_outputs_due(stepper, end); due > 0; due--) {
    const double time = stepper->run->times[stepper->next_output];
    mori_adams_step step = plan_step(stepper, past, time - stepper->time);
    step.base = stepper->vectors[SPARE];
    for (uint32_t panel = 0; panel * width < stepper->run->recorded; panel++) {
      stepper->heom->adams->predict(&(mori_share){&stepper->heom->generator, &panel, 1}, &step);
    }
    mori_stepper_record(stepper, step.predicted);
  }
}

static mori_status accept(mori_stepper *stepper, history *past, double end) {
  double *corrected = stepper->vectors[CORRECTED];
  record_within(stepper, past, end);
  MORI_TRY(find_forcing(stepper, corrected, end));
  remember(stepper, past, end);
  stepper->vectors[CORRECTED] = stepper->state;
  stepper->state = corrected;
  stepper->time = end;
  return mori_stepper_check(stepper);
}

/* Takes a trial step, and gives its error as a multiple of what is allowed. */
static mori_status try_step(mori_stepper *stepper, const history *past, double end,
                            double *excess) {
  const mori_adams_kernels *kernels = stepper->heom->adams;
  const mori_adams_step step = plan_step(stepper, past, end - stepper->time);
  mori_stepper_pass(stepper, kernels->predict, &step);
  mori_stepper_drive(stepper, end, nextafter(end, -INFINITY));
  MORI_TRY(find_forcing(stepper, step.predicted, end));
  const double error = REMAINDER * mori_stepper_pass(stepper, kernels->correct, &step);
  const double allowed = fmax(stepper->tol * fmax(step.length / stepper->span, 1e-6), 1e-15);
  *excess = error / (allowed * stepper->magnitude);
  return MORI_OK;
}

mori_status mori_adams_advance(mori_stepper *stepper, double until) {
  const mori_generator *generator = &stepper->heom->generator;
  if (!stepper->gain) {
    stepper->gain =
        mori_take(stepper->pool, generator->panel_count * generator->width, sizeof(double));
  }
  MORI_TRY(mori_stepper_need_vectors(stepper, MORI_ADAMS_VECTORS));
  history past = {0};
  mori_stepper_drive(stepper, stepper->time, stepper->time);
  MORI_TRY(find_forcing(stepper, stepper->state, stepper->time));
  remember(stepper, &past, stepper->time);
  const double shortest = 1e-15 * fmax(fabs(stepper->time), fabs(until));
  double length = 1e-3 * sqrt(stepper->tol) / (stepper->heom->spectrum.highest + 1 / stepper->span);
  while (stepper->time < until) {
    length = fmax(fmin(length, longest_step(stepper)), shortest);
    const double end = stepper->time + 1.05 * length < until ? stepper->time + length : until;
    double excess = 0;
    MORI_TRY(try_step(stepper, &past, end, &excess));
    if (!(excess <= 1) && length <= shortest) {
      return mori_stepper_blow_up(stepper);
    }
    const double change = pow(0.4 / fmax(excess, 1e-10), 1.0 / (past.count + 1));
    length = (end - stepper->time) * fmax(0.2, fmin(change, 2));
    if (excess <= 1) {
      MORI_TRY(accept(stepper, &past, end));
    }
  }
  return MORI_OK;
}
