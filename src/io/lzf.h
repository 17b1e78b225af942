/* Expands LZF, the compression that h5py brings with it and HDF5 itself lacks. */
#ifndef MORI_IO_LZF_H
#define MORI_IO_LZF_H

#include <stddef.h>

/* The size of the expanded stream, or 0 if it is damaged. With `to` nullptr, nothing is written. */
size_t mori_lzf_expand(const unsigned char *from, size_t size, unsigned char *to);

#endif
