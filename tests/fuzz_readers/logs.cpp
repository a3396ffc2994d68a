#include "analyzer/benchmarks/diff.hpp"
#include "analyzer/compare/timed_scaling.hpp"
#include "formats/base/input_error.hpp"
#include "tests/fuzz_readers/render.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  using namespace mpiwhy;
  const std::string text = formats::text::visible({bytes, size});
  try {
    const auto log = formats::logs::read_log({"whole", text});
    const benchmarks::Network network{12.5e9, size % 2 == 0 ? std::optional(4U) : std::nullopt};
    fuzz::render(benchmarks::answer_for({benchmarks::check(log, network)}, network));
    const auto half = formats::logs::read_log({"half", text.substr(text.size() / 2)});
    fuzz::render(benchmarks::answer_for(benchmarks::diff(log, half)));
    fuzz::render(compare::answer_for(compare::scaling_of(compare::timings_of({log, half}), false)));
  } catch (const formats::InputError&) {
    // A refusal is a right answer; any other exception is not.
  }
  return 0;
}
