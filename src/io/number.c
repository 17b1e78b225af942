#include "io/number.h"

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

constexpr int MOST_DIGITS = 19; /* that always fit 64 bits */
constexpr int DECIDING_DIGITS =
    770; /* no later one changes the nearest double, but by not being zero */
constexpr int LARGEST_EXPONENT = 400;
constexpr int LONGEST_SPELLING = 64;

/* Exact in the 64 bits of a long double, and up to 1e22 in a double. */
constexpr int EXACT_POWER = 27;
#define POWERS_TO_22(s)                                                                            \
  1e0##s, 1e1##s, 1e2##s, 1e3##s, 1e4##s, 1e5##s, 1e6##s, 1e7##s, 1e8##s, 1e9##s, 1e10##s,         \
      1e11##s, 1e12##s, 1e13##s, 1e14##s, 1e15##s, 1e16##s, 1e17##s, 1e18##s, 1e19##s, 1e20##s,    \
      1e21##s, 1e22##s
static const double powers[] = {POWERS_TO_22()};
static const long double long_powers[] = {POWERS_TO_22(L), 1e23L, 1e24L, 1e25L, 1e26L, 1e27L};

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

/* x 10^exponent, with one rounding for each 27 of the exponent. */
static long double shifted(long double x, long exponent) {
  for (; exponent > EXACT_POWER; exponent -= EXACT_POWER) {
    x *= long_powers[EXACT_POWER];
  }
  for (; exponent < -EXACT_POWER; exponent += EXACT_POWER) {
    x /= long_powers[EXACT_POWER];
  }
  return exponent < 0 ? x / long_powers[-exponent] : x * long_powers[exponent];
}

/* The C library's exact reading of the digits in [first, end), as an integer, times 10^exponent. */
static double read_exactly(const char *first, const char *end, long exponent) {
  char text[DECIDING_DIGITS + MORI_NUMBER_SIZE] = "0";
  size_t size = 1;
  bool more = false;
  for (const char *p = first; p < end; p++) {
    if (is_digit(*p) && size > DECIDING_DIGITS) {
      more |= *p != '0';
      exponent++;
    } else if (is_digit(*p) && (size > 1 || *p != '0')) {
      text[size++] = *p;
    }
  }
  snprintf(text + size, sizeof text - size, "%de%ld", more, exponent - 1);
  return strtod(text, nullptr);
}

/* The double nearest digits 10^exponent, unless that is too near a tie to tell. A long double has
 * eleven spare bits, so it mostly can. */
static inline bool round_quickly(uint64_t digits, long exponent, double *value) {
  if (digits < (uint64_t)1 << DBL_MANT_DIG && exponent >= -22 && exponent <= 22) {
    const double whole = (double)(int64_t)digits;
    *value = exponent < 0 ? whole / powers[-exponent] : whole * powers[exponent];
    return true;
  }
  if (labs(exponent) > LARGEST_EXPONENT) {
    return false;
  }
  const long double x = shifted((long double)digits, exponent);
  const long double doubt = x * (labs(exponent) <= EXACT_POWER ? LDBL_EPSILON : 9 * LDBL_EPSILON);
  *value = (double)(x + doubt);
  return *value == (double)(x - doubt);
}

static inline const char *scan_digits(const char *p, uint64_t *digits) {
  uint64_t sum = *digits;
  for (; is_digit(*p); p++) {
    sum = 10 * sum + (uint64_t)(*p - '0');
  }
  *digits = sum;
  return p;
}

/* Fortran leaves the letter out of an exponent of three digits. */
static inline const char *scan_exponent(const char *p, bool has_fraction, long *exponent) {
  const bool letter = (*p | 32) == 'e' || (*p | 32) == 'd';
  const bool sign = p[letter] == '-' || p[letter] == '+';
  if (!letter && !sign) {
    return p;
  }
  const char *first = p + letter + sign;
  uint64_t size = 0;
  const char *end = scan_digits(first, &size);
  if (end == first || end - first > 9 || (!letter && !(has_fraction && end - first == 3))) {
    return p;
  }
  *exponent = p[letter] == '-' ? -(long)size : (long)size;
  return end;
}

static bool fits(const char *first, const char *end, bool has_mark) {
  if (end - first - has_mark <= MOST_DIGITS) {
    return true;
  }
  const char *significant = first + strspn(first, "0.,");
  return end - significant <= MOST_DIGITS;
}

const char *mori_number_scan(const char *text, mori_decimal decimal, mori_number *number) {
  const bool negative = *text == '-';
  const char *first = text + (negative | (*text == '+'));
  uint64_t digits = 0;
  const char *mark = scan_digits(first, &digits);
  const bool comma = *mark == ',' && decimal.comma && is_digit(mark[1]);
  const bool has_mark = comma || (*mark == '.' && decimal.point);
  const char *last = has_mark ? scan_digits(mark + 1, &digits) : mark;
  if (last - first == has_mark) {
    return nullptr;
  }
  const long places = last - mark - has_mark;
  long exponent = 0;
  const char *end = scan_exponent(last, places > 0, &exponent);
  double value;
  if (!fits(first, last, has_mark) || !round_quickly(digits, exponent - places, &value)) {
    value = read_exactly(first, last, exponent - places);
  }
  const bool maybe =
      places == 3 && end == last && mark > first && mark - first <= 3 && *first > '0';
  number->mark = has_mark ? (comma ? MORI_MARK_COMMA : MORI_MARK_POINT) + maybe : MORI_MARK_NONE;
  number->value = value * (1 - 2 * negative); /* no branch, since signs are often random */
  return value <= DBL_MAX ? end : nullptr;
}

