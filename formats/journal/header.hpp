#pragma once

// A journal is one thread's file: a Header, a ring, then the items that have left the ring, packed. The
// recorder maps the first two where that is safe, so they outlive SIGKILL. Stored journals depend on every
// layout and number here.

#include <array>
#include <cstdint>

namespace mpiwhy::formats::journal {

using Word = std::uint64_t;
template <class Value>
constexpr std::size_t words_in = sizeof(Value) /
                                 sizeof(Word);  // NOLINT(bugprone-sizeof-expression): may be 1
using Ticks = std::uint64_t;
using Handle = std::uint64_t;  // the bits of an MPI handle

inline constexpr Word magic = 0x4a'59'48'57'49'50'4d'89;  // "\x89MPIWHYJ"
inline constexpr std::uint32_t version = 4;
inline constexpr std::uint32_t first_released_version = 2;
inline constexpr std::uint64_t header_bytes = 32768;
inline constexpr std::uint32_t max_ranks = 1U << 20;
inline constexpr std::uint32_t max_threads = 4096;
inline constexpr Ticks latest_time = Ticks{1} << 62;  // decades of any counter; leaves room for signed sums

inline constexpr std::int32_t any_source = -1;
inline constexpr std::int32_t no_rank = -2;

enum class Ending : std::uint32_t { killed, finalized, unfinalized, aborted };
// After `sandbox` nothing is known of the rank; after the others its totals go on.
enum class Stop : std::uint32_t { none, max_size, write_error, disk_space, sandbox };

// Samples of the code that could not be taken safely, as bits.
enum class Unsampled : std::uint64_t { for_room = 1, for_signals = 2, for_sandbox = 4, other_threads = 8 };
constexpr bool has(std::uint64_t bits, Unsampled one) {
  return (bits & static_cast<std::uint64_t>(one)) != 0;
}

// Three clocks at one moment.
struct ClockReading {
  Ticks ticks;
  std::int64_t monotonic_ns;
  std::int64_t realtime_ns;
};

// A value that is replaced while the process may be killed: the spare copy is filled, then made current.
template <class Value>
struct Replaceable {
  std::array<Value, 2> copies;
  std::uint64_t updates;

  const Value& current() const { return copies[updates % 2]; }
  void replace(const Value& value) {
    copies[(updates + 1) % 2] = value;
    __atomic_store_n(&updates, updates + 1, __ATOMIC_RELEASE);
  }
};

// What the latest receive, probe, wait or test was waiting for.
struct Waiting {
  std::uint32_t site;
  std::int32_t peer;  // or no_rank
  Handle communicator;
  std::uint64_t request_count;
  std::array<Handle, 256> requests;
};

// Calls of one function after the timeline has stopped.
struct Total {
  std::array<char, 48> function;
  std::uint64_t calls;
  Ticks ticks;
  std::uint64_t bytes_sent;
  std::uint64_t bytes_received;
};

// Properties that change during a run, as "name\0value\0" pairs.
using Survey = std::array<char, 2048>;

// Filled in for a rank's thread 0 only.
struct Process {
  std::array<char, 72> host;
  std::uint64_t clock_id;   // equal where ticks come from one counter
  std::int64_t started_ns;  // on the monotonic clock
  ClockReading first_reading;
  Replaceable<ClockReading> last_reading;  // also the last sign of life
  Ticks ticks_per_call;                    // the recorder's estimate of its own cost
  Ticks stopped_at;
  Ending ending;
  Stop stop;
  Replaceable<Survey> survey;
};

// Tells a process from any other that has had its id. Zeros where that could not be told.
struct Identity {
  std::uint64_t machine;  // one boot of one kernel, as seen from one set of namespaces
  std::uint64_t started;
};

struct Header {
  Word magic;
  std::uint32_t version;
  std::uint32_t ring_words;
  std::uint64_t job;
  std::uint32_t rank;
  std::uint32_t ranks;
  std::uint32_t thread;
  std::uint32_t pid;
  std::uint64_t flushed;  // words after the ring
  std::uint64_t written;  // words in all; those past `flushed` are at the start of the ring
  Ticks slow_path_ticks;  // spent on flushes, samples and stack walks
  Waiting waiting;
  Process process;
  std::array<Total, 320> totals;
  // Zeros in the journals of release 0.1.0.
  Identity writer;
  std::int64_t storage_wait_ns;  // for which the thread was held up by the trace folder
  std::uint64_t keep;            // the most bytes that a long journal may have; 0 for any other
  std::uint64_t unused;
  // Zero up to release 0.2.0, and for a rank's further threads.
  std::uint64_t unsampled;
  // Zeros before format 4.
  std::uint64_t untimed_calls;  // counted without the clock; their cost is in slow_path_ticks
  // A journal that has been thinned goes on in pages, which follow its stream. The last field is set last.
  std::uint64_t stream_words, stream_end, pages_bytes;

  std::uint64_t stream_begin() const { return header_bytes + ring_words * sizeof(Word); }
  bool is_thinned() const { return pages_bytes != 0; }
  bool has_pages() const { return keep != 0 || is_thinned(); }
};
static_assert(sizeof(Header) == 32112 && sizeof(Header) <= header_bytes);

}  // namespace mpiwhy::formats::journal
