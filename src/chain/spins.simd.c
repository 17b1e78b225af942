/* Glauber's rule is the same as drawing each spin afresh, at the constant `rate`, from its
 * equilibrium at the present Q. So the events of N spins are a Poisson process of rate N `rate`,
 * and between them the motion is Hamiltonian. */
#include "chain/spins.h"

#include "chain/forms.h"

MORI_INLINE pack velocity(const mori_spin_model *model, pack p) {
  EACH(u) { p.v[u] *= model->inertia.scale; }
  p = pack_slope(model->inertia.form, model->terms, p);
  EACH(u) { p.v[u] *= model->inertia.speed; }
  return p;
}

/* The mean of a spin in equilibrium, where the coupling is g. */
MORI_INLINE mori_vec polarisation(const mori_spin_bath *bath, mori_vec g) {
  return 2 / (1 + mori_vexp(-2 * bath->beta * bath->mu * g)) - 1;
}

MORI_INLINE void glide(const mori_spin_model *model, const mori_splitting *scheme, pack field,
                       pack dt, pack *q, pack *p) {
  const mori_term *potential = &model->terms[MORI_SPIN_POTENTIAL];
  const mori_term *coupling = &model->terms[MORI_SPIN_COUPLING];
  for (int i = 0; i <= scheme->stages; i++) {
    /* Kicks and drifts trade places, since a force costs more than a velocity. */
    const pack v = velocity(model, *p);
    EACH(u) { q->v[u] += dt.v[u] * scheme->kicks[i] * v.v[u]; }
    if (i < scheme->stages) {
      const pack pull = pack_derivative(coupling, *q), slope = pack_derivative(potential, *q);
      EACH(u) { p->v[u] += dt.v[u] * scheme->drifts[i] * (field.v[u] * pull.v[u] - slope.v[u]); }
    }
  }
}

static void hop(const mori_spin_model *model, const mori_splitting *scheme, const double *uniforms,
                mori_flock *flock) {
  const mori_spin_bath *bath = model->bath;
  const double spins = (double)bath->spins, mean_wait = 1 / (spins * bath->rate);
  for (size_t i = 0; i < MORI_FLOCK; i += PACK) {
    const pack waits = pack_load(uniforms + i), picks = pack_load(uniforms + MORI_FLOCK + i);
    pack q = pack_load(flock->Q + i), p = pack_load(flock->P + i);
    pack total = pack_load(flock->magnetisation + i), until = pack_load(flock->until + i);
    pack heat = pack_load(flock->heat + i), wait, dt, field;
    EACH(u) {
      wait.v[u] = -mean_wait * mori_vlog(waits.v[u]);
      dt.v[u] = mori_vmin(wait.v[u], mori_vmin(until.v[u], mori_splat(model->longest_step)));
      until.v[u] -= dt.v[u];
      field.v[u] = bath->mu * total.v[u];
    }
    glide(model, scheme, field, dt, &q, &p);
    const pack g = pack_value(&model->terms[MORI_SPIN_COUPLING], q);
    EACH(u) {
      const mori_vec up = (1 + polarisation(bath, g.v[u])) / 2;
      const mori_vec were_up = 0.5 + total.v[u] * (0.5 / spins);
      const mori_mask event = wait.v[u] == dt.v[u];
      const mori_mask rises = event & (picks.v[u] < (1 - were_up) * up);
      const mori_mask falls = event & (1 - picks.v[u] < were_up * (1 - up));
      const mori_vec change =
          mori_select(rises, mori_splat(2), mori_select(falls, mori_splat(-2), mori_splat(0)));
      total.v[u] += change;
      heat.v[u] -= bath->mu * g.v[u] * change;
    }
    pack_store(flock->Q + i, q);
    pack_store(flock->P + i, p);
    pack_store(flock->magnetisation + i, total);
    pack_store(flock->heat + i, heat);
    pack_store(flock->until + i, until);
  }
}

/* Half a drift, the whole change in P at that Q by Heun's rule, and half a drift: of weak order 2.
 */
static void diffuse(const mori_spin_model *model, const double *normals, mori_flock *flock) {
  const mori_spin_bath *bath = model->bath;
  const mori_term *coupling = &model->terms[MORI_SPIN_COUPLING];
  const double strength = (double)bath->spins * bath->mu;
  for (size_t i = 0; i < MORI_FLOCK; i += PACK) {
    pack q = pack_load(flock->Q + i), p = pack_load(flock->P + i);
    pack until = pack_load(flock->until + i), dt, damping;
    const pack before = velocity(model, p), noise = pack_load(normals + i);
    EACH(u) {
      dt.v[u] = mori_vmin(until.v[u], mori_splat(model->effective_step));
      until.v[u] -= dt.v[u];
      q.v[u] += dt.v[u] / 2 * before.v[u];
    }
    const pack g = pack_value(coupling, q), pull = pack_derivative(coupling, q);
    const pack slope = pack_derivative(&model->terms[MORI_SPIN_POTENTIAL], q);
    EACH(u) {
      const mori_vec mean = polarisation(bath, g.v[u]), force = strength * pull.v[u] * mean;
      const mori_vec spread =
          dt.v[u] * (strength * bath->mu / bath->rate) * pull.v[u] * pull.v[u] * (1 - mean * mean);
      damping.v[u] = bath->beta * spread;
      p.v[u] += dt.v[u] * (force - slope.v[u]) - damping.v[u] * before.v[u] +
                mori_vsqrt(2 * spread) * noise.v[u];
    }
    const pack guessed = velocity(model, p);
    EACH(u) { p.v[u] -= damping.v[u] * (guessed.v[u] - before.v[u]) / 2; }
    const pack after = velocity(model, p);
    EACH(u) { q.v[u] += dt.v[u] / 2 * after.v[u]; }
    pack_store(flock->Q + i, q);
    pack_store(flock->P + i, p);
    pack_store(flock->until + i, until);
  }
}

MORI_SIMD_DEFINE(mori_spin_kernels) = {.hop = hop, .diffuse = diffuse};
