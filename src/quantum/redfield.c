/* Elements of rho that no chain of close frequencies links evolve apart, so each such cluster has
 * its own small generator. Its exponential is squared again and again, which reaches any time in a
 * number of products that grows only as its logarithm.
 *
 * A Hermitian rho is held as the real matrix Re rho + Im rho, so a cluster has both signs of its
 * frequencies. */
#include "quantum/redfield.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/linalg.h"
#include "core/memory.h"

enum { MAX_POWERS = 50 };

typedef struct element {
  double frequency;
  size_t row, column;
} element;

typedef struct cluster {
  const element *elements;
  int size, powers;
  double step;
  double *generator;
  double *exponentials; /* of the generator times step 2^k, for k < powers */
  double *state, *term, *product;
} cluster;

static const mori_complex ONE = 1, ZERO = 0;

static int by_frequency(const void *a, const void *b) {
  const double x = fabs(((const element *)a)->frequency), y = fabs(((const element *)b)->frequency);
  return (x > y) - (x < y);
}

/* What element `from` adds to the rate of change of element `to`. `losses` holds each B A. */
static mori_complex coupling(const mori_redfield *equation, const mori_complex *losses, element to,
                             element from) {
  const size_t n = equation->n, a = to.row, b = to.column, c = from.row, d = from.column;
  mori_complex sum = a == c && b == d ? -I * to.frequency : 0;
  for (size_t k = 0; k < equation->count; k++) {
    const mori_complex *A = equation->channels[k].A, *B = equation->channels[k].B;
    const mori_complex *loss = losses + k * n * n;
    if (fabs(to.frequency - from.frequency) <= equation->channels[k].cutoff) {
      sum += A[a * n + c] * B[d * n + b] + conj(B[c * n + a] * A[b * n + d]);
      sum -= (b == d ? loss[a * n + c] : 0) + (a == c ? conj(loss[b * n + d]) : 0);
    }
  }
  return sum;
}

static void multiply(const cluster *c, const double *matrix, double scale, double *vector) {
  cblas_dgemv(CblasRowMajor, CblasNoTrans, c->size, c->size, scale, matrix, c->size, vector, 1, 0,
              c->product, 1);
  cblas_dcopy(c->size, c->product, 1, vector, 1);
}

/* The step divides the first interval, so that evenly spaced times cost one product each. */
static mori_status exponentiate(mori_pool *pool, cluster *c, size_t count, const double *times) {
  const size_t entries = (size_t)c->size * (size_t)c->size;
  const double norm =
      LAPACKE_dlange_work(LAPACK_COL_MAJOR, '1', c->size, c->size, c->generator, c->size, nullptr);
  double longest = 0;
  for (size_t k = 1; k < count; k++) {
    longest = fmax(longest, times[k] - times[k - 1]);
  }
  const double first = times[1] - times[0], reach = fmin(4 / norm, longest);
  c->step = first > 0 ? ldexp(first, (int)floor(log2(reach / first))) : reach;
  if (!(norm * longest < 1e14)) {
    return mori_fail(pool->ctx, MORI_INVALID,
                     "a step of %g in times is over 1e14 periods of the frequency %g. Check the "
                     "units.",
                     longest, norm);
  }
  c->powers = (int)fmin(floor(log2(longest / c->step + 0.5)) + 1, MAX_POWERS);
  MORI_TRY(mori_memory_check(pool->ctx, 8.0 * (double)entries * (c->powers + 8), "this equation"));
  c->exponentials = mori_take_raw(pool, entries * (size_t)c->powers, sizeof(double));
  if (pool->failed) {
    return MORI_NO_MEMORY;
  }
  for (size_t k = 0; k < entries; k++) {
    c->exponentials[k] = c->step * c->generator[k];
  }
  MORI_TRY(mori_expm(pool->ctx, (size_t)c->size, c->exponentials, c->exponentials));
  mori_threads_for(pool->ctx, 2.0 * (double)entries * c->size);
  for (int k = 1; k < c->powers; k++) {
    double *root = c->exponentials + (size_t)(k - 1) * entries;
    MORI_TRY(mori_poll(pool->ctx));
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, c->size, c->size, c->size, 1, root,
                c->size, root, c->size, 0, root + entries, c->size);
  }
  return MORI_OK;
}

