#pragma once

#include "formats/journal/items.hpp"
#include "interposer/core/scribe.hpp"
#include "interposer/core/system.hpp"

namespace mpiwhy::interposer {

// The scheduler's view of the thread that opened it.
class Sampler {
 public:
  Sampler() = default;
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;
  ~Sampler();

  // Takes two of the application's descriptors, if it has enough to spare.
  void open();
  // False if it is not open, or this kernel keeps no scheduler statistics. `delay` is the thread's so far.
  bool read(const Delay& delay, formats::journal::Sample& sample);

  // Leaves all input and output since the last sample out of later ones, as being the recorder's own.
  void disown_io() { disown_next_ = true; }

 private:
  std::uint64_t read_io_bytes();

  OwnedFile schedstat_;
  OwnedFile io_;
  std::uint64_t bytes_read_ = 0;
  std::uint64_t io_bytes_ = 0;
  bool disown_next_ = false;
};

}  // namespace mpiwhy::interposer
