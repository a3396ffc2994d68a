#pragma once

#include <map>
#include <tuple>

#include "analyzer/views/export/calls.hpp"

namespace mpiwhy::exporting {

struct ArrowEnd {
  Rank rank = 0;
  std::uint32_t thread = 0;
  Time time{};
};

// Pairs the ends of messages as ranks arrive in rising order. It keeps only selected ends whose other rank is
// still to come.
class ArrowFinder {
 public:
  using Handler = std::function<void(const ArrowEnd& from, const ArrowEnd& to)>;

  ArrowFinder(const Selection& selection, Handler handler)
      : selection_(selection), handler_(std::move(handler)) {}

  void add(Rank rank, std::vector<MessageEnd>& ends);

 private:
  // Sender, receiver, communicator and tag. The nth send on a channel meets its nth receive.
  using Channel = std::tuple<Rank, Rank, std::uint32_t, std::uint32_t>;

  struct Numbered {
    Channel channel;
    std::uint64_t number = 0;
    bool is_send = false;
    ArrowEnd end;
  };

  const Selection& selection_;
  Handler handler_;
  std::map<Rank, std::vector<Numbered>> waiting_for_;
};

}  // namespace mpiwhy::exporting
