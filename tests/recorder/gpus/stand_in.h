// Made-up GPUs, which the stand-ins for CUDA's driver and for NVML share through the file `gpus` beside them.
// Each runs one kernel at a time, in the order of their launches. A test writes the first two fields.
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { most_gpus = 8, most_processes = 16 };

struct Gpu {
  double free_at, launched;
  unsigned process_count, processes[most_processes];
};

struct Host {
  unsigned count;
  char fault[60];  // of NVML: lags, hangs, hangs_later, crashes, mig, container, forbids_first
  int lock;
  struct Gpu gpus[most_gpus];
};

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

static int open_beside(const char* name, int flags) {
  Dl_info self;
  char path[4096];
  dladdr(open_beside, &self);
  snprintf(path, sizeof path, "%.*s/%s", (int)(strrchr(self.dli_fname, '/') - self.dli_fname), self.dli_fname,
           name);
  return open(path, flags, 0644);
}

static struct Host* shared_host(void) {
  return mmap(NULL, sizeof(struct Host), PROT_READ | PROT_WRITE, MAP_SHARED, open_beside("gpus", O_RDWR), 0);
}

static void lock(struct Host* host) {
  while (__atomic_exchange_n(&host->lock, 1, __ATOMIC_ACQUIRE)) usleep(10);
}

static void unlock(struct Host* host) { __atomic_store_n(&host->lock, 0, __ATOMIC_RELEASE); }
