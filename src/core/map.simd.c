/* The loops of the elementwise operations. */
#include <complex.h>

#include "core/map.h"
#include "core/simd.h"

typedef uint8_t boolean;
typedef mori_complex cplx;

/* A loop that sets each output to `value`, an expression in the inputs a, b and c. */
#define LOOP(name, inputs, in_type, out_type, value)                                               \
  static void name(size_t n, const void *const *in, void *restrict out) {                          \
    const in_type *first = in[0], *second = in[(inputs) / 2], *third = in[(inputs) - 1];           \
    for (size_t i = 0; i < n; i++) {                                                               \
      [[maybe_unused]] const in_type a = first[i], b = second[i], c = third[i];                    \
      ((out_type *)out)[i] = (value);                                                              \
    }                                                                                              \
  }

/* The same for a real function of whole vectors. The tail takes the same path as the rest. */
#define VECTOR_LOOP(name, inputs, value)                                                           \
  static void name(size_t n, const void *const *in, void *restrict out) {                          \
    const double *first = in[0], *second = in[(inputs) - 1];                                       \
    size_t i = 0;                                                                                  \
    for (; i + MORI_LANES <= n; i += MORI_LANES) {                                                 \
      [[maybe_unused]] const mori_vec a = mori_load(first + i), b = mori_load(second + i);         \
      mori_store((double *)out + i, value);                                                        \
    }                                                                                              \
    if (i < n) {                                                                                   \
      [[maybe_unused]] const mori_vec a = mori_load_some(first + i, n - i),                        \
                                      b = mori_load_some(second + i, n - i);                       \
      mori_store_some((double *)out + i, value, n - i);                                            \
    }                                                                                              \
  }

