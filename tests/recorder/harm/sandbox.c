// sandbox WHEN CALL...: forbids itself these system calls on pain of death, by their numbers. WHEN is before
// or after MPI_Init; `unseen`, for before it and past the C library; `inherited`, across an exec; or `alone`,
// after it and on rank 0 only.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <mpi.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static long past_the_library(long number, long a, long b, const void* c) {
#ifdef __x86_64__
  __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c) : "rcx", "r11", "memory");
  return number;
#else
  return syscall(number, a, b, c);
#endif
}

static void forbid(char** numbers, int is_unseen) {
  struct sock_filter rules[1000] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
  struct sock_fprog filter = {1, rules};
  for (; *numbers; numbers++) {
    rules[filter.len++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, atoi(*numbers), 0, 1);
    rules[filter.len++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS);
  }
  rules[filter.len++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
  const long mode = SECCOMP_SET_MODE_FILTER, all_threads = SECCOMP_FILTER_FLAG_TSYNC;
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      (is_unseen ? past_the_library(SYS_seccomp, mode, all_threads, &filter)
                 : syscall(SYS_seccomp, mode, all_threads, &filter)) != 0)
    exit(2);
}

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  const int is_unseen = strcmp(argv[1], "unseen") == 0, is_inherited = strcmp(argv[1], "inherited") == 0;
  if (is_unseen || is_inherited || strcmp(argv[1], "before") == 0) forbid(argv + 2, is_unseen);
  if (is_inherited) execl(argv[0], argv[0], "never", NULL);
  MPI_Init(NULL, NULL);
  for (int i = 0; i < 10; i++) MPI_Barrier(MPI_COMM_WORLD);
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (strcmp(argv[1], "after") == 0 || (rank == 0 && strcmp(argv[1], "alone") == 0)) forbid(argv + 2, 0);
  for (int i = 0; i < 10000; i++) MPI_Barrier(MPI_COMM_WORLD);
  for (const double end = MPI_Wtime() + 0.1; MPI_Wtime() < end;) continue;
  usleep(200000);
  MPI_Finalize();
  puts("ok");
}
