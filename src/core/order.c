/* Quicksort between two buffers, down to pieces that a network sorts. */
#include "core/order.h"

#include <math.h>
#include <string.h>

#include "core/memory.h"

/* Pieces of more elements are offered to other threads. */
constexpr size_t SHARED = 4096;
constexpr size_t MOST_SAMPLES = 32;

/* One row: its two buffers, of which `sorted` gets the result, and the places that are wanted. */
typedef struct job {
  const mori_context *ctx;
  const mori_order_kernels *kernels;
  double *sorted, *spare;
  size_t first, end;
  bool threaded;
} job;

/* The median of a few values at scattered places. */
static double choose_pivot(const job *j, const double *x, size_t n) {
  const size_t count = n > SHARED ? MOST_SAMPLES : MORI_MAX_LANES;
  double samples[MOST_SAMPLES];
  uint64_t state = n;
  for (size_t i = 0; i < count; i++) {
    state = state * 6364136223846793005 + 1442695040888963407;
    samples[i] = x[(unsigned __int128)state * n >> 64];
  }
  j->kernels->sort_few(count, samples, samples);
  return samples[count / 2];
}

/* Sorts the places from `low` to before `high`, whose values are in the buffer `from`. */
static void sort_piece(const job *j, double *from, size_t low, size_t high) {
  while (low < j->end && high > j->first && !mori_cancelled(j->ctx)) {
    const size_t n = high - low;
    if (n <= j->kernels->most_few) {
      j->kernels->sort_few(n, from + low, j->sorted + low);
      return;
    }
    double *to = from == j->sorted ? j->spare : j->sorted;
    const double pivot = choose_pivot(j, from + low, n);
    const size_t middle = low + j->kernels->split(n, from + low, pivot, to + low);
    if (middle == high) { /* the pivot is the greatest value: set its copies aside */
      const double below = pivot > -INFINITY ? nextafter(pivot, -INFINITY) : NAN;
      const size_t equal = low + j->kernels->split(n, from + low, below, to + low);
      memmove(j->sorted + equal, to + equal, (high - equal) * sizeof *to);
      high = equal;
    } else {
      const bool lower_is_smaller = middle - low < high - middle;
      const size_t start = lower_is_smaller ? low : middle, stop = lower_is_smaller ? middle : high;
      if (j->threaded && n > SHARED) {
#pragma omp task
        sort_piece(j, to, start, stop);
      } else {
        sort_piece(j, to, start, stop);
      }
      *(lower_is_smaller ? &low : &high) = middle;
    }
    from = to;
  }
}

/* Sorts n numbers that stand in the job's `sorted`, and waits for the threads that helped. */
static void sort_numbers(const job *j, size_t n) {
  if (j->threaded) {
#pragma omp taskgroup
    sort_piece(j, j->sorted, 0, n);
  } else {
    sort_piece(j, j->sorted, 0, n);
  }
}

static void sort_values(job j, size_t n, const double *x) {
  sort_numbers(&j, j.kernels->split(n, x, INFINITY, j.sorted));
}

/* A place under the leading bits of its key. Read as a number, it is finite and orders alike. */
typedef union tag {
  double number;
  uint64_t bits;
} tag;

/* An integer that orders as the number does, with one NaN and one zero. */
static uint64_t key_of(double x) {
  const tag plain = {isnan(x) ? NAN : x + 0.0};
  return plain.bits ^ ((uint64_t)((int64_t)plain.bits >> 63) | UINT64_C(1) << 63);
}

/* Orders the n tags in the job's `sorted`, whose lowest `bits` are places in x. Those whose keys
 * could not be told apart in the bits that are left are ordered again, within their own range. */
static void sort_tags(job j, size_t n, const double *x, int bits) {
  tag *tags = (tag *)j.sorted;
  const uint64_t place = (UINT64_C(1) << bits) - 1, normal = UINT64_C(1) << 52;
  uint64_t low = UINT64_MAX, high = 0;
  for (size_t i = 0; i < n; i++) {
    const uint64_t key = key_of(x[tags[i].bits & place]);
    low = key < low ? key : low;
    high = key > high ? key : high;
  }
  const int excess = low == high ? 0 : bits + 2 - __builtin_clzll(high - low);
  const int shift = excess > 0 ? excess : 0;
  for (size_t i = 0; i < n; i++) {
    const uint64_t at = tags[i].bits & place;
    tags[i].bits = normal + ((key_of(x[at]) - low) >> shift << bits | at);
  }
  sort_numbers(&j, n);
  for (size_t i = 0, end; shift > 0 && i + 1 < n && !mori_cancelled(j.ctx); i = end) {
    for (end = i + 1; end < n && (tags[end].bits ^ tags[i].bits) <= place;) {
      end++;
    }
    if (end - i > 1) {
      job run = j;
      run.sorted += i;
      run.threaded = j.threaded && end - i > SHARED;
      sort_tags(run, end - i, x, bits);
    }
  }
}

static void sort_places(job j, size_t n, const double *x) {
  tag *tags = (tag *)j.sorted;
  const int bits = 64 - __builtin_clzll(n);
  for (size_t i = 0; i < n; i++) {
    tags[i].bits = i;
  }
  sort_tags(j, n, x, bits);
  for (size_t i = 0; i < n; i++) {
    tags[i].number = (double)(int64_t)(tags[i].bits & ((UINT64_C(1) << bits) - 1)) + 1;
  }
}

static mori_status each_row(mori_context *ctx, void (*sort)(job, size_t, const double *), job j,
                            size_t rows, size_t n, const double *x) {
  MORI_POOL(pool, ctx);
  const int threads = mori_threads_for(ctx, 10.0 * (double)(rows * n));
  const size_t shares = rows < (size_t)threads ? rows : (size_t)threads;
  j.spare = mori_take_raw(&pool, shares * n, sizeof *j.spare);
  if (!j.spare) {
    return MORI_NO_MEMORY;
  }
  j.ctx = ctx;
  j.kernels = MORI_SIMD_PICK(ctx, mori_order_kernels);
  j.threaded = threads > 1 && n > SHARED;
  if (rows == 1 && threads == 1 && n > 0) {
    sort(j, n, x);
    return mori_poll(ctx);
  }
#pragma omp parallel for num_threads(threads)
  for (size_t share = 0; share < shares; share++) {
    for (size_t row = rows * share / shares; n > 0 && row < rows * (share + 1) / shares; row++) {
      job own = j;
      own.sorted += row * n;
      own.spare += share * n;
      sort(own, n, x + row * n);
    }
  }
  return mori_poll(ctx);
}

mori_status mori_sort(mori_context *ctx, size_t rows, size_t n, const double *x, size_t first,
                      size_t end, double *sorted) {
  return each_row(ctx, sort_values, (job){.sorted = sorted, .first = first, .end = end}, rows, n,
                  x);
}

mori_status mori_argsort(mori_context *ctx, size_t rows, size_t n, const double *x,
                         double *places) {
  return each_row(ctx, sort_places, (job){.sorted = places, .end = n}, rows, n, x);
}
