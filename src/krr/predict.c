/* Evaluating a fitted function, once or step after step. */
#include <limits.h>
#include <omp.h>
#include <string.h>

#include "core/linalg.h"
#include "krr/kernel.h"

/* Fewer rows than this are evaluated one by one, and not as a padded strip. */
constexpr int FEW_ROWS = 6;
/* Kernel values that a thread computes between reports of progress. */
constexpr double ROUND_VALUES = 1e7;

/* One thread's work space. */
typedef struct scratch {
  mori_panel points;
  double *values, *sums;
} scratch;

typedef struct predictor {
  const mori_context *ctx;
  const mori_krr_model *model;
  mori_krr_space space;
  mori_panel centres;
  mori_panel minus_coefficients; /* a row for each output; only if there are strips to evaluate */
  scratch *scratch;
  int threads;
} predictor;

/* Rows of input and of output. Each step moves both on by one point. */
typedef struct task {
  const double *x;
  double *y;
  size_t rows, x_stride, y_stride, steps;
  bool increments; /* whether the point before is added to each output */
} task;

static mori_status check_model(mori_context *ctx, const mori_krr_model *model) {
  MORI_TRY(mori_krr_check_kernel(ctx, &model->kernel));
  if (model->count == 0 || model->outputs == 0 || model->count > INT_MAX ||
      model->outputs > INT_MAX || !model->centres || !model->coefficients) {
    return mori_fail(ctx, MORI_INVALID, "the model has %zu centres and %zu outputs; fit it first.",
                     model->count, model->outputs);
  }
  return MORI_OK;
}

static void pack_coefficients(const predictor *p) {
  const mori_krr_model *model = p->model;
  mori_panel_clear(&p->minus_coefficients);
  for (size_t i = 0; i < model->count; i++) {
    for (size_t j = 0; j < model->outputs; j++) {
      *mori_entry(&p->minus_coefficients, j, i) = -model->coefficients[i * model->outputs + j];
    }
  }
}

static mori_status prepare(mori_pool *pool, const mori_krr_model *model, const task *work,
                           predictor *p) {
  const size_t inputs = model->kernel.inputs;
  const double each = (double)model->count * (double)(3 * inputs + 2 * model->outputs + 40);
  *p = (predictor){.ctx = pool->ctx, .model = model, .space = {model->kernel, model->centres}};
  p->threads = mori_threads_for(
      pool->ctx, work->rows > MORI_STRIP ? each * (double)(work->rows * work->steps) : 0);
  p->centres = mori_krr_take_points(pool, &p->space, model->count);
  if (work->rows >= FEW_ROWS) {
    p->minus_coefficients = mori_panel_take(pool, model->outputs, mori_padded(model->count));
  }
  p->scratch = mori_take(pool, (size_t)p->threads, sizeof *p->scratch);
  for (int t = 0; t < p->threads && !pool->failed; t++) {
    p->scratch[t].points = mori_krr_take_points(pool, &p->space, MORI_STRIP);
    p->scratch[t].values = mori_take_raw(pool, model->count + MORI_TILE, sizeof(double));
    p->scratch[t].sums =
        mori_take_raw(pool, mori_strips(model->outputs), sizeof(double[MORI_TILE]));
  }
  if (pool->failed) {
    return MORI_NO_MEMORY;
  }
  mori_krr_embed(&p->space, (mori_krr_rows){model->centres, model->count, inputs, nullptr},
                 &p->centres);
  if (p->minus_coefficients.data) {
    pack_coefficients(p);
  }
  return MORI_OK;
}

static void evaluate_row(const predictor *p, const scratch *own, size_t row, double *y) {
  const mori_krr_model *model = p->model;
  const int count = (int)model->count;
  const int outputs = (int)model->outputs;
  MORI_SIMD_PICK(p->ctx, mori_krr_tiles)
      ->evaluate_one(model->kernel.kind, p->centres.columns, mori_strips(model->count),
                     p->centres.data, mori_entry(&own->points, row, 0), own->values);
  if (outputs == 1) {
    *y = cblas_ddot(count, model->coefficients, 1, own->values, 1);
  } else {
    memset(y, 0, model->outputs * sizeof *y);
    cblas_dgemv(CblasColMajor, CblasNoTrans, outputs, count, 1, model->coefficients, outputs,
                own->values, 1, 1, y, 1);
  }
}

