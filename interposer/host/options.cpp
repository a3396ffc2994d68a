#include "interposer/host/options.hpp"

#include <strings.h>

#include <algorithm>

#include "formats/journal/options.hpp"
#include "interposer/host/system.hpp"

namespace mpiwhy::interposer {
namespace {

bool is_one_of(const std::string& value, std::initializer_list<const char*> words) {
  return std::ranges::any_of(words, [&](const char* word) { return strcasecmp(value.c_str(), word) == 0; });
}

}  // namespace

void Options::share_among(std::uint64_t ranks) {
  if (is_max_size_given) return;
  max_size = formats::journal::default_max_size(ranks);
  if (!is_keep_given) keep = std::min(keep, max_size);
}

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
  options.every_call = is_on(journal::every_call_variable);
  options.quiet = is_on(journal::quiet_variable);

  const std::string size = variable(journal::max_size_variable);
  if (!size.empty() && !journal::parse_size(size))
    complain(journal::max_size_variable, "a size such as 500M");
  options.max_size = journal::parse_size(size).value_or(journal::default_max_size(1));
  options.is_max_size_given = journal::parse_size(size).has_value();

  const std::string keep = variable(journal::keep_variable);
  if (is_on(journal::long_variable) || !keep.empty()) {
    options.keep = journal::parse_size(keep).value_or(0);
    options.is_keep_given = options.keep >= journal::least_keep;
    if (!options.is_keep_given) {
      if (!keep.empty()) complain(journal::keep_variable, "a size of at least 2M");
      options.keep = journal::default_keep;
    }
    options.keep =
        std::max(std::min({options.keep, options.max_size, file_size_limit()}), journal::least_keep);
    options.fold_polls = true;
  }
  if (options.every_call && options.fold_polls) {
    options.complaint = "ignoring MPIWHY_LONG, MPIWHY_KEEP and MPIWHY_FOLD_POLLS: MPIWHY_EVERY_CALL is set";
    options.keep = 0;
    options.fold_polls = false;
  }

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

  const std::string rate = variable(journal::sample_rate_variable);
  if (!rate.empty() && !journal::parse_sample_rate(rate))
    complain(journal::sample_rate_variable, "samples a second, from 0 to 1000");
  options.sample_rate = journal::parse_sample_rate(rate).value_or(journal::default_sample_rate);

  const std::string sampler = variable(journal::sampler_variable);
  if (is_one_of(sampler, {"perf"}))
    options.sampling = Sampling::perf;
  else if (is_one_of(sampler, {"timer"}))
    options.sampling = Sampling::timer;
  else if (!is_one_of(sampler, {"", "auto"}))
    complain(journal::sampler_variable, "auto, perf or timer");
  return options;
}

}  // namespace mpiwhy::interposer
