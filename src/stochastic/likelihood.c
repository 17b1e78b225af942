/* Fisher scoring on the Gaussian quasi-likelihood of binned increments.
 *
 * The cost is the sum over increments d of w (log v + (d - m)^2 / v) / 2. Its minimum is a
 * consistent estimate whenever the mean m and variance v are right, Gaussian or not. */
#include <math.h>
#include <string.h>

#include "core/linalg.h"
#include "stochastic/kolmogorov.h"

constexpr int MOST_PARAMETERS = 256;
constexpr int MOST_ITERATIONS = 100;
constexpr int MOST_HALVINGS = 20;
/* Squared lengths of a step, in standard errors: one that ends the search, and one that may be left
 * untaken when the cost will fall no further. */
constexpr double CONVERGED = 1e-4;
constexpr double CLOSE_ENOUGH = 1.0;
/* The relative steps of the finite differences. */
constexpr double COEFFICIENT_STEP = 1e-6;
constexpr double NOISE_STEP = 1e-5;

/* A cell is one bin at one lag. */
typedef struct fit {
  mori_context *ctx;
  const mori_langevin_problem *problem;
  mori_kolmogorov solver;
  size_t cells, terms, count; /* count = terms + 1 parameters */
  mori_moment *total;         /* [cell], over all blocks */
  double *difference;         /* [parameter], the step of its finite difference */
  double least_variance;
  double *curves;          /* [2 node]: F, then D, at the parameters last costed */
  double *mean, *variance; /* [cell] */
  double *jacobian;        /* [parameter][2 cell], of m and v, scaled to unit variance a pair */
  double *weighted;        /* the same, times the weight and the number of pairs */
  double *residual;        /* [2 cell] */
  double *inverse;         /* of the information */
  double *gradient, *step, *trial;
} fit;

static double weight_of(const fit *f, size_t cell) {
  return f->problem->weights[cell / f->problem->from.bins];
}

/* The sum of (d - mean)^2. */
static double scatter(const mori_moment *sum, double mean) {
  return sum->second - 2 * mean * sum->first + sum->pairs * mean * mean;
}

static void add_blocks(const fit *f) {
  for (size_t block = 0; block < f->problem->blocks; block++) {
    const mori_moment *sums = f->problem->sums + block * f->cells;
    for (size_t cell = 0; cell < f->cells; cell++) {
      f->total[cell].pairs += sums[cell].pairs;
      f->total[cell].first += sums[cell].first;
      f->total[cell].second += sums[cell].second;
    }
  }
}

/* Sizes the finite differences by the mean square increment at the shortest lag. */
static void choose_differences(fit *f) {
  const mori_langevin_problem *p = f->problem;
  double pairs = 0;
  double square = 0;
  for (size_t bin = 0; bin < p->from.bins; bin++) {
    pairs += f->total[bin].pairs;
    square += f->total[bin].second;
  }
  square /= pairs;
  const int nodes = (int)p->from.bins + 1;
  for (size_t term = 0; term < f->terms; term++) {
    const double rms = cblas_dnrm2(nodes, p->basis + term * nodes, 1) / sqrt(nodes);
    const double typical = (term < p->drift_terms ? sqrt(square) : square) / p->from.lags[0];
    f->difference[term] = COEFFICIENT_STEP * typical / rms;
  }
  f->difference[f->terms] = NOISE_STEP * square;
  f->least_variance = 1e-12 * square;
}

static mori_status check_sizes(const fit *f) {
  if (f->problem->diffusion_terms == 0 || f->count > MOST_PARAMETERS || f->problem->blocks < 2 ||
      f->cells > INT32_MAX / 2) {
    return mori_fail(f->ctx, MORI_INVALID,
                     "a fit needs a diffusion term, fewer than %d terms and at least 2 blocks",
                     MOST_PARAMETERS);
  }
  return MORI_OK;
}

