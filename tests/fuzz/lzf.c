/* A stream fills exactly the room that it asks for. */
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>

#include "io/lzf.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const size_t expanded = mori_lzf_expand(data, size, nullptr);
  if (expanded > 0) {
    unsigned char *bytes = malloc(expanded);
    assert(mori_lzf_expand(data, size, bytes) == expanded);
    free(bytes);
  }
  return 0;
}
