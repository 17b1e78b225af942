/* Decimal numbers to and from doubles: exact, fast, and the same in every locale. */
#ifndef MORI_IO_NUMBER_H
#define MORI_IO_NUMBER_H

#include <stddef.h>

constexpr int MORI_NUMBER_SIZE = 32;

/* What a number shows about its file's decimal mark. In 1.234, the point may mark thousands. */
typedef enum mori_mark {
  MORI_MARK_NONE,
  MORI_MARK_POINT,
  MORI_MARK_MAYBE_POINT,
  MORI_MARK_COMMA,
  MORI_MARK_MAYBE_COMMA,
  MORI_MARKS,
} mori_mark;

typedef struct mori_number {
  double value;
  mori_mark mark;
} mori_number;

/* The decimal marks that are allowed. */
typedef struct mori_decimal {
  bool point, comma;
} mori_decimal;

/* Reads the nearest double from the start of zero-ended text, with Fortran's exponents too (1D5,
 * 1.0-100). Returns the end of the number, or nullptr if there is none or it overflows. */
const char *mori_number_scan(const char *text, mori_decimal decimal, mori_number *number);

/* Whether all `size` bytes are a number as people write it: also with a typographic minus, with
 * groups of thousands, or as nan or inf. */
bool mori_number_parse(const char *text, size_t size, mori_decimal decimal, mori_number *number);

/* Writes the fewest digits that read back as x, and always a point or an exponent. Returns the
 * length, which is below MORI_NUMBER_SIZE. */
size_t mori_number_format(double x, char *text);

#endif
