/* Baths from tables of J or of the noise spectrum. */
#include <math.h>

#include "bath/parts.h"
#include "core/memory.h"

enum { MAX_ROWS = 100000, OCTAVES_BELOW = 44 };

static mori_status check_table(mori_context *ctx, mori_bath_table table, const char *name) {
  if (table.count < 2 || table.count > MAX_ROWS) {
    return mori_fail(ctx, MORI_INVALID, "a table of %s needs 2 to %d rows, and this has %zu.", name,
                     MAX_ROWS, table.count);
  }
  for (size_t k = 0; k < table.count; k++) {
    const double w = table.w[k], value = table.values[k];
    if (w != 0) {
      MORI_TRY(mori_check_scale(ctx, "|w|", fabs(w)));
    }
    if (k > 0 && w <= table.w[k - 1]) {
      return mori_fail(
          ctx, MORI_INVALID,
          "w is out of order: w[%zu] = %g follows %g. Sort the rows by w, and keep one "
          "for each.",
          k + 1, w, table.w[k - 1]);
    }
    if (!(value >= 0 && value <= 1e60)) {
      return mori_fail(ctx, MORI_INVALID, "%s[%zu] = %g, at w = %g; it must be %s.", name, k + 1,
                       value, w, value < 0 ? "0 or more" : "a number below 1e60");
    }
  }
  if (table.w[table.count - 1] <= 0) {
    return mori_fail(ctx, MORI_INVALID, "the table ends at w = %g. Give %s at positive w.",
                     table.w[table.count - 1], name);
  }
  return MORI_OK;
}

static double chord(mori_bath_table table, size_t k) {
  return (table.values[k + 1] - table.values[k]) / (table.w[k + 1] - table.w[k]);
}

/* The slope of the parabola through three rows, limited so that no cubic overshoots (Steffen). */
static double slope(mori_bath_table table, size_t k) {
  if (table.count == 2) {
    return chord(table, 0);
  }
  const size_t middle = k == 0 ? 1 : k - (k + 1 == table.count);
  const double *w = table.w + middle;
  const double left = chord(table, middle - 1), right = chord(table, middle);
  const double parabola = left + (right - left) * (2 * table.w[k] - w[-1] - w[0]) / (w[1] - w[-1]);
  const double before = k > middle ? right : left, after = k < middle ? left : right;
  if (parabola * before <= 0 || parabola * after <= 0) {
    return 0;
  }
  return copysign(fmin(fabs(parabola), 2 * fmin(fabs(before), fabs(after))), parabola);
}

/* The number of rows at or below w. */
static size_t rows_up_to(mori_bath_table table, double w) {
  size_t below = 0, above = table.count;
  while (below < above) {
    const size_t middle = (below + above) / 2;
    if (table.w[middle] <= w) {
      below = middle + 1;
    } else {
      above = middle;
    }
  }
  return below;
}

/* Zero outside the table. */
static double interpolate(mori_bath_table table, double w) {
  const size_t rows = rows_up_to(table, w);
  if (rows == 0 || rows == table.count) {
    return rows > 0 && w == table.w[rows - 1] ? table.values[rows - 1] : 0;
  }
  const size_t k = rows - 1;
  const double step = w - table.w[k], u = step / (table.w[k + 1] - table.w[k]);
  const double mean = chord(table, k), start = slope(table, k), end = slope(table, k + 1);
  const double bend = 3 * mean - 2 * start - end, twist = start + end - 2 * mean;
  return fmax(table.values[k] + step * (start + u * (bend + u * twist)), 0);
}

/* The first frequency above w > 0 at which the table, or its mirror image, has a row. */
static double next_row(mori_bath_table table, double w) {
  const size_t above = rows_up_to(table, w), mirrored = rows_up_to(table, nextafter(-w, -INFINITY));
  return fmin(above < table.count ? table.w[above] : INFINITY,
              mirrored > 0 ? -table.w[mirrored - 1] : INFINITY);
}

/* How to read one of the two functions of a continuum from a table. */
typedef double reading(mori_bath_table table, double T, double w);

static double listed_density(mori_bath_table J, double, double w) {
  return w < J.w[0] ? J.values[0] * w / J.w[0] : interpolate(J, w);
}

static double thermal_density(mori_bath_table S, double T, double w) {
  return -interpolate(S, fmax(w, S.w[0])) * expm1(-w / T) / 2;
}

static double cold_density(mori_bath_table S, double T, double w) {
  return listed_density(S, T, w) / 2;
}

