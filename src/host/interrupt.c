/* Ctrl-C. The handler only sets a flag and a hook; the hook raises the error. */
#include <signal.h>
#include <unistd.h>

#include "bindings/bindings.h"
#include "host/host.h"

/* Lua instructions in which a script that caught the error may tidy up before it is raised again.
 */
constexpr int SCRIPT_GRACE = 100000;
/* Mori's own Lua code is given this many to reach a native call, which is a clean place to stop. */
constexpr int LIBRARY_GRACE = 1000000;
/* A Ctrl-C this many seconds after one that had no effect warns, and the next ends the program. */
constexpr double PATIENCE = 1.0;

/* A signal handler can reach nothing but globals. */
static lua_State *watched;
static mori_context *watched_context;
static volatile double last_heeded;
static volatile sig_atomic_t warned;
static long instructions;
static bool raised;

static void stop_lua(lua_State *L, lua_Debug *frame) {
  if (!mori_cancelled(watched_context)) {
    lua_sethook(L, nullptr, 0, 0); /* a coroutine that inherited the hook */
    return;
  }
  lua_getinfo(L, "S", frame);
  instructions++;
  const bool due = mori_lua_is_library(frame->source) ? instructions % LIBRARY_GRACE == 0
                                                      : !raised || instructions > SCRIPT_GRACE;
  if (due) {
    raised = true;
    mori_lua_error(L, "interrupted");
  }
}

static void on_interrupt(int number) {
  static const char warning[] =
      "\nmori: this step cannot be stopped midway. Wait for it, or press Ctrl-C again to quit.\n";
  const bool again = mori_cancelled(watched_context);
  const double now = mori_host_seconds();
  if (again && now - last_heeded < PATIENCE) {
    return;
  }
  if (again && warned) {
    mori_interrupt_unwatch();
    (void)raise(number);
  } else if (again) {
    (void)!write(STDERR_FILENO, warning, sizeof warning - 1);
  }
  warned = again;
  last_heeded = now;
  mori_cancel(watched_context);
  lua_sethook(watched, stop_lua, LUA_MASKCOUNT, 1);
}

void mori_interrupt_watch(lua_State *L) {
  watched = L;
  watched_context = mori_lua_context(L);
  /* Without SA_RESTART, so that a wait for input ends too. */
  const struct sigaction action = {.sa_handler = on_interrupt};
  sigaction(SIGINT, &action, nullptr);
}

void mori_interrupt_unwatch(void) { (void)signal(SIGINT, SIG_DFL); }

bool mori_interrupt_clear(void) {
  if (!watched || !mori_cancelled(watched_context)) {
    return false;
  }
  lua_sethook(watched, nullptr, 0, 0);
  mori_resume(watched_context);
  instructions = 0;
  raised = false;
  return true;
}
