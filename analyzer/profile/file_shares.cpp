// MPI-IO is recorded call by call. Of other files the recorder has glimpses: their positions, and how often
// one was caught open. The kernel's counts say how many bytes there were in all, and the samples how much
// time.

#include "analyzer/profile/file_shares.hpp"

#include "formats/base/like_names.hpp"
#include "formats/secrets/samples.hpp"

namespace mpiwhy {
namespace {

constexpr std::size_t most_file_rows = 20;

struct FileFamily {
  FileShare share;
  std::set<std::string> names;
  std::map<std::string, std::uint64_t> unnamed;  // beside each name
  std::map<Rank, double> seconds;
};

// Bytes that no position showed go to the files that were caught in passing. So few catches may have missed
// the files that had them, and then explain no more than was measured.
void share_unmeasured(std::vector<SeenFile>& files, double total, std::uint64_t SeenFile::*bytes,
                      std::uint64_t SeenFile::*catches) {
  constexpr double fewest_catches = 3;
  double measured = 0, in_caught = 0, caught = 0;
  for (const SeenFile& file : files) {
    measured += static_cast<double>(file.*bytes);
    in_caught += file.*catches > 0 ? static_cast<double>(file.*bytes) : 0;
    caught += static_cast<double>(file.*catches);
  }
  // A position also moves by a seek.
  for (SeenFile& file : files)
    file.*bytes = measured > total ? scaled(file.*bytes, std::max(total, 0.0) / measured) : file.*bytes;
  const double rest = total - measured;
  if (rest <= 0 || caught == 0 || (caught < fewest_catches && rest > in_caught)) return;
  for (SeenFile& file : files) file.*bytes += scaled(file.*catches, rest / caught);
}

// ROMIO takes "lustre:name" for a file on that file system.
std::string mpi_file_name(std::string_view name) {
  const std::size_t colon = name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789");
  if (colon != std::string_view::npos && name[colon] == ':' && !name.substr(colon).starts_with("://"))
    name.remove_prefix(colon + 1);
  return formats::secrets::screened_path(name);
}

class FileTable {
 public:
  void add(const FileCalls& calls, const std::string& name, double scale) {
    FileFamily& family = family_for(name);
    family.share.is_mpi_io = true;
    family.share.is_estimate = scale != 1;
    family.share.read_bytes += scale * static_cast<double>(calls.read_bytes);
    family.share.written_bytes += scale * static_cast<double>(calls.written_bytes);
    family.share.transfers += scaled(calls.transfers, scale);
    family.share.collective_transfers += scaled(calls.collective_transfers, scale);
    family.seconds[calls.rank] += scale * seconds(calls.time);
    auto& [read, written] = mpi_bytes_[calls.rank];
    read += scale * static_cast<double>(calls.read_bytes);
    written += scale * static_cast<double>(calls.written_bytes);
    mpi_endings_.insert(ending_of(name));
  }

  void add(const RankFigures& rank, std::vector<SeenFile> files) {
    std::erase_if(files, [&](const SeenFile& file) { return is_mpis(file.path); });
    const auto [mpi_read, mpi_written] = mpi_bytes_[rank.rank];
    if (rank.kernel.knows_io) {
      share_unmeasured(files, static_cast<double>(rank.kernel.read_bytes) - mpi_read, &SeenFile::read_bytes,
                       &SeenFile::unmeasured_reads);
      share_unmeasured(files, static_cast<double>(rank.kernel.written_bytes) - mpi_written,
                       &SeenFile::written_bytes, &SeenFile::unmeasured_writes);
    }
    // The time that no sample ties to one file goes by the bytes.
    Time rest = rank.work.moving_data + rank.work.flushing + rank.work.converting_text;
    if (rank.kernel.has_io_calls_for(rank.work.system_calls)) rest += rank.work.system_calls;
    std::uint64_t bytes = 0;
    for (const SeenFile& file : files) {
      rest -= std::min(file.in_system_calls, rest);
      bytes += file.read_bytes + file.written_bytes;
    }
    bytes = std::max({bytes, rank.kernel.io_bytes, std::uint64_t{1}});
    for (const SeenFile& file : files) {
      FileFamily& family = family_for(file.path);
      family.unnamed[file.path] = std::max(family.unnamed[file.path], file.count - 1);
      family.share.is_estimate = true;
      family.share.read_bytes += static_cast<double>(file.read_bytes);
      family.share.written_bytes += static_cast<double>(file.written_bytes);
      family.seconds[rank.rank] += seconds(file.in_system_calls) +
                                   seconds(rest) * static_cast<double>(file.read_bytes + file.written_bytes) /
                                       static_cast<double>(bytes);
    }
  }

  void add(const SleepTime& sleep, const std::string& path) {
    if (!path.starts_with('/') || is_mpis(path)) return;
    FileFamily& family = family_for(path);
    family.share.is_estimate = true;
    family.seconds[sleep.rank] += seconds(sleep.time);
  }

  std::vector<FileShare> shares() const {
    std::vector<FileShare> all;
    for (const auto& [key, family] : families_) {
      FileShare share = family.share;
      share.path = pattern_of(family.names);
      share.count = family.names.size();
      for (const auto& [name, more] : family.unnamed) share.count += more;
      for (const auto& [rank, time] : family.seconds) {
        share.ranks.push_back(rank);
        share.seconds = std::max(share.seconds, time);
      }
      if (share.seconds > 0 || share.read_bytes + share.written_bytes > 0) all.push_back(std::move(share));
    }
    std::ranges::stable_sort(all, std::greater(), [](const FileShare& share) {
      return std::pair(share.seconds, share.read_bytes + share.written_bytes);
    });
    all.resize(std::min(all.size(), most_file_rows));
    return all;
  }

 private:
  FileFamily& family_for(const std::string& path) {
    FileFamily& family = families_[family_of(path)];
    family.names.insert(path);
    return family;
  }
  // MPI is given any path, and the kernel tells the full one.
  static std::string ending_of(const std::string& path) {
    return family_of(path.substr(path.rfind('/') + 1));
  }
  bool is_mpis(const std::string& path) const { return mpi_endings_.contains(ending_of(path)); }

  std::map<std::string, FileFamily> families_;
  std::map<Rank, std::pair<double, double>> mpi_bytes_;
  std::set<std::string> mpi_endings_;
};

}  // namespace

std::vector<FileShare> file_shares_of(const Run& run, std::span<const FileCalls> calls,
                                      std::span<const std::string> strings, double scale) {
  FileTable table;
  for (const FileCalls& one : calls) table.add(one, mpi_file_name(strings[one.name]), scale);
  // What the recorder saw has no times, and so cannot be cut to a part of the run.
  for (const RankFigures& rank : run.ranks) {
    if (const auto& files = run.job->ranks[rank.rank].files; !run.part_from && !files.empty())
      table.add(rank, files);
  }
  for (const SleepTime& sleep : run.profile.sleeps) {
    if (sleep.on_file) table.add(sleep, run.job->paths.places[sleep.system_call].file);
  }
  return table.shares();
}

}  // namespace mpiwhy