static double odd_part(mori_bath_table S, double, double w) {
  return (interpolate(S, w) - interpolate(S, -w)) / 2;
}

static double even_part(mori_bath_table S, double T, double w) {
  return interpolate(S, w) - odd_part(S, T, w);
}

static mori_status cut_up(mori_context *ctx, mori_bath_table table, reading *read, double T,
                          mori_piecewise *out) {
  const double end = fmax(table.w[table.count - 1], -table.w[0]);
  mori_piece piece = {.hi = ldexp(next_row(table, 0), -OCTAVES_BELOW)};
  out->rise = 1;
  out->fall = INFINITY;
  while (piece.hi < end) {
    piece.lo = piece.hi;
    piece.hi = fmin(2 * piece.lo, next_row(table, piece.lo));
    for (int j = 0; j < MORI_NODES; j++) {
      piece.values[j] = read(table, T, mori_gauss_node(piece.lo, piece.hi, j));
    }
    MORI_TRY(mori_piecewise_append(ctx, out, &piece));
  }
  return MORI_OK;
}

static mori_status add_readings(mori_context *ctx, mori_bath *bath, mori_bath_table table,
                                reading *density, reading *noise, double T) {
  mori_piecewise J = {0}, even = {0};
  mori_status status = cut_up(ctx, table, density, T, &J);
  if (status == MORI_OK && noise) {
    status = cut_up(ctx, table, noise, T, &even);
  }
  if (status == MORI_OK) {
    const mori_part part = {.family = MORI_TABULATED, .T = T};
    status = mori_bath_add_part(ctx, bath, part, &J, noise ? &even : nullptr);
  }
  mori_free(ctx, J.pieces);
  mori_free(ctx, even.pieces);
  return status;
}

mori_status mori_bath_add_table(mori_context *ctx, mori_bath *bath, mori_bath_table J, double T) {
  MORI_TRY(check_table(ctx, J, "J"));
  if (J.w[0] < 0) {
    return mori_fail(ctx, MORI_INVALID, "w[1] = %g is negative. Give J at w >= 0 only.", J.w[0]);
  }
  if (J.w[0] == 0 && J.values[0] > 0) {
    return mori_fail(ctx, MORI_INVALID,
                     "the reorganisation energy diverges, as J(0) = %g. Set J(0) to 0.",
                     J.values[0]);
  }
  return add_readings(ctx, bath, J, listed_density, nullptr, T);
}

/* Rows at negative w must agree with the temperature, to a hundredth of the largest value. */
static mori_status check_balance(mori_context *ctx, mori_bath_table S, double T) {
  double largest = 0;
  for (size_t k = 0; k < S.count; k++) {
    largest = fmax(largest, S.values[k]);
  }
  for (size_t k = 0; S.w[k] < 0; k++) {
    const double thermal = interpolate(S, -S.w[k]) * exp(S.w[k] / T);
    if (-S.w[k] <= S.w[S.count - 1] && fabs(S.values[k] - thermal) > 0.01 * largest) {
      return mori_fail(ctx, MORI_INVALID,
                       "S(%g) = %g, where a bath at T = %g has %g. Leave out the temperature, or "
                       "the rows at negative w.",
                       S.w[k], S.values[k], T, thermal);
    }
  }
  return MORI_OK;
}

mori_status mori_bath_add_noise(mori_context *ctx, mori_bath *bath, mori_bath_table S, double T) {
  MORI_TRY(check_table(ctx, S, "S"));
  if (isnan(T)) {
    if (S.w[0] >= 0) {
      return mori_fail(ctx, MORI_INVALID,
                       "S starts at w = %g. Give T or beta, or else S at negative w too.", S.w[0]);
    }
    return add_readings(ctx, bath, S, odd_part, even_part, T);
  }
  MORI_TRY(mori_check_strength(ctx, "T", T));
  MORI_TRY(check_balance(ctx, S, T));
  const size_t negative = rows_up_to(S, nextafter(0, -1));
  if (T == 0 && negative + 2 <= S.count) { /* S = 2 J, which has a kink at w = 0 */
    S = (mori_bath_table){S.count - negative, S.w + negative, S.values + negative};
  }
  if (T == 0 && interpolate(S, 0) > 0) {
    return mori_fail(ctx, MORI_INVALID,
                     "the reorganisation energy diverges, as S(0) = %g at T = 0. Set S(0) to 0, or "
                     "raise T.",
                     interpolate(S, 0));
  }
  return add_readings(ctx, bath, S, T > 0 ? thermal_density : cold_density, nullptr, T);
}
