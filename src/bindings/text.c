#include <math.h>
#include <string.h>

#include "bindings/files.h"
#include "io/table.h"

constexpr size_t FLUSH_BYTES = (size_t)1 << 18;

/* The string belongs to the table. */
static const char *string_field(lua_State *L, int table, const char *key, const char *fallback) {
  const char *text = lua_getfield(L, table, key) == LUA_TSTRING ? lua_tostring(L, -1) : fallback;
  lua_pop(L, 1);
  return text;
}

static mori_dialect dialect_at(lua_State *L, int table) {
  luaL_checktype(L, table, LUA_TTABLE);
  const char decimal = *string_field(L, table, "decimal", "");
  return (mori_dialect){.separator = *string_field(L, table, "separator", " "),
                        .decimal = {.point = decimal != ',', .comma = decimal != '.'},
                        .missing = string_field(L, table, "missing", nullptr)};
}

static mori_table_layout layout_at(lua_State *L, int table, const mori_input *input) {
  mori_table_layout layout = {.dialect = dialect_at(L, table), .most_rows = SIZE_MAX};
  layout.columns = string_field(L, table, "columns", "");
  layout.width = strlen(layout.columns);
  layout.start = (size_t)mori_lua_integer_field(L, table, "start", 0);
  layout.keep_gaps = mori_lua_boolean_field(L, table, "keep_gaps", false);
  luaL_argcheck(L, layout.width > 0 && layout.start <= input->size, table, "no such table");
  return layout;
}

static void push_field(lua_State *L, mori_field field) {
  lua_pushlstring(L, field.start, field.size);
  if (field.quoted && memchr(field.start, '"', field.size)) {
    luaL_gsub(L, lua_tostring(L, -1), "\"\"", "\"");
    lua_remove(L, -2);
  }
}

/* The buffer on the stack owns the reader's block, which a read may move. */
static mori_record next_record(lua_State *L, mori_reader *reader, mori_buffer *owner) {
  mori_record record;
  const mori_status status = mori_reader_next(mori_lua_context(L), reader, &record);
  *owner = reader->block;
  mori_lua_check(L, status);
  return record;
}

static int records(lua_State *L) {
  mori_reader reader = {.input = mori_lua_input(L, 1), .offset = mori_lua_size(L, 2)};
  const size_t most = mori_lua_size(L, 3), bytes = mori_lua_size(L, 4);
  size_t offset = reader.offset;
  const size_t stop = offset + bytes;
  mori_buffer *owner = mori_lua_buffer(L);
  lua_newtable(L);
  lua_newtable(L);
  lua_Integer count = 0;
  while ((size_t)count < most && offset < stop && offset < reader.input->size) {
    const mori_record record = next_record(L, &reader, owner);
    const bool content = mori_record_has_content(record);
    lua_pushlstring(L, record.start,
                    content ? (size_t)(record.end - record.start) : strcspn(record.start, "\r\n"));
    lua_rawseti(L, -3, ++count);
    lua_pushinteger(L, (lua_Integer)offset);
    lua_rawseti(L, -2, count);
    offset = mori_reader_offset(&reader, record.next);
  }
  lua_pushinteger(L, (lua_Integer)offset);
  return 3;
}

static int kinds(lua_State *L) {
  const mori_record record = mori_record_at(luaL_checkstring(L, 1));
  const mori_dialect dialect = dialect_at(L, 2);
  luaL_Buffer letters;
  luaL_buffinit(L, &letters);
  for (const char *p = mori_record_has_content(record) ? record.start : nullptr; p;) {
    mori_field field;
    mori_number number;
    p = mori_field_at(p, record.end, dialect.separator, &field);
    luaL_addchar(&letters, (char)mori_field_parse(field, &dialect, &number));
  }
  luaL_pushresult(&letters);
  return 1;
}

static int fields(lua_State *L) {
  size_t size;
  const char *start = luaL_checklstring(L, 1, &size);
  const char separator = dialect_at(L, 2).separator;
  lua_newtable(L);
  lua_Integer count = 0;
  for (const char *p = start; p;) {
    mori_field field;
    p = mori_field_at(p, start + size, separator, &field);
    push_field(L, field);
    lua_rawseti(L, -2, ++count);
  }
  return 1;
}

static int line_at(lua_State *L) {
  size_t line;
  mori_lua_check(
      L, mori_line_at(mori_lua_context(L), mori_lua_input(L, 1), mori_lua_size(L, 2), &line));
  lua_pushinteger(L, (lua_Integer)line);
  return 1;
}

static mori_table_index count_rows(lua_State *L, const mori_input *input,
                                   const mori_table_layout *layout) {
  mori_buffer *owner = mori_lua_buffer(L);
  mori_table_index index;
  const mori_status status = mori_table_count(mori_lua_context(L), input, layout, &index);
  *owner = index.pieces;
  mori_lua_check(L, status);
  return index;
}

static int row_offset(lua_State *L) {
  const mori_input *input = mori_lua_input(L, 1);
  mori_table_layout layout = layout_at(L, 2, input);
  layout.most_rows = mori_lua_size(L, 3);
  lua_pushinteger(L, (lua_Integer)count_rows(L, input, &layout).last_row);
  return 1;
}