/* Whole steps by their binary digits, and what is left by Taylor's series. */
static void advance(const cluster *c, double from, double to) {
  const double steps = round((to - from) / c->step), rest = to - from - steps * c->step;
  const size_t entries = (size_t)c->size * (size_t)c->size;
  for (int k = 0; k < c->powers; k++) {
    if ((uint64_t)steps >> k & 1) {
      multiply(c, c->exponentials + (size_t)k * entries, 1, c->state);
    }
  }
  if (fabs(rest) <= 1e-15 * fabs(to)) {
    return;
  }
  cblas_dcopy(c->size, c->state, 1, c->term, 1);
  for (int order = 1; order < 30 && cblas_dasum(c->size, c->term, 1) > 1e-16; order++) {
    multiply(c, c->generator, rest / order, c->term);
    cblas_daxpy(c->size, 1, c->term, 1, c->state, 1);
  }
}

static mori_status evolve(mori_context *ctx, const mori_redfield *equation,
                          const mori_complex *losses, cluster c, size_t count, const double *times,
                          mori_complex *rho) {
  MORI_POOL(pool, ctx);
  const size_t n = equation->n, size = (size_t)c.size;
  MORI_TRY(mori_memory_check(ctx, 80.0 * (double)size * (double)size, "this equation"));
  c.generator = mori_take_raw(&pool, size * size, sizeof(double));
  c.state = mori_take(&pool, size, sizeof(double));
  c.term = mori_take(&pool, size, sizeof(double));
  c.product = mori_take(&pool, size, sizeof(double));
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  for (size_t i = 0; i < size; i++) {
    MORI_TRY(mori_poll(ctx));
    const element to = c.elements[i];
    c.state[i] = creal(rho[to.row * n + to.column]) + cimag(rho[to.row * n + to.column]);
    for (size_t j = 0; j < size; j++) {
      const element from = c.elements[j], mirror = {-from.frequency, from.column, from.row};
      c.generator[i * size + j] = creal(coupling(equation, losses, to, from)) +
                                  cimag(coupling(equation, losses, to, mirror));
    }
  }
  MORI_TRY(exponentiate(&pool, &c, count, times));
  mori_threads_for(ctx, 2.0 * (double)size * (double)size);
  for (size_t k = 1; k < count; k++) {
    MORI_TRY(mori_poll(ctx));
    advance(&c, times[k - 1], times[k]);
    for (size_t i = 0; i < size; i++) {
      const size_t row = c.elements[i].row, column = c.elements[i].column;
      rho[(k * n + row) * n + column] += c.state[i] * (0.5 + 0.5 * I);
      rho[(k * n + column) * n + row] += c.state[i] * (0.5 - 0.5 * I);
    }
  }
  return MORI_OK;
}

mori_status mori_redfield_propagate(mori_context *ctx, const mori_redfield *equation, size_t count,
                                    const double *times, mori_complex *rho) {
  MORI_POOL(pool, ctx);
  const size_t n = equation->n, entries = n * n;
  element *elements = mori_take(&pool, entries, sizeof *elements);
  mori_complex *losses = mori_take(&pool, entries * equation->count + 1, sizeof *losses);
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  double cutoff = 0;
  mori_threads_for(ctx, 8.0 * (double)entries * (double)n);
  for (size_t k = 0; k < equation->count; k++) {
    const mori_channel *channel = &equation->channels[k];
    cblas_zgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)n, (int)n, (int)n, &ONE, channel->B,
                (int)n, channel->A, (int)n, &ZERO, losses + k * entries, (int)n);
    cutoff = fmax(cutoff, channel->cutoff);
  }
  for (size_t k = 0; k < entries; k++) {
    elements[k] = (element){equation->energies[k / n] - equation->energies[k % n], k / n, k % n};
  }
  memset(rho + entries, 0, (count - 1) * entries * sizeof *rho);
  qsort(elements, entries, sizeof *elements, by_frequency);
  for (size_t start = 0, end = 1; count > 1 && start < entries; start = end++) {
    while (end < entries &&
           fabs(elements[end].frequency) - fabs(elements[end - 1].frequency) <= cutoff) {
      end++;
    }
    const cluster c = {.elements = elements + start, .size = (int)(end - start)};
    MORI_TRY(evolve(ctx, equation, losses, c, count, times, rho));
  }
  return MORI_OK;
}
