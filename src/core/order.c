#include "core/order.h"

#include <math.h>
#include <string.h>

#include "core/memory.h"

constexpr int INSERTION_BELOW = 32;
constexpr int MOST_DIGIT_BITS = 11;

typedef struct entry {
  uint64_t key;
  size_t place;
} entry;

/* An integer that orders as the number does. */
static uint64_t key_of(double x) {
  const double plain = isnan(x) ? NAN : x + 0.0; /* one NaN and one zero */
  uint64_t bits;
  memcpy(&bits, &plain, sizeof bits);
  return bits >> 63 ? ~bits : bits | UINT64_C(1) << 63;
}

static double number_of(uint64_t key) {
  const uint64_t bits = key >> 63 ? key ^ UINT64_C(1) << 63 : ~key;
  double x;
  memcpy(&x, &bits, sizeof x);
  return x;
}

static void insertion_sort(entry *entries, size_t n) {
  for (size_t i = 1; i < n; i++) {
    const entry moving = entries[i];
    size_t at = i;
    for (; at > 0 && entries[at - 1].key > moving.key; at--) {
      entries[at] = entries[at - 1];
    }
    entries[at] = moving;
  }
}

static int bit_width(uint64_t x) { return 64 - __builtin_clzll(x); }

/* Deals the entries into buckets by the leading digit of their range, then sorts each bucket. Every
 * level takes at least 5 bits from the range, which bounds the recursion. */
static void radix_sort(const mori_context *ctx, entry *entries, entry *spare, size_t n) {
  uint64_t low = UINT64_MAX, high = 0;
  for (size_t i = 0; i < n; i++) {
    low = entries[i].key < low ? entries[i].key : low;
    high = entries[i].key > high ? entries[i].key : high;
  }
  if (low == high || mori_cancelled(ctx)) {
    return;
  }
  const int bits = bit_width(n) < MOST_DIGIT_BITS ? bit_width(n) : MOST_DIGIT_BITS;
  const int shift = bit_width(high - low) > bits ? bit_width(high - low) - bits : 0;
  const size_t buckets = ((high - low) >> shift) + 1;
  size_t next[(1 << MOST_DIGIT_BITS) + 1];
  memset(next, 0, (buckets + 1) * sizeof *next);
  for (size_t i = 0; i < n; i++) {
    next[((entries[i].key - low) >> shift) + 1]++;
  }
  for (size_t b = 1; b < buckets; b++) {
    next[b] += next[b - 1];
  }
  for (size_t i = 0; i < n; i++) {
    spare[next[(entries[i].key - low) >> shift]++] = entries[i];
  }
  memcpy(entries, spare, n * sizeof *entries);
  for (size_t b = 0, first = 0; b < buckets; first = next[b++]) {
    const size_t count = next[b] - first;
    if (count < INSERTION_BELOW) {
      insertion_sort(entries + first, count);
    } else {
#pragma omp task if (count > 4096)
      radix_sort(ctx, entries + first, spare + first, count);
    }
  }
}

mori_status mori_sort(mori_context *ctx, size_t rows, size_t n, const double *x, double *sorted,
                      double *places) {
  MORI_POOL(pool, ctx);
  entry *entries = mori_take_raw(&pool, n, sizeof *entries);
  entry *spare = mori_take_raw(&pool, n, sizeof *spare);
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  for (size_t first = 0; first < rows * n; first += n) {
    for (size_t i = 0; i < n; i++) {
      entries[i] = (entry){key_of(x[first + i]), i};
    }
    if (n < INSERTION_BELOW) {
      insertion_sort(entries, n);
    } else {
#pragma omp parallel num_threads(mori_threads_for(ctx, 10.0 * (double)n))
#pragma omp single
      radix_sort(ctx, entries, spare, n);
    }
    MORI_TRY(mori_poll(ctx));
    for (size_t i = 0; sorted && i < n; i++) {
      sorted[first + i] = number_of(entries[i].key);
    }
    for (size_t i = 0; places && i < n; i++) {
      places[first + i] = (double)entries[i].place + 1;
    }
  }
  return MORI_OK;
}
