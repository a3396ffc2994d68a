#pragma once

#include <map>
#include <unordered_map>
#include <utility>

#include "formats/convert/clocks/marks.hpp"
#include "formats/convert/events/event_file.hpp"
#include "formats/convert/events/requests.hpp"
#include "formats/convert/numbering.hpp"

namespace mpiwhy::formats::convert {

// Turns the details of a rank's calls into the records between their Enter and Leave. It must see the calls
// of all the rank's threads in the order in which they took and gave back handles.
class CallDetails {
 public:
  explicit CallDetails(RankSummary& summary) : summary_(summary), handles_(summary), marks_(summary) {}

  // With no file, only follows the handles: the call was made during a pause.
  void translate(const journal::Entry& call, EventFile* file);
  // For a call that never returned, and that has no request: what it had begun.
  void translate_unfinished(const journal::Entry& call, EventFile* file);
  std::vector<Peer> awaited_by(const journal::Entry& call, const journal::Waiting& waiting);
  void note_pause();
  // The communicator whose members the last call met to make or free a handle, or no_id.
  Id take_handshake() { return std::exchange(handshake_, no_id); }

  // See archive::attribute::collective_number.
  std::optional<std::uint64_t> take_number() { return std::exchange(number_, std::nullopt); }
  bool has_attributes() const { return handshake_ != no_id || number_; }

 private:
  struct OpenAccess {
    std::int32_t target;
    std::uint64_t id;
  };
  struct Window {
    bool allocated = false;
    std::vector<OpenAccess> accesses;
    Id access_group = no_id;
    Id exposure_group = no_id;
  };

  void take(journal::Item item);
  void take_rare(journal::Item item);
  void add_message(journal::Item item);
  void add_collective(journal::Item item);
  void add_collective_peers(Id communicator, journal::Item item);
  void add_request(Handle handle, bool persistent);
  void restart(const journal::Start& start);
  void end_request(journal::Kind how, const journal::Completion& completion, std::uint64_t bytes);
  void match_message(const journal::Match& match);
  void take_message(Handle message);

  void run_blocking(Operation& operation);
  void begin(Operation& operation);
  void complete(const Operation& operation, const journal::Completion& completion, std::uint64_t bytes);

  // In one_sided.cpp and file_io.cpp.
  void create_window(journal::Item item);
  void add_window_access(journal::Item item);
  void begin_window_access(const Operation& operation);
  void synchronize_window(journal::Item item);
  void complete_window_accesses(Id window, std::int32_t target);
  Id group_of(std::vector<std::int32_t> members);
  void open_file(journal::Item item);
  void close_file(Handle file);
  void add_file_access(journal::Item item);
  void begin_file_access(const Operation& operation, bool blocking);

  // A record stands at the call's start or at its end, but never before one that is already written.
  template <class Kind, class... Arguments>
  void at_start(const Kind& kind, Arguments... arguments) {
    if (file_) file_->put(kind, time_, arguments...);
  }
  template <class Kind, class... Arguments>
  void at_end(const Kind& kind, Arguments... arguments) {
    time_ = leave_;
    at_start(kind, arguments...);
  }

  RankSummary& summary_;
  Handles handles_;
  Marks marks_;
  Requests requests_;
  std::unordered_map<Handle, Operation> matched_messages_;
  std::vector<Window> windows_;
  std::map<std::vector<std::int32_t>, Id> groups_;
  Numbering<std::pair<Id, std::int32_t>> collective_peers_;
  std::uint64_t last_id_ = 0;

  // Of the current call.
  EventFile* file_ = nullptr;
  Ticks time_ = 0;
  Ticks leave_ = 0;
  Operations operations_;
  bool takes_message_ = false;
  Id handshake_ = no_id;
  std::optional<std::uint64_t> number_;
};

}  // namespace mpiwhy::formats::convert
