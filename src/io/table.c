#include "io/table.h"

#include <math.h>
#include <omp.h>
#include <string.h>

#include "core/memory.h"

constexpr size_t PIECE_BYTES = (size_t)1 << 16;
constexpr size_t SPAN_BYTES = (size_t)1 << 11;

/* A piece ends where the next starts. */
typedef struct piece {
  size_t offset, row;
} piece;

typedef enum role { SKIPPED, GAP, ROW } role;

static bool starts_number(char c) { return (c >= '0' && c <= '9') || c == '-'; }

static role role_of(mori_record record, const mori_table_layout *layout) {
  if (starts_number(*record.start)) {
    return ROW;
  }
  if (layout->width == 1 && (*record.start == '\n' || *record.start == '\r')) {
    return GAP;
  }
  if (!mori_record_is_bare(record, &layout->dialect)) {
    return ROW;
  }
  const size_t size = (size_t)(record.end - record.start);
  if (layout->width == 1 && memchr(record.start, '"', size)) {
    return ROW; /* "" is how pandas writes a missing value there */
  }
  const char separator = layout->dialect.separator;
  return separator != ' ' && memchr(record.start, separator, size) ? GAP : SKIPPED;
}

/* The lines that start in text[0, size), if each starts like a number and so is a row, and none
 * can hide a line end; otherwise 0. The byte after the text is read too. */
static size_t count_plain_lines(const unsigned char *text, size_t size) {
  uint16_t lines = 0;
  unsigned char odd = !starts_number((char)*text);
#pragma omp simd reduction(+ : lines) reduction(| : odd)
  for (size_t i = 0; i < size; i++) {
    const unsigned char c = text[i], next = text[i + 1];
    const unsigned char no_number = ((unsigned char)(next - '0') > 9) & (next != '-');
    lines += c == '\n';
    odd |= (c == '"') | ((c == '\r') & (next != '\n')) | ((c == '\n') & no_number);
  }
  return odd ? 0 : lines;
}

/* The fast path of counting: steps over a span of plain rows, and returns their number. */
static size_t skip_plain_rows(mori_reader *reader) {
  const char *start = reader->block.bytes + reader->used;
  const char *last = memrchr(start, '\n', SPAN_BYTES);
  const size_t size = last ? (size_t)(last + 1 - start) : 0;
  const size_t rows = count_plain_lines((const unsigned char *)start, size);
  reader->used += rows ? size : 0;
  return rows;
}

static mori_status cut(mori_context *ctx, mori_table_index *index, piece *latest, piece next) {
  const size_t size = next.offset - latest->offset;
  index->longest = size > index->longest ? size : index->longest;
  *latest = next;
  return mori_buffer_add(ctx, &index->pieces, &next, sizeof next);
}

static mori_status count_rows(mori_context *ctx, mori_reader *reader,
                              const mori_table_layout *layout, mori_table_index *index) {
  piece latest = {layout->start, 0}, here = latest;
  size_t gap = MORI_NOWHERE, next_span = 0;
  MORI_TRY(cut(ctx, index, &latest, here));
  while (index->rows < layout->most_rows) {
    if (here.offset >= next_span && reader->used + SPAN_BYTES < reader->whole &&
        here.row + SPAN_BYTES < layout->most_rows) { /* a row follows, and sets the index */
      const size_t rows = skip_plain_rows(reader);
      here = (piece){reader->offset + reader->used, here.row + rows};
      next_span = rows ? 0 : here.offset + SPAN_BYTES;
    }
    mori_record record;
    MORI_TRY(mori_reader_next(ctx, reader, &record));
    if (!record.start) {
      break;
    }
    const role found = role_of(record, layout);
    if (found == ROW) {
      index->rows = ++here.row;
      index->last_row = here.offset;
      index->first_gap = gap;
    } else if (found == GAP) {
      here.row += layout->keep_gaps;
      gap = gap < here.offset ? gap : here.offset;
    }
    here.offset = mori_reader_offset(reader, record.next);
    if (here.offset - latest.offset >= PIECE_BYTES) {
      MORI_TRY(cut(ctx, index, &latest, here));
    }
  }
  return here.offset > latest.offset ? cut(ctx, index, &latest, here) : MORI_OK;
}

mori_status mori_table_count(mori_context *ctx, const mori_input *input,
                             const mori_table_layout *layout, mori_table_index *index) {
  *index = (mori_table_index){.first_gap = MORI_NOWHERE};
  mori_reader reader = {.input = input, .offset = layout->start};
  const mori_status status = count_rows(ctx, &reader, layout, index);
  mori_buffer_release(ctx, &reader.block);
  return status;
}

/* One thread's view of one piece. */
typedef struct parser {
  const mori_table_layout *layout;
  const char *text;
  size_t offset; /* of that text */
  mori_table_report report;
} parser;

static size_t offset_of(const parser *self, const char *p) {
  return self->offset + (size_t)(p - self->text);
}

static void note_mark(parser *self, mori_mark mark, const char *p) {
  if (self->report.marks[mark] == MORI_NOWHERE) {
    self->report.marks[mark] = offset_of(self, p);
  }
}

/* The fast path: fills a row for as long as its fields are plain numbers, and moves *rest past
 * them. With all filled, *rest is the next record. */
