#include "analyzer/predict/model.hpp"

#include <cmath>

#include "analyzer/findings/phrases.hpp"

namespace mpiwhy::predict {
namespace {

// A full TCP segment's payload over its Ethernet frame.
constexpr double tcp_payload_share = 1448.0 / 1514;
constexpr Link usual_network{20e-6, 1.25e9};
constexpr Link usual_shared_memory{0.5e-6, 5e9};

double measured_makespan(const Run& run) { return seconds(run.most(&RankFigures::finalize_enter)); }

}  // namespace

Model::Model(const Study& study, const Run& run, const std::optional<Reference>& reference)
    : run_(run),
      over_tcp_(run.job->hosts.size() > 1 ? run.job->uses_tcp_between_hosts()
                                          : reference && reference->over_tcp),
      payload_share_(over_tcp_ ? tcp_payload_share : 1),
      graph_(study.graph()),
      machine_{link_from(run.links.network, reference, true), link_from(run.links.local, reference, false),
               placement_of(run)},
      same_placement_(graph_, machine_.placement, machine_.placement, over_tcp_),
      simulated_as_traced_(same_placement_.run(machine_)) {}

Link Model::link_from(const LinkFit& own, const std::optional<Reference>& reference, bool network) {
  const LinkFit other = !reference ? LinkFit() : network ? reference->links.network : reference->links.local;
  const Link& usual = network ? usual_network : usual_shared_memory;
  const Link link{own.latency.value_or(other.latency.value_or(usual.latency)),
                  own.bandwidth.value_or(other.bandwidth.value_or(usual.bandwidth))};
  const auto note = [&](bool of_latency, bool from_reference, const std::string& value) {
    assumptions_.push_back(
        {network, of_latency,
         fmt::format("The trace does not show the {} {}; {} {}.", of_latency ? "latency" : "bandwidth",
                     network ? "between hosts" : "within a host", value,
                     from_reference ? "is taken from " + reference->name : "is assumed (see --like)")});
  };
  if (!own.latency) note(true, other.latency.has_value(), words::seconds(link.latency));
  if (!own.bandwidth) note(false, other.bandwidth.has_value(), words::bit_rate(link.bandwidth));
  return link;
}

double Model::predict(const Change& change) const {
  Machine changed = machine_;
  if (change.bandwidth) changed.network.bandwidth = *change.bandwidth * payload_share_;
  if (change.latency) changed.network.latency = *change.latency;
  double saving = 0;
  if (change.placement) {
    changed.placement = *change.placement;
    const Simulation simulation(graph_, machine_.placement, changed.placement, over_tcp_);
    saving = simulation.run(machine_) - simulation.run(changed);
  } else {
    // A transfer hidden behind computing shows too low a rate, and that error ends with the old rate.
    const double measured = measured_makespan(run_);
    const bool understated = simulated_as_traced_ - measured > least_finding_share * seconds(run_.wall);
    const double before = change.bandwidth && understated ? measured : simulated_as_traced_;
    saving = before - same_placement_.run(changed);
  }
  // However badly the model fits, the run cannot beat its replay without any transfer.
  double least = 0;
  for (const Cause cause :
       {Cause::startup, Cause::shutdown, Cause::serialization, Cause::imbalance, Cause::compute}) {
    least += run_.causes.or_zero(cause);
  }
  return std::max(seconds(run_.wall) - saving, least);
}

double Model::misfit() const { return std::abs(simulated_as_traced_ - measured_makespan(run_)); }

std::vector<std::string> Model::assumptions(const Change& change) const {
  const bool traced_on_network = run_.job->hosts.size() > 1;
  const bool network_after = change.placement ? std::ranges::max(*change.placement) > 0 : traced_on_network;
  std::vector<std::string> texts;
  for (const Assumption& assumption : assumptions_) {
    const bool given = (assumption.of_latency ? change.latency : change.bandwidth).has_value();
    if (assumption.of_network ? traced_on_network || (network_after && !given)
                              : change.placement.has_value()) {
      texts.push_back(assumption.text);
    }
  }
  if (over_tcp_)
    texts.emplace_back(
        "The data goes over TCP, so it moves at 96% of the rate that a link is sold or --bandwidth is given "
        "with.");
  return texts;
}

}  // namespace mpiwhy::predict
