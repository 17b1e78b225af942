/* mori.native.chain: chains and the spin bath. */
#include "mori/chain.h"

#include "bindings/bindings.h"

/* Each list is in the order of its enumeration. */
static const char *const potentials[] = {"none", "polynomial", "cosine",
                                         "sine", "function",   nullptr};
static const char *const kinetics[] = {"quadratic", "cosine", "unit_cosine", "relativistic",
                                       nullptr};
static const char *const ends[] = {"fixed", "free", "periodic", nullptr};
static const char *const schemes[] = {"any",          "verlet", "pefrl", "blanes_moan4",
                                      "blanes_moan6", "rkn4",   "rkn6",  nullptr};

/* The readers leave on the stack the values that their results point into. */
constexpr int STACK_ROOM = 48;

static size_t count_field(lua_State *L, int table, const char *key) {
  const lua_Integer count = mori_lua_integer_field(L, table, key, 0);
  if (count < 0) {
    mori_lua_error(L, "%s = %lld must not be negative", key, count);
  }
  return (size_t)count;
}

static mori_potential read_potential(lua_State *L, int owner, const char *key) {
  if (lua_getfield(L, owner, key) != LUA_TTABLE) {
    return (mori_potential){.kind = MORI_POTENTIAL_NONE};
  }
  const int table = lua_gettop(L);
  mori_potential potential = {.kind = mori_lua_choice_field(L, table, "kind", potentials),
                              .linear = mori_lua_number_field(L, table, "linear", 0),
                              .k = mori_lua_number_field(L, table, "k", 0),
                              .cubic = mori_lua_number_field(L, table, "cubic", 0),
                              .quartic = mori_lua_number_field(L, table, "quartic", 0),
                              .period = mori_lua_number_field(L, table, "period", 0),
                              .low = mori_lua_number_field(L, table, "low", 0),
                              .high = mori_lua_number_field(L, table, "high", 0)};
  if (potential.kind == MORI_POTENTIAL_FUNCTION) {
    lua_getfield(L, table, "energy");
    potential.energy = mori_lua_function(L, lua_gettop(L), key);
  }
  return potential;
}

static mori_kinetic read_kinetic(lua_State *L, int owner) {
  return (mori_kinetic){mori_lua_choice_field(L, owner, "kinetic", kinetics),
                        mori_lua_number_field(L, owner, "c", 1)};
}

/* The chain in the first argument. */
static mori_chain read_chain(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  luaL_checkstack(L, STACK_ROOM, nullptr);
  const mori_array *masses = mori_lua_dense_field(L, 1, "masses", MORI_REAL, 1);
  if (!masses) {
    mori_lua_error(L, "the chain has lost its masses. Make it again.");
  }
  const size_t intruder = count_field(L, 1, "intruder");
  mori_chain chain = {.particles = masses->shape[0],
                      .masses = masses->data,
                      .kinetic = read_kinetic(L, 1),
                      .ends = mori_lua_choice_field(L, 1, "ends", ends),
                      .has_intruder = intruder > 0,
                      .intruder = intruder > 0 ? intruder - 1 : 0,
                      .every = count_field(L, 1, "every")};
  chain.bond = read_potential(L, 1, "bond");
  chain.onsite = read_potential(L, 1, "onsite");
  chain.external = read_potential(L, 1, "external");
  chain.coupling = read_potential(L, 1, "coupling");
  mori_lua_check(L, mori_chain_check(mori_lua_context(L), &chain));
  return chain;
}

static mori_chain_state read_state(lua_State *L, int table, const mori_chain *chain) {
  luaL_checktype(L, table, LUA_TTABLE);
  const mori_array *q = mori_lua_dense_field(L, table, "q", MORI_REAL, 2);
  const mori_array *p = mori_lua_dense_field(L, table, "p", MORI_REAL, 2);
  if (!q || !p || q->shape[0] != p->shape[0] || q->shape[1] != chain->particles ||
      p->shape[1] != chain->particles) {
    mori_lua_error(L, "a state needs q and p, each [replica][particle] with %zu particles",
                   chain->particles);
  }
  return (mori_chain_state){q->shape[0], q->data, p->data};
}

