/* Linear algebra on dense real or complex matrices, stored row by row.
 *
 * The matrices of one call have one type. Inputs are finite, and those not const are destroyed. */
#ifndef MORI_CORE_MATRIX_H
#define MORI_CORE_MATRIX_H

#include "core/linalg.h"
#include "mori/array.h"

typedef struct mori_matrix {
  void *data;
  bool is_complex;
  lapack_int rows, columns;
} mori_matrix;

/* c = a b. An operand that is `transposed` is stored column by column. */
mori_status mori_matrix_multiply(mori_context *ctx, mori_matrix a, bool a_transposed, mori_matrix b,
                                 bool b_transposed, mori_matrix c);

/* b = a^-1 b. Fails if a is singular to working precision once its rows and columns are scaled. */
mori_status mori_matrix_solve(mori_context *ctx, mori_matrix a, mori_matrix b);

/* The x of least norm among those that minimise |a x - b|, in the first rows of b, which has
 * max(rows, columns) of them. Singular values below cutoff times the largest count as zero. */
mori_status mori_matrix_least_squares(mori_context *ctx, mori_matrix a, mori_matrix b,
                                      double cutoff, lapack_int *rank);

mori_status mori_matrix_determinant(mori_context *ctx, mori_matrix a, mori_complex *determinant);

/* Replaces a Hermitian positive definite a by the lower triangular L of a = L L^H. */
mori_status mori_matrix_cholesky(mori_context *ctx, mori_matrix a);

/* a = q r and a = u diag(values) vh, with the inner extent min(rows, columns). */
mori_status mori_matrix_qr(mori_context *ctx, mori_matrix a, mori_matrix q, mori_matrix r);
mori_status mori_matrix_svd(mori_context *ctx, mori_matrix a, mori_matrix u, double *values,
                            mori_matrix vh);

/* The rising eigenvalues of a Hermitian a, which is replaced by its eigenvectors, as columns. */
mori_status mori_matrix_eigh(mori_context *ctx, mori_matrix a, double *values);

/* The eigenvalues of any square a, and its right eigenvectors as columns. */
mori_status mori_matrix_eig(mori_context *ctx, mori_matrix a, mori_complex *values,
                            mori_complex *vectors);

#endif
