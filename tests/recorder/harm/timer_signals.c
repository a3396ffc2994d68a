// A fast timer's handler must run on the main thread, as it does when that thread never blocks the signal.
// Meanwhile the program calls MPI from ever new places, and now and then the handler jumps out.
#include <mpi.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <unistd.h>

static pthread_t main_thread;
static sigjmp_buf loop;
static volatile int is_idle, ticks, strays, calls;

static void tick(int number) {
  if (!pthread_equal(pthread_self(), main_thread))
    strays += number;
  else if (++ticks % 16 == 0)
    siglongjmp(loop, 1);
}

static void* idle(void* unused) {
  is_idle = 1;
  for (;;) pause();
  return unused;
}

__attribute__((noinline)) static void descend(int depth) {
  int rank;
  if (depth > 0) descend(depth - 1);
  if (depth == 0) MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  calls += depth == 0;
}

int main(int argc, char** argv) {
  const struct itimerval fast = {{0, 200}, {0, 200}};
  pthread_t other;
  MPI_Init(&argc, &argv);
  main_thread = pthread_self();
  pthread_create(&other, NULL, idle, NULL);
  // A thread that is just starting takes any signal that waits.
  while (!is_idle) usleep(1000);
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = tick, .sa_flags = SA_NODEFER}, NULL);
  if (sigsetjmp(loop, 0) == 0) setitimer(ITIMER_REAL, &fast, NULL);
  while (calls < 2000000) descend(calls < 20000 ? calls % 5000 : 0);
  signal(SIGALRM, SIG_IGN);
  MPI_Finalize();
  if (strays) return 1;
  puts("ok");
}
