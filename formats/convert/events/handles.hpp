#pragma once

#include "formats/convert/summary.hpp"
#include "formats/journal/flat_table.hpp"

namespace mpiwhy::formats::convert {

using journal::Handle;

// Follows what a rank's handles of communicators, windows and files stand for as MPI reuses them, and lists
// those objects in the summary. A handle that was never defined, or is not modelled, has no_id.
//
// An object's identity is a hash of things that all its members know: MPI has them make the children of one
// communicator in the same order.
class Handles {
 public:
  explicit Handles(RankSummary& summary) : summary_(summary) {}

  Id communicator(Handle handle) const { return find(communicators_, handle); }
  Id window(Handle handle) const { return find(windows_, handle); }
  Id file(Handle handle) const { return find(files_, handle); }

  void define_communicator(journal::Item item);
  // Persistent collectives match in the order in which they were made, and may be started in any. So each
  // gets a duplicate of its communicator, on which the order of starting is right for any reader.
  Id define_channel(Id communicator);
  Id define_window(const journal::Opened& opened);
  Id define_file(const journal::Opened& opened, std::string name);
  void forget_communicator(Handle handle) { communicators_[handle] = no_id; }

  // Whether point-to-point calls on the communicator can name this rank.
  bool has_peer(Id communicator, std::int64_t rank) const;

 private:
  using Table = journal::FlatTable<Id>;

  static Id find(const Table& table, Handle handle) {
    const Id* found = table.find(handle);
    return found ? *found : no_id;
  }
  std::uint64_t next_of(std::uint64_t series);
  Id define_resource(Table& table, std::vector<RankResource>& list, std::uint64_t kind,
                     const journal::Opened& opened, std::string name);

  RankSummary& summary_;
  Table communicators_;
  Table windows_;
  Table files_;
  journal::FlatTable<std::uint64_t> series_lengths_;
};

}  // namespace mpiwhy::formats::convert
