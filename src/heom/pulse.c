/* Tabulates a function by bisection, joining neighbours again wherever one polynomial fits both. */
#include "mori/pulse.h"

#include <float.h>
#include <math.h>

#include "core/memory.h"

enum { TERMS = MORI_PIECE_TERMS, CHECKS = 5, POINTS = TERMS + CHECKS };

/* Pieces shorter than this, relative to the times, hold nothing but a jump. */
constexpr double SLIVER = 2e-13;
/* A piece shorter than this share of the run may be noisier than tol, as its area is what counts.
 */
constexpr double BRIEF = 1e-5;

typedef struct tabulation {
  mori_context *ctx;
  mori_function f;
  double tol;
  double reach;      /* the largest |t| */
  double span, peak; /* of the run, and the largest |f| at a probe */
  double cosine[TERMS][TERMS];
  size_t probes;
  const double *probe_times;
  double *probe_values;
  mori_pulse *pulse;
  size_t capacity;
} tabulation;

double mori_piece_value(const mori_piece *piece, double t) {
  const double x = ((t - piece->from) - (piece->to - t)) / (piece->to - piece->from);
  double next = 0;
  double after = 0;
  for (int k = TERMS - 1; k > 0; k--) {
    const double current = 2 * x * next + (piece->series[k] - after);
    after = next;
    next = current;
  }
  return piece->series[0] + x * next - after;
}

static double variation(const mori_piece *piece) {
  double sum = 0;
  for (int k = 1; k < TERMS; k++) {
    sum += fabs(piece->series[k]);
  }
  return sum;
}

bool mori_piece_is_constant(const mori_piece *piece) { return variation(piece) == 0; }

