/* The stationary state, by GMRES on (1 - K) x = 0, where K damps all but a few slow modes.
 *
 * K is the cheapest of these that does not stall: a few steps of Jacobi's iteration, which is
 * enough for well-damped baths; an incomplete resolvent, for slow ones; the exact resolvent, where
 * that can be afforded; and exp(time L) for ever longer times. Whatever the dynamics conserves
 * stays apart in two different starts, so they end in the same state only if there is just one. */
#include <math.h>
#include <string.h>

#include "core/linalg.h"
#include "core/random.h"
#include "heom/engine.h"
#include "heom/incomplete.h"
#include "heom/resolvent.h"

enum { MOST_DIRECTIONS = 60, ROUNDS = 40, PROPAGATIONS = 10, JACOBI_STEPS = 4 };

/* Of each propagation, and of the residual that is aimed at. */
constexpr double STEPPING_TOL = 1e-13;
constexpr double LEAST_RESIDUAL = 3e-13;

/* The resolvent's rate, as a share of the system's. A lower one would magnify rounding. */
constexpr double RESOLVENT_RATE = 3e-3;

/* A cycle has stalled if it leaves this share of the residual. Propagation is so much dearer than
 * a resolvent that it has to wait for more. */
constexpr double STALLED = 1e-3;
constexpr double STUCK = 0.3;

/* In numbers of a vector times products: a few seconds. */
constexpr double MOST_WORK_AFTER_FACTORS = 5e8;

#define TASK "steady state"

typedef enum method { JACOBI, INCOMPLETE, RESOLVENT, EXPONENTIAL } method;

typedef struct search {
  mori_stepper stepper;
  int length, directions, starts_done;
  method method;
  mori_incomplete incomplete;
  void *resolvent;
  bool resolvent_tried;
  int propagations; /* how many times have been tried */
  double time;
  double residual;
  double shift, *inverse;                                /* by operator, 1 / (damping + shift) */
  double *basis;                                         /* [directions + 1][length] */
  double triangle[MOST_DIRECTIONS][MOST_DIRECTIONS + 1]; /* by columns */
  double cosine[MOST_DIRECTIONS], sine[MOST_DIRECTIONS], target[MOST_DIRECTIONS + 1];
} search;

static double *direction(const search *s, int k) { return s->basis + (size_t)k * s->length; }

/* Leaves (damping + shift)^-1 (L + damping + shift), applied a few times, in the state. */
static mori_status relax(search *s, const double *x) {
  mori_stepper *stepper = &s->stepper;
  for (int step = JACOBI_STEPS; step-- > 0;) {
    double *y = step % 2 == 0 ? stepper->state : stepper->vectors[0];
    const mori_product product = {.undamped = true,
                                  .scale = 1,
                                  .shift = s->shift,
                                  .x = x,
                                  .old = x,
                                  .y = y,
                                  .by_operator = s->inverse};
    MORI_TRY(mori_stepper_multiply(stepper, product, 0, nullptr));
    x = y;
  }
  return MORI_OK;
}

static mori_status evolve(search *s, const double *x) {
  memcpy(s->stepper.state, x, s->stepper.length * sizeof *x);
  mori_stepper_begin(&s->stepper, 0, s->time, STEPPING_TOL);
  /* A direction is no density matrix: all its operators together can flow into rho. */
  s->stepper.magnitude = cblas_dnrm2(s->length, x, 1);
  return mori_series_advance(&s->stepper, s->time);
}

/* out = (K - 1) x */
static mori_status drift(search *s, const double *x, double *out) {
  mori_stepper *stepper = &s->stepper;
  if (s->method == INCOMPLETE || s->method == RESOLVENT) {
    const mori_product product = {.scale = 1, .x = x, .old = x, .y = stepper->state};
    MORI_TRY(mori_stepper_multiply(stepper, product, 0, nullptr));
    if (s->method == RESOLVENT) {
      return mori_resolvent_apply(stepper->ctx, s->resolvent, product.y, out);
    }
    mori_incomplete_apply(stepper->ctx, &stepper->heom->generator, &s->incomplete, product.y, out);
    return MORI_OK;
  }
  MORI_TRY(s->method == JACOBI ? relax(s, x) : evolve(s, x));
#pragma omp simd
  for (int i = 0; i < s->length; i++) {
    out[i] = stepper->state[i] - x[i];
  }
  return MORI_OK;
}

