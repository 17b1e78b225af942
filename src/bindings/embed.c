/* What only a host needs: its own functions as Lua values, and a state shut off from the machine.
 */
#include <lualib.h>
#include <string.h>

#include "bindings/bindings.h"

static int call_native(lua_State *L) {
  const mori_function *f = lua_touserdata(L, lua_upvalueindex(1));
  mori_context *ctx = mori_lua_context(L);
  if (lua_type(L, 1) == LUA_TNUMBER) {
    const double x = lua_tonumber(L, 1);
    double y = 0;
    mori_lua_check(L, f->evaluate(ctx, f->user, 1, &x, &y));
    lua_pushnumber(L, y);
    return 1;
  }
  const mori_array *x = mori_lua_dense(L, 1, MORI_REAL, MORI_ANY_RANK, "the argument");
  const mori_array *y = mori_lua_new_array(L, MORI_REAL, x->rank, x->shape);
  mori_lua_check(L, f->evaluate(ctx, f->user, mori_array_size(x), x->data, y->data));
  return 1;
}

void mori_lua_push_function(lua_State *L, mori_function function) {
  *(mori_function *)lua_newuserdatauv(L, sizeof function, 0) = function;
  lua_pushcclosure(L, call_native, 1);
}

bool mori_lua_to_function(lua_State *L, int index, mori_function *function) {
  if (lua_tocfunction(L, index) != call_native) {
    return false;
  }
  lua_getupvalue(L, index, 1);
  *function = *(const mori_function *)lua_touserdata(L, -1);
  lua_pop(L, 1);
  return true;
}

/* Empties a standard library of all but the names in `kept`, each of which has a space on both
 * sides. */
static void keep_only(lua_State *L, const char *library, const char *kept) {
  if (lua_getglobal(L, library) == LUA_TTABLE) {
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 2)) {
      if (!strstr(kept, lua_pushfstring(L, " %s ", lua_tostring(L, -2)))) {
        lua_pushvalue(L, -3);
        lua_pushnil(L);
        lua_rawset(L, -6);
      }
    }
  }
  lua_pop(L, 1);
}

/* Lua does not verify bytecode, so `load` is held to text. */
static int load_text(lua_State *L) {
  lua_settop(L, lua_gettop(L) > 3 ? 4 : 3);
  lua_pushliteral(L, "t");
  lua_replace(L, 3);
  return lua_tocfunction(L, lua_upvalueindex(1))(L);
}

/* Leaves `require` the modules that are loaded or preloaded, as Mori's are. */
static void forget_search_paths(lua_State *L) {
  lua_getglobal(L, LUA_LOADLIBNAME);
  lua_createtable(L, 1, 0);
  lua_getfield(L, -2, "searchers");
  lua_rawgeti(L, -1, 1);
  lua_rawseti(L, -3, 1);
  lua_pop(L, 1);
  lua_setfield(L, -2, "searchers");
  lua_pop(L, 1);
}

void mori_lua_confine(lua_State *L) {
  keep_only(L, LUA_IOLIBNAME, " stdout stderr write type ");
  keep_only(L, LUA_OSLIBNAME, " clock date difftime getenv time ");
  keep_only(L, LUA_DBLIBNAME, " getinfo traceback ");
  keep_only(L, LUA_LOADLIBNAME, " config loaded preload searchers ");
  forget_search_paths(L);
  lua_pushnil(L);
  lua_setglobal(L, "dofile");
  lua_pushnil(L);
  lua_setglobal(L, "loadfile");
  lua_getglobal(L, "load");
  lua_pushcclosure(L, load_text, 1);
  lua_setglobal(L, "load");
}
