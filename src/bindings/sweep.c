#include <fcntl.h>
#include <unistd.h>

#include "bindings/files.h"
#include "sweep/crew.h"
#include "sweep/log.h"
#include "sweep/mpi.h"

static void release_crew(mori_context *ctx, void *crew) { mori_crew_stop(ctx, crew); }

static void release_log(mori_context *ctx, void *log) { mori_log_close(ctx, log); }

static const mori_lua_kind crew_kind = {"crew", release_crew};
static const mori_lua_kind log_kind = {"store", release_log};

static int may_fork(lua_State *L) {
  lua_pushboolean(L, (mori_lua_context(L)->settings.allow & MORI_ALLOW_FORK) != 0);
  return 1;
}

/* Workers are forked inside `start` and `wait`. In both the function is argument 2, and the crew,
 * which must not be collected, is among the first four values. */
static bool work(void *state, int64_t task, const char **reply, size_t *size) {
  lua_State *L = state;
  lua_settop(L, 4);
  lua_pushvalue(L, 2);
  lua_pushinteger(L, task);
  return lua_pcall(L, 1, 1, 0) == LUA_OK && (*reply = lua_tolstring(L, -1, size));
}

static int start(lua_State *L) {
  const int workers = (int)luaL_checkinteger(L, 1), output = (int)luaL_optinteger(L, 3, -1);
  luaL_checktype(L, 2, LUA_TFUNCTION);
  luaL_argcheck(L, workers > 0, 1, "no workers");
  lua_settop(L, 3);
  mori_crew **slot = (mori_crew **)mori_lua_new_handle(L, &crew_kind);
  const mori_status status = mori_crew_start(mori_lua_context(L), workers, output, work, L, slot);
  if (status != MORI_OK) {
    lua_toclose(L, -1);
  }
  mori_lua_check(L, status);
  return 1;
}

static int offer(lua_State *L) {
  mori_crew *crew = mori_lua_handle(L, 1, &crew_kind);
  luaL_checktype(L, 2, LUA_TTABLE);
  int64_t tasks[MORI_CREW_QUEUE];
  const size_t count = lua_rawlen(L, 2);
  luaL_argcheck(L, count <= MORI_CREW_QUEUE, 2, "too many tasks");
  for (size_t i = 0; i < count; i++, lua_pop(L, 1)) {
    lua_rawgeti(L, 2, (lua_Integer)i + 1);
    tasks[i] = luaL_checkinteger(L, -1);
  }
  mori_lua_check(L, mori_crew_offer(mori_lua_context(L), crew, tasks, count));
  return 0;
}

static int wait_for_replies(lua_State *L) {
  mori_crew *crew = mori_lua_handle(L, 1, &crew_kind);
  luaL_checktype(L, 2, LUA_TFUNCTION);
  mori_lua_check(L, mori_crew_wait(mori_lua_context(L), crew, luaL_checknumber(L, 3)));
  return 0;
}

static int take(lua_State *L) {
  mori_reply reply;
  if (!mori_crew_take(mori_lua_handle(L, 1, &crew_kind), &reply)) {
    return 0;
  }
  lua_pushinteger(L, reply.task);
  lua_pushlstring(L, reply.bytes, reply.size);
  lua_pushboolean(L, reply.crashed);
  return 3;
}

static int open_log(lua_State *L) {
  const char *path = mori_lua_path(L, 1);
  const bool writing = lua_toboolean(L, 2);
  mori_log **slot = (mori_log **)mori_lua_new_handle(L, &log_kind);
  const mori_status status = mori_log_open(mori_lua_context(L), path, writing, slot);
  if (status != MORI_OK) {
    lua_toclose(L, -1);
  }
  mori_lua_check(L, status);
  return 1;
}

static int next_record(lua_State *L) {
  const mori_buffer *body;
  mori_lua_check(L, mori_log_next(mori_lua_context(L), mori_lua_handle(L, 1, &log_kind), &body));
  if (body) {
    lua_pushlstring(L, body->bytes, body->size);
  }
  return body != nullptr;
}

static int add_record(lua_State *L) {
  size_t size;
  const char *body = luaL_checklstring(L, 2, &size);
  mori_lua_check(L,
                 mori_log_add(mori_lua_context(L), mori_lua_handle(L, 1, &log_kind), body, size));
  return 0;
}

static int sync_log(lua_State *L) {
  mori_lua_check(L, mori_log_sync(mori_lua_context(L), mori_lua_handle(L, 1, &log_kind)));
  return 0;
}

static int launch(lua_State *L) {
  int rank = 0, size = 1;
  if (mori_lua_context(L)->settings.allow & MORI_ALLOW_PROCESSES) {
    mori_mpi_launch(&rank, &size);
  }
  lua_pushinteger(L, rank);
  lua_pushinteger(L, size);
  return 2;
}

static int join(lua_State *L) {
  mori_lua_check(L, mori_mpi_join(mori_lua_context(L)));
  return 0;
}

static int send_message(lua_State *L) {
  size_t size;
  const char *bytes = luaL_checklstring(L, 2, &size);
  mori_lua_check(L, mori_mpi_send(mori_lua_context(L), (int)luaL_checkinteger(L, 1), bytes, size));
  return 0;
}

static int receive_message(lua_State *L) {
  const lua_Number seconds = luaL_checknumber(L, 1);
  mori_buffer *message = mori_lua_buffer(L);
  int rank;
  mori_lua_check(L, mori_mpi_receive(mori_lua_context(L), &rank, message));
  if (rank < 0) {
    if (seconds > 0) {
      usleep((useconds_t)(1e6 * seconds));
    }
    return 0;
  }
  lua_pushinteger(L, rank);
  lua_pushlstring(L, message->bytes, message->size);
  return 2;
}

static int mute(lua_State *L) {
  const int kept = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
  const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
  if (nowhere >= 0) {
    dup2(nowhere, STDOUT_FILENO);
    close(nowhere);
  }
  lua_pushinteger(L, kept);
  return 1;
}

MORI_NATIVE(sweep) {
  static const luaL_Reg functions[] = {
      {"may_fork", may_fork},
      {"start", start},
      {"offer", offer},
      {"wait", wait_for_replies},
      {"take", take},
      {"open_log", open_log},
      {"next_record", next_record},
      {"add_record", add_record},
      {"sync_log", sync_log},
      {"launch", launch},
      {"join", join},
      {"send", send_message},
      {"receive", receive_message},
      {"mute", mute},
      {nullptr, nullptr},
  };
  luaL_newlib(L, functions);
  mori_lua_set_integer(L, "queue_length", MORI_CREW_QUEUE);
  return 1;
}
