/* Pairs of samples one lag apart, with the response to a known force taken out of the later one. */
#include <math.h>

#include "core/context.h"
#include "mori/langevin.h"
#include "stochastic/series.h"

/* Pairs between two looks at Ctrl-C, at a lag of one sample. */
constexpr int POLL_INTERVAL = 1 << 20;

/* The whole periods by which a value lies above the bins. */
static double turns(const mori_series *x, const mori_pairing *pairing, double value) {
  return x->period > 0 ? x->period * floor((value - pairing->bins.low) / x->period) : 0;
}

static double drift_at(const mori_series *x, const mori_pairing *pairing, double value) {
  const mori_bins bins = pairing->bins;
  const double count = (double)bins.count;
  const double at = (value - turns(x, pairing, value) - bins.low) / (bins.high - bins.low) * count;
  const double node = fmin(fmax(floor(at), 0), count - 1);
  const double *f = pairing->drift + (size_t)node;
  return f[0] + (at - node) * (f[1] - f[0]);
}

/* The response r obeys dr/dt = force + F(x) - F(x - r), from 0; Heun's rule steps it. A gap in x is
 * bridged by the last sample, which only sets where the slope of F is taken. */
static double response(const mori_series *x, const mori_pairing *pairing, size_t start) {
  double r = 0;
  double here = x->values[start];
  double rate = pairing->force[start];
  for (size_t t = start + 1; t <= start + pairing->lag; t++) {
    here = isnan(x->values[t]) ? here : x->values[t];
    const double pushed = pairing->force[t] + drift_at(x, pairing, here);
    r += 0.5 * (rate + pushed - drift_at(x, pairing, here - r - rate));
    rate = pushed - drift_at(x, pairing, here - r);
  }
  return r;
}

mori_status mori_langevin_pairs(mori_context *ctx, const mori_series *x,
                                const mori_pairing *pairing, double *earlier, double *later) {
  MORI_TRY(mori_series_check(ctx, x));
  if (pairing->lag == 0 || pairing->stride == 0 || pairing->bins.count == 0) {
    return mori_fail(ctx, MORI_INVALID, "the lag, the stride and the bins must be 1 or more");
  }
  if (pairing->count > (x->size - 1) / pairing->stride + 1) {
    return mori_fail(ctx, MORI_INVALID, "%zu pairs do not fit in the series", pairing->count);
  }
  const size_t poll_interval = POLL_INTERVAL / pairing->lag + 1;
  size_t track = 0;
  size_t end = mori_track_end(x, 0);
  size_t next_poll = 0;
  for (size_t k = 0, t = 0; k < pairing->count; k++, t += pairing->stride) {
    if (k == next_poll) {
      MORI_TRY(mori_poll(ctx));
      next_poll += poll_interval;
    }
    while (t >= end) {
      end = mori_track_end(x, ++track);
    }
    const double shift = turns(x, pairing, x->values[t]);
    earlier[k] = x->values[t] - shift;
    later[k] = pairing->lag < end - t ? x->values[t + pairing->lag] - shift : NAN;
    if (pairing->force != nullptr && !isnan(earlier[k] + later[k])) {
      later[k] -= response(x, pairing, t);
    }
  }
  return MORI_OK;
}
