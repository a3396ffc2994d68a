#pragma once

// Streams one thread's MPI events at a time, in constant memory.

#include <functional>
#include <memory>
#include <optional>

#include "formats/base/inspection.hpp"
#include "formats/otf2/definitions.hpp"

namespace mpiwhy::formats::otf2 {

using Request = std::uint64_t;  // unique within a rank while it is pending

struct Entry {
  Time time;
  std::uint16_t function = 0;
  std::uint32_t path = 0;
  std::uint64_t calls = 1;     // more for folded polls
  std::optional<Time> inside;  // of folded polls: the part of the region spent in the calls
};

struct Envelope {
  Rank peer = no_rank;
  std::uint32_t communicator = 0;
  std::uint32_t tag = 0;
  std::uint64_t bytes = 0;
};

// Who needs whose data. `handshake` makes or frees a handle, and need not synchronize.
enum class Pattern : std::uint8_t {
  barrier,
  all_reduce,
  all_gather,
  all_to_all,
  uneven_all_to_all,
  neighbours,
  broadcast,
  scatter,
  reduce,
  gather,
  scan,
  handshake
};

constexpr bool flows_from_root(Pattern pattern) {
  return pattern == Pattern::broadcast || pattern == Pattern::scatter;
}
constexpr bool flows_to_root(Pattern pattern) {
  return pattern == Pattern::reduce || pattern == Pattern::gather;
}

// Windows and files order their collectives apart from the communicator that they were made on.
enum class Scope : std::uint8_t { communicator, window, file };

struct Collective {
  Pattern pattern{};
  Scope scope{};
  std::uint32_t communicator = 0;
  Rank root = no_rank;
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
};

using archive::Sample;

// Where one of the rank's threads was found; or time that the main thread spent in another tool's region.
struct CodeSample {
  Time time;
  Time weight;
  std::uint32_t path = 0;
  std::uint16_t thread = 0;  // 0 is the main one; the others' numbers only tell them apart
  archive::Doing doing{};
  std::uint32_t caller = 0;  // a path that shows who called it, if `path` does not
  Inspection inspection;
};

// What a GPU did, by another tool's trace.
struct DeviceWork {
  Time begin, end;
  std::optional<std::uint32_t> kernel;  // its place; empty for a copy
};

// What an MPI call does to a file. A transfer may end in a later call than the one that begins it.
struct FileAccess {
  enum class Step : std::uint8_t { handle, begin, end } step{};
  std::optional<std::uint32_t> name;    // in Definitions::strings
  bool is_collective = false;           // at its beginning
  std::uint64_t written = 0, read = 0;  // at its end
};

// Sees only outermost MPI calls, each entered and left, with times that never go back. All but the samples
// and `recording` come between an enter and its leave.
class EventSink {
 public:
  virtual ~EventSink() = default;
  virtual void enter(const Entry& entry) = 0;
  // `awaited` is set for a call that never returned; see archive::attribute::unfinished.
  virtual void leave(Time time, std::optional<std::string_view> awaited) = 0;
  virtual void send(const Envelope& /*message*/, std::optional<Request> /*request*/) {}
  virtual void send_completed(Request /*request*/) {}
  virtual void receive_posted(Request /*request*/) {}
  virtual void receive(const Envelope& /*message*/, std::optional<Request> /*request*/) {}
  virtual void abandoned() {}  // see archive::attribute::abandoned
  virtual void cancelled(Request /*request*/) {}
  virtual void collective_posted(Request /*request*/) {}
  virtual void collective(const Collective& /*operation*/, std::optional<Request> /*request*/) {}
  virtual void collective_number(std::uint64_t /*number*/) {}  // see archive::attribute::collective_number
  virtual void one_sided(Rank /*target*/, std::uint64_t /*sent*/, std::uint64_t /*received*/) {}
  virtual void file_access(const FileAccess& /*access*/) {}
  virtual void sample(Time /*time*/, const Sample& /*values*/) {}
  virtual void code_sample(const CodeSample& /*sample*/) {}
  // The same as a sample, for each change of another tool's regions; those are summed for `code_sample`.
  virtual void region_time(std::uint32_t /*path*/, std::uint32_t /*caller*/, Time /*from*/, Time /*to*/) {}
  virtual void recording(Time /*time*/, bool /*on*/) {}
};

struct ThreadSummary {
  std::uint64_t events = 0;
  Time first{};
  Time last{};
  std::uint64_t unbalanced = 0;  // Enters never left, and Leaves never entered
  std::uint64_t stray = 0;       // MPI records outside a call, or naming what is not defined
  std::uint64_t backwards = 0;   // events earlier than the one before
  std::uint64_t unknown = 0;     // of a kind that this release cannot read
};

// Reads the ranks [first, end). It holds one file open at a time. The library searches its locations
// linearly, so make one reader per few dozen ranks. Throws InputError.
class EventReader {
 public:
  using Advance = std::function<void(std::uint64_t more_events)>;

  EventReader(const Definitions& definitions, Rank first, Rank end, Advance on_advance = {});
  ~EventReader();

  ThreadSummary read(Rank rank, const Location& thread, EventSink& sink);
  void read_stream(const Location& stream, const std::function<void(const DeviceWork&)>& take);

 private:
  struct Library;
  const Definitions& definitions_;
  Advance on_advance_;
  std::unique_ptr<Library> library_;
};

}  // namespace mpiwhy::formats::otf2
