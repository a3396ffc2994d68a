#include "interposer/sampling/stack_sampler.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <csignal>

#include "formats/folder/layout.hpp"
#include "formats/journal/hash.hpp"
#include "formats/journal/sampling.hpp"
#include "interposer/host/facts.hpp"
#include "interposer/host/own_stack.hpp"
#include "interposer/sampling/sleeping_thread.hpp"

namespace mpiwhy::interposer {
namespace {

constexpr std::int64_t millisecond_ns = 1'000'000;
// While the sampler follows a script, it does not hear that it is wanted.
constexpr std::int64_t longest_deaf_ns = 20 * millisecond_ns;
constexpr std::size_t first_argument = 7;  // of a system call, among the general registers
constexpr std::size_t most_sampled_threads = 512;
constexpr std::uint64_t rounds_between_checks = 32;
// A thread that missed less than this part of a pause lost it to us, not to a sleep.
constexpr std::int64_t never_asleep = 50;
// A copied journal's ring is written out whole, ten times a second.
constexpr std::uint64_t words_between_flushes = 2048;
// Each time that the samples have taken this part of their share, their rate is halved. The first part lasts
// at least a second, and each further one twice as long.
constexpr std::uint64_t thinning_part = 22;

// A little off the round number, which a program's steps may last too.
std::int64_t period_for(unsigned rate) { return 1'013'000'000 / rate; }

}  // namespace

// Only the main thread can be given a stack for signals, so no other gets a timer unless the user asks.
StackSampler::StackSampler(const Options& options, std::size_t ranks_on_host, WriterThread& writer,
                           Budget& budget)
    : options_(options),
      period_ns_(period_for(options.sample_rate)),
      main_thread_(static_cast<int>(syscall(SYS_gettid))),
      ranks_on_host_(ranks_on_host),
      budget_(budget),
      ring_(journal::max_block_words, writer) {
  ring_.wait_patiently();
  if (options.sampling == Sampling::perf) perf_buffers_ = SIZE_MAX;
  if (options.sampling == Sampling::any_way && allows_perf())
    perf_buffers_ = journal::perf_buffers_for_each_of(ranks_on_host);
  const std::scoped_lock lock(threads_mutex_);
  started_ = thread_.start([this] { run(); });
  stopping_ = !started_;
  if (started_ && perf_buffers_ == 0 &&
      (options.sampling == Sampling::timer || journal::timers_spare_system_calls()) &&
      make_room_for_signals())
    threads_[main_thread_].source = timer_snapshots(main_thread_, period_ns_, script_);
  if (started_ && perf_buffers_ > 0 && options.sampling == Sampling::any_way &&
      journal::timers_spare_system_calls())
    blind_to_floats_ = this;
}

void StackSampler::watch_floats() {
  StackSampler* sampler = blind_to_floats_;
  if (!sampler || syscall(SYS_gettid) != sampler->main_thread_) return;
  // The return from a signal handler would take our stack for signals away again.
  std::uint64_t blocked = 0;
  syscall(SYS_rt_sigprocmask, SIG_BLOCK, nullptr, &blocked, sizeof blocked);
  if (blocked != 0) return;
  blind_to_floats_ = nullptr;
  on_own_stack([&] {
    const std::scoped_lock lock(sampler->mutex_);
    if (!sampler->stopping_ && make_room_for_signals())
      sampler->floats_ =
          timer_snapshots(sampler->main_thread_, 2 * sampler->period_ns_, 0, journal::Occasion::for_floats)
              .release();
  });
}

void StackSampler::move_to(std::string path, journal::Header& main, bool speaks_for_host) {
  const std::scoped_lock lock(mutex_);
  main_header_ = &main;
  main.unsampled = unsampled_;
  if (stopping_) return;
  journal::Header& header = ring_.header();
  header.job = main.job;
  header.rank = main.rank;
  header.ranks = main.ranks;
  path_ = std::move(path);
  speaks_for_host_ = speaks_for_host;
  changed_.notify_all();
}

void StackSampler::stop() {
  const std::scoped_lock lock(mutex_);
  stopping_ = true;
  changed_.notify_all();
}

void StackSampler::finish() {
  stop();
  if (std::exchange(started_, false)) thread_.join_within(formats::folder::patience_s);
  // Samples that only lack the last moments still stand for the run.
  constexpr Ticks one_in = 20;
  const std::scoped_lock lock(mutex_);
  if (main_header_ && given_up_at_ != 0 &&
      (Clock::now() - given_up_at_) * one_in < given_up_at_ - created_at_)
    main_header_->unsampled &= static_cast<std::uint64_t>(journal::Unsampled::other_threads);
}

void StackSampler::leave_out(journal::Unsampled what) {
  if (what != journal::Unsampled::other_threads) stop();
  const std::scoped_lock lock(mutex_);
  if (what != journal::Unsampled::other_threads && given_up_at_ == 0) given_up_at_ = Clock::now();
  unsampled_ |= static_cast<std::uint64_t>(what);
  if (main_header_) main_header_->unsampled = unsampled_;
}

bool StackSampler::has_snapshots() {
  const std::unique_lock lock(threads_mutex_, std::try_to_lock);
  return !lock || std::ranges::any_of(threads_, [](const auto& entry) {
    return entry.second.source && !entry.second.source->is_empty();
  });
}

void StackSampler::catch_up() {
  if (stopping_ || !has_snapshots()) return;
  std::unique_lock lock(mutex_);
  if (std::exchange(is_behind_, true)) return;  // it may be stuck in a file system
  changed_.notify_all();
  changed_.wait_for(lock, std::chrono::milliseconds(100), [&] { return !is_behind_ || stopping_; });
}

void StackSampler::give_up(Abilities lost) {
  if ((lost & ability::journals) != 0) return finish();
  if ((lost & ability::timers) != 0 && stop_all_timers() && perf_buffers_ == 0)
    leave_out(journal::Unsampled::for_sandbox);
}

void StackSampler::before_signal_stack(Address setter) {
  if (!stop_own_timer_unless_fit(setter) || perf_buffers_ > 0) return;
  leave_out(syscall(SYS_gettid) == main_thread_ ? journal::Unsampled::for_signals
                                                : journal::Unsampled::other_threads);
}

void StackSampler::run() {
  const std::scoped_lock lock(threads_mutex_);
  if (leave_the_applications_descriptors()) {
    std::unique_ptr<SnapshotSource>& source = threads_[main_thread_].source;
    if (perf_buffers_ > 0) source = perf_snapshots(main_thread_, period_ns_, script_);
    source ? take_rounds() : leave_out(journal::Unsampled::for_signals);
  }
  stop();
  threads_.clear();
  delete floats_.exchange(nullptr);
  if (ring_.attached() && ring_.close()) ring_.detach();
}

void StackSampler::take_rounds() {
  stacks_.note_time();
  stacks_.look_for_new_code();
  ring_.put_texts(journal::Kind::property, 0, formats::archive::property::sampling,
                  threads_[main_thread_].source->way());
  for (const auto& [name, value] : read_caches(main_thread_, ranks_on_host_))
    ring_.put_texts(journal::Kind::property, 0, name, value);
  const std::int64_t longest_ns = std::min(snapshots_held * period_ns_ * 2 / 3, 100 * millisecond_ns);
  std::int64_t age_ns = 0;
  for (bool last = false; !last && budget_.left() > 0 && !ring_.failed(); ++rounds_) {
    // Short at first, to find new threads and the sleeps of a short job; and uneven, to keep in step with
    // nothing.
    std::int64_t pause_ns = std::min(std::max(age_ns / 5, 20 * millisecond_ns), longest_ns);
    if (files_.is_busy()) pause_ns = std::min(pause_ns, 50 * millisecond_ns);
    pause_ns += static_cast<std::int64_t>(journal::mix(rounds_, 1) % (pause_ns / 2)) - pause_ns / 4;
    const std::int64_t before_ns = kernel_monotonic_ns();
    const std::string new_path = pause_for(pause_ns);
    last = stopping_;
    pause_ns = std::min(kernel_monotonic_ns() - before_ns, 2 * pause_ns);
    age_ns += pause_ns;
    if (!new_path.empty() && !ring_.attach(new_path, options_.keeping)) break;
    if (!new_path.empty())
      gpus_.begin(kernel_monotonic_ns(), main_header_->process.started_ns, speaks_for_host_);
    take_round(pause_ns);
    gpus_.look(last);
    if (!ring_.attached() || (rounds_ % thinning_ != 0 && !last)) continue;
    files_.look(last);
    if (!last) take_bursts();
  }
}

// Returns the journal's path, if that has just become known.
std::string StackSampler::pause_for(std::int64_t pause_ns) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::nanoseconds(pause_ns);
  const auto is_wanted = [&] { return stopping_ || is_behind_ || !path_.empty(); };
  const auto main = script_ == 0 ? threads_.end() : threads_.find(main_thread_);
  SnapshotSource* source = main == threads_.end() ? nullptr : main->second.source.get();
  for (;;) {
    threads_mutex_.unlock();
    std::unique_lock lock(mutex_);
    for (bool follows = source != nullptr; follows && !is_wanted(); lock.lock()) {
      const std::chrono::nanoseconds left = deadline - std::chrono::steady_clock::now();
      lock.unlock();
      follows = left.count() > 0 && source->follow_script(std::min(left.count(), longest_deaf_ns));
    }
    changed_.wait_until(lock, deadline, is_wanted);
    threads_mutex_.lock();
    if (!is_behind_) return std::exchange(path_, {});
    lock.unlock();
    stacks_.note_time();
    drain_sources();
    lock.lock();
    is_behind_ = false;
    changed_.notify_all();
  }
}

// Until MPI_Init has returned, the ring cannot be emptied.
bool StackSampler::has_room() const {
  return ring_.attached() || ring_.written() < journal::max_block_words * 3 / 4;
}

void StackSampler::drain_sources() {
  constexpr std::int64_t growth_in_archive = 24;
  scripts_.forget_code();
  for (auto& entry : threads_) {
    Watched& thread = entry.second;
    if (!thread.source) continue;
    thread.source->drain([&](Snapshot snapshot) {
      if (snapshot.occasion == journal::Occasion::in_burst) return registers_.write(snapshot, thread.number);
      thread.has_run = true;
      if (snapshot.doing == formats::archive::Doing::system_call && snapshot.general[first_argument] != 0)
        files_.note_system_call(snapshot.general[first_argument], snapshot.lasted_ns);
      if (thread.number != 0) unsampled_ns_ -= snapshot.lasted_ns;
      if (++thread.snapshots % thinning_ != 0 || !has_room()) return;
      write(snapshot, thread);
      charge(growth_in_archive);
    });
  }
  if (SnapshotSource* floats = floats_) {
    floats->drain([&](const Snapshot& snapshot) {
      if (rounds_ % thinning_ == 0 && has_room()) registers_.write(snapshot, 0);
    });
  }
}

// Of the main thread and of one other, so that the cost does not grow with the threads.
void StackSampler::take_bursts() {
  constexpr std::int64_t least_pause_ns = 70 * millisecond_ns;
  const std::int64_t now_ns = kernel_monotonic_ns();
  if (now_ns < next_burst_ns_) return;
  next_burst_ns_ = now_ns + std::max(least_pause_ns, 5 * period_ns_);
  const auto take = [&](Watched& thread) {
    if (!thread.source || !std::exchange(thread.has_run, false)) return false;
    if (const auto counts = thread.source->take_burst(thread.number == 0))
      ring_.put(journal::Kind::hardware_counts, thread.number, *counts);
    return true;
  };
  bool is_running = take(threads_[main_thread_]);
  auto next = threads_.upper_bound(last_in_turn_);
  for (std::size_t tries = 0; tries < threads_.size(); ++tries, ++next) {
    if (next == threads_.end()) next = threads_.begin();
    if (!take(next->second)) continue;
    last_in_turn_ = next->first;
    is_running = true;
    break;
  }
  // A short job needs its first few rates soon.
  if (is_running && (++bursts_ <= 8 || bursts_ % 4 == 0))
    ring_.put_parts(journal::Kind::memory_rate, memory_.bytes_per_second(), {});
}

void StackSampler::charge(std::uint64_t bytes) {
  budget_.charge(static_cast<std::int64_t>(bytes));
  bytes_used_ += bytes;
}

void StackSampler::take_round(std::int64_t pause_ns) {
  if (!has_room()) return;
  stacks_.note_time();
  // Reading /proc costs more than all the rest, so it is done seldom unless the clocks give cause.
  const bool is_thorough = std::has_single_bit(rounds_) || rounds_ % rounds_between_checks == 0;
  if (is_thorough) stacks_.look_for_new_code();
  const std::int64_t main_ns = read_nanoseconds(cpu_clock_of(main_thread_));
  const std::int64_t main_ran_ns = main_ns - std::exchange(main_cpu_ns_, main_ns);
  if (main_ran_ns < pause_ns - pause_ns / never_asleep) look_at_main_thread(pause_ns, main_ran_ns);
  const std::int64_t process_ns = read_nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
  unsampled_ns_ += process_ns - std::exchange(process_cpu_ns_, process_ns) - main_ran_ns;
  drain_sources();
  if (is_thorough || unsampled_ns_ > period_ns_ / 2) follow_threads(pause_ns);
  charge((ring_.written() - std::exchange(words_charged_, ring_.written())) * sizeof(journal::Word));
  // A long recording's budget has only them in it.
  const std::uint64_t limit = std::max<std::int64_t>(budget_.limit(), 0);
  const std::uint64_t share = options_.keep != 0 ? limit : journal::samples_share_of(limit);
  thinning_ = std::uint64_t{1} << std::min(bytes_used_ * thinning_part / (share + 1), thinning_part);
  if (ring_.attached() && ring_.written() - ring_.flushed() > words_between_flushes) ring_.flush();
  ring_.header().slow_path_ticks = Clock::from_microseconds(read_nanoseconds(CLOCK_THREAD_CPUTIME_ID) / 1000);
}

void StackSampler::write(Snapshot snapshot, Watched& thread) {
  const std::int64_t made_up_ns = std::min(thread.missed_ns, period_ns_);
  thread.missed_ns -= made_up_ns;
  snapshot.lasted_ns = snapshot.lasted_ns * static_cast<std::int64_t>(thinning_) + made_up_ns;
  if (snapshot.script) scripts_.write(*snapshot.script);
  write_stack(snapshot, thread.number);
  registers_.write(snapshot, thread.number);
}

void StackSampler::write_stack(const Snapshot& snapshot, std::uint32_t thread) {
  stacks_.write(snapshot, thread);
  if (gpus_.wants_sample_at(snapshot.monotonic_ns) && stacks_.is_in_gpu_runtime(snapshot)) gpus_.note_use();
}

void StackSampler::look_at_main_thread(std::int64_t pause_ns, std::int64_t ran_ns) {
  constexpr int most_yields = 2;
  if (rounds_ % thinning_ != 0) return;
  std::int64_t lasted_ns = pause_ns;
  auto sleeper = look_at_sleeper(main_thread_);
  // The kernel ends timers together. So a thread that takes short naps often wakes with this one, and then
  // waits for its core.
  for (int yields = 0; !sleeper && 2 * ran_ns < pause_ns && yields < most_yields; ++yields) {
    syscall(SYS_sched_yield);
    sleeper = look_at_sleeper(main_thread_);
    lasted_ns = pause_ns - ran_ns;
  }
  if (!sleeper) return;
  const std::int64_t now_ns = kernel_monotonic_ns();
  std::array<journal::Word, journal::sampled_stack_bytes / sizeof(journal::Word)> stack;
  const std::size_t bytes = copy_own_memory(sleeper->registers.sp, std::as_writable_bytes(std::span(stack)));
  python::Positions positions;
  python::capture(script_, positions);
  scripts_.forget_code();
  scripts_.write(positions);
  ring_.put_texts(journal::Kind::waited_on, 0, sleeper->system_call, sleeper->subject);
  write_stack({now_ns, lasted_ns * static_cast<std::int64_t>(thinning_), sleeper->doing, sleeper->registers,
               std::span(stack).first(bytes / sizeof(journal::Word))},
              0);
}

void StackSampler::watch(int thread, std::int64_t missed_ns) {
  const std::size_t sources =
      std::ranges::count_if(threads_, [](const auto& entry) { return entry.second.source != nullptr; });
  Watched& watched = threads_[thread] = {.number = numbered_threads_++, .missed_ns = missed_ns};
  if (sources < perf_buffers_) watched.source = perf_snapshots(thread, period_ns_);
  if (options_.sampling == Sampling::timer) watched.source = timer_snapshots(thread, period_ns_);
  // It may also just have ended.
  if (!watched.source && read_nanoseconds(cpu_clock_of(thread)) != 0)
    leave_out(journal::Unsampled::other_threads);
}

// A thread that has hardly run, as most helpers have, gets no buffer.
void StackSampler::follow_threads(std::int64_t pause_ns) {
  unsampled_ns_ = 0;
  const std::set<std::string> names = list_folder("/proc/self/task");
  std::erase_if(threads_, [&](const auto& entry) { return !names.contains(std::to_string(entry.first)); });
  for (const std::string& name : names) {
    const int thread = static_cast<int>(to_number(name));
    if (threads_.contains(thread) || threads_.size() >= most_sampled_threads) continue;
    const std::int64_t used_ns = read_nanoseconds(cpu_clock_of(thread));
    if (used_ns < period_ns_ / 2) continue;
    if (OwnThread::is_ours("/proc/self/task/" + name))
      threads_[thread] = {};
    else
      watch(thread, std::min(used_ns, pause_ns + period_ns_));
  }
}

}  // namespace mpiwhy::interposer
