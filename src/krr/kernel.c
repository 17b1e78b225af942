#include "krr/kernel.h"

#include <math.h>
#include <string.h>

/* Squares and sums of anything between these stay finite. */
constexpr double LARGEST = 1e100;
constexpr double SMALLEST_SCALE = 1e-50;

static mori_status check_scales(mori_context *ctx, const char *name, size_t count,
                                const double *scales) {
  if (!scales) {
    return mori_fail(ctx, MORI_INVALID, "the kernel needs a %s for each input.", name);
  }
  for (size_t i = 0; i < count; i++) {
    if (!(scales[i] >= SMALLEST_SCALE && scales[i] <= LARGEST)) {
      return mori_fail(ctx, MORI_INVALID, "%s is %g for input %zu; it must be from %g to %g.", name,
                       scales[i], i + 1, SMALLEST_SCALE, LARGEST);
    }
  }
  return MORI_OK;
}

mori_status mori_krr_check_kernel(mori_context *ctx, const mori_krr_kernel *kernel) {
  if ((unsigned)kernel->kind > MORI_KRR_LINEAR) {
    return mori_fail(ctx, MORI_INVALID, "there is no kernel of kind %d.", (int)kernel->kind);
  }
  if (kernel->inputs == 0) {
    return mori_fail(ctx, MORI_INVALID, "x has no columns; give at least one input.");
  }
  if (kernel->kind == MORI_KRR_PERIODIC) {
    MORI_TRY(check_scales(ctx, "period", kernel->inputs, kernel->period));
  }
  return check_scales(ctx, "sigma", kernel->inputs, kernel->sigma);
}

mori_status mori_krr_check_values(mori_context *ctx, const char *name, size_t rows, size_t columns,
                                  const double *values) {
  if (!values && rows > 0) {
    return mori_fail(ctx, MORI_INVALID, "%s is missing.", name);
  }
  for (size_t i = 0; i < rows * columns; i++) {
    if (!(fabs(values[i]) <= LARGEST)) {
      return mori_fail(ctx, MORI_INVALID,
                       "%s[%zu][%zu] is %g; it must be finite and below %g. Drop or mend that row.",
                       name, i / columns + 1, i % columns + 1, values[i], LARGEST);
    }
  }
  return MORI_OK;
}

mori_panel mori_krr_take_points(mori_pool *pool, const mori_krr_space *space, size_t rows) {
  const size_t each = space->kernel.kind == MORI_KRR_PERIODIC ? 2 : 1;
  return mori_panel_take(pool, rows, each * space->kernel.inputs);
}

static void embed_point(const mori_krr_space *space, const double *x, double *point) {
  const mori_krr_kernel *kernel = &space->kernel;
  for (size_t j = 0; j < kernel->inputs; j++) {
    const double shifted = kernel->kind == MORI_KRR_LINEAR ? x[j] : x[j] - space->origin[j];
    if (kernel->kind == MORI_KRR_PERIODIC) {
      const double angle = 2 * M_PI * shifted / kernel->period[j];
      point[2 * j * MORI_STRIP] = cos(angle) / kernel->sigma[j];
      point[(2 * j + 1) * MORI_STRIP] = sin(angle) / kernel->sigma[j];
    } else {
      point[j * MORI_STRIP] = shifted / kernel->sigma[j];
    }
  }
}

void mori_krr_embed(const mori_krr_space *space, mori_krr_rows rows, mori_panel *points) {
  points->rows = rows.count;
  if (rows.count % MORI_STRIP) {
    memset(mori_tile(points, rows.count / MORI_STRIP, 0), 0,
           MORI_STRIP * points->columns * sizeof(double));
  }
  for (size_t i = 0; i < rows.count; i++) {
    const size_t row = rows.index ? rows.index[i] : i;
    embed_point(space, rows.x + row * rows.stride, mori_entry(points, i, 0));
  }
}

double mori_krr_diagonal(const mori_krr_space *space, const mori_panel *points, size_t row) {
  if (space->kernel.kind != MORI_KRR_LINEAR) {
    return 1;
  }
  double sum = 0;
  for (size_t j = 0; j < points->columns; j++) {
    sum += *mori_entry(points, row, j) * *mori_entry(points, row, j);
  }
  return sum;
}

void mori_krr_fill(const mori_context *ctx, const mori_krr_space *space, const mori_panel *a,
                   const mori_panel *b, size_t from, mori_panel *out) {
  const mori_krr_tiles *tiles = MORI_SIMD_PICK(ctx, mori_krr_tiles);
  const size_t across = mori_strips(b->rows);
  const size_t padding = mori_padded(b->rows) - b->rows;
  out->rows = a->rows;
#pragma omp parallel for schedule(dynamic) num_threads(mori_threads_for(                           \
        ctx, (double)(a->rows * (across - from) * MORI_STRIP * (a->columns + 40))))
  for (size_t s = 0; s < mori_strips(a->rows); s++) {
    const size_t end = out->columns ? across : s + 1;
    for (size_t t = from; t < end && !mori_cancelled(ctx); t++) {
      tiles->evaluate(space->kernel.kind, a->columns, mori_tile(a, s, 0), mori_tile(b, t, 0),
                      mori_tile(out, s, t));
    }
    if (end == across) {
      memset(mori_entry(out, s * MORI_STRIP, b->rows), 0, padding * MORI_STRIP * sizeof(double));
    }
  }
}
