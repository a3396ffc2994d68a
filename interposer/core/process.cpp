#include "interposer/core/process.hpp"

#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <memory>
#include <mutex>

#include "formats/journal/hash.hpp"
#include "formats/journal/names.hpp"
#include "interposer/core/conversion.hpp"
#include "interposer/core/facts.hpp"
#include "interposer/core/heartbeat.hpp"
#include "interposer/core/launch.hpp"
#include "interposer/core/options.hpp"
#include "interposer/core/trace_folder.hpp"

namespace mpiwhy::interposer::process {
namespace {

constexpr std::uint32_t first_ring_words = 32768;
constexpr std::uint32_t other_ring_words = 8192;

struct Recording {
  const Front& front;
  Options options = read_options();
  Launch launch;
  Facts settings;
  journal::ClockReading first_reading{};

  std::string trace;
  bool told_user = false;
  std::atomic<Thread*> main_thread = nullptr;  // set once the journals have a folder
  std::atomic<Mode> mode = Mode::tracing;
  std::atomic<std::int64_t> bytes_left = 0;
  std::unique_ptr<Heartbeat> heartbeat;
  Conversion conversion;
  bool finishes_at_exit = false;
  pid_t owner = 0;

  std::mutex threads_mutex;
  std::vector<Thread*> threads;
  std::uint32_t journal_count = 0;
  pthread_key_t thread_exit{};
};

Recording* recording = nullptr;  // never destroyed: MPI may be called from any exit handler

journal::Process& shared_header() { return recording->main_thread.load()->ring.header().process; }

void set_mode(Mode mode) {
  recording->mode = mode;
  ++epoch;
}

void change_mode(Mode from, Mode to) {
  if (recording->mode.compare_exchange_strong(from, to)) ++epoch;
}

void forget_thread(void* data) {
  auto* thread = static_cast<Thread*>(data);
  if (recording->mode == Mode::off || thread == recording->main_thread) return;
  mpiwhy_thread.recorder = nullptr;
  const std::scoped_lock lock(recording->threads_mutex);
  std::erase(recording->threads, thread);
  delete thread;
}

Thread* new_thread() {
  const std::scoped_lock lock(recording->threads_mutex);
  auto* thread = new Thread(recording->threads.empty() ? first_ring_words : other_ring_words);
  thread->folds_polls = recording->options.fold_polls;
  recording->threads.push_back(thread);
  pthread_setspecific(recording->thread_exit, thread);
  mpiwhy_thread.recorder = thread;
  return thread;
}

bool open_journal(Thread& thread, std::uint64_t job, std::uint32_t rank, std::uint32_t ranks) {
  const std::scoped_lock lock(recording->threads_mutex);
  journal::Header& header = thread.ring.header();
  header.job = job;
  header.rank = rank;
  header.ranks = ranks;
  header.thread = recording->journal_count;
  header.pid = getpid();
  if (header.thread == journal::max_threads ||
      !thread.ring.attach(journal::journal_file(recording->trace, rank, header.thread)))
    return false;
  ++recording->journal_count;
  thread.review_at = 0;
  return true;
}

void join_running_recording(Thread& thread) {
  const journal::Header& main = recording->main_thread.load()->ring.header();
  if (open_journal(thread, main.job, main.rank, main.ranks)) return thread.sampler.open();
  thread.mode = Mode::off;
  stop_timeline(journal::Stop::write_error);
}

// Flushes the ring, and charges what the thread has added to the size limit.
void review(Thread& thread) {
  // A call takes this much more in the archive than in the journal, so the smallest takes 9/4 as much.
  constexpr std::int64_t growth_per_call = 20;
  constexpr std::int64_t spare_words = 1024;  // so that few calls have a flush inside them
  const std::uint64_t position = thread.ring.written();
  const auto charge = static_cast<std::int64_t>(
      (position - thread.reviewed_position) * sizeof(journal::Word) + growth_per_call * thread.calls);
  thread.reviewed_position = position;
  thread.calls = 0;
  const std::int64_t words_left = (recording->bytes_left -= charge) / 18;
  if (words_left < 64) return stop_timeline(journal::Stop::max_size);
  if (!thread.ring.flush()) return stop_timeline(journal::Stop::write_error);
  thread.review_at = position + std::min(words_left, thread.ring.header().ring_words - spare_words);
}

void follow_process_mode(Thread& thread) {
  thread.epoch = epoch;
  const Mode mode = recording->mode;
  if (thread.mode == Mode::off || thread.mode == mode) return;
  if (mode == Mode::tracing || mode == Mode::paused) {
    thread.last_time = std::max(thread.last_time, Clock::now());
    thread.ring.put(journal::Kind::recording, mode == Mode::tracing, thread.last_time);
  }
  thread.mode = mode;
}

void at_exit(int status, void*) {
  if (getpid() != recording->owner) return;
  if (recording->finishes_at_exit) {
    prepare_to_finish();
    finish();
  } else if (recording->mode != Mode::off) {
    return note_ending(journal::Ending::unfinalized);  // a later exit handler may still call MPI_Finalize
  }
  recording->conversion.wait_for_own_part();
  if (status != 0) wait_for_whole_archive(recording->trace);
}

std::string wanted_folder(const World& world) {
  std::string folder = recording->options.output;
  if (folder.empty())
    folder =
        "mpiwhy-" + (recording->launch.several_programs ? "job" : base_name(read_link("/proc/self/exe")));
  if (!folder.starts_with('/')) folder = recording->front.first_working_folder + ('/' + folder);
  while (folder.size() > 1 && (folder.ends_with('/') || folder.ends_with("/."))) folder.pop_back();
  return world.spawned ? folder + "/spawned" : folder;
}

// Rank 0 speaks for the job. If others fail alone, the conversion reports them as missing.
void tell_once(const World& world, const std::string& message) {
  if (world.rank == 0 && !recording->told_user) tell_user(message);
  recording->told_user = true;
}

void write_facts(Thread& thread, const World& world, bool launcher_mismatch) {
  namespace property = formats::archive::property;
  Facts facts = read_program_and_host();
  facts.emplace_back(property::launcher, recording->launch.launcher);
  facts.emplace_back(property::mpi_family, mpi_family(world.library_version));
  facts.emplace_back(property::mpi_library, mpi_name_and_version(world.library_version));
  if (launcher_mismatch)
    facts.emplace_back(property::launched_ranks, std::to_string(recording->launch.ranks));
  facts.insert(facts.end(), recording->settings.begin(), recording->settings.end());
  for (const auto& [name, value] : facts) {
    if (!value.empty())
      thread.ring.put_parts(journal::Kind::property, 0, {{name.c_str(), name.size() + 1}, value});
  }
}

void describe_process(journal::Process& process) {
  host_name().copy(process.host.data(), process.host.size() - 1);
  process.clock_id = Clock::identity();
  process.started_ns = std::min(process_start_ns(), nanoseconds(recording->front.loaded_at));
  process.first_reading = recording->first_reading;
  process.last_reading.replace(Clock::reading());
  // Two readings of the clock, and about 15 ns for the rest.
  process.ticks_per_call = 2 * Clock::cost_of_reading() + Clock::from_microseconds(15) / 1000;
}

bool begin_journals(const World& world) {
  const Launch& launch = recording->launch;
  const bool mismatch = world.ranks == 1 && launch.ranks > 1 && !world.spawned;
  if (mismatch && launch.rank != 0) return false;
  if (mismatch) {
    tell_once(world, "the launcher does not match this program's MPI (" +
                         mpi_name_and_version(world.library_version) + "): it started " +
                         std::to_string(launch.ranks) +
                         " separate one-rank jobs, which all do the same work. Use that MPI's own mpirun, or "
                         "the right srun --mpi=; only the first job is recorded");
  }
  if (!recording->options.complaint.empty() && world.rank == 0) tell_user(recording->options.complaint);

  // One rank needs to agree with nobody, and may be one of many that a script runs under one launcher.
  const std::uint64_t job = world.ranks == 1 ? journal::mix(getpid(), read_nanoseconds(CLOCK_REALTIME))
                                             : journal::mix(journal::hash_text(launch.job), world.ranks);
  const std::string wanted = wanted_folder(world);
  auto* thread = static_cast<Thread*>(mpiwhy_thread.recorder);
  if (!thread) return false;
  describe_process(thread->ring.header().process);
  recording->trace = claim_folder(wanted, job);
  if (recording->trace.empty() || !open_journal(*thread, job, world.rank, world.ranks)) {
    const std::string cause = errno == EEXIST ? "another job is using it" : std::strerror(errno);
    tell_once(world, "running untraced: cannot write to " + wanted + ": " + cause);
    return false;
  }
  if (recording->trace != wanted && !recording->options.output.empty() && !world.spawned)
    tell_once(world, wanted + " already holds another job's trace, so this one goes to " + recording->trace);

  write_facts(*thread, world, mismatch);
  thread->reviewed_position = thread->ring.written();
  thread->sampler.disown_io();
  recording->bytes_left = static_cast<std::int64_t>(recording->options.max_size);
  recording->owner = getpid();
  recording->heartbeat = std::make_unique<Heartbeat>(thread->ring.header().process);
  recording->main_thread = thread;
  pthread_atfork(nullptr, nullptr, [] { set_mode(Mode::off); });
  on_exit(at_exit, nullptr);
  ++epoch;
  return true;
}

bool is_recording() { return recording->main_thread && recording->mode != Mode::off; }

// Runs a step with errno kept. A failure, which can only be a lack of memory, ends the recording.
template <class Step>
void safely(Step step) noexcept {
  const KeepErrno keep;
  try {
    step();
  } catch (const std::exception&) {
    set_mode(Mode::off);
  }
}

}  // namespace

void attach(const Front& front) noexcept try {
  recording = new Recording{front};
  next_definitions = front.next;
  Clock::choose(recording->options.avoid_cycle_counter);
  recording->first_reading = Clock::reading();
  if (pthread_key_create(&recording->thread_exit, forget_thread) != 0) set_mode(Mode::off);
} catch (const std::exception&) {
  next_definitions = nullptr;
}

Thread* updated_thread(bool at_boundary) noexcept {
  if (recording->mode == Mode::off) return nullptr;
  auto* thread = static_cast<Thread*>(mpiwhy_thread.recorder);
  if (at_boundary) pause(false);
  if (thread && thread->epoch == epoch && thread->mode == Mode::counting) return thread;
  safely([&] {
    if (!thread) thread = new_thread();
    if (thread->mode != Mode::off && !thread->ring.attached() && recording->main_thread)
      join_running_recording(*thread);
    if (thread->mode != Mode::off && thread->ring.attached() && recording->mode != Mode::counting &&
        thread->ring.written() >= thread->review_at)
      review(*thread);
    follow_process_mode(*thread);
  });
  if (!thread || thread->mode == Mode::off) return nullptr;
  // Before MPI_Init there is no file to flush to, and room must be left for MPI_Init itself.
  const bool full = !thread->ring.attached() && thread->ring.written() >= thread->review_at;
  return full && !at_boundary ? nullptr : thread;
}

void prepare() noexcept {
  safely([] {
    recording->launch = read_launch();
    recording->settings = read_settings();
    if (Thread* thread = updated_thread(true)) thread->sampler.open();
  });
}

void start(const World& world) noexcept {
  safely([&] {
    if (!recording->main_thread && recording->mode != Mode::off && !begin_journals(world))
      set_mode(Mode::off);
  });
}

void pause(bool paused) noexcept {
  change_mode(paused ? Mode::tracing : Mode::paused, paused ? Mode::paused : Mode::tracing);
}

void stop_timeline(journal::Stop reason) noexcept {
  if (!is_recording() || recording->mode == Mode::counting) return;
  shared_header().stopped_at = Clock::now();
  shared_header().stop = reason;
  change_mode(recording->mode, Mode::counting);
}

void note_ending(journal::Ending ending) noexcept {
  if (!is_recording()) return;
  recording->heartbeat->beat();
  if (shared_header().ending != journal::Ending::aborted) shared_header().ending = ending;
}

void prepare_to_finish() noexcept {
  if (!is_recording()) return;
  safely([] { recording->heartbeat->finish(); });
  if (auto* thread = static_cast<Thread*>(mpiwhy_thread.recorder)) thread->sampler.disown_io();
}

void finish() noexcept {
  if (!is_recording()) return;
  note_ending(journal::Ending::finalized);
  set_mode(Mode::off);
  safely([] {
    const std::scoped_lock lock(recording->threads_mutex);
    const std::uint32_t rank = recording->main_thread.load()->ring.header().rank;
    for (Thread* thread : recording->threads) thread->ring.detach();
    const std::string converter = std::string(recording->front.own_folder) + "/mpiwhy/mpiwhy-convert";
    const bool quiet = recording->options.quiet || recording->told_user;
    if (!recording->conversion.start(
            {converter, recording->trace, std::to_string(rank), quiet ? "quiet" : "tell"}) &&
        rank == 0) {
      tell_user("cannot run " + converter + " (" + std::strerror(errno) + "); run: mpiwhy recover " +
                recording->trace);
    }
    on_exit(at_exit, nullptr);  // the first one has run already if MPI_Finalize came from an exit handler
  });
}

void finish_at_exit(bool wanted) noexcept { recording->finishes_at_exit = wanted; }

}  // namespace mpiwhy::interposer::process
