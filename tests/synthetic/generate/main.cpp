// Writes large traces for the benchmark and the tests, and prints the number of events.

#include <fmt/format.h>

#include <algorithm>

#include "tests/synthetic/trace.hpp"

namespace mpiwhy::synthetic {
namespace {

using namespace std::chrono_literals;
namespace property = formats::archive::property;

constexpr Time init_end = 200ms;

std::uint64_t write_ping_pong(const std::string& folder, std::int64_t rounds) {
  constexpr Time round = 1us;
  Trace trace(folder, {0, 0});
  for (const Rank rank : {0, 1}) {
    const std::vector<Record> send = {Send{1 - rank, 8}, CalledFrom{"main", "ping_pong.c", 20 + 10 * rank}};
    const std::vector<Record> receive = {Receive{1 - rank, 8},
                                         CalledFrom{"main", "ping_pong.c", 21 + 10 * rank}};
    ThreadWriter& thread = trace.thread(rank).init(0s, init_end);
    for (Time now = init_end; now < init_end + rounds * round; now += round) {
      if (rank == 0)
        thread.call("MPI_Send", now + 20ns, now + 150ns, send)
            .call("MPI_Recv", now + 200ns, now + 990ns, receive);
      if (rank == 1)
        thread.call("MPI_Recv", now, now + 480ns, receive).call("MPI_Send", now + 530ns, now + 660ns, send);
    }
    thread.finalize(init_end + rounds * round, init_end + rounds * round + 1ms);
  }
  return trace.finish();
}

// In each step a rank computes, exchanges messages with four neighbours, and joins an allreduce. The ranks of
// the middle host compute half as long again.
class Halo {
 public:
  Halo(Rank ranks, Rank per_host, std::uint32_t steps, std::uint64_t bytes)
      : ranks_(ranks), per_host_(per_host), bytes_(bytes) {
    step_starts_.push_back(init_end);
    for (std::uint32_t step = 0; step < steps; ++step) {
      Time last{};
      for (Rank rank = 0; rank < ranks; ++rank) last = std::max(last, exchange_end(rank, step));
      step_starts_.push_back(last + 30us);
    }
  }

  std::uint64_t write(const std::string& folder, const std::string& domain) const {
    std::vector<std::uint32_t> hosts(ranks_);
    for (Rank rank = 0; rank < ranks_; ++rank) hosts[rank] = rank / per_host_;
    Trace trace(folder, hosts);
    for (std::uint32_t host = 0; host <= hosts.back(); ++host)
      trace.name_host(host, fmt::format("node{}{}", host, domain));
    trace.set_property(property::program, "halo");
    trace.set_property(property::host_cpus, std::to_string(per_host_));
    for (Rank rank = 0; rank < ranks_; ++rank) {
      trace.set_property(rank, property::cpus, std::to_string(rank % per_host_));
      ThreadWriter& thread =
          trace.thread(rank).sample_at_next_leave(sample(rank, init_end)).init(0s, init_end);
      for (std::uint32_t step = 0; step + 1 < step_starts_.size(); ++step) write_step(thread, rank, step);
      thread.sample(step_starts_.back(), sample(rank, step_starts_.back()))
          .finalize(step_starts_.back(), step_starts_.back() + 1ms);
    }
    return trace.finish();
  }

 private:
  static constexpr std::uint32_t sides = 4;
  static constexpr Time posting = 1us;

  // Side s of a rank faces side s ^ 1 of its neighbour.
  Rank neighbour(Rank rank, std::uint32_t side) const {
    const Rank distance = (side < 2 ? 1 : per_host_) % ranks_;
    return (rank + (side % 2 == 0 ? distance : ranks_ - distance)) % ranks_;
  }

  Time compute_end(Rank rank, std::uint32_t step) const {
    const bool is_slow = ranks_ > per_host_ && rank / per_host_ == ranks_ / per_host_ / 2;
    const Time jitter((rank * 7919ULL + step * 104729ULL) * 2654435761ULL % 2'000'000);
    return step_starts_[step] + (is_slow ? 150ms : 100ms) + jitter;
  }

  Time exchange_end(Rank rank, std::uint32_t step) const {
    Time end = compute_end(rank, step) + (2 * sides + 1) * posting;
    for (std::uint32_t side = 0; side < sides; ++side) {
      const Rank peer = neighbour(rank, side);
      const Time flight = peer / per_host_ == rank / per_host_ ? 1us + Time(bytes_ / 10)
                                                               : 3us + Time(bytes_ * per_host_ / 12);
      end = std::max(
          end, std::max(compute_end(peer, step), compute_end(rank, step)) + 2 * sides * posting + flight);
    }
    return end;
  }

  // The thread never leaves its CPU.
  Sample sample(Rank rank, Time time) const {
    const auto busy = static_cast<std::uint64_t>(time.count());
    return {busy, 0, 1, 0, busy, 0, rank % per_host_};
  }

  void write_step(ThreadWriter& thread, Rank rank, std::uint32_t step) const {
    Time now = compute_end(rank, step);
    thread.sample(now, sample(rank, now));
    std::vector<Record> completions = {CalledFrom{"exchange", "halo.c", 44}};
    for (std::uint32_t side = 0; side < sides; ++side, now += posting) {
      thread.call("MPI_Irecv", now, now + posting / 2,
                  {ReceivePosted{side}, CalledFrom{"exchange", "halo.c", 40}});
      completions.emplace_back(Receive{neighbour(rank, side), bytes_, side ^ 1U, world, side});
    }
    for (std::uint32_t side = 0; side < sides; ++side, now += posting) {
      thread.call("MPI_Isend", now, now + posting / 2,
                  {Send{neighbour(rank, side), bytes_, side, world, sides + side},
                   CalledFrom{"exchange", "halo.c", 42}});
      completions.emplace_back(SendDone{sides + side});
    }
    thread.call("MPI_Waitall", now, exchange_end(rank, step), completions);
    thread.call("MPI_Allreduce", exchange_end(rank, step), step_starts_[step + 1],
                {Collective{OTF2_COLLECTIVE_OP_ALLREDUCE, 8ULL * ranks_, 8ULL * ranks_},
                 CalledFrom{"residual", "solve.c", 87}});
  }

  Rank ranks_;
  Rank per_host_;
  std::uint64_t bytes_;
  std::vector<Time> step_starts_;
};

}  // namespace
}  // namespace mpiwhy::synthetic

int main(int argc, char** argv) try {
  using namespace mpiwhy::synthetic;
  const std::vector<std::string> words(argv + 1, argv + argc);
  const auto number = [&](std::size_t i) { return std::stoull(words[i]); };
  if (words.size() == 3 && words[1] == "ping-pong") {
    fmt::print("{}\n", write_ping_pong(words[0], number(2)));
  } else if ((words.size() == 6 || words.size() == 7) && words[1] == "halo") {
    fmt::print(
        "{}\n",
        Halo(number(2), number(3), number(4), number(5)).write(words[0], words.size() == 7 ? words[6] : ""));
  } else {
    throw std::invalid_argument(
        "usage: generate_trace FOLDER ping-pong ROUNDS | FOLDER halo RANKS RANKS_PER_HOST STEPS BYTES "
        "[DOMAIN]");
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
