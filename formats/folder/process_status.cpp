#include "formats/folder/process_status.hpp"

#include <array>
#include <cstdlib>

#include "formats/folder/listing.hpp"

namespace mpiwhy::formats::folder {

std::optional<ProcessStatus> read_process_status(const std::string& folder) {
  const std::string text = read_file(folder + "/stat");
  // The name may hold brackets and spaces itself.
  const std::size_t name_begin = text.find('('), name_end = text.rfind(')');
  if (name_end == std::string::npos || name_begin > name_end || name_end + 2 >= text.size())
    return std::nullopt;
  // Numbered as in proc(5).
  constexpr int state = 3, parent = 4, user_time = 14, system_time = 15, threads = 20, start_time = 22,
                processor = 39;
  std::array<std::uint64_t, processor + 1> fields{};
  std::size_t space = name_end + 1;
  for (int field = state; field <= processor && space != std::string::npos; ++field) {
    fields[field] = std::strtoull(text.c_str() + space, nullptr, 10);
    space = text.find(' ', space + 1);
  }
  return ProcessStatus{.id = std::atoi(text.c_str()),
                       .parent = static_cast<int>(fields[parent]),
                       .name = text.substr(name_begin + 1, name_end - name_begin - 1),
                       .state = text[name_end + 2],
                       .threads = fields[threads],
                       .cpu_ticks = fields[user_time] + fields[system_time],
                       .started = fields[start_time],
                       .cpu = fields[processor]};
}

}  // namespace mpiwhy::formats::folder
