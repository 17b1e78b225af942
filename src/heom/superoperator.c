#include "heom/superoperator.h"

#include <complex.h>

/* One row as it is added up: dense values, and the list of those that have been touched. */
typedef struct row_sum {
  size_t levels, count;
  double *values;
  bool *touched;
  uint32_t *columns;
} row_sum;

static void add_entry(row_sum *row, size_t column, double value) {
  if (!row->touched[column]) {
    row->touched[column] = true;
    row->columns[row->count++] = (uint32_t)column;
  }
  row->values[column] += value;
}

/* z rho[k][l] adds Re z X[k][l] + Im z X[l][k] to the element of X. */
static void add_term(row_sum *row, const mori_term *term, size_t i, size_t j) {
  const size_t n = row->levels;
  for (size_t k = term->left ? 0 : i; k < (term->left ? n : i + 1); k++) {
    const mori_complex left = term->left ? term->factor * term->left[i * n + k] : term->factor;
    for (size_t l = term->right ? 0 : j; left != 0 && l < (term->right ? n : j + 1); l++) {
      const mori_complex z = term->right ? left * term->right[l * n + j] : left;
      if (z != 0) {
        add_entry(row, k * n + l, creal(z));
        add_entry(row, l * n + k, cimag(z));
      }
    }
  }
}

/* Counts the row's entries into the matrix, stores them if it has room, and clears the row. */
static void flush(row_sum *row, uint32_t part, size_t stride, mori_sparse *matrix) {
  for (size_t i = 0; i < row->count; i++) {
    const uint32_t column = row->columns[i];
    if (row->values[column] != 0 && matrix->value) {
      matrix->offset[matrix->count] = (uint32_t)(column * stride);
      matrix->part[matrix->count] = part;
      matrix->value[matrix->count] = row->values[column];
    }
    matrix->count += row->values[column] != 0;
    row->values[column] = 0;
    row->touched[column] = false;
  }
  row->count = 0;
}

static mori_status sweep(mori_context *ctx, row_sum *row, const mori_term *terms, size_t term_count,
                         size_t stride, mori_sparse *matrix) {
  matrix->count = 0;
  for (size_t r = 0; r < matrix->rows; r++) {
    for (size_t t = 0; t < term_count; t++) {
      add_term(row, &terms[t], r / row->levels, r % row->levels);
      if (t + 1 == term_count || terms[t + 1].part != terms[t].part) {
        flush(row, terms[t].part, stride, matrix);
      }
    }
    if (matrix->count > INT32_MAX / 8) {
      return mori_fail(ctx, MORI_NO_MEMORY,
                       "the operators of these %zu levels are too dense: their action on rho has "
                       "over %d terms. Keep fewer levels, or use a basis in which they are sparse",
                       row->levels, INT32_MAX / 8);
    }
    matrix->first[r + 1] = (uint32_t)matrix->count;
    MORI_TRY(mori_poll(ctx));
  }
  return MORI_OK;
}

mori_status mori_superoperator(mori_pool *pool, size_t levels, const mori_term *terms,
                               size_t term_count, size_t stride, mori_sparse *matrix) {
  MORI_POOL(work, pool->ctx);
  const size_t rows = levels * levels;
  row_sum row = {.levels = levels,
                 .values = mori_take(&work, rows, sizeof *row.values),
                 .touched = mori_take(&work, rows, sizeof *row.touched),
                 .columns = mori_take(&work, rows, sizeof *row.columns)};
  *matrix = (mori_sparse){.rows = rows, .first = mori_take(pool, rows + 1, sizeof *matrix->first)};
  if (work.failed || pool->failed) {
    return MORI_NO_MEMORY;
  }
  MORI_TRY(sweep(pool->ctx, &row, terms, term_count, stride, matrix));
  matrix->offset = mori_take_raw(pool, matrix->count, sizeof *matrix->offset);
  matrix->part = mori_take_raw(pool, matrix->count, sizeof *matrix->part);
  matrix->value = mori_take_raw(pool, matrix->count, sizeof *matrix->value);
  if (pool->failed) {
    return MORI_NO_MEMORY;
  }
  return sweep(pool->ctx, &row, terms, term_count, stride, matrix);
}
