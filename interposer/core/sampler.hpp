#pragma once

#include "formats/journal/items.hpp"
#include "interposer/core/system.hpp"

namespace mpiwhy::interposer {

// The scheduler's view of the thread that opened it.
class Sampler {
 public:
  void open();
  // False if this kernel keeps no scheduler statistics. `own_bytes` is what the recorder wrote on this
  // thread.
  bool read(std::uint64_t own_bytes, formats::journal::Sample& sample);

  // Leaves all input and output since the last sample out of later ones, as being the recorder's own.
  void disown_io() { disown_next_ = true; }

 private:
  std::uint64_t read_io_bytes(std::uint64_t own_bytes);

  OwnedFile schedstat_;
  OwnedFile io_;
  std::uint64_t bytes_read_ = 0;
  std::uint64_t io_bytes_ = 0;
  bool disown_next_ = false;
};

}  // namespace mpiwhy::interposer
