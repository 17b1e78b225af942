#include "heom/spectrum.h"

#include <float.h>
#include <math.h>

enum { BINS = MORI_SPECTRUM_BINS };

/* Roughly the most terms that a step can have. */
constexpr int LONGEST_STEP = 1500;

/* The estimated spectrum adds up frequencies that seldom add in full, so terms grow by about this
 * share of what it predicts. Below a half, steps begin to fail and be repeated. */
constexpr double OVERHANG_REACHED = 0.6;

/* A bound on the rates of the Lindblad terms and white remainders. A commutator with a real
 * Hamiltonian has no diagonal, and one with a complex Hamiltonian none either. */
static double local_decay(const mori_generator *generator) {
  const mori_sparse *local = &generator->local;
  double fastest = 0;
  for (size_t row = 0; row < local->rows; row++) {
    for (size_t e = local->first[row]; e < local->first[row + 1]; e++) {
      if (local->offset[e] == row * generator->width) {
        fastest = fmax(fastest, 2 * fabs(local->value[e]));
      }
    }
  }
  return fastest;
}

/* A mode's coupling spreads a level along the imaginary axis, as far as its damping lets it. */
static double level_frequency(const mori_hierarchy *hierarchy, size_t index) {
  double own = 0;
  double spread = 0;
  for (size_t o = hierarchy->first[index]; o < hierarchy->first[index + 1]; o++) {
    const double count = hierarchy->occupations[o].count;
    const mori_mode *mode = &hierarchy->modes[hierarchy->occupations[o].mode];
    const double excess = sqrt(count * mode->strength) * 1.5 - mode->decay;
    own += count * mode->frequency;
    spread += excess > 0 ? excess * excess : 0;
  }
  return own + sqrt(spread);
}

mori_spectrum mori_spectrum_estimate(const mori_hierarchy *hierarchy,
                                     const mori_generator *generator, double frequency) {
  mori_spectrum spectrum = {.frequency = {frequency}, .highest = frequency};
  double deepest = DBL_MIN;
  for (size_t i = 0; i < hierarchy->size; i++) {
    deepest = generator->damping[i] > deepest ? generator->damping[i] : deepest;
  }
  /* The bins narrow towards zero, where the ellipse is thinnest. */
  for (size_t i = 1; i < hierarchy->size; i++) {
    const double decay = generator->damping[i] > 0 ? generator->damping[i] : 0;
    const size_t bin = 1 + (size_t)(sqrt(decay / deepest) * (BINS - 0.5));
    const double level = frequency + level_frequency(hierarchy, i);
    if (level > spectrum.frequency[bin]) {
      spectrum.decay[bin] = decay;
      spectrum.frequency[bin] = level;
      spectrum.highest = fmax(spectrum.highest, level);
    }
  }
  spectrum.local = local_decay(generator);
  spectrum.fastest = 1.02 * deepest + spectrum.local;
  return spectrum;
}

double mori_cancellation_allowed(double tol) {
  return fmin(fmax(tol / DBL_EPSILON / 300, 30), 1e9);
}

/* The squared width of the confocal ellipse through a point; `focus` is width^2 - height^2. */
static double confocal(double focus, double x, double y) {
  const double sum = x * x + y * y + focus;
  return (sum + sqrt(fmax(0, sum * sum - 4 * focus * x * x))) / 2;
}

/* A series converges as on the confocal ellipse that holds the whole spectrum, and its terms grow
 * as fast as that one reaches into the right half-plane. */
static void assess(const mori_spectrum *spectrum, double time, double digits, double growth,
                   mori_ellipse *ellipse) {
  const double focus = ellipse->width * ellipse->width - ellipse->height * ellipse->height;
  double square = confocal(focus, spectrum->fastest - ellipse->width, 0);
  for (int bin = 0; bin <= BINS; bin++) {
    const double x = spectrum->decay[bin] - ellipse->width;
    square = fmax(square, confocal(focus, x, spectrum->frequency[bin]));
  }
  const double width = sqrt(square);
  const double height = sqrt(fmax(0, square - focus));
  const double overhang = fmax(OVERHANG_REACHED * (width - ellipse->width), DBL_MIN);
  const double step = fmin(fmin(time, growth / overhang), LONGEST_STEP / (width / 10 + height));
  const double needed = digits + step * overhang;
  const double tail = sqrt(2 * needed * step * width) + cbrt(needed * needed * step * height);
  ellipse->step = step;
  ellipse->products = height + (tail + 4) / step;
}

mori_ellipse mori_ellipse_choose(const mori_spectrum *spectrum, double time, double tol) {
  const double least = 1e-3 / time;
  const double digits = -log(tol);
  const double growth = log(mori_cancellation_allowed(tol));
  mori_ellipse best = {.products = INFINITY};
  for (int wider = 0; wider < 4; wider++) {
    const double width = fmax(spectrum->fastest / 2, least) * (1 + 0.05 * wider * wider);
    double height = fmax(spectrum->highest, least) / 2;
    for (int higher = 0; higher < 16; higher++, height *= 1.2) {
      mori_ellipse trial = {.width = width, .height = height};
      assess(spectrum, time, digits, growth, &trial);
      best = trial.products < best.products || !isfinite(best.products) ? trial : best;
    }
  }
  return best;
}
