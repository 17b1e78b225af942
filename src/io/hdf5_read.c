#include <string.h>

#include "core/memory.h"
#include "io/hdf5_library.h"

/* Elements read by one call of the library, between which Ctrl-C is noticed. */
constexpr size_t PIECE = (size_t)1 << 22;

/* A dataset or an attribute. */
typedef struct source {
  hid_t attribute, type, space;
} source;

static void close_source(const source *from) {
  mori_hdf5_release(&from->space);
  mori_hdf5_release(&from->type);
  mori_hdf5_release(&from->attribute);
}

#define SOURCE(name) [[gnu::cleanup(close_source)]] source name = {0}

static hid_t shared(hid_t id) {
  H5Iinc_ref(id);
  return id;
}

static bool is_dataset(const mori_hdf5 *file) { return H5Iget_type(file->object) == H5I_DATASET; }

/* Checks the selected dataset, once. Asking for the extent of a virtual one would open the files
 * behind it. */
static mori_status prepare_dataset(mori_context *ctx, mori_hdf5 *file, const char *path) {
  if (file->object_type > 0) {
    return MORI_OK;
  }
  MORI_HDF5_ID creation = H5Dget_create_plist(file->object);
  MORI_TRY(mori_hdf5_check(ctx, file, path, creation));
  if (H5Pget_layout(creation) == H5D_VIRTUAL || H5Pget_external_count(creation) != 0) {
    return mori_fail(ctx, MORI_INVALID, "%s: '%s' keeps its data in other files; load those",
                     file->name, path);
  }
  file->object_type = H5Dget_type(file->object);
  return mori_hdf5_check(ctx, file, path, file->object_type);
}

static mori_status open_source(mori_context *ctx, mori_hdf5 *file, mori_hdf5_place place,
                               source *from) {
  MORI_TRY(mori_hdf5_select(ctx, file, place.path, H5I_INVALID_HID));
  if (place.attribute) {
    from->attribute = H5Aopen(file->object, place.attribute, H5P_DEFAULT);
    MORI_TRY(mori_hdf5_check(ctx, file, place.path, from->attribute));
  } else {
    MORI_TRY(prepare_dataset(ctx, file, place.path));
  }
  from->space = place.attribute ? H5Aget_space(from->attribute) : H5Dget_space(file->object);
  MORI_TRY(mori_hdf5_check(ctx, file, place.path, from->space));
  from->type = place.attribute ? H5Aget_type(from->attribute) : shared(file->object_type);
  if (place.field) {
    MORI_HDF5_ID record = from->type;
    from->type = H5Tget_member_type(record, (unsigned)H5Tget_member_index(record, place.field));
  }
  return mori_hdf5_check(ctx, file, place.path, from->type);
}

static bool has_members(hid_t type, const char *first, const char *second) {
  return H5Tget_nmembers(type) == 2 && H5Tget_member_index(type, first) >= 0 &&
         H5Tget_member_index(type, second) >= 0;
}

static bool is_run_of_numbers(hid_t type) {
  MORI_HDF5_ID element = H5Tget_super(type);
  return H5Tget_class(element) == H5T_INTEGER || H5Tget_class(element) == H5T_FLOAT;
}

static mori_hdf5_kind kind_of(hid_t type) {
  switch (H5Tget_class(type)) {
  case H5T_INTEGER: /* the upper half of uint64 does not fit Lua's integers */
    return H5Tget_size(type) < 8 || H5Tget_sign(type) == H5T_SGN_2 ? MORI_HDF5_INTEGER
                                                                   : MORI_HDF5_REAL;
  case H5T_FLOAT:
    return MORI_HDF5_REAL;
  case H5T_ENUM:
    return has_members(type, "FALSE", "TRUE") ? MORI_HDF5_BOOLEAN : MORI_HDF5_INTEGER;
  case H5T_COMPOUND:
    return has_members(type, "r", "i") ? MORI_HDF5_COMPLEX : MORI_HDF5_RECORD;
  case H5T_STRING:
    return MORI_HDF5_STRING;
  case H5T_VLEN:
    return is_run_of_numbers(type) ? MORI_HDF5_RAGGED : MORI_HDF5_OTHER;
  default:
    return MORI_HDF5_OTHER;
  }
}

static void describe(const source *from, mori_hdf5_info *info) {
  const int rank = H5Sget_simple_extent_ndims(from->space);
  if (rank < 0 || rank > MORI_MAX_RANK || H5Sget_simple_extent_type(from->space) == H5S_NULL) {
    info->kind = MORI_HDF5_OTHER;
    return;
  }
  hsize_t shape[MORI_MAX_RANK];
  H5Sget_simple_extent_dims(from->space, shape, nullptr);
  info->kind = kind_of(from->type);
  info->rank = rank;
  for (int axis = 0; axis < rank; axis++) {
    info->shape[axis] = shape[axis];
  }
}

