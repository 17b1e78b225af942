#include "chain/transfer.h"

#include <string.h>

constexpr int CELLS = MORI_TRANSFER_CELLS;
/* The grid leaves out this share of an unbound site's density on each side. */
constexpr double TAIL = 1e-6;
/* The end of a chain is taken to be no further away than this many sites. */
constexpr size_t FURTHEST = 4096;
/* No weight is smaller, as a share of the largest, so that a product of a few cannot underflow. */
constexpr double LEAST = 1e-60;

typedef double row[CELLS];

static void rescale(size_t n, double *weights) {
  double most = 0;
  for (size_t i = 0; i < n; i++) {
    most = weights[i] > most ? weights[i] : most;
  }
  for (size_t i = 0; i < n; i++) {
    weights[i] = fmax(weights[i] / most, LEAST);
  }
}

/* exp(-beta V) at evenly spaced points. Where V is not known, the weight is the least. */
static void weigh(const mori_context *ctx, const mori_term *term, double beta, double first,
                  double spacing, size_t n, double *weights) {
  double least = INFINITY;
  for (size_t i = 0; i < n; i++) {
    weights[i] = first + (double)i * spacing;
  }
  mori_chain_kernels_of(ctx)->values(term, n, weights, weights);
  for (size_t i = 0; i < n; i++) {
    least = fmin(least, beta * weights[i]);
  }
  for (size_t i = 0; i < n; i++) {
    weights[i] = fmax(exp(least - beta * weights[i]), LEAST);
  }
}

/* before[from] = the sum over `to` of after[to] step[to][from]. */
static void carry_back(const row *step, const double *restrict after, double *restrict before) {
  memset(before, 0, sizeof(row));
  for (int to = 0; to < CELLS; to++) {
#pragma omp simd
    for (int from = 0; from < CELLS; from++) {
      before[from] += after[to] * step[to][from];
    }
  }
}

/* matrix = matrix factor, up to a scale. They may be the same. */
static void multiply(row *matrix, const row *factor) {
  row product[CELLS];
  for (int i = 0; i < CELLS; i++) {
    carry_back(factor, matrix[i], product[i]);
  }
  rescale((size_t)CELLS * CELLS, (double *)product);
  memcpy(matrix, product, sizeof product);
}

/* On a ring a site's weight is the diagonal of step^links. */
static void weigh_ring(mori_transfer *t) {
  const size_t links = t->lattice->links;
  row power[CELLS];
  memcpy(power, t->step, sizeof power);
  for (int bit = 62 - __builtin_clzll(links); bit >= 0; bit--) {
    multiply(power, power);
    if (links >> bit & 1) {
      multiply(power, t->step);
    }
  }
  for (int i = 0; i < CELLS; i++) {
    t->first[i] = power[i][i];
  }
}

static double quantile(const mori_density *density, double share) {
  int cell = 0;
  while (density->below[cell + 1] < share) {
    cell++;
  }
  return density->low + density->width * (cell + 0.5);
}

bool mori_transfer_prepare(const mori_context *ctx, const mori_lattice *lattice, double beta,
                           const mori_density *site, const mori_density *bond, mori_transfer *t) {
  t->lattice = lattice;
  t->low = quantile(site, TAIL);
  t->width = (quantile(site, 1 - TAIL) - t->low) / CELLS;
  if (bond->variance < t->width * t->width) {
    return false;
  }
  const mori_term *spring = &lattice->terms[MORI_BOND];
  const double centre = t->low + t->width / 2;
  double own[CELLS], stretched[2 * CELLS - 1];
  weigh(ctx, &lattice->terms[MORI_ONSITE], beta, centre, t->width, CELLS, own);
  weigh(ctx, spring, beta, (1 - CELLS) * t->width, t->width, 2 * CELLS - 1, stretched);
  weigh(ctx, spring, beta, centre, t->width, CELLS, t->first);
  weigh(ctx, spring, beta, -centre, -t->width, CELLS, t->last);
  const bool walls = lattice->chain->ends == MORI_ENDS_FIXED;
  for (int to = 0; to < CELLS; to++) {
    for (int from = 0; from < CELLS; from++) {
      t->step[to][from] = own[to] * stretched[CELLS - 1 + to - from];
    }
    t->first[to] = own[to] * (walls ? t->first[to] : 1);
    t->last[to] = walls ? t->last[to] : 1;
  }
  if (lattice->chain->ends == MORI_ENDS_PERIODIC) {
    weigh_ring(t);
  }
  return true;
}

static size_t reach(const mori_transfer *t) {
  return t->lattice->links < FURTHEST ? t->lattice->links : FURTHEST;
}

size_t mori_transfer_spare(const mori_transfer *t) { return reach(t) * CELLS; }

/* A cell, with the odds weights[cell * stride] ahead[cell]. */
static int pick(mori_draws *draws, const double *weights, size_t stride, const double *ahead) {
  double below[CELLS], sum = 0;
  for (int cell = 0; cell < CELLS; cell++) {
    below[cell] = sum += weights[cell * stride] * ahead[cell];
  }
  const double level = sum * mori_draw(draws);
  int cell = 0;
  while (cell + 1 < CELLS && below[cell] < level) {
    cell++;
  }
  return cell;
}

void mori_transfer_draw(const mori_transfer *t, mori_draws *draws, double *q, double *spare) {
  const size_t links = t->lattice->links, known = reach(t);
  const bool ring = t->lattice->chain->ends == MORI_ENDS_PERIODIC;
  /* ahead[n] weighs a site's cells by the n sites that follow it. */
  row *ahead = (row *)spare;
  int cell = ring ? pick(draws, t->first, 1, t->last) : 0;
  memcpy(ahead[0], ring ? t->step[cell] : t->last, sizeof(row));
  rescale(CELLS, ahead[0]);
  for (size_t n = 1; n < known; n++) {
    carry_back(t->step, ahead[n - 1], ahead[n]);
    rescale(CELLS, ahead[n]);
  }
  for (size_t i = 0; i < links; i++) {
    const double *rest = ahead[links - i < known ? links - i - 1 : known - 1];
    if (i > 0) {
      cell = pick(draws, &t->step[0][cell], CELLS, rest);
    } else if (!ring) {
      cell = pick(draws, t->first, 1, rest);
    }
    q[i] = t->low + t->width * (cell + mori_draw(draws));
  }
}
