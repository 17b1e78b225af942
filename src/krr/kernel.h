/* Points in a kernel's own coordinates, and matrices of its values. */
#ifndef MORI_KRR_KERNEL_H
#define MORI_KRR_KERNEL_H

#include "krr/panel.h"

/* Coordinates are measured from a point of the data, so that a large offset costs no digits. */
typedef struct mori_krr_space {
  mori_krr_kernel kernel;
  const double *origin;
} mori_krr_space;

/* Rows of a matrix: `count` of them, `stride` numbers apart, consecutive or named by `index`. */
typedef struct mori_krr_rows {
  const double *x;
  size_t count, stride;
  const size_t *index;
} mori_krr_rows;

mori_status mori_krr_check_kernel(mori_context *ctx, const mori_krr_kernel *kernel);

/* Fails, naming the element, unless the matrix is there and every element is below 1e100. */
mori_status mori_krr_check_values(mori_context *ctx, const char *name, size_t rows, size_t columns,
                                  const double *values);

/* Room for points. A periodic input takes two coordinates, a cosine and a sine. */
mori_panel mori_krr_take_points(mori_pool *pool, const mori_krr_space *space, size_t rows);

/* Makes `points` these rows. */
void mori_krr_embed(const mori_krr_space *space, mori_krr_rows rows, mori_panel *points);

/* k(x, x) for one of the points. */
double mori_krr_diagonal(const mori_krr_space *space, const mori_panel *points, size_t row);

/* out[i][j] = k(a_i, b_j), from tile `from` on, and zero in the columns that pad b. */
void mori_krr_fill(const mori_context *ctx, const mori_krr_space *space, const mori_panel *a,
                   const mori_panel *b, size_t from, mori_panel *out);

#endif
