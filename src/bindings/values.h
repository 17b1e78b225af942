/* Arrays, operators and complex numbers as Lua holds them. For the core bindings only. */
#ifndef MORI_BINDINGS_VALUES_H
#define MORI_BINDINGS_VALUES_H

#include "bindings/bindings.h"

typedef enum mori_class {
  MORI_CLASS_ARRAY,
  MORI_CLASS_OPERATOR,
  MORI_CLASS_COMPLEX,
  MORI_CLASS_NONE,
} mori_class;

/* The userdata of an array or operator. Its user value keeps the elements alive. */
typedef struct mori_box {
  mori_array array;
  void *const *buffer; /* the slot of the handle that owns the elements; nullptr if Lua owns them */
  bool read_only;
} mori_box;

mori_class mori_lua_class(lua_State *L, int index);
/* Pushes the metatable of a class, which is empty until mori_lua_open_values has run. */
void mori_lua_push_metatable(lua_State *L, mori_class which);
void mori_lua_open_values(lua_State *L);

/* The box at `index`, or nullptr. */
mori_box *mori_lua_to_box(lua_State *L, int index);
mori_box *mori_lua_box(lua_State *L, int index);
/* The same, if its elements may be changed. */
mori_box *mori_lua_writable(lua_State *L, int index);

/* Pushes a handle to a block that is not cleared, and returns its slot. */
void **mori_lua_new_buffer(lua_State *L, double bytes, const char *what);

/* Pushes a view of the elements of the box at `index`; one of rank 0 is pushed as its value. */
void mori_lua_push_view(lua_State *L, int index, const mori_array *view, mori_class as);
/* Pushes a dense copy, widened to `type`. */
const mori_array *mori_lua_push_copy(lua_State *L, const mori_array *from, mori_type type);
/* Pushes the array that the nested table at `index` spells out. */
const mori_array *mori_lua_push_from_table(lua_State *L, int index, const char *name);
void mori_lua_push_element(lua_State *L, mori_type type, const void *element);

/* A number, a boolean or an array, ready for arithmetic. It points into itself. */
typedef struct mori_operand {
  mori_array array;
  union {
    uint8_t truth;
    double real;
    mori_complex z;
  } scalar;
} mori_operand;

const mori_array *mori_lua_operand(lua_State *L, int index, const char *name, mori_operand *room);

/* Reads a length or a list of them, and gives the rank. Unless `unknown` is nullptr, it holds -1
 * and receives the axis that is given as -1. */
int mori_lua_shape(lua_State *L, int index, size_t *shape, int *unknown);

/* The place, from 0, that the index `value` names along an axis of this extent. */
size_t mori_lua_place(lua_State *L, double value, size_t extent);

/* Adds the arithmetic metamethods to the table on top of the stack. */
void mori_lua_add_arithmetic(lua_State *L);
/* Calls the metamethod that the Lua side of a class defines, with the whole stack as arguments. */
int mori_lua_forward(lua_State *L, mori_class which, const char *metamethod);

/* What a value is, for a message: "a string", "an array". */
const char *mori_lua_describe(lua_State *L, int index);

/* Pushes "<user's file>:<line>: <public function>: ", or as much of it as there is. */
void mori_lua_push_location(lua_State *L);
/* Forgets the error of a failed callback. */
void mori_lua_clear_pending(lua_State *L);

/* The C function behind which every public function stands; its second upvalue is the name. */
int mori_lua_door(lua_State *L);

#endif
