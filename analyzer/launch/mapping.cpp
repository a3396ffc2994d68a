#include "analyzer/launch/mapping.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "formats/text/strings.hpp"

namespace mpiwhy::launch {
namespace {

namespace text = formats::text;

// The same for modifiers that exclude each other.
std::string subject_of(const std::string& modifier) {
  const std::string name = text::lower_case(modifier.substr(0, modifier.find('=')));
  return name == "nooversubscribe" ? "oversubscribe" : name;
}

}  // namespace

Mapping::Mapping(std::string_view text) {
  std::size_t end = text.find(':');
  if (text::lower_case(text).starts_with("ppr:")) {
    for (int field = 0; field < 2 && end != std::string::npos; ++field) end = text.find(':', end + 1);
  }
  policy = text.substr(0, end);
  for (const std::string_view modifier : text::split(text.substr(policy.size()), ":,")) {
    // A list of CPUs has commas of its own.
    if (!modifiers.empty() && text::has_digit(modifier.substr(0, 1)))
      modifiers.back().append(",").append(modifier);
    else if (subject_of(std::string(modifier)) != "file")  // belongs to the policy `rankfile`
      modifiers.emplace_back(modifier);
  }
}

std::string Mapping::text(char separator) const {
  if (modifiers.empty()) return policy;
  return fmt::format("{}:{}", policy, fmt::join(modifiers, std::string(1, separator)));
}

std::optional<std::uint32_t> Mapping::cores_per_rank() const {
  const auto found = std::ranges::find(modifiers, "pe", subject_of);
  return found == modifiers.end() ? std::nullopt : text::to_count(found->substr(found->find('=') + 1));
}

bool Mapping::shapes_hosts() const {
  const std::string lower = text::lower_case(policy);
  return !lower.empty() && !text::is_among(lower, "slot core") && !lower.ends_with(":node");
}

bool Mapping::inherit(const Mapping& users) {
  bool has_all = true;
  for (const std::string& modifier : users.modifiers) {
    const auto own = std::ranges::find(modifiers, subject_of(modifier), subject_of);
    if (own == modifiers.end())
      modifiers.push_back(modifier);
    else if (text::lower_case(*own) != text::lower_case(modifier))
      has_all = false;
  }
  return has_all;
}

}  // namespace mpiwhy::launch
