/* trivial_calls MODE N: loops of local queries and failed polls. It prints what it counted or timed. */

#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>

static int rank, ranks;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void compute(double seconds) {
  for (const double end = now() + seconds; now() < end;) {
  }
}

/* Both callers reach MPI with the same return address and stack pointer. */
__attribute__((noinline)) static void own_rank(void) { MPI_Comm_rank(MPI_COMM_WORLD, &rank); }
__attribute__((noinline)) static void often(void) { own_rank(); }
__attribute__((noinline)) static void seldom(void) { own_rank(); }

static void queries(long rounds) {
  for (long round = 1; round <= rounds; ++round) {
    round % 10 == 0 ? seldom() : often();
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (round % 1000 == 0) MPI_Barrier(MPI_COMM_SELF);
  }
}

/* Each step polls in vain, then computes for 2 ms, then finds its message. */
static void polls_then_work(long steps) {
  double computed = 0;
  for (long step = 0; step < steps; ++step) {
    int value = 0, done = 0;
    MPI_Request request;
    MPI_Irecv(&value, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
    for (int poll = 0; !done; ++poll) {
      if (poll == 500) {
        const double start = now();
        compute(2e-3);
        computed += now() - start;
        MPI_Send(&step, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
      }
      MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
  }
  printf("%f\n", computed);
}

/* Rank 1 does nothing but poll, and some of its polls copy 16 MB. */
static void polls_that_copy(long steps) {
  enum { BYTES = 16 << 20 };
  char* data = calloc(BYTES, 1);
  long polls = 0;
  /* First its delays lie between polls. */
  for (int turn = 0, found = 0; turn < 3000; ++turn) {
    for (int poll = 0; poll < 1 + turn % 2 * 100; ++poll)
      MPI_Iprobe(0, 9, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    compute(10e-6);
  }
  for (long step = 0; step < steps; ++step) {
    MPI_Request requests[2];
    for (int part = 0; part < 2; ++part) {
      if (rank == 1) MPI_Irecv(data, BYTES, MPI_CHAR, 0, part, MPI_COMM_WORLD, requests + part);
      if (rank == 0) compute(1e-3), MPI_Send(data, BYTES, MPI_CHAR, 1, part, MPI_COMM_WORLD);
    }
    MPI_Status statuses[2];
    for (int done = rank == 0; !done; ++polls) MPI_Testall(2, requests, &done, statuses);
  }
  if (rank == 1) printf("%ld\n", polls);
  free(data);
}

static void polls_and_queries(long rounds) {
  int value = 0, done = 0;
  MPI_Request request;
  MPI_Irecv(&value, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
  for (long round = 0; round < rounds; ++round) {
    MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Iprobe(0, 1, MPI_COMM_SELF, &done, MPI_STATUS_IGNORE);
  }
  MPI_Cancel(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void ask_in_handler(int signal) {
  (void)signal;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
}

/* Prints how often MPI_Comm_size gave the handler's answer. */
static void queries_amid_signals(long rounds) {
  struct itimerval often = {{0, 200}, {0, 200}}, never = {{0, 0}, {0, 0}};
  long wrong = 0;
  signal(SIGALRM, ask_in_handler);
  setitimer(ITIMER_REAL, &often, NULL);
  for (long round = 0; round < rounds; ++round) {
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    wrong += ranks != 1;
  }
  setitimer(ITIMER_REAL, &never, NULL);
  printf("%ld\n", wrong);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const long count = atol(argv[2]);
  if (strcmp(argv[1], "queries") == 0) queries(count);
  if (strcmp(argv[1], "polls_then_work") == 0) polls_then_work(count);
  if (strcmp(argv[1], "polls_that_copy") == 0) polls_that_copy(count);
  if (strcmp(argv[1], "polls_and_queries") == 0) polls_and_queries(count);
  if (strcmp(argv[1], "queries_amid_signals") == 0) queries_amid_signals(count);
  if (argc > 3) raise(SIGKILL);
  return MPI_Finalize();
}