mori_status mori_hdf5_inspect(mori_context *ctx, mori_hdf5 *file, mori_hdf5_place place,
                              mori_hdf5_info *info) {
  MORI_HDF5_LOCK;
  *info = (mori_hdf5_info){.kind = MORI_HDF5_OTHER};
  MORI_TRY(mori_hdf5_select(ctx, file, place.path, H5I_INVALID_HID));
  if (place.attribute || is_dataset(file)) {
    SOURCE(from);
    MORI_TRY(open_source(ctx, file, place, &from));
    describe(&from, info);
  } else if (H5Iget_type(file->object) == H5I_GROUP) {
    H5G_stat_t facts;
    MORI_TRY(mori_hdf5_check(ctx, file, place.path, H5Gget_objinfo(file->object, ".", 1, &facts)));
    *info = (mori_hdf5_info){.kind = MORI_HDF5_GROUP, .address = facts.objno[0]};
  }
  return MORI_OK;
}

typedef struct listing {
  mori_context *ctx;
  mori_buffer *names;
  mori_status status;
} listing;

static herr_t add_name(listing *list, const char *name) {
  list->status = mori_buffer_add(list->ctx, list->names, name, strlen(name) + 1);
  return list->status != MORI_OK;
}

static herr_t add_link(hid_t, const char *name, const H5L_info_t *, void *list) {
  return add_name(list, name);
}

static herr_t add_attribute(hid_t, const char *name, const H5A_info_t *, void *list) {
  return add_name(list, name);
}

static herr_t add_fields(hid_t dataset, listing *list) {
  MORI_HDF5_ID record = H5Dget_type(dataset);
  herr_t result = 0;
  for (int i = 0; result == 0 && i < H5Tget_nmembers(record); i++) {
    char *name = H5Tget_member_name(record, (unsigned)i);
    result = name ? add_name(list, name) : -1;
    H5free_memory(name);
  }
  return result;
}

mori_status mori_hdf5_members(mori_context *ctx, mori_hdf5 *file, const char *path,
                              mori_buffer *names) {
  MORI_HDF5_LOCK;
  MORI_TRY(mori_hdf5_select(ctx, file, path, H5I_INVALID_HID));
  listing list = {.ctx = ctx, .names = names};
  const herr_t result = is_dataset(file) ? add_fields(file->object, &list)
                                         : H5Literate(file->object, H5_INDEX_NAME, H5_ITER_INC,
                                                      nullptr, add_link, &list);
  MORI_TRY(mori_hdf5_check(ctx, file, path, result));
  return list.status;
}

mori_status mori_hdf5_attributes(mori_context *ctx, mori_hdf5 *file, const char *path,
                                 mori_buffer *names) {
  MORI_HDF5_LOCK;
  MORI_TRY(mori_hdf5_select(ctx, file, path, H5I_INVALID_HID));
  listing list = {.ctx = ctx, .names = names};
  MORI_TRY(mori_hdf5_check(
      ctx, file, path,
      H5Aiterate2(file->object, H5_INDEX_NAME, H5_ITER_INC, nullptr, add_attribute, &list)));
  return list.status;
}

/* The library picks the members of a record by name. */
static hid_t memory_type(hid_t element, const char *field) {
  if (!field) {
    return shared(element);
  }
  const hid_t record = H5Tcreate(H5T_COMPOUND, H5Tget_size(element));
  H5Tinsert(record, field, 0, element);
  return record;
}

static mori_status read_whole(mori_context *ctx, const mori_hdf5 *file, mori_hdf5_place place,
                              const source *from, hid_t type, void *data) {
  return mori_hdf5_check(ctx, file, place.path,
                         place.attribute
                             ? H5Aread(from->attribute, type, data)
                             : H5Dread(file->object, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data));
}

/* Whole chunks, so that none is expanded twice. */
static size_t rows_in_piece(hid_t dataset, size_t row_size) {
  MORI_HDF5_ID creation = H5Dget_create_plist(dataset);
  hsize_t chunk = 1;
  if (H5Pget_layout(creation) == H5D_CHUNKED) {
    H5Pget_chunk(creation, 1, &chunk);
  }
  return chunk ? (PIECE / row_size / chunk + 1) * chunk : 1;
}

