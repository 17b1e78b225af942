/* Sequences of ever more accurate expansions. */
#include <math.h>

#include "bath/fit.h"
#include "core/memory.h"

/* A fit is given up when this many more functions have not cut its residual by a fifth. */
enum { PATIENCE = 8 };

struct mori_ladder {
  mori_samples samples;
  double floor; /* the error below which the samples themselves are not to be trusted */
  double error; /* of the latest rung */
  mori_fitter fitter;
  double record;   /* the score at the latest real gain */
  int record_size; /* and the size that made it */
};

mori_status mori_ladder_new(mori_context *ctx, const mori_bath *bath, mori_window window,
                            mori_ladder **ladder) {
  mori_ladder *made = *ladder = mori_calloc(ctx, 1, sizeof **ladder);
  if (!made) {
    return MORI_NO_MEMORY;
  }
  const mori_status status = mori_samples_make(ctx, bath, window, &made->samples);
  if (status != MORI_OK) {
    mori_ladder_free(ctx, made);
    *ladder = nullptr;
    return status;
  }
  made->floor = 1e-13 * mori_samples_error(ctx, &made->samples, &(mori_expansion){0});
  made->error = made->record = INFINITY;
  return MORI_OK;
}

void mori_ladder_free(mori_context *ctx, mori_ladder *ladder) {
  if (ladder) {
    mori_free(ctx, ladder->samples.points);
    mori_free(ctx, ladder);
  }
}

static bool exhausted(const mori_ladder *ladder) {
  const int size = ladder->fitter.size;
  return ladder->error <= 2 * ladder->floor || size == MORI_MAX_FIT ||
         size >= ladder->record_size + PATIENCE;
}

static mori_status next_fit(mori_context *ctx, mori_ladder *ladder, mori_expansion *expansion) {
  mori_fitter *fitter = &ladder->fitter;
  MORI_TRY(mori_fitter_grow(ctx, &ladder->samples, fitter));
  if (fitter->latest.score < 0.8 * ladder->record) {
    ladder->record = fitter->latest.score;
    ladder->record_size = fitter->size;
  }
  return mori_project(ctx, &ladder->samples, &fitter->latest, expansion);
}

/* The expansion with one function more, whatever its error. A bath of no strength has none. */
static mori_status grow(mori_context *ctx, mori_ladder *ladder, mori_expansion *expansion) {
  mori_samples *samples = &ladder->samples;
  *expansion = (mori_expansion){0};
  const mori_status status = ladder->floor > 0 ? next_fit(ctx, ladder, expansion) : MORI_OK;
  if (status != MORI_OK) {
    mori_expansion_release(ctx, expansion);
    return status;
  }
  expansion->error = fmax(mori_samples_error(ctx, samples, expansion), ladder->floor);
  return MORI_OK;
}

mori_status mori_ladder_next(mori_context *ctx, mori_ladder *ladder, mori_expansion *expansion,
                             bool *found) {
  *expansion = (mori_expansion){0};
  *found = false;
  while (!*found && !exhausted(ladder)) {
    mori_expansion_release(ctx, expansion);
    MORI_TRY(grow(ctx, ladder, expansion));
    *found = expansion->error <= ladder->error / 2;
  }
  if (*found) {
    ladder->error = expansion->error;
  } else {
    mori_expansion_release(ctx, expansion);
  }
  return MORI_OK;
}

static mori_status best_fit(mori_context *ctx, mori_ladder *ladder, size_t size,
                            mori_expansion *best) {
  while (!exhausted(ladder) && (size_t)ladder->fitter.size < size) {
    mori_expansion candidate;
    MORI_TRY(grow(ctx, ladder, &candidate));
    if (candidate.error < ladder->error) {
      mori_expansion_release(ctx, best);
      *best = candidate;
      ladder->error = candidate.error;
    } else {
      mori_expansion_release(ctx, &candidate);
    }
  }
  return MORI_OK;
}

mori_status mori_bath_fit(mori_context *ctx, const mori_bath *bath, mori_window window, size_t size,
                          mori_expansion *expansion) {
  *expansion = (mori_expansion){0};
  if (size < 1 || size > MORI_MAX_FIT) {
    return mori_fail(ctx, MORI_INVALID, "terms = %zu; a fit has 1 to %d.", size, MORI_MAX_FIT);
  }
  mori_ladder *ladder = nullptr;
  MORI_TRY(mori_ladder_new(ctx, bath, window, &ladder));
  const mori_status status = best_fit(ctx, ladder, size, expansion);
  mori_ladder_free(ctx, ladder);
  if (status != MORI_OK) {
    mori_expansion_release(ctx, expansion);
  }
  return status;
}
