/* Whatever reads as a number is what strtod makes of it, and is written so that it reads back. */
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "io/number.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *text = strndup((const char *)data, size);
  mori_number number;
  mori_number_parse(text, strlen(text), (mori_decimal){true, true}, &number);
  const char *end = mori_number_scan(text, (mori_decimal){.point = true}, &number);
  if (end) {
    char *their_end;
    const double theirs = strtod(text, &their_end);
    assert(their_end != end || theirs == number.value);
    char written[MORI_NUMBER_SIZE];
    written[mori_number_format(number.value, written)] = '\0';
    assert(strtod(written, nullptr) == number.value);
  }
  free(text);
  return 0;
}
