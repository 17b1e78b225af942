#include "quantum/lineshape.h"

#include <math.h>

#include "bath/continuum.h"
#include "core/memory.h"

/* A bath's Fourier kernel does the work, with time and frequency exchanged: Re C stands for the
 * noise, which meets the cosine, and Im C for the density, which meets the sine. */
mori_status mori_lineshape(mori_context *ctx, mori_signal signal, size_t n, const double *w,
                           double *S, mori_signal_size *size) {
  MORI_POOL(pool, ctx);
  const mori_continuum parts = {.count = signal.count,
                                .panels = mori_take(&pool, signal.count, sizeof(mori_panel)),
                                .fall = INFINITY};
  mori_complex *halves = mori_take(&pool, n, sizeof *halves);
  if (pool.failed) {
    return MORI_NO_MEMORY;
  }
  *size = (mori_signal_size){0};
  for (size_t k = 0; k < signal.count; k++) {
    double values[MORI_SIDES][MORI_NODES];
    for (int j = 0; j < MORI_NODES; j++) {
      values[MORI_NOISE][j] = creal(signal.values[k * MORI_NODES + j]);
      values[MORI_DENSITY][j] = cimag(signal.values[k * MORI_NODES + j]);
    }
    mori_panel *panel = &parts.panels[k];
    mori_panel_fill(panel, signal.edges[k], signal.edges[k + 1], values[MORI_NOISE],
                    values[MORI_DENSITY]);
    for (int j = 0; j < MORI_NODES; j++) {
      size->area += hypot(panel->weighted[MORI_NOISE][j], panel->weighted[MORI_DENSITY][j]);
    }
    size->roughness += (panel->hi - panel->lo) * hypot(panel->series[MORI_NOISE][MORI_NODES - 1],
                                                       panel->series[MORI_DENSITY][MORI_NODES - 1]);
  }
  MORI_TRY(mori_continuum_correlation(ctx, &parts, n, w, halves));
  for (size_t k = 0; k < n; k++) {
    S[k] = 2 * M_PI * (creal(halves[k]) + cimag(halves[k]));
  }
  return MORI_OK;
}
