/* Messages between rank 0 and the other ranks of an MPI job.
 *
 * The library is loaded when a sweep first needs it, so Mori builds and runs without one. MPI can
 * start only once in a process, which makes its state the process's. */
#ifndef MORI_SWEEP_MPI_H
#define MORI_SWEEP_MPI_H

#include "io/buffer.h"

/* What mpirun or srun says in the environment: rank 0 of 1 without them, or with MORI_MPI=off. */
void mori_mpi_launch(int *rank, int *size);

/* Starts MPI, unless that has been done, and has it ended when the process exits. */
mori_status mori_mpi_join(mori_context *ctx);

/* Sends at least one byte. It may block until the other rank receives. */
mori_status mori_mpi_send(mori_context *ctx, int rank, const char *bytes, size_t size);

/* Fills an empty buffer with a message, if one has come; *rank is its sender, or else -1. It fails
 * if that rank has reached the end of its script. */
mori_status mori_mpi_receive(mori_context *ctx, int *rank, mori_buffer *message);

#endif