static mori_status read_slab(mori_context *ctx, const mori_hdf5 *file, const char *path,
                             const source *from, hid_t type, const mori_hdf5_slab *slab,
                             size_t size, char *data) {
  const int rank = H5Sget_simple_extent_ndims(from->space);
  hsize_t start[MORI_MAX_RANK], step[MORI_MAX_RANK], count[MORI_MAX_RANK];
  for (int axis = 0; axis < rank; axis++) {
    start[axis] = slab->start[axis];
    step[axis] = slab->step[axis];
    count[axis] = slab->count[axis];
  }
  const size_t rows = slab->count[0], row_size = size / rows;
  const size_t each = rows_in_piece(file->object, row_size);
  for (size_t row = 0; row < rows; row += each) {
    start[0] = slab->start[0] + row * slab->step[0];
    count[0] = rows - row < each ? rows - row : each;
    MORI_HDF5_ID piece = H5Screate_simple(rank, count, nullptr);
    MORI_TRY(mori_hdf5_check(
        ctx, file, path,
        H5Sselect_hyperslab(from->space, H5S_SELECT_SET, start, step, count, nullptr)));
    char *to = data + row * row_size * H5Tget_size(type);
    MORI_TRY(mori_hdf5_check(ctx, file, path,
                             H5Dread(file->object, type, piece, from->space, H5P_DEFAULT, to)));
    MORI_TRY(mori_poll(ctx));
  }
  return MORI_OK;
}

mori_status mori_hdf5_read(mori_context *ctx, mori_hdf5 *file, mori_hdf5_place place,
                           mori_hdf5_kind kind, const mori_hdf5_slab *slab, void *data) {
  MORI_HDF5_LOCK;
  SOURCE(from);
  MORI_TRY(open_source(ctx, file, place, &from));
  const int rank = H5Sget_simple_extent_ndims(from.space);
  size_t size = 1;
  for (int axis = 0; axis < rank; axis++) {
    size *= slab->count[axis];
  }
  MORI_HDF5_ID type = memory_type(file->types[kind], place.field);
  const size_t bytes = size * H5Tget_size(type);
  const bool whole = (hssize_t)size == H5Sget_simple_extent_npoints(from.space);
  if (place.attribute || (whole && bytes < MORI_HDF5_DIRECT_BYTES)) {
    return size ? read_whole(ctx, file, place, &from, type, data) : MORI_OK;
  }
  const bool as_stored = whole && kind != MORI_HDF5_BOOLEAN && H5Tequal(type, from.type) > 0 &&
                         H5Dget_storage_size(file->object) == bytes;
  const haddr_t offset = as_stored ? H5Dget_offset(file->object) : HADDR_UNDEF;
  if (offset != HADDR_UNDEF) {
    return mori_input_read(ctx, file->input, offset, data, bytes);
  }
  return size ? read_slab(ctx, file, place.path, &from, type, slab, size, data) : MORI_OK;
}

static mori_status add_run(mori_context *ctx, mori_buffer *runs, hid_t type, const char *element) {
  const char *bytes = element;
  size_t size;
  if (H5Tget_class(type) == H5T_VLEN) {
    const hvl_t *run = (const hvl_t *)element;
    bytes = run->p;
    size = run->len * sizeof(double);
  } else if (H5Tis_variable_str(type) > 0) {
    bytes = *(const char *const *)element;
    size = bytes ? strlen(bytes) : 0;
  } else {
    size = strnlen(bytes, H5Tget_size(type));
  }
  MORI_TRY(mori_buffer_add(ctx, runs, &size, sizeof size));
  return mori_buffer_add(ctx, runs, bytes, size);
}

mori_status mori_hdf5_read_runs(mori_context *ctx, mori_hdf5 *file, mori_hdf5_place place,
                                mori_buffer *runs) {
  MORI_HDF5_LOCK;
  SOURCE(from);
  MORI_TRY(open_source(ctx, file, place, &from));
  const hid_t element =
      H5Tget_class(from.type) == H5T_VLEN ? file->types[MORI_HDF5_RAGGED] : from.type;
  MORI_HDF5_ID type = memory_type(element, place.field);
  const size_t count = (size_t)H5Sget_simple_extent_npoints(from.space), size = H5Tget_size(type);
  MORI_POOL(pool, ctx);
  char *elements = mori_take(&pool, count, size);
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  mori_status status = read_whole(ctx, file, place, &from, type, elements);
  for (size_t i = 0; status == MORI_OK && i < count; i++) {
    status = add_run(ctx, runs, element, elements + i * size);
  }
  H5Dvlen_reclaim(type, from.space, H5P_DEFAULT, elements);
  return status;
}
