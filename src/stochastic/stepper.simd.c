/* The weak trapezoidal scheme of Anderson and Mattingly. With ' for the middle of the step,
 *
 *   x' = x + F h/2 + sqrt(D h) z1,   x(h) = x' + (2 F' - F) h/2 + sqrt((2 D' - D) h) z2. */
#include "stochastic/stepper.h"

#include <stddef.h>

#include "core/simd.h"

/* Loops over `lane`, the first of each vector of replicas. */
#define EACH_VECTOR(w) for (size_t lane = 0; lane < (w)->replicas; lane += MORI_LANES)

/* Shares of a diagonal element: a smaller pivot is zero, and a smaller cut is no fault. */
constexpr double SINGULAR = 1e-13;
constexpr double ROUNDING = 1e-6;

MORI_INLINE mori_vec *at(const mori_lanes *w, const double *rows, size_t row, size_t lane) {
  return (mori_vec *)(rows + row * w->stride + lane);
}

#define WATCH(w, variable, field, lane)                                                            \
  (*(mori_vec *)((w)->watch +                                                                      \
                 ((variable) * MORI_WATCH_ROWS + offsetof(mori_watch, field) / sizeof(double)) *   \
                     MORI_MAX_LANES +                                                              \
                 (lane) % MORI_MAX_LANES))

MORI_INLINE mori_vec power(mori_vec base, int exponent) {
  mori_vec result = base;
  for (int k = 1; k < exponent; k++) {
    result *= base;
  }
  return result;
}

static void interpolate(const mori_factor *f, size_t n, const double *restrict x,
                        double *restrict out) {
  const double *restrict values = f->values;
  const double last = (double)(f->count - 1), density = 1 / f->parameter, origin = f->origin;
  for (size_t r = 0; r < n; r++) {
    double place = (x[r] - origin) * density;
    place = place > 0 ? place : 0;
    place = place < last ? place : last;
    const int32_t cell = (int32_t)(place < last - 1 ? place : last - 1);
    out[r] = values[cell] + (place - cell) * (values[cell + 1] - values[cell]);
  }
}

static void evaluate_factor(const mori_lanes *w, size_t k, const double *states) {
  const mori_factor *f = &w->sde->factors[k];
  const double *x = states + f->variable * w->stride;
  double *out = w->factors + k * w->stride;
  if (f->kind == MORI_POINTS) {
    interpolate(f, w->replicas, x, out);
  } else if (f->kind == MORI_FUNCTION) {
    for (size_t r = 0; w->tables && r < w->replicas; r++) {
      out[r] = mori_table_value(&w->tables[k], x[r]);
    }
  } else {
    EACH_VECTOR(w) {
      const mori_vec u = mori_load(x + lane) - f->origin;
      mori_store(out + lane, f->kind == MORI_POWER  ? power(u, (int)f->parameter)
                             : f->kind == MORI_SINE ? mori_vsin(f->parameter * u)
                                                    : mori_vcos(f->parameter * u));
    }
  }
}

static void evaluate(mori_lanes *lanes, const double *x, double *outputs) {
  const mori_lanes copy = *lanes, *w = &copy;
  const mori_sde *sde = w->sde;
  for (size_t k = 0; k < sde->factor_count; k++) {
    evaluate_factor(w, k, x);
  }
  for (size_t output = 0; output < mori_output_count(sde); output++) {
    EACH_VECTOR(w) { *at(w, outputs, output, lane) = mori_splat(0); }
  }
  for (const mori_term *term = sde->terms; term < sde->terms + sde->term_count; term++) {
    EACH_VECTOR(w) {
      mori_vec product = term->coefficient * *at(w, w->live, 0, lane);
      for (size_t k = 0; k < term->count; k++) {
        product *= *at(w, w->factors, term->factors[k], lane);
      }
      *at(w, outputs, term->output, lane) += product;
    }
  }
}

/* Row i of the Cholesky factor, in place. What would make the matrix indefinite is cut off, and its
 * size is returned. */
MORI_INLINE mori_vec factorise_row(const mori_lanes *w, size_t i, size_t lane) {
  const size_t n = w->sde->variables, row = mori_diffusion_output(n, i, 0);
  const mori_vec zero = {0}, element = *at(w, w->root, row + i, lane);
  mori_vec pivot = mori_vmax(zero, element), cut = pivot - element;
  for (size_t j = 0; w->coupled && j < i; j++) {
    const size_t above = mori_diffusion_output(n, j, 0);
    mori_vec sum = *at(w, w->root, row + j, lane);
    for (size_t k = 0; k < j; k++) {
      sum -= *at(w, w->root, row + k, lane) * *at(w, w->root, above + k, lane);
    }
    const mori_vec diagonal = *at(w, w->root, above + j, lane);
    cut += mori_select(diagonal > 0, zero, mori_vabs(sum));
    sum = mori_select(diagonal > 0, sum / diagonal, zero);
    const mori_vec room = mori_vsqrt(mori_vmax(zero, pivot));
    cut += mori_vmax(sum * sum - pivot, zero);
    sum = mori_vmax(-room, mori_vmin(room, sum));
    *at(w, w->root, row + j, lane) = sum;
    pivot -= sum * sum;
  }
  *at(w, w->root, row + i, lane) =
      mori_vsqrt(mori_select(pivot <= SINGULAR * mori_vabs(element), zero, pivot));
  return cut;
}

static bool factorise(mori_lanes *w) {
  bool semidefinite = true;
  for (size_t i = 0; i < w->sde->variables; i++) {
    const double element = w->root[mori_diffusion_output(w->sde->variables, i, i) * w->stride];
    EACH_VECTOR(w) { semidefinite &= factorise_row(w, i, lane)[0] <= ROUNDING * element; }
  }
  return semidefinite;
}

