#include "sweep/mpi.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

constexpr int TAG = 1;
constexpr int THREAD_FUNNELED = 1;
/* MPI counts in ints. A message is its size, then pieces; the size 0 is a farewell. */
constexpr size_t PIECE = (size_t)1 << 30;

/* A communicator or a type: a pointer in Open MPI and an int in MPICH, passed alike. */
typedef uintptr_t handle;

typedef struct mpi_status {
  alignas(size_t) int words[8];
} mpi_status;

static struct {
  int (*Initialized)(int *flag);
  int (*Init_thread)(int *argc, char ***argv, int required, int *provided);
  int (*Finalize)(void);
  int (*Comm_dup)(handle comm, handle *copy);
  int (*Comm_rank)(handle comm, int *rank);
  int (*Comm_size)(handle comm, int *size);
  int (*Iprobe)(int source, int tag, handle comm, int *flag, mpi_status *status);
  int (*Send)(const void *data, int count, handle type, int rank, int tag, handle comm);
  int (*Recv)(void *data, int count, handle type, int rank, int tag, handle comm, mpi_status *out);
  handle comm, byte;
  int any_source, source_word; /* the wildcard, and where a status names the sender */
  int rank, size, farewells;
  pid_t owner;
} mpi;

static int number_in(const char *name) {
  const char *text = getenv(name);
  return text ? (int)strtol(text, nullptr, 10) : -1;
}

void mori_mpi_launch(int *rank, int *size) {
  static const char *const names[][2] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                         {"PMI_RANK", "PMI_SIZE"},
                                         {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}};
  const char *choice = getenv("MORI_MPI");
  const bool off = choice && strcmp(choice, "off") == 0;
  for (size_t i = 0; !off && i < sizeof names / sizeof *names; i++) {
    *rank = number_in(names[i][0]);
    *size = number_in(names[i][1]);
    if (*rank >= 0 && *rank < *size) {
      return;
    }
  }
  *rank = 0;
  *size = 1;
}

/* Open MPI's own plugins need its symbols to be global. Hydra, MPICH's launcher, sets the last. */
static void *open_library(void) {
  static const char *const names[] = {"libmpi.so.40", "libmpi.so", "libmpi.so.12",
                                      "libmpich.so.12"};
  const char *choice = getenv("MORI_MPI");
  if (choice && *choice) {
    // NOLINTNEXTLINE(clang-analyzer-optin.taint.GenericTaint): naming the library is its purpose
    return dlopen(choice, RTLD_NOW | RTLD_GLOBAL);
  }
  void *library = nullptr;
  for (size_t i = getenv("MPI_LOCALRANKID") ? 2 : 0; !library && i < sizeof names / sizeof *names;
       i++) {
    library = dlopen(names[i], RTLD_NOW | RTLD_GLOBAL);
  }
  return library;
}

/* Each of the two families keeps these constants fixed as part of its binary interface. */
static bool bind_library(void *library) {
#define BIND(name) (*(void **)&mpi.name = dlsym(library, "MPI_" #name))
  const handle open_mpi_world = (handle)dlsym(library, "ompi_mpi_comm_world");
  mpi.comm = open_mpi_world ? open_mpi_world : 0x44000000;
  mpi.byte = open_mpi_world ? (handle)dlsym(library, "ompi_mpi_byte") : 0x4c00010d;
  mpi.any_source = open_mpi_world ? -1 : -2;
  mpi.source_word = open_mpi_world ? 0 : 2;
  return BIND(Initialized) && BIND(Init_thread) && BIND(Finalize) && BIND(Comm_dup) &&
         BIND(Comm_rank) && BIND(Comm_size) && BIND(Iprobe) && BIND(Send) && BIND(Recv);
}

/* MPI's default is to end the job at an error, so its results need no test. */
static void send_message(int rank, const char *bytes, size_t size) {
  mpi.Send(&size, sizeof size, mpi.byte, rank, TAG, mpi.comm);
  for (size_t done = 0; done < size; done += PIECE) {
    const size_t piece = size - done < PIECE ? size - done : PIECE;
    mpi.Send(bytes + done, (int)piece, mpi.byte, rank, TAG, mpi.comm);
  }
}

