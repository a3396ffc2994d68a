#pragma once

#include <cstdint>
#include <filesystem>
#include <span>

namespace mpiwhy::formats::otf2 {

// One of an archive's files. A trace of many ranks has many small ones, so each costs as few system calls as
// it can. Throws InputError.
class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);
  ~InputFile();
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::uint64_t size() const { return size_; }

  // Returns how many bytes it read, which is fewer only at the file's end.
  std::size_t read(std::uint64_t offset, std::span<std::uint8_t> into) const;

  // The library reads past the end of a cut file without noticing, so look for its end marker first.
  // `beginning` is what has been read already.
  void require_whole(std::span<const std::uint8_t> beginning = {}) const;

 private:
  [[noreturn]] void unreadable() const;

  std::filesystem::path path_;
  int descriptor_;
  std::uint64_t size_ = 0;
};

}  // namespace mpiwhy::formats::otf2
