/* Linear Langevin equations with constant noise, whose transitions are known exactly. */
#include <string.h>

#include "core/linalg.h"
#include "stochastic/series.h"
#include "stochastic/stepper.h"

/* The series are summed over a time in which the norm of A t is below SHORT, and then doubled. */
constexpr double SHORT = 0.125;
enum { ORDER = 12 };

/* c = scale a b + keep c, with b transposed if asked. */
static void product(size_t n, double scale, const double *a, const double *b, bool transposed,
                    double keep, double *c) {
  const int size = (int)n;
  cblas_dgemm(CblasRowMajor, CblasNoTrans, transposed ? CblasTrans : CblasNoTrans, size, size, size,
              scale, a, size, b, size, keep, c, size);
}

/* exp(A h) - 1 and the covariance, by Horner's rule. The 1 is left out so that slow rates survive
 * beside fast ones. */
static void short_transition(size_t n, const double *a, const double *d, double h, double *change,
                             double *covariance, double *work) {
  memset(change, 0, n * n * sizeof *change);
  memset(covariance, 0, n * n * sizeof *covariance);
  for (int k = ORDER; k >= 1; k--) {
    product(n, 1, a, change, false, 0, work);
    for (size_t i = 0; i < n * n; i++) {
      change[i] = h / k * (a[i] + work[i]);
    }
    product(n, 1, a, covariance, false, 0, work);
    for (size_t i = 0; i < n * n; i++) {
      covariance[i] = h / k * (2 * d[i] + work[i] + work[i % n * n + i / n]);
    }
  }
}

static void double_change(size_t n, double *change, double *work) {
  memcpy(work, change, n * n * sizeof *work);
  product(n, 1, work, work, false, 2, change);
}

static void double_transition(size_t n, double *change, double *covariance, double *work) {
  memcpy(work, covariance, n * n * sizeof *work);
  product(n, 1, change, covariance, false, 1, work);
  product(n, 1, work, change, true, 1, covariance);
  cblas_daxpy((int)(n * n), 1, work, 1, covariance, 1);
  double_change(n, change, work);
}

/* exp(A t) - 1 and the covariance. */
static mori_status long_transition(mori_context *ctx, size_t n, const double *a, const double *d,
                                   double t, double *change, double *covariance) {
  if (n < 1 || n > MORI_MAX_VARIABLES + 1) {
    return mori_fail(ctx, MORI_INVALID, "a linear equation cannot have %zu variables", n);
  }
  mori_threads_for(ctx, 0);
  const double norm = cblas_dnrm2((int)(n * n), a, 1) * t;
  if (!(t >= 0 && isfinite(norm))) {
    return mori_fail(ctx, MORI_INVALID, "the rates and the time %g must be finite", t);
  }
  MORI_POOL(pool, ctx);
  double *work = mori_take_raw(&pool, n * n, sizeof *work);
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  const int doublings = norm > SHORT ? (int)ceil(log2(norm) - log2(SHORT)) : 0;
  short_transition(n, a, d, ldexp(t, -doublings), change, covariance, work);
  for (int k = 0; k < doublings; k++) {
    double_transition(n, change, covariance, work);
  }
  return MORI_OK;
}

mori_status mori_linear_transition(mori_context *ctx, size_t n, const double *a, const double *d,
                                   double t, double *propagator, double *covariance) {
  MORI_TRY(long_transition(ctx, n, a, d, t, propagator, covariance));
  for (size_t i = 0; i < n; i++) {
    propagator[i * n + i] += 1;
  }
  return MORI_OK;
}

/* moved += change (start + moved). */
static void move_on(size_t n, const double *change, const double *start, double *moved) {
  double state[MORI_MAX_VARIABLES + 1];
  for (size_t i = 0; i < n; i++) {
    state[i] = start[i] + moved[i];
  }
  for (size_t i = 0; i < n; i++) {
    for (size_t j = 0; j < n; j++) {
      moved[i] += change[i * n + j] * state[j];
    }
  }
}

