#include "formats/convert/events/file_uses.hpp"

#include <algorithm>

#include "formats/base/like_names.hpp"

namespace mpiwhy::formats::convert {
namespace {

constexpr std::array file_use_fields = {
    &journal::FileUse::read_bytes, &journal::FileUse::written_bytes, &journal::FileUse::unmeasured_reads,
    &journal::FileUse::unmeasured_writes, &journal::FileUse::system_call_ns};

void add_use(journal::FileUse& sum, const journal::FileUse& use) {
  for (const auto field : file_use_fields) sum.*field += use.*field;
}

struct Family {
  journal::FileUse total{};
  std::vector<std::pair<std::string, journal::FileUse>> files;
};

std::string line_for(const journal::FileUse& use, std::size_t count, const std::string& path) {
  std::string line;
  for (const auto field : file_use_fields) line += std::to_string(use.*field) + ' ';
  return line + std::to_string(count) + ' ' + path + '\n';
}

}  // namespace

void FileUses::add(const journal::FileUse& use, std::string path) {
  std::ranges::replace(path, '\n', '?');
  add_use(by_path_[path], use);
}

std::string FileUses::text() const {
  // Every rank has such a text in the archive's definitions.
  constexpr std::size_t longest_text = 8192, most_of_a_family = 3;
  std::map<std::string, Family> by_name;
  for (const auto& [path, use] : by_path_) {
    Family& family = by_name[family_of(path)];
    add_use(family.total, use);
    family.files.emplace_back(path, use);
  }
  std::vector<const Family*> families;
  families.reserve(by_name.size());
  for (const auto& [name, family] : by_name) families.push_back(&family);
  std::ranges::stable_sort(families, std::greater(), [](const Family* family) {
    const journal::FileUse& use = family->total;
    return std::tuple(use.system_call_ns, use.unmeasured_reads + use.unmeasured_writes,
                      use.read_bytes + use.written_bytes);
  });
  std::string text;
  for (const Family* family : families) {
    if (text.size() > longest_text) break;
    const auto& files = family->files;
    if (files.size() <= most_of_a_family) {
      for (const auto& [path, use] : files) text += line_for(use, 1, path);
    } else {
      // The first name and the last show which numbers differ.
      text += line_for({}, 1, files.front().first) +
              line_for(family->total, files.size() - 1, files.back().first);
    }
  }
  return text;
}

}  // namespace mpiwhy::formats::convert