/* A new array, as a field of the table on top of the stack. */
static double *new_field(lua_State *L, const char *key, int rank, const size_t *shape) {
  double *data = mori_lua_new_array(L, MORI_REAL, rank, shape)->data;
  lua_setfield(L, -2, key);
  return data;
}

static mori_chain_state push_state(lua_State *L, size_t replicas, const mori_chain *chain) {
  const size_t shape[] = {replicas, chain->particles};
  lua_newtable(L);
  double *q = new_field(L, "q", 2, shape);
  return (mori_chain_state){replicas, q, new_field(L, "p", 2, shape)};
}

/* Pushes the table of a run's results, with the arrays of its track. */
static mori_track push_track(lua_State *L, int run, size_t replicas) {
  mori_track track = {.sample = mori_lua_number_field(L, run, "sample", 0),
                      .samples = count_field(L, run, "samples")};
  const size_t shape[] = {replicas, track.samples};
  lua_newtable(L);
  track.Q = new_field(L, "Q", 2, shape);
  track.P = new_field(L, "P", 2, shape);
  track.velocity = new_field(L, "velocity", 2, shape);
  return track;
}

static void set_period(lua_State *L, mori_kinetic kinetic, double mass) {
  if (mori_kinetic_period(kinetic, mass) > 0) {
    mori_lua_set_number(L, "period", mori_kinetic_period(kinetic, mass));
  }
}

/* Applies f to the momenta in the third argument, a number or an array. */
static int map_momenta(lua_State *L, double (*f)(mori_kinetic, double, double)) {
  luaL_checktype(L, 1, LUA_TTABLE);
  const mori_kinetic kinetic = read_kinetic(L, 1);
  const double mass = luaL_checknumber(L, 2);
  if (lua_type(L, 3) == LUA_TNUMBER) {
    lua_pushnumber(L, f(kinetic, mass, lua_tonumber(L, 3)));
    return 1;
  }
  const mori_array *momenta = mori_lua_dense(L, 3, MORI_REAL, MORI_ANY_RANK, "P");
  const double *p = momenta->data;
  double *out = mori_lua_new_array(L, MORI_REAL, momenta->rank, momenta->shape)->data;
  for (size_t i = 0, n = mori_array_size(momenta); i < n; i++) {
    out[i] = f(kinetic, mass, p[i]);
  }
  return 1;
}

static int kinetic_energy(lua_State *L) { return map_momenta(L, mori_kinetic_energy); }

static int velocity(lua_State *L) { return map_momenta(L, mori_kinetic_velocity); }

static int check(lua_State *L) {
  read_chain(L);
  return 0;
}

static int equilibrium(lua_State *L) {
  const double beta = luaL_checknumber(L, 2);
  const size_t replicas = (size_t)luaL_checkinteger(L, 3);
  const uint64_t seed = (uint64_t)luaL_checkinteger(L, 4);
  const mori_chain chain = read_chain(L);
  const mori_chain_state state = push_state(L, replicas, &chain);
  mori_lua_check(L, mori_chain_equilibrium(mori_lua_context(L), &chain, beta, seed, state));
  return 1;
}

static int energy(lua_State *L) {
  const mori_chain chain = read_chain(L);
  const mori_chain_state state = read_state(L, 2, &chain);
  double *energies = mori_lua_new_vector(L, state.replicas);
  mori_lua_check(L, mori_chain_energy(mori_lua_context(L), &chain, state, energies));
  return 1;
}

static int integrate(lua_State *L) {
  luaL_checktype(L, 3, LUA_TTABLE);
  const mori_chain chain = read_chain(L);
  const mori_chain_state start = read_state(L, 2, &chain);
  mori_chain_run run = {.watch = count_field(L, 3, "watch") - 1,
                        .tolerance = mori_lua_number_field(L, 3, "tol", 0),
                        .dt = mori_lua_number_field(L, 3, "dt", 0),
                        .scheme = mori_lua_choice_field(L, 3, "scheme", schemes),
                        .order = (int)count_field(L, 3, "order"),
                        .adapt = mori_lua_boolean_field(L, 3, "adapt", false)};
  run.track = push_track(L, 3, start.replicas);
  if (mori_lua_boolean_field(L, 3, "snapshots", false)) {
    const size_t shape[] = {start.replicas, run.track.samples, chain.particles};
    run.q = new_field(L, "q", 3, shape);
    run.p = new_field(L, "p", 3, shape);
  }
  const mori_chain_state end = push_state(L, start.replicas, &chain);
  lua_setfield(L, -2, "state");
  mori_chain_report report;
  mori_lua_check(L, mori_chain_integrate(mori_lua_context(L), &chain, &run, start, end, &report));
  set_period(L, chain.kinetic, chain.masses[run.watch]);
  mori_lua_set_number(L, "dt", report.dt);
  mori_lua_set_number(L, "energy_error", report.energy_error);
  mori_lua_set_number(L, "beta", report.beta);
  lua_pushstring(L, schemes[report.scheme]);
  lua_setfield(L, -2, "scheme");
  return 1;
}

