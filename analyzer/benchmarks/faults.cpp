#include "analyzer/benchmarks/faults.hpp"

#include <algorithm>
#include <cmath>

#include "analyzer/model/words.hpp"
#include "formats/text/strings.hpp"

namespace mpiwhy::benchmarks {
namespace {

constexpr const char* rate_unit = "MB/s";

double rate_of(const Row& row) { return row.megabytes_per_second ? row.megabytes_per_second->value : 0; }

// pairs x size, as a 32-bit int holds it.
std::int32_t wrapped_product(std::uint32_t pairs, const Row& row) {
  return static_cast<std::int32_t>(pairs * row.bytes.value_or(0));
}

bool passes_32_bits(std::uint32_t pairs, const Row& row) {
  return static_cast<double>(pairs) * static_cast<double>(row.bytes.value_or(0)) >= 0x1p31;
}

// The rows show it where the product wraps to zero or less; otherwise only the version tells.
bool multiplies_in_32_bits(const Table& table, std::uint32_t pairs) {
  for (const Row& row : table.rows) {
    if (passes_32_bits(pairs, row) && wrapped_product(pairs, row) <= 0) return rate_of(row) <= 0;
  }
  const std::string& version = table.benchmark.version;
  return formats::text::to_number(version.substr(0, version.find('.'))).value_or(4) < 4;
}

std::string likely_reasons(const Table& table, std::size_t logged_hosts) {
  if (logged_hosts == 1) return "The log's own rank list shows why: all ranks were on one host.";
  std::string reasons =
      "The data did not cross one such link: either ranks that exchange messages shared a host, or the hosts "
      "have a second rail or a faster link.";
  if (const auto& idle = table.benchmark.idle_processes) {
    reasons +=
        fmt::format(" {} took no part, and launchers fill one host first.", words::counted(*idle, "rank"));
  }
  return reasons;
}

}  // namespace

std::vector<std::optional<Fault>> overflows(const Table& table, const Counting& counting) {
  std::vector<std::optional<Fault>> faults(table.rows.size());
  if (counting.name != "osu_mbw_mr") return faults;
  const auto pairs = table.benchmark.pairs;
  if (pairs && !multiplies_in_32_bits(table, *pairs)) return faults;
  bool overflowed = false;
  for (std::size_t i = 0; i < table.rows.size(); ++i) {
    const Row& row = table.rows[i];
    overflowed = pairs ? passes_32_bits(*pairs, row) : overflowed || rate_of(row) < 0;
    if (!overflowed || !row.megabytes_per_second) continue;
    Fault fault{FaultKind::overflow, row.line, row.bytes, rate_of(row), rate_unit};
    fault.explanation =
        "Before version 4.0, osu_mbw_mr multiplies the pairs by the message size in a 32-bit integer. From "
        "2^31 bytes the product wraps round, which spoils the rate, even where that stays positive, and the "
        "message rate too. ";
    if (!pairs) {
      fault.explanation += "To have it corrected, put the line '# [ pairs: N ]' back above the table.";
    } else if (const std::int32_t wrapped = wrapped_product(*pairs, row); wrapped == 0) {
      fault.explanation += "Here it wrapped to 0, so the true rate is lost. Run a later version.";
    } else if (rate_of(row) / wrapped >= 0) {
      const double product = static_cast<double>(*pairs) * static_cast<double>(row.bytes.value_or(0));
      fault.proper = std::round(rate_of(row) * product / wrapped * 100) / 100;
      fault.explanation += "The timing itself is sound, so the true rate follows from the printed one.";
    } else {
      continue;
    }
    faults[i] = fault;
  }
  return faults;
}

std::optional<Fault> inconsistency(const Row& row, const Counting& counting) {
  const auto fault = [&](double printed, const char* unit, std::optional<double> proper,
                         std::string explanation) {
    return Fault{FaultKind::inconsistent, row.line, row.bytes, printed, unit, proper, std::move(explanation)};
  };
  if (rate_of(row) < 0) return fault(rate_of(row), rate_unit, std::nullopt, "A rate cannot be negative.");
  if (row.time_us && row.time_us->value < 0)
    return fault(row.time_us->value, "us", std::nullopt, "A time cannot be negative.");
  if (row.min_time_us && row.max_time_us && row.min_time_us->low() > row.max_time_us->high())
    return fault(row.min_time_us->value, "us", std::nullopt, "The row's least time is above its greatest.");
  const auto implied = implied_rate(row, counting);
  if (!implied || rate_agrees(row, counting)) return std::nullopt;
  const std::string formula =
      row.messages_per_second ? "size x messages per second"
      : counting.messages_per_time == 1
          ? "size / time"
          : fmt::format("{:.3g} x size / time", counting.messages_per_time.value_or(1));
  return fault(rate_of(row), rate_unit, (implied->first + implied->second) / 2,
               fmt::format("In {} the rate is {}, and the row's own figures give another. The log was edited "
                           "or garbled, or the benchmark was changed; run it again.",
                           counting.name, formula));
}

std::optional<LinkLimit> link_limit(const Table& table, const Counting& counting, const Network& network,
                                    std::size_t logged_hosts, std::string& warning) {
  if (!network.link_bytes_per_second) return std::nullopt;
  if (network.hosts == 1U) {
    warning = "on one host no message crosses the link, so --link was not applied";
    return std::nullopt;
  }
  if (!counting.directions) {
    if (table.rows.front().megabytes_per_second)
      warning = fmt::format("no link bounds the rate of {}, so --link was not applied to it", counting.name);
    return std::nullopt;
  }
  if (counting.is_guess)
    warning = fmt::format("a table without a title could be {}, so both directions were allowed for",
                          counting.name);
  double links = 1;
  if (counting.sums_pairs) {
    const auto pairs = pairs_of(table);
    const double hosts = network.hosts ? *network.hosts : static_cast<double>(logged_hosts);
    if (hosts == 0 && pairs != 1U) {
      warning =
          fmt::format("{} sums over its pairs, and the log does not say on how many hosts; {}", counting.name,
                      pairs ? "each pair was allowed a link of its own. Give --hosts for a closer test"
                            : "give --hosts to have --link applied");
      if (!pairs) return std::nullopt;
    }
    // Half of the hosts send, and the other half receive.
    links = hosts > 0 ? std::max(hosts / 2, 1.0) : pairs.value_or(1);
    if (pairs) links = std::min<double>(links, *pairs);
  }
  const double limit = *network.link_bytes_per_second * *counting.directions * links;
  return LinkLimit{
      limit, fmt::format(
                 "{} counts {}{}, so at {} it can show at most {} MB/s. {} To find out what the messages "
                 "crossed, run it under `mpiwhy record -o run` and then `mpiwhy report run --link {:g}Gbit`.",
                 counting.name, counting.directions == 2 ? "both directions" : "one direction",
                 links > 1 ? fmt::format(" of {:g} links", links) : "",
                 words::bit_rate(*network.link_bytes_per_second),
                 words::number(std::llround(std::min(limit / counting.megabyte, 1e18))),
                 likely_reasons(table, logged_hosts), *network.link_bytes_per_second * 8 / 1e9)};
}

std::optional<Fault> excess(const Row& row, const Counting& counting, const LinkLimit& limit) {
  Fault fault{FaultKind::exceeds_link, row.line, row.bytes};
  if (const auto& rate = row.megabytes_per_second) {
    fault.printed = rate->value;
    fault.unit = rate_unit;
    fault.proper = limit.bytes_per_second / counting.megabyte;
    if (rate->low() <= fault.proper) return std::nullopt;
  } else if (row.time_us && row.bytes) {
    fault.printed = row.time_us->value;
    fault.unit = "us";
    fault.proper = static_cast<double>(*row.bytes) / limit.bytes_per_second * 1e6;
    if (row.time_us->high() >= fault.proper) return std::nullopt;
  } else {
    return std::nullopt;
  }
  fault.explanation = limit.explanation;
  return fault;
}

}  // namespace mpiwhy::benchmarks