/* Rotates column k into the triangle. False if it adds nothing but rounding error. */
static bool triangulate(search *s, int k) {
  double *column = s->triangle[k];
  for (int j = 0; j < k; j++) {
    cblas_drot(1, &column[j], 1, &column[j + 1], 1, s->cosine[j], s->sine[j]);
  }
  const double pivot = hypot(column[k], column[k + 1]);
  if (pivot < 100 * STEPPING_TOL) {
    return false;
  }
  s->cosine[k] = column[k] / pivot;
  s->sine[k] = column[k + 1] / pivot;
  column[k] = pivot;
  s->target[k + 1] = -s->sine[k] * s->target[k];
  s->target[k] *= s->cosine[k];
  return true;
}

static mori_status report(const search *s, double residual) {
  const double digits = fmax(0, log(residual) / log(s->residual));
  return mori_progress(s->stepper.ctx, TASK, fmin((s->starts_done + digits) / 2, 0.999));
}

/* One cycle of GMRES. It gives the residuals before and after. */
static mori_status improve(search *s, double *x, double *before, double *after) {
  MORI_TRY(drift(s, x, s->basis));
  *before = s->target[0] = cblas_dnrm2(s->length, s->basis, 1);
  cblas_dscal(s->length, s->target[0] > 0 ? -1 / s->target[0] : 0, s->basis, 1);
  int used = 0;
  for (; used < s->directions && fabs(s->target[used]) > s->residual; used++) {
    MORI_TRY(drift(s, direction(s, used), direction(s, used + 1)));
    MORI_TRY(report(s, fabs(s->target[used])));
    s->stepper.heom->kernels->orthonormalise(s->basis, (size_t)s->length, (size_t)used + 1,
                                             s->triangle[used]);
    if (!triangulate(s, used)) {
      break;
    }
  }
  *after = fabs(s->target[used]);
  cblas_dtrsv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, used, s->triangle[0],
              MOST_DIRECTIONS + 1, s->target, 1);
  for (int k = 0; k < used; k++) {
    cblas_daxpy(s->length, s->target[k], direction(s, k), 1, x, 1);
  }
  return MORI_OK;
}

/* Long enough to be worth a series: a few periods, or some tens of products. */
static double first_time(const mori_spectrum *spectrum) {
  const double rate = spectrum->highest / 12 + spectrum->fastest / 150;
  return rate > 1e-290 ? 1 / rate : 1;
}

static mori_status try_incomplete(search *s) {
  const mori_heom *heom = s->stepper.heom;
  MORI_TRY(mori_incomplete_new(s->stepper.pool, &heom->generator, heom->hierarchy.size,
                               RESOLVENT_RATE * s->shift, &s->incomplete));
  s->method = s->incomplete.blocks ? INCOMPLETE : s->method;
  return MORI_OK;
}

/* After a cycle that left this share of the residual, moves on to a K with fewer slow modes. */
static mori_status escalate(search *s, double left) {
  const mori_heom *heom = s->stepper.heom;
  const method before = s->method;
  if (s->incomplete.size == 0) {
    MORI_TRY(try_incomplete(s));
  }
  if (s->method == before && !s->resolvent_tried) {
    MORI_TRY(mori_resolvent_new(s->stepper.ctx, &heom->generator, RESOLVENT_RATE * s->shift,
                                &s->resolvent));
    s->resolvent_tried = true;
    s->method = s->resolvent ? RESOLVENT : s->method;
  }
  if (s->method == before && (before == JACOBI || before == EXPONENTIAL || left > STUCK)) {
    s->method = EXPONENTIAL;
    s->time = s->propagations++ > 0 ? 4 * s->time : first_time(&heom->spectrum);
  }
  return MORI_OK;
}

/* Modes so slow that they defeat a factorisation would take hours of propagation. */
static bool may_go_on(const search *s) {
  const double work = (double)s->stepper.products * s->length;
  const bool factorised = s->incomplete.blocks || s->resolvent;
  return s->propagations <= PROPAGATIONS &&
         !(factorised && s->method == EXPONENTIAL && work > MOST_WORK_AFTER_FACTORS);
}

static mori_status settle(search *s, double *x, double residual) {
  s->residual = fmax(residual, LEAST_RESIDUAL);
  for (int round = 0; round < ROUNDS && may_go_on(s); round++) {
    double before = 0;
    double after = 0;
    MORI_TRY(improve(s, x, &before, &after));
    if (after <= s->residual) {
      return MORI_OK;
    }
    if (after > STALLED * before) {
      MORI_TRY(escalate(s, after / before));
    }
  }
  return mori_fail(s->stepper.ctx, MORI_NUMERICAL, "the truncated hierarchy does not settle");
}

