/* What the HDF5 reader and writer share: the lock, identifiers that close themselves, errors. */
#ifndef MORI_IO_HDF5_LIBRARY_H
#define MORI_IO_HDF5_LIBRARY_H

#include <hdf5.h>

#include "io/hdf5.h"

/* Contiguous datasets of this many bytes bypass the library, for threads and for Ctrl-C. */
constexpr size_t MORI_HDF5_DIRECT_BYTES = (size_t)1 << 20;

struct mori_hdf5 {
  mori_input *input;   /* of a file that is read */
  mori_output *output; /* of one that is written */
  const char *name;
  hid_t id, links;
  hid_t naming, group_creation, dataset_creation; /* properties of an output */
  hid_t types[MORI_HDF5_RAGGED + 1];              /* each kind in memory */
  hid_t object;                                   /* the latest one used, which stays open */
  hid_t object_type;                              /* if that is a dataset which has been checked */
  mori_buffer object_path;
  bool met_external_link;
  size_t reserved; /* bytes of disk that an output is sure of */
};

/* The library's global settings, which are ours only while we hold the lock. */
typedef struct mori_hdf5_settings {
  H5E_auto2_t report;
  void *report_data;
  unsigned plugins;
} mori_hdf5_settings;

mori_hdf5_settings mori_hdf5_lock(void);
void mori_hdf5_unlock(const mori_hdf5_settings *settings);
void mori_hdf5_release(const hid_t *id);

/* Both last until the end of the scope. */
#define MORI_HDF5_LOCK                                                                             \
  [[gnu::cleanup(mori_hdf5_unlock), maybe_unused]] const mori_hdf5_settings host_settings =        \
      mori_hdf5_lock()
#define MORI_HDF5_ID [[gnu::cleanup(mori_hdf5_release)]] const hid_t

/* Fails, in the library's words, if `result` is negative. Any other call clears those words. */
mori_status mori_hdf5_check(mori_context *ctx, const mori_hdf5 *file, const char *path,
                            int64_t result);

/* HDF5 cannot close a file that it has failed to write, and then fails when the program ends. So
 * the disk is claimed ahead of it, `bytes` beyond what is reserved, and a full one is met here. */
mori_status mori_hdf5_claim(mori_context *ctx, const mori_hdf5 *file, size_t bytes);

/* Makes file->object the one at `path`: `object` if that is valid, or else by opening it. */
mori_status mori_hdf5_select(mori_context *ctx, mori_hdf5 *file, const char *path, hid_t object);

#endif
