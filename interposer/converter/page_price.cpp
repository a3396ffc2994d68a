// Hosts differ tenfold in this, and an ordinary user's samples do not see the kernel.

#include "interposer/converter/page_price.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <ctime>

#include "formats/archive/names.hpp"
#include "formats/base/statistics.hpp"

namespace mpiwhy::interposer {
namespace {

std::int64_t cpu_ns() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

}  // namespace

std::string describe_page_price() {
  constexpr int rounds = 5, pages = 128;
  const long page = sysconf(_SC_PAGESIZE);
  std::vector<std::int64_t> prices;
  for (int round = 0; round < rounds; ++round) {
    const std::int64_t start = cpu_ns();
    void* memory = mmap(nullptr, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return "";
    madvise(memory, pages * page, MADV_NOHUGEPAGE);
    for (long i = 0; i < pages; ++i) static_cast<volatile char*>(memory)[i * page] = 1;
    munmap(memory, pages * page);
    prices.push_back((cpu_ns() - start) / pages);
  }
  const std::int64_t price = quantile(prices, 0.5);
  if (price <= 0) return "";
  const auto line = [](std::string_view name, std::int64_t value) {
    return std::string(name) + ' ' + std::to_string(value) + '\n';
  };
  return line(formats::archive::property::page_fault_ns, price) +
         line(formats::archive::property::page_bytes, page);
}

}  // namespace mpiwhy::interposer
