#include "analyzer/rules/arguments.hpp"

#include "formats/secrets/arguments.hpp"

namespace mpiwhy {

Sameness sameness_of(const Arguments& a, const Arguments& b) {
  namespace secrets = formats::secrets;
  const auto of_a = a.unscreened.value_or(secrets::words_in(a.shown));
  const auto of_b = b.unscreened.value_or(secrets::words_in(b.shown));
  const auto has_mask = [](const auto& words) { return std::ranges::any_of(words, secrets::is_masked); };
  if (std::ranges::equal(of_a, of_b, secrets::may_be_equal))
    return has_mask(of_a) || has_mask(of_b) ? Sameness::unknown : Sameness::same;
  if (a.unscreened.has_value() == b.unscreened.has_value()) return Sameness::different;
  // In an older trace, an argument with spaces looks like several.
  const auto &older = a.unscreened ? of_a : of_b, &newer = a.unscreened ? of_b : of_a;
  const bool may_have_spaces = std::ranges::any_of(newer, [](const std::string& word) {
    return secrets::is_masked(word) || word.empty() || word.find(' ') != std::string::npos;
  });
  return may_have_spaces && older.size() != newer.size() ? Sameness::unknown : Sameness::different;
}

bool may_differ_unseen(const Job& a, const Job& b) {
  return sameness_of(a.arguments, b.arguments) == Sameness::unknown ||
         std::ranges::any_of(a.settings, [&](const auto& setting) {
           const auto other = b.settings.find(setting.first);
           return other != b.settings.end() &&
                  (formats::secrets::is_masked(setting.second) || formats::secrets::is_masked(other->second));
         });
}

}  // namespace mpiwhy
