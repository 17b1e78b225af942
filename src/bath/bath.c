/* A bath as the sum of its parts. */
#include <math.h>

#include "bath/parts.h"
#include "core/memory.h"

mori_status mori_bath_new(mori_context *ctx, mori_bath **bath) {
  *bath = mori_calloc(ctx, 1, sizeof **bath);
  return *bath ? MORI_OK : MORI_NO_MEMORY;
}

void mori_bath_free(mori_context *ctx, mori_bath *bath) {
  if (!bath) {
    return;
  }
  for (size_t k = 0; k < bath->count; k++) {
    mori_free(ctx, bath->parts[k].continuum.panels);
  }
  mori_expansion_release(ctx, &bath->given);
  mori_free(ctx, bath->parts);
  mori_free(ctx, bath);
}

mori_status mori_check_scale(mori_context *ctx, const char *name, double value) {
  if (value >= 1e-30 && value <= 1e30) {
    return MORI_OK;
  }
  return mori_fail(ctx, MORI_INVALID, "%s = %g; it must lie between 1e-30 and 1e30.", name, value);
}

mori_status mori_check_strength(mori_context *ctx, const char *name, double value) {
  if (value >= 0 && value <= 1e30) {
    return MORI_OK;
  }
  return mori_fail(ctx, MORI_INVALID, "%s = %g; it must lie between 0 and 1e30.", name, value);
}

mori_status mori_bath_add_part(mori_context *ctx, mori_bath *bath, mori_part part,
                               const mori_piecewise *J, const mori_piecewise *noise) {
  if (!noise) {
    MORI_TRY(mori_check_strength(ctx, "T", part.T));
  }
  mori_part *parts = mori_realloc(ctx, bath->parts, bath->count + 1, sizeof part);
  if (!parts) {
    return MORI_NO_MEMORY;
  }
  bath->parts = parts;
  MORI_TRY(mori_continuum_make(ctx, J, noise, part.T, &part.continuum));
  parts[bath->count++] = part;
  return MORI_OK;
}

mori_status mori_bath_add_piecewise(mori_context *ctx, mori_bath *bath, const mori_piecewise *J,
                                    double T) {
  bool sound = J->rise > 0 && J->fall > 0 && J->count <= MORI_MAX_PIECES;
  for (size_t k = 0; sound && k < J->count; k++) {
    const mori_piece *piece = &J->pieces[k];
    sound = piece->lo > 0 && piece->hi > piece->lo && piece->hi <= 2 * piece->lo &&
            (k == 0 || piece->lo == piece[-1].hi);
    for (int j = 0; j < MORI_NODES; j++) {
      MORI_TRY(mori_check_density(ctx, piece->lo, piece->values[j], 0));
    }
  }
  if (!sound) {
    return mori_fail(ctx, MORI_INVALID, "the tabulated J is damaged. Make the bath again.");
  }
  return mori_bath_add_part(ctx, bath, (mori_part){.family = MORI_TABULATED, .T = T}, J, nullptr);
}

mori_status mori_bath_add_function(mori_context *ctx, mori_bath *bath, mori_function J,
                                   size_t peak_count, const double *peaks, double T) {
  mori_piecewise pieces = {0};
  mori_status status = mori_piecewise_survey(ctx, J, peak_count, peaks, &pieces);
  if (status == MORI_OK) {
    status = mori_bath_add_piecewise(ctx, bath, &pieces, T);
  }
  mori_free(ctx, pieces.pieces);
  return status;
}

mori_status mori_bath_add_expansion(mori_context *ctx, mori_bath *bath,
                                    const mori_expansion *expansion) {
  MORI_TRY(mori_expansion_check(ctx, expansion));
  mori_expansion sum = {0};
  mori_status status = mori_expansion_merge(ctx, &sum, &bath->given);
  if (status == MORI_OK) {
    status = mori_expansion_merge(ctx, &sum, expansion);
  }
  if (status != MORI_OK) {
    mori_expansion_release(ctx, &sum);
    return status;
  }
  mori_expansion_release(ctx, &bath->given);
  bath->given = sum;
  return MORI_OK;
}

double mori_bath_reorganisation(const mori_bath *bath) {
  double sum = -creal(mori_expansion_transform(&bath->given, 0).im);
  for (size_t k = 0; k < bath->count; k++) {
    const mori_part *part = &bath->parts[k];
    sum += part->family == MORI_TABULATED ? mori_continuum_reorganisation(&part->continuum)
                                          : part->lambda;
  }
  return sum;
}

mori_transform mori_bath_transform(const mori_context *ctx, const mori_bath *bath, mori_complex z) {
  mori_transform sum = mori_expansion_transform(&bath->given, z);
  for (size_t k = 0; k < bath->count; k++) {
    const mori_transform part = mori_continuum_transform(ctx, &bath->parts[k].continuum, z);
    sum.re += part.re;
    sum.im += part.im;
  }
  return sum;
}
