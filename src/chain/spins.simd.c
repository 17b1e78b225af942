/* Glauber's rule is the same as drawing each spin afresh, at the constant `rate`, from its
 * equilibrium at the present Q. So the events of N spins are a Poisson process of rate N `rate`, and
 * between them the motion is Hamiltonian. */
#include "chain/spins.h"

#include "chain/forms.h"

MORI_INLINE void glide(const mori_spin_model *model, const mori_splitting *scheme, pack field,
                       pack dt, pack *q, pack *p) {
  const mori_term *potential = &model->terms[MORI_SPIN_POTENTIAL];
  const mori_term *coupling = &model->terms[MORI_SPIN_COUPLING];
  for (int i = 0; i <= scheme->stages; i++) {
    /* Kicks and drifts trade places, since a force costs more than a velocity. */
    pack v;
    EACH(u) { v.v[u] = p->v[u] * model->inertia.scale; }
    v = pack_slope(model->inertia.form, potential, v);
    EACH(u) { q->v[u] += dt.v[u] * (scheme->kicks[i] * model->inertia.speed) * v.v[u]; }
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
      const mori_vec up = 1 / (1 + mori_vexp(-2 * bath->beta * bath->mu * g.v[u]));
      const mori_vec were_up = 0.5 + total.v[u] * (0.5 / spins);
      const mori_mask event = wait.v[u] == dt.v[u];
      const mori_mask rises = event & (picks.v[u] < (1 - were_up) * up);
      const mori_mask falls = event & (1 - picks.v[u] < were_up * (1 - up));
      const mori_vec change = mori_select(rises, mori_splat(2),
                                          mori_select(falls, mori_splat(-2), mori_splat(0)));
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

MORI_SIMD_DEFINE(mori_spin_kernels) = {.hop = hop};