const mori_piece *mori_pulse_piece(const mori_pulse *pulse, double t) {
  size_t low = 0;
  size_t high = pulse->count - 1;
  while (low < high) {
    const size_t middle = (low + high) / 2;
    if (t < pulse->pieces[middle].to) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return &pulse->pieces[low];
}

double mori_pulse_mean(const mori_pulse *pulse) {
  double area = 0;
  for (size_t i = 0; i < pulse->count; i++) {
    const mori_piece *piece = &pulse->pieces[i];
    area += (fabs(piece->series[0]) + variation(piece)) * (piece->to - piece->from);
  }
  return area / (pulse->pieces[pulse->count - 1].to - pulse->pieces[0].from);
}

void mori_pulse_release(mori_context *ctx, mori_pulse *pulse) {
  mori_free(ctx, pulse->pieces);
  *pulse = (mori_pulse){0};
}

static mori_status sample(const tabulation *table, size_t n, const double *times, double *values) {
  MORI_TRY(table->f.evaluate(table->ctx, table->f.user, n, times, values));
  for (size_t i = 0; i < n; i++) {
    if (!isfinite(values[i])) {
      return mori_fail(table->ctx, MORI_INVALID,
                       "a drive is %g at t = %g. Make it finite over the whole run.", values[i],
                       times[i]);
    }
  }
  return mori_poll(table->ctx);
}

static bool matches_probes(const tabulation *table, const mori_piece *piece, double allowed) {
  size_t first = 0;
  for (size_t end = table->probes; first < end;) {
    const size_t middle = (first + end) / 2;
    if (table->probe_times[middle] <= piece->from) {
      first = middle + 1;
    } else {
      end = middle;
    }
  }
  for (size_t i = first; i < table->probes && table->probe_times[i] < piece->to; i++) {
    if (fabs(mori_piece_value(piece, table->probe_times[i]) - table->probe_values[i]) > allowed) {
      return false;
    }
  }
  return true;
}

static void interpolate(const tabulation *table, const double *values, mori_piece *piece) {
  for (int k = 0; k < TERMS; k++) {
    double sum = 0;
    for (int node = 0; node < TERMS; node++) {
      sum += (values[node] - values[0]) * table->cosine[k][node];
    }
    piece->series[k] = k == 0 ? values[0] + sum / TERMS : 2 * sum / TERMS;
  }
  if (variation(piece) < table->tol / 4) {
    const double level = fabs(piece->series[0]) < table->tol / 4 ? 0 : piece->series[0];
    *piece = (mori_piece){piece->from, piece->to, {level}};
  }
}

/* Interpolates on the piece's interval, and says whether that is accurate. */
static mori_status fit(const tabulation *table, mori_piece *piece, bool *fits) {
  static const double checks[CHECKS] = {-1, -0.68, 0.03, 0.41, 1};
  const double length = piece->to - piece->from;
  const double inset = fmin(4 * DBL_EPSILON * table->reach, length / 4);
  double times[POINTS];
  double values[POINTS];
  for (int i = 0; i < POINTS; i++) {
    const double x = i < TERMS ? table->cosine[1][i] : checks[i - TERMS];
    times[i] =
        fmin(fmax(piece->from + length * (x + 1) / 2, piece->from + inset), piece->to - inset);
  }
  MORI_TRY(sample(table, POINTS, times, values));
  interpolate(table, values, piece);
  /* Rounding of t, as well as of f, limits what can be asked. */
  const double noise = fabs(piece->series[0]) + variation(piece) * (1 + table->reach / length);
  /* The tail of a pulse may be a difference of terms as large as its peak. */
  const double cancelled =
      fmin(32 * DBL_EPSILON * table->peak, table->tol * BRIEF * table->span / length);
  const double allowed = table->tol + 32 * DBL_EPSILON * noise + cancelled;
  *fits = true;
  for (int i = TERMS; i < POINTS && *fits; i++) {
    *fits = fabs(mori_piece_value(piece, times[i]) - values[i]) <= allowed;
  }
  *fits = (*fits && matches_probes(table, piece, allowed)) || length < SLIVER * table->reach / 8;
  return MORI_OK;
}

static mori_status push(tabulation *table, const mori_piece *piece) {
  mori_pulse *pulse = table->pulse;
  if (pulse->count == MORI_PULSE_MAX_PIECES) {
    return mori_fail(table->ctx, MORI_INVALID,
                     "a drive is too rough: %d smooth pieces reach only t = %g. Check its units, "
                     "or go to a rotating frame.",
                     MORI_PULSE_MAX_PIECES, piece->from);
  }
  if (pulse->count == table->capacity) {
    table->capacity = 2 * table->capacity + 16;
    mori_piece *grown = mori_realloc(table->ctx, pulse->pieces, table->capacity, sizeof *grown);
    if (!grown) {
      return MORI_NO_MEMORY;
    }
    pulse->pieces = grown;
  }
  pulse->pieces[pulse->count++] = *piece;
  return MORI_OK;
}

/* Adds a piece, or lengthens the last one. Only equal constants are joined across a break. */
static mori_status append(tabulation *table, const mori_piece *piece, double last_break) {
  if (table->pulse->count == 0) {
    return push(table, piece);
  }
  mori_piece *last = &table->pulse->pieces[table->pulse->count - 1];
  if (mori_piece_is_constant(last) && mori_piece_is_constant(piece) &&
      last->series[0] == piece->series[0]) {
    last->to = piece->to;
    return MORI_OK;
  }
  mori_piece both = {.from = last->from, .to = piece->to};
  bool fits = false;
  if (last->from >= last_break) {
    MORI_TRY(fit(table, &both, &fits));
  }
  if (!fits) {
    return push(table, piece);
  }
  *last = both;
  return MORI_OK;
}

/* Covers the time between two breaks from left to right, halving what does not fit. */
static mori_status cover(tabulation *table, double from, double to) {
  double ends[DBL_MANT_DIG + 1] = {to};
  int pending = 1;
  mori_piece piece = {.from = from};
  while (pending > 0) {
    bool fits = false;
    piece.to = ends[pending - 1];
    MORI_TRY(fit(table, &piece, &fits));
    if (fits) {
      MORI_TRY(append(table, &piece, from));
      piece.from = ends[--pending];
    } else {
      ends[pending++] = piece.from + (piece.to - piece.from) / 2;
    }
  }
  return MORI_OK;
}

/* Gives the time of each sliver to a neighbour. */
static void drop_slivers(mori_pulse *pulse, double shortest) {
  const double from = pulse->pieces[0].from;
  size_t kept = 0;
  for (size_t i = 0; i < pulse->count; i++) {
    const mori_piece piece = pulse->pieces[i];
    if (piece.to - piece.from >= shortest || (kept == 0 && i + 1 == pulse->count)) {
      pulse->pieces[kept++] = piece;
    } else if (kept > 0) {
      pulse->pieces[kept - 1].to = piece.to;
    }
  }
  pulse->pieces[0].from = from;
  pulse->count = kept;
}

static mori_status check_repeatable(const tabulation *table) {
  for (size_t i = 0; i < table->probes; i += table->probes / 64 + 1) {
    double again = 0;
    MORI_TRY(sample(table, 1, &table->probe_times[i], &again));
    if (again != table->probe_values[i]) {
      return mori_fail(table->ctx, MORI_INVALID,
                       "a drive gave %g and then %g at t = %g. It must depend on t alone; pass "
                       "noise as samples.",
                       table->probe_values[i], again, table->probe_times[i]);
    }
  }
  return MORI_OK;
}

static mori_status check_plan(mori_context *ctx, const mori_pulse_plan *plan) {
  if (plan->break_count < 2 || !(plan->tol > 0)) {
    return mori_fail(ctx, MORI_INVALID, "a pulse needs two breaks or more and a positive tol.");
  }
  for (size_t i = 1; i < plan->break_count; i++) {
    const double gap = plan->breaks[i] - plan->breaks[i - 1];
    if (!(gap > 0 && isfinite(gap))) {
      return mori_fail(ctx, MORI_INVALID, "the breaks of a pulse must increase, but %g follows %g.",
                       plan->breaks[i], plan->breaks[i - 1]);
    }
  }
  for (size_t i = 1; i < plan->probe_count; i++) {
    if (!(plan->probes[i] >= plan->probes[i - 1])) {
      return mori_fail(ctx, MORI_INVALID, "the probes of a pulse must be in order.");
    }
  }
  return MORI_OK;
}

static mori_status tabulate(tabulation *table, const mori_pulse_plan *plan) {
  const double from = plan->breaks[0];
  const double to = plan->breaks[plan->break_count - 1];
  MORI_POOL(pool, table->ctx);
  table->reach = fmax(fabs(from), fabs(to));
  table->span = to - from;
  table->probe_values = mori_take_raw(&pool, table->probes, sizeof(double));
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  for (int k = 0; k < TERMS; k++) {
    for (int node = 0; node < TERMS; node++) {
      table->cosine[k][node] = cos(M_PI * k * (node + 0.5) / TERMS);
    }
  }
  MORI_TRY(sample(table, table->probes, table->probe_times, table->probe_values));
  MORI_TRY(check_repeatable(table));
  for (size_t i = 0; i < table->probes; i++) {
    const double size = fabs(table->probe_values[i]);
    table->peak = size > table->peak ? size : table->peak;
  }
  for (size_t i = 1; i < plan->break_count; i++) {
    MORI_TRY(cover(table, plan->breaks[i - 1], plan->breaks[i]));
  }
  drop_slivers(table->pulse, SLIVER * table->reach);
  return MORI_OK;
}

mori_status mori_pulse_tabulate(mori_context *ctx, mori_function f, const mori_pulse_plan *plan,
                                mori_pulse *pulse) {
  *pulse = (mori_pulse){0};
  MORI_TRY(check_plan(ctx, plan));
  tabulation table = {.ctx = ctx,
                      .f = f,
                      .tol = plan->tol,
                      .probes = plan->probe_count,
                      .probe_times = plan->probes,
                      .pulse = pulse};
  const mori_status status = tabulate(&table, plan);
  if (status != MORI_OK) {
    mori_pulse_release(ctx, pulse);
  }
  return status;
}
