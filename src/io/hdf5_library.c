#include "io/hdf5_library.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/memory.h"
#include "io/lzf.h"

constexpr int LZF_FILTER = 32000;
constexpr int CAUSE_SIZE = 200;
/* More than the library writes when it creates a file, which gives this claim back. */
constexpr size_t FIRST_BYTES = (size_t)64 << 10;

static pthread_mutex_t library_mutex = PTHREAD_MUTEX_INITIALIZER;

mori_hdf5_settings mori_hdf5_lock(void) {
  pthread_mutex_lock(&library_mutex);
  mori_hdf5_settings settings = {0};
  H5Eget_auto2(H5E_DEFAULT, &settings.report, &settings.report_data);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  H5PLget_loading_state(&settings.plugins);
  H5PLset_loading_state(0);
  return settings;
}

void mori_hdf5_unlock(const mori_hdf5_settings *settings) {
  H5PLset_loading_state(settings->plugins);
  H5Eset_auto2(H5E_DEFAULT, settings->report, settings->report_data);
  pthread_mutex_unlock(&library_mutex);
}

void mori_hdf5_release(const hid_t *id) {
  if (*id > 0) {
    H5Idec_ref(*id);
  }
}

static herr_t keep_cause(unsigned depth, const H5E_error2_t *error, void *cause) {
  if (depth == 0) {
    snprintf(cause, CAUSE_SIZE, "%s", error->desc);
  }
  return 0;
}

mori_status mori_hdf5_check(mori_context *ctx, const mori_hdf5 *file, const char *path,
                            int64_t result) {
  if (result >= 0) {
    return MORI_OK;
  }
  char cause[CAUSE_SIZE] = "the file is damaged";
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_cause, cause);
  return mori_fail(ctx, MORI_IO, "%s: cannot %s '%s': %s", file->name,
                   file->output ? "write" : "read", path, cause);
}

mori_status mori_hdf5_claim(mori_context *ctx, const mori_hdf5 *file, size_t bytes) {
  if (fallocate(file->output->fd, 0, (off_t)file->reserved, (off_t)bytes) != 0 &&
      errno != EOPNOTSUPP) {
    return mori_file_fail(ctx, "write", file->name);
  }
  return MORI_OK;
}

static void deselect(mori_hdf5 *file) {
  mori_hdf5_release(&file->object_type);
  mori_hdf5_release(&file->object);
  file->object = file->object_type = H5I_INVALID_HID;
  file->object_path.size = 0;
}

mori_status mori_hdf5_select(mori_context *ctx, mori_hdf5 *file, const char *path, hid_t object) {
  mori_buffer *selected = &file->object_path;
  if (object < 0 && selected->size > 0 && strcmp(selected->bytes, path) == 0) {
    return MORI_OK;
  }
  deselect(file);
  file->object = object < 0 ? H5Oopen(file->id, path, file->links) : object;
  if (file->met_external_link) {
    file->met_external_link = false;
    return mori_fail(ctx, MORI_INVALID,
                     "%s: '%s' is a link to another file, which is not followed; load that file",
                     file->name, path);
  }
  MORI_TRY(mori_hdf5_check(ctx, file, path, file->object));
  MORI_TRY(mori_poll(ctx));
  return mori_buffer_add(ctx, selected, path, strlen(path) + 1);
}

static size_t expand_chunk(unsigned flags, size_t, const unsigned[], size_t size, size_t *capacity,
                           void **chunk) {
  const size_t expanded = flags & H5Z_FLAG_REVERSE ? mori_lzf_expand(*chunk, size, nullptr) : 0;
  unsigned char *bytes = expanded ? H5allocate_memory(expanded, false) : nullptr;
  if (!bytes) {
    return 0;
  }
  mori_lzf_expand(*chunk, size, bytes);
  H5free_memory(*chunk);
  *chunk = bytes;
  return *capacity = expanded;
}

static void register_lzf(void) {
  static const H5Z_class2_t lzf = {.version = H5Z_CLASS_T_VERS,
                                   .id = LZF_FILTER,
                                   .decoder_present = 1,
                                   .name = "lzf",
                                   .filter = expand_chunk};
  if (H5Zfilter_avail(LZF_FILTER) <= 0) {
    H5Zregister(&lzf);
  }
}

/* The signature is the library's. */
static herr_t refuse_link(const char *, const char *, const char *, const char *,
                          unsigned *, // NOLINT(*-non-const-parameter)
                          hid_t, void *file) {
  ((mori_hdf5 *)file)->met_external_link = true;
  return -1;
}

