#pragma once

// Traces with samples of the code.

#include "tests/analyzer/traces/fixture.hpp"

namespace mpiwhy::test {

namespace field = formats::archive;
using synthetic::CalledFrom;
using synthetic::Doing;
using synthetic::Stack;
using testing::Not;

inline CalledFrom in(const std::string& function, const std::string& library = "/bin/app") {
  return {.caller = function, .library = library};
}
inline CalledFrom in_libc(const std::string& function) { return in(function, "/lib/libc.so.6"); }
inline CalledFrom in_kernel(const std::string& system_call, const std::string& file) {
  return {system_call, file, 0, std::string(field::kernel_library)};
}
inline Stack in_region(const std::string& function) {
  return {in(function), in("GOMP_parallel", "/lib/libgomp.so.1")};
}
inline Stack spinning() { return {in("gomp_barrier_wait", "/lib/libgomp.so.1")}; }

inline auto function(const std::string& name, double seconds) {
  return testing::AllOf(testing::Field(&CodeShare::name, name),
                        testing::Field(&CodeShare::seconds, testing::DoubleNear(seconds, 1e-6)));
}

struct Stretch {
  Time length;
  Stack stack;
  Doing doing = Doing::running;
  std::uint64_t thread = 0;
};

// What a rank does before the job's one barrier.
struct RankPlan {
  std::vector<Stretch> stretches;
  std::map<field::SampleField, std::uint64_t> counts;  // added to what the stretches make

  Time time_in(const std::function<bool(const Stretch&)>& test) const {
    Time sum{};
    for (const Stretch& stretch : stretches) sum += test(stretch) ? stretch.length : Time{};
    return sum;
  }
  Time length() const {
    return time_in([](const Stretch& one) { return one.thread == 0; });
  }

  synthetic::Sample totals() const {
    const Time asleep = time_in([](const Stretch& one) {
      return one.doing == Doing::asleep || one.doing == Doing::asleep_on_file ||
             one.doing == Doing::awaiting_child;
    });
    synthetic::Sample sample = sample_of(length() - asleep, 0s, asleep > 0s ? 1 : 0, 0,
                                         time_in([](const Stretch& one) { return one.thread != 0; }));
    sample.values[field::system_ns] =
        time_in([](const Stretch& one) {
          return one.doing == Doing::system_call || one.doing == Doing::in_kernel;
        }).count();
    for (const auto& [name, count] : counts) sample.values[name] += count;
    return sample;
  }
};

using Properties = std::map<std::string_view, std::string>;

class Code : public TraceTest {
 protected:
  // On one host with a core for each rank, unless the properties say otherwise.
  mpiwhy::Run run_with(const std::vector<RankPlan>& ranks, const Properties& properties = {},
                       const std::vector<std::string>& cpus = {}) {
    Trace trace = new_trace(std::vector<std::uint32_t>(ranks.size()));
    trace.set_property(formats::archive::property::screened, "1");
    trace.set_property(property::sampling, "perf");
    trace.set_property(property::program, "/bin/app");
    trace.set_property(property::host_cpus, "8");
    trace.set_property(property::host_cores, "4");
    for (const auto& [name, value] : properties) trace.set_property(name, value);
    const Time last = std::ranges::max(ranks, {}, &RankPlan::length).length();
    for (Rank rank = 0; rank < ranks.size(); ++rank) {
      trace.set_property(rank, property::cpus, cpus.empty() ? std::to_string(rank) : cpus[rank]);
      const Time length = ranks[rank].length();
      auto& thread = trace.thread(rank).sample_at_next_leave(sample_of(0s)).init(0s, 0s);
      for (const auto& [weight, stack, doing, number] : ranks[rank].stretches)
        thread.code(length / 2, weight, stack, doing, number);
      thread.sample(length, ranks[rank].totals())
          .call("MPI_Barrier", length, last, {Collective{}})
          .finalize(last, last);
    }
    return run_of(trace);
  }
  std::vector<Finding> findings_with(const std::vector<RankPlan>& ranks, const Properties& properties = {},
                                     const std::vector<std::string>& cpus = {}) {
    return make_report(run_with(ranks, properties, cpus)).findings;
  }
};

}  // namespace mpiwhy::test
