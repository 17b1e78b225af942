/* Randomly pivoted Cholesky (Chen, Epperly, Tropp and Webber, arXiv:2207.06503), in blocks.
 *
 * The rows come in shuffled batches, so memory does not grow with their number. Each batch adds
 * centres until its own residual meets the tolerance. A round draws candidates in proportion to
 * their residuals, and keeps the best of them by greedy pivoting. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "core/random.h"
#include "krr/system.h"

#define BATCH (1000 * MORI_STRIP)
#define CANDIDATES (16 * MORI_STRIP)
#define KEPT (8 * MORI_STRIP)
#define FIRST_ROOM (42 * MORI_STRIP) /* for features; at least KEPT, as it doubles */
/* A residual below this share of k(x, x) is rounding error. */
#define ROUNDING (64 * DBL_EPSILON)

typedef struct search {
  mori_krr *krr;
  size_t most;
  mori_random random;
  double *centres;

  const size_t *batch; /* the rows in `chunk` */
  size_t batch_room;
  mori_krr_chunk chunk;
  mori_pool *feature_pool; /* holds the chunk's features alone, since they grow */
  double *residuals, *cumulative;

  size_t candidates[CANDIDATES]; /* positions in the batch */
  mori_krr_chunk drawn;
  mori_panel schur; /* the residual kernel among the candidates */
  double *columns;  /* its partial Cholesky factor, KEPT x CANDIDATES */
} search;

static void shuffle(mori_random *random, size_t count, size_t *order) {
  for (size_t i = 0; i < count; i++) {
    const size_t j = (size_t)(mori_random_uniform(random) * (double)(i + 1));
    order[i] = order[j];
    order[j] = i;
  }
}

/* Takes the latest squares from the residuals, and returns their sum. */
static double lower_residuals(search *s) {
  double sum = 0;
  for (size_t i = 0; i < s->chunk.points.rows; i++) {
    s->residuals[i] = fmax(s->residuals[i] - s->chunk.squares[i], 0);
    sum += s->residuals[i];
    s->cumulative[i] = sum;
  }
  return sum;
}

/* Systematic sampling: evenly spaced marks on the cumulative residuals. */
static void draw_candidates(const mori_context *ctx, search *s, double total) {
  const double shift = mori_random_uniform(&s->random);
  size_t count = 0;
  size_t row = 0;
  for (size_t mark = 0; mark < CANDIDATES; mark++) {
    const double level = ((double)mark + shift) / CANDIDATES * total;
    while (row + 1 < s->chunk.points.rows && s->cumulative[row] < level) {
      row++;
    }
    if (count == 0 || s->candidates[count - 1] != row) {
      s->candidates[count++] = row;
    }
  }
  const size_t rank = s->krr->basis.rows;
  s->drawn.points.rows = count;
  for (size_t c = 0; c < mori_padded(count); c++) {
    const size_t from = s->candidates[mori_least(c, count - 1)];
    mori_panel_copy_row(&s->drawn.points, c, &s->chunk.points, from, s->chunk.points.columns);
    mori_panel_copy_row(&s->drawn.features, c, &s->chunk.features, from, rank);
  }
  mori_krr_fill(ctx, &s->krr->space, &s->drawn.points, &s->drawn.points, 0, &s->schur);
  mori_panel_subtract_square(ctx, &s->schur, &s->drawn.features, rank);
}

/* Column `kept` of the candidates' factor, for this pivot. */
static void eliminate(search *s, size_t kept, size_t pivot, double *left) {
  const size_t count = s->schur.rows;
  double *column = s->columns + kept * CANDIDATES;
  for (size_t c = 0; c < count; c++) {
    column[c] = c > pivot ? *mori_entry(&s->schur, c, pivot) : *mori_entry(&s->schur, pivot, c);
  }
  for (size_t k = 0; k < kept; k++) {
    const double *earlier = s->columns + k * CANDIDATES;
    const double factor = earlier[pivot];
#pragma omp simd
    for (size_t c = 0; c < count; c++) {
      column[c] -= factor * earlier[c];
    }
  }
  const double root = sqrt(left[pivot]);
  for (size_t c = 0; c < count; c++) {
    column[c] /= root;
    left[c] -= column[c] * column[c];
  }
  column[pivot] = root;
  left[pivot] = 0;
}

