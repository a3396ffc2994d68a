// Stands in for libcuda.so.1. STAND_IN_WAIT says how a thread waits: spin (CUDA's default), yield or sleep.
#define _GNU_SOURCE
#include <sched.h>
#include <stdlib.h>

#include "stand_in.h"

static struct Host* host;
static struct Gpu* gpu;
static double done_at;
static char waits_by = 'p';

__attribute__((noinline)) static void wait_until(double time) {
  while (now() < time) {
    if (waits_by == 'i') sched_yield();
    if (waits_by == 'l') usleep(1 + (time - now() > 0 ? 1e6 * (time - now()) : 0));
  }
}

int cuCtxCreate(int device) {
  const char* visible = getenv("CUDA_VISIBLE_DEVICES");
  if (getenv("STAND_IN_WAIT")) waits_by = getenv("STAND_IN_WAIT")[1];
  host = shared_host();
  gpu = &host->gpus[visible ? visible[2 * device] - '0' : device];
  lock(host);
  gpu->processes[gpu->process_count++] = getpid();
  unlock(host);
  return 0;
}

int cuLaunchKernel(double seconds) {
  lock(host);
  done_at = gpu->free_at = (gpu->free_at > now() ? gpu->free_at : now()) + seconds;
  gpu->launched += seconds;
  unlock(host);
  return 0;
}

int cuStreamSynchronize(void) {
  wait_until(done_at);
  return 0;
}

// As the real one, it first waits for the kernels before it.
int cuMemcpyDtoH_v2(double seconds) {
  wait_until((done_at > now() ? done_at : now()) + seconds);
  return 0;
}
