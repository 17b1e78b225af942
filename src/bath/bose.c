#include "bath/bose.h"

#include <math.h>

#include "bath/legendre.h"
#include "core/linalg.h"

enum { MAX_MATSUBARA = 5000, MAX_PADE = 500 };

static const char *const UNSOLVED = "the poles of the Bose function could not be found";

/* The [N-1/N] approximant is a continued fraction. Its poles and residues come from the Jacobi
 * matrix in 1 / rate^2, as the nodes and weights of a Gauss rule do. */
static mori_status pade(mori_pool *pool, mori_bose *bose) {
  const size_t n = bose->count;
  double *diagonal = mori_take(pool, n, sizeof *diagonal);
  double *beside = mori_take(pool, n, sizeof *beside);
  double *vectors = mori_take(pool, n * n, sizeof *vectors);
  if (pool->failed) {
    return MORI_NO_MEMORY;
  }
  for (size_t k = 0; k < n; k++) {
    const double b = 4 * (double)k + 3;
    diagonal[k] = 1 / (b * (b + 2)) + (k > 0 ? 1 / (b * (b - 2)) : 0);
    beside[k] = 1 / ((b + 2) * sqrt(b * (b + 4)));
  }
  const lapack_int size = (lapack_int)n;
  MORI_TRY(mori_lapack(pool->ctx,
                       LAPACKE_dpteqr(LAPACK_COL_MAJOR, 'I', size, diagonal, beside, vectors, size),
                       UNSOLVED));
  for (size_t j = 0; j < n; j++) {
    bose->rates[j] = 1 / (M_PI * sqrt(diagonal[j]));
    bose->weights[j] = vectors[j * n] * vectors[j * n] / (6 * diagonal[j]);
  }
  return MORI_OK;
}

enum { EXACT = 32, TERMS = EXACT + 1 + 2 * MORI_NODES, MAX_RANK = MORI_MAX_BALANCED + 10 };

/* The function sum_k exp(-k t) / k as TERMS decays: the first as they are, and the others as an
 * integral over log k, with Euler and Maclaurin's correction where the two meet. */
static void compress_matsubara(double *rate, double *amplitude) {
  static const double log_edges[] = {0, 5, 20};
  for (int k = 0; k <= EXACT; k++) {
    rate[k] = k + 1;
    amplitude[k] = (k < EXACT - 1 ? 1 : k < EXACT ? 23.0 / 24 : 1.0 / 24) / rate[k];
  }
  for (int k = 0; k < 2 * MORI_NODES; k++) {
    const double *edge = log_edges + k / MORI_NODES;
    rate[EXACT + 1 + k] = (EXACT + 0.5) * exp(mori_gauss_node(edge[0], edge[1], k % MORI_NODES));
    amplitude[EXACT + 1 + k] = mori_gauss_weights[k % MORI_NODES] * (edge[1] - edge[0]) / 2;
  }
}

/* Pivoted Cholesky factor of the Gramian b_i b_j / (rate_i + rate_j), whose every Schur complement
 * has that same form. */
static void factor_gramian(const double *rate, const double *input, int rank,
                           double factor[][TERMS]) {
  double b[TERMS];
  cblas_dcopy(TERMS, input, 1, b, 1);
  for (int column = 0; column < rank; column++) {
    int pivot = 0;
    for (int k = 0; k < TERMS; k++) {
      pivot = b[k] * b[k] * rate[pivot] > b[pivot] * b[pivot] * rate[k] ? k : pivot;
    }
    const double scale = sqrt(2 * rate[pivot]);
    for (int k = 0; k < TERMS; k++) {
      const double share = b[k] / (rate[k] + rate[pivot]);
      factor[column][k] = scale * share;
      b[k] = share * (rate[k] - rate[pivot]);
    }
  }
}

/* Balanced residualisation: the inverse rates are projected on the Gramian's leading eigenvectors.
 */
static mori_status balanced(mori_context *ctx, mori_bose *bose) {
  const int n = (int)bose->count, rank = n + MAX_RANK - MORI_MAX_BALANCED;
  double rate[TERMS], input[TERMS], basis[MAX_RANK][TERMS], singular[MAX_RANK], work[MAX_RANK];
  compress_matsubara(rate, input);
  for (int k = 0; k < TERMS; k++) {
    input[k] = sqrt(input[k]);
  }
  factor_gramian(rate, input, rank, basis);
  MORI_TRY(mori_lapack(ctx,
                       LAPACKE_dgesvd(LAPACK_COL_MAJOR, 'O', 'N', TERMS, rank, basis[0], TERMS,
                                      singular, nullptr, 1, nullptr, 1, work),
                       UNSOLVED));
  double reduced[MORI_MAX_BALANCED][MORI_MAX_BALANCED] = {0}, output[MORI_MAX_BALANCED] = {0};
  for (int i = 0; i < n; i++) {
    for (int k = 0; k < TERMS; k++) {
      const double slowed = basis[i][k] / rate[k];
      output[i] += slowed * input[k];
      for (int j = 0; j <= i; j++) {
        reduced[i][j] += slowed * basis[j][k];
      }
    }
  }
  double times[MORI_MAX_BALANCED];
  MORI_TRY(mori_lapack(
      ctx, LAPACKE_dsyev(LAPACK_COL_MAJOR, 'V', 'U', n, reduced[0], MORI_MAX_BALANCED, times),
      UNSOLVED));
  for (int j = 0; j < n; j++) {
    const double mode = cblas_ddot(n, reduced[n - 1 - j], 1, output, 1);
    bose->rates[j] = 1 / times[n - 1 - j];
    bose->weights[j] = mode * mode * pow(bose->rates[j], 3);
  }
  return MORI_OK;
}

mori_status mori_bose_make(mori_pool *pool, mori_series_method method, size_t count,
                           mori_bose *bose) {
  const size_t most = method == MORI_MATSUBARA ? MAX_MATSUBARA
                      : method == MORI_PADE    ? MAX_PADE
                                               : MORI_MAX_BALANCED;
  if (count > most) {
    return mori_fail(pool->ctx, MORI_INVALID, "terms = %zu; this method has at most %zu.", count,
                     most);
  }
  *bose = (mori_bose){.method = method, .count = count, .rest = M_PI * M_PI / 6};
  bose->rates = mori_take(pool, count + 1, sizeof *bose->rates);
  bose->weights = mori_take(pool, count + 1, sizeof *bose->weights);
  if (pool->failed) {
    return MORI_NO_MEMORY;
  }
  for (size_t j = 0; j < count; j++) {
    bose->rates[j] = (double)j + 1;
    bose->weights[j] = 1;
  }
  if (count > 0 && method != MORI_MATSUBARA) {
    mori_threads_for(pool->ctx, 0);
    MORI_TRY(method == MORI_PADE ? pade(pool, bose) : balanced(pool->ctx, bose));
  }
  for (size_t j = 0; j < count; j++) {
    bose->rest -= bose->weights[j] / (bose->rates[j] * bose->rates[j]);
  }
  return MORI_OK;
}