static size_t prefix(const char *text, const char *start) {
  return strncmp(text, start, strlen(start)) == 0 ? strlen(start) : 0;
}

/* Copies 12'345'678.9 without `spacer`. False unless that stands between groups of three. */
static bool ungroup(const char *text, const char *spacer, char *plain) {
  const size_t sign = *text == '-' || *text == '+', lead = strspn(text + sign, "0123456789");
  if (lead < 1 || lead > 3 || text[sign] == '0' || !prefix(text + sign + lead, spacer)) {
    return false;
  }
  plain = mempcpy(plain, text, sign + lead);
  for (text += sign + lead; prefix(text, spacer); text += 3) {
    text += strlen(spacer);
    if (strspn(text, "0123456789") != 3) {
      return false;
    }
    plain = mempcpy(plain, text, 3);
  }
  memcpy(plain, text, strlen(text) + 1);
  return true;
}

static bool scan_all(const char *text, mori_decimal decimal, mori_number *number) {
  const char *end = mori_number_scan(text, decimal, number);
  return end && !*end;
}

static bool parse_grouped(const char *text, mori_decimal decimal, mori_number *number) {
  static const char *const spacers[] = {",", ".", "'", "\u2019", "\u00a0", "\u202f", "\u2009"};
  char plain[LONGEST_SPELLING + 1];
  for (size_t i = 0; i < sizeof spacers / sizeof *spacers; i++) {
    const bool commas = *spacers[i] == ',', points = *spacers[i] == '.';
    const mori_decimal rest = {decimal.point && !points, decimal.comma && !commas};
    if ((rest.point || rest.comma) && ungroup(text, spacers[i], plain) &&
        scan_all(plain, rest, number)) {
      number->mark = commas ? MORI_MARK_POINT : points ? MORI_MARK_COMMA : number->mark;
      return true;
    }
  }
  return false;
}

static bool parse_special(const char *text, mori_number *number) {
  const char *word = text + (*text == '-' || *text == '+');
  const bool infinite = strcasecmp(word, "inf") == 0 || strcasecmp(word, "infinity") == 0;
  *number = (mori_number){!infinite ? NAN : *text == '-' ? -INFINITY : INFINITY, MORI_MARK_NONE};
  return infinite || strcasecmp(word, "nan") == 0;
}

bool mori_number_parse(const char *text, size_t size, mori_decimal decimal, mori_number *number) {
  if (mori_number_scan(text, decimal, number) == text + size) {
    return true;
  }
  if (size > LONGEST_SPELLING) {
    return false;
  }
  char copy[LONGEST_SPELLING + 1];
  *(char *)mempcpy(copy, text, size) = '\0';
  char *start = copy;
  if (prefix(copy, "\u2212")) {
    start += strlen("\u2212") - 1;
    *start = '-';
  }
  return parse_special(start, number) || scan_all(start, decimal, number) ||
         parse_grouped(start, decimal, number);
}

static char *write_digits(uint64_t digits, char *end) {
  do {
    *--end = (char)('0' + digits % 10);
    digits /= 10;
  } while (digits);
  return end;
}

static bool reads_back(uint64_t digits, long exponent, double x) {
  double value;
  if (!round_quickly(digits, exponent, &value)) {
    char text[MORI_NUMBER_SIZE] = "";
    char *end = text + sizeof text - 1;
    value = read_exactly(write_digits(digits, end), end, exponent);
  }
  return value == x;
}

/* Positive x as digits 10^exponent. The first try has 14 or 15 digits, and 17 always do. */
static uint64_t shortest_digits(double x, long *exponent) {
  *exponent = (long)floor((ilogb(x) + 1) * (M_LN2 / M_LN10)) - 14;
  uint64_t digits;
  while (digits = (uint64_t)llrintl(shifted(x, -*exponent)), !reads_back(digits, *exponent, x)) {
    --*exponent;
  }
  for (; digits % 10 == 0; digits /= 10) {
    ++*exponent;
  }
  return digits;
}

static char *write_zeros(char *text, long count) {
  return (char *)memset(text, '0', (size_t)count) + count;
}

/* `point` is how many of the digits stand before the decimal point. */
static char *write_fixed(char *text, const char *digits, long count, long point) {
  if (point <= 0) {
    return mempcpy(write_zeros(stpcpy(text, "0."), -point), digits, (size_t)count);
  }
  if (point >= count) {
    return stpcpy(write_zeros(mempcpy(text, digits, (size_t)count), point - count), ".0");
  }
  text = stpcpy(mempcpy(text, digits, (size_t)point), ".");
  return mempcpy(text, digits + point, (size_t)(count - point));
}

size_t mori_number_format(double x, char *text) {
  char *p = text;
  if (signbit(x) && !isnan(x)) {
    *p++ = '-';
  }
  if (!isfinite(x) || x == 0) {
    return (size_t)(stpcpy(p, isnan(x) ? "nan" : x == 0 ? "0.0" : "inf") - text);
  }
  char room[MORI_NUMBER_SIZE];
  char *const end = room + sizeof room;
  long exponent;
  const char *digits = write_digits(shortest_digits(fabs(x), &exponent), end);
  const long count = end - digits, point = count + exponent;
  if (point > -4 && point <= 16) {
    return (size_t)(write_fixed(p, digits, count, point) - text);
  }
  p = stpcpy(write_fixed(p, digits, count, 1), point > 0 ? "e" : "e-");
  digits = write_digits((uint64_t)labs(point - 1), end);
  return (size_t)((char *)mempcpy(p, digits, (size_t)(end - digits)) - text);
}
