/* What the methods of propagation share: vectors, threads, drives, the record and progress. */
#include <complex.h>
#include <math.h>
#include <omp.h>
#include <string.h>

#include "heom/engine.h"

/* Vector operations that make it worth giving a product one more thread, or reporting progress. */
constexpr double WORK_PER_THREAD = 4e4;
constexpr double WORK_PER_REPORT = 1e6;
constexpr double MOST_SECONDS_LOST = 0.02;
constexpr double RESTING_SECONDS = 0.3;

void mori_heom_pack(const mori_heom *heom, const mori_complex *matrices, size_t count,
                    mori_complex factor, double *vector) {
  const size_t n = heom->levels;
  const mori_generator *generator = &heom->generator;
  memset(vector, 0, generator->length * sizeof *vector);
  for (size_t index = 0; index < count; index++, matrices += n * n) {
    double *x = vector + mori_operator_offset(generator, index);
    for (size_t i = 0; i < n; i++) {
      for (size_t j = 0; j < n; j++) {
        const mori_complex twice =
            factor * matrices[i * n + j] + conj(factor * matrices[j * n + i]);
        x[(i * n + j) * generator->width] = (creal(twice) + cimag(twice)) / 2;
      }
    }
  }
}

void mori_heom_unpack(const mori_heom *heom, const double *vector, size_t count,
                      mori_complex factor, mori_complex *matrices) {
  const size_t n = heom->levels;
  const size_t width = heom->generator.width;
  for (size_t index = 0; index < count; index++, matrices += n * n) {
    const double *x = vector + mori_operator_offset(&heom->generator, index);
    for (size_t i = 0; i < n; i++) {
      for (size_t j = 0; j < n; j++) {
        const double own = x[(i * n + j) * width];
        const double mirrored = x[(j * n + i) * width];
        matrices[i * n + j] +=
            factor * ((own + mirrored) / 2) + I * factor * ((own - mirrored) / 2);
      }
    }
  }
}

/* Gives the threads equal work. */
static void share_out(mori_stepper *stepper) {
  const mori_generator *generator = &stepper->heom->generator;
  const double each = mori_generator_work(generator, 0, generator->panel_count) / stepper->threads;
  double given = 0;
  size_t next = 0;
  for (int thread = 0; thread < stepper->threads; thread++) {
    const size_t first = next;
    while (next < generator->panel_count && given < (thread + 1) * each) {
      given += mori_generator_work(generator, generator->order[next++], 1);
    }
    stepper->shares[thread] = (mori_share){generator, generator->order + first, next - first};
  }
}

mori_status mori_stepper_init(mori_pool *pool, const mori_heom *heom, mori_stepper *stepper) {
  const mori_generator *generator = &heom->generator;
  const double worth =
      fmin(mori_generator_work(generator, 0, generator->panel_count) / WORK_PER_THREAD,
           (double)generator->panel_count);
  *stepper = (mori_stepper){.ctx = pool->ctx, .heom = heom, .pool = pool, .factor = 1};
  stepper->length = generator->length;
  stepper->threads = (int)fmax(1, fmin(worth, pool->ctx->threads));
  stepper->shares = mori_take(pool, (size_t)stepper->threads, sizeof *stepper->shares);
  stepper->values = mori_take_raw(pool, generator->local.count, sizeof(double));
  stepper->state = mori_take_raw(pool, stepper->length, sizeof(double));
  if (!pool->failed) {
    memcpy(stepper->values, generator->local.value, generator->local.count * sizeof(double));
    share_out(stepper);
  }
  return pool->failed ? MORI_NO_MEMORY : MORI_OK;
}

mori_status mori_stepper_need_vectors(mori_stepper *stepper, int count) {
  for (int i = 0; i < count; i++) {
    if (!stepper->vectors[i]) {
      stepper->vectors[i] = mori_take_raw(stepper->pool, stepper->length, sizeof(double));
    }
  }
  return stepper->pool->failed ? MORI_NO_MEMORY : MORI_OK;
}

void mori_stepper_begin(mori_stepper *stepper, double from, double span, double tol) {
  if (span != stepper->span || tol != stepper->tol) {
    stepper->ellipse = mori_ellipse_choose(&stepper->heom->spectrum, span, tol);
  }
  stepper->from = stepper->time = from;
  stepper->span = span;
  stepper->tol = tol;
  stepper->magnitude =
      mori_stepper_pass(stepper, stepper->heom->kernels->magnitude, stepper->state);
  stepper->next_output = 0;
}

