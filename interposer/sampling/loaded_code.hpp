#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <optional>

#include "formats/journal/flat_table.hpp"
#include "interposer/contract/dynamic_section.hpp"
#include "interposer/sampling/call_frames.hpp"

namespace mpiwhy::interposer {

class Ring;

// A program or a library. It is never destroyed, but its memory is gone once it has been unloaded.
struct LoadedObject {
  std::string path;
  std::uint64_t inode;
  Address bias;
  DynamicSection symbols;
  std::string soname;  // or else the file's name
  bool ends_call_paths;
};

struct CallingCode {
  const LoadedObject* object = nullptr;
  FrameRule rule;
};

// What is known of the addresses that calls return to. One thread at a time has it, undisturbed.
class LoadedCode {
 public:
  // The writer thread reads where code is mapped, so that we take none of the application's descriptors.
  // Without a ring, code that is new stays unknown.
  explicit LoadedCode(Ring* ring);

  // The address must be on a live stack, which keeps its code loaded. Without an object if it is not known.
  CallingCode before(Address return_address);

  // After a library was unloaded, as another may take its place.
  static void forget() { ++unloads_; }
  static std::uint32_t unloads() { return unloads_; }

 private:
  struct Known {
    std::mutex mutex;
    std::uint32_t unloads = 0;
    CodeMappings mappings;
    std::deque<LoadedObject> objects;
    formats::journal::FlatTable<CallingCode> by_address;
  };

  static Known& known();
  std::optional<CallingCode> learn(Address instruction);
  void read_mappings();

  static inline std::atomic<std::uint32_t> unloads_ = 0;
  Known& known_ = known();
  std::scoped_lock<std::mutex> lock_{known_.mutex};
  Ring* ring_;
};

}  // namespace mpiwhy::interposer
