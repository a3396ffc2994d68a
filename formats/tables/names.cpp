#include "formats/tables/names.hpp"

#include <algorithm>
#include <span>

#include "formats/tables/cells.hpp"
#include "formats/text/strings.hpp"

namespace mpiwhy::formats::tables {
namespace {

using text::is_among;
using Words = std::span<const std::string>;

constexpr std::size_t longest_name = 200;

constexpr std::string_view node_words =
    "node nodes host hosts machine machines server servers instances nn knoten";
constexpr std::string_view rank_words =
    "rank ranks task tasks proc procs process processes np pe pes mpiprocs mpiranks mpitasks";
constexpr std::string_view core_words = "core cores cpu cpus processor processors alloccpus vcpus slots";
constexpr std::string_view thread_words = "thread threads omp openmp nt ntomp ompthreads thr";
constexpr std::string_view whole_time_words =
    "wall walltime wallclock elapsed elapsedraw real runtime duration tts makespan laufzeit";
constexpr std::string_view time_words =
    "time times timing timings t zeit temps tiempo tempo totaltime exectime";
constexpr std::string_view rate_words =
    "throughput performance perf rate speed fom flops mflops gflops tflops pflops mops mlups glups mflups "
    "sypd sdpd nsday fps ips tps ops iops lups mlup mnups teps gteps gflop tflop bandwidth";
constexpr std::string_view derived_words =
    "speedup efficiency eff ideal linear expected perfect ratio percent pct fraction std stdev stddev sd "
    "deviation error err sigma variance limit stamp timestamp start end submit date id memory mem cost";
constexpr std::string_view filler_words =
    "of the in n no nr nb num number count used total tot mpi application app program job run exe exec "
    "execution clock to solution simulation measured overall raw";
constexpr std::string_view step_words = "steps nsteps timesteps cycles ncycles";
constexpr std::string_view summary_words = "mean median avg average";
constexpr std::string_view repeat_words = "run trial rep repeat repetition try attempt sample";

// "TasksPerNode", "tasks/node" and "ntasks_per_node" all give tasks, per, node.
std::vector<std::string> words_in(std::string_view name) {
  std::string spaced;
  const auto is_in = [&](std::size_t i, char low, char high) {
    return i < name.size() && name[i] >= low && name[i] <= high;
  };
  for (std::size_t i = 0; i < std::min(name.size(), longest_name); ++i) {
    const bool starts_word =
        (is_in(i, 'A', 'Z') && is_in(i - 1, 'a', 'z')) || (is_in(i, '0', '9') && !is_in(i - 1, '0', '9'));
    if (starts_word) spaced += ' ';
    spaced += name[i] == '/'   ? std::string_view(" per ")
              : name[i] == '%' ? std::string_view(" percent ")
                               : name.substr(i, 1);
  }
  spaced = text::lower_case(spaced);
  std::vector<std::string> words;
  for (std::string_view word : text::split(spaced, " \t\n_-.,:;=#()[]{}$\\\"'")) {
    for (const std::string_view prefix : {"n", "num"}) {
      for (const std::string_view list : {node_words, rank_words, core_words, thread_words}) {
        if (word.starts_with(prefix) && word.size() > prefix.size() + 2 &&
            is_among(word.substr(prefix.size()), list))
          word.remove_prefix(prefix.size());
      }
    }
    if (!words.empty() && words.back() == "speed" && word == "up") words.back() = "speedup";
    words.emplace_back(word);
  }
  return words;
}

bool has_any(Words words, std::string_view list) {
  return std::ranges::any_of(words, [&](const std::string& word) { return is_among(word, list); });
}

std::optional<double> unit_among(Words words) {
  for (auto word = words.rbegin(); word != words.rend(); ++word) {
    // "min time" is the least time, and "time min" is in minutes.
    const bool leads = word + 1 == words.rend() && words.size() > 1;
    if (const auto seconds = seconds_in(*word); seconds && !(leads && word->size() <= 3)) return seconds;
  }
  return std::nullopt;
}

// Each word that says something else, as in "I/O time", makes a name less certain.
int plainness(Words words, std::string_view own_words) {
  const auto is_foreign = [&](const std::string& word) {
    const bool is_unit = seconds_in(word) && (word != "min" || &word != words.data());
    return !is_unit && !is_among(word, own_words) && !is_among(word, time_words) &&
           !is_among(word, filler_words) && !is_among(word, summary_words) &&
           !is_among(word, "per hh mm ss hms");
  };
  return std::ranges::any_of(words, is_foreign) ? 0 : 4;
}

Meaning time_meaning(Words words, std::optional<double> unit) {
  // "MPI time" and "CPU time" are parts or sums, not the time that the run took.
  int certainty = has_any(words, "mpi cpu user sys core node") ? 0 : 1 + plainness(words, whole_time_words);
  if (certainty > 0 && (has_any(words, whole_time_words) || has_any(words, "total overall"))) ++certainty;
  if (certainty > 0 && has_any(words, summary_words)) certainty += 2;
  const bool is_hours_and_minutes = has_any(words, "h hh") && has_any(words, "mm") && !has_any(words, "ss");
  return {Role::time, certainty, has_any(words, "mm ss") ? std::nullopt : unit, is_hours_and_minutes};
}

Meaning meaning_of_quotient(Words above, Words below) {
  const bool counts = !has_any(above, time_words) && !unit_among(above);
  if (has_any(below, node_words) && counts) {
    if (has_any(above, rank_words) || has_any(above, "mpi")) return {Role::ranks_per_node, 1};
    return has_any(above, core_words) || has_any(above, thread_words) ? Meaning{Role::cores_per_node, 1}
                                                                      : Meaning{};
  }
  if ((has_any(below, rank_words) || has_any(below, "mpi")) && counts)
    return has_any(above, core_words) || has_any(above, thread_words) ? Meaning{Role::threads, 2} : Meaning{};
  // Codes call the wall clock's second a "CPU second" too.
  if (below.size() == 2 && counts && is_among(below[0], "cpu wall wallclock real")) below = below.subspan(1);
  if (has_any(below, node_words) || has_any(below, rank_words) || has_any(below, core_words)) return {};
  const auto unit_below = below.empty() ? std::nullopt : seconds_in(below.front());
  // Physicists write a unit as "time / s".
  if (unit_below && (has_any(above, time_words) || has_any(above, whole_time_words)))
    return time_meaning(above, unit_below);
  if (unit_below) return {Role::rate, 2};
  if (counts && !has_any(above, whole_time_words)) return {};
  const auto unit = above.empty() ? std::nullopt : seconds_in(above.back());
  return {Role::time, 2, unit ? unit : unit_among(below), false, true};
}

Meaning meaning_of_count(Words words) {
  const auto count = [&](Role role, std::string_view own) {
    return Meaning{role, 1 + plainness(words, own)};
  };
  if (has_any(words, "ppn tpn rpn npernode pernode")) return {Role::ranks_per_node, 1};
  // "cores-x" is one side of a grid of them.
  if (words.empty() || has_any(words, "name names list nodelist type model") ||
      is_among(words.back(), "x y z"))
    return {};
  if (has_any(words, thread_words))
    return count(has_any(words, "total") ? Role::cores : Role::threads, thread_words);
  if (has_any(words, rank_words)) return count(Role::ranks, rank_words);
  if (has_any(words, core_words)) return count(Role::cores, core_words);
  if (has_any(words, node_words)) return count(Role::nodes, node_words);
  // These stand for the job's size only where nothing else does.
  if (words.size() <= 2 && has_any(words, "mpi p n gpu gpus ngpus workers") &&
      plainness(words, "p gpu gpus ngpus workers") > 0)
    return {Role::ranks, has_any(words, "mpi") ? 1 : words.back() == "n" ? -1 : 0};
  return {};
}

// "run 2" is a repeat and "np=8" a size. But "time 512" may be for a problem's size, and "node 2" is a host.
Meaning meaning_with_number(std::vector<std::string> words, bool has_equals_sign) {
  const auto at = std::ranges::find_if(words, text::has_digit);
  if (at == words.end() || words.size() < 2) return {};
  const std::string before = at == words.begin() ? "" : at[-1];
  if (!has_equals_sign && is_among(before, "node host rank task core cpu thread")) return {};
  const auto number = text::to_count(*at);
  words.erase(at);
  const bool is_repeat = is_among(before, repeat_words) ||
                         (meaning_of(before).role == Role::time && time_meaning(words, {}).certainty >= 5);
  Meaning meaning = is_repeat ? Meaning{Role::time, 5, unit_among(words)} : meaning_of_count(words);
  meaning.number = number;
  return meaning;
}

}  // namespace

Meaning meaning_of(std::string_view name) {
  const std::vector<std::string> words = words_in(name);
  if (words.size() <= 2 && has_any(words, "speedup") && plainness(words, "speedup up") > 0)
    return {Role::rate, -1};
  if (has_any(words, derived_words)) return {};
  if (const auto per = std::ranges::find(words, "per"); per != words.end())
    return meaning_of_quotient({words.begin(), per}, {per + 1, words.end()});
  if (has_any(words, rate_words)) return {Role::rate, 2};
  const auto unit = unit_among(words);
  if (has_any(words, step_words) && !unit && plainness(words, step_words) > 0) return {Role::steps, 1};
  // Only a solver knows whether these are the work, or what it took to do it.
  if (has_any(words, "simulated") ||
      (has_any(words, "iterations iter iters niter niters its epochs frames sweeps") && !unit &&
       !has_any(words, time_words)))
    return {Role::steps};
  if (const auto numbered = meaning_with_number(words, text::contains(name, "=")); numbered.certainty > 1)
    return numbered;
  const bool is_lone_letter = words.size() == 1 && is_among(words[0], "m h d");
  if (has_any(words, "step steps") && !unit) return {};
  // Beside "max" and "mean", a bare "min" is no unit.
  if (words.size() == 1 && words[0] == "min") return {Role::time, 0, unit};
  if (has_any(words, time_words) || has_any(words, whole_time_words) || (unit && !is_lone_letter))
    return time_meaning(words, unit);
  if (words.size() == 1 && has_any(words, summary_words)) return {Role::time, 7};
  return meaning_of_count(words);
}

bool labels_repeats(std::string_view name) {
  const std::vector<std::string> words = words_in(name);
  return words.empty() || has_any(words, repeat_words) || has_any(words, derived_words) ||
         has_any(words,
                 "day job jobid seed index iteration no nr comment comments note notes remark remarks state "
                 "status nodelist");
}

bool counts_work(std::string_view name) {
  const std::vector<std::string> words = words_in(name);
  return !labels_repeats(name) && !has_any(words, "per") && meaning_of(name).certainty <= 0 &&
         has_any(words,
                 "n size problem work grid mesh resolution cells zones points elements atoms natoms "
                 "particles dof dofs unknowns rows");
}

std::vector<std::string> names_among(const std::vector<std::string>& words) {
  constexpr std::string_view leading =
      "per / of num number no. total wall run exe exec execution mean median avg average parallel x";
  std::vector<std::string> names;
  std::string previous;
  for (const std::string& word : words) {
    const std::string lower = text::lower_case(word);
    if (lower == "#" || lower == "//") continue;
    const bool completes = (lower == "time" && is_among(previous, "elapsed real clock cpu user comm io")) ||
                           (previous == "mpi" && (is_among(lower, rank_words) || lower == "time")) ||
                           (is_among(previous, "omp openmp") && is_among(lower, "thread threads"));
    const bool is_open =
        !names.empty() && std::ranges::count(names.back(), '(') > std::ranges::count(names.back(), ')');
    const bool follows = is_among(lower, "per / of x") || lower.starts_with('(') || lower.starts_with('[');
    if (!names.empty() && (completes || is_open || follows || is_among(previous, leading))) {
      names.back().append(" ").append(word);
    } else {
      names.push_back(word);
    }
    previous = lower;
  }
  return names;
}

}  // namespace mpiwhy::formats::tables
