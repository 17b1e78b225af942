#include "stochastic/kernels.h"

#include "core/simd.h"

typedef double quad __attribute__((vector_size(sizeof(mori_moment)), may_alias));

/* The first `count` lanes, and gaps in the rest. */
MORI_INLINE mori_vec load_up_to(const double *x, size_t count) {
  if (count >= MORI_LANES) {
    return mori_load(x);
  }
  mori_vec v = mori_splat(NAN);
  memcpy(&v, x, count * sizeof *x);
  return v;
}

MORI_INLINE mori_mask is_sample(mori_vec v) { return v >= -INFINITY; }
MORI_INLINE mori_vec only(mori_mask where, mori_vec v) { return (mori_vec)(where & (mori_mask)v); }

static void tally(const double *x, size_t n, size_t steps, double origin, mori_tally *out) {
  const mori_vec one = mori_splat(1);
  mori_vec count = {0}, sum = {0}, squares = {0}, pairs = {0}, step_squares = {0}, largest = {0};
  mori_vec min = mori_splat(out->min), max = mori_splat(out->max);
  for (size_t t = 0; t < n; t += MORI_LANES) {
    const mori_vec v = load_up_to(x + t, n - t);
    const mori_vec centred = only(is_sample(v), v - origin);
    count += only(is_sample(v), one);
    sum += centred;
    squares += centred * centred;
    min = mori_vmin(v, min);
    max = mori_vmax(v, max);
    const mori_vec step = load_up_to(x + t + 1, steps - t) - v;
    const mori_vec size = only(is_sample(step), mori_vabs(step));
    pairs += only(is_sample(step), one);
    step_squares += size * size;
    largest = mori_vmax(size, largest);
  }
  out->count += mori_vsum(count);
  out->sum += mori_vsum(sum);
  out->squares += mori_vsum(squares);
  out->steps += mori_vsum(pairs);
  out->step_squares += mori_vsum(step_squares);
  for (int lane = 0; lane < MORI_LANES; lane++) {
    out->min = min[lane] < out->min ? min[lane] : out->min;
    out->max = max[lane] > out->max ? max[lane] : out->max;
    out->largest_step = largest[lane] > out->largest_step ? largest[lane] : out->largest_step;
  }
}

static void increments(const double *restrict x, size_t n, size_t lag, double period,
                       double *restrict out) {
  const double turns = period > 0 ? 1 / period : 0;
  for (size_t t = 0; t < n; t++) {
    const double d = x[t + lag] - x[t];
    out[t] = period > 0 ? d - period * rint(d * turns) : d;
  }
}

/* Each sample's distance from the first edge, and its place in a table. */
MORI_INLINE void locate(const double *restrict x, size_t n, mori_bins bins, double period,
                        double *restrict offset, int32_t *restrict place) {
  const double width = bins.high - bins.low, count = (double)bins.count;
  const double scale = count / width, turns = period > 0 ? 1 / period : 0;
  for (int32_t t = 0; t < (int32_t)n; t++) {
    double u = x[t] - bins.low;
    if (period > 0) {
      u -= period * rint(u * turns - 0.5);
      u = u >= period || u < 0 ? 0 : u;
    }
    const double bin = u * scale < count - 1 ? u * scale : count - 1;
    const bool inside = (u >= 0) & (u <= width);
    offset[t] = u;
    place[t] = (int32_t)(inside ? bin : count) * MORI_BIN_COPIES + (t & (MORI_BIN_COPIES - 1));
  }
}

static void histogram(const double *x, size_t n, mori_bins bins, double period, uint64_t *table) {
  alignas(64) double offset[MORI_BINNED_PIECE];
  alignas(64) int32_t place[MORI_BINNED_PIECE];
  locate(x, n, bins, period, offset, place);
#pragma GCC unroll 8
  for (size_t t = 0; t < n; t++) {
    table[place[t]]++;
  }
}

MORI_INLINE void scatter(const mori_moment *terms, const int32_t *place, size_t n,
                         mori_moment *table) {
#pragma GCC unroll 8
  for (size_t t = 0; t < n; t++) {
    ((quad *)table)[place[t]] += *(const quad *)&terms[t];
  }
}

static bool has_every_pair(const double *x, size_t n, size_t left, size_t lag_count,
                           const size_t *lags) {
  size_t reach = n, gaps = 0;
  for (size_t l = 0; l < lag_count; l++) {
    reach = n + lags[l] > reach ? n + lags[l] : reach;
  }
  if (reach > left || reach > lag_count * n) {
    return false;
  }
  for (size_t t = 0; t < reach; t++) {
    gaps += isnan(x[t]) ? 1 : 0;
  }
  return gaps == 0;
}

