/* The closure behind which every public function stands.
 *
 * It settles plain arguments itself, by comparing each with a mask of the kinds of value that its
 * parameter takes whole. Anything else, and every refusal, goes to the checker in Lua. */
#include <math.h>

#include "bindings/values.h"

enum { BODY = 1, NAME, CHECK, MASKS };

// clang-format off
#define KINDS(X) X(nil) X(boolean) X(string) X(function) X(table) X(float) X(finite) X(positive) \
  X(nonnegative) X(integer) X(count) X(array) X(operator) X(complex) X(any)
// clang-format on
#define AS_BIT(kind) BIT_##kind,
#define AS_NAME(kind) #kind,
enum { KINDS(AS_BIT) KIND_COUNT };
#define KIND(kind) (1U << BIT_##kind)

typedef struct masks {
  int count;
  bool repeats; /* the last parameter is `...` */
  unsigned of[];
} masks;

static unsigned kinds_of_number(lua_State *L, int index) {
  int whole;
  const double x = lua_tonumber(L, index);
  lua_tointegerx(L, index, &whole);
  if (!isfinite(x)) {
    return KIND(float);
  }
  return KIND(float) | KIND(finite) | (x > 0 ? KIND(positive) : 0) |
         (x >= 0 ? KIND(nonnegative) : 0) | (whole ? KIND(integer) : 0) |
         (whole && x > 0 ? KIND(count) : 0);
}

static unsigned kinds_of(lua_State *L, int index) {
  static const unsigned of_class[] = {KIND(array), KIND(operator), KIND(complex), 0};
  static const unsigned of_type[LUA_NUMTYPES] = {
      [LUA_TNIL] = KIND(nil),     [LUA_TBOOLEAN] = KIND(boolean),   [LUA_TSTRING] = KIND(string),
      [LUA_TTABLE] = KIND(table), [LUA_TFUNCTION] = KIND(function),
  };
  const int type = lua_type(L, index);
  return KIND(any) | (type == LUA_TNUMBER     ? kinds_of_number(L, index)
                      : type == LUA_TUSERDATA ? of_class[mori_lua_class(L, index)]
                                              : of_type[type == LUA_TNONE ? LUA_TNIL : type]);
}

static bool plainly_fits(lua_State *L, const masks *wanted, int given) {
  const int required = wanted->count - wanted->repeats;
  if (given > wanted->count && !wanted->repeats) {
    return false;
  }
  for (int i = 0; i < (given > required ? given : required); i++) {
    if (!(kinds_of(L, i + 1) & wanted->of[i < required ? i : required])) {
      return false;
    }
  }
  return true;
}

int mori_lua_door(lua_State *L) {
  const int given = lua_gettop(L);
  luaL_checkstack(L, given + LUA_MINSTACK, nullptr);
  if (!plainly_fits(L, lua_touserdata(L, lua_upvalueindex(MASKS)), given)) {
    lua_pushvalue(L, lua_upvalueindex(CHECK));
    for (int i = 1; i <= given; i++) {
      lua_pushvalue(L, i);
    }
    lua_call(L, given, 0);
  }
  lua_pushvalue(L, lua_upvalueindex(BODY));
  lua_insert(L, 1);
  lua_call(L, given, LUA_MULTRET);
  return lua_gettop(L);
}

static int wrap(lua_State *L) {
  luaL_checkstring(L, NAME);
  luaL_checktype(L, MASKS, LUA_TTABLE);
  const int count = (int)lua_rawlen(L, MASKS);
  const bool repeats = count > 0 && lua_toboolean(L, MASKS + 1);
  lua_settop(L, MASKS);
  masks *wanted = lua_newuserdatauv(L, sizeof *wanted + (size_t)count * sizeof *wanted->of, 0);
  wanted->count = count;
  wanted->repeats = repeats;
  for (int i = 0; i < count; i++) {
    lua_rawgeti(L, MASKS, i + 1);
    wanted->of[i] = (unsigned)lua_tointeger(L, -1);
    lua_pop(L, 1);
  }
  lua_replace(L, MASKS);
  lua_pushcclosure(L, mori_lua_door, MASKS);
  return 1;
}

static int kinds(lua_State *L) {
  lua_pushinteger(L, kinds_of(L, 1));
  return 1;
}

static int raise(lua_State *L) {
  luaL_checkstring(L, 1);
  mori_lua_push_location(L);
  lua_pushvalue(L, 1);
  lua_concat(L, 2);
  return lua_error(L);
}

static int is_library(lua_State *L) {
  lua_pushboolean(L, mori_lua_is_library(luaL_checkstring(L, 1)));
  return 1;
}

MORI_NATIVE(door) {
  static const char *const kind_names[] = {KINDS(AS_NAME)};
  static const luaL_Reg functions[] = {
      {"wrap", wrap}, {"kinds", kinds}, {"raise", raise}, {"is_library", is_library}, {0}};
  luaL_newlib(L, functions);
  lua_createtable(L, 0, KIND_COUNT);
  for (int bit = 0; bit < KIND_COUNT; bit++) {
    mori_lua_set_integer(L, kind_names[bit], 1 << bit);
  }
  lua_setfield(L, -2, "kind");
  return 1;
}
