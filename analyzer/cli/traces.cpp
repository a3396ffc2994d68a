#include "analyzer/cli/traces.hpp"

#include <cstdlib>
#include <cstring>

#include "analyzer/cli/command_line.hpp"
#include "analyzer/cli/output.hpp"
#include "analyzer/cli/progress.hpp"
#include "analyzer/cli/recovery.hpp"
#include "analyzer/report/foci.hpp"
#include "formats/base/input_error.hpp"
#include "formats/folder/journals.hpp"
#include "formats/folder/liveness.hpp"
#include "formats/otf2/anchor.hpp"

namespace mpiwhy::cli {

void ReadableTrace::RemoveFolder::operator()(std::string* folder) const {
  std::error_code ignored;
  std::filesystem::remove_all(*folder, ignored);
  delete folder;
}

ReadableTrace::ReadableTrace(const std::string& trace, Way way) : path_(trace) {
  std::filesystem::path folder = trace;
  if ("./" + folder.filename().string() == formats::folder::anchor_in(".")) folder.replace_filename(".");
  std::error_code ignored;
  if (!std::filesystem::is_directory(folder, ignored) || !formats::folder::holds_journals(folder)) return;
  if (way == Way::live || (way == Way::any && !can_recover_in_place(folder))) {
    std::string name = std::filesystem::temp_directory_path() / "mpiwhy-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw formats::InputError(name, std::strerror(errno));
    temporary_.reset(new std::string(name));
  }
  if (way == Way::live) {
    is_running_ = formats::folder::shows_life(folder);
    try {
      for (const std::string& warning : recover_into(*temporary_, folder, true).warnings)
        print_warning(warning);
    } catch (const formats::InputError&) {
      if (!std::filesystem::exists(formats::folder::anchor_in(folder), ignored)) throw;
    }
    // The job may have ended meanwhile, and taken its journals away.
    if (formats::folder::holds_journals(folder)) return;
    temporary_.reset();
    is_running_ = false;
    return;
  }
  const Recovery recovery = temporary_ ? recover_into(*temporary_, folder) : recover(folder);
  if (temporary_)
    print_warning(trace +
                  ": read-only, so its journals were converted for this once; to keep an archive: mpiwhy "
                  "recover DIR -o OTHER");
  else if (recovery.built)
    print_warning(trace + ": built the archive from the journals that the job left");
  for (const std::string& warning : recovery.warnings) print_warning(warning);
}

Run measure(const std::string& trace, Exchange& exchange, const MeasureOptions& options) {
  using Way = ReadableTrace::Way;
  const bool speaks = exchange.self() == 0;
  std::optional<ReadableTrace> readable;
  all_or_none(exchange, [&] {
    // Workers on other hosts would not see a temporary folder.
    if (options.live && exchange.workers() > 1)
      throw UsageError("--live works in one process only: use mpiwhy report --live");
    if (speaks)
      readable.emplace(trace, options.live ? Way::live : exchange.workers() == 1 ? Way::any : Way::in_place);
  });
  Progress progress;
  const auto show = [&](std::string_view stage, double fraction) {
    if (speaks) progress.show(stage, fraction);
  };
  return Study(readable ? readable->path() : trace, exchange,
               {.foci_of = options.pictures ? &foci_of : nullptr,
                .progress = show,
                .name = trace,
                .selection = {options.part, readable && readable->is_running()}})
      .measure();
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
