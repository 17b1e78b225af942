/* The progress bar, on stderr. */
#include <lauxlib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host/host.h"

constexpr int CELLS = 24;
/* Seconds before the first drawing and between later ones, on a terminal and in a log. */
constexpr double DELAY = 0.5;
constexpr double INTERVAL = 0.1;
constexpr double LOG_INTERVAL = 60.0;

mori_bar mori_bar_new(void) {
  const char *kind = getenv("TERM");
  const bool capable = kind && strcmp(kind, "dumb") != 0;
  return (mori_bar){.owner = getpid(), .terminal = capable && isatty(STDERR_FILENO)};
}

static void erase(mori_bar *bar) {
  if (bar->visible && bar->owner == getpid()) {
    (void)fputs("\r\033[K", stderr);
  }
  bar->visible = false;
}

void mori_bar_finish(mori_bar *bar) {
  erase(bar);
  bar->task[0] = '\0';
}

static void describe_time_left(char *text, size_t size, double elapsed, double fraction) {
  const double left = fraction > 0 ? elapsed * (1 - fraction) / fraction : 0;
  if (left < 0.5 || left > 1e7) {
    text[0] = '\0';
  } else if (left < 120) {
    (void)snprintf(text, size, ", %.0f s left", left);
  } else if (left < 7200) {
    (void)snprintf(text, size, ", %.0f min left", left / 60);
  } else {
    (void)snprintf(text, size, ", %.1f h left", left / 3600);
  }
}

static void draw(mori_bar *bar, double now) {
  char left[32];
  describe_time_left(left, sizeof left, now - bar->started, bar->fraction);
  const int percent = (int)(100 * bar->fraction);
  if (!bar->terminal) {
    (void)fprintf(stderr, "%s: %d%%%s\n", bar->task, percent, left);
    return;
  }
  char cells[CELLS + 1] = "";
  memset(cells, '-', CELLS);
  memset(cells, '#', (size_t)(CELLS * bar->fraction));
  /* Wrapping is off meanwhile, so that a narrow terminal cuts the line instead of scrolling. */
  (void)fprintf(stderr, "\r\033[?7l%s [%s] %d%%%s\033[K\033[?7h\r", bar->task, cells, percent,
                left);
  bar->visible = true;
}

bool mori_bar_report(void *user, const char *task, double fraction) {
  mori_bar *bar = user;
  if (fraction >= 1) {
    mori_bar_finish(bar);
    return true;
  }
  const double now = mori_host_seconds();
  if (strncmp(task, bar->task, sizeof bar->task - 1) != 0 || fraction < bar->fraction) {
    (void)snprintf(bar->task, sizeof bar->task, "%s", task);
    bar->started = now;
    bar->due = now + (bar->terminal ? (bar->visible ? 0 : DELAY) : LOG_INTERVAL);
  }
  bar->fraction = fraction > 0 ? fraction : 0;
  if (now >= bar->due) {
    bar->due = now + (bar->terminal ? INTERVAL : LOG_INTERVAL);
    if (bar->owner == getpid()) {
      draw(bar, now);
    }
  }
  return true;
}

/* Calls the C function in place, so that its errors still name the script's line. */
static int erase_then_write(lua_State *L) {
  erase(lua_touserdata(L, lua_upvalueindex(1)));
  return lua_tocfunction(L, lua_upvalueindex(2))(L);
}

static void guard(lua_State *L, mori_bar *bar, const char *library, const char *name) {
  lua_getglobal(L, library);
  lua_pushlightuserdata(L, bar);
  lua_getfield(L, -2, name);
  lua_pushcclosure(L, erase_then_write, 2);
  lua_setfield(L, -2, name);
  lua_pop(L, 1);
}

void mori_bar_guard_output(lua_State *L, mori_bar *bar) {
  if (bar->terminal && isatty(STDOUT_FILENO)) {
    guard(L, bar, LUA_GNAME, "print");
    guard(L, bar, "io", "write");
  }
}
