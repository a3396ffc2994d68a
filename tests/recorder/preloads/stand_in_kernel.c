/* A preload that gives software events in the place of hardware counters: nanoseconds for instructions, and
   no cache misses at all. Each statx waits 20 ms, as for a busy server, and is counted. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>

static long (*next)(long, ...);

__attribute__((constructor)) static void find_next(void) { next = dlsym(RTLD_NEXT, "syscall"); }

static int statx_calls;

__attribute__((destructor)) static void tell(void) {
  if (statx_calls > 0) printf("statx %d\n", statx_calls);
}

long syscall(long number, ...) {
  long word[6];
  va_list words;
  va_start(words, number);
  for (int i = 0; i < 6; i++) word[i] = va_arg(words, long);
  va_end(words);
  struct perf_event_attr* event = (struct perf_event_attr*)word[0];
  if (number == SYS_perf_event_open && event->type == PERF_TYPE_HARDWARE) {
    event->type = PERF_TYPE_SOFTWARE;
    event->config =
        event->config == PERF_COUNT_HW_INSTRUCTIONS ? PERF_COUNT_SW_TASK_CLOCK : PERF_COUNT_SW_DUMMY;
  }
  if (number == SYS_statx) {
    ++statx_calls;
    nanosleep(&(struct timespec){0, 20000000}, NULL);
  }
  if (!next) find_next();
  return next(number, word[0], word[1], word[2], word[3], word[4], word[5]);
}
