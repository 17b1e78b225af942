/* The rows of a text table whose layout is known.
 *
 * One pass counts the rows and cuts the file into pieces. A second parses those on all threads,
 * straight into the array, so memory stays at the size of the result. */
#ifndef MORI_IO_TABLE_H
#define MORI_IO_TABLE_H

#include "io/record.h"

constexpr size_t MORI_NOWHERE = SIZE_MAX;

/* What a column holds. */
enum {
  MORI_COLUMN_NUMBERS = 'n',
  MORI_COLUMN_WORDS = 'w',    /* a number among them is a fault */
  MORI_COLUMN_ANY_TEXT = 't', /* a number is text too */
};

typedef struct mori_table_layout {
  mori_dialect dialect;
  size_t start;     /* the offset of the first row */
  size_t most_rows; /* to read */
  size_t width;
  const char *columns;
  bool keep_gaps; /* whether a row of empty fields counts; in one column that is an empty line */
} mori_table_layout;

typedef struct mori_table_index {
  size_t rows;
  size_t last_row, first_gap; /* offsets; gaps after the last row are ignored */
  size_t longest;             /* bytes in a piece */
  mori_buffer pieces;         /* the caller releases it */
} mori_table_index;

mori_status mori_table_count(mori_context *ctx, const mori_input *input,
                             const mori_table_layout *layout, mori_table_index *index);

typedef struct mori_table_report {
  size_t fault;             /* the offset of the first row that does not fit, or MORI_NOWHERE */
  size_t column;            /* its first field that does not, from 0 */
  size_t marks[MORI_MARKS]; /* the offset of the first number with each, or MORI_NOWHERE */
} mori_table_report;

/* What stands in the place of a number in a column of text. */
typedef struct mori_table_text {
  uint64_t offset : 47, quoted : 1, size : 16;
} mori_table_text;

/* Fills data[rows][width]. A row that does not fit is reported, and is no failure. */
mori_status mori_table_parse(mori_context *ctx, const mori_input *input,
                             const mori_table_layout *layout, const mori_table_index *index,
                             double *data, mori_table_report *report);

#endif
