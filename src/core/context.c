#include "core/context.h"

#include <fftw3.h>
#include <gsl/gsl_errno.h>
#include <omp.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/dispatch.h"
#include "core/memory.h"

/* Below this much work, waking a second thread costs more than it saves. */
constexpr double THREADED_FLOPS = 2e5;

/* A block that is kept would hide a use after it was freed. */
constexpr bool SANITIZED = __has_feature(address_sanitizer);

static int machine_threads;

static void prepare_libraries(void) {
  gsl_set_error_handler_off();
  fftw_make_planner_thread_safe();
  machine_threads = omp_get_max_threads();
}

static void *allocate_from_libc(void *, size_t bytes) { return malloc(bytes); }

static void release_to_libc(void *, void *block, size_t) { free(block); }

mori_status mori_context_new(const mori_settings *settings, mori_context **ctx) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, prepare_libraries);
  *ctx = nullptr;

  mori_settings chosen = settings ? *settings : (mori_settings){0};
  mori_level level;
  if (!mori_level_choose(&level) || !chosen.allocate != !chosen.release || chosen.threads < 0) {
    return MORI_INVALID;
  }
  if (!chosen.allocate) {
    chosen.allocate = allocate_from_libc;
    chosen.release = release_to_libc;
  }
  *ctx = chosen.allocate(chosen.user, sizeof **ctx);
  if (!*ctx) {
    return MORI_NO_MEMORY;
  }
  **ctx = (mori_context){
      .settings = chosen,
      .threads = chosen.threads ? chosen.threads : machine_threads,
      .level = level,
      .keeps_blocks = !SANITIZED && chosen.allocate == allocate_from_libc,
  };
  return MORI_OK;
}

void mori_context_free(mori_context *ctx) {
  if (ctx) {
    mori_release_kept(ctx);
    ctx->settings.release(ctx->settings.user, ctx, sizeof *ctx);
  }
}

const char *mori_message(const mori_context *ctx) { return ctx->message; }

mori_status mori_fail(mori_context *ctx, mori_status status, const char *format, ...) {
  char message[MORI_MESSAGE_SIZE]; /* the old message may be among the arguments */
  va_list arguments;
  va_start(arguments, format);
  // NOLINTNEXTLINE(clang-analyzer-security.VAList): it does not know C23's va_start
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  memcpy(ctx->message, message, strlen(message) + 1);
  return status;
}

void mori_cancel(mori_context *ctx) { atomic_store(&ctx->cancelled, true); }

void mori_resume(mori_context *ctx) { atomic_store(&ctx->cancelled, false); }

mori_status mori_poll(mori_context *ctx) {
  return mori_cancelled(ctx) ? mori_fail(ctx, MORI_CANCELLED, "interrupted") : MORI_OK;
}

mori_status mori_progress(mori_context *ctx, const char *task, double fraction) {
  const mori_settings *host = &ctx->settings;
  if (host->progress && ctx->quiet == 0 && !host->progress(host->user, task, fraction)) {
    mori_cancel(ctx);
  }
  return mori_poll(ctx);
}

int mori_threads_for(const mori_context *ctx, double flops) {
  const int threads = flops < THREADED_FLOPS ? 1 : ctx->threads;
  omp_set_num_threads(threads);
  return threads;
}
