/* A state that can compute, but can reach no file and start no process. */
#include "example.h"

int main(void) {
  lua_State *L = open_state(&(mori_settings){.allow = 0}); /* shuts Mori's ways out */
  mori_lua_confine(L);                                     /* and this, Lua's own */
  run(L, "print('sum', mori.linspace(0, 1, 5):sum())\n"
         "print(pcall(mori.save, 'data.h5', { x = 1 }))\n"
         "print(pcall(mori.load, 'data.csv'))\n"
         "print(pcall(mori.plot, { { y = { 1, 2 } }, file = 'data.png' }))\n"
         "print(io.open, io.popen, os.execute, os.remove, dofile, package.loadlib)\n"
         "print(load(string.dump(function() end)))");
  lua_close(L);
  return 0;
}
