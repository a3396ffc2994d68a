#include "analyzer/advice/transport_savings.hpp"

#include "analyzer/advice/placement.hpp"
#include "analyzer/model/transport.hpp"

namespace mpiwhy::advice {
namespace {

// Modest figures for today's hosts. They are in no saving: they can only withhold a promise.
constexpr double slow_memory_latency = 1e-6, slow_memory_rate = 3e9, slow_rdma_latency = 2e-6;
// A promise is meant to hold to a fifth, also where those figures are off twofold.
constexpr double most_unseen = 0.1;

double steps_per_rank(const Run& run, const Volume& volume) {
  const auto ranks = static_cast<double>(run.job->ranks.size());
  return static_cast<double>(volume.messages) / ranks +
         static_cast<double>(volume.collectives) * std::log2(ranks);
}

// The new transport is known to cost `shown`, and may cost `unseen` more.
Saving saving_of(double seconds, double shown, double unseen) {
  const double saved = seconds - shown;
  return unseen <= most_unseen * saved ? Saving::of(saved) : Saving::up_to(saved);
}

}  // namespace

Volume volume_within_hosts(const Run& run) {
  const SizeClass messages = totals_of(run.traffic.local);
  return {messages.count, run.traffic.collectives - run.traffic.network_collectives,
          messages.bytes + run.traffic.local_collective_bytes};
}

Volume volume_between_hosts(const Run& run) {
  return {totals_of(run.traffic.network).count, run.traffic.network_collectives, network_bytes_of(run)};
}

Saving saved_by_shared_memory(const Run& run, double seconds, const Volume& volume, const LinkFit& memory) {
  const double steps = steps_per_rank(run, volume);
  const double bytes = static_cast<double>(volume.bytes) / static_cast<double>(run.job->ranks.size());
  double shown = 0, unseen = 0;
  (memory.latency ? shown : unseen) += steps * (memory.latency ? memory.least_latency : slow_memory_latency);
  (memory.bandwidth ? shown : unseen) += bytes / memory.bandwidth.value_or(slow_memory_rate);
  return saving_of(seconds, shown, unseen);
}

Saving saved_by_rdma(const Run& run, double seconds, double port_rate) {
  return saving_of(seconds, static_cast<double>(busiest_link_bytes(run, placement_of(run))) / port_rate,
                   steps_per_rank(run, volume_between_hosts(run)) * slow_rdma_latency);
}

}  // namespace mpiwhy::advice
