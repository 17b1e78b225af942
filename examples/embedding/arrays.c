/* Arrays that cross between C and Lua with no copy, in both directions. */
#include "example.h"

static void on_release(void *name) { printf("Lua has let go of %s\n", (const char *)name); }

int main(void) {
  double field[2][3] = {{1, 2, 3}, {4, 5, 6}};
  lua_State *L = open_state(nullptr);

  const mori_array view = mori_array_view(field, MORI_REAL, 2, (size_t[]){2, 3});
  mori_lua_push_shared(L, &view, on_release, "field");
  lua_setglobal(L, "field");
  run(L, "field[2][3] = field:sum()");
  printf("field[1][2] = %g\n", field[1][2]);

  run(L, "return mori.linspace(0, 1, 5)");
  const mori_array *grid = mori_lua_to_array(L, -1);
  const double *second = (const double *)((const char *)grid->data + grid->stride[0]);
  printf("%zu points, %g apart\n", grid->shape[0], *second);

  lua_close(L);
  return 0;
}
