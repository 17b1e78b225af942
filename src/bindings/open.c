/* Opening Mori in a Lua state. */
#include <stdlib.h>

#include "bindings/library.h"
#include "bindings/values.h"

static const char context_key = 0;

static int close_context(lua_State *L) {
  mori_context **slot = lua_touserdata(L, lua_upvalueindex(1));
  mori_context_free(*slot);
  *slot = nullptr;
  return 0;
}

mori_context *mori_lua_context(lua_State *L) {
  lua_rawgetp(L, LUA_REGISTRYINDEX, &context_key);
  mori_context *const *slot = lua_touserdata(L, -1);
  lua_pop(L, 1);
  if (!slot || !*slot) {
    mori_lua_error(L, "Mori is not open in this Lua state");
  }
  return *slot;
}

/* Lua finalises in reverse order of creation, so the context outlives all that it allocates. */
static void open_context(lua_State *L, const mori_settings *settings, mori_status *status) {
  mori_context **slot = lua_newuserdatauv(L, sizeof(mori_context *), 0);
  *slot = nullptr;
  lua_createtable(L, 0, 1);
  lua_pushvalue(L, -2);
  lua_pushcclosure(L, close_context, 1);
  lua_setfield(L, -2, "__gc");
  lua_setmetatable(L, -2);
  const mori_status made = mori_context_new(settings, slot);
  if (made != MORI_OK) {
    *status = made;
    const char *isa = getenv("MORI_ISA");
    if (made == MORI_INVALID && isa) {
      luaL_error(L,
                 "MORI_ISA = '%s' is not an instruction set of this CPU; use x86-64, x86-64-v3 or "
                 "x86-64-v4, as far as it goes, or unset it",
                 isa);
    }
    luaL_error(L, made == MORI_INVALID ? "Mori's settings are not valid" : "not enough memory");
  }
  lua_rawsetp(L, LUA_REGISTRYINDEX, &context_key);
}

static int load_module(lua_State *L) {
  const mori_module *module = lua_touserdata(L, lua_upvalueindex(1));
  if (luaL_loadbufferx(L, module->code, module->size, module->name, "b") != LUA_OK) {
    return lua_error(L);
  }
  lua_pushstring(L, module->name);
  lua_call(L, 1, 1);
  return 1;
}

static int open_protected(lua_State *L) {
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, &context_key) != LUA_TNIL) {
    return 0;
  }
  open_context(L, lua_touserdata(L, 1), lua_touserdata(L, 2));
  mori_lua_clear_pending(L);
  mori_lua_open_values(L);
  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
  for (const mori_module *module = mori_modules; module->name; module++) {
    if (module->open) {
      lua_pushcfunction(L, module->open);
    } else {
      lua_pushlightuserdata(L, (void *)module);
      lua_pushcclosure(L, load_module, 1);
    }
    lua_setfield(L, -2, module->name);
  }
  return 0;
}

mori_status mori_lua_open(lua_State *L, const mori_settings *settings) {
  mori_status failure = MORI_NO_MEMORY;
  lua_pushcfunction(L, open_protected);
  lua_pushlightuserdata(L, (void *)settings);
  lua_pushlightuserdata(L, &failure);
  return lua_pcall(L, 2, 0, 0) == LUA_OK ? MORI_OK : failure;
}

int luaopen_mori(lua_State *L) {
  const mori_settings settings = {
      .allow = MORI_ALLOW_FILES | MORI_ALLOW_PROCESSES | MORI_ALLOW_FORK,
  };
  if (mori_lua_open(L, &settings) != MORI_OK) {
    return lua_error(L);
  }
  lua_getfield(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
  lua_getfield(L, -1, "mori");
  lua_call(L, 0, 1);
  return 1;
}