static mori_status prepare(mori_pool *pool, fit *f) {
  const mori_langevin_problem *p = f->problem;
  f->terms = p->drift_terms + p->diffusion_terms;
  f->count = f->terms + 1;
  f->cells = p->from.lag_count * p->from.bins;
  MORI_TRY(check_sizes(f));
  MORI_TRY(mori_kolmogorov_new(pool, &p->from, &f->solver));
  f->total = mori_take(pool, f->cells, sizeof *f->total);
  f->curves = mori_take(pool, 2 * (p->from.bins + 1), sizeof(double));
  f->mean = mori_take(pool, f->cells, sizeof(double));
  f->variance = mori_take(pool, f->cells, sizeof(double));
  f->residual = mori_take(pool, 2 * f->cells, sizeof(double));
  f->jacobian = mori_take(pool, 2 * f->cells * f->count, sizeof(double));
  f->weighted = mori_take(pool, 2 * f->cells * f->count, sizeof(double));
  f->inverse = mori_take(pool, f->count * f->count, sizeof(double));
  f->difference = mori_take(pool, f->count, sizeof(double));
  f->gradient = mori_take(pool, f->count, sizeof(double));
  f->step = mori_take(pool, f->count, sizeof(double));
  f->trial = mori_take(pool, f->count, sizeof(double));
  if (pool->failed) {
    return MORI_NO_MEMORY;
  }
  add_blocks(f);
  choose_differences(f);
  return MORI_OK;
}

static void find_curves(const fit *f, const double *parameters) {
  const mori_langevin_problem *p = f->problem;
  const size_t nodes = p->from.bins + 1;
  memset(f->curves, 0, 2 * nodes * sizeof *f->curves);
  for (size_t term = 0; term < f->terms; term++) {
    cblas_daxpy((int)nodes, parameters[term], p->basis + term * nodes, 1,
                f->curves + (term < p->drift_terms ? 0 : nodes), 1);
  }
}

/* Lane 0 gets the curves themselves, and lane j those with the term first + j - 1 nudged. */
static void solve_batch(const fit *f, const double *parameters, size_t first) {
  const mori_langevin_problem *p = f->problem;
  const mori_kolmogorov *k = &f->solver;
  const size_t nodes = p->from.bins + 1;
  memset(k->drift, 0, k->size * sizeof *k->drift);
  memset(k->diffusion, 0, k->size * sizeof *k->diffusion);
  for (size_t node = 0; node < nodes; node++) {
    k->drift[k->pad + node] += f->curves[node];
    k->diffusion[k->pad + node] += f->curves[nodes + node];
  }
  for (size_t term = first, lane = 1; term < f->terms && lane < MORI_BATCH; term++, lane++) {
    mori_batch *sum = (term < p->drift_terms ? k->drift : k->diffusion) + k->pad;
    for (size_t node = 0; node < nodes; node++) {
      sum[node][lane] += f->difference[term] * p->basis[term * nodes + node];
    }
  }
  mori_kolmogorov_solve(f->ctx, k);
  MORI_SIMD_PICK(f->ctx, mori_kolmogorov_kernels)->observe(k, parameters[f->terms]);
}

/* Solves the first batch, and keeps the moments of the equation itself. */
static double cost_at(const fit *f, const double *parameters) {
  find_curves(f, parameters);
  solve_batch(f, parameters, 0);
  double cost = 0;
  for (size_t cell = 0; cell < f->cells; cell++) {
    const mori_moment *sum = &f->total[cell];
    const double m = f->mean[cell] = f->solver.mean[cell][0];
    const double v = f->variance[cell] = fmax(f->solver.variance[cell][0], f->least_variance);
    if (sum->pairs > 0) {
      cost += weight_of(f, cell) * (sum->pairs * log(v) + scatter(sum, m) / v);
    }
  }
  for (size_t i = 0; i < f->count; i++) {
    cost += parameters[i] *
            cblas_ddot((int)f->count, f->problem->penalty + i * f->count, 1, parameters, 1);
    cost -= f->problem->barrier[i] > 0 ? 2 * f->problem->barrier[i] * log(parameters[i]) : 0;
  }
  return cost / 2;
}

