/* The plain velocity Verlet loop, as a user would write it, for the two chains of the benchmark.
 *
 *   cc -O3 -march=native -ffast-math verlet.c -lm
 *   ./a.out harmonic|rotors SITES STEPS DT < state
 *
 * Reads q and p of each particle, takes the steps, and prints the seconds that they took. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { EVERY = 15 };

/* k = 2500, with M = 200 in the middle of n links. q[0] and q[n + 1] are the walls. */
static void harmonic(long n, long steps, double dt, double *restrict q, double *restrict p) {
  const long heavy = n / 2 + 1;
  for (long step = 0; step < steps; step++) {
    for (long i = 1; i <= n; i++) {
      p[i] += dt * 2500 * (q[i + 1] - 2 * q[i] + q[i - 1]);
    }
    const double place = q[heavy] + dt * p[heavy] / 200;
    for (long i = 1; i <= n; i++) {
      q[i] += dt * p[i];
    }
    q[heavy] = place;
  }
}

/* n rotors, and one with M = 8 and k = 0.5 at n + 2. */
static void rotors(long n, long steps, double dt, double *restrict q, double *restrict p,
                   double *restrict f) {
  for (long step = 0; step < steps; step++) {
    for (long i = 0; i <= n; i++) {
      f[i] = sin(q[i + 1] - q[i]);
    }
    for (long i = 1; i <= n; i++) {
      p[i] += dt * (f[i] - f[i - 1]);
    }
    for (long c = 0; c < n / EVERY; c++) {
      f[c] = q[n + 2] - q[(c + 1) * EVERY];
    }
    for (long c = 0; c < n / EVERY; c++) {
      f[c] = dt * 0.5 * sin(f[c]);
    }
    for (long c = 0; c < n / EVERY; c++) {
      p[(c + 1) * EVERY] += f[c];
      p[n + 2] -= f[c];
    }
    for (long i = 1; i <= n; i++) {
      q[i] += dt * sin(p[i]);
    }
    q[n + 2] += dt * sin(p[n + 2] / 8);
  }
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

int main(int count, char **words) {
  if (count != 5) {
    return 2;
  }
  const int turning = strcmp(words[1], "rotors") == 0;
  const long sites = strtol(words[2], nullptr, 10), steps = strtol(words[3], nullptr, 10),
             room = sites + 4;
  const double dt = strtod(words[4], nullptr);
  double *q = calloc(3 * (size_t)room, sizeof *q);
  if (!q) {
    return 1;
  }
  double *p = q + room;
  char line[100], *rest;
  for (long i = 1; i <= sites + 1 && fgets(line, sizeof line, stdin); i++) {
    const long at = turning && i > sites ? i + 1 : i;
    q[at] = strtod(line, &rest);
    p[at] = strtod(rest, nullptr);
  }
  const double start = now();
  if (turning) {
    rotors(sites, steps, dt, q, p, p + room);
  } else {
    harmonic(sites + 1, steps, dt, q, p);
  }
  printf("%.9f %g\n", now() - start, p[1]);
  free(q);
  return 0;
}
