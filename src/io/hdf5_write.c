#include <string.h>

#include "io/hdf5_library.h"

/* Room for the structure that one more object can add. */
constexpr size_t STRUCTURE_BYTES = (size_t)32 << 10;
/* What a string takes beyond its text: its reference, and its header in the heap. */
constexpr int STRING_BYTES = 48;

static size_t bytes_of(const mori_hdf5 *file, const mori_hdf5_info *info, const void *data) {
  size_t count = 1;
  for (int axis = 0; axis < info->rank; axis++) {
    count *= info->shape[axis];
  }
  if (info->kind != MORI_HDF5_STRING) {
    return count * H5Tget_size(file->types[info->kind]);
  }
  size_t bytes = 0;
  for (size_t i = 0; i < count; i++) {
    bytes += 2 * (strlen(((const char *const *)data)[i]) + STRING_BYTES);
  }
  return bytes;
}

/* Claims the disk for one more object, and for what the library may add to its indices. */
static mori_status reserve(mori_context *ctx, mori_hdf5 *file, size_t bytes) {
  hsize_t used = 0;
  MORI_TRY(mori_hdf5_check(ctx, file, "/", H5Fget_filesize(file->id, &used)));
  const size_t growth_of_indices = used < ((size_t)4 << 20) ? used : (size_t)4 << 20;
  const size_t needed = used + bytes + growth_of_indices + STRUCTURE_BYTES;
  if (needed > file->reserved) {
    const size_t more = needed + STRUCTURE_BYTES - file->reserved;
    MORI_TRY(mori_hdf5_claim(ctx, file, more));
    file->reserved += more;
  }
  return MORI_OK;
}

static hid_t space_of(const mori_hdf5_info *info) {
  hsize_t shape[MORI_MAX_RANK];
  for (int axis = 0; axis < info->rank; axis++) {
    shape[axis] = info->shape[axis];
  }
  return info->rank ? H5Screate_simple(info->rank, shape, nullptr) : H5Screate(H5S_SCALAR);
}

static mori_status write_group(mori_context *ctx, mori_hdf5 *file, const char *path) {
  MORI_TRY(reserve(ctx, file, strlen(path)));
  const hid_t group = H5Gcreate2(file->id, path, file->naming, file->group_creation, H5P_DEFAULT);
  MORI_TRY(mori_hdf5_check(ctx, file, path, group));
  return mori_hdf5_select(ctx, file, path, group);
}

static mori_status write_attribute(mori_context *ctx, mori_hdf5 *file, mori_hdf5_place place,
                                   hid_t type, hid_t space, const void *data) {
  MORI_TRY(mori_hdf5_select(ctx, file, place.path, H5I_INVALID_HID));
  MORI_HDF5_ID attribute =
      H5Acreate2(file->object, place.attribute, type, space, H5P_DEFAULT, H5P_DEFAULT);
  MORI_TRY(mori_hdf5_check(ctx, file, place.path, attribute));
  return mori_hdf5_check(ctx, file, place.path, H5Awrite(attribute, type, data));
}

static mori_status create_dataset(mori_context *ctx, mori_hdf5 *file, const char *path, hid_t type,
                                  hid_t space) {
  const hid_t dataset =
      H5Dcreate2(file->id, path, type, space, file->naming, file->dataset_creation, H5P_DEFAULT);
  MORI_TRY(mori_hdf5_check(ctx, file, path, dataset));
  return mori_hdf5_select(ctx, file, path, dataset);
}

mori_status mori_hdf5_write(mori_context *ctx, mori_hdf5 *file, mori_hdf5_place place,
                            const mori_hdf5_info *info, const void *data) {
  MORI_HDF5_LOCK;
  if (info->kind == MORI_HDF5_GROUP) {
    return write_group(ctx, file, place.path);
  }
  const size_t bytes = bytes_of(file, info, data);
  MORI_TRY(reserve(ctx, file, bytes + strlen(place.path)));
  const hid_t type = file->types[info->kind];
  MORI_HDF5_ID space = space_of(info);
  if (place.attribute) {
    return write_attribute(ctx, file, place, type, space, data);
  }
  MORI_TRY(create_dataset(ctx, file, place.path, type, space));
  if (info->kind != MORI_HDF5_STRING && bytes >= MORI_HDF5_DIRECT_BYTES) {
    return mori_output_write(ctx, file->output, H5Dget_offset(file->object), data, bytes);
  }
  MORI_TRY(mori_hdf5_check(ctx, file, place.path,
                           H5Dwrite(file->object, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data)));
  return MORI_OK;
}
