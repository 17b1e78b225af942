/* Splits a run at the edges of its drives, and gives each stretch to the method that suits it. */
#include <complex.h>
#include <math.h>
#include <string.h>

#include "heom/engine.h"

/* A run may take this many products; at a microsecond each, that is hours. */
constexpr double MOST_PRODUCTS = 1e10;

static bool all_constant(const mori_heom *heom, double time) {
  for (size_t d = 0; d < heom->drive_count; d++) {
    if (!mori_piece_is_constant(mori_pulse_piece(&heom->pulses[d], time))) {
      return false;
    }
  }
  return true;
}

static double next_edge(const mori_heom *heom, double time, double end) {
  for (size_t d = 0; d < heom->drive_count; d++) {
    end = fmin(end, mori_pulse_piece(&heom->pulses[d], time)->to);
  }
  return end;
}

static bool jumps_at(const mori_heom *heom, double time) {
  for (size_t d = 0; d < heom->drive_count; d++) {
    const mori_piece *left = mori_pulse_piece(&heom->pulses[d], nextafter(time, -INFINITY));
    const mori_piece *right = mori_pulse_piece(&heom->pulses[d], time);
    const double jump = mori_piece_value(right, time) - mori_piece_value(left, time);
    if (fabs(jump) > 1e-3 * (fabs(left->series[1]) + fabs(left->series[0]))) {
      return true;
    }
  }
  return false;
}

static mori_status advance(mori_stepper *stepper, double end) {
  const mori_heom *heom = stepper->heom;
  while (stepper->time < end) {
    double until = next_edge(heom, stepper->time, end);
    if (all_constant(heom, stepper->time)) {
      mori_stepper_drive(stepper, stepper->time, stepper->time);
      MORI_TRY(mori_series_advance(stepper, until));
      continue;
    }
    while (until < end && !all_constant(heom, until) && !jumps_at(heom, until)) {
      until = next_edge(heom, until, end);
    }
    MORI_TRY(mori_adams_advance(stepper, until));
  }
  return MORI_OK;
}

/* Propagates the Hermitian part of start / factor, and adds it, times factor, to the results. */
static mori_status propagate_part(mori_stepper *stepper, mori_complex factor, double negligible) {
  mori_heom_run *run = stepper->run;
  const mori_heom *heom = stepper->heom;
  const double end = run->times[run->time_count - 1];
  mori_heom_pack(heom, run->start, run->start_size, conj(factor), stepper->state);
  mori_stepper_begin(stepper, run->times[0], run->time_count > 1 ? end - run->times[0] : 1,
                     run->tol);
  if (stepper->magnitude <= negligible) {
    return MORI_OK;
  }
  stepper->factor = factor;
  mori_stepper_record(stepper, stepper->state);
  MORI_TRY(advance(stepper, end));
  if (run->end) {
    mori_heom_unpack(heom, stepper->state, heom->hierarchy.size, factor, run->end);
  }
  return MORI_OK;
}

static mori_status check_span(mori_context *ctx, const mori_heom *heom, const mori_heom_run *run) {
  const double *times = run->times;
  MORI_TRY(mori_heom_check_times(ctx, times, run->time_count));
  const double end = times[run->time_count - 1];
  for (size_t d = 0; d < heom->drive_count; d++) {
    const mori_pulse *pulse = &heom->pulses[d];
    if (pulse->pieces[0].from > times[0] || pulse->pieces[pulse->count - 1].to < end) {
      return mori_fail(ctx, MORI_INVALID, "drive %zu does not cover the times from %g to %g.",
                       d + 1, times[0], end);
    }
  }
  const double products = mori_heom_cost_of(heom, end - times[0], run->tol).products;
  if (!(products < MOST_PRODUCTS)) {
    return mori_fail(ctx, MORI_INVALID,
                     "a run of length %g, with frequencies up to %.3g and rates up to %.3g, would "
                     "take about %.1g steps. Check that energies and times are in matching units.",
                     end - times[0], heom->spectrum.highest, heom->spectrum.fastest, products);
  }
  return MORI_OK;
}

static mori_status check_run(mori_context *ctx, const mori_heom *heom, const mori_heom_run *run) {
  const size_t size = heom->hierarchy.size;
  if (run->start_size - 1 >= size || run->recorded - 1 >= size) {
    return mori_fail(ctx, MORI_INVALID,
                     "a run needs from 1 to %zu operators to start from and to record.", size);
  }
  for (size_t i = 0; i < run->start_size * heom->generator.elements; i++) {
    if (!isfinite(creal(run->start[i])) || !isfinite(cimag(run->start[i]))) {
      return mori_fail(ctx, MORI_INVALID, "the starting state is not finite.");
    }
  }
  MORI_TRY(mori_heom_check_tol(ctx, run->tol));
  return check_span(ctx, heom, run);
}

mori_status mori_heom_propagate(mori_context *ctx, const mori_heom *heom, mori_heom_run *run) {
  MORI_TRY(check_run(ctx, heom, run));
  MORI_POOL(pool, ctx);
  mori_stepper stepper;
  MORI_TRY(mori_stepper_init(&pool, heom, &stepper));
  stepper.run = run;
  const size_t bytes = heom->generator.elements * sizeof(mori_complex);
  memset(run->record, 0, run->time_count * run->recorded * bytes);
  if (run->end) {
    memset(run->end, 0, heom->hierarchy.size * bytes);
  }
  MORI_TRY(propagate_part(&stepper, 1, 0));
  MORI_TRY(propagate_part(&stepper, I, 1e-15 * stepper.magnitude));
  run->products = stepper.products;
  return mori_progress(ctx, "propagating", 1);
}

mori_heom_cost mori_heom_cost_of(const mori_heom *heom, double time, double tol) {
  const mori_generator *generator = &heom->generator;
  const mori_hierarchy *hierarchy = &heom->hierarchy;
  const bool driven = heom->drive_count > 0;
  const double lanes = (double)generator->lanes;
  const double links = (double)generator->links.panels[generator->panel_count].first_link;
  mori_heom_cost cost = {0};
  cost.bytes = mori_heom_bytes_per_element(heom) * (double)generator->length +
               (8 * lanes + 8) * links + 24 * (double)generator->local.count +
               (double)(hierarchy->first[hierarchy->size] * sizeof(mori_occupation));
  if (time > 0) {
    cost.products = time * (driven ? 6 * heom->spectrum.highest
                                   : mori_ellipse_choose(&heom->spectrum, time, tol).products);
  }
  cost.flops =
      cost.products * 2 * lanes * mori_generator_work(generator, 0, generator->panel_count);
  return cost;
}
