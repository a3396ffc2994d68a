#include "interposer/host/mappings.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <tuple>

#include "formats/journal/items.hpp"
#include "interposer/host/system.hpp"

namespace mpiwhy::interposer {

CodeMappings read_code_mappings() {
  constexpr std::size_t most_bytes = 64 << 20;
  std::string maps = read_file("/proc/self/maps", most_bytes);
  if (maps.empty()) maps = read_file("/proc/thread-self/maps", most_bytes);  // the main thread has ended
  CodeMappings mappings;
  Address file_start = 0;
  std::uint64_t started_inode = 0;
  for (std::size_t start = 0, end = 0; start < maps.size(); start = end + 1) {
    end = std::min(maps.find('\n', start), maps.size());
    // "BEGIN-END r-xp OFFSET MAJOR:MINOR INODE PATH"
    char* next = nullptr;
    CodeMapping mapping{std::strtoull(&maps[start], &next, 16)};
    mapping.end = std::strtoull(next + 1, &next, 16);
    const bool is_code = next[3] == 'x';
    mapping.file_offset = std::strtoull(next + 5, &next, 16);
    std::strtoull(next, &next, 16);
    std::strtoull(next + 1, &next, 16);
    mapping.inode = std::strtoull(next, &next, 10);
    // Some linkers put the start of the code in the file's first page too.
    const bool goes_on = is_code && mapping.inode == started_inode &&
                         (mappings.empty() || mappings.back().file_start != file_start);
    if (mapping.inode != 0 && mapping.file_offset == 0 && !goes_on)
      std::tie(file_start, started_inode) = std::pair(mapping.begin, mapping.inode);
    if (!is_code || mapping.end != formats::journal::address_in(mapping.end)) continue;
    if (mapping.inode == started_inode) mapping.file_start = file_start;
    const std::size_t path = std::min(maps.find_first_not_of(' ', next - maps.data()), end);
    mapping.path = maps.substr(path, end - path);
    mappings.push_back(std::move(mapping));
  }
  return mappings;
}

const CodeMapping* mapping_around(const CodeMappings& mappings, Address address) {
  if (mappings.empty() || address < mappings.front().begin || address >= mappings.back().end) return nullptr;
  const CodeMapping& mapping = *std::ranges::upper_bound(mappings, address, {}, &CodeMapping::end);
  return address >= mapping.begin ? &mapping : nullptr;
}

// The kernel reads the set of signals before it refuses the unknown request.
bool is_readable(Address address) {
  constexpr long unknown_request = -1;
  const KeepErrno keep;
  return syscall(SYS_rt_sigprocmask, unknown_request, address, nullptr, sizeof(std::uint64_t)) != 0 &&
         errno == EINVAL;
}

}  // namespace mpiwhy::interposer
