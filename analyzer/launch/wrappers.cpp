#include "analyzer/launch/wrappers.hpp"

#include <filesystem>

#include "analyzer/launch/options.hpp"
#include "formats/text/strings.hpp"

namespace mpiwhy::launch {
namespace {

using formats::text::contains;
using formats::text::is_among;
using Words = std::vector<std::string>;

// Each wrapper, and each other word by itself.
std::vector<Words> parts_of(std::span<const std::string> words) {
  std::vector<Words> parts;
  while (!words.empty()) {
    const auto part = words.first(std::max<std::size_t>(wrapper_length(words), 1));
    parts.emplace_back(part.begin(), part.end());
    words = words.subspan(part.size());
  }
  return parts;
}

// Takes what names CPUs out of a wrapper. Both keep its name.
Words take_cpu_binding(Words& wrapper) {
  const std::string name = file_of(wrapper[0]);
  Words binding{wrapper[0]}, rest{wrapper[0]};
  for (std::size_t i = 1; i < wrapper.size(); ++i) {
    const std::string& word = wrapper[i];
    const bool names_cpus =
        name == "taskset" || (name == "numactl" && (is_among(word.substr(0, 2), "-C -N -c") ||
                                                    word.starts_with("--phys") || word.starts_with("--cpu")));
    Words& side = names_cpus ? binding : rest;
    side.push_back(word);
    if (takes_next(name, word) && i + 1 < wrapper.size()) side.push_back(wrapper[++i]);
  }
  wrapper = rest;
  return binding;
}

}  // namespace

std::string file_of(const std::string& word) { return std::filesystem::path(word).filename(); }

bool takes_next(const std::string& wrapper, const std::string& option) {
  // Also in a group such as -iu. A letter before the last one that takes a value has it in this word.
  if (wrapper == "env")
    return is_among(option, "--unset --chdir --argv0") ||
           (option.starts_with('-') && !option.starts_with("--") &&
            option.find_first_of("uCa") == option.size() - 1);
  return wrapper == "numactl" &&
         is_among(option,
                  "-C -N -c -m -i -p -P -w --physcpubind --cpunodebind --cpubind --membind --interleave "
                  "--preferred --preferred-many --weighted-interleave");
}

std::size_t wrapper_length(std::span<const std::string> words) {
  const std::string name = words.empty() ? "" : file_of(words[0]);
  if (!is_among(name, "env taskset numactl")) return 0;
  std::size_t end = 1;
  while (end < words.size() && (words[end].starts_with('-') || contains(words[end], "=")))
    end += takes_next(name, words[end]) ? 2 : 1;
  return std::min(end + (name == "taskset" ? 1 : 0), words.size());
}

std::vector<Words> cpu_bindings_in(std::span<const std::string> words) {
  std::vector<Words> bindings;
  for (Words& part : parts_of(words)) {
    if (Words binding = take_cpu_binding(part); binding.size() > 1) bindings.push_back(std::move(binding));
  }
  return bindings;
}

Words without_matters(const std::set<std::string>& matters, std::span<const std::string> words) {
  Words kept;
  for (Words& part : parts_of(words)) {
    const bool had_options = part.size() > 1;
    if (file_of(part[0]) == "env") {
      std::erase_if(part, [&](const std::string& word) {
        return contains(word, "=") && matters.contains(matter_of_variable(word.substr(0, word.find('='))));
      });
    } else if (matters.contains(matter::binding)) {
      take_cpu_binding(part);
    }
    if (had_options && part.back() == "--") part.pop_back();
    if (!had_options || part.size() > 1) kept.insert(kept.end(), part.begin(), part.end());
  }
  return kept;
}

}  // namespace mpiwhy::launch