static void evaluate_strip(const predictor *p, const scratch *own, double *y, size_t stride) {
  const mori_krr_tiles *tiles = MORI_SIMD_PICK(p->ctx, mori_krr_tiles);
  const size_t outputs = p->model->outputs;
  memset(own->sums, 0, mori_strips(outputs) * sizeof(double[MORI_TILE]));
  for (size_t t = 0; t < mori_strips(p->centres.rows); t++) {
    tiles->evaluate(p->space.kernel.kind, p->centres.columns, own->points.data,
                    mori_tile(&p->centres, t, 0), own->values);
    for (size_t s = 0; s < mori_strips(outputs); s++) {
      tiles->subtract(own->sums + s * MORI_TILE, own->values,
                      mori_tile(&p->minus_coefficients, s, t), MORI_STRIP, own->values);
    }
  }
  for (size_t i = 0; i < own->points.rows; i++) {
    for (size_t j = 0; j < outputs; j++) {
      y[i * stride + j] = own->sums[j * MORI_STRIP + i];
    }
  }
}

/* y = f(x) for at most a strip of rows. */
static void evaluate(const predictor *p, mori_krr_rows rows, double *y, size_t stride) {
  scratch *own = &p->scratch[omp_get_thread_num()];
  mori_krr_embed(&p->space, rows, &own->points);
  if (rows.count >= FEW_ROWS) {
    evaluate_strip(p, own, y, stride);
    return;
  }
  for (size_t i = 0; i < rows.count; i++) {
    evaluate_row(p, own, i, y + i * stride);
  }
}

/* Does the task for the strip of rows from `first`. */
static void run_strip(const predictor *p, const task *work, size_t first) {
  const size_t outputs = p->model->outputs;
  mori_krr_rows rows = {work->x + first * work->x_stride,
                        mori_least(MORI_STRIP, work->rows - first), work->x_stride, nullptr};
  double *y = work->y + first * work->y_stride;
  for (size_t step = 0; step < work->steps && !mori_cancelled(p->ctx); step++) {
    evaluate(p, rows, y, work->y_stride);
    for (size_t i = 0; work->increments && i < rows.count; i++) {
      double *point = y + i * work->y_stride;
      const double *before = point - outputs;
      for (size_t j = 0; j < outputs; j++) {
        point[j] += before[j];
      }
    }
    rows.x += outputs;
    y += outputs;
  }
}

static mori_status run(mori_context *ctx, const mori_krr_model *model, const task *work) {
  MORI_POOL(pool, ctx);
  predictor p;
  MORI_TRY(prepare(&pool, model, work, &p));
  const double values = (double)(MORI_STRIP * model->count) * (double)(work->steps + 1);
  const size_t round = (size_t)(ROUND_VALUES / values + 2) * (size_t)p.threads * MORI_STRIP;
  for (size_t first = 0; first < work->rows; first += round) {
    const size_t end = mori_least(first + round, work->rows);
#pragma omp parallel for schedule(dynamic) num_threads(p.threads)
    for (size_t row = first; row < end; row += MORI_STRIP) {
      run_strip(&p, work, row);
    }
    MORI_TRY(mori_progress(ctx, "predicting", (double)end / (double)work->rows));
  }
  return MORI_OK;
}

mori_status mori_krr_predict(mori_context *ctx, const mori_krr_model *model, size_t rows,
                             const double *x, double *y) {
  MORI_TRY(check_model(ctx, model));
  MORI_TRY(mori_krr_check_values(ctx, "x", rows, model->kernel.inputs, x));
  task work = {.x = x, .rows = rows, .steps = 1};
  work.y = y;
  work.x_stride = model->kernel.inputs;
  work.y_stride = model->outputs;
  return run(ctx, model, &work);
}

mori_status mori_krr_continue(mori_context *ctx, const mori_krr_model *model, size_t rows,
                              size_t length, double *series) {
  MORI_TRY(check_model(ctx, model));
  const size_t inputs = model->kernel.inputs;
  if (length < inputs || length % model->outputs || inputs % model->outputs) {
    return mori_fail(ctx, MORI_INVALID,
                     "series of %zu numbers do not fit windows of %zu and points of %zu.", length,
                     inputs, model->outputs);
  }
  for (size_t i = 0; i < rows; i++) {
    MORI_TRY(mori_krr_check_values(ctx, "start", 1, inputs, series + i * length));
  }
  task work = {.x = series, .rows = rows, .x_stride = length, .y_stride = length};
  work.y = series + inputs;
  work.steps = (length - inputs) / model->outputs;
  work.increments = true;
  return run(ctx, model, &work);
}
