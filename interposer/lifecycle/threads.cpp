// The recordings of a rank's threads: who gets which, and how much each may write.

#include <algorithm>
#include <utility>

#include "formats/folder/ownership.hpp"
#include "interposer/lifecycle/recording.hpp"
#include "interposer/threads/totals.hpp"

namespace mpiwhy::interposer::process {
namespace {

namespace folder = formats::folder;

// Each flush is a switch to the writer thread and back, so large rings cost less time. But a program with
// hundreds of threads needs its address space. Past as many, a new thread goes on in the journal of one that
// has ended.
constexpr std::size_t few_threads = 8;
constexpr std::int64_t plenty_of_bytes = 64 << 20;

// So that few calls have a flush inside them.
constexpr std::int64_t spare_words = 1024;

// Charges what the thread has added, in place of what it had reserved.
void settle(Budget& budget, Thread& thread) {
  const std::uint64_t position = thread.ring.written();
  budget.charge(
      static_cast<std::int64_t>((position - thread.reviewed_position) * sizeof(journal::Word) +
                                journal::growth_per_call * (thread.calls() - thread.reviewed_calls)));
  budget.reserve(-std::exchange(thread.reserved_bytes, 0));
  thread.reviewed_position = position;
  thread.reviewed_calls = thread.calls();
}

void review_long(Thread& thread) {
  if (!thread.ring.flush()) return stop_after_failure(thread);
  if (thread.ring.is_nearly_full()) return stop_timeline(journal::Stop::max_size);
  thread.review_at = thread.ring.written() + thread.ring.header().ring_words - spare_words;
  // A window's first sample is compared with the last one before it, which must not be old.
  thread.end_long_interval(Clock::now(), true);
}

// False if another rank has found the disk or the quota full. Both looks are seldom, as on a shared file
// system they ask the servers.
bool finds_room(Recording& recording, Thread& thread) {
  const bool at_disk = recording.budget.needs_another_look();
  if (!at_disk && recording.budget.used() - recording.used_at_last_look < 8 << 20) return true;
  recording.used_at_last_look = recording.budget.used();
  thread.ring.ask([&recording, at_disk] {
    if (at_disk) recording.budget.look_at(recording.trace);
    recording.is_marked_full = folder::was_told(recording.trace, recording.job, folder::news::full);
    return true;
  });
  return !recording.is_marked_full;
}

// The timelines leave the samples their share, and the rest is about half whole and half in windows. But more
// windows than this tell nothing new.
constexpr std::int64_t most_pages_bytes = 64 << 20, least_pages_bytes = 128 << 10;

std::int64_t for_timelines(std::int64_t limit) {
  return limit - static_cast<std::int64_t>(journal::samples_share_of(limit));
}

// A stream may grow by a third while it is being digested.
bool is_time_to_thin(const Budget& budget, std::int64_t limit) {
  const std::int64_t all = for_timelines(limit);
  return budget.used() >= (all - std::min(all / 2, 2 * most_pages_bytes)) / 4 * 3;
}

// False if the thread has to go on as it is.
bool thin(Recording& recording, Thread& thread, std::int64_t limit) {
  Budget& budget = recording.budget;
  const std::int64_t taken = budget.used() + budget.reserved();
  const std::int64_t unthinned = std::max<std::int64_t>(recording.journal_count - recording.thinned_count, 1);
  // A part is left for threads that have yet to start.
  thread.reserved_bytes =
      std::clamp((for_timelines(limit) - taken) / 4 * 3 / unthinned, least_pages_bytes, most_pages_bytes);
  if (taken + thread.reserved_bytes > limit) return false;
  budget.reserve(thread.reserved_bytes);
  thread.ring.ask([&recording, &thread] {
    folder::tell_other_ranks(recording.trace, recording.job, folder::news::thinned);
    return thread.ring.thin(thread.reserved_bytes, recording.first_reading);
  });
  budget.reserve(-thread.reserved_bytes);
  if (!thread.ring.has_pages()) return false;
  budget.charge(thread.reserved_bytes);
  ++recording.thinned_count;
  thread.sites.keep_within(journal::LongLayout(thread.ring.header()).definitions_bytes / 2);
  return true;
}

// Why the rank cannot have a journal for this thread too.
journal::Stop pay_for_journal(Recording& recording, Thread& thread) {
  constexpr std::int64_t files = 3;  // with its events and its definitions
  Budget& budget = recording.budget;
  if (!budget.take_files(files)) return journal::Stop::disk_space;
  if (recording.journal_count == journal::max_threads) return journal::Stop::max_size;
  if (recording.options.keep == 0) {
    if (std::cmp_less(budget.left() - budget.reserved(), thread.ring.bytes())) return budget.what_limits();
    budget.charge(static_cast<std::int64_t>(thread.ring.bytes()));
    return journal::Stop::none;
  }
  const std::uint64_t share = journal::share_of_keep(recording.options.keep, recording.journal_count);
  if (std::cmp_less(budget.disk_share(), 2 * share)) return journal::Stop::disk_space;
  if ((recording.long_bytes += share) > std::max(recording.options.max_size, recording.options.keep))
    return journal::Stop::max_size;
  budget.set_aside(2 * share);
  return journal::Stop::none;
}

}  // namespace

Thread* take_thread(Recording& recording) {
  const std::scoped_lock lock(recording.threads_mutex);
  const bool has_plenty = recording.threads.size() < few_threads && recording.budget.left() > plenty_of_bytes;
  if (!has_plenty && !recording.idle_threads.empty()) {
    Thread* thread = recording.idle_threads.back();
    recording.idle_threads.pop_back();
    if (thread->ring.attached() && recording.mode != Mode::counting) thread->counters.open();
    thread->expect_another_owner();
    return thread;
  }
  const bool is_large = recording.threads.empty() || has_plenty;
  recording.idle_threads.reserve(recording.threads.size() + 1);
  Thread* thread = recording.threads.emplace_back(
      new Thread(is_large ? journal::max_block_words : small_ring_words, recording.writer, give_up_thread));
  thread->follow(recording.options);
  return thread;
}

void put_thread_back(Recording& recording, Thread& thread) {
  thread.counters.close();
  if (!thread.ring.has_pages() && thread.ring.attached()) {
    settle(recording.budget, thread);
    thread.review_at = 0;
  }
  const std::scoped_lock lock(recording.threads_mutex);
  recording.idle_threads.push_back(&thread);
}

void join_running_recording(Recording& recording, Thread& thread) {
  const journal::Header& main = recording.main_thread.load()->ring.header();
  const std::scoped_lock lock(recording.threads_mutex);
  if (recording.mode == Mode::counting) return;
  if (const journal::Stop lack = pay_for_journal(recording, thread); lack != journal::Stop::none)
    return stop_timeline(lack);
  if (!open_journal(recording, thread, main.rank, main.ranks))
    return stop_timeline(journal::Stop::write_error);
  thread.counters.open();
}

// With several journals, the rank's timeline would end at another time in each.
void make_room_for_the_job(Recording& recording, Thread& thread) {
  on_own_stack([&] {
    if (const auto cut = recording.journal_count == 1 ? thread.ring.give_back() : std::nullopt) {
      thread.ring.header().process.stopped_at = cut->time;
      for (std::size_t site = 1; site < cut->dropped.size(); ++site)
        totals.add(thread.sites.functions_of_sites().at(site), cut->dropped[site]);
    }
    thread.ring.have_done([&recording] {
      return folder::tell_other_ranks(recording.trace, recording.job, folder::news::full);
    });
  });
}

void review(Recording& recording, Thread& thread) {
  if (thread.ring.has_pages()) return review_long(thread);
  // The smallest call has two words.
  constexpr auto most_bytes_per_word =
      static_cast<std::int64_t>(sizeof(journal::Word) + journal::growth_per_call / 2);
  constexpr std::int64_t words_of_a_large_call = 64;

  Budget& budget = recording.budget;
  settle(budget, thread);
  if (!finds_room(recording, thread)) {
    stop_timeline(journal::Stop::write_error);
    return make_room_for_the_job(recording, thread);
  }
  // The event file is larger than the journal, and must stay within `ulimit -f` too.
  const std::uint64_t file_limit = file_size_limit();
  const bool file_limit_is_less = std::cmp_less(file_limit, budget.limit());
  const std::int64_t limit = file_limit_is_less ? static_cast<std::int64_t>(file_limit) : budget.limit();
  const std::int64_t words_left = (limit - budget.used() - budget.reserved()) / most_bytes_per_word;
  if (words_left < words_of_a_large_call)
    return stop_timeline(file_limit_is_less ? journal::Stop::write_error : budget.what_limits());
  if (!recording.options.every_call && is_time_to_thin(budget, limit)) thread.ring.prepare_to_thin();
  if (!thread.ring.flush()) return stop_after_failure(thread);
  if (thread.ring.can_thin() && thin(recording, thread, limit)) return review_long(thread);
  // A thread may never use what it has reserved, and must be back while there is room for pages.
  const std::int64_t words = std::clamp(words_left / (4 * std::int64_t{recording.journal_count}),
                                        words_of_a_large_call, thread.ring.header().ring_words - spare_words);
  budget.reserve(thread.reserved_bytes = words * most_bytes_per_word);
  thread.review_at = thread.ring.written() + words;
}

}  // namespace mpiwhy::interposer::process