/* Pushes the strings of a column of text, and leaves NaN in its cells. */
static void push_text_column(lua_State *L, const mori_input *input, mori_buffer *window,
                             double *cell, size_t rows, size_t width) {
  mori_context *ctx = mori_lua_context(L);
  size_t start = window->size = 0;
  mori_lua_check(L, mori_buffer_reserve(ctx, window, FLUSH_BYTES));
  lua_createtable(L, rows < INT_MAX ? (int)rows : 0, 0);
  for (size_t row = 0; row < rows; row++, cell += width) {
    mori_table_text text;
    memcpy(&text, cell, sizeof text);
    const size_t offset = text.size ? (size_t)text.offset : start;
    if (offset + text.size > start + window->size) {
      start = offset;
      window->size = input->size - start < FLUSH_BYTES ? input->size - start : FLUSH_BYTES;
      mori_lua_check(L, mori_input_read(ctx, input, start, window->bytes, window->size));
    }
    push_field(L, (mori_field){window->bytes + (offset - start), text.size, text.quoted});
    lua_rawseti(L, -2, (lua_Integer)row + 1);
    *cell = NAN;
  }
}

static void set_offset(lua_State *L, const char *key, size_t offset) {
  if (offset != MORI_NOWHERE) {
    mori_lua_set_integer(L, key, (lua_Integer)offset);
  }
}

static int parse(lua_State *L) {
  const mori_input *input = mori_lua_input(L, 1);
  const mori_table_layout layout = layout_at(L, 2, input);
  const mori_table_index index = count_rows(L, input, &layout);
  mori_buffer *window = mori_lua_buffer(L);
  lua_newtable(L);
  double *data = mori_lua_new_array(L, MORI_REAL, 2, (size_t[]){index.rows, layout.width})->data;
  lua_setfield(L, -2, "data");
  mori_table_report report;
  mori_lua_check(L, mori_table_parse(mori_lua_context(L), input, &layout, &index, data, &report));
  set_offset(L, "fault", report.fault);
  set_offset(L, "column", report.column + 1);
  set_offset(L, "last_row", index.last_row);
  set_offset(L, "first_gap", index.first_gap);
  set_offset(L, "point", report.marks[MORI_MARK_POINT]);
  set_offset(L, "comma", report.marks[MORI_MARK_COMMA]);
  set_offset(L, "maybe_point", report.marks[MORI_MARK_MAYBE_POINT]);
  set_offset(L, "maybe_comma", report.marks[MORI_MARK_MAYBE_COMMA]);
  lua_newtable(L);
  for (size_t column = 0; report.fault == MORI_NOWHERE && column < layout.width; column++) {
    if (layout.columns[column] != MORI_COLUMN_NUMBERS) {
      push_text_column(L, input, window, data + column, index.rows, layout.width);
      lua_rawseti(L, -2, (lua_Integer)column + 1);
    }
  }
  lua_setfield(L, -2, "text");
  return 1;
}

/* Adds this row of the block on top of the stack: a matrix, or else a list of ready fields. */
static void add_fields(lua_State *L, mori_buffer *text, const mori_array *matrix, size_t row,
                       char separator) {
  mori_context *ctx = mori_lua_context(L);
  if (!matrix) {
    lua_rawgeti(L, -1, (lua_Integer)row + 1);
    size_t size;
    const char *field = luaL_checklstring(L, -1, &size);
    mori_lua_check(L, mori_buffer_add(ctx, text, field, size + 1));
    text->bytes[text->size - 1] = separator;
    lua_pop(L, 1);
    return;
  }
  mori_lua_check(L, mori_buffer_reserve(ctx, text, matrix->shape[1] * MORI_NUMBER_SIZE));
  const char *cell = (const char *)matrix->data + (ptrdiff_t)row * matrix->stride[0];
  for (size_t column = 0; column < matrix->shape[1]; column++, cell += matrix->stride[1]) {
    text->size += mori_number_format(*(const double *)cell, text->bytes + text->size);
    text->bytes[text->size++] = separator;
  }
}

static int write_rows(lua_State *L) {
  mori_output *output = mori_lua_output(L, 1);
  luaL_checktype(L, 2, LUA_TTABLE);
  const size_t blocks = lua_rawlen(L, 2), rows = mori_lua_size(L, 3);
  const char separator = *luaL_checkstring(L, 4);
  const mori_array **matrices = mori_lua_scratch(L, blocks, sizeof(void *));
  luaL_argcheck(L, blocks > 0, 2, "no columns");
  for (size_t i = 0; i < blocks; i++, lua_pop(L, 1)) {
    const bool list = lua_rawgeti(L, 2, (lua_Integer)i + 1) == LUA_TTABLE;
    const mori_array *m = matrices[i] = mori_lua_to_array(L, -1);
    luaL_argcheck(
        L,
        list || (m && m->type == MORI_REAL && m->rank == 2 && m->shape[0] == rows && m->shape[1]),
        2, "a block is a list or a real matrix");
  }
  mori_buffer *text = mori_lua_buffer(L);
  for (size_t row = 0; row < rows; row++) {
    for (size_t i = 0; i < blocks; i++, lua_pop(L, 1)) {
      lua_rawgeti(L, 2, (lua_Integer)i + 1);
      add_fields(L, text, matrices[i], row, separator);
    }
    text->bytes[text->size - 1] = '\n';
    if (text->size >= FLUSH_BYTES || row + 1 == rows) {
      mori_lua_check(
          L, mori_output_write(mori_lua_context(L), output, output->size, text->bytes, text->size));
      text->size = 0;
    }
  }
  return 0;
}

MORI_NATIVE(text) {
  static const luaL_Reg functions[] = {
      {"records", records},       {"kinds", kinds},           {"fields", fields},
      {"line_at", line_at},       {"row_offset", row_offset}, {"parse", parse},
      {"write_rows", write_rows}, {nullptr, nullptr},
  };
  luaL_newlib(L, functions);
  return 1;
}
