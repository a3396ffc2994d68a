#include "analyzer/predict/model.hpp"

#include <cmath>

#include "analyzer/findings/phrases.hpp"

namespace mpiwhy::predict {
namespace {

// A full TCP segment's payload over its Ethernet frame.
constexpr double tcp_payload_share = 1448.0 / 1514;
constexpr Link usual_network{20e-6, 1.25e9};
constexpr Link usual_shared_memory{0.5e-6, 5e9};

double measured_makespan(const Run& run) {
  return seconds(std::ranges::max(run.ranks, {}, &RankFigures::finalize_enter).finalize_enter);
}

// The bandwidth, within a factor of four of the fitted one, at which the simulation takes the measured time.
Simulated match_makespan(const Simulation& simulation, Machine& machine, double measured) {
  double low = machine.network.bandwidth / 4;
  double high = machine.network.bandwidth * 4;
  Simulated simulated;
  for (int step = 0; step < 11; ++step) {
    machine.network.bandwidth = std::sqrt(low * high);
    simulated = simulation.run(machine);
    (simulated.makespan > measured ? low : high) = machine.network.bandwidth;
  }
  return simulated;
}

}  // namespace

Model::Model(const Study& study, const Run& run, const std::optional<Reference>& reference)
    : run_(run),
      over_tcp_(run.definitions->hosts.size() > 1 ? used_tcp(run) : reference && reference->over_tcp),
      payload_share_(over_tcp_ ? tcp_payload_share : 1),
      schedule_(study, over_tcp_),
      machine_{link_from(run.links.network, reference, true), link_from(run.links.local, reference, false),
               placement_of(run)},
      same_placement_(schedule_, machine_.placement, machine_.placement) {
  calibrate();
  simulated_as_traced_ = same_placement_.run(machine_).makespan;
}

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

// Where the link's rate decided the run's time, that time measures the rate better than single messages do.
void Model::calibrate() {
  const double on_network = run_.causes[Cause::network].value_or(0);
  const double on_wire =
      static_cast<double>(busiest_link_bytes(run_, machine_.placement)) / machine_.network.bandwidth;
  if (!run_.links.network.bandwidth || on_network < 0.05 * seconds(run_.wall) || 4 * on_wire < on_network)
    return;
  // Behind large messages, small ones measure the queue.
  machine_.network.latency = std::min(machine_.network.latency, 2 * run_.links.network.least_latency);
  const double measured = measured_makespan(run_);
  const Machine fitted = machine_;
  const double plain_misfit = match_makespan(same_placement_, machine_, measured).misfit;
  // A burst must explain the calls clearly better; with one message size it cannot be told from a faster
  // link.
  double least_misfit = 0.7 * plain_misfit;
  for (const double burst : {4096, 8192, 16384, 32768, 65536}) {
    Machine shaped = fitted;
    shaped.network.burst = burst;
    const double misfit = match_makespan(same_placement_, shaped, measured).misfit;
    if (misfit >= least_misfit) continue;
    least_misfit = misfit;
    machine_ = shaped;
  }
}

double Model::predict(const Change& change) const {
  Machine changed = machine_;
  if (change.bandwidth) changed.network.bandwidth = *change.bandwidth * payload_share_;
  if (change.latency) changed.network.latency = *change.latency;
  double saving = 0;
  if (change.placement) {
    changed.placement = *change.placement;
    const Simulation simulation(schedule_, machine_.placement, changed.placement);
    saving = simulation.run(machine_).makespan - simulation.run(changed).makespan;
  } else {
    saving = simulated_as_traced_ - same_placement_.run(changed).makespan;
  }
  // However badly the model fits, the run cannot beat its replay without any transfer.
  double least = 0;
  for (const Cause cause :
       {Cause::startup, Cause::shutdown, Cause::serialization, Cause::imbalance, Cause::compute}) {
    least += run_.causes[cause].value_or(0);
  }
  return std::max(seconds(run_.wall) - saving, least);
}

double Model::misfit() const { return std::abs(simulated_as_traced_ - measured_makespan(run_)); }

std::vector<std::string> Model::assumptions(const Change& change) const {
  const bool traced_on_network = run_.definitions->hosts.size() > 1;
  const bool network_after = change.placement ? std::ranges::max(*change.placement) > 0 : traced_on_network;
  std::vector<std::string> texts;
  for (const Assumption& assumption : assumptions_) {
    const bool given = (assumption.of_latency ? change.latency : change.bandwidth).has_value();
    if (assumption.of_network ? traced_on_network || (network_after && !given)
                              : change.placement.has_value()) {
      texts.push_back(assumption.text);
    }
  }
  if (over_tcp_) texts.emplace_back("The data goes over TCP, so 96% of a link's rate is payload.");
  if (machine_.network.burst > 0) {
    texts.push_back(
        fmt::format("The link is shaped: after a rest, about {} pass at once. A new rate keeps that.",
                    words::bytes(machine_.network.burst)));
  }
  return texts;
}

}  // namespace mpiwhy::predict