static void receive_body(int rank, char *bytes, size_t size) {
  mpi_status status;
  for (size_t done = 0; done < size; done += PIECE) {
    const size_t piece = size - done < PIECE ? size - done : PIECE;
    mpi.Recv(bytes + done, (int)piece, mpi.byte, rank, TAG, mpi.comm, &status);
  }
}

/* The sender of a message that has come, or -1. Messages from one rank keep their order. */
static int receive_size(size_t *size) {
  mpi_status status;
  int found = 0;
  for (int tries = 0; !found && tries < 2; tries++) { /* the first may only fetch it */
    mpi.Iprobe(mpi.any_source, TAG, mpi.comm, &found, &status);
  }
  if (!found) {
    return -1;
  }
  const int rank = status.words[mpi.source_word];
  mpi.Recv(size, sizeof *size, mpi.byte, rank, TAG, mpi.comm, &status);
  mpi.farewells += *size == 0;
  return rank;
}

/* Exiting without MPI_Finalize makes the launcher end the whole job, which a failure should. So
 * should a rank that still asks for work when rank 0 has finished. */
static void leave(int exit_status, void *) {
  if (exit_status != 0 || getpid() != mpi.owner) {
    return;
  }
  if (mpi.rank != 0) {
    send_message(0, nullptr, 0);
  }
  while (mpi.rank == 0 && mpi.farewells < mpi.size - 1) {
    size_t size = 0;
    if (receive_size(&size) < 0) {
      usleep(1000);
    } else if (size > 0) {
      return;
    }
  }
  mpi.Finalize();
}

static mori_status start(mori_context *ctx) {
  void *library = open_library();
  if (!library || !bind_library(library)) {
    return mori_fail(ctx, MORI_IO,
                     "this is one of several ranks, but MPI cannot be loaded: %s. Set MORI_MPI to "
                     "the path of libmpi.so, or to 'off' for ranks that each work alone.",
                     dlerror());
  }
  int by_host = 0, provided;
  mpi.Initialized(&by_host);
  if (!by_host) {
    mpi.Init_thread(nullptr, nullptr, THREAD_FUNNELED, &provided);
    on_exit(leave, nullptr);
  }
  handle own = 0;
  mpi.Comm_dup(mpi.comm, &own);
  mpi.comm = own;
  mpi.Comm_rank(own, &mpi.rank);
  mpi.Comm_size(own, &mpi.size);
  mpi.owner = getpid();
  return MORI_OK;
}

mori_status mori_mpi_join(mori_context *ctx) {
  if (!(ctx->settings.allow & MORI_ALLOW_PROCESSES)) {
    return mori_fail(ctx, MORI_IO, "the host has not allowed MPI");
  }
  MORI_TRY(mpi.owner ? MORI_OK : start(ctx));
  int rank, size;
  mori_mpi_launch(&rank, &size);
  if (rank != mpi.rank || size != mpi.size) {
    return mori_fail(ctx, MORI_IO,
                     "the launcher made this rank %d of %d, but MPI takes it for %d of %d. Use "
                     "srun --mpi=pmix, or set MORI_MPI to the launcher's own libmpi.so.",
                     rank, size, mpi.rank, mpi.size);
  }
  return MORI_OK;
}

mori_status mori_mpi_send(mori_context *ctx, int rank, const char *bytes, size_t size) {
  if (!mpi.owner || rank < 0 || rank >= mpi.size || size == 0) {
    return mori_fail(ctx, MORI_INVALID, "cannot send %zu bytes to rank %d", size, rank);
  }
  send_message(rank, bytes, size);
  return MORI_OK;
}

mori_status mori_mpi_receive(mori_context *ctx, int *rank, mori_buffer *message) {
  size_t size = 0;
  *rank = mpi.owner ? receive_size(&size) : -1;
  if (*rank < 0) {
    return mori_poll(ctx);
  }
  if (size == 0) {
    return mori_fail(ctx, MORI_IO, "rank %d has ended its script; every rank must run every sweep",
                     *rank);
  }
  MORI_TRY(mori_buffer_reserve(ctx, message, size));
  receive_body(*rank, message->bytes, size);
  message->size = size;
  return MORI_OK;
}
