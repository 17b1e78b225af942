/* Groups, datasets and attributes of an HDF5 file, in the types that h5py uses.
 *
 * Nothing outside the file is ever opened: no plugin, external link or external dataset. */
#ifndef MORI_IO_HDF5_H
#define MORI_IO_HDF5_H

#include "io/file.h"
#include "mori/array.h"

typedef struct mori_hdf5 mori_hdf5;

/* The first three are the types of arrays. */
typedef enum mori_hdf5_kind {
  MORI_HDF5_BOOLEAN = MORI_BOOLEAN,
  MORI_HDF5_REAL = MORI_REAL,
  MORI_HDF5_COMPLEX = MORI_COMPLEX,
  MORI_HDF5_INTEGER, /* int64_t in memory */
  MORI_HDF5_STRING,
  MORI_HDF5_RAGGED, /* each element is a run of real numbers */
  MORI_HDF5_RECORD,
  MORI_HDF5_GROUP,
  MORI_HDF5_OTHER,
} mori_hdf5_kind;

typedef struct mori_hdf5_place {
  const char *path;
  const char *attribute; /* or nullptr for the object itself */
  const char *field;     /* of a record, or nullptr */
} mori_hdf5_place;

typedef struct mori_hdf5_info {
  mori_hdf5_kind kind;
  int rank;
  size_t shape[MORI_MAX_RANK];
  uint64_t address; /* the same for every link to one object */
} mori_hdf5_info;

/* The elements start + k step, for k < count, along each axis. */
typedef struct mori_hdf5_slab {
  size_t start[MORI_MAX_RANK], step[MORI_MAX_RANK], count[MORI_MAX_RANK];
} mori_hdf5_slab;

/* Each fills *file as far as it gets; close that whatever the status. */
mori_status mori_hdf5_open(mori_context *ctx, const char *path, mori_hdf5 **file);
mori_status mori_hdf5_create(mori_context *ctx, const char *path, mori_hdf5 **file);
/* Puts a created file in the place of the earlier one. */
mori_status mori_hdf5_commit(mori_context *ctx, mori_hdf5 *file);
void mori_hdf5_close(mori_context *ctx, mori_hdf5 *file);

mori_status mori_hdf5_inspect(mori_context *ctx, mori_hdf5 *file, mori_hdf5_place place,
                              mori_hdf5_info *info);

/* Add to `names`, each ended by a zero: a group's members or a record's fields; the attributes. */
mori_status mori_hdf5_members(mori_context *ctx, mori_hdf5 *file, const char *path,
                              mori_buffer *names);
mori_status mori_hdf5_attributes(mori_context *ctx, mori_hdf5 *file, const char *path,
                                 mori_buffer *names);

/* Reads a slab of a dataset, or the whole of an attribute, as numbers of this kind. */
mori_status mori_hdf5_read(mori_context *ctx, mori_hdf5 *file, mori_hdf5_place place,
                           mori_hdf5_kind kind, const mori_hdf5_slab *slab, void *data);
/* Adds each string, or each run of a ragged dataset, to `runs`: a size_t of bytes, then those. */
mori_status mori_hdf5_read_runs(mori_context *ctx, mori_hdf5 *file, mori_hdf5_place place,
                                mori_buffer *runs);

/* Makes a group, dataset or attribute. Strings are given as pointers to UTF-8 text. */
mori_status mori_hdf5_write(mori_context *ctx, mori_hdf5 *file, mori_hdf5_place place,
                            const mori_hdf5_info *info, const void *data);

#endif
