/* Dense linear algebra. */
#include <float.h>
#include <limits.h>
#include <string.h>

#include "bindings/values.h"
#include "core/map.h"
#include "core/matrix.h"

/* LAPACK counts its workspace, a few times the square of this, in 32 bits. */
constexpr int LARGEST_FACTORED = 20000;

/* The type that holds the first `count` arguments. */
static mori_type common_type(lua_State *L, int count) {
  mori_type type = MORI_REAL;
  for (int index = 1; index <= count; index++) {
    type = mori_lua_array(L, index, "a matrix")->type == MORI_COMPLEX ? MORI_COMPLEX : type;
  }
  return type;
}

/* A vector is a column. */
static mori_matrix as_matrix(lua_State *L, const mori_array *array) {
  const size_t columns = array->rank == 2 ? array->shape[1] : 1;
  if (array->rank < 1 || array->rank > 2 || array->shape[0] > INT_MAX || columns > INT_MAX) {
    mori_lua_error(L, "expected a matrix or a vector with fewer than 2^31 rows and columns, not %s",
                   mori_describe_shape(array).text);
  }
  return (mori_matrix){array->data, array->type == MORI_COMPLEX, (lapack_int)array->shape[0],
                       (lapack_int)columns};
}

static mori_matrix push_matrix(lua_State *L, mori_type type, lapack_int rows, lapack_int columns) {
  return as_matrix(L, mori_lua_new_array(L, type, 2, (size_t[]){rows, columns}));
}

/* Pushes a copy of an argument, for LAPACK to work in. */
static mori_matrix push_copy(lua_State *L, int index, mori_type type, const char *name) {
  const mori_array *given = mori_lua_array(L, index, name);
  const mori_matrix a = as_matrix(L, given);
  if (a.rows == 0 || a.columns == 0 || mori_array_size(given) > INT_MAX ||
      (a.rows > LARGEST_FACTORED && a.columns > LARGEST_FACTORED)) {
    mori_lua_error(L, "%s is %s; it needs from 1 to 2^31 elements, and one side of at most %d",
                   name, mori_describe_shape(given).text, LARGEST_FACTORED);
  }
  const mori_array *copy = mori_lua_push_copy(L, given, type);
  mori_lua_check_finite(L, copy, name);
  return as_matrix(L, copy);
}

static mori_matrix push_square(lua_State *L, mori_type type) {
  const mori_matrix a = push_copy(L, 1, type, "the matrix");
  if (a.rows != a.columns) {
    mori_lua_error(L, "the matrix must be square, but is %d x %d", a.rows, a.columns);
  }
  return a;
}

static mori_matrix push_right_side(lua_State *L, mori_type type, mori_matrix a) {
  const mori_matrix b = push_copy(L, 2, type, "the right side");
  if (b.rows != a.rows) {
    mori_lua_error(L, "the matrix has %d rows and the right side %d; they must agree", a.rows,
                   b.rows);
  }
  return b;
}

/* A factor of a product. A transposed view is used as it lies. */
static mori_matrix read_factor(lua_State *L, int index, mori_type type, bool *transposed) {
  const mori_array *array = mori_lua_array(L, index, "a factor");
  const mori_array flipped = {array->data,
                              array->type,
                              2,
                              {array->shape[1], array->shape[0]},
                              {array->stride[1], array->stride[0]}};
  *transposed = array->rank == 2 && array->type == type && !mori_array_is_dense(array) &&
                mori_array_is_dense(&flipped);
  return as_matrix(L,
                   *transposed ? array : mori_lua_dense(L, index, type, MORI_ANY_RANK, "a factor"));
}

static int matmul(lua_State *L) {
  const mori_type type = common_type(L, 2);
  bool a_transposed, b_transposed;
  mori_matrix a = read_factor(L, 1, type, &a_transposed);
  const mori_matrix b = read_factor(L, 2, type, &b_transposed);
  const mori_array *left = mori_lua_to_array(L, 1), *right = mori_lua_to_array(L, 2);
  if (left->rank == 1) {
    a = (mori_matrix){a.data, a.is_complex, 1, a.rows};
  }
  if (a.columns != b.rows) {
    mori_lua_error(L, "cannot multiply %s by %s: the inner extents differ",
                   mori_describe_shape(left).text, mori_describe_shape(right).text);
  }
  const size_t shape[] = {a.rows, b.columns};
  const mori_array *out =
      mori_lua_new_array(L, type, left->rank + right->rank - 2, shape + (left->rank == 1));
  const mori_matrix c = {out->data, a.is_complex, a.rows, b.columns};
  mori_lua_check(L, mori_matrix_multiply(mori_lua_context(L), a, a_transposed, b, b_transposed, c));
  if (out->rank == 0) {
    mori_lua_push_element(L, type, out->data);
  }
  return 1;
}

