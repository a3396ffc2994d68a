#include "formats/convert/events/rank_events.hpp"

#include <map>

#include "formats/convert/events/profile.hpp"

namespace mpiwhy::formats::convert {
namespace {

template <std::size_t size>
std::string text_in(const std::array<char, size>& field, std::size_t offset = 0) {
  const std::string_view rest = std::string_view(field.data(), size).substr(std::min(offset, size));
  return std::string(rest.substr(0, rest.find('\0')));
}

const char* name_of(journal::Ending ending) {
  switch (ending) {
    case journal::Ending::finalized: return "finalized";
    case journal::Ending::unfinalized: return "unfinalized";
    case journal::Ending::aborted: return "aborted";
    default: return "killed";
  }
}

const char* name_of(journal::Stop stop) {
  switch (stop) {
    case journal::Stop::max_size: return "max_size";
    case journal::Stop::disk_space: return "disk_space";
    case journal::Stop::sandbox: return "sandbox";
    default: return "write_error";
  }
}

std::string as_nanoseconds(double ticks, const RankClock& clock) {
  return std::to_string(clock.nanoseconds_in(ticks));
}

// Returns the number of calls in them.
std::uint64_t add_totals(RankSummary& summary, std::span<const journal::Header* const> headers) {
  std::map<std::string, journal::Total> totals;
  std::uint64_t calls = 0;
  for (const journal::Header* header : headers) {
    for (const journal::Total& part : header->totals) {
      if (part.function[0] == '\0') break;
      journal::Total& total = totals[text_in(part.function)];
      total.calls += part.calls;
      total.ticks += part.ticks;
      total.bytes_sent += part.bytes_sent;
      total.bytes_received += part.bytes_received;
      calls += part.calls;
    }
  }
  for (const auto& [function, total] : totals) {
    summary.properties.emplace_back(
        std::string(archive::property::untraced_prefix) + function,
        text_of({total.calls, summary.clock.nanoseconds_in(static_cast<double>(total.ticks)),
                 total.bytes_sent, total.bytes_received}));
  }
  return calls;
}

}  // namespace

std::string text_of(const journal::SiteTotal& total) {
  return std::to_string(total.calls) + ' ' + std::to_string(total.ticks) + ' ' + std::to_string(total.sent) +
         ' ' + std::to_string(total.received);
}

RankSummary begin_summary(const journal::Header& header) {
  const journal::Process& process = header.process;
  RankSummary summary{
      .job = header.job, .rank = header.rank, .ranks = header.ranks, .host = text_in(process.host)};
  summary.ending = process.ending;
  summary.stop = process.stop;
  summary.unsampled = header.unsampled;
  summary.is_long = header.keep != 0;
  RankClock& clock =
      summary.clock = {process.clock_id, process.first_reading, process.last_reading.current()};
  const double age_ns =
      static_cast<double>(clock.first.monotonic_ns) - static_cast<double>(process.started_ns);
  const Ticks first = std::min(clock.first.ticks, journal::latest_time);
  clock.begin =
      first - std::min(first, static_cast<Ticks>(std::clamp(age_ns * clock.ticks_per_ns(), 0.0, 1e18)));
  return summary;
}

void add_properties(RankSummary& summary, const journal::Properties& recorded,
                    std::span<const journal::Header* const> headers, std::uint64_t calls,
                    const Profile* samples) {
  namespace property = archive::property;
  const journal::Process& process = headers.front()->process;
  journal::Properties& properties = summary.properties = recorded;
  for (const auto& [name, value] : recorded) {
    if (name == property::program) summary.program = value;
  }
  for (std::size_t offset = 0; !text_in(process.survey.current(), offset).empty();) {
    const std::string name = text_in(process.survey.current(), offset);
    properties.emplace_back(name, text_in(process.survey.current(), offset + name.size() + 1));
    offset += name.size() + properties.back().second.size() + 2;
  }
  properties.emplace_back(property::ending, name_of(summary.ending));

  if (summary.is_thinned) properties.emplace_back(property::thinned, "1");
  if (has(summary.unsampled, journal::Unsampled::other_threads))
    properties.emplace_back(property::unsampled_threads, "1");
  if (summary.is_long) {
    journal::SiteTotal all{};
    for (const SiteSum& site : summary.totals) all += site.total;
    properties.emplace_back(property::totals, text_of(all));
    calls = all.calls;
  }
  if (summary.stop != journal::Stop::none) {
    properties.emplace_back(property::stopped, name_of(summary.stop));
    const double rest =
        static_cast<double>(summary.clock.last.ticks) - static_cast<double>(summary.clock.end);
    properties.emplace_back(property::untraced_ns, as_nanoseconds(rest, summary.clock));
    calls += add_totals(summary, headers);
  }

  double words = 0;
  double cost = 0;
  std::int64_t storage_wait_ns = 0;
  for (const journal::Header* header : headers) {
    words += static_cast<double>(header->written);
    cost += static_cast<double>(header->slow_path_ticks);
    calls -= std::min(calls, header->untimed_calls);
    storage_wait_ns = std::max(storage_wait_ns, header->storage_wait_ns);
  }
  if (storage_wait_ns > 0)
    properties.emplace_back(property::storage_wait_ns, std::to_string(storage_wait_ns));
  // A call without details has two words. In the benchmark's loops, each further one costs a tenth as much
  // again.
  const double further_words = std::max(words - 2 * static_cast<double>(calls), 0.0);
  cost += (static_cast<double>(calls) + further_words / 10) * static_cast<double>(process.ticks_per_call);
  // That leaves out deep call paths, cold caches and a slow core, which the samples show.
  if (samples) {
    cost = std::max(cost, static_cast<double>(samples->recorder_ns()) * summary.clock.ticks_per_ns()) +
           static_cast<double>(samples->header().slow_path_ticks);
  }
  properties.emplace_back(property::recorder_ns, as_nanoseconds(cost, summary.clock));
  // The journals of releases up to 0.2.0, which screened nothing, keep the answers that those gave.
  if (std::ranges::any_of(recorded, [](const auto& entry) { return entry.first == property::screened; }))
    properties.emplace_back(property::recorder_call_ns,
                            as_nanoseconds(static_cast<double>(process.ticks_per_call), summary.clock));

  std::string unmodelled;
  for (const RankRegion& region : summary.regions) {
    if (region.role == journal::Role::unmodelled) unmodelled += (unmodelled.empty() ? "" : ",") + region.name;
  }
  if (!unmodelled.empty()) properties.emplace_back(property::unmodelled, unmodelled);
}

}  // namespace mpiwhy::formats::convert
