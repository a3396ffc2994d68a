#pragma once

#include <optional>

#include "formats/journal/digest.hpp"
#include "interposer/storage/journal_file.hpp"

namespace mpiwhy::interposer {

struct Cut {
  formats::journal::Ticks time;
  std::vector<formats::journal::SiteTotal> dropped;  // by site
};

// A quota that only a file server knows shows when a write fails, and by then the job has no room either.
// This gives most of a plain journal back. `ring` is its words that are not in the file. For the writer
// thread; empty if there is nothing to give.
std::optional<Cut> cut_short(JournalFile& file, std::span<const formats::journal::Word> ring);

}  // namespace mpiwhy::interposer