static int solve(lua_State *L) {
  const mori_type type = common_type(L, 2);
  const mori_matrix a = push_square(L, type);
  mori_lua_check(L, mori_matrix_solve(mori_lua_context(L), a, push_right_side(L, type, a)));
  return 1;
}

static int lstsq(lua_State *L) {
  lua_settop(L, 3);
  const mori_type type = common_type(L, 2);
  const mori_matrix a = push_copy(L, 1, type, "the matrix"), b = push_right_side(L, type, a);
  const lapack_int longer = a.rows > a.columns ? a.rows : a.columns;
  const size_t row_bytes = (size_t)b.columns * mori_type_size(type);
  const mori_matrix padded = {mori_lua_scratch(L, longer, row_bytes), b.is_complex, longer,
                              b.columns};
  memcpy(padded.data, b.data, (size_t)b.rows * row_bytes);
  lapack_int rank = 0;
  const double cutoff = luaL_optnumber(L, 3, DBL_EPSILON * longer);
  mori_lua_check(L, mori_matrix_least_squares(mori_lua_context(L), a, padded, cutoff, &rank));
  const size_t shape[] = {a.columns, b.columns};
  void *x = mori_lua_new_array(L, type, mori_lua_to_array(L, 2)->rank, shape)->data;
  memcpy(x, padded.data, (size_t)a.columns * row_bytes);
  lua_pushinteger(L, rank);
  return 2;
}

static int det(lua_State *L) {
  const mori_type type = common_type(L, 1);
  mori_complex determinant;
  mori_lua_check(L,
                 mori_matrix_determinant(mori_lua_context(L), push_square(L, type), &determinant));
  mori_lua_push_element(L, type, &determinant);
  return 1;
}

static int cholesky(lua_State *L) {
  mori_lua_check(L, mori_matrix_cholesky(mori_lua_context(L), push_square(L, common_type(L, 1))));
  return 1;
}

static int qr(lua_State *L) {
  const mori_type type = common_type(L, 1);
  const mori_matrix a = push_copy(L, 1, type, "the matrix");
  const lapack_int k = a.rows < a.columns ? a.rows : a.columns;
  const mori_matrix q = push_matrix(L, type, a.rows, k), r = push_matrix(L, type, k, a.columns);
  mori_lua_check(L, mori_matrix_qr(mori_lua_context(L), a, q, r));
  return 2;
}

static int svd(lua_State *L) {
  const mori_type type = common_type(L, 1);
  const mori_matrix a = push_copy(L, 1, type, "the matrix");
  const lapack_int k = a.rows < a.columns ? a.rows : a.columns;
  const mori_matrix u = push_matrix(L, type, a.rows, k);
  double *values = mori_lua_new_vector(L, k);
  const mori_matrix vh = push_matrix(L, type, k, a.columns);
  mori_lua_check(L, mori_matrix_svd(mori_lua_context(L), a, u, values, vh));
  return 3;
}

static int eigh(lua_State *L) {
  const mori_matrix a = push_square(L, common_type(L, 1));
  mori_lua_check(L, mori_matrix_eigh(mori_lua_context(L), a, mori_lua_new_vector(L, a.rows)));
  lua_insert(L, -2);
  return 2;
}

static int eig(lua_State *L) {
  const mori_matrix a = push_square(L, common_type(L, 1));
  mori_complex *values = mori_lua_new_array(L, MORI_COMPLEX, 1, &(size_t){a.rows})->data;
  mori_complex *vectors = push_matrix(L, MORI_COMPLEX, a.rows, a.rows).data;
  mori_lua_check(L, mori_matrix_eig(mori_lua_context(L), a, values, vectors));
  return 2;
}

static int expm(lua_State *L) {
  mori_context *ctx = mori_lua_context(L);
  const mori_matrix a = push_square(L, common_type(L, 1));
  mori_lua_check(L, a.is_complex ? mori_expm_complex(ctx, a.rows, a.data, a.data)
                                 : mori_expm(ctx, a.rows, a.data, a.data));
  return 1;
}

MORI_NATIVE(linalg) {
  static const luaL_Reg functions[] = {
      {"matmul", matmul},
      {"solve", solve},
      {"lstsq", lstsq},
      {"det", det},
      {"cholesky", cholesky},
      {"qr", qr},
      {"svd", svd},
      {"eigh", eigh},
      {"eig", eig},
      {"expm", expm},
      {0},
  };
  luaL_newlib(L, functions);
  return 1;
}