static size_t parse_plain(parser *self, const char **rest, double *row) {
  const mori_table_layout *layout = self->layout;
  const char separator = layout->dialect.separator;
  const mori_decimal decimal = {layout->dialect.decimal.point,
                                layout->dialect.decimal.comma && separator != ','};
  const char *p = *rest;
  size_t column = 0;
  for (; column < layout->width && layout->columns[column] == MORI_COLUMN_NUMBERS; column++) {
    const char *start = p;
    while (*start == ' ') {
      start++;
    }
    mori_number number;
    const char *end = mori_number_scan(start, decimal, &number);
    const bool last = column + 1 == layout->width;
    if (end && last && *end == '\r' && end[1] == '\n') {
      end++;
    }
    if (!end || *end != (last ? '\n' : separator)) {
      break;
    }
    row[column] = number.value;
    note_mark(self, number.mark, start);
    p = end + 1;
  }
  *rest = p;
  return column;
}

static bool parse_field(parser *self, mori_field field, size_t column, double *row) {
  const mori_table_layout *layout = self->layout;
  if (column >= layout->width) {
    return field.size == 0;
  }
  mori_number number;
  const char wanted = layout->columns[column];
  const mori_content content = mori_field_parse(field, &layout->dialect, &number);
  if (wanted == MORI_COLUMN_NUMBERS) {
    row[column] = number.value;
    note_mark(self, number.mark, field.start);
    return content != MORI_WORD;
  }
  const mori_table_text text = {offset_of(self, field.start), field.quoted, field.size};
  memcpy(&row[column], &text, sizeof text);
  return text.size == field.size && (wanted == MORI_COLUMN_ANY_TEXT || isnan(number.value));
}

/* Parses the fields from `column` on, which start at p. */
static bool parse_rest(parser *self, mori_record record, const char *p, size_t column,
                       double *row) {
  const char separator = self->layout->dialect.separator;
  if (separator == ' ' && !mori_record_has_content((mori_record){p, record.end, nullptr})) {
    p = nullptr;
  }
  bool fits = true;
  while (p && fits) {
    mori_field field;
    p = mori_field_at(p, record.end, separator, &field);
    fits = parse_field(self, field, column, row);
    column += fits;
  }
  if (!fits || column < self->layout->width) {
    self->report.fault = offset_of(self, record.start);
    self->report.column = column;
  }
  return self->report.fault == MORI_NOWHERE;
}

static void fill_gap(const mori_table_layout *layout, double *row) {
  for (size_t column = 0; column < layout->width; column++) {
    row[column] = layout->columns[column] == MORI_COLUMN_NUMBERS ? NAN : 0;
  }
}

/* Fills the rows up to `end`. False if the text runs out first. */
static bool parse_piece(parser *self, double *row, const double *end) {
  const mori_table_layout *layout = self->layout;
  for (const char *p = self->text; row < end;) {
    const char *start = p;
    const size_t filled = parse_plain(self, &p, row);
    if (filled < layout->width) {
      const mori_record record = mori_record_at(start);
      const role found = role_of(record, layout);
      if (!*start || (found == ROW && !parse_rest(self, record, p, filled, row))) {
        return *start;
      }
      p = record.next;
      if (found == SKIPPED || (found == GAP && !layout->keep_gaps)) {
        continue;
      }
      if (found == GAP) {
        fill_gap(layout, row);
      }
    }
    row += layout->width;
  }
  return true;
}

static void merge(mori_table_report *all, const mori_table_report *part) {
  if (part->fault < all->fault) {
    all->fault = part->fault;
    all->column = part->column;
  }
  for (int mark = 0; mark < MORI_MARKS; mark++) {
    all->marks[mark] = part->marks[mark] < all->marks[mark] ? part->marks[mark] : all->marks[mark];
  }
}

mori_status mori_table_parse(mori_context *ctx, const mori_input *input,
                             const mori_table_layout *layout, const mori_table_index *index,
                             double *data, mori_table_report *report) {
  const piece *pieces = (const piece *)index->pieces.bytes;
  const size_t count = index->pieces.size / sizeof *pieces - 1;
  const int threads = count > 1 ? ctx->threads : 1;
  MORI_POOL(pool, ctx);
  char *texts = mori_take_raw(&pool, (size_t)threads, index->longest + 1);
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  mori_table_report clean;
  memset(&clean, 0xff, sizeof clean); /* MORI_NOWHERE throughout */
  *report = clean;
  atomic_size_t first_bad = MORI_NOWHERE;
  bool whole = true;
#pragma omp parallel for num_threads(threads) schedule(dynamic) reduction(&& : whole)
  for (size_t i = 0; i < count; i++) {
    if (i > first_bad || pieces[i].row >= index->rows || mori_cancelled(ctx)) {
      continue;
    }
    char *text = texts + (size_t)omp_get_thread_num() * (index->longest + 1);
    const size_t size = pieces[i + 1].offset - pieces[i].offset;
    const size_t end = pieces[i + 1].row < index->rows ? pieces[i + 1].row : index->rows;
    parser self = {layout, text, pieces[i].offset, clean};
    text[size] = '\0';
    whole = whole && mori_input_fetch(input, pieces[i].offset, text, size) &&
            parse_piece(&self, data + pieces[i].row * layout->width, data + end * layout->width);
#pragma omp critical(mori_table_report)
    {
      merge(report, &self.report);
      first_bad = self.report.fault != MORI_NOWHERE && i < first_bad ? i : first_bad;
    }
  }
  MORI_TRY(mori_poll(ctx));
  return whole ? MORI_OK
               : mori_fail(ctx, MORI_IO, "%s: the file changed while it was read", input->path);
}
