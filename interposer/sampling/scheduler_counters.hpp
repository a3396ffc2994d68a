#pragma once

#include "formats/journal/items.hpp"
#include "interposer/host/system.hpp"
#include "interposer/storage/writer_thread.hpp"

namespace mpiwhy::interposer {

// The scheduler's view of the thread that opened it.
class SchedulerCounters {
 public:
  // Takes two of the application's descriptors, if it has enough to spare.
  void open();
  // When the thread ends. The counts of the next one to open it go on from here, as after a sleep.
  void close();
  // False if it is not open, or this kernel keeps no scheduler statistics. `delay` is the thread's so far.
  bool read(const Delay& delay, formats::journal::Sample& sample);

  // Leaves all input and output since the last sample out of later ones, as being the recorder's own.
  void disown_io() { disown_next_ = true; }

 private:
  using IoCounts = std::array<std::uint64_t, 4>;  // bytes read and written, then the calls that did so

  void read_io(formats::journal::Sample& sample);
  void note_own_read(std::size_t bytes);

  OwnedFile schedstat_;
  OwnedFile io_;
  IoCounts own_io_{}, programs_io_{};
  formats::archive::SampleValues of_earlier_threads_{};
  bool disown_next_ = false;
};

}  // namespace mpiwhy::interposer
