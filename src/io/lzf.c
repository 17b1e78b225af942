#include "io/lzf.h"

#include <string.h>

/* The top three bits of a control byte are the length of a repeat, less 2; 7 adds the next byte to
 * that. The other five start its distance. A length of 0 announces literal bytes instead. */
size_t mori_lzf_expand(const unsigned char *from, size_t size, unsigned char *to) {
  size_t in = 0, out = 0;
  while (in < size) {
    const size_t code = from[in] >> 5, low = from[in] & 31;
    const size_t operands = code == 0 ? low + 1 : code == 7 ? 2 : 1;
    if (operands > size - ++in) {
      return 0;
    }
    if (code == 0) {
      if (to) {
        memcpy(to + out, from + in, operands);
      }
      out += operands;
    } else {
      const size_t length = code + 2 + (code == 7 ? from[in] : 0);
      const size_t distance = (low << 8 | from[in + operands - 1]) + 1;
      if (distance > out) {
        return 0;
      }
      for (size_t i = out; to && i < out + length; i++) {
        to[i] = to[i - distance];
      }
      out += length;
    }
    in += operands;
  }
  return out;
}
