// On the host node2, puts the clocks 1,000 s ahead and lets them drift: by a part in a thousand, and by twice
// that once WRONG_CLOCK_BENDS_AT (seconds of wall-clock time) has passed.

#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <ctime>

static std::int64_t true_ns(clockid_t clock) {
  timespec time{};
  syscall(SYS_clock_gettime, clock, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

static bool is_node2() {
  utsname names{};
  uname(&names);
  return std::strcmp(names.nodename, "node2") == 0;
}

int clock_gettime(clockid_t clock, timespec* time) noexcept {
  static const bool wrong = is_node2();
  static const char* const bends_at = std::getenv("WRONG_CLOCK_BENDS_AT");
  std::int64_t now = true_ns(clock);
  if (wrong && bends_at && (clock == CLOCK_MONOTONIC || clock == CLOCK_REALTIME)) {
    const std::int64_t since_bend =
        true_ns(CLOCK_REALTIME) - static_cast<std::int64_t>(std::atof(bends_at) * 1e9);
    now += 1'000'000'000'000 + since_bend / 1000 + std::max<std::int64_t>(since_bend, 0) / 1000;
  }
  *time = {now / 1'000'000'000, now % 1'000'000'000};
  return 0;
}
