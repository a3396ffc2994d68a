#include "formats/folder/journals.hpp"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <fstream>

#include "formats/base/input_error.hpp"
#include "formats/journal/hash.hpp"
#include "formats/journal/word_stream.hpp"

namespace mpiwhy::formats::folder {

namespace fs = std::filesystem;

std::vector<std::uint32_t> recorded_ranks(const std::string& trace) {
  std::vector<std::uint32_t> ranks;
  for (const fs::directory_entry& entry : fs::directory_iterator(work_folder(trace))) {
    const std::string name = entry.path().filename();
    std::uint32_t rank = 0;
    std::from_chars(name.data(), name.data() + name.size(), rank);
    if (name == journal_name(rank, 0)) ranks.push_back(rank);
  }
  std::ranges::sort(ranks);
  return ranks;
}

std::string fingerprint_of_journals(const std::string& trace) {
  std::uint64_t sum = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(work_folder(trace))) {
    if (entry.path().extension() != ".journal") continue;
    std::error_code unreadable;
    std::uint64_t hash =
        journal::mix(journal::hash_text(entry.path().filename().string()), entry.file_size(unreadable));
    try {
      const journal::WordStream stream(entry.path());
      const journal::Header& header = stream.header();
      for (const std::uint64_t part : {header.job, header.written, header.process.last_reading.updates,
                                       static_cast<std::uint64_t>(header.process.ending)})
        hash = journal::mix(hash, part);
    } catch (const InputError&) {  // the conversion will say what is wrong with it
    }
    sum += hash;
  }
  return std::to_string(sum);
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
  return merged.empty() || !fs::exists(anchor_in(trace)) || merged != fingerprint_of_journals(trace);
}

}  // namespace mpiwhy::formats::folder
