#pragma once

#include <optional>

#include "formats/journal/pages.hpp"
#include "interposer/storage/journal_file.hpp"

namespace mpiwhy::interposer {

struct Cut {
  formats::journal::Ticks time;
  std::vector<formats::journal::SiteTotal> dropped;  // by site
};

// A quota that only a file server knows shows when a write fails, and by then the job has no room either.
// This gives most of a journal back. `ring` is its words that are not in the file; `pages`, if it has any,
// have seen those. For the writer thread; empty if there is nothing to give.
std::optional<Cut> cut_short(JournalFile& file, std::span<const formats::journal::Word> ring,
                             const formats::journal::PageWriter* pages);

}  // namespace mpiwhy::interposer
