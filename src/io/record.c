#include "io/record.h"

#include <math.h>
#include <string.h>

#include "core/memory.h"

constexpr size_t BLOCK = (size_t)1 << 17;

static bool is_blank(char c) { return c == ' ' || c == '\t'; }

static const char *skip_blanks(const char *p) {
  while (is_blank(*p)) {
    p++;
  }
  return p;
}

/* Spreadsheets write their errors as #N/A, #DIV/0!, #NAME? and so on, in each language. */
static bool is_spreadsheet_error(const char *hash) {
  const size_t size = strspn(hash + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
  return strncmp(hash, "#N/A", 4) == 0 ||
         (size >= 3 && (hash[size + 1] == '!' || hash[size + 1] == '?'));
}

static bool is_comment(const char *p) {
  return *p == '%' || (*p == '#' && !is_spreadsheet_error(p));
}

/* After the start of a line, a comment has to follow a number and a blank. */
static bool is_late_comment(const char *start, const char *hash) {
  const char *p = hash;
  while (p > start && is_blank(p[-1])) {
    p--;
  }
  return p > start && p < hash && strchr("0123456789.", p[-1]) && is_comment(hash);
}

static bool may_border_field(char c) { return strchr(" \t,;|:\r\n", c); }

/* The quote that closes the field which `open` starts, or nullptr. */
static const char *closing_quote(const char *open) {
  for (const char *p = open + 1; *p && (size_t)(p - open) < MORI_LONGEST_QUOTE; p++) {
    if (*p == '"' && p[1] != '"') {
      return may_border_field(p[1]) ? p : nullptr;
    }
    p += *p == '"';
  }
  return nullptr;
}

static const char *content_end(const char *start) {
  for (const char *p = start;; p++) {
    p += strcspn(p, "\n\r\"#");
    if (*p == '"') {
      const char *close = p == start || may_border_field(p[-1]) ? closing_quote(p) : nullptr;
      p = close ? close : p;
    } else if (*p != '#' || is_late_comment(start, p)) {
      return p;
    }
  }
}

mori_record mori_record_at(const char *start) {
  const char *end = is_comment(skip_blanks(start)) ? start : content_end(start);
  const char *p = *end == '\n' ? end : end + strcspn(end, "\n\r");
  if (*p == '\r') { /* Python on Windows can write \r\r\n */
    p += p[1] == '\n' ? 1 : p[1] == '\r' && p[2] == '\n' ? 2 : 0;
  }
  return (mori_record){start, end, *p ? p + 1 : p};
}

bool mori_record_has_content(mori_record record) { return skip_blanks(record.start) < record.end; }

bool mori_record_is_bare(mori_record record, const mori_dialect *dialect) {
  const char *p = record.start;
  while (p < record.end && (is_blank(*p) || *p == dialect->separator || *p == '"')) {
    p++;
  }
  return p == record.end;
}

static const char *skip_padding(const char *p, const char *end, char separator) {
  while (p < end && is_blank(*p) && (*p != separator || separator == ' ')) {
    p++;
  }
  return p;
}

static mori_field trimmed(const char *start, const char *end, bool quoted) {
  start = skip_padding(start, end, ' ');
  while (end > start && is_blank(end[-1])) {
    end--;
  }
  return (mori_field){start, (size_t)(end - start), quoted};
}

const char *mori_field_at(const char *start, const char *end, char separator, mori_field *field) {
  start = skip_padding(start, end, separator);
  const char *close = *start == '"' ? closing_quote(start) : nullptr;
  close = close && close < end ? close : nullptr;
  const char *stop = close ? close : start;
  while (stop < end && *stop != separator && !(separator == ' ' && *stop == '\t')) {
    stop++;
  }
  *field = close && skip_padding(close + 1, stop, ' ') == stop ? trimmed(start + 1, close, true)
                                                               : trimmed(start, stop, false);
  if (separator == ' ') {
    stop = skip_padding(stop, end, ' ');
    return stop < end ? stop : nullptr;
  }
  return stop < end ? stop + 1 : nullptr;
}

static bool is(mori_field field, const char *word) {
  return word && strlen(word) == field.size && memcmp(field.start, word, field.size) == 0;
}

mori_content mori_field_parse(mori_field field, const mori_dialect *dialect, mori_number *number) {
  static const char *const missing[] = {"NA", "N/A", "n/a", "#N/A", "NULL", "null", "None"};
  mori_content content = field.size == 0 ? MORI_EMPTY : MORI_WORD;
  if (content == MORI_WORD &&
      mori_number_parse(field.start, field.size, dialect->decimal, number)) {
    return MORI_NUMBER;
  }
  for (size_t i = 0; content == MORI_WORD && i < sizeof missing / sizeof *missing; i++) {
    content = is(field, missing[i]) || is(field, dialect->missing) ? MORI_MISSING : MORI_WORD;
  }
  *number = (mori_number){NAN, MORI_MARK_NONE};
  return content;
}

/* Moves the block up to the first record that has not been handed out; a long one doubles it. */
static mori_status refill(mori_context *ctx, mori_reader *reader) {
  mori_buffer *block = &reader->block;
  const size_t unused = block->size - reader->used;
  const size_t wanted = 2 * unused > BLOCK ? 2 * unused : BLOCK;
  reader->offset += reader->used;
  reader->used = block->size = 0;
  const size_t left = reader->input->size - reader->offset, size = left < wanted ? left : wanted;
  MORI_TRY(mori_buffer_reserve(ctx, block, size + 1));
  MORI_TRY(mori_input_read(ctx, reader->input, reader->offset, block->bytes, size));
  block->bytes[size] = '\0';
  block->size = size;
  reader->whole = size == left ? size : size - MORI_LONGEST_QUOTE - 2;
  const char *zero = memchr(block->bytes, '\0', size);
  if (zero) {
    return mori_fail(ctx, MORI_INVALID,
                     "%s: byte %zu is zero, so this is not text, or it is damaged. For text in "
                     "16 bits, give encoding = \"UTF-16LE\".",
                     reader->input->path, mori_reader_offset(reader, zero) + 1);
  }
  return MORI_OK;
}

mori_status mori_reader_next(mori_context *ctx, mori_reader *reader, mori_record *record) {
  while (reader->offset + reader->used < reader->input->size) {
    if (reader->used < reader->whole) {
      *record = mori_record_at(reader->block.bytes + reader->used);
      if (record->next <= reader->block.bytes + reader->whole) {
        reader->used = (size_t)(record->next - reader->block.bytes);
        return MORI_OK;
      }
    }
    MORI_TRY(refill(ctx, reader));
  }
  *record = (mori_record){0};
  return MORI_OK;
}

mori_status mori_line_at(mori_context *ctx, const mori_input *input, size_t offset, size_t *line) {
  MORI_POOL(pool, ctx);
  char *block = mori_take_raw(&pool, BLOCK, 1);
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  char previous = '\0';
  *line = 1;
  for (size_t done = 0; done < offset; done += BLOCK) {
    const size_t size = offset - done < BLOCK ? offset - done : BLOCK;
    MORI_TRY(mori_input_read(ctx, input, done, block, size));
    for (size_t i = 0; i < size; previous = block[i++]) {
      *line += block[i] == '\r' || (block[i] == '\n' && previous != '\r');
    }
  }
  return MORI_OK;
}
