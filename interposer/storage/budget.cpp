#include "interposer/storage/budget.hpp"

#include "interposer/host/system.hpp"

namespace mpiwhy::interposer {

void Budget::look_at(const std::string& folder) {
  constexpr std::uint64_t one_in = 3;  // most of the free space is the job's
  used_at_look_ = used();
  const Permit allowed = permit(ability::quotas);
  const formats::folder::FreeSpace free = formats::folder::free_space_in(folder, static_cast<bool>(allowed));
  disk_share_ = static_cast<std::int64_t>(free.bytes / one_in / ranks_);
  most_files_ = static_cast<std::int64_t>(free.files / one_in / ranks_);
}

bool Budget::needs_another_look() const {
  constexpr std::int64_t most_between_looks = 64 << 20;
  return used_ - used_at_look_ > std::min(disk_share() / 32, most_between_looks);
}

}  // namespace mpiwhy::interposer