/* A pass takes microseconds, and on a busy machine each would wait milliseconds for a thread that
 * has no core. So threads that lose time are rested. The shares, and the result, stay the same. */
double mori_stepper_pass(const mori_stepper *stepper, mori_pass *pass, const void *arguments) {
  mori_context *ctx = stepper->ctx;
  const double start = stepper->threads > 1 ? omp_get_wtime() : 0;
  double largest = 0, one_share = 0;
  if (stepper->threads == 1 || start < ctx->alone_until) {
    for (int thread = 0; thread < stepper->threads; thread++) {
      largest = fmax(largest, pass(&stepper->shares[thread], arguments));
    }
    return largest;
  }
#pragma omp parallel for num_threads(stepper->threads) schedule(static) reduction(max : largest)
  for (int thread = 0; thread < stepper->threads; thread++) {
    const double begun = thread == 0 ? omp_get_wtime() : 0;
    largest = fmax(largest, pass(&stepper->shares[thread], arguments));
    if (thread == 0) {
      one_share = omp_get_wtime() - begun;
    }
  }
  const double end = omp_get_wtime();
  ctx->seconds_lost = fmax(0, ctx->seconds_lost + end - start - stepper->threads * one_share);
  if (ctx->seconds_lost > MOST_SECONDS_LOST) {
    ctx->alone_until = end + RESTING_SECONDS;
    ctx->seconds_lost = 0;
  }
  return largest;
}

mori_status mori_stepper_multiply(mori_stepper *stepper, mori_product product, double time,
                                  double *largest) {
  const mori_generator *generator = &stepper->heom->generator;
  product.values = stepper->values;
  const double result = mori_stepper_pass(stepper, stepper->heom->kernels->product, &product);
  if (largest) {
    *largest = result;
  }
  stepper->products++;
  stepper->unreported +=
      (double)(generator->panel_count * generator->tiles * (generator->local.count + 100));
  if (stepper->unreported < WORK_PER_REPORT) {
    return MORI_OK;
  }
  stepper->unreported = 0;
  const double fraction = fmin((time - stepper->from) / stepper->span, 0.999);
  return stepper->run ? mori_progress(stepper->ctx, "propagating", fraction)
                      : mori_poll(stepper->ctx);
}

void mori_stepper_drive(mori_stepper *stepper, double time, double piece_time) {
  const mori_heom *heom = stepper->heom;
  const mori_sparse *local = &heom->generator.local;
  for (size_t d = 0; d < heom->drive_count; d++) {
    const double amplitude = mori_piece_value(mori_pulse_piece(&heom->pulses[d], piece_time), time);
    for (size_t e = 0; e < local->count; e++) {
      if (local->part[e] == d + 1) {
        stepper->values[e] = amplitude * local->value[e];
      }
    }
  }
}

size_t mori_stepper_outputs_due(const mori_stepper *stepper, double time) {
  const mori_heom_run *run = stepper->run;
  size_t end = stepper->next_output;
  while (run && end < run->time_count && run->times[end] <= time) {
    end++;
  }
  return end - stepper->next_output;
}

void mori_stepper_record(mori_stepper *stepper, const double *lead) {
  const mori_heom_run *run = stepper->run;
  const size_t each = run->recorded * stepper->heom->generator.elements;
  mori_heom_unpack(stepper->heom, lead, run->recorded, stepper->factor,
                   run->record + stepper->next_output++ * each);
}

mori_status mori_stepper_blow_up(const mori_stepper *stepper) {
  return mori_fail(stepper->ctx, MORI_NUMERICAL, "the truncated hierarchy blows up near t = %.3g",
                   stepper->time);
}

/* Exact dynamics keeps rho within its trace norm, whatever the deeper operators do. */
mori_status mori_stepper_check(const mori_stepper *stepper) {
  const mori_generator *generator = &stepper->heom->generator;
  const double bound = 100 * (double)generator->elements * stepper->magnitude;
  for (size_t element = 0; element < generator->elements; element++) {
    if (!(fabs(stepper->state[element * generator->width]) <= bound)) {
      return mori_stepper_blow_up(stepper);
    }
  }
  return MORI_OK;
}