/* Makes a candidate the next centre; `kept` were taken from these candidates before it. */
static void add_centre(search *s, size_t kept, size_t pivot) {
  mori_krr *krr = s->krr;
  const size_t inputs = krr->space.kernel.inputs;
  const size_t row = krr->basis.rows++;
  const size_t rank = row - kept;
  memcpy(s->centres + row * inputs, krr->x + s->batch[s->candidates[pivot]] * inputs,
         inputs * sizeof(double));
  mori_panel_copy_row(&krr->basis, row, &s->drawn.features, pivot, rank);
  for (size_t j = rank; j < mori_padded(row + 1); j++) {
    *mori_entry(&krr->basis, row, j) = j <= row ? s->columns[(j - rank) * CANDIDATES + pivot] : 0;
  }
}

/* Keeps candidates while the best has a residual above `least`. Returns how many. */
static size_t keep_best(search *s, double least) {
  double left[CANDIDATES] = {0};
  for (size_t c = 0; c < s->schur.rows; c++) {
    left[c] = *mori_entry(&s->schur, c, c);
  }
  size_t kept = 0;
  for (; kept < KEPT && s->krr->basis.rows < s->most; kept++) {
    size_t pivot = 0;
    for (size_t c = 1; c < s->schur.rows; c++) {
      pivot = left[c] > left[pivot] ? c : pivot;
    }
    const double rounding = ROUNDING * mori_krr_diagonal(&s->krr->space, &s->drawn.points, pivot);
    if (!(left[pivot] > fmax(least, rounding))) {
      break;
    }
    eliminate(s, kept, pivot, left);
    add_centre(s, kept, pivot);
  }
  return kept;
}

/* Makes room for the features of the centres so far, keeping those of the first `rank`. */
static mori_status widen(search *s, size_t rank) {
  mori_panel *features = &s->chunk.features;
  if (s->krr->basis.rows <= features->columns) {
    return MORI_OK;
  }
  MORI_POOL(old, s->feature_pool->ctx);
  old = *s->feature_pool;
  *s->feature_pool = (mori_pool){.ctx = old.ctx};
  const size_t columns = mori_padded(mori_least(2 * features->columns, s->most));
  mori_panel wider = mori_panel_take(s->feature_pool, s->batch_room, columns);
  if (!wider.data) {
    return MORI_NO_MEMORY;
  }
  wider.rows = features->rows;
  for (size_t strip = 0; strip < mori_strips(wider.rows); strip++) {
    memcpy(mori_tile(&wider, strip, 0), mori_tile(features, strip, 0),
           rank * MORI_STRIP * sizeof(double));
  }
  *features = wider;
  return MORI_OK;
}

/* Gives the batch its features for the centres from `rank` on. */
static void extend_features(const mori_context *ctx, search *s, size_t rank) {
  mori_krr *krr = s->krr;
  mori_panel *features = &s->chunk.features;
  const mori_krr_rows centres = {s->centres, krr->basis.rows, krr->space.kernel.inputs, nullptr};
  mori_krr_embed(&krr->space, centres, &krr->points);
  mori_panel_pad(&krr->basis);
  mori_krr_fill(ctx, &krr->space, &s->chunk.points, &krr->points, rank / MORI_STRIP, features);
  mori_panel_solve(ctx, features, &krr->basis, 0, rank / MORI_STRIP);
  mori_panel_dot_rows(ctx, features, features, rank, krr->basis.rows, s->chunk.squares);
}

