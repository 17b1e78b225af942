/* Choosing among the builds of a hot loop.
 *
 * A file named *.simd.c is compiled once for each instruction set. It exports one constant table of
 * functions, and everything else in it is static:
 *
 *   kernels.h       typedef struct mori_krr_kernels { ... } mori_krr_kernels;
 *                   MORI_SIMD_DECLARE(mori_krr_kernels);
 *   kernels.simd.c  MORI_SIMD_DEFINE(mori_krr_kernels) = {.gram = gram};
 *   a caller        MORI_SIMD_PICK(ctx, mori_krr_kernels)->gram(...); */
#ifndef MORI_CORE_DISPATCH_H
#define MORI_CORE_DISPATCH_H

#include "core/context.h"

/* Doubles in the widest vector of any build. Pad shared layouts to a multiple of it. */
constexpr int MORI_MAX_LANES = 8;

#ifndef MORI_SIMD_BUILD
#define MORI_SIMD_BUILD base
#endif
#define MORI_JOIN_NOW(a, b) a##b
#define MORI_JOIN(a, b) MORI_JOIN_NOW(a, b)

#define MORI_SIMD_DECLARE(table) extern const table table##_base, table##_v3, table##_v4
#define MORI_SIMD_DEFINE(table) const table MORI_JOIN(table##_, MORI_SIMD_BUILD)

#ifdef __x86_64__
#define MORI_SIMD_PICK(ctx, table)                                                                 \
  ((ctx)->level == MORI_LEVEL_V4   ? &table##_v4                                                   \
   : (ctx)->level == MORI_LEVEL_V3 ? &table##_v3                                                   \
                                   : &table##_base)
#else
#define MORI_SIMD_PICK(ctx, table) ((void)(ctx), &table##_base)
#endif

/* Finds the best level of this CPU, or the one that MORI_ISA names. False if the CPU lacks that. */
bool mori_level_choose(mori_level *level);

#endif
