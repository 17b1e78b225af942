/* The jobs of recipe.lua through the C API. Usage: jobs NAME SIZE. Prints the best time. */
#include <math.h>
#include <mori/bath.h>
#include <mori/heom.h>
#include <mori/krr.h>
#include <mori/stochastic.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr size_t TIMES = 401;
constexpr size_t INPUTS = 41;

static void check(const mori_context *ctx, mori_status status) {
  if (status != MORI_OK) {
    (void)fprintf(stderr, "%s\n", ctx ? mori_message(ctx) : "Mori cannot start");
    exit(EXIT_FAILURE);
  }
}

static void solve(mori_context *ctx, size_t depth, const double *) {
  const mori_complex H[] = {1, 1, 1, -1}, sz[] = {1, 0, 0, -1}, up[] = {1, 0, 0, 0};
  mori_heom_bath coupled = {.coupling = sz};
  mori_bath *bath = nullptr;
  check(ctx, mori_bath_new(ctx, &bath));
  check(ctx, mori_bath_add_drude(ctx, bath, 0.5, 5, 2));
  check(ctx, mori_bath_series(ctx, bath, MORI_PADE, 3, false, &coupled.expansion));
  const mori_heom_system system = {.levels = 2, .H = H, .bath_count = 1, .baths = &coupled};
  mori_heom *heom = nullptr;
  check(ctx, mori_heom_new(ctx, &system, &(mori_heom_truncation){.depth = depth}, &heom));
  double times[TIMES];
  mori_complex rho[TIMES * 4];
  for (size_t k = 0; k < TIMES; k++) {
    times[k] = 0.05 * (double)k;
  }
  mori_heom_run run = {.start = up,
                       .start_size = 1,
                       .times = times,
                       .time_count = TIMES,
                       .tol = 1e-7 / 30,
                       .recorded = 1,
                       .record = rho};
  check(ctx, mori_heom_propagate(ctx, heom, &run));
  mori_heom_free(ctx, heom);
  mori_expansion_release(ctx, &coupled.expansion);
  mori_bath_free(ctx, bath);
}

static void fit(mori_context *ctx, size_t rows, const double *noise) {
  double sigma[INPUTS];
  for (size_t i = 0; i < INPUTS; i++) {
    sigma[i] = 3;
  }
  const mori_krr_problem problem = {.kernel = {MORI_KRR_GAUSSIAN, INPUTS, sigma, nullptr},
                                    .rows = rows,
                                    .outputs = 1,
                                    .x = noise,
                                    .y = noise,
                                    .solver = MORI_KRR_EXACT};
  mori_krr *krr = nullptr;
  mori_krr_model model;
  check(ctx, mori_krr_new(ctx, &problem, &krr));
  check(ctx, mori_krr_solve(ctx, krr, 1e-6, MORI_KRR_ALL, &model));
  mori_krr_free(ctx, krr);
}

static void sum_moments(mori_context *ctx, size_t samples, const double *noise) {
  const mori_series x = {.values = noise, .size = samples, .tracks = 1};
  static mori_moment sums[32 * 50];
  check(ctx, mori_moments(ctx, &x, (mori_bins){50, 0, 1}, 1, (size_t[]){1}, 32, sums));
}

int main(int count, char **arguments) {
  if (count != 3) {
    return EXIT_FAILURE;
  }
  auto const job = strcmp(arguments[1], "heom") == 0  ? solve
                   : strcmp(arguments[1], "krr") == 0 ? fit
                                                      : sum_moments;
  const size_t size = strtoul(arguments[2], nullptr, 10), drawn = job == fit ? size * INPUTS : size;
  mori_context *ctx = nullptr;
  check(nullptr, mori_context_new(nullptr, &ctx));
  double *noise = calloc(drawn, sizeof *noise), best = INFINITY;
  for (size_t i = 0; noise && i < drawn; i++) {
    noise[i] = drand48();
  }
  for (const double stop = omp_get_wtime() + 0.3; noise && omp_get_wtime() < stop;) {
    const double start = omp_get_wtime();
    job(ctx, size, noise);
    best = fmin(best, omp_get_wtime() - start);
  }
  printf("%g\n", best);
  free(noise);
  mori_context_free(ctx);
  return 0;
}
