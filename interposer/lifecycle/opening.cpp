#include "interposer/lifecycle/recording.hpp"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "formats/folder/ownership.hpp"
#include "formats/journal/hash.hpp"
#include "formats/journal/options.hpp"

namespace mpiwhy::interposer::process {
namespace {

std::string wanted_folder(const Recording& recording, const World& world) {
  std::string folder = recording.options.output;
  if (folder.empty())
    folder = "mpiwhy-" + (recording.launch.several_programs ? "job" : base_name(read_link("/proc/self/exe")));
  if (!folder.starts_with('/')) folder = front->first_working_folder + ('/' + folder);
  while (folder.size() > 1 && (folder.ends_with('/') || folder.ends_with("/."))) folder.pop_back();
  return world.spawned ? folder + "/spawned" : folder;
}

// Rank 0 speaks for the job. If others fail alone, the conversion reports them as missing.
void tell_once(Recording& recording, const World& world, const std::string& message) {
  if (world.rank == 0 && !recording.told_user) tell_user(message);
  recording.told_user = true;
}

void write_facts(const Recording& recording, Thread& thread, const World& world, bool is_farm) {
  namespace property = formats::archive::property;
  Facts facts = read_program_and_host();
  facts.emplace_back(property::launcher, recording.launch.launcher);
  facts.emplace_back(property::mpi_family, mpi_family(world.library_version));
  facts.emplace_back(property::mpi_library, mpi_name_and_version(world.library_version));
  if (const auto launched_ns = recording.launch.started_ns) {
    const std::int64_t took_ns = thread.ring.header().process.started_ns - *launched_ns;
    facts.emplace_back(property::launch_ns, std::to_string(std::max<std::int64_t>(took_ns, 0)));
  }
  if (is_farm) facts.emplace_back(property::launched_ranks, std::to_string(recording.launch.ranks));
  facts.insert(facts.end(), recording.settings.begin(), recording.settings.end());
  for (const auto& [name, value] : facts) {
    if (!value.empty()) thread.ring.put_texts(journal::Kind::property, 0, name, value);
  }
}

void describe_process(const Recording& recording, journal::Process& process) {
  host_name().copy(process.host.data(), process.host.size() - 1);
  process.clock_id = Clock::identity();
  process.started_ns = std::min(start_ns_of(recording.identity), nanoseconds(front->loaded_at));
  process.first_reading = recording.first_reading;
  process.last_reading.replace(Clock::reading());
  // Two readings of the clock, and about 15 ns for the rest.
  process.ticks_per_call = 2 * Clock::cost_of_reading() + Clock::from_microseconds(15) / 1000;
}

// Fits the recording to the rank's share of the disk. False if even the least would be too much.
bool fit_to_disk(Recording& recording, Thread& thread) {
  constexpr std::int64_t usual_files = 8;
  constexpr std::uint64_t definitions_bytes = 64 << 10, least_timeline_bytes = 32 << 10;
  constexpr std::uint64_t large_ring_bytes =
      journal::header_bytes + journal::max_block_words * sizeof(journal::Word);
  Budget& budget = recording.budget;
  std::uint64_t& keep = recording.options.keep;
  const auto has = [&](std::uint64_t bytes) { return std::cmp_greater_equal(budget.disk_share(), bytes); };
  budget.set_aside(definitions_bytes);
  while (keep != 0 && !has(2 * keep)) keep = keep / 2 >= journal::least_keep ? keep / 2 : 0;
  if (keep != 0) {
    // Only the samples of the code are charged. Their journal has a header and a ring besides.
    budget.limit_to(journal::samples_share_of(keep) - large_ring_bytes);
    recording.long_bytes = journal::share_of_keep(keep, 0);
    budget.set_aside(2 * recording.long_bytes);
  } else if (has(6 * large_ring_bytes)) {
    budget.set_aside(2 * large_ring_bytes);
  } else {
    thread.ring.shrink_to(small_ring_words);
    budget.set_aside(thread.ring.bytes());
    if (recording.stack_sampler) recording.stack_sampler->leave_out(journal::Unsampled::for_room);
  }
  return has(least_timeline_bytes) && budget.take_files(usual_files);
}

// Empty if the rank has a folder and a journal, or else why not.
std::string open_folder(Recording& recording, Thread& thread, const World& world, const std::string& wanted,
                        std::int64_t task) {
  const auto look = [&recording, wanted] {
    recording.budget.look_at(wanted);
    return true;
  };
  const auto claim = [&recording, wanted, task, tells_starter = world.rank == 0 && !world.spawned] {
    recording.trace = formats::folder::claim(wanted, recording.job, task);
    if (recording.trace.empty()) return false;
    const std::string starter = tells_starter ? work_folder_of_starter() : "";
    recording.has_recorded_starter = !starter.empty();
    if (!starter.empty()) formats::folder::note_started_job(starter, recording.trace);
    return true;
  };
  const std::scoped_lock lock(recording.threads_mutex);
  if (thread.ring.have_done(look)) {
    if (!fit_to_disk(recording, thread)) return "No space left that the job could spare";
    if (thread.ring.have_done(claim) && open_journal(recording, thread, world.rank, world.ranks)) return {};
  }
  return errno == EEXIST      ? "another job is using it"
         : errno == ETIMEDOUT ? formats::folder::no_answer
                              : std::strerror(errno);
}

}  // namespace

bool open_journal(Recording& recording, Thread& thread, std::uint32_t rank, std::uint32_t ranks) {
  journal::Header& header = thread.ring.header();
  header.job = recording.job;
  header.rank = rank;
  header.ranks = ranks;
  header.thread = recording.journal_count;
  header.pid = getpid();
  header.writer = recording.identity;
  if (recording.options.keep != 0) {
    thread.ring.keep_within(journal::share_of_keep(recording.options.keep, header.thread),
                            recording.first_reading);
    thread.sites.keep_within(journal::LongLayout(header).definitions_bytes / 2);
  }
  const std::string path = formats::folder::new_journal_file(
      recording.trace, recording.job, formats::folder::journal_name(rank, header.thread));
  if (!thread.ring.attach(path, recording.options.keeping)) return false;
  ++recording.journal_count;
  thread.review_at = 0;
  return true;
}

bool open_first_journal(Recording& recording, Thread& thread, const World& world) {
  const Launch& launch = recording.launch;
  // Or the launcher does not match the MPI, which looks the same.
  const bool is_farm = world.ranks == 1 && launch.ranks > 1 && !world.spawned;
  const std::string wanted = wanted_folder(recording, world);
  recording.told_user = is_farm && launch.rank != 0;
  if (!recording.options.complaint.empty() && world.rank == 0 && !recording.told_user)
    tell_user(recording.options.complaint);

  // One rank needs to agree with nobody, and may be one of many that a script runs under one launcher.
  recording.job = world.ranks == 1 ? journal::mix(getpid(), read_nanoseconds(CLOCK_REALTIME))
                                   : journal::mix(journal::hash_text(launch.job), world.ranks);
  recording.budget.share_among(is_farm ? launch.ranks : world.ranks);
  recording.options.share_among(recording.budget.ranks());
  recording.budget.limit_to(recording.options.max_size);
  recording.rank = world.rank;
  recording.identity = formats::folder::identify(getpid()).value_or(journal::Identity{});
  describe_process(recording, thread.ring.header().process);
  if (!recording.writer.start()) {
    tell_once(
        recording, world,
        std::string("running untraced: cannot have a thread with files of its own: ") + std::strerror(errno));
    return false;
  }
  if (const std::string cause = open_folder(recording, thread, world, wanted, is_farm ? launch.rank : 0);
      !cause.empty()) {
    recording.writer.stop();
    recording.told_user = false;  // each task of a farm speaks for its own trace
    tell_once(recording, world, "running untraced: cannot write to " + wanted + ": " + cause);
    return false;
  }
  if (is_farm) {
    tell_once(recording, world,
              "the launcher started " + std::to_string(launch.ranks) +
                  " separate one-rank jobs, which each get a trace: " + wanted + ", " + wanted +
                  "-2 and so on. If they were meant to be one job, the launcher does not match this "
                  "program's MPI (" +
                  mpi_name_and_version(world.library_version) +
                  "): use that MPI's own mpirun, or the right srun --mpi=");
  }
  if (recording.trace != wanted && !recording.options.output.empty() && !world.spawned &&
      !recording.has_recorded_starter)
    tell_once(recording, world,
              wanted + " already holds another job's trace, so this one goes to " + recording.trace);

  write_facts(recording, thread, world, is_farm);
  thread.reviewed_position = thread.ring.written();
  thread.counters.disown_io();
  if (recording.stack_sampler) {
    recording.stack_sampler->move_to(
        formats::folder::new_journal_file(recording.trace, recording.job,
                                          formats::folder::samples_name(world.rank)),
        thread.ring.header(), launch.speaks_for_host);
  }
  return true;
}

}  // namespace mpiwhy::interposer::process
