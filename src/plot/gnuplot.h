/* Runs gnuplot. It gets no file name and no shell: its input and output are files in memory. */
#ifndef MORI_PLOT_GNUPLOT_H
#define MORI_PLOT_GNUPLOT_H

#include "core/context.h"

typedef struct mori_bytes {
  const void *data;
  size_t size;
} mori_bytes;

/* Feeds it the parts in turn. `*image` is what it wrote, for the caller to mori_free. */
mori_status mori_gnuplot(mori_context *ctx, const mori_bytes *parts, size_t count, void **image,
                         size_t *size);

#endif
