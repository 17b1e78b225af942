/* What a binding needs: errors, arrays, fields, native resources and callbacks.
 *
 * Any of these may raise a Lua error, so a binding holds native memory only through arrays, scratch
 * and handles, all of which the collector releases. */
#ifndef MORI_BINDINGS_H
#define MORI_BINDINGS_H

#include <lauxlib.h>

#include "core/context.h"
#include "mori/lua.h"

/* Opens the module "mori.native.<name>", which lua/mori/native/<name>.lua describes. */
#define MORI_NATIVE(name) int mori_native_##name(lua_State *L)

/* Errors */

/* Raises "<user's file>:<line>: <public function>: <message>". The format is printf's. */
[[gnu::format(printf, 2, 3)]] [[noreturn]] void mori_lua_error(lua_State *L, const char *format,
                                                               ...);

/* Whether a function with this source name is part of Mori's Lua library. */
bool mori_lua_is_library(const char *source);

/* Raises the context's message, or a failed callback's own error, unless the status is MORI_OK. */
void mori_lua_check(lua_State *L, mori_status status);

/* Arrays */

constexpr int MORI_ANY_RANK = -1;

/* Pushes a new dense array, not cleared. Its rank is 1 or more; an extent may be 0. */
const mori_array *mori_lua_new_array(lua_State *L, mori_type type, int rank, const size_t *shape);

/* Push a cleared real array, or a cleared n x n operator, and return its elements. */
double *mori_lua_new_vector(lua_State *L, size_t n);
double *mori_lua_new_matrix(lua_State *L, size_t rows, size_t columns);
mori_complex *mori_lua_new_operator(lua_State *L, size_t n);

/* The array, operator or nested table at `index` as a dense array of this type and rank, or an
 * error that calls it `name`. Where that takes a copy, the copy replaces the value on the stack. */
const mori_array *mori_lua_dense(lua_State *L, int index, mori_type type, int rank,
                                 const char *name);

/* The same value as an array of its own type and strides. A number has rank 0. */
const mori_array *mori_lua_array(lua_State *L, int index, const char *name);

/* Raises an error that names the first element of a dense array that is NaN or infinite. */
void mori_lua_check_finite(lua_State *L, const mori_array *array, const char *name);

void mori_lua_push_complex(lua_State *L, mori_complex z);
/* Whether the value is a real or complex number, and if so which. */
bool mori_lua_to_complex(lua_State *L, int index, mori_complex *z);

/* Fields of the table at `table`. A nil field gives the fallback; a mistyped one raises. */

double mori_lua_number_field(lua_State *L, int table, const char *key, double fallback);
lua_Integer mori_lua_integer_field(lua_State *L, int table, const char *key, lua_Integer fallback);
bool mori_lua_boolean_field(lua_State *L, int table, const char *key, bool fallback);
/* The position of a string field in the nullptr-ended `choices`; 0 if it is nil. */
int mori_lua_choice_field(lua_State *L, int table, const char *key, const char *const *choices);
/* As mori_lua_dense, or nullptr if the field is nil. Always pushes one value, which keeps it alive.
 */
const mori_array *mori_lua_dense_field(lua_State *L, int table, const char *key, mori_type type,
                                       int rank);
/* Sets a field of the table on top of the stack. */
void mori_lua_set_number(lua_State *L, const char *key, double value);
void mori_lua_set_integer(lua_State *L, const char *key, lua_Integer value);

/* Native resources */

/* Pushes a cleared block of Mori's memory, which lives as long as that value. */
void *mori_lua_scratch(lua_State *L, size_t count, size_t size);

/* A kind of native object. Its address is its identity, so define it static const. */
typedef struct mori_lua_kind {
  const char *name;
  void (*release)(mori_context *ctx, void *object);
} mori_lua_kind;

/* Pushes an empty handle and returns its slot, for the caller to fill. The object is released when
 * the handle is collected or closed (lua_toclose, or <close> in Lua). */
void **mori_lua_new_handle(lua_State *L, const mori_lua_kind *kind);
/* The object of the handle at `index`; raises if it is of another kind, or closed. */
void *mori_lua_handle(lua_State *L, int index, const mori_lua_kind *kind);

/* Callbacks */

/* lua_pcall for use beneath numerical code. On MORI_CALLBACK nothing is left on the stack, and
 * mori_lua_check raises the error once that code has cleaned up. Whatever can raise, making an
 * array included, belongs inside the function that is called. */
mori_status mori_lua_call(lua_State *L, int arguments, int results);

/* Whether the value came from mori_lua_push_function, and if so with which function. */
bool mori_lua_to_function(lua_State *L, int index, mori_function *function);

/* The Lua function of one number at `index`, for numerical code. A result that is no number fails.
 * Pushes one value; both stay on the stack while the function is in use. */
mori_function mori_lua_function(lua_State *L, int index, const char *name);

#endif
