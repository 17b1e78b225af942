/* The Lua module "guard": runs a function in a child process, under caps on time and memory. */
#include <lauxlib.h>
#include <omp.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

/* guard.run(f, bytes) gives 0 if f returned, the signal that killed it, or -1 if it raised. */
static int run(lua_State *L) {
  const rlim_t bytes = (rlim_t)luaL_checknumber(L, 2);
  (void)fflush(nullptr);
  omp_pause_resource_all(omp_pause_hard);
  const pid_t child = fork();
  if (child == 0) {
    setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes});
    lua_settop(L, 1);
    _exit(lua_pcall(L, 0, 0, 0) != LUA_OK);
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0) {
    return luaL_error(L, "cannot run a child process");
  }
  lua_pushinteger(L, WIFSIGNALED(status) ? WTERMSIG(status) : -WEXITSTATUS(status));
  return 1;
}

/* guard.deadline(seconds) sends SIGPROF after that much more processor time. */
static int deadline(lua_State *L) {
  setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = luaL_checkinteger(L, 1)}, nullptr);
  return 0;
}

int luaopen_guard(lua_State *L) {
  static const luaL_Reg functions[] = {{"run", run}, {"deadline", deadline}, {0}};
  luaL_newlib(L, functions);
  return 1;
}