static void moments(const double *x, size_t n, size_t left, mori_bins bins, double period,
                    size_t lag_count, const size_t *lags, mori_moment *tables) {
  alignas(64) double offset[MORI_BINNED_PIECE], d[MORI_BINNED_PIECE];
  alignas(64) int32_t place[MORI_BINNED_PIECE];
  alignas(64) mori_moment terms[MORI_BINNED_PIECE];
  const size_t size = (bins.count + 1) * MORI_BIN_COPIES;
  locate(x, n, bins, period, offset, place);
  if (mori_moment_tables(lag_count) > lag_count && period == 0 &&
      has_every_pair(x, n, left, lag_count, lags)) {
    for (size_t t = 0; t < n; t++) {
      terms[t] = (mori_moment){1, offset[t], 0, 0};
    }
    scatter(terms, place, n, tables + lag_count * size);
    for (size_t l = 0; l < lag_count; l += 2) {
      const double *one = x + lags[l], *other = x + lags[l + 1 < lag_count ? l + 1 : l];
      for (size_t t = 0; t < n; t++) {
        const double a = one[t] - x[t], b = other[t] - x[t];
        terms[t] = (mori_moment){a, a * a, b, b * b};
      }
      scatter(terms, place, n, tables + (lag_count + 1 + l / 2) * size);
    }
    return;
  }
  for (size_t l = 0; l < lag_count; l++) {
    const size_t reach = left > lags[l] ? left - lags[l] : 0, pairs = reach < n ? reach : n;
    increments(x, pairs, lags[l], period, d);
    for (size_t t = 0; t < pairs; t++) {
      const double weight = isnan(d[t]) ? 0 : 1, step = isnan(d[t]) ? 0 : d[t];
      terms[t] = (mori_moment){weight, weight * offset[t], step, step * step};
    }
    scatter(terms, place, pairs, tables + l * size);
  }
}

static size_t centre(const double *restrict x, size_t n, double origin, double *restrict out) {
  size_t gaps = 0;
  for (size_t t = 0; t < n; t++) {
    gaps += isnan(x[t]) ? 1 : 0;
    out[t] = isnan(x[t]) ? 0 : x[t] - origin;
  }
  return gaps;
}

static void presence(const double *restrict x, size_t n, double *restrict out) {
  for (size_t t = 0; t < n; t++) {
    out[t] = isnan(x[t]) ? 0 : 1;
  }
}

static void multiply(const double *a, const double *b, size_t n, double *out) {
#pragma omp simd
  for (size_t t = 0; t < n; t++) {
    out[t] = a[t] * b[t];
  }
}

/* Adds to `vectors` vectors of lags. Times a vector apart share all but one of their loads. */
MORI_INLINE void some_products(const double *a, const double *b, size_t n, size_t vectors,
                               double *sums) {
  enum { MOST = 8 };
  mori_vec total[MOST] = {{0}};
  size_t t = 0;
  for (; t + (size_t)2 * MORI_LANES <= n; t += MORI_LANES) {
    for (const size_t stop = t + MORI_LANES; t < stop; t++) {
      for (size_t j = 0; j < vectors; j++) {
        total[j] += a[t] * mori_load(b + t + j * MORI_LANES) +
                    a[t + MORI_LANES] * mori_load(b + t + (j + 1) * MORI_LANES);
      }
    }
  }
  for (; t < n; t++) {
    for (size_t j = 0; j < vectors; j++) {
      total[j] += a[t] * mori_load(b + t + j * MORI_LANES);
    }
  }
  for (size_t j = 0; j < vectors; j++) {
    mori_store(sums + j * MORI_LANES, mori_load(sums + j * MORI_LANES) + total[j]);
  }
}

static void products(const double *a, const double *b, size_t n, size_t lags, double *sums) {
  size_t k = 0;
  for (; k + (size_t)4 * MORI_LANES < lags; k += (size_t)8 * MORI_LANES) {
    some_products(a, b + k, n, 8, sums + k);
  }
  for (; k < lags; k += (size_t)2 * MORI_LANES) {
    some_products(a, b + k, n, 2, sums + k);
  }
}

static void cross_power(const double *a, const double *b, size_t n, double *restrict sums) {
  for (size_t k = 0; k < 2 * n; k += 2) {
    sums[k] += a[k] * b[k] + a[k + 1] * b[k + 1];
    sums[k + 1] += a[k] * b[k + 1] - a[k + 1] * b[k];
  }
}

MORI_SIMD_DEFINE(mori_series_kernels) = {.tally = tally,
                                         .increments = increments,
                                         .histogram = histogram,
                                         .moments = moments,
                                         .centre = centre,
                                         .presence = presence,
                                         .multiply = multiply,
                                         .products = products,
                                         .cross_power = cross_power};