static void read_derivative(const fit *f, size_t parameter, size_t lane) {
  double *row = f->jacobian + parameter * 2 * f->cells;
  double *weighted = f->weighted + parameter * 2 * f->cells;
  const size_t bins = f->problem->from.bins;
  for (size_t lag = 0; lag < f->problem->from.lag_count; lag++) {
    for (size_t cell = lag * bins; cell < (lag + 1) * bins; cell++) {
      const double v = f->variance[cell];
      const double share = f->problem->weights[lag] * f->total[cell].pairs;
      const double scale = share > 0 && v > f->least_variance ? 1 / f->difference[parameter] : 0;
      row[2 * cell] = scale * (f->solver.mean[cell][lane] - f->mean[cell]) / sqrt(v);
      row[2 * cell + 1] = scale * (f->solver.variance[cell][lane] - v) / (M_SQRT2 * v);
      weighted[2 * cell] = share * row[2 * cell];
      weighted[2 * cell + 1] = share * row[2 * cell + 1];
    }
  }
}

/* Follows cost_at, at the same parameters. */
static void differentiate(const fit *f, const double *parameters) {
  for (size_t term = 0; term < f->terms; term++) {
    const size_t lane = term % (MORI_BATCH - 1) + 1;
    if (term > 0 && lane == 1) {
      solve_batch(f, parameters, term);
    }
    read_derivative(f, term, lane);
  }
  if (!f->problem->fixed_noise) {
    const double noise = parameters[f->terms] + f->difference[f->terms];
    MORI_SIMD_PICK(f->ctx, mori_kolmogorov_kernels)->observe(&f->solver, noise);
    read_derivative(f, f->terms, 0);
  }
}

/* The gradient of the log-likelihood of these sums. */
static void find_gradient(const fit *f, const mori_moment *sums) {
  const size_t bins = f->problem->from.bins;
  for (size_t lag = 0; lag < f->problem->from.lag_count; lag++) {
    const double w = f->problem->weights[lag];
    for (size_t cell = lag * bins; cell < (lag + 1) * bins; cell++) {
      const mori_moment *sum = &sums[cell];
      const double m = f->mean[cell];
      const double v = f->variance[cell];
      f->residual[2 * cell] = w * (sum->first - sum->pairs * m) / sqrt(v);
      f->residual[2 * cell + 1] = w * (scatter(sum, m) / v - sum->pairs) * M_SQRT1_2;
    }
  }
  const int length = 2 * (int)f->cells;
  cblas_dgemv(CblasRowMajor, CblasNoTrans, (int)f->count, length, 1, f->jacobian, length,
              f->residual, 1, 0, f->gradient, 1);
}

static double barrier_slope(const fit *f, const double *parameters, size_t i) {
  return f->problem->barrier[i] > 0 ? f->problem->barrier[i] / parameters[i] : 0;
}

static mori_status invert_information(const fit *f, const double *parameters) {
  const int n = (int)f->count;
  const int length = 2 * (int)f->cells;
  memcpy(f->inverse, f->problem->penalty, f->count * f->count * sizeof(double));
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, n, n, length, 1, f->jacobian, length,
              f->weighted, length, 1, f->inverse, n);
  for (size_t i = 0; i < f->count; i++) {
    const double slope = barrier_slope(f, parameters, i);
    f->inverse[i * f->count + i] += slope > 0 ? slope / parameters[i] : 0;
  }
  double *noise_entry = &f->inverse[f->count * f->count - 1];
  *noise_entry = f->problem->fixed_noise ? 1 : *noise_entry;
  if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', n, f->inverse, n) != 0 ||
      LAPACKE_dpotri_work(LAPACK_COL_MAJOR, 'U', n, f->inverse, n) != 0) {
    return mori_fail(f->ctx, MORI_NUMERICAL, "the data do not determine every coefficient");
  }
  for (size_t i = 0; i < f->count; i++) {
    for (size_t j = 0; j < i; j++) {
      f->inverse[j * f->count + i] = f->inverse[i * f->count + j];
    }
  }
  return MORI_OK;
}

