#include "analyzer/cli/traces.hpp"
#include "analyzer/cli/output.hpp"
#include "analyzer/cli/progress.hpp"
#include "formats/base/input_error.hpp"
#include "formats/folder/journals.hpp"
#include "formats/otf2/anchor.hpp"

namespace mpiwhy::cli {

void recover_if_needed(const std::string& trace) {
  std::filesystem::path folder = trace;
  if ("./" + folder.filename().string() == formats::folder::anchor_in(".")) folder.replace_filename(".");
  std::error_code ignored;
  if (!std::filesystem::is_directory(folder, ignored) || !formats::folder::holds_journals(folder)) return;
  const auto recovery = cli::recover(folder);
  if (recovery.built) print_warning(trace + ": built the archive from the journals that the job left");
  for (const std::string& warning : recovery.warnings) print_warning(warning);
}

Run measure(const std::string& trace, Exchange& exchange, bool pictures) {
  const bool speaks = exchange.self() == 0;
  all_or_none(exchange, [&] {
    if (speaks) recover_if_needed(trace);
  });
  Progress progress;
  const auto show = [&](std::string_view stage, double fraction) {
    if (speaks) progress.show(stage, fraction);
  };
  return Study(trace, exchange, {.pictures = pictures, .progress = show}).measure();
}

Run measure(const std::string& trace) {
  SoleWorker worker;
  return measure(trace, worker);
}

bool are_traces(const std::vector<std::string>& arguments) {
  const auto is_trace = [](const std::string& path) { return formats::otf2::is_trace(path); };
  if (std::ranges::none_of(arguments, is_trace)) return false;
  const auto other = std::ranges::find_if_not(arguments, is_trace);
  if (other == arguments.end()) return true;
  std::error_code ignored;
  throw formats::InputError(*other, std::filesystem::exists(*other, ignored)
                                        ? "not an OTF2 trace, and a trace can only be compared with traces"
                                        : "No such file or directory");
}

}  // namespace mpiwhy::cli