mori_status mori_linear_response(mori_context *ctx, size_t n, const double *a, const double *start,
                                 double dt, size_t count, const size_t *lags, double *moves) {
  MORI_POOL(pool, ctx);
  double *change = mori_take(&pool, 4 * n, n * sizeof *change);
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  double *no_noise = change + n * n, *covariance = no_noise + n * n, *work = covariance + n * n;
  MORI_TRY(long_transition(ctx, n, a, no_noise, dt, change, covariance));
  memset(moves, 0, count * n * sizeof *moves);
  bool more = true;
  for (size_t bit = 0; more; bit++) {
    more = false;
    for (size_t k = 0; k < count; k++) {
      if (lags[k] >> bit & 1) {
        move_on(n, change, start, moves + k * n);
      }
      more |= lags[k] >> bit > 1;
    }
    double_change(n, change, work);
  }
  return MORI_OK;
}

bool mori_sde_is_linear(const mori_sde *sde) {
  bool linear = !sde->field;
  for (size_t i = 0; sde->domains && i < sde->variables; i++) {
    const mori_domain d = sde->domains[i];
    linear &= d.period > 0 || (isinf(d.low) && isinf(d.high));
  }
  for (const mori_term *term = sde->terms; term < sde->terms + sde->term_count; term++) {
    if (term->count > 0) {
      const mori_factor *f = &sde->factors[term->factors[0]];
      linear &= term->count == 1 && term->output < sde->variables && f->kind == MORI_POWER &&
                f->parameter == 1 && !(sde->domains && sde->domains[f->variable].period > 0);
    }
  }
  return linear;
}

/* The constant part of the drift is carried by one more variable, which is always 1. */
static void gather_matrices(const mori_sde *sde, double *a, double *d) {
  const size_t n = sde->variables, m = n + 1;
  for (const mori_term *term = sde->terms; term < sde->terms + sde->term_count; term++) {
    if (term->output < n) {
      const mori_factor *f = term->count ? &sde->factors[term->factors[0]] : nullptr;
      a[term->output * m + n] += term->coefficient * (f ? -f->origin : 1);
      a[term->output * m + (f ? f->variable : n)] += f ? term->coefficient : 0;
      continue;
    }
    size_t i = 0;
    while (mori_diffusion_output(n, i, i) < term->output) {
      i++;
    }
    const size_t j = term->output - mori_diffusion_output(n, i, 0);
    d[j * m + i] = d[i * m + j] += term->coefficient;
  }
}

typedef struct transition {
  double *map, *covariance;
} transition;

typedef struct linear_job {
  const mori_ensemble *e;
  transition to_first, to_next;
} linear_job;

static bool set_noise(const mori_ensemble *e, mori_lanes *w, const double *covariance) {
  const size_t n = e->sde->variables;
  for (size_t i = 0; i < n; i++) {
    for (size_t j = 0; j <= i; j++) {
      for (size_t r = 0; r < w->stride; r++) {
        w->root[mori_diffusion_output(n, i, j) * w->stride + r] = covariance[i * (n + 1) + j];
      }
    }
  }
  w->coupled = true;
  return e->kernels->factorise(w);
}

/* Replaces D by the square of its root. False if that had to change it. */
static bool make_semidefinite(const mori_ensemble *e, double *d) {
  const size_t n = e->sde->variables;
  mori_lanes *w = e->lanes;
  mori_group_load(e, w, 0, e->run.start, 0);
  const bool valid = set_noise(e, w, d);
  for (size_t i = 0; !valid && i < n; i++) {
    for (size_t j = 0; j <= i; j++) {
      d[i * (n + 1) + j] = d[j * (n + 1) + i] = cblas_ddot(
          (int)j + 1, w->root + mori_diffusion_output(n, i, 0) * w->stride, (int)w->stride,
          w->root + mori_diffusion_output(n, j, 0) * w->stride, (int)w->stride);
    }
  }
  return valid;
}

