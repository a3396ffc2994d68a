#pragma once

// Small uses of the operating system, none of which may disturb the application.

#include <sys/resource.h>
#include <sys/types.h>

#include <cerrno>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "formats/folder/listing.hpp"
#include "interposer/contract/contract.hpp"

namespace mpiwhy::interposer {

using formats::folder::list_folder, formats::folder::read_file;

inline const Front* front = nullptr;

inline Permit permit(Abilities wanted) { return {*front->sandbox, wanted}; }

// glibc keeps it for itself, to spread setuid() over threads.
inline constexpr int glibcs_signal = 33;
inline constexpr std::uint64_t glibcs_signal_bit = std::uint64_t{1} << (glibcs_signal - 1);

struct KeepErrno {
  int saved = errno;
  ~KeepErrno() { errno = saved; }
};

// A descriptor of ours among the application's, which may close it and get the same number for a file of its
// own. So it is never written to.
class OwnedFile {
 public:
  OwnedFile() = default;
  OwnedFile(const OwnedFile&) = delete;
  OwnedFile& operator=(const OwnedFile&) = delete;
  ~OwnedFile() { close(); }

  bool open(const char* path, int flags);
  bool adopt(int descriptor);
  void close();
  bool is_open() const { return descriptor_ >= 0; }
  bool still_ours() const;
  int descriptor() const { return descriptor_; }

 private:
  int descriptor_ = -1;
  dev_t device_ = 0;
  ino_t inode_ = 0;
};

// Empty if it cannot be read.
std::string read_link(const std::string& path);

std::string variable(const char* name);
bool exists(const std::string& path);
std::uint64_t file_size_limit();
inline std::uint64_t cpu_ns_in(const rusage& usage) {
  return 1'000'000'000 * (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         1000 * (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}
inline long page_faults_in(const rusage& usage) { return usage.ru_minflt + usage.ru_majflt; }

std::vector<std::string> split(std::string_view text, char separator);
// The rest of the line after the first `label`, without the blanks and colon in front.
std::string text_after(std::string_view text, std::string_view label);
std::int64_t to_number(const std::string& text);
std::string base_name(const std::string& path);

bool is_on_signal_stack();
// A signal for the whole process goes to the main thread unless that blocks it, and handlers count on that.
// Only a timer's come often enough to meet the moments in which we would.
bool gets_timer_signals();
// Its lowest page is a guard. Null if there is no memory.
char* map_stack(std::size_t bytes);

inline void tell_user(const std::string& message) { front->tell_user(message.c_str()); }

}  // namespace mpiwhy::interposer
