/* The parts of the mori program that need C. Its commands are the Lua modules under mori.cli. */
#ifndef MORI_HOST_H
#define MORI_HOST_H

#include <time.h>

#include "mori/lua.h"

static inline double mori_host_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Ctrl-C */

/* From now on, Ctrl-C cancels the native work of L and raises "interrupted" in its Lua code. */
void mori_interrupt_watch(lua_State *L);
/* Gives the signal its default action back. */
void mori_interrupt_unwatch(void);
/* Whether Ctrl-C was pressed; forgets it, so that work can go on. */
bool mori_interrupt_clear(void);

/* The progress bar */

typedef struct mori_bar {
  int owner;      /* the process that draws; a sweep's workers do not */
  bool terminal;  /* whether stderr is one; a log gets a plain line now and then */
  bool visible;   /* whether the bar is on the screen */
  char task[64];  /* empty between tasks */
  double started; /* in seconds, as is `due` */
  double due;
  double fraction;
} mori_bar;

mori_bar mori_bar_new(void);
/* The `progress` of mori_settings, whose `user` is the bar. */
bool mori_bar_report(void *user, const char *task, double fraction);
/* Takes the bar off the screen and forgets its task. */
void mori_bar_finish(mori_bar *bar);
/* Makes L's print and io.write erase the bar first, where they share its terminal. */
void mori_bar_guard_output(lua_State *L, mori_bar *bar);

/* The line editor */

/* Lua: editor(history_path, complete) gives an object with read(prompt) and remember(text). */
int mori_editor_open(lua_State *L);

#endif
