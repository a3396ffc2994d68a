#include "interposer/core/options.hpp"

#include <strings.h>

#include <algorithm>

#include "formats/journal/options.hpp"
#include "interposer/core/system.hpp"

namespace mpiwhy::interposer {
namespace {

bool is_one_of(const std::string& value, std::initializer_list<const char*> words) {
  return std::ranges::any_of(words, [&](const char* word) { return strcasecmp(value.c_str(), word) == 0; });
}

}  // namespace

Options read_options() {
  namespace journal = formats::journal;
  Options options{variable(journal::output_variable)};
  const auto complain = [&](const char* name, const char* expected) {
    options.complaint = "ignoring " + std::string(name) + '=' + variable(name) + ": expected " + expected;
  };
  const auto is_on = [&](const char* name) {
    const bool on = is_one_of(variable(name), {"1", "yes", "true", "on"});
    if (!on && !is_one_of(variable(name), {"", "0", "no", "false", "off"})) complain(name, "1 or 0");
    return on;
  };
  options.fold_polls = is_on(journal::fold_polls_variable);
  options.quiet = is_on(journal::quiet_variable);

  const std::string size = variable(journal::max_size_variable);
  if (!size.empty() && !journal::parse_size(size))
    complain(journal::max_size_variable, "a size such as 500M");
  options.max_size = journal::parse_size(size).value_or(journal::default_max_size);

  const std::string clock = variable(journal::clock_variable);
  if (!is_one_of(clock, {"", "auto", "monotonic"})) complain(journal::clock_variable, "auto or monotonic");
  options.avoid_cycle_counter = is_one_of(clock, {"monotonic"});

  const std::string keeping = variable(journal::journal_variable);
  if (is_one_of(keeping, {"mapped"}))
    options.keeping = Keeping::mapped;
  else if (is_one_of(keeping, {"copied"}))
    options.keeping = Keeping::copied;
  else if (!is_one_of(keeping, {"", "auto"}))
    complain(journal::journal_variable, "auto, mapped or copied");
  return options;
}

}  // namespace mpiwhy::interposer
