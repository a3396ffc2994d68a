#include "analyzer/cli/quantities.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>

#include "formats/text/strings.hpp"

namespace mpiwhy::cli {
namespace {

using formats::text::lower_case;

constexpr double largest_number = 1e15;

struct Quantity {
  double number = 0;
  std::string unit;  // without spaces
};

std::optional<double> read_rate(const Quantity& quantity) {
  std::string_view unit = quantity.unit;
  if (unit.empty() || quantity.number <= 0) return std::nullopt;
  double scale = 1;
  if (const auto step = std::string_view("kmgt").find(lower_case(quantity.unit)[0]);
      step != std::string::npos) {
    const bool binary = unit.substr(1).starts_with('i');
    scale = std::pow(binary ? 1024 : 1000, step + 1);
    unit.remove_prefix(binary ? 2 : 1);
  }
  std::string name = lower_case(unit);
  for (const std::string_view per_second : {"/sec", "/s", "ps"}) {
    if (name.ends_with(per_second)) name.resize(name.size() - per_second.size());
  }
  if (name == "byte" || name == "bytes" || (name == "b" && unit[0] == 'B')) return quantity.number * scale;
  // Links are sold in bits: "100G" and "100GbE" mean 100 Gbit/s.
  if (name == "bit" || name == "bits" || name == "b" || name == "be" || unit.empty())
    return quantity.number * scale / 8;
  return std::nullopt;
}

std::optional<double> read_time(const Quantity& quantity) {
  if (quantity.number == 0 && quantity.unit.empty()) return 0;
  const auto unit = formats::text::seconds_per(quantity.unit);
  return unit ? std::optional(quantity.number * *unit) : std::nullopt;
}

std::optional<double> read_moment(const Quantity& quantity) {
  return quantity.unit.empty() ? quantity.number : read_time(quantity);
}

std::optional<double> read_fraction(const Quantity& quantity) {
  // A bare 0.05 could mean 5% or 0.05%.
  const bool clear = quantity.unit.empty() && (quantity.number == 0 || quantity.number >= 1);
  return quantity.unit == "%" || clear ? std::optional(quantity.number / 100) : std::nullopt;
}

std::optional<double> read_count(const Quantity& quantity) {
  const bool whole = quantity.unit.empty() && quantity.number == std::floor(quantity.number);
  return whole && quantity.number >= 1 && quantity.number <= std::numeric_limits<std::int32_t>::max()
             ? std::optional(quantity.number)
             : std::nullopt;
}

std::optional<double> read_option(const CommandLine& line, const std::string& option,
                                  std::optional<double> (*read)(const Quantity&), std::string_view wanted) {
  const auto typed = line.value(option);
  if (!typed) return std::nullopt;
  Quantity quantity;
  const char* const end = typed->data() + typed->size();
  const auto [rest, error] = std::from_chars(typed->data(), end, quantity.number);
  std::remove_copy(rest, end, std::back_inserter(quantity.unit), ' ');
  if (error == std::errc() && quantity.number >= 0 && quantity.number <= largest_number) {
    if (const auto value = read(quantity)) return value;
  }
  throw UsageError(fmt::format("--{} needs {}, not '{}'", option, wanted, *typed));
}

}  // namespace

std::optional<double> bytes_per_second(const CommandLine& line, const std::string& option) {
  return read_option(line, option, read_rate, "a rate with its unit, such as 100Gbit or 12.5GB/s");
}

std::optional<double> seconds(const CommandLine& line, const std::string& option) {
  return read_option(line, option, read_time, "a time with its unit, such as 2us or 1.5s");
}

std::optional<double> moment(const CommandLine& line, const std::string& option) {
  return read_option(line, option, read_moment, "a time, such as 1.5 or 200ms");
}

std::optional<double> fraction(const CommandLine& line, const std::string& option) {
  return read_option(line, option, read_fraction, "a percentage, such as 5%");
}

std::optional<std::uint32_t> count(const CommandLine& line, const std::string& option) {
  const auto value = read_option(line, option, read_count, "a whole number from 1");
  return value ? std::optional(static_cast<std::uint32_t>(*value)) : std::nullopt;
}

std::vector<std::uint32_t> counts(const CommandLine& line, const std::string& option) {
  const std::string typed = line.value(option).value_or("");
  std::set<std::uint32_t> values;
  for (const std::string_view part : formats::text::split(typed, ", "))
    values.insert(formats::text::to_count(part).value_or(0));
  if (line.has(option) && (values.empty() || values.contains(0)))
    throw UsageError(
        fmt::format("--{} needs whole numbers from 1, such as 256,512, not '{}'", option, typed));
  return {values.begin(), values.end()};
}

std::vector<std::uint32_t> ranks(const CommandLine& line, const std::string& option, std::size_t rank_count) {
  const std::string typed = line.value(option).value_or(fmt::format("0-{}", rank_count - 1));
  const auto refusal = [&] {
    return UsageError(fmt::format("--{} needs ranks from 0 to {}, listed as in 0-3,8, not '{}'", option,
                                  rank_count - 1, typed));
  };
  std::vector<bool> chosen(rank_count);
  for (const std::string_view part : formats::text::split(typed, ", ")) {
    const auto first = formats::text::to_number(part.substr(0, part.find('-')));
    const auto last = formats::text::to_number(part.substr(part.find('-') + 1));
    if (!first || !last || *first > *last || *last >= static_cast<double>(rank_count) ||
        formats::text::contains(part, "."))
      throw refusal();
    std::fill(chosen.begin() + std::lround(*first), chosen.begin() + std::lround(*last) + 1, true);
  }
  std::vector<std::uint32_t> listed;
  for (std::uint32_t rank = 0; rank < rank_count; ++rank) {
    if (chosen[rank]) listed.push_back(rank);
  }
  if (listed.empty()) throw refusal();
  return listed;
}

}  // namespace mpiwhy::cli
