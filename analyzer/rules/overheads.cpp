// Computing that is really the kernel's work, or a library's chore. It is the same evidence on all ranks
// (compute) and on some (imbalance).

#include "analyzer/advice/remedies.hpp"
#include "analyzer/rules/call_patterns.hpp"
#include "analyzer/rules/cause_places.hpp"
#include "analyzer/rules/code_changes.hpp"
#include "analyzer/rules/rules.hpp"
#include "analyzer/rules/wasted_work.hpp"

namespace mpiwhy::rules {
namespace {

// Even Fortran's formatted output is quicker, by the byte. Text that took longer went to no file.
constexpr Time slowest_text_byte = std::chrono::nanoseconds(500);

std::vector<CodeShare> shares(const std::vector<FunctionSpread>& code) { return {code.begin(), code.end()}; }

evidence::Overhead work_of(const Concerned& users) {
  return {users.worst->rank, users.most, users.worst->useful};
}

// Samples that do not see the kernel leave only its counts, and the host's price of a page.
Basis basis_of_pages(const Run& run, Rank rank) {
  if (run.job->ranks[rank].sampling != Sampling::perf_user) return Basis::measured;
  return run.job->host_of(rank).page_fault ? Basis::modelled : Basis::assumed;
}

// Of the rank's faults; each page that it keeps needs one.
double share_of_first_touches(const Run& run, const RankFigures& rank) {
  const auto peak = static_cast<double>(run.job->ranks[rank.rank].peak_memory_bytes.value_or(0));
  return std::min(
      peak / run.job->host_of(rank.rank).page_bytes / static_cast<double>(rank.kernel.page_faults + 1), 1.0);
}

// The job ends when its busiest rank does.
Time saved_by_keeping_memory(const Run& run) {
  const auto without_them = [&](const RankFigures& rank) {
    return rank.useful - scaled(rank.work.page_faults, 1 - share_of_first_touches(run, rank));
  };
  return run.most(&RankFigures::useful) - run.most(without_them);
}

void page_faults(const Run& run, const Concerned& users, Explanation& found) {
  const Process& process = run.job->ranks[users.worst->rank];
  if (process.sampling == Sampling::perf)
    found.code = shares(code_of(run, &CodeTime::in_page_faults, users.ranks));
  found.basis = basis_of_pages(run, users.worst->rank);
  found.evidence = evidence::PageFaults{work_of(users), users.worst->kernel.page_faults,
                                        process.peak_memory_bytes, share_of_first_touches(run, *users.worst)};
  if (const Time saves = saved_by_keeping_memory(run); is_notable(saves, users.most))
    found.offer(advice::keep_memory(*run.job), Saving::of(seconds(saves)));
}

void system_calls(const Run& run, const Concerned& users, Explanation& found) {
  const KernelCounts& counts = users.worst->kernel;
  const bool on_files = counts.io_calls > 0 && counts.has_io_calls_for(users.most);
  // Without samples of the kernel, they are what is left once the pages are priced. A wrong price matters
  // only if the pages take much.
  const Work& work = users.worst->work;
  found.basis = basis_of_pages(run, users.worst->rank);
  if (!is_notable(work.page_faults + work.moving_data, users.most))
    found.basis = std::min(found.basis, Basis::modelled);
  found.code = shares(code_of(run, &CodeTime::in_system_calls, users.ranks));
  found.evidence =
      evidence::SystemCalls{work_of(users), on_files ? counts.io_calls : 0, on_files ? counts.io_bytes : 0};
}

void file_io(const Run& run, const Concerned& users, Explanation& found) {
  const auto in_io = [](const CodeTime& code) {
    return code.kind == CodeKind::io ? code.time : code.in_system_calls;
  };
  const Time moving = users.worst->work.moving_data, converting = users.most - moving;
  if (moving > converting) found.basis = basis_of_pages(run, users.worst->rank);
  found.code = shares(code_of(run, in_io, users.ranks));
  found.evidence =
      evidence::FileWork{work_of(users), converting, moving,
                         run.sum([](const RankFigures& rank) { return rank.kernel.written_bytes; }),
                         run.sum([](const RankFigures& rank) { return rank.kernel.read_bytes; })};
}

void flushes(const Run& /*run*/, const Concerned& /*users*/, Explanation& found) {
  found.evidence = evidence::Flushes{};
}

// Small objects cost their calls, and the pickling comes with each.
void pickling(const Run& run, const Concerned& users, Explanation& found) {
  std::map<std::uint32_t, Time> places;
  for (const Spent& spent : run.places.outside) {
    if (spent.activity == Activity::pickling) places[spent.place] += from_seconds(spent.seconds);
  }
  found.evidence = evidence::Pickling{work_of(users)};
  auto calls =
      many_calls_at(run, [&](std::uint32_t place) { return !places.empty() && place == largest_in(places); });
  if (!calls) return;
  calls->pickles = true;
  found.reason = Reason::many_calls;
  found.evidence = *calls;
}

void allocation(const Run& /*run*/, const Concerned& users, Explanation& found) {
  found.evidence = evidence::Allocation{work_of(users)};
}

// What a better build or normal numbers would leave of that time is a judgement of single instructions.
void bad_build(const Run& run, const Concerned& users, Explanation& found) {
  const Waste kind =
      *std::ranges::max_element(build_wastes, {}, [&](Waste one) { return users.worst->work.lost_to(one); });
  found.basis = Basis::modelled;
  found.evidence = evidence::BadBuild{work_of(users), kind, file_with(run, kind)};
}

void denormals(const Run& /*run*/, const Concerned& users, Explanation& found) {
  found.basis = Basis::modelled;
  found.evidence = evidence::Denormals{work_of(users)};
}

void reference_library(const Run& run, const Concerned& users, Explanation& found) {
  const Waste kind = reference_waste_of(run);
  found.basis = kind == Waste::reference_matrices ? Basis::modelled : Basis::assumed;
  found.code = shares(code_of(
      run, [](const CodeTime& code) { return code.kind == CodeKind::blas ? code.time : Time{}; },
      users.ranks));
  found.evidence = evidence::ReferenceLibrary{work_of(users), file_with(run, kind)};
  const Time all = run.most([](const RankFigures& rank) {
    return rank.work.lost_to(Waste::reference_matrices) + rank.work.lost_to(Waste::reference_other);
  });
  found.offer(advice::tuned_blas(*run.job), Saving::up_to(seconds(all)));
}

struct OverheadReason {
  Reason everywhere, uneven;
  std::function<Time(const RankFigures&)> figure;
  void (*add_evidence)(const Run&, const Concerned&, Explanation&);
  SpentTest is_spent_so;