/* step = inverse gradient. */
static void find_response(const fit *f) {
  const int n = (int)f->count;
  cblas_dgemv(CblasRowMajor, CblasNoTrans, n, n, 1, f->inverse, n, f->gradient, 1, 0, f->step, 1);
}

/* The scoring step that keeps the noise from going negative. Returns the fall that it promises. */
static double find_step(const fit *f, const double *parameters) {
  const int n = (int)f->count;
  find_gradient(f, f->total);
  cblas_dgemv(CblasRowMajor, CblasNoTrans, n, n, -1, f->problem->penalty, n, parameters, 1, 1,
              f->gradient, 1);
  for (size_t i = 0; i < f->count; i++) {
    f->gradient[i] += barrier_slope(f, parameters, i);
  }
  find_response(f);
  const double overshoot = parameters[f->terms] + f->step[f->terms];
  if (overshoot < 0 && !f->problem->signed_noise) {
    const double *column = f->inverse + f->terms * f->count;
    cblas_daxpy(n, -overshoot / column[f->terms], column, 1, f->step, 1);
    f->step[f->terms] = -parameters[f->terms];
  }
  return cblas_ddot(n, f->gradient, 1, f->step, 1);
}

/* Moves along the step, halving it until the cost falls by a fair share of the promise. */
static bool descend(const fit *f, double promise, double *parameters, double *cost) {
  for (int halving = 0; halving < MOST_HALVINGS; halving++) {
    const double length = ldexp(1, -halving);
    for (size_t i = 0; i < f->count; i++) {
      f->trial[i] = parameters[i] + length * f->step[i];
    }
    const double reached = cost_at(f, f->trial);
    if (reached < *cost - 0.2 * length * promise) {
      memcpy(parameters, f->trial, f->count * sizeof *parameters);
      *cost = reached;
      return true;
    }
  }
  (void)cost_at(f, parameters);
  return false;
}

static mori_status minimise(const fit *f, double *parameters) {
  double cost = cost_at(f, parameters);
  for (int iteration = 1;; iteration++) {
    MORI_TRY(mori_poll(f->ctx));
    differentiate(f, parameters);
    MORI_TRY(invert_information(f, parameters));
    const double promise = find_step(f, parameters);
    if (promise < CONVERGED) {
      return MORI_OK;
    }
    if (iteration == MOST_ITERATIONS || !descend(f, promise, parameters, &cost)) {
      return promise < CLOSE_ENOUGH ? MORI_OK
                                    : mori_fail(f->ctx, MORI_NUMERICAL, "the fit did not converge");
    }
  }
}

/* The sandwich: each block pulls the estimate by inverse gradient, and the prior adds its share. */
static void find_covariance(const fit *f, double *covariance) {
  const mori_langevin_problem *p = f->problem;
  const int n = (int)f->count;
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, p->penalty, n, f->inverse, n,
              0, covariance, n);
  for (int column = 0; column < n; column++) {
    cblas_dcopy(n, covariance + column, n, f->gradient, 1);
    find_response(f);
    cblas_dcopy(n, f->step, 1, covariance + column, n);
  }
  const double unbiased = (double)p->blocks / (double)(p->blocks - 1);
  for (size_t block = 0; block < p->blocks; block++) {
    find_gradient(f, p->sums + block * f->cells);
    find_response(f);
    cblas_dger(CblasRowMajor, n, n, unbiased, f->step, 1, f->step, 1, covariance, n);
  }
}

mori_status mori_langevin_fit(mori_context *ctx, const mori_langevin_problem *problem,
                              double *parameters, double *covariance) {
  MORI_POOL(pool, ctx);
  fit f = {.ctx = ctx, .problem = problem};
  MORI_TRY(prepare(&pool, &f));
  (void)mori_threads_for(ctx, 0);
  MORI_TRY(minimise(&f, parameters));
  find_covariance(&f, covariance);
  return MORI_OK;
}
