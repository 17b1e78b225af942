/* The file of a stored sweep: records that are only ever added, each with a checksum.
 *
 * After its first line come the records: a marker of 4 bytes, the size of the body (8 bytes, least
 * first), the body's hash (16 bytes), and the body. */
#ifndef MORI_SWEEP_LOG_H
#define MORI_SWEEP_LOG_H

#include "io/buffer.h"

typedef struct mori_log mori_log;

/* Fills *log as far as it gets. For writing, the file is made if need be, and locked. */
mori_status mori_log_open(mori_context *ctx, const char *path, bool writing, mori_log **log);
void mori_log_close(mori_context *ctx, mori_log *log);

/* The body of the next sound record, valid until the next call, or nullptr after the last. Damaged
 * stretches are stepped over. */
mori_status mori_log_next(mori_context *ctx, mori_log *log, const mori_buffer **body);

/* Adds a record, once all have been read. It takes the place of a torn end. */
mori_status mori_log_add(mori_context *ctx, mori_log *log, const void *body, size_t size);

/* Makes what was added survive a loss of power. It survives a killed process without that. */
mori_status mori_log_sync(mori_context *ctx, mori_log *log);

#endif
