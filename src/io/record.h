/* The records of a text table and their fields. A record is a line, unless a quoted field holds a
 * line end. All text here is ended by a zero. */
#ifndef MORI_IO_RECORD_H
#define MORI_IO_RECORD_H

#include "io/file.h"
#include "io/number.h"

/* A quote that is not closed within this many bytes is an ordinary character. */
constexpr size_t MORI_LONGEST_QUOTE = (size_t)1 << 14;

typedef struct mori_dialect {
  char separator; /* a space stands for any run of spaces and tabs */
  mori_decimal decimal;
  const char *missing; /* one more spelling of a missing value, or nullptr */
} mori_dialect;

typedef struct mori_record {
  const char *start;
  const char *end;  /* before a comment or the line end */
  const char *next; /* the start of the record that follows */
} mori_record;

/* The record at `start`. It has content unless it is a comment or only blanks. */
mori_record mori_record_at(const char *start);
bool mori_record_has_content(mori_record record);

/* Whether all the fields are empty. */
bool mori_record_is_bare(mori_record record, const mori_dialect *dialect);

/* A field, without the blanks and quotes around it. Quotes within it are still doubled. */
typedef struct mori_field {
  const char *start;
  size_t size;
  bool quoted;
} mori_field;

/* Reads the field at `start`. Returns the start of the next, or nullptr after the last. */
const char *mori_field_at(const char *start, const char *end, char separator, mori_field *field);

typedef enum mori_content {
  MORI_EMPTY = 'e',
  MORI_MISSING = 'm', /* NA and the like */
  MORI_NUMBER = 'n',
  MORI_WORD = 'w',
} mori_content;

/* What a field holds, and its value: NaN for all but a number. */
mori_content mori_field_parse(mori_field field, const mori_dialect *dialect, mori_number *number);

/* The records of an input, a block at a time. Start from {input, offset}, and release `block`. */
typedef struct mori_reader {
  const mori_input *input;
  size_t offset; /* of the block */
  mori_buffer block;
  size_t used;  /* bytes of it that have been handed out */
  size_t whole; /* a record that ends by here is sure to be whole */
} mori_reader;

/* The next record, valid until the next call. Its start is nullptr at the end of the input. */
mori_status mori_reader_next(mori_context *ctx, mori_reader *reader, mori_record *record);

static inline size_t mori_reader_offset(const mori_reader *reader, const char *within) {
  return reader->offset + (size_t)(within - reader->block.bytes);
}

/* The number of the line that holds this offset. */
mori_status mori_line_at(mori_context *ctx, const mori_input *input, size_t offset, size_t *line);

#endif
