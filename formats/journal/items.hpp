#pragma once

// The journal's stream is a sequence of items, each a whole number of 64-bit words. From the low bits up, the
// first word holds:
//   enter:  kind (8), site (20), ticks since the previous time (36)
//   leave:  kind (8), outcome (20), ticks since the previous time (36)
//   others: kind (8), words that follow (12), a value (44)
// Items between an enter and its leave describe that call. Handles are raw; the converter follows their
// reuse.

#include <cstdint>
#include <string_view>

#include "formats/archive/names.hpp"
#include "formats/journal/header.hpp"

namespace mpiwhy::formats::journal {

// Each comment gives the item's value, then its body. New kinds go at the end, and new fields at the end of a
// body; readers count the kinds that they do not know.
enum class Kind : std::uint8_t {
  none,
  enter,
  leave,
  time,        // -, Ticks
  sample,      // its missing fields, SampleValues: belongs to the next enter or leave
  polls,       // site, Polls
  recording,   // 1 on or 0 off, Ticks
  site,        // Role, SiteDefinition, then its Frames and the function's name; ids count from 1
  module,      // -, ModuleDefinition, then the path; ids count from 0
  property,    // -, "name\0value"
  send,        // bytes, Route
  receive,     // bytes, Route: what arrived or, before a `request`, what was asked for
  collective,  // Operation, Collective, then for a sample of the uneven ones their PeerBytes

