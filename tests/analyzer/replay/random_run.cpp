#include "tests/analyzer/replay/random_run.hpp"

#include <random>

#include "tests/analyzer/fixture/fixture.hpp"

namespace mpiwhy::test {
namespace {

class RandomRun {
 public:
  RandomRun(std::uint32_t ranks, std::uint32_t seed) : random_(seed), calls_(ranks), now_(ranks) {
    for (Rank rank = 0; rank < ranks; ++rank) add(rank, "MPI_Init", 1ms);
  }

  void add_message() {
    const Rank from = pick(now_.size());
    const Rank to = pick(now_.size());
    const Send send{to, std::uint64_t{1} << pick(22), pick(2)};
    Receive receive{from, send.bytes, send.tag};
    if (pick(2) == 0) {
      if (pick(4) == 0) add(to, "MPI_Test");
      const Time sent = add(from, "MPI_Send", {}, {send});
      add(to, "MPI_Recv", sent, {receive});
      return;
    }
    receive.request = 1;
    const Time posted = add(to, "MPI_Irecv", {}, {ReceivePosted{1}});
    const Time sent = add(from, "MPI_Isend", {}, {Send{to, send.bytes, send.tag, synthetic::world, 2}});
    add(from, "MPI_Wait", posted, {SendDone{2}});
    add(to, "MPI_Wait", sent, {receive});
  }

  void add_collective() {
    const std::array<std::pair<const char*, OTF2_CollectiveOp>, 5> kinds = {
        {{"MPI_Allreduce", OTF2_COLLECTIVE_OP_ALLREDUCE},
         {"MPI_Bcast", OTF2_COLLECTIVE_OP_BCAST},
         {"MPI_Reduce", OTF2_COLLECTIVE_OP_REDUCE},
         {"MPI_Scan", OTF2_COLLECTIVE_OP_SCAN},
         {"MPI_Comm_dup", OTF2_COLLECTIVE_OP_CREATE_HANDLE}}};
    const auto [function, operation] = kinds[pick(kinds.size())];
    const Collective record{operation, 64, 64, pick(now_.size())};
    const Time all_there = pick(3) == 0 ? Time{} : std::ranges::max(now_) + 300us;
    for (Rank rank = 0; rank < now_.size(); ++rank) add(rank, function, all_there, {record});
  }

  void write(const std::string& folder) {
    std::vector<std::uint32_t> hosts(now_.size());
    for (Rank rank = 0; rank < hosts.size(); ++rank) hosts[rank] = rank % 2;
    Trace trace(folder, hosts);
    for (Rank rank = 0; rank < hosts.size(); ++rank) {
      add(rank, "MPI_Finalize");
      auto& thread = trace.thread(rank);
      std::array<Time, 3> spent{};  // running, queued, asleep
      Time last{};
      for (const Planned& call : calls_[rank]) {
        for (const Time time : {call.enter, call.leave})
          spent[pick(2) == 0 ? 0 : pick(3)] += time - std::exchange(last, time);
        thread.sample_at_next_leave(sample_of(spent[0], spent[1], spent[2].count()))
            .call(call.function, call.enter, call.leave, call.records);
      }
    }
    trace.finish();
  }

  std::uint32_t pick(std::size_t choices) { return random_() % choices; }

 private:
  struct Planned {
    const char* function;
    Time enter, leave;
    std::vector<synthetic::Record> records;
  };

  // Returns the call's enter.
  Time add(Rank rank, const char* function, Time not_before = {},
           std::vector<synthetic::Record> records = {}) {
    const Time enter = now_[rank] + 100us * pick(4);
    now_[rank] = std::max(enter, not_before) + 100us * pick(3);
    calls_[rank].push_back({function, enter, now_[rank], std::move(records)});
    return enter;
  }

  std::mt19937 random_;
  std::vector<std::vector<Planned>> calls_;
  std::vector<Time> now_;
};

}  // namespace

void write_random_run(const std::string& folder, std::uint32_t ranks, std::uint32_t steps,
                      std::uint32_t seed) {
  RandomRun run(ranks, seed);
  for (std::uint32_t step = 0; step < steps; ++step) {
    if (run.pick(4) == 0) {
      run.add_collective();
    } else {
      run.add_message();
    }
  }
  run.write(folder);
}

}  // namespace mpiwhy::test