/* A function that has a vector form for reals and a form in <complex.h>. */
#define FUNCTION_LOOPS(name)                                                                       \
  VECTOR_LOOP(real_##name, 1, mori_v##name(a))                                                     \
  LOOP(complex_##name, 1, cplx, cplx, c##name(a))

MORI_SLEEF(tan, u10)
MORI_SLEEF(asin, u10)
MORI_SLEEF(acos, u10)
MORI_SLEEF(atan, u10)
MORI_SLEEF(log10, u10)
MORI_SLEEF(log1p, u10)
MORI_SLEEF(erf, u10)

#ifdef MORI_SLEEF_NAME
mori_vec mori_vpow(mori_vec, mori_vec) __asm__(MORI_SLEEF_NAME(pow, u10));
mori_vec mori_vatan2(mori_vec, mori_vec) __asm__(MORI_SLEEF_NAME(atan2, u10));
VECTOR_LOOP(real_power, 2, mori_vpow(a, b))
VECTOR_LOOP(real_atan2, 2, mori_vatan2(a, b))
#else
LOOP(real_power, 2, double, double, pow(a, b))
LOOP(real_atan2, 2, double, double, atan2(a, b))
#endif

/* Whole powers are products, so that i^2 is exactly -1. */
static cplx complex_to_the(cplx base, cplx exponent) {
  const double whole = creal(exponent);
  if (cimag(exponent) != 0 || whole != floor(whole) || fabs(whole) > 64) {
    return cpow(base, exponent);
  }
  cplx product = 1;
  for (unsigned left = (unsigned)fabs(whole); left > 0; left /= 2) {
    product = left % 2 ? product * base : product;
    base *= base;
  }
  return whole < 0 ? 1 / product : product;
}

MORI_INLINE cplx product(cplx a, cplx b) {
  return __builtin_complex(creal(a) * creal(b) - cimag(a) * cimag(b),
                           creal(a) * cimag(b) + cimag(a) * creal(b));
}

/* hypot, in a form that vectorises. */
MORI_INLINE double modulus(cplx z) {
  const double x = fabs(creal(z)), y = fabs(cimag(z));
  const double scale = x + y > 0x1p500 ? 0x1p-600 : x + y < 0x1p-500 ? 0x1p600 : 1;
  return sqrt(x * scale * (x * scale) + y * scale * (y * scale)) / scale;
}

static void complex_exp(size_t n, const void *const *in, void *out) {
  const cplx *z = in[0];
  for (size_t i = 0; i < n; i += MORI_LANES) {
    const size_t count = n - i < MORI_LANES ? n - i : MORI_LANES;
    mori_vec re = {0}, im = {0};
    for (size_t lane = 0; lane < count; lane++) {
      re[lane] = creal(z[i + lane]);
      im[lane] = cimag(z[i + lane]);
    }
    const mori_vec size = mori_vexp(re), x = size * mori_vcos(im), y = size * mori_vsin(im);
    for (size_t lane = 0; lane < count; lane++) {
      ((cplx *)out)[i + lane] = __builtin_complex(x[lane], y[lane]);
    }
  }
}

// clang-format off
LOOP(boolean_copy, 1, boolean, boolean, a)
LOOP(boolean_not, 1, boolean, boolean, a ^ 1)
LOOP(boolean_and, 2, boolean, boolean, a & b)
LOOP(boolean_or, 2, boolean, boolean, a | b)
LOOP(boolean_xor, 2, boolean, boolean, a ^ b)

LOOP(real_copy, 1, double, double, a)
LOOP(real_negate, 1, double, double, -a)
LOOP(real_add, 2, double, double, a + b)
LOOP(real_subtract, 2, double, double, a - b)
LOOP(real_multiply, 2, double, double, a * b)
LOOP(real_divide, 2, double, double, a / b)
LOOP(real_floor_divide, 2, double, double, floor(a / b))
LOOP(real_modulo, 2, double, double, fmod(a, b) + (fmod(a, b) * copysign(1, b) < 0 ? b : 0))
LOOP(real_minimum, 2, double, double, a < b || isnan(a) ? a : b)
LOOP(real_maximum, 2, double, double, a > b || isnan(a) ? a : b)
LOOP(real_abs, 1, double, double, fabs(a))
LOOP(real_sign, 1, double, double, a > 0 ? 1 : a < 0 ? -1 : a)
LOOP(real_floor, 1, double, double, floor(a))
LOOP(real_ceil, 1, double, double, ceil(a))
LOOP(real_round, 1, double, double, nearbyint(a))
LOOP(real_sinh, 1, double, double, sinh(a))
LOOP(real_cosh, 1, double, double, cosh(a))
LOOP(real_lt, 2, double, boolean, a < b)
LOOP(real_le, 2, double, boolean, a <= b)
LOOP(real_gt, 2, double, boolean, a > b)
LOOP(real_ge, 2, double, boolean, a >= b)
LOOP(real_eq, 2, double, boolean, a == b)
LOOP(real_ne, 2, double, boolean, a != b)
LOOP(real_isnan, 1, double, boolean, isnan(a) != 0)
LOOP(real_isfinite, 1, double, boolean, fabs(a) < INFINITY)
LOOP(real_where, 3, double, double, a != 0 ? b : c)
LOOP(real_complex, 2, double, cplx, __builtin_complex(a, b))
VECTOR_LOOP(real_exp, 1, mori_vexp(a))
VECTOR_LOOP(real_expm1, 1, mori_vexpm1(a))
VECTOR_LOOP(real_log10, 1, mori_vlog10(a))
VECTOR_LOOP(real_log1p, 1, mori_vlog1p(a))
VECTOR_LOOP(real_erf, 1, mori_verf(a))

LOOP(complex_copy, 1, cplx, cplx, a)
LOOP(complex_negate, 1, cplx, cplx, -a)
LOOP(complex_add, 2, cplx, cplx, a + b)
LOOP(complex_subtract, 2, cplx, cplx, a - b)
LOOP(complex_multiply, 2, cplx, cplx, product(a, b))
LOOP(complex_divide, 2, cplx, cplx, cimag(b) == 0 ? a / creal(b) : a / b)
LOOP(complex_power, 2, cplx, cplx, complex_to_the(a, b))
LOOP(complex_abs, 1, cplx, double, modulus(a))
LOOP(complex_real, 1, cplx, double, creal(a))
LOOP(complex_imag, 1, cplx, double, cimag(a))
LOOP(complex_conj, 1, cplx, cplx, conj(a))
LOOP(complex_angle, 1, cplx, double, carg(a))
LOOP(complex_sinh, 1, cplx, cplx, csinh(a))
LOOP(complex_cosh, 1, cplx, cplx, ccosh(a))
LOOP(complex_eq, 2, cplx, boolean, a == b)
LOOP(complex_ne, 2, cplx, boolean, a != b)
LOOP(complex_isnan, 1, cplx, boolean, isnan(creal(a)) || isnan(cimag(a)))
LOOP(complex_isfinite, 1, cplx, boolean, isfinite(creal(a)) && isfinite(cimag(a)))
LOOP(complex_where, 3, cplx, cplx, a != 0 ? b : c)

FUNCTION_LOOPS(sqrt)
FUNCTION_LOOPS(log)
FUNCTION_LOOPS(sin)
FUNCTION_LOOPS(cos)
FUNCTION_LOOPS(tan)
FUNCTION_LOOPS(asin)
FUNCTION_LOOPS(acos)
FUNCTION_LOOPS(atan)
FUNCTION_LOOPS(tanh)

#define MASKS(name) {[MORI_BOOLEAN] = {boolean_##name, MORI_BOOLEAN}}
#define REALS(name, result) {[MORI_REAL] = {real_##name, result}}
#define NUMBERS(name) {{0}, {real_##name, MORI_REAL}, {complex_##name, MORI_COMPLEX}}
#define TESTS(name) {{0}, {real_##name, MORI_BOOLEAN}, {complex_##name, MORI_BOOLEAN}}

static const mori_operation operations[] = {
    {"copy", 1, 1, {{boolean_copy, MORI_BOOLEAN}, {real_copy, MORI_REAL}, {complex_copy, MORI_COMPLEX}}},
    {"~", 1, 1, MASKS(not)}, {"&", 2, 1, MASKS(and)}, {"|", 2, 1, MASKS(or)}, {"xor", 2, 1, MASKS(xor)},
    {"negate", 1, 1, NUMBERS(negate)}, {"+", 2, 1, NUMBERS(add)}, {"-", 2, 1, NUMBERS(subtract)},
    {"*", 2, 1, NUMBERS(multiply)}, {"/", 2, 1, NUMBERS(divide)}, {"^", 2, 20, NUMBERS(power)},
    {"//", 2, 1, REALS(floor_divide, MORI_REAL)}, {"%", 2, 20, REALS(modulo, MORI_REAL)},
    {"minimum", 2, 1, REALS(minimum, MORI_REAL)}, {"maximum", 2, 1, REALS(maximum, MORI_REAL)},
    {"sign", 1, 1, REALS(sign, MORI_REAL)}, {"floor", 1, 1, REALS(floor, MORI_REAL)},
    {"ceil", 1, 1, REALS(ceil, MORI_REAL)}, {"round", 1, 1, REALS(round, MORI_REAL)},
    {"lt", 2, 1, REALS(lt, MORI_BOOLEAN)}, {"le", 2, 1, REALS(le, MORI_BOOLEAN)},
    {"gt", 2, 1, REALS(gt, MORI_BOOLEAN)}, {"ge", 2, 1, REALS(ge, MORI_BOOLEAN)},
    {"eq", 2, 1, TESTS(eq)}, {"ne", 2, 1, TESTS(ne)},
    {"isnan", 1, 1, TESTS(isnan)}, {"isfinite", 1, 1, TESTS(isfinite)},
    {"where", 3, 1, NUMBERS(where)}, {"complex", 2, 1, REALS(complex, MORI_COMPLEX)},
    {"abs", 1, 1, {{0}, {real_abs, MORI_REAL}, {complex_abs, MORI_REAL}}},
    {"real", 1, 1, {{0}, {real_copy, MORI_REAL}, {complex_real, MORI_REAL}}},
    {"conj", 1, 1, {{0}, {real_copy, MORI_REAL}, {complex_conj, MORI_COMPLEX}}},
    {"imag", 1, 1, {[MORI_COMPLEX] = {complex_imag, MORI_REAL}}},
    {"angle", 1, 20, {[MORI_COMPLEX] = {complex_angle, MORI_REAL}}},
    {"sqrt", 1, 3, NUMBERS(sqrt)}, {"exp", 1, 3, NUMBERS(exp)}, {"log", 1, 3, NUMBERS(log)},
    {"sin", 1, 3, NUMBERS(sin)}, {"cos", 1, 3, NUMBERS(cos)}, {"tan", 1, 9, NUMBERS(tan)},
    {"asin", 1, 9, NUMBERS(asin)}, {"acos", 1, 9, NUMBERS(acos)}, {"atan", 1, 9, NUMBERS(atan)},
    {"sinh", 1, 20, NUMBERS(sinh)}, {"cosh", 1, 20, NUMBERS(cosh)}, {"tanh", 1, 9, NUMBERS(tanh)},
    {"expm1", 1, 9, REALS(expm1, MORI_REAL)}, {"log1p", 1, 9, REALS(log1p, MORI_REAL)},
    {"log10", 1, 9, REALS(log10, MORI_REAL)}, {"erf", 1, 20, REALS(erf, MORI_REAL)},
    {"atan2", 2, 9, REALS(atan2, MORI_REAL)},
    {0},
};
// clang-format on

MORI_SIMD_DEFINE(mori_map_kernels) = {.operations = operations};