  request,             // 1 if persistent, Handle: the call's operations end when this request does
  start,               // -, Start
  completed,           // bytes, Completion
  cancelled,           // -, Handle
  request_freed,       // -, Handle
  message_matched,     // -, Match
  message_taken,       // -, Handle
  communicator,        // Origin, Communicator, then optionally the world ranks of both groups, as int32
  communicator_freed,  // -, Handle
  communicator_named,  // -, Handle, then the name
  window,              // 1 if MPI allocated the memory, Opened
  window_access,       // Access, WindowAccess
  window_sync,         // Sync, WindowSync, then the world ranks of its group, as int32
  file,                // FileFlags, Opened, then the name
  file_access,         // FileFlags, FileAccess
  file_closed,         // -, Handle
  exchange_receive,    // bytes, Route: what MPI_Isendrecv asked for
  abandoned,           // -: the open call, if there is one, will never return
  script_frame,        // line, "function\0file": the latest site's next caller in a Python script. In a
                       // journal of samples it names a line; ids count from 1.
  // These are only in a rank's journal of samples, which has properties besides.
  mapping,    // -, Mapping, then the path
  waited_on,  // -, "system call\0file": belongs to the next stack
  stack,      // Doing, Stack, then the slots that have changed
  // Only in the pages of a long journal.
  collective_number,  // how many came before it on its communicator, -
  // Only in a journal of samples.
  script_stack,     // how many, the ids of the script's lines as uint32, innermost first: belongs to the next
                    // stack
  registers,        // a bit for each general register that has changed, RegisterSample, then those
  hardware_counts,  // thread, HardwareCounts
  memory_rate,      // bytes a second, -
  subnormal_cost,   // -, SubnormalCost
  file_use,         // -, FileUse, then the path
  // In a thread's journal again.
  queries,  // site, Queries
  first_unknown
};

constexpr bool is_detail(Kind kind) {
  return (kind >= Kind::send && kind <= Kind::exchange_receive) || kind == Kind::collective_number;
}

enum class Outcome : std::uint8_t { done, failed, nothing_yet, abandoned };

inline constexpr std::uint32_t hidden_site = 0;  // a call during a pause, kept for the handles it defines
inline constexpr std::uint32_t max_sites = 1U << 20;
inline constexpr std::size_t max_body_words = 4095;

constexpr Word timed_head(Kind kind, std::uint32_t field, Ticks elapsed) {
  return static_cast<Word>(kind) | Word{field} << 8 | elapsed << 28;
}
constexpr Word item_head(Kind kind, std::size_t body_words, std::uint64_t value) {
  return static_cast<Word>(kind) | body_words << 8 | value << 20;
}
constexpr Kind kind_of(Word head) { return static_cast<Kind>(head & 0xff); }
constexpr std::uint32_t timed_field(Word head) { return head >> 8 & (max_sites - 1); }
constexpr Ticks timed_elapsed(Word head) { return head >> 28; }
constexpr std::size_t body_words(Word head) { return head >> 8 & max_body_words; }
constexpr std::uint64_t item_value(Word head) { return head >> 20; }

using archive::Sample;

// One site's share of a run of failed polls. The run's first item has its times; the others have zeros.
struct Polls {
  std::uint64_t calls;
  Ticks ticks;
  Ticks run_begin;
  Ticks run_end;
};
inline constexpr std::size_t max_sites_in_run = 8;

// Local queries of one site that were only counted. The item grows in place, while other calls may follow it.
struct Queries {
  std::uint64_t calls;
  Ticks ticks_each;  // by a sample of the site's calls
  Ticks first;
};

enum class Role : std::uint8_t {
  plain,
  unmodelled,  // communicates in a way that is only timed
  point_to_point,
  barrier,
  one_to_all,
  all_to_one,
  all_to_all,
  other_collective,
  one_sided,
  atomic,
  allocation,
  file_data,
  file_metadata,
};

struct SiteDefinition {
  std::uint64_t frame_count;
};
struct Frame {  // innermost first
  std::uint64_t module;
  std::uint64_t offset;                            // of the return address, from the module's load bias
  auto operator<=>(const Frame&) const = default;  // NOLINT(modernize-use-nullptr)
};
// The C library's frames, and _start above them, are the same in every path.
inline bool ends_call_paths(std::string_view module) {
  // Before glibc 2.34 the file has its version in its name.
  return module.find("/libc.so") != std::string_view::npos ||
         module.find("/libc-2.") != std::string_view::npos;
}

inline bool is_recorder(std::string_view module) {
  const std::string_view name = module.substr(module.rfind('/') + 1);
  return name.starts_with("libmpiwhy.") || name.starts_with("backend-libmpi");
}

struct ModuleDefinition {
  std::uint64_t file_bytes;
  std::int64_t modified_s;
};

// Executable memory. A later mapping replaces those that it overlaps.
struct Mapping {
  std::uint64_t begin;
  std::uint64_t end;
  std::uint64_t file_offset;
  ModuleDefinition file;
};

struct Registers {
  std::uint64_t pc, sp;
  std::uint64_t fp, lr;  // 0 if unknown; lr is AArch64's
};
// Stacks are unwound after the run. That needs only the slots that hold an address of code, or of a frame
// further up; and of those the journal has only what it did not have already.
struct Stack {
  Ticks time;
  std::uint64_t ns;
  std::uint32_t thread;
  std::uint32_t words_seen;  // from sp up
  Registers registers;
};
inline constexpr unsigned address_bits = 48;
constexpr Word address_in(Word word) { return word & ((Word{1} << address_bits) - 1); }
constexpr Word stack_slot(std::size_t words_above_sp, Word address) {
  return words_above_sp << address_bits | address;
}

// x86-64's, in the order of their encoding: ax, cx, dx, bx, sp, bp, si, di, r8 to r15.
using GeneralRegisters = std::array<std::uint64_t, 16>;
// Stands for a value that is neither an address nor an index, and so may be the program's data.
inline constexpr std::uint64_t withheld_register = std::uint64_t{1} << 63;

// A bit for each vector register whose first number, or any in its first 16 bytes, is subnormal.
struct Subnormals {
  std::uint16_t first_double, any_double, first_float, any_float;
};

enum class Occasion : std::uint8_t {
  with_stack,  // belongs to the stack before it
  in_burst,    // one of a few that are `burst_period_ns` of the thread's time apart
  for_floats,
};
inline constexpr std::int64_t burst_period_ns = 200'000;

struct RegisterSample {
  std::int64_t monotonic_ns;
  std::uint64_t pc;
  Subnormals subnormals;
  std::uint32_t thread;
  Occasion occasion;
  std::uint8_t has_subnormals;  // or else they were not looked for
  std::uint16_t unused;
};

// Of one burst, outside the kernel.
struct HardwareCounts {
  std::int64_t begin_ns, end_ns;  // monotonic
  std::uint64_t counted_ns, instructions, cache_misses;
};

// What the same operations took on this core, with normal numbers and with subnormal ones.
struct SubnormalCost {
  std::uint64_t multiply_ns, subnormal_multiply_ns, divide_ns, subnormal_divide_ns;
};

// Since the last look at the file.
struct FileUse {
  std::uint64_t read_bytes, written_bytes;  // at least
  // How often it may have been read or written by more than that: it was closed, or changed in place.
  std::uint64_t unmeasured_reads, unmeasured_writes;
  std::uint64_t system_call_ns;  // by the samples
};

struct Route {
  std::int32_t peer;
  std::int32_t tag;
  Handle communicator;
};
struct Completion {
  std::int32_t source;  // meaningless unless the request is a receive
  std::int32_t tag;
  Handle request;
};
struct Start {
  Handle before;
  Handle after;
};
struct Match {
  Route route;
  Handle message;
};

// The numbers are OTF2's.
enum class Operation : std::uint8_t {
  barrier,
  bcast,
  gather,
  gatherv,
  scatter,
  scatterv,
  allgather,
  allgatherv,
  alltoall,
  alltoallv,
  alltoallw,
  allreduce,
  reduce,
  reduce_scatter,
  scan,
  exscan,
  reduce_scatter_block,
  create_handle,
  destroy_handle,
};
inline constexpr std::int32_t no_root = -1;
inline constexpr std::int32_t root_is_self = -2;
inline constexpr std::int32_t root_in_own_group = -3;
struct Collective {
  Handle communicator;
  std::uint64_t sent;
  std::uint64_t received;
  std::int32_t root;
  std::uint32_t among_neighbours;
};

// A rank of the communicator, or any_source for all those with too little to be listed.
struct PeerBytes {
  std::int64_t peer : 22;
  std::uint64_t bytes : 42;
};

// How the members of a new communicator can tell, without talking, that they hold the same one.
enum class Origin : std::uint8_t {
  world,
  self,
  duplicate,  // the parent's n-th child, with the parent's members
  split,      // the parent's n-th child, told from its siblings by its leaders
  left_out,   // the parent's n-th child, of which this rank is no member
  group,      // the n-th with this fingerprint of members and tag
};
struct Communicator {
  Handle handle;
  Handle parent;
  std::uint64_t fingerprint;
  std::uint32_t rank;
  std::uint32_t size;
  std::uint32_t remote_size;  // 0 unless it is an inter-communicator
  std::uint32_t leader;       // world rank of the group's rank 0
  std::uint32_t remote_leader;
  std::uint32_t member_count;
};
inline constexpr std::size_t max_listed_members = 1024;

struct Opened {
  Handle handle;
  Handle communicator;
};

enum class Access : std::uint8_t { put, get, accumulate, get_accumulate, compare_and_swap };
struct WindowAccess {
  Handle window;
  std::uint64_t sent;
  std::uint64_t received;
  std::int64_t target;
};

enum class Sync : std::uint8_t {
  fence,
  free,
  lock_shared,
  lock_exclusive,
  unlock,
  flush,
  open_access,
  open_exposure,
  close_access,
  close_exposure,
};
inline constexpr std::int32_t all_targets = -1;
struct WindowSync {
  Handle window;
  std::int32_t target;
  std::uint32_t member_count;
};

enum FileFlags : unsigned { file_reads = 1, file_writes = 2, file_collective = 4, file_creates = 8 };
struct FileAccess {
  Handle file;
  std::uint64_t requested;
  std::uint64_t transferred;
};

}  // namespace mpiwhy::formats::journal
