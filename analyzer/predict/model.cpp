#include "analyzer/predict/model.hpp"

#include <cmath>

#include "analyzer/model/transport.hpp"
#include "analyzer/wording/phrases.hpp"

namespace mpiwhy::predict {
namespace {

// A full TCP segment's payload over its Ethernet frame.
constexpr double tcp_payload_share = 1448.0 / 1514;
// Of a change, by which the fitted links may be off; and of the wall time, by which two runs differ.
constexpr double usual_error = 0.1, usual_spread = 0.02;
constexpr Link usual_network{20e-6, 1.25e9};
constexpr Link usual_shared_memory{0.5e-6, 5e9};

double measured_makespan(const Run& run) { return seconds(run.most(&RankFigures::finalize_enter)); }

std::map<std::uint32_t, double> slow_links_in(const Fabric& fabric) {
  std::map<std::uint32_t, double> rates;
  for (std::uint32_t host = 0; host < fabric.hosts.size(); ++host) {
    if (const HostLink& link = fabric.hosts[host]; link.is_slow && link.shown) rates[host] = *link.shown;
  }
  return rates;
}

}  // namespace

Model::Model(const Study& study, const Run& run, const std::optional<Reference>& reference)
    : run_(run),
      over_tcp_(run.job->hosts.size() > 1 ? uses_tcp_between_hosts(run) == true
                                          : reference && reference->over_tcp),
      payload_share_(over_tcp_ ? tcp_payload_share : 1),
      graph_(study.graph()),
      machine_{link_from(run.links.network, reference, true), link_from(run.links.local, reference, false),
               placement_of(run), slow_links_in(run.fabric), run.fabric.shared},
      same_placement_(graph_, machine_.placement, machine_.placement, over_tcp_),
      efforts_(same_placement_.efforts_on(machine_)),
      simulated_as_traced_(same_placement_.run(machine_, efforts_)) {
  if (run.job->hosts.size() > 1 && !run.links.network.latency &&
      !(reference && reference->links.network.latency))
    lower_assumed_latency();
}

// It cannot be so high that the run would have taken longer than it did.
void Model::lower_assumed_latency() {
  constexpr double lowest_latency = 1e-6, tolerated_excess = 1.005;
  const double measured = measured_makespan(run_), assumed = machine_.network.latency,
               with_assumed = simulated_as_traced_;
  if (with_assumed <= tolerated_excess * measured) return;
  const auto simulate_with = [&](double latency) {
    machine_.network.latency = latency;
    efforts_ = same_placement_.efforts_on(machine_);
    return simulated_as_traced_ = same_placement_.run(machine_, efforts_);
  };
  const double with_lowest = simulate_with(lowest_latency);
  if (with_lowest < measured)
    simulate_with(
        std::lerp(lowest_latency, assumed, (measured - with_lowest) / (with_assumed - with_lowest)));
  std::ranges::find_if(assumptions_, [](const Assumption& one) { return one.of_network && one.of_latency; })
      ->text =
      fmt::format("The trace does not show the latency between hosts; {} fits its wall time (see --like).",
                  words::seconds(machine_.network.latency));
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

// What collectives take beyond their bytes' time may be more bytes, which a new link speeds up, or latencies,
// which it does not. This lies halfway.
double Model::payload_rate_on(double rate) const {
  const std::optional<double> nominal = run_.fabric.nominal;
  if (!run_.links.network.is_least || !nominal || std::isinf(rate)) return rate * payload_share_;
  const double beyond = std::max(1 / machine_.network.bandwidth - 1 / *nominal, 0.0);
  return 1 / (1 / rate + beyond * (1 + *nominal / rate) / 2);
}

Machine Model::machine_after(const Change& change) const {
  Machine changed = machine_;
  if (change.latency) changed.network.latency = *change.latency;
  if (change.bandwidth) {
    changed.network.bandwidth = payload_rate_on(*change.bandwidth);
    changed.slow_links.clear();
    if (std::isinf(*change.bandwidth)) changed.shared.reset();
  }
  if (change.placement) {
    changed.placement = *change.placement;
    const std::size_t hosts = std::ranges::max(changed.placement) + 1;
    std::erase_if(changed.slow_links, [&](const auto& slow) { return slow.first >= hosts; });
    if (hosts != run_.job->hosts.size()) changed.shared.reset();
  }
  return changed;
}

double Model::wall_on(const Machine& changed, bool has_new_rate) const {
  const double measured = measured_makespan(run_);
  double before = simulated_as_traced_, after = 0;
  if (changed.placement != machine_.placement) {
    const Simulation simulation(graph_, machine_.placement, changed.placement, over_tcp_);
    before = simulation.run(machine_, efforts_);
    after = simulation.run(changed, efforts_);
  } else {
    // A transfer hidden behind computing shows too low a rate, and that error ends with the old rate.
    if (has_new_rate && before - measured > least_finding_share * seconds(run_.wall)) before = measured;
    after = same_placement_.run(changed, efforts_);
  }
  // What the model leaves out of TCP's time is lost on a full link, so it goes as the rest goes.
  const double network = run_.causes.or_zero(Cause::network);
  const double left_out = std::clamp(measured - before, 0.0, network / 2);
  const double scale = over_tcp_ && left_out > 0 && after < before ? network / (network - left_out) : 1;
  return std::max(seconds(run_.wall) - scale * (before - after), least_wall());
}

// However badly the model fits, the run cannot beat its replay without any transfer.
double Model::least_wall() const {
  double least = 0;
  for (const Cause cause : {Cause::startup, Cause::shutdown, Cause::hang, Cause::untraced,
                            Cause::serialization, Cause::imbalance, Cause::compute})
    least += run_.causes.or_zero(cause);
  return least;
}

// Only the hosts' word for their links' speed tells a full link from a full switch, if all slow down alike.
bool Model::may_not_be_the_links(const Change& change) const {
  const Fabric& fabric = run_.fabric;
  const bool is_faster = change.bandwidth && !std::isinf(*change.bandwidth) && run_.links.network.bandwidth &&
                         *change.bandwidth * payload_share_ > machine_.network.bandwidth;
  if (!is_faster || fabric.shared || !machine_.slow_links.empty()) return false;
  return fabric.nominal ? fabric.is_far_below_nominal(run_.links.network) : run_.job->hosts.size() > 2;
}

Change Model::likely_effect_of(const Change& change) const {
  Change likely = change;
  if (may_not_be_the_links(change) && run_.fabric.nominal) likely.bandwidth.reset();
  return likely;
}

double Model::predict(const Change& change) const {
  const Change likely = likely_effect_of(change);
  return wall_on(machine_after(likely), likely.bandwidth.has_value());
}

std::optional<double> Model::achieved_rate(const Change& change) const {
  if (std::ranges::max(change.placement ? *change.placement : machine_.placement) == 0) return std::nullopt;
  const std::optional<double> nominal = likely_effect_of(change).bandwidth;
  if (!nominal) return run_.links.network.bandwidth;
  return std::isinf(*nominal) ? std::nullopt : std::optional(payload_rate_on(*nominal));
}

Estimate Model::estimate(const Change& change) const {
  const double wall = seconds(run_.wall), likely = predict(change);
  std::vector<double> values{likely};
  if (may_not_be_the_links(change)) {
    values.push_back(wall_on(machine_after(change), true));
    values.push_back(predict({.latency = change.latency, .placement = change.placement}));
  }
  // What the model misses may change with the network too, and so may the latency's error.
  const double network = run_.causes.or_zero(Cause::network), moved = std::abs(likely - wall);
  const LinkFit& fit = run_.links.network;
  const double by_latency =
      !change.latency ? 0 : std::abs(likely - predict({change.bandwidth, {}, change.placement}));
  const double in_latency = by_latency * (fit.latency ? std::min(fit.latency_error / *fit.latency, 1.0) : 1);
  const double of_model = (fit.is_least ? 3 : 1) * usual_error + (network > 0 ? misfit() / network : 0);
  const double error = std::min(moved * of_model + in_latency, moved) + usual_spread * wall;
  const auto [low, high] = std::ranges::minmax(values);
  return {likely, std::min(likely, std::max(low - error, least_wall() - usual_spread * wall)), high + error,
          may_not_be_the_links(change) && high - low > least_finding_share * wall, achieved_rate(change)};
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