/* Adds centres for one batch, and leaves in *share the part of its trace that they miss. */
static mori_status cover_batch(mori_context *ctx, search *s, mori_krr_rows rows, double tol,
                               double *share) {
  s->batch = rows.index;
  MORI_TRY(mori_krr_features(ctx, s->krr, rows, &s->chunk));
  double trace = DBL_MIN;
  for (size_t i = 0; i < rows.count; i++) {
    s->residuals[i] = mori_krr_diagonal(&s->krr->space, &s->chunk.points, i);
    trace += s->residuals[i];
  }
  double total = lower_residuals(s);
  while (total > tol * trace && s->krr->basis.rows < s->most) {
    const size_t rank = s->krr->basis.rows;
    draw_candidates(ctx, s, total);
    if (keep_best(s, 0.25 * total / (double)rows.count) == 0) {
      break;
    }
    MORI_TRY(widen(s, rank));
    extend_features(ctx, s, rank);
    MORI_TRY(mori_poll(ctx));
    total = lower_residuals(s);
  }
  *share = total / trace;
  return MORI_OK;
}

static mori_status take_search(mori_pool *pool, search *s, size_t batch) {
  mori_krr *krr = s->krr;
  const double bytes = 8.0 * (double)s->most * (double)(batch + 2 * s->most);
  MORI_TRY(mori_memory_check(pool->ctx, bytes, "a low-rank fit of this rank"));
  s->centres = mori_take_raw(&krr->pool, s->most * krr->space.kernel.inputs, sizeof(double));
  krr->points = mori_krr_take_points(&krr->pool, &krr->space, s->most);
  krr->basis = mori_panel_take(&krr->pool, s->most, 0);
  krr->points.rows = krr->basis.rows = 0;
  s->batch_room = batch;
  s->chunk.points = mori_krr_take_points(pool, &krr->space, batch);
  s->chunk.squares = mori_take_raw(pool, mori_padded(batch), sizeof(double));
  s->chunk.features =
      mori_panel_take(s->feature_pool, batch, mori_padded(mori_least(FIRST_ROOM, s->most)));
  s->residuals = mori_take_raw(pool, batch, sizeof(double));
  s->cumulative = mori_take_raw(pool, batch, sizeof(double));
  s->drawn = mori_krr_take_chunk(pool, krr, CANDIDATES, s->most);
  s->schur = mori_panel_take(pool, CANDIDATES, 0);
  s->columns = mori_take_raw(pool, KEPT * CANDIDATES, sizeof(double));
  return pool->failed || krr->pool.failed || s->feature_pool->failed ? MORI_NO_MEMORY : MORI_OK;
}

mori_status mori_krr_choose_centres(mori_context *ctx, mori_krr *krr, size_t most, double tol,
                                    uint64_t seed) {
  MORI_POOL(pool, ctx);
  MORI_POOL(feature_pool, ctx);
  const size_t batches = (krr->rows + BATCH - 1) / BATCH;
  const size_t batch = (krr->rows + batches - 1) / batches;
  search s = {.krr = krr, .most = most, .random = {.seed = seed}, .feature_pool = &feature_pool};
  size_t *order = mori_take(&pool, krr->rows, sizeof *order);
  MORI_TRY(take_search(&pool, &s, batch));
  shuffle(&s.random, krr->rows, order);
  for (size_t first = 0; first < krr->rows && krr->basis.rows < most; first += batch) {
    const mori_krr_rows rows = {krr->x, mori_least(batch, krr->rows - first),
                                krr->space.kernel.inputs, order + first};
    double share = 0;
    MORI_TRY(mori_progress(ctx, "choosing centres", (double)first / (double)krr->rows));
    MORI_TRY(cover_batch(ctx, &s, rows, tol, &share));
    krr->residual = fmax(krr->residual, share);
  }
  krr->model.centres = s.centres;
  krr->model.count = krr->basis.rows;
  MORI_TRY(mori_progress(ctx, "choosing centres", 1));
  return krr->model.count
             ? MORI_OK
             : mori_fail(ctx, MORI_INVALID, "x is all zeros: there is nothing to fit.");
}
