// Computing that is really the kernel's work, or the writing of text. It is the same evidence on all ranks
// (compute) and on some (imbalance).

#include "analyzer/rules/rules.hpp"

namespace mpiwhy::rules {
namespace {

using phrases::time;

// Even Fortran's formatted output is quicker, by the byte. Text that took longer went to no file.
constexpr Time slowest_text_byte = std::chrono::nanoseconds(500);

using Figure = std::function<Time(const RankFigures&)>;

std::vector<CodeShare> shares(const std::vector<FunctionSpread>& code) { return {code.begin(), code.end()}; }

std::string who(const Run& run, const phrases::Concerned& users, std::string_view what) {
  return fmt::format("{} {}, of {} outside MPI.", phrases::spent(run, users), what,
                     time(users.worst->useful));
}

// The first touch of each page stays. The job ends when its busiest rank does.
double saved_by_keeping_memory(const Run& run) {
  constexpr double page_bytes = 4096;
  const auto without_them = [&](const RankFigures& rank) {
    const auto peak = static_cast<double>(run.job->ranks[rank.rank].peak_memory_bytes.value_or(0));
    const double first_touches = peak / page_bytes / static_cast<double>(rank.kernel.page_faults + 1);
    return rank.useful - scaled(rank.work.page_faults, std::max(1 - first_touches, 0.0));
  };
  return seconds(run.most(&RankFigures::useful) - run.most(without_them));
}

Explanation page_faults(const Run& run, const phrases::Concerned& users) {
  Explanation found;
  if (run.job->ranks[users.worst->rank].sampling == Sampling::perf)
    found.code = shares(code_of(run, &CodeTime::in_page_faults, users.ranks));
  const auto peak = run.job->ranks[users.worst->rank].peak_memory_bytes;
  found.evidence = fmt::format("{} Rank {} had {}{}.{}", who(run, users, "on page faults"), users.worst->rank,
                               words::counted(users.worst->kernel.page_faults, "fault"),
                               peak ? ", and held at most " + phrases::size(*peak) : "",
                               phrases::functions(run, "The samples place", found.code));
  const double saves = saved_by_keeping_memory(run);
  if (!phrases::is_notable(from_seconds(saves), users.most)) {
    found.advice = "Most are the first touch of the memory that the program keeps, which is paid once.";
    return found;
  }
  const advice::Remedy keeping = advice::set_variables(
      *run.job, {{"GLIBC_TUNABLES", "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=-1"}});
  found.propose(fmt::format("The program gets fresh memory again and again. If it does so through malloc, "
                            "let malloc keep it: try {}.",
                            keeping.text),
                keeping.fix, saves);
  return found;
}

Explanation system_calls(const Run& run, const phrases::Concerned& users) {
  Explanation found{.code = shares(code_of(run, &CodeTime::in_system_calls, users.ranks))};
  found.evidence = who(run, users, "in system calls");
  const KernelCounts& counts = users.worst->kernel;
  // A system call takes microseconds; fewer than one a millisecond are not what took the time.
  const bool on_files =
      counts.io_calls > 0 && users.worst->work.system_calls / counts.io_calls < std::chrono::milliseconds(1);
  if (on_files) {
    found.evidence +=
        fmt::format(" Rank {} made {} reads and writes, of {} on average.", users.worst->rank,
                    words::number(counts.io_calls), phrases::size(counts.io_bytes / counts.io_calls));
  }
  found.evidence += phrases::functions(run, "The samples place", found.code);
  found.advice =
      on_files ? "Have the program use fewer, larger files and requests. Scratch files cost less in /dev/shm."
               : "See whether a setting of the program makes those calls less often.";
  if (run.job->ranks[users.worst->rank].sampling == Sampling::perf_user)
    found.advice += " Recording with `--sampler timer` names the functions that make the calls.";
  return found;
}

Explanation file_io(const Run& run, const phrases::Concerned& users) {
  const auto in_io = [](const CodeTime& code) {
    return code.kind == CodeKind::io ? code.time : code.in_system_calls;
  };
  Explanation found{.code = shares(code_of(run, in_io, users.ranks))};
  const Work& work = users.worst->work;
  std::vector<std::string> needs;
  if (work.converting_text > Time{})
    needs.push_back(time(work.converting_text) + " to turn numbers into text or back");
  if (work.moving_data > Time{}) needs.push_back(time(work.moving_data) + " to copy data");
  found.evidence = fmt::format(
      "{} The job wrote {} and read {}. Rank {} needed {}; that is not time spent waiting for a disk.{}",
      who(run, users, "on files"),
      phrases::size(run.sum([](const RankFigures& rank) { return rank.kernel.written_bytes; })),
      phrases::size(run.sum([](const RankFigures& rank) { return rank.kernel.read_bytes; })),
      users.worst->rank, words::list(needs), phrases::functions(run, "The samples place", found.code));
  found.advice = work.converting_text > work.moving_data
                     ? "Write output less often, or in a binary format. A faster file system would not help."
                     : "Write output less often, or less of it. A faster file system would not help.";
  return found;
}

struct KernelReason {
  Reason everywhere, uneven;
  Figure figure;
  Explanation (*describe)(const Run&, const phrases::Concerned&);

