/* Partitions and sorting networks. */
#include "core/order.h"
#include "core/simd.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#define UNROLLED _Pragma("GCC unroll 16")

/* AT_MOST has a bit for each lane in which a <= b. */
#if defined(__AVX512F__)
#define AT_MOST(a, b) _mm512_cmp_pd_mask(a, b, _CMP_LE_OQ)
#define LESSER _mm512_min_pd
#define GREATER _mm512_max_pd
#elif defined(__AVX2__)
#define AT_MOST(a, b) _mm256_movemask_pd((mori_vec)((a) <= (b)))
#define LESSER _mm256_min_pd
#define GREATER _mm256_max_pd
#else
#define AT_MOST(a, b) (((a)[0] <= (b)[0]) | ((a)[1] <= (b)[1]) << 1)
#define LESSER mori_vmin
#define GREATER mori_vmax
#endif

/* For each set of lanes, the order that brings them to the front, at four bits a lane. */
#define BELOW(set, i) __builtin_popcount((set) & ((1U << (i)) - 1))
#define PLACE(set, i) ((set) >> (i) & 1 ? BELOW(set, i) : BELOW(set, 8) + BELOW(~(set), i))
#define LANE(set, i) ((uint32_t)(i) << 4 * PLACE(set, i))
#define ORDER(s)                                                                                   \
  (LANE(s, 1) | LANE(s, 2) | LANE(s, 3) | LANE(s, 4) | LANE(s, 5) | LANE(s, 6) | LANE(s, 7))
#define ORDERS_4(s) ORDER(s), ORDER((s) + 1), ORDER((s) + 2), ORDER((s) + 3)
#define ORDERS_16(s) ORDERS_4(s), ORDERS_4((s) + 4), ORDERS_4((s) + 8), ORDERS_4((s) + 12)
#define ORDERS_64(s) ORDERS_16(s), ORDERS_16((s) + 16), ORDERS_16((s) + 32), ORDERS_16((s) + 48)
static const uint32_t orders[] = {ORDERS_64(0U), ORDERS_64(64U), ORDERS_64(128U), ORDERS_64(192U)};

constexpr int MOST_ROWS = 16;

MORI_INLINE mori_mask lane_numbers(void) {
  mori_mask numbers;
  UNROLLED for (int lane = 0; lane < MORI_LANES; lane++) { numbers[lane] = lane; }
  return numbers;
}

MORI_INLINE mori_vec to_front(mori_vec v, unsigned set) {
  return mori_permute(v, (int64_t)orders[set] >> 4 * lane_numbers());
}

static size_t split(size_t n, const double *from, double pivot, double *to) {
  size_t low = 0, high = n, i = 0;
  for (; i < n % MORI_LANES; i++) {
    const bool front = from[i] <= pivot;
    to[low] = to[high - 1] = from[i];
    low += front;
    high -= !front;
  }
  /* Each vector goes to both ends. The gap is whole vectors, so no spare lane lands on a value. */
  for (const mori_vec limit = mori_splat(pivot); i < n; i += MORI_LANES) {
    const mori_vec v = mori_load(from + i);
    const unsigned set = AT_MOST(v, limit);
    const mori_vec parted = to_front(v, set);
    mori_store(to + low, parted);
    mori_store(to + high - MORI_LANES, parted);
    low += __builtin_popcount(set);
    high -= MORI_LANES - __builtin_popcount(set);
  }
  return low;
}

static void pick(const double *from, const uint8_t *mask, size_t count, double *to) {
  size_t found = 0;
  for (; found + MORI_LANES <= count; from += MORI_LANES, mask += MORI_LANES) {
    uint64_t bytes = 0;
    memcpy(&bytes, mask, MORI_LANES);
    /* The product gathers the lowest bit of each byte in the highest. */
    const unsigned set = (bytes & 0x0101010101010101) * 0x0102040810204080 >> 56;
    mori_store(to + found, to_front(mori_load(from), set));
    found += __builtin_popcount(set);
  }
  while (found < count) {
    to[found] = *from++;
    found += *mask++ & 1;
  }
}

