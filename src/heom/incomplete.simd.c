/* The arithmetic of the incomplete factorisation. That of two levels is unrolled. */
#include "heom/incomplete.h"
#include "heom/lanes.h"

typedef double quartet __attribute__((vector_size(4 * sizeof(double)), aligned(8), may_alias));

/* y -= block x */
MORI_INLINE void subtract(size_t m, const double *restrict block, const double *restrict x,
                          double *restrict y) {
  if (m == 4) {
    const quartet *columns = (const quartet *)block;
    *(quartet *)y -=
        (columns[0] * x[0] + columns[1] * x[1]) + (columns[2] * x[2] + columns[3] * x[3]);
    return;
  }
  for (size_t c = 0; c < m; c++) {
#pragma omp simd
    for (size_t r = 0; r < m; r++) {
      y[r] -= block[c * m + r] * x[c];
    }
  }
}

/* product -= left right */
MORI_INLINE void subtract_product(size_t m, const double *left, const double *right,
                                  double *product) {
  for (size_t c = 0; c < m; c++) {
    subtract(m, left, right + c * m, product + c * m);
  }
}

MORI_INLINE void swap_columns(size_t m, double *block, size_t a, size_t b) {
  for (size_t r = 0; r < m; r++) {
    const double held = block[a * m + r];
    block[a * m + r] = block[b * m + r];
    block[b * m + r] = held;
  }
}

/* Replaces a block by minus its inverse, by Gauss and Jordan's elimination on columns. */
MORI_INLINE bool invert(size_t m, double *restrict block, double *restrict a) {
  memcpy(a, block, m * m * sizeof *a);
  memset(block, 0, m * m * sizeof *block);
  for (size_t k = 0; k < m; k++) {
    block[k * m + k] = -1;
  }
  for (size_t k = 0; k < m; k++) {
    size_t best = k;
    for (size_t c = k + 1; c < m; c++) {
      best = fabs(a[c * m + k]) > fabs(a[best * m + k]) ? c : best;
    }
    if (best != k) {
      swap_columns(m, a, k, best);
      swap_columns(m, block, k, best);
    }
    const double inverse = 1 / a[k * m + k];
    if (!isfinite(inverse)) {
      return false;
    }
    for (size_t c = 0; c < m; c++) {
      const double factor = c == k ? 0 : a[c * m + k] * inverse;
#pragma omp simd
      for (size_t r = 0; r < m; r++) {
        a[c * m + r] -= factor * a[k * m + r];
        block[c * m + r] -= factor * block[k * m + r];
      }
    }
#pragma omp simd
    for (size_t r = 0; r < m; r++) {
      a[k * m + r] *= inverse;
      block[k * m + r] *= inverse;
    }
  }
  return true;
}

MORI_INLINE bool eliminate_row(const mori_incomplete *f, size_t m, size_t row) {
  double *scratch = f->work + f->size * m;
  const size_t end = f->first[row + 1];
  for (size_t e = f->first[row]; e < f->own[row]; e++) {
    const size_t above = f->column[e];
    double *multiplier = f->blocks + e * m * m;
    memcpy(scratch, multiplier, m * m * sizeof *scratch);
    memset(multiplier, 0, m * m * sizeof *multiplier);
    subtract_product(m, scratch, f->blocks + f->own[above] * m * m, multiplier);
    for (size_t from = f->own[above] + 1, to = e + 1; from < f->first[above + 1]; from++) {
      while (to + 1 < end && f->column[to] > f->column[from]) {
        to++;
      }
      if (f->column[to] == f->column[from]) {
        subtract_product(m, multiplier, f->blocks + from * m * m, f->blocks + to * m * m);
      }
    }
  }
  return invert(m, f->blocks + f->own[row] * m * m, scratch);
}

/* sum = what the blocks from `first` to `end` leave of the operator `row` of the work vector. */
MORI_INLINE void reduce(const mori_incomplete *f, size_t m, size_t row, size_t first, size_t end,
                        double *restrict sum) {
  memcpy(sum, f->work + row * m, m * sizeof *sum);
  for (size_t e = first; e < end; e++) {
    subtract(m, f->blocks + e * m * m, f->work + f->column[e] * m, sum);
  }
}

MORI_INLINE void solve_rows(const mori_incomplete *f, size_t m, double *restrict sum) {
  for (size_t row = f->size; row-- > 0;) {
    reduce(f, m, row, f->first[row], f->own[row], sum);
    memcpy(f->work + row * m, sum, m * sizeof *sum);
  }
  for (size_t row = 0; row < f->size; row++) {
    reduce(f, m, row, f->own[row] + 1, f->first[row + 1], sum);
    memset(f->work + row * m, 0, m * sizeof *sum);
    subtract(m, f->blocks + f->own[row] * m * m, sum, f->work + row * m);
  }
}

static bool eliminate(const mori_incomplete *f, size_t row) {
  return f->elements == 4 ? eliminate_row(f, 4, row) : eliminate_row(f, f->elements, row);
}

static void solve(const mori_incomplete *f) {
  if (f->elements == 4) {
    solve_rows(f, 4, (double[4]){});
  } else {
    solve_rows(f, f->elements, f->work + f->size * f->elements);
  }
}

MORI_SIMD_DEFINE(mori_incomplete_kernels) = {.eliminate = eliminate, .solve = solve};
