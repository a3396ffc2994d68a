// Answers in the kernel's place that 32 MiB are left of the quota of QUOTA_OF, which is "user" or "group".

#include <dlfcn.h>
#include <sys/quota.h>

#include <cstdlib>

extern "C" long syscall(long number, long a, long b, long c, long d, long e, ...) {
  constexpr long quotactl_fd = 443;
  static const auto next = reinterpret_cast<long (*)(long, ...)>(dlsym(RTLD_NEXT, "syscall"));
  if (number == quotactl_fd && (b & SUBCMDMASK) == (*std::getenv("QUOTA_OF") == 'u' ? USRQUOTA : GRPQUOTA)) {
    *reinterpret_cast<dqblk*>(d) = {.dqb_bhardlimit = 1024 << 10, .dqb_curspace = 992 << 20};
    return 0;
  }
  __builtin_va_list rest;
  __builtin_va_start(rest, e);
  const long f = __builtin_va_arg(rest, long);
  __builtin_va_end(rest);
  return next(number, a, b, c, d, e, f);
}