  Explanation explain(const Run& run, Reason reason, Time lost) const {
    Explanation found = describe(run, phrases::concerned(run, figure));
    found.ranks = phrases::concerned(run, figure).ranks;
    found.reason = reason;
    found.lost = lost;
    return found;
  }
};

// One rank often writes the text that all have made.
std::array<KernelReason, 3> kernel_reasons(const Run& run) {
  const auto bytes =
      static_cast<Time::rep>(run.sum([](const RankFigures& rank) { return rank.kernel.io_bytes; }));
  const bool text_is_for_files =
      run.sum([](const RankFigures& rank) { return rank.work.converting_text; }) <= slowest_text_byte * bytes;
  return {{{Reason::page_faults, Reason::uneven_page_faults,
            [](const RankFigures& rank) { return rank.work.page_faults; }, page_faults},
           {Reason::system_calls, Reason::uneven_system_calls,
            [](const RankFigures& rank) { return rank.work.system_calls; }, system_calls},
           {Reason::cached_file_io, Reason::uneven_file_io,
            [=](const RankFigures& rank) {
              return rank.work.moving_data + (text_is_for_files ? rank.work.converting_text : Time{});
            },
            file_io}}};
}

}  // namespace

// A rank with twice the work has twice the page faults, and they are not why it is late.
Explanations kernel_on_busiest_rank(const Run& run) {
  const auto reasons = kernel_reasons(run);
  const auto own_work = [&](const RankFigures& rank) {
    Time work = rank.useful;
    for (const KernelReason& reason : reasons) work -= reason.figure(rank);
    return std::max(work, Time{});
  };
  const RankFigures& busiest = *std::ranges::max_element(run.ranks, {}, &RankFigures::useful);
  const Time all_work = run.sum(own_work);
  const Time more_work = std::max(own_work(busiest) - all_work / std::ssize(run.ranks), Time{});
  Explanations found;
  for (const KernelReason& reason : reasons) {
    const Time all = run.sum(reason.figure), own = reason.figure(busiest);
    const Time with_the_work = scaled(more_work, part_of(all - own, all_work - own_work(busiest)));
    const Time excess = own - all / std::ssize(run.ranks) - with_the_work;
    if (excess > Time{}) found.push_back(reason.explain(run, reason.uneven, excess));
  }
  return found;
}

// What only a few ranks have matters as far as it makes them late.
Explanations kernel_everywhere(const Run& run) {
  const Explanations uneven = kernel_on_busiest_rank(run);
  Explanations found;
  for (const KernelReason& reason : kernel_reasons(run)) {
    Time lost = from_seconds(run.mean_seconds(reason.figure));
    const bool is_rare = 2 * phrases::concerned(run, reason.figure).ranks.size() <= run.ranks.size();
    const auto same = std::ranges::find(uneven, reason.uneven, &Explanation::reason);
    if (is_rare)
      lost = std::min({lost, same == uneven.end() ? Time{} : same->lost,
                       from_seconds(run.causes.or_zero(Cause::imbalance)) - Time(1)});
    if (lost <= Time{}) continue;
    Explanation& one = found.emplace_back(reason.explain(run, reason.everywhere, lost));
    if (!is_rare) continue;
    one.evidence =
        "This is the same work as under the imbalance. Besides making the other ranks wait, it raises the "
        "mean rank's computing.";
    one.propose("The advice for the imbalance saves this too.", std::nullopt);
  }
  return found;
}

Explanations compute(const Run& run) {
  if (!run.has_profile()) return {};
  Explanations found = kernel_everywhere(run);
  std::ranges::move(unused_cores(run), std::back_inserter(found));
  return found;
}

}  // namespace mpiwhy::rules
