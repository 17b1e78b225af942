/* Line editing, history and the Tab key, on libedit. */
#include <errno.h>
#include <histedit.h>
#include <lauxlib.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "host/host.h"

#define EDITOR "mori.editor"
constexpr int HISTORY_SIZE = 2000;

/* What the userdata keeps for the editor. */
enum { HISTORY_PATH = 1, COMPLETER = 2 };

typedef struct editor {
  EditLine *line;
  History *history;
  lua_State *L;       /* while reading: the editor is at index 1 */
  const char *prompt; /* likewise */
} editor;

static editor *editor_of(EditLine *line) {
  void *self = nullptr;
  el_get(line, EL_CLIENTDATA, &self);
  return self;
}

static const char *current_prompt(EditLine *line) { return editor_of(line)->prompt; }

/* Asks the completer for text to insert and for a list of choices to show. */
static int ask_completer(lua_State *L) {
  const editor *self = lua_touserdata(L, 1);
  const LineInfo *info = el_line(self->line);
  lua_getiuservalue(L, 1, COMPLETER);
  lua_pushlstring(L, info->buffer, (size_t)(info->cursor - info->buffer));
  lua_call(L, 1, 2);
  return 2;
}

static unsigned char complete(EditLine *line, int) {
  lua_State *L = editor_of(line)->L;
  unsigned char action = CC_ERROR;
  lua_pushcfunction(L, ask_completer);
  lua_pushvalue(L, 1);
  if (lua_pcall(L, 1, 2, 0) == LUA_OK) {
    if (lua_isstring(L, -2) && el_insertstr(line, lua_tostring(L, -2)) == 0) {
      action = CC_REFRESH;
    } else if (lua_isstring(L, -1)) {
      printf("\n%s\n", lua_tostring(L, -1));
      action = CC_REDISPLAY;
    }
  }
  lua_settop(L, 2);
  return action;
}

/* The next line; false after Ctrl-C; nil at the end of input. */
static int read_line(lua_State *L) {
  editor *self = luaL_checkudata(L, 1, EDITOR);
  self->prompt = luaL_checkstring(L, 2);
  self->L = L;
  int count = 0;
  (void)fflush(stdout);
  const char *text = el_gets(self->line, &count);
  if (text) {
    size_t length = strlen(text);
    lua_pushlstring(L, text, length > 0 && text[length - 1] == '\n' ? length - 1 : length);
  } else if (count < 0 && errno == EINTR) {
    lua_pushboolean(L, false);
  } else {
    lua_pushnil(L);
  }
  return 1;
}

static History *load_history(const char *path) {
  History *entries = history_init();
  if (entries) {
    HistEvent event;
    history(entries, &event, H_SETSIZE, HISTORY_SIZE);
    history(entries, &event, H_SETUNIQUE, 1);
    history(entries, &event, H_LOAD, path);
  }
  return entries;
}

/* The file is read again before each entry is added, so that prompts side by side lose none. */
static int remember(lua_State *L) {
  const editor *self = luaL_checkudata(L, 1, EDITOR);
  const char *text = luaL_checkstring(L, 2);
  lua_getiuservalue(L, 1, HISTORY_PATH);
  const char *path = lua_tostring(L, -1);
  HistEvent event;
  history(self->history, &event, H_ENTER, text);
  History *stored = load_history(path);
  if (stored) {
    history(stored, &event, H_ENTER, text);
    history(stored, &event, H_SAVE, path);
    history_end(stored);
  }
  return 0;
}

static int close_editor(lua_State *L) {
  editor *self = lua_touserdata(L, 1);
  if (self->line) {
    el_end(self->line);
  }
  if (self->history) {
    history_end(self->history);
  }
  return 0;
}

static void configure(editor *self) {
  EditLine *line = self->line;
  el_set(line, EL_CLIENTDATA, self);
  el_set(line, EL_PROMPT, current_prompt);
  el_set(line, EL_EDITOR, "emacs");
  el_set(line, EL_SIGNAL, 1);
  el_set(line, EL_HIST, history, self->history);
  el_set(line, EL_ADDFN, "mori-complete", "Complete a name", complete);
  el_set(line, EL_BIND, "^I", "mori-complete", nullptr);
  el_set(line, EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_set(line, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
  el_set(line, EL_BIND, "\\e[3~", "ed-delete-next-char", nullptr);
  el_source(line, nullptr);
}

int mori_editor_open(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"read", read_line}, {"remember", remember}, {nullptr, nullptr}};
  const char *path = luaL_checkstring(L, 1);
  editor *self = lua_newuserdatauv(L, sizeof *self, 2);
  *self = (editor){0};
  luaL_newmetatable(L, EDITOR);
  lua_pushcfunction(L, close_editor);
  lua_setfield(L, -2, "__gc");
  luaL_newlib(L, methods);
  lua_setfield(L, -2, "__index");
  lua_setmetatable(L, -2);
  for (int value = HISTORY_PATH; value <= COMPLETER; value++) {
    lua_pushvalue(L, value);
    lua_setiuservalue(L, -2, value);
  }

  (void)setlocale(LC_CTYPE, ""); /* libedit takes the terminal's encoding from it */
  self->history = load_history(path);
  self->line = el_init("mori", stdin, stdout, stderr);
  if (!self->history || !self->line) {
    return luaL_error(L, "not enough memory for the line editor");
  }
  configure(self);
  return 1;
}
