#include "core/dispatch.h"

#include <stdlib.h>
#include <string.h>

#ifdef __x86_64__
static const char *const level_names[] = {"x86-64", "x86-64-v3", "x86-64-v4"};

static mori_level best_level(void) {
  if (__builtin_cpu_supports("x86-64-v4")) {
    return MORI_LEVEL_V4;
  }
  return __builtin_cpu_supports("x86-64-v3") ? MORI_LEVEL_V3 : MORI_LEVEL_BASE;
}
#else
static const char *const level_names[] = {"generic"};

static mori_level best_level(void) { return MORI_LEVEL_BASE; }
#endif

bool mori_level_choose(mori_level *level) {
  const char *wanted = getenv("MORI_ISA");
  *level = best_level();
  if (!wanted || !*wanted) {
    return true;
  }
  for (int candidate = 0; candidate <= (int)*level; candidate++) {
    if (strcmp(wanted, level_names[candidate]) == 0) {
      *level = (mori_level)candidate;
      return true;
    }
  }
  return false;
}

const char *mori_isa(const mori_context *ctx) { return level_names[ctx->level]; }