  Explanation explain(const Run& run, Cause cause, double seconds) const {
    const Concerned users = concerned(run, figure);
    Explanation found{.reason = cause == Cause::imbalance ? uneven : everywhere,
                      .seconds = seconds,
                      .ranks = users.ranks,
                      .places = places_of(run, cause, is_spent_so)};
    add_evidence(run, users, found);
    return found;
  }
};
using OverheadReasons = std::array<OverheadReason, 9>;

SpentTest is_doing(Activity activity) {
  return [=](const Spent& spent) { return spent.activity == activity; };
}

// One rank often writes the text that all have made.
OverheadReasons overhead_reasons(const Run& run) {
  const auto bytes =
      static_cast<Time::rep>(run.sum([](const RankFigures& rank) { return rank.kernel.io_bytes; }));
  const bool text_is_for_files =
      run.sum([](const RankFigures& rank) { return rank.work.converting_text; }) <= slowest_text_byte * bytes;
  const auto in_work = [](Time Work::*part) {
    return [=](const RankFigures& rank) { return rank.work.*part; };
  };
  const auto in_kernel = [](const Spent& spent) { return spent.how == Spending::system_call; };
  const Waste reference = reference_waste_of(run);
  const auto lost_to = [](Waste waste) {
    return [=](const RankFigures& rank) { return rank.work.lost_to(waste); };
  };
  const auto wastes = [](Waste waste) {
    return [=](const Spent& spent) { return spent.inspection.waste == waste; };
  };
  return {
      {{Reason::page_faults, Reason::uneven_page_faults, in_work(&Work::page_faults), page_faults,
        [=](const Spent& spent) { return spent.how == Spending::page_fault || in_kernel(spent); }},
       {Reason::system_calls, Reason::uneven_system_calls, in_work(&Work::system_calls), system_calls,
        in_kernel},
       {Reason::cached_file_io, Reason::uneven_file_io,
        [=](const RankFigures& rank) {
          return rank.work.moving_data + (text_is_for_files ? rank.work.converting_text : Time{});
        },
        file_io,
        [=](const Spent& spent) {
          return in_kernel(spent) || spent.activity == Activity::formatting ||
                 spent.activity == Activity::moving_file_data;
        }},
       {Reason::flushes, Reason::flushes, in_work(&Work::flushing), flushes, &Spent::flushes},
       {Reason::pickling, Reason::pickling, in_work(&Work::pickling), pickling, is_doing(Activity::pickling)},
       {Reason::allocation, Reason::allocation, in_work(&Work::allocating), allocation,
        is_doing(Activity::allocating)},
       {Reason::unoptimized_code, Reason::unoptimized_code, lost_to_build, bad_build,
        [](const Spent& spent) { return is_of_build(spent.inspection.waste); }},
       {Reason::denormals, Reason::denormals, lost_to(Waste::subnormals), denormals,
        wastes(Waste::subnormals)},
       {Reason::reference_library, Reason::reference_library, lost_to(reference), reference_library,
        wastes(reference)}}};
}

// Beyond the mean. A rank with twice the work has twice the page faults, and they are not why it is late.
Time on_busiest_rank(const Run& run, const OverheadReasons& reasons, const OverheadReason& reason) {
  const auto own_work = [&](const RankFigures& rank) {
    Time work = rank.useful;
    for (const OverheadReason& one : reasons) work -= one.figure(rank);
    return std::max(work, Time{});
  };
  const RankFigures& busiest = *std::ranges::max_element(run.ranks, {}, &RankFigures::useful);
  const Time all_work = run.sum(own_work), all = run.sum(reason.figure), own = reason.figure(busiest);
  const Time more_work = std::max(own_work(busiest) - all_work / std::ssize(run.ranks), Time{});
  const Time with_the_work = scaled(more_work, part_of(all - own, all_work - own_work(busiest)));
  return own - all / std::ssize(run.ranks) - with_the_work;
}

}  // namespace

Explanations overhead_on_busiest_rank(const Run& run, double unexplained) {
  const Time excess = run.most(&RankFigures::useful) - run.sum(&RankFigures::useful) / std::ssize(run.ranks);
  const OverheadReasons reasons = overhead_reasons(run);
  Explanations found;
  for (const OverheadReason& reason : reasons) {
    const double share = part_of(on_busiest_rank(run, reasons, reason), excess);
    if (share < like_ranks_differ_by) continue;
    Explanation& one = found.emplace_back(reason.explain(run, Cause::imbalance, share * unexplained));
    if (one.code.empty()) one.code = busiest_ranks_extra_code(run);
  }
  return found;
}

// One rank pickles while the other waits for the bytes, and then the other unpickles.
Explanations overhead_in_turns(const Run& run, double unexplained) {
  const double all = seconds_of(places_of(run, Cause::serialization));
  for (const OverheadReason& reason : overhead_reasons(run)) {
    if (reason.everywhere == Reason::pickling &&
        is_notable(from_seconds(seconds_of(places_of(run, Cause::serialization, reason.is_spent_so))),
                   from_seconds(all)) &&
        run.sum(reason.figure) > Time{})
      return {
          reason.explain(run, Cause::serialization, std::min(unexplained, run.mean_seconds(reason.figure)))};
  }
  return {};
}

// What only a few ranks have matters as far as it makes them late.
Explanations overhead_everywhere(const Run& run, double /*unexplained*/) {
  const OverheadReasons reasons = overhead_reasons(run);
  Explanations found;
  for (const OverheadReason& reason : reasons) {
    Time lost = from_seconds(run.mean_seconds(reason.figure));
    const bool is_rare = 2 * concerned(run, reason.figure).ranks.size() <= run.ranks.size();
    if (is_rare)
      lost = std::min({lost, on_busiest_rank(run, reasons, reason),
                       from_seconds(run.causes.or_zero(Cause::imbalance)) - Time(1)});
    if (lost <= Time{}) continue;
    Explanation& one = found.emplace_back(reason.explain(run, Cause::compute, seconds(lost)));
    if (!is_rare) continue;
    one.evidence = evidence::RaisesMean{};
    one.remedies.clear();
  }
  return found;
}

}  // namespace mpiwhy::rules
