/* What every part of Mori shares: the context, statuses, memory, progress and cancelling.
 *
 * Functions that can fail take a context and return a status. They never print, exit or keep state
 * of their own. One thread uses a context at a time; separate contexts are independent. */
#ifndef MORI_CORE_H
#define MORI_CORE_H

#if __STDC_VERSION__ < 202311L
#error "Mori is written in C23. Build with GCC 16 or later."
#endif

#include <stddef.h>
#include <stdint.h>

#define MORI_VERSION "0.1.0"

typedef double _Complex mori_complex;

typedef enum [[nodiscard]] mori_status {
  MORI_OK = 0,
  MORI_INVALID,   /* bad input */
  MORI_NO_MEMORY, /* an allocation failed, or would pass the limit */
  MORI_NUMERICAL, /* a method did not converge or became unstable */
  MORI_IO,        /* a file or process failed */
  MORI_CALLBACK,  /* the caller's own function failed */
  MORI_CANCELLED,
} mori_status;

/* What Mori may do outside its own memory. */
enum {
  MORI_ALLOW_FILES = 1,     /* read and write files */
  MORI_ALLOW_PROCESSES = 2, /* start gnuplot, load MPI */
  MORI_ALLOW_FORK = 4,      /* fork the workers of a sweep */
};

/* A host's choices. Zero in any field gives the default. */
typedef struct mori_settings {
  /* Both or neither; malloc and free by default. Called on the calling thread only. */
  void *(*allocate)(void *user, size_t bytes);
  void (*release)(void *user, void *block, size_t bytes);
  /* Told how far long work has come: often, and with fraction 1 at its end. False cancels it. */
  bool (*progress)(void *user, const char *task, double fraction);
  void *user;
  size_t memory_limit; /* bytes of Mori's own memory; by default, what the machine has free */
  int threads;         /* by default OMP_NUM_THREADS, or else all cores */
  unsigned allow;      /* MORI_ALLOW_* flags; none by default */
} mori_settings;

typedef struct mori_context mori_context;

/* Makes a context; `settings` may be nullptr. On failure *ctx is nullptr, and the status is
 * MORI_NO_MEMORY, or MORI_INVALID if MORI_ISA names an instruction set that this CPU lacks. */
mori_status mori_context_new(const mori_settings *settings, mori_context **ctx);
void mori_context_free(mori_context *ctx);

/* The sentence that goes with the latest failure. */
const char *mori_message(const mori_context *ctx);

/* Records a message and returns `status`. A callback uses it to say why it failed. */
[[gnu::format(printf, 3, 4)]] mori_status mori_fail(mori_context *ctx, mori_status status,
                                                    const char *format, ...);

/* Makes running work return MORI_CANCELLED within a second, and later work at once, until
 * mori_resume. Safe in a signal handler and from any thread. */
void mori_cancel(mori_context *ctx);
void mori_resume(mori_context *ctx);

/* The instruction set in use: "x86-64", "x86-64-v3", "x86-64-v4" or "generic". */
const char *mori_isa(const mori_context *ctx);

/* Bytes that Mori holds now, and the most that it has held. */
size_t mori_memory_used(const mori_context *ctx);
size_t mori_memory_peak(const mori_context *ctx);

/* A real function of one variable, evaluated at n points at a time. */
typedef struct mori_function {
  mori_status (*evaluate)(mori_context *ctx, void *user, size_t n, const double *x, double *y);
  void *user;
} mori_function;

#endif