/* A lone replica has no lanes to fill, so it takes many steps at a time, from sample k on. */
static size_t run_alone(const mori_ensemble *e, mori_lanes *w, const double *map, size_t k) {
  const size_t n = e->sde->variables, samples = e->run.samples;
  const size_t steps = mori_fewer(samples - k, MORI_NORMALS_AHEAD / n);
  mori_random_normals(e->ctx, &w->random, steps * n, w->normals);
  for (size_t i = 0; i < n; i++) {
    const double *root = w->root + mori_diffusion_output(n, i, 0) * w->stride;
    double *x = e->paths + i * samples + k;
    for (size_t t = 0; t < steps; t++) {
      x[t] = map[i * (n + 1) + n] + root[i * w->stride] * w->normals[t * n + i];
    }
    for (size_t j = 0; j < i; j++) {
      for (size_t t = 0; t < steps; t++) {
        x[t] += root[j * w->stride] * w->normals[t * n + j];
      }
    }
  }
  double *x = e->paths + k;
  double latest = x[-1];
  for (size_t t = 0; n == 1 && t < steps; t++) {
    x[t] = latest = x[t] + map[0] * latest;
  }
  for (size_t t = 0; n > 1 && t < steps; t++, x++) {
    for (size_t i = 0; i < n; i++) {
      double sum = x[i * samples];
      for (size_t j = 0; j < n; j++) {
        sum += map[i * (n + 1) + j] * (x - 1)[j * samples];
      }
      x[i * samples] = sum;
    }
  }
  return steps;
}

static void run_group(const void *data, size_t thread, size_t group) {
  const linear_job *job = data;
  const mori_ensemble *e = job->e;
  mori_lanes *w = &e->lanes[thread];
  mori_group_load(e, w, group, e->run.start, 0);
  const bool alone = e->run.replicas == 1 && !e->sde->domains;
  for (size_t k = 0; k < e->run.samples && !mori_cancelled(e->ctx);) {
    const transition *step = k == 0 ? &job->to_first : &job->to_next;
    if (k < 2) {
      set_noise(e, w, step->covariance);
    }
    if (alone && k > 0) {
      k += run_alone(e, w, step->map, k);
    } else {
      e->kernels->affine(w, step->map, mori_group_normals(e, w));
      mori_group_store(e, w, group, e->paths + k++, e->run.samples);
    }
  }
}

mori_status mori_run_linear(mori_ensemble *e) {
  const size_t m = e->sde->variables + 1, size = m * m;
  MORI_POOL(pool, e->ctx);
  double *a = mori_take(&pool, 6 * size, sizeof *a);
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  double *d = a + size;
  const linear_job job = {e, {a + 2 * size, a + 3 * size}, {a + 4 * size, a + 5 * size}};
  gather_matrices(e->sde, a, d);
  if (!make_semidefinite(e, d) && !e->sde->lenient) {
    return mori_fail(e->ctx, MORI_INVALID, MORI_NEGATIVE_DIFFUSION);
  }
  MORI_TRY(mori_linear_transition(e->ctx, m, a, d, e->run.discard, job.to_first.map,
                                  job.to_first.covariance));
  MORI_TRY(mori_linear_transition(e->ctx, m, a, d, e->run.sample, job.to_next.map,
                                  job.to_next.covariance));
  MORI_TRY(mori_each_block(e->ctx, e->threads, e->groups, run_group, &job));
  for (size_t path = 1; path <= e->sde->variables * e->run.replicas; path++) {
    if (!isfinite(e->paths[path * e->run.samples - 1])) {
      return mori_fail(e->ctx, MORI_NUMERICAL,
                       "the paths grow without bound. Check the sign of the drift.");
    }
  }
  return MORI_OK;
}