static void make_types(hid_t *types) {
  const int8_t no = 0, yes = 1;
  types[MORI_HDF5_BOOLEAN] = H5Tenum_create(H5T_NATIVE_INT8);
  H5Tenum_insert(types[MORI_HDF5_BOOLEAN], "FALSE", &no);
  H5Tenum_insert(types[MORI_HDF5_BOOLEAN], "TRUE", &yes);
  types[MORI_HDF5_REAL] = H5Tcopy(H5T_NATIVE_DOUBLE);
  types[MORI_HDF5_COMPLEX] = H5Tcreate(H5T_COMPOUND, sizeof(mori_complex));
  H5Tinsert(types[MORI_HDF5_COMPLEX], "r", 0, H5T_NATIVE_DOUBLE);
  H5Tinsert(types[MORI_HDF5_COMPLEX], "i", sizeof(double), H5T_NATIVE_DOUBLE);
  types[MORI_HDF5_INTEGER] = H5Tcopy(H5T_NATIVE_INT64);
  types[MORI_HDF5_STRING] = H5Tcopy(H5T_C_S1);
  H5Tset_size(types[MORI_HDF5_STRING], H5T_VARIABLE);
  H5Tset_cset(types[MORI_HDF5_STRING], H5T_CSET_UTF8);
  types[MORI_HDF5_RAGGED] = H5Tvlen_create(H5T_NATIVE_DOUBLE);
}

static mori_status start(mori_context *ctx, mori_hdf5 **file) {
  *file = mori_calloc(ctx, 1, sizeof **file);
  if (!*file) {
    return MORI_NO_MEMORY;
  }
  make_types((*file)->types);
  (*file)->links = H5Pcreate(H5P_LINK_ACCESS);
  H5Pset_elink_cb((*file)->links, refuse_link, *file);
  return MORI_OK;
}

mori_status mori_hdf5_open(mori_context *ctx, const char *path, mori_hdf5 **file) {
  MORI_HDF5_LOCK;
  MORI_TRY(start(ctx, file));
  mori_hdf5 *self = *file;
  MORI_TRY(mori_input_open(ctx, path, &self->input));
  self->name = self->input->path;
  register_lzf();
  self->id = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
  return mori_hdf5_check(ctx, self, "/", self->id);
}

/* Members are listed in the order of their making, so that 10 follows 9. */
static void make_properties(mori_hdf5 *file) {
  file->naming = H5Pcreate(H5P_LINK_CREATE);
  H5Pset_char_encoding(file->naming, H5T_CSET_UTF8);
  file->group_creation = H5Pcreate(H5P_GROUP_CREATE);
  H5Pset_link_creation_order(file->group_creation, H5P_CRT_ORDER_TRACKED);
  H5Pset_obj_track_times(file->group_creation, false);
  file->dataset_creation = H5Pcreate(H5P_DATASET_CREATE);
  H5Pset_alloc_time(file->dataset_creation, H5D_ALLOC_TIME_EARLY);
  H5Pset_obj_track_times(file->dataset_creation, false);
}

/* The format of HDF5 1.8 is the oldest with checksums on its structure. Nobody else knows the name
 * of the file, so it needs none of the locks that cluster file systems often lack. */
mori_status mori_hdf5_create(mori_context *ctx, const char *path, mori_hdf5 **file) {
  MORI_HDF5_LOCK;
  MORI_TRY(start(ctx, file));
  mori_hdf5 *self = *file;
  MORI_TRY(mori_output_open(ctx, path, &self->output));
  self->name = self->output->path;
  MORI_TRY(mori_hdf5_claim(ctx, self, FIRST_BYTES));
  make_properties(self);
  MORI_HDF5_ID access = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18);
  H5Pset_file_locking(access, false, true);
  self->id = H5Fcreate(self->output->aside, H5F_ACC_TRUNC, H5P_DEFAULT, access);
  return mori_hdf5_check(ctx, self, "/", self->id);
}

static herr_t close_library_file(mori_hdf5 *file) {
  deselect(file);
  const herr_t result = file->id > 0 ? H5Fclose(file->id) : 0;
  file->id = H5I_INVALID_HID;
  return result;
}

mori_status mori_hdf5_commit(mori_context *ctx, mori_hdf5 *file) {
  {
    MORI_HDF5_LOCK;
    hsize_t size = 0;
    MORI_TRY(mori_hdf5_check(ctx, file, "/", H5Fflush(file->id, H5F_SCOPE_LOCAL)));
    MORI_TRY(mori_hdf5_check(ctx, file, "/", H5Fget_filesize(file->id, &size)));
    MORI_TRY(mori_hdf5_check(ctx, file, "/", close_library_file(file)));
    if (ftruncate(file->output->fd, (off_t)size) != 0) { /* gives back what was reserved */
      return mori_file_fail(ctx, "write", file->name);
    }
  }
  return mori_output_commit(ctx, file->output);
}

void mori_hdf5_close(mori_context *ctx, mori_hdf5 *file) {
  MORI_HDF5_LOCK;
  close_library_file(file);
  mori_hdf5_release(&file->links);
  mori_hdf5_release(&file->naming);
  mori_hdf5_release(&file->group_creation);
  mori_hdf5_release(&file->dataset_creation);
  for (int kind = 0; kind <= MORI_HDF5_RAGGED; kind++) {
    mori_hdf5_release(&file->types[kind]);
  }
  if (file->input) {
    mori_input_close(ctx, file->input);
  }
  if (file->output) {
    mori_output_close(ctx, file->output);
  }
  mori_buffer_release(ctx, &file->object_path);
  mori_free(ctx, file);
}
