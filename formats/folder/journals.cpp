#include "formats/folder/journals.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <thread>

#include "formats/base/input_error.hpp"
#include "formats/journal/hash.hpp"

namespace mpiwhy::formats::folder {
namespace {

namespace fs = std::filesystem;

bool is_being_written(const std::string& journal) {
  const int descriptor = open(journal.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
  const bool locked = fcntl(descriptor, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
  close(descriptor);
  return locked;
}

}  // namespace

JournalList list_journals(const std::string& trace) {
  JournalList list;
  std::uint64_t sum = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(work_folder(trace))) {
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

bool holds_journals(const std::string& trace) {
  std::error_code absent;
  if (!fs::is_directory(work_folder(trace), absent)) return false;
  std::string merged;
  std::ifstream(outcome_file(trace)) >> merged;
  return merged != list_journals(trace).fingerprint || !fs::exists(anchor_in(trace));
}

// Ranks can outlive a killed launcher by a few seconds.
void require_ended(const std::string& trace) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 5s;
  for (const std::uint32_t rank : list_journals(trace).ranks) {
    while (is_being_written(journal_file(trace, rank, 0))) {
      if (std::chrono::steady_clock::now() > deadline)
        throw InputError(trace,
                         "rank " + std::to_string(rank) + " is still running; wait for the job, or end it");
      std::this_thread::sleep_for(20ms);
    }
  }
}

}  // namespace mpiwhy::formats::folder
