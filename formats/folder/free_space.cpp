#include "formats/folder/free_space.hpp"

#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/quota.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <optional>

#include "formats/folder/listing.hpp"
#include "formats/folder/raw_calls.hpp"

namespace mpiwhy::formats::folder {
namespace {

constexpr long lustre_type = 0x0bd00bd0;

// Lustre's struct if_quotactl.
struct LustreQuotaRequest {
  std::uint32_t command, type, id;
  std::array<std::uint32_t, 9> unused_head;
  dqblk quota;
  std::array<char, 56> unused_tail;
};
static_assert(sizeof(LustreQuotaRequest) == 176);

std::optional<dqblk> quota_of(int type, unsigned id, int folder, dev_t device, long file_system) {
  if (file_system == lustre_type) {
    LustreQuotaRequest request{Q_GETQUOTA, static_cast<std::uint32_t>(type), id};
    const bool is_known = syscall(SYS_ioctl, folder, _IOWR('f', 162, LustreQuotaRequest), &request) == 0;
    return is_known ? std::optional(request.quota) : std::nullopt;
  }
  constexpr long quotactl_fd_call = 443;  // from Linux 5.14
  const unsigned command = unsigned{Q_GETQUOTA} << SUBCMDSHIFT | type;
  const std::string path =
      "/dev/block/" + std::to_string(major(device)) + ':' + std::to_string(minor(device));
  dqblk quota{};
  const bool is_known = syscall(quotactl_fd_call, folder, command, id, &quota) == 0 ||
                        syscall(SYS_quotactl, command, path.c_str(), id, &quota) == 0;
  return is_known ? std::optional(quota) : std::nullopt;
}

// Past a soft limit, writes begin to fail once its time of grace is over.
void lower_to(std::uint64_t& free, std::uint64_t soft, std::uint64_t hard, std::uint64_t used) {
  if (const std::uint64_t limit = soft > used ? soft : hard; limit != 0)
    free = std::min(free, limit - std::min(limit, used));
}

std::uint64_t number_after(const std::string& text, std::string_view label) {
  const std::size_t found = text.find(label);
  return found == std::string::npos ? 0 : std::strtoull(&text[found + label.size()], nullptr, 10);
}

}  // namespace

std::uint64_t free_memory() {
  std::uint64_t bytes = 1024 * number_after(read_file("/proc/meminfo"), "MemAvailable:");
  if (bytes == 0) bytes = UINT64_MAX;
  const std::string groups = '\n' + read_file("/proc/self/cgroup") + '\n';
  for (const auto [label, root, limit, statistics] :
       {std::array{"\n0::", "/sys/fs/cgroup", "/memory.max", "\nanon "},
        std::array{":memory:", "/sys/fs/cgroup/memory", "/memory.limit_in_bytes", "\ntotal_rss "}}) {
    const std::size_t found = groups.find(label);
    if (found == std::string::npos) continue;
    const std::size_t start = found + std::string_view(label).size();
    for (std::string group = groups.substr(start, groups.find('\n', start) - start) + '/'; !group.empty();) {
      group.resize(group.rfind('/'));
      const std::string used = '\n' + read_file(root + group + "/memory.stat");
      lower_to(bytes, 0, number_after(read_file(root + group + limit), ""),
               number_after(used, statistics) + number_after(used, "\nshmem "));
    }
  }
  return bytes;
}

FreeSpace free_space_in(std::string folder, bool may_ask_for_quotas) {
  int descriptor = -1;
  while ((descriptor = raw::open(folder.c_str(), O_RDONLY | O_DIRECTORY)) < 0) {
    const std::size_t slash = folder.rfind('/');
    if (errno != ENOENT || slash == std::string::npos || folder == "/") return {};
    folder.resize(std::max<std::size_t>(slash, 1));
  }
  FreeSpace free;
  struct statfs space {};
  struct stat status {};
  syscall(SYS_fstatfs, descriptor, &space);
  syscall(SYS_fstat, descriptor, &status);
  // A project's or a file set's quota shows here too.
  if (space.f_blocks != 0) free.bytes = space.f_bavail * space.f_frsize;
  if (space.f_files != 0) free.files = space.f_ffree;
  if (space.f_type == TMPFS_MAGIC || space.f_type == RAMFS_MAGIC)
    free.bytes = std::min(free.bytes, free_memory());

  const gid_t group = (status.st_mode & S_ISGID) != 0 ? status.st_gid : getegid();
  for (const auto& [type, id] : {std::pair{USRQUOTA, geteuid()}, std::pair{GRPQUOTA, group}}) {
    const auto quota =
        may_ask_for_quotas ? quota_of(type, id, descriptor, status.st_dev, space.f_type) : std::nullopt;
    if (!quota) continue;
    lower_to(free.bytes, 1024 * quota->dqb_bsoftlimit, 1024 * quota->dqb_bhardlimit, quota->dqb_curspace);
    lower_to(free.files, quota->dqb_isoftlimit, quota->dqb_ihardlimit, quota->dqb_curinodes);
  }
  raw::close(descriptor);
  return free;
}

}  // namespace mpiwhy::formats::folder