/* Orders each element i with the element i ^ flip, where i = lane * rows + row. `top` is the
 * highest bit of `flip`. Counted that way, most steps of a network move nothing between lanes. */
MORI_INLINE void exchange(int rows, mori_vec *v, int flip, int top) {
  mori_vec next[MOST_ROWS];
  UNROLLED for (int row = 0; row < rows; row++) {
    const mori_vec across = v[row ^ flip % rows];
    if (top < rows) {
      next[row] = row & top ? GREATER(v[row], across) : LESSER(v[row], across);
    } else {
      const mori_vec other = mori_permute(across, lane_numbers() ^ flip / rows);
      next[row] = mori_select((lane_numbers() & top / rows) != 0, GREATER(v[row], other),
                              LESSER(v[row], other));
    }
  }
  UNROLLED for (int row = 0; row < rows; row++) { v[row] = next[row]; }
}

/* A perfect shuffle of the two halves. log2(rows) of them turn columns into rows. */
MORI_INLINE void interleave(int rows, mori_vec *v) {
  mori_vec next[MOST_ROWS];
  UNROLLED for (int row = 0; row < rows; row++) {
    const mori_mask source = (lane_numbers() + row % 2 * MORI_LANES) >> 1;
    next[row] = mori_select((lane_numbers() & 1) != 0, mori_permute(v[(rows + row) / 2], source),
                            mori_permute(v[row / 2], source));
  }
  UNROLLED for (int row = 0; row < rows; row++) { v[row] = next[row]; }
}

/* Batcher's bitonic network on 2^row_bits vectors, which the n numbers more than half fill. */
MORI_INLINE void network(int row_bits, size_t n, const double *from, double *to) {
  const int rows = 1 << row_bits;
  mori_vec v[MOST_ROWS];
  UNROLLED for (int row = 0; row < rows; row++) {
    const size_t at = row * MORI_LANES, start = at + MORI_LANES <= n ? at : n - MORI_LANES;
    v[row] = mori_select(lane_numbers() + (int64_t)start >= (int64_t)at, mori_load(from + start),
                         mori_splat(INFINITY));
  }
  UNROLLED for (int stage = 0; stage < row_bits + __builtin_ctz(MORI_LANES); stage++) {
    exchange(rows, v, (2 << stage) - 1, 1 << stage);
    UNROLLED for (int bit = stage - 1; bit >= 0; bit--) { exchange(rows, v, 1 << bit, 1 << bit); }
  }
  UNROLLED for (int bit = 0; bit < row_bits; bit++) { interleave(rows, v); }
  double sorted[MOST_ROWS * MORI_LANES];
  UNROLLED for (int row = 0; row < rows; row++) { mori_store(sorted + row * MORI_LANES, v[row]); }
  UNROLLED for (int row = 0; row < rows; row++) {
    const size_t at = row * MORI_LANES;
    if (2 * row < rows || at + MORI_LANES <= n) {
      mori_store(to + at, v[row]);
    }
  }
  mori_store(to + n - MORI_LANES, mori_load(sorted + n - MORI_LANES));
}

static void insert(size_t n, const double *from, double *to) {
  for (size_t i = 0; i < n; i++) {
    const double moving = from[i];
    size_t at = i;
    for (; at > 0 && to[at - 1] > moving; at--) {
      to[at] = to[at - 1];
    }
    to[at] = moving;
  }
}

static void sort_few(size_t n, const double *from, double *to) {
  if (n < MORI_LANES) {
    insert(n, from, to);
  } else if (n <= 2 * MORI_LANES) {
    network(1, n, from, to);
  } else if (n <= 4 * MORI_LANES) {
    network(2, n, from, to);
  } else if (n <= 8 * MORI_LANES) {
    network(3, n, from, to);
  } else {
    network(4, n, from, to);
  }
}

MORI_SIMD_DEFINE(mori_order_kernels) = {
    .most_few = MOST_ROWS * MORI_LANES, .sort_few = sort_few, .split = split, .pick = pick};