MORI_INLINE mori_vec kick(const mori_lanes *w, size_t i, size_t lane, const double *normals) {
  const size_t row = mori_diffusion_output(w->sde->variables, i, 0);
  mori_vec sum = {0};
  for (size_t j = w->coupled ? 0 : i; j <= i; j++) {
    sum += *at(w, w->root, row + j, lane) * mori_load(normals + j * w->replicas + lane);
  }
  return sum;
}

static void confine(const mori_lanes *w, double *states, size_t i) {
  if (!w->sde->domains) {
    return;
  }
  const mori_domain d = w->sde->domains[i];
  double *x = states + i * w->stride;
  if (d.period > 0) {
    const double turns = 1 / d.period;
    for (size_t r = 0; r < w->replicas; r++) {
      x[r] -= d.period * rint((x[r] - d.low) * turns - 0.5);
    }
    return;
  }
  EACH_VECTOR(w) {
    mori_vec v = mori_load(x + lane);
    v = mori_select(v < d.low, 2 * d.low - v, v);
    v = mori_select(v > d.high, 2 * d.high - v, v);
    mori_store(x + lane, mori_select(v < d.low, mori_splat(d.low), v));
  }
}

/* A reflection turns the drift round with the kick, and can pass the other wall. Both are errors.
 */
static void watch_walls(const mori_lanes *w, size_t i, double h) {
  const mori_domain *d = w->sde->domains ? &w->sde->domains[i] : nullptr;
  if (!d || d->period > 0) {
    return;
  }
  const double narrowness = 1 / (d->high - d->low);
  const size_t diagonal = mori_diffusion_output(w->sde->variables, i, i);
  EACH_VECTOR(w) {
    const mori_vec x = *at(w, w->middle, i, lane), beyond = mori_vmax(d->low - x, x - d->high);
    const mori_vec slip = h * mori_vabs(*at(w, w->outputs, i, lane)) + beyond * beyond * narrowness;
    const mori_mask kicked_out = (beyond > 0) & (*at(w, w->root, diagonal, lane) > 0);
    WATCH(w, i, drift_change, lane) += mori_select(kicked_out, beyond * slip, mori_splat(0));
  }
}

static void first_half(mori_lanes *lanes, double h, const double *normals) {
  const mori_lanes copy = *lanes, *w = &copy;
  const size_t n = w->sde->variables;
  for (size_t i = 0; i < n; i++) {
    const size_t row = mori_diffusion_output(n, i, 0);
    EACH_VECTOR(w) {
      for (size_t j = w->coupled ? 0 : i; j <= i; j++) {
        *at(w, w->root, row + j, lane) = h * *at(w, w->outputs, row + j, lane);
      }
      WATCH(w, i, noise, lane) += mori_vabs(*at(w, w->root, row + i, lane));
      WATCH(w, i, negative, lane) += factorise_row(w, i, lane);
      const mori_vec move = h / 2 * *at(w, w->outputs, i, lane) + kick(w, i, lane, normals);
      WATCH(w, i, motion, lane) += move * move;
      *at(w, w->middle, i, lane) = *at(w, w->x, i, lane) + move;
    }
    watch_walls(w, i, h);
    confine(w, w->middle, i);
  }
}

static void second_half(mori_lanes *lanes, double h, const double *normals) {
  const mori_lanes copy = *lanes, *w = &copy;
  const size_t n = w->sde->variables;
  for (size_t i = 0; i < n; i++) {
    const size_t row = mori_diffusion_output(n, i, 0);
    EACH_VECTOR(w) {
      for (size_t j = w->coupled ? 0 : i; j <= i; j++) {
        *at(w, w->root, row + j, lane) =
            h * (2 * *at(w, w->later, row + j, lane) - *at(w, w->outputs, row + j, lane));
      }
      factorise_row(w, i, lane);
      const mori_vec d = *at(w, w->outputs, row + i, lane), f = *at(w, w->later, i, lane);
      const mori_vec d_change = *at(w, w->later, row + i, lane) - d;
      const mori_vec f_change = h * (f - *at(w, w->outputs, i, lane));
      const mori_vec middle = *at(w, w->middle, i, lane);
      *at(w, w->x, i, lane) = middle + (h * f + f_change) / 2 + kick(w, i, lane, normals);
      WATCH(w, i, drift_change, lane) += f_change * f_change;
      WATCH(w, i, diffusion_change, lane) += d_change * d_change;
      WATCH(w, i, diffusion, lane) += d * d;
      WATCH(w, i, min, lane) = mori_vmin(middle, WATCH(w, i, min, lane));
      WATCH(w, i, max, lane) = mori_vmax(middle, WATCH(w, i, max, lane));
    }
    confine(w, w->x, i);
  }
}

static void affine(mori_lanes *w, const double *map, const double *normals) {
  const size_t n = w->sde->variables;
  for (size_t i = 0; i < n; i++) {
    const double *row = map + i * (n + 1);
    EACH_VECTOR(w) {
      mori_vec sum = row[n] + kick(w, i, lane, normals);
      for (size_t j = 0; j < n; j++) {
        sum += row[j] * *at(w, w->x, j, lane);
      }
      *at(w, w->middle, i, lane) = sum;
    }
    confine(w, w->middle, i);
  }
  double *earlier = w->x;
  w->x = w->middle;
  w->middle = earlier;
}

MORI_SIMD_DEFINE(mori_stepper_kernels) = {.evaluate = evaluate,
                                          .first_half = first_half,
                                          .second_half = second_half,
                                          .factorise = factorise,
                                          .affine = affine};
