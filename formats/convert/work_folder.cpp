#include "formats/convert/work_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

#include <charconv>
#include <filesystem>
#include <fstream>

#include "formats/journal/hash.hpp"
#include "formats/journal/names.hpp"

namespace mpiwhy::formats::convert {

namespace fs = std::filesystem;

std::string stage_folder(const std::string& trace) { return journal::work_folder(trace) + "/stage"; }

void make_stage(const std::string& trace) {
  fs::create_directory(stage_folder(trace));
  fs::create_directory(stage_folder(trace) + '/' + archive::anchor_name);
}

JournalList list_journals(const std::string& trace) {
  JournalList list;
  std::uint64_t sum = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(journal::work_folder(trace))) {
    const std::string name = entry.path().filename();
    if (!name.ends_with(".journal")) continue;
    std::uint32_t rank = 0;
    std::from_chars(name.data(), name.data() + name.size(), rank);
    if (name == std::to_string(rank) + ".0.journal") list.ranks.push_back(rank);
    std::error_code unreadable;
    sum += journal::mix(journal::hash_text(name), entry.file_size(unreadable));
  }
  std::ranges::sort(list.ranks);
  list.fingerprint = std::to_string(sum);
  return list;
}

FolderLock::FolderLock(const std::string& trace)
    : descriptor_(open((journal::work_folder(trace) + "/lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  while (flock(descriptor_, LOCK_EX) != 0 && errno == EINTR) {
  }
}

FolderLock::~FolderLock() { close(descriptor_); }

void publish(Definitions& definitions, const std::string& trace) {
  const std::string stage = stage_folder(trace);
  const std::string name = std::string("/") + archive::anchor_name;
  definitions.complete();
  write_definitions(definitions, stage);
  // An archive that is here already was made from fewer of these same journals.
  fs::remove(journal::outcome_file(trace));
  fs::remove(trace + name + ".otf2");
  fs::remove_all(trace + name);
  fs::rename(stage + name, trace + name);
  fs::rename(stage + "/head" + name + ".def", trace + name + ".def");
  fs::rename(stage + "/head" + name + ".otf2", trace + name + ".otf2");
}

void remove_journals(const std::string& trace) {
  std::error_code ignored;  // the archive is whole; what cannot be removed is only litter
  fs::remove_all(journal::spent_folder(trace), ignored);
  fs::rename(journal::work_folder(trace), journal::spent_folder(trace), ignored);
  fs::remove_all(journal::spent_folder(trace), ignored);
}

void keep_journals(const std::string& trace, const std::string& fingerprint_of_archive) {
  std::error_code ignored;
  fs::remove_all(stage_folder(trace), ignored);
  std::ofstream(journal::outcome_file(trace)) << fingerprint_of_archive;
}

bool archive_is_current(const std::string& trace, const JournalList& journals) {
  std::string fingerprint;
  std::ifstream(journal::outcome_file(trace)) >> fingerprint;
  return fingerprint == journals.fingerprint && fs::exists(trace + '/' + archive::anchor_name + ".otf2");
}

std::string describe_ranks(const std::vector<std::uint32_t>& ranks) {
  std::string text = ranks.size() == 1 ? "rank " : "ranks ";
  for (std::size_t first = 0, last = 0; first < ranks.size(); first = ++last) {
    if (text.size() > 50) return text + " and " + std::to_string(ranks.size() - first) + " more";
    while (last + 1 < ranks.size() && ranks[last + 1] == ranks[last] + 1) ++last;
    text += (first == 0 ? "" : ", ") + std::to_string(ranks[first]);
    if (last > first) text += '-' + std::to_string(ranks[last]);
  }
  return text;
}

void allow_many_open_files() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace mpiwhy::formats::convert
