/* Reading and writing the fields of tables. */
#include "bindings/values.h"

/* Pushes a field and says whether it is there. */
static bool get(lua_State *L, int table, const char *key, int type, const char *wanted) {
  luaL_checkstack(L, 2, nullptr);
  const int found = lua_getfield(L, table, key);
  if (found != LUA_TNIL && found != type) {
    mori_lua_error(L, "%s must be %s, not %s", key, wanted, mori_lua_describe(L, -1));
  }
  return found != LUA_TNIL;
}

double mori_lua_number_field(lua_State *L, int table, const char *key, double fallback) {
  const double value = get(L, table, key, LUA_TNUMBER, "a number") ? lua_tonumber(L, -1) : fallback;
  lua_pop(L, 1);
  return value;
}

lua_Integer mori_lua_integer_field(lua_State *L, int table, const char *key, lua_Integer fallback) {
  int whole = 1;
  const lua_Integer value =
      get(L, table, key, LUA_TNUMBER, "an integer") ? lua_tointegerx(L, -1, &whole) : fallback;
  if (!whole) {
    mori_lua_error(L, "%s must be an integer, not %g", key, lua_tonumber(L, -1));
  }
  lua_pop(L, 1);
  return value;
}

bool mori_lua_boolean_field(lua_State *L, int table, const char *key, bool fallback) {
  const bool value =
      get(L, table, key, LUA_TBOOLEAN, "true or false") ? lua_toboolean(L, -1) : fallback;
  lua_pop(L, 1);
  return value;
}

int mori_lua_choice_field(lua_State *L, int table, const char *key, const char *const *choices) {
  get(L, table, key, LUA_TSTRING, "a name");
  const int choice = luaL_checkoption(L, lua_gettop(L), choices[0], choices);
  lua_pop(L, 1);
  return choice;
}

const mori_array *mori_lua_dense_field(lua_State *L, int table, const char *key, mori_type type,
                                       int rank) {
  luaL_checkstack(L, 2, nullptr);
  return lua_getfield(L, table, key) == LUA_TNIL ? nullptr : mori_lua_dense(L, -1, type, rank, key);
}

void mori_lua_set_number(lua_State *L, const char *key, double value) {
  lua_pushnumber(L, value);
  lua_setfield(L, -2, key);
}

void mori_lua_set_integer(lua_State *L, const char *key, lua_Integer value) {
  lua_pushinteger(L, value);
  lua_setfield(L, -2, key);
}