/* The fully mixed state, or a state that shares no symmetry with any system. */
static void choose_start(const mori_heom *heom, bool mixed, double *x) {
  const size_t n = heom->levels;
  mori_random random = {.seed = 1};
  for (size_t i = 0; i < n; i++) {
    for (size_t j = 0; j < n; j++) {
      const double diagonal = mixed ? 1 / (double)n : 2 * (double)(i + 1) / (double)(n * (n + 1));
      const double other = mixed ? 0 : (mori_random_uniform(&random) - 0.5) / (double)n;
      x[(i * n + j) * heom->generator.width] = i == j ? diagonal : other;
    }
  }
}

static mori_status prepare(mori_pool *pool, const mori_heom *heom, search *s) {
  const mori_generator *generator = &heom->generator;
  const size_t operators = generator->panel_count * generator->width;
  MORI_TRY(mori_stepper_init(pool, heom, &s->stepper));
  MORI_TRY(mori_stepper_need_vectors(&s->stepper, 1));
  s->length = (int)generator->length;
  s->directions = (int)fmax(8, fmin(MOST_DIRECTIONS, 1e8 / s->length));
  s->shift = fmax(heom->spectrum.highest + heom->spectrum.local, 1e-100);
  s->basis = mori_take_raw(pool, (size_t)(s->directions + 1) * generator->length, sizeof *s->basis);
  s->inverse = mori_take_raw(pool, operators, sizeof *s->inverse);
  if (pool->failed) {
    return MORI_NO_MEMORY;
  }
  for (size_t i = 0; i < operators; i++) {
    s->inverse[i] = 1 / (generator->damping[i] + s->shift);
  }
  mori_threads_for(pool->ctx, 0);
  /* For two levels, it is no dearer than Jacobi's iteration at its best. */
  return heom->levels == 2 ? try_incomplete(s) : MORI_OK;
}

/* The largest difference in rho. */
static double distance(const mori_generator *generator, const double *x, const double *other) {
  double largest = 0;
  for (size_t i = 0; i < generator->elements * generator->width; i += generator->width) {
    largest = fmax(largest, fabs(x[i] - other[i]));
  }
  return largest;
}

/* The first start is the answer. Its residual is far below tol, since a slow mode shows little in
 * it. The second is a check, and goes as far only if it has not met the first before. */
static mori_status settle_both(search *s, double *x, double *other, double tol, double *error) {
  const mori_heom *heom = s->stepper.heom;
  const double aim = fmin(tol, 1e-5);
  choose_start(heom, true, x);
  choose_start(heom, false, other);
  MORI_TRY(settle(s, x, 1e-6 * aim));
  s->starts_done++;
  MORI_TRY(settle(s, other, aim / 30));
  if (distance(&heom->generator, x, other) > aim / 3) {
    MORI_TRY(settle(s, other, 1e-6 * aim));
  }
  *error = distance(&heom->generator, x, other);
  if (*error > fmax(tol, 1e-5)) {
    return mori_fail(
        s->stepper.ctx, MORI_INVALID,
        "the steady state is not unique: two starts end %.2g apart. Something commutes "
        "with H and every coupling, or relaxes too slowly to tell. Add a bath or a "
        "Lindblad term that breaks the symmetry, or propagate the start that you mean.",
        *error);
  }
  return MORI_OK;
}

mori_status mori_heom_steady(mori_context *ctx, const mori_heom *heom, double tol,
                             mori_complex *state, double *error) {
  MORI_TRY(mori_heom_check_tol(ctx, tol));
  const size_t length = heom->generator.length;
  if (heom->drive_count > 0 || length > INT32_MAX) {
    return mori_fail(ctx, MORI_INVALID,
                     "a steady state needs a constant H, and under 2^31 numbers in the hierarchy.");
  }
  MORI_POOL(pool, ctx);
  search *s = mori_take(&pool, 1, sizeof *s);
  double *x = mori_take(&pool, 2 * length, sizeof *x);
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  MORI_TRY(prepare(&pool, heom, s));
  const mori_status status = settle_both(s, x, x + length, tol, error);
  mori_resolvent_release(&s->resolvent);
  MORI_TRY(status);
  MORI_TRY(mori_progress(ctx, TASK, 1));
  memset(state, 0, heom->hierarchy.size * heom->generator.elements * sizeof *state);
  mori_heom_unpack(heom, x, heom->hierarchy.size, 1, state);
  return MORI_OK;
}
