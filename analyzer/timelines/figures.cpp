#include "analyzer/timelines/figures.hpp"

namespace mpiwhy {

Waits& Waits::operator+=(const Waits& other) {
  late_sender += other.late_sender;
  late_receiver += other.late_receiver;
  collective += other.collective;
  return *this;
}

Transfers& Transfers::operator+=(const Transfers& other) {
  network += other.network;
  local += other.local;
  file += other.file;
  return *this;
}

SiteFigures& SiteFigures::operator+=(const SiteFigures& other) {
  calls += other.calls;
  sent += other.sent;
  received += other.received;
  time += other.time;
  waited += other.waited;
  waits += other.waits;
  transfers += other.transfers;
  asleep_before += other.asleep_before;
  return *this;
}

SiteFigures& SiteTable::look_up(Site site) {
  return sites_.try_emplace((std::uint64_t{site.place} << 16U) | site.function, SiteFigures{site})
      .first->second;
}

Quality& Quality::operator+=(const Quality& other) {
  unmatched_sends += other.unmatched_sends;
  unmatched_receives += other.unmatched_receives;
  incomplete_requests += other.incomplete_requests;
  early_arrivals += other.early_arrivals;
  unbalanced += other.unbalanced;
  stray += other.stray;
  backwards += other.backwards;
  return *this;
}

}  // namespace mpiwhy
