#include "analyzer/experiments/room_for_copies.hpp"

#include <sys/utsname.h>

#include "analyzer/model/cores.hpp"
#include "analyzer/model/words.hpp"
#include "formats/folder/free_space.hpp"
#include "formats/secrets/samples.hpp"
#include "formats/text/strings.hpp"

namespace mpiwhy::experiments {
namespace {

namespace fs = std::filesystem;

// Each is a launcher of its own, with a copy of the folder.
constexpr std::size_t most_copies = 256;
// Of the memory and of the disk. The rest is for other jobs, and for what was not measured.
constexpr double usable_share = 0.5;

// As MPI's own files and a program's scratch files are.
bool was_temporary(const fs::path& file) {
  const std::string own = launch::inherited("TMPDIR");
  return !is_taken(file) && file.native().find('*') == std::string::npos &&
         (is_within(file, "/tmp") || is_within(file, "/var/tmp") || is_within(file, "/dev/shm") ||
          (!own.empty() && file.native().starts_with(own)));
}

// A path that all copies may write to at once: one that the command names, or that the recorder saw.
std::optional<std::string> shared_output(const Runner& runner, const SweepRun& smallest, const Run& base) {
  const fs::path folder = fs::canonical(runner.options.folder);
  const auto screened = [&](const std::string& name) {
    return formats::secrets::screened_path((folder / name).native());
  };
  const std::string copies = screened("copies"), trace = screened(smallest.name + '/');
  const auto is_in_copies = [&](const std::string& file) {
    // Beside another experiment's, that folder has a number.
    const std::size_t end = file.find_first_not_of("-0123456789", copies.size());
    return file.starts_with(copies) && end != std::string::npos && file[end] == '/';
  };
  const auto is_shared = [&](const fs::path& file) {
    return file.is_absolute() && !is_in_copies(file) && !file.native().starts_with(trace) &&
           !was_temporary(file);
  };
  for (const FileShare& file : base.files) {
    if (file.is_mpi_io && file.written_bytes > 0 && is_shared(file.path)) return file.path;
  }
  std::vector<fs::path> used = files_named_in(runner.words());
  std::ranges::copy(runner.working_files().uncopied, std::back_inserter(used));
  std::set<std::string_view> seen;  // most ranks name the same files
  for (const Process& process : base.job->ranks) {
    for (const SeenFile& file : process.files) {
      if (file.written_bytes + file.unmeasured_writes > 0 && is_shared(file.path)) return file.path;
      if (seen.insert(file.path).second) used.emplace_back(file.path);
    }
  }
  const fs::file_time_type started = start_of(runner, smallest);
  for (const fs::path& path : used) {
    if (std::error_code gone;
        fs::last_write_time(path, gone) >= started && !gone && is_shared(fs::weakly_canonical(path, gone)))
      return path;
  }
  return std::nullopt;
}

// What the job may use on a host. Slurm gives megabytes, and 0 for all.
double memory_for(const Run& fuller) {
  const Job& job = *fuller.job;
  double bytes = job.hosts[0].memory_bytes.value_or(0);
  utsname here{};
  uname(&here);
  if (std::ranges::count(job.hosts, here.nodename, &Host::name) > 0)
    bytes = std::min(bytes, static_cast<double>(formats::folder::free_memory()));
  for (const auto& [name, times] : {std::pair<const char*, std::size_t>("SLURM_MEM_PER_NODE", 1),
                                    {"SLURM_MEM_PER_CPU", cores_per_host(fuller)}}) {
    if (const auto megabytes = formats::text::to_count(launch::inherited(name)).value_or(0); megabytes > 0)
      bytes = std::min(bytes, 0x1p20 * static_cast<double>(megabytes * times));
  }
  return bytes;
}

// The most that a run may have written in each folder. Temporary files may lie on another disk, or in memory.
// The recorder only glimpses files, so bytes that it tied to none may have gone to any of those.
std::map<fs::path, double> written_by_folder(const Run& run, const fs::path& own_folder) {
  std::map<fs::path, double> written;
  double in_files = 0;
  for (const FileShare& file : run.files) {
    in_files += file.written_bytes;
    if (file.path.starts_with('/')) written[fs::path(file.path).parent_path()] += file.written_bytes;
  }
  const double all = std::max(
      in_files,
      static_cast<double>(run.sum([](const RankFigures& rank) { return rank.kernel.written_bytes; })));
  const std::string named = launch::inherited("TMPDIR");
  std::set<fs::path> temporary{named.empty() ? "/tmp" : named};
  for (const Process& process : run.job->ranks) {
    for (const SeenFile& file : process.files) {
      if (was_temporary(file.path)) temporary.insert(fs::path(file.path).parent_path());
    }
  }
  for (const fs::path& folder : temporary) written[folder] += all - in_files;
  written[own_folder] = all;
  return written;
}

}  // namespace

std::optional<std::string> obstacle_to_copies(const Runner& runner, const SweepRun& smallest, const Run& base,
                                              const Run& fuller, std::size_t copies) {
  if (runner.options.in_place) return "with --in-place they would write the same files";
  if (holds_rescued_files(runner.options.folder))
    return "files in your own folder have changed during the runs";
  if (const auto file = shared_output(runner, smallest, base))
    return fmt::format("they may all write to {}, which is outside the job's folder", *file);
  if (copies > most_copies) return fmt::format("that is more than {}", most_copies);
  if (smallest.job.launcher().kind == LauncherKind::srun && std::getenv("SLURM_JOB_ID") == nullptr)
    return "outside an allocation they would get different hosts";
  const auto times = static_cast<double>(copies);
  const double needed = times * per_host(base, &Process::peak_memory_bytes), memory = memory_for(fuller);
  if (needed > usable_share * memory)
    return fmt::format("they would take {} on a host, which is over half of the {} that the job may use",
                       words::bytes(needed), words::bytes(memory));
  WorkingFiles all = runner.working_files();
  all.bytes *= copies;
  all.count *= copies;
  if (obstacle_to_copying(all, runner.options.folder))
    return "this folder is too large to be copied so often";
  const fs::path own_folder = fs::absolute(runner.options.folder);
  for (const auto& [folder, by_one] : written_by_folder(base, own_folder)) {
    const double bytes = times * by_one + (folder == own_folder ? static_cast<double>(all.bytes) : 0);
    if (bytes > usable_share * static_cast<double>(formats::folder::free_space_in(folder).bytes))
      return fmt::format("they may write {}, which is over half of the room in {}", words::bytes(bytes),
                         folder.string());
  }
  return std::nullopt;
}

}  // namespace mpiwhy::experiments