/* The spin bath in the first argument, at the beta in the second. */
static mori_spin_bath read_spin_bath(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  luaL_checkstack(L, STACK_ROOM, nullptr);
  mori_spin_bath bath = {.spins = count_field(L, 1, "spins"),
                         .mu = mori_lua_number_field(L, 1, "mu", 0),
                         .rate = mori_lua_number_field(L, 1, "rate", 0),
                         .beta = luaL_checknumber(L, 2),
                         .mass = mori_lua_number_field(L, 1, "M", 1),
                         .kinetic = read_kinetic(L, 1)};
  bath.potential = read_potential(L, 1, "potential");
  bath.coupling = read_potential(L, 1, "coupling");
  return bath;
}

static const double *read_start(lua_State *L, const char *key, size_t replicas) {
  const mori_array *values = mori_lua_dense_field(L, 3, key, MORI_REAL, 1);
  if (values && values->shape[0] != replicas) {
    mori_lua_error(L, "start.%s has %zu values for %zu replicas", key, values->shape[0], replicas);
  }
  return values ? values->data : nullptr;
}

static int run_spins(lua_State *L) {
  luaL_checktype(L, 3, LUA_TTABLE);
  const mori_spin_bath bath = read_spin_bath(L);
  mori_spin_run run = {.effective = mori_lua_boolean_field(L, 3, "effective", false),
                       .replicas = count_field(L, 3, "replicas"),
                       .seed = (uint64_t)mori_lua_integer_field(L, 3, "seed", 0)};
  run.start_Q = read_start(L, "Q", run.replicas);
  run.start_P = read_start(L, "P", run.replicas);
  run.start_magnetisation = read_start(L, "magnetisation", run.replicas);
  run.track = push_track(L, 3, run.replicas);
  const size_t shape[] = {run.replicas, run.track.samples};
  run.magnetisation = run.effective ? nullptr : new_field(L, "magnetisation", 2, shape);
  double energy_error;
  mori_lua_check(L, mori_spin_bath_run(mori_lua_context(L), &bath, &run, &energy_error));
  set_period(L, bath.kinetic, bath.mass);
  mori_lua_set_number(L, "energy_error", energy_error);
  return 1;
}

static int effective(lua_State *L) {
  const bool with_density = lua_toboolean(L, 4);
  const mori_array *Q = mori_lua_dense(L, 3, MORI_REAL, MORI_ANY_RANK, "Q");
  mori_lua_check_finite(L, Q, "Q");
  const mori_spin_bath bath = read_spin_bath(L);
  mori_spin_effective out;
  lua_newtable(L);
  out.potential = new_field(L, "potential", Q->rank, Q->shape);
  out.force = new_field(L, "force", Q->rank, Q->shape);
  out.diffusion = new_field(L, "diffusion", Q->rank, Q->shape);
  out.density = with_density ? new_field(L, "density", Q->rank, Q->shape) : nullptr;
  mori_lua_check(
      L, mori_spin_bath_effective(mori_lua_context(L), &bath, mori_array_size(Q), Q->data, out));
  return 1;
}

MORI_NATIVE(chain) {
  static const luaL_Reg functions[] = {{"check", check},
                                       {"equilibrium", equilibrium},
                                       {"energy", energy},
                                       {"integrate", integrate},
                                       {"run_spins", run_spins},
                                       {"effective", effective},
                                       {"kinetic_energy", kinetic_energy},
                                       {"velocity", velocity},
                                       {nullptr, nullptr}};
  luaL_newlib(L, functions);
  return 1;
}
