#include "analyzer/timelines/memory.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cmath>
#include <fstream>
#include <memory>

#include "analyzer/model/words.hpp"
#include "formats/base/input_error.hpp"

namespace mpiwhy {
namespace {

// A login node or a batch job usually has a cgroup limit far below the machine's memory.
double cgroup_limit() {
  double limit = INFINITY;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    const std::filesystem::path root = unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    auto group = std::filesystem::path(line.substr(line.find(':', line.find(':') + 1) + 1)).relative_path();
    for (bool more = true; more; group = group.parent_path()) {
      double bytes = 0;
      if (std::ifstream(root / group / (unified ? "memory.max" : "memory.limit_in_bytes")) >> bytes) {
        limit = std::min(limit, bytes);
      }
      more = !group.empty();
    }
  }
  return limit;
}

double usable_memory() {
  double limit =
      std::min(cgroup_limit(), static_cast<double>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE));
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit allowed{};
    if (getrlimit(resource, &allowed) == 0) limit = std::min(limit, static_cast<double>(allowed.rlim_cur));
  }
  return limit;
}

}  // namespace

void prefer_huge_pages(void* start, std::size_t bytes) {
  constexpr std::size_t huge_page = 2U << 20U;
  // A half-used huge page must stay a small part of the array.
  if (bytes >= 8 * huge_page && std::align(huge_page, huge_page, start, bytes) != nullptr)
    madvise(start, bytes, MADV_HUGEPAGE);
}

double declared_events(const Definitions& definitions, Rank first, Rank end) {
  double events = 0;
  for (Rank rank = first; rank < end; ++rank) {
    for (const auto& thread : definitions.ranks[rank].threads) {
      if (thread.declared_events != UINT64_MAX) events += static_cast<double>(thread.declared_events);
    }
  }
  return events;
}

std::string message_of(const std::exception& error) {
  const bool lacks_thread = std::string_view(error.what()).starts_with("pthread_create");  // from oneTBB
  if (!lacks_thread && dynamic_cast<const std::bad_alloc*>(&error) == nullptr) return error.what();
  return fmt::format(
      "out of memory{}: this process may use {} (see ulimit -v, and the job's limit). Allow it more, or "
      "spread a trace over "
      "several processes: mpirun -np N mpiwhy-mpi report TRACE",
      lacks_thread ? " or of threads" : "", words::bytes(usable_memory()));
}

void require_memory_for(const Definitions& definitions, double events) {
  const double usable = usable_memory();
  if (events * memory_per_event <= usable) return;
  throw formats::InputError(
      definitions.anchor,
      fmt::format("{:.3g} events need about {} of memory, and this process may use {}. Spread them over more "
                  "memory, at most one worker per rank: mpirun -np N mpiwhy-mpi report TRACE",
                  events, words::bytes(events * memory_per_event), words::bytes(usable)));
}

}  // namespace mpiwhy
