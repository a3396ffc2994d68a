#include "formats/logs/titles.hpp"

#include <array>
#include <utility>

#include "formats/text/strings.hpp"

namespace mpiwhy::formats::logs {
namespace {

// In the order of trying. A title with none of these is named by its own words.
constexpr std::array<std::pair<std::string_view, std::string_view>, 11> osu_programs = {{
    {"multi bw / message rate", "osu_mbw_mr"},
    {"multiple bandwidth / message rate", "osu_mbw_mr"},
    {"mpi_put bi-directional bandwidth", "osu_put_bibw"},
    {"mpi_put bandwidth", "osu_put_bw"},
    {"mpi_get bandwidth", "osu_get_bw"},
    {"bi-directional bandwidth", "osu_bibw"},
    {"bidirectional bandwidth", "osu_bibw"},
    {"mpi bandwidth", "osu_bw"},
    {"mpi multi latency", "osu_multi_lat"},
    {"mpi multi-threaded latency", "osu_latency_mt"},
    {"mpi latency", "osu_latency"},
}};

constexpr std::array<std::string_view, 6> imb_transfers = {"PingPong", "PingPing", "Sendrecv",
                                                           "Exchange", "Uniband",  "Biband"};

// "# OSU MPI-CUDA Bi-Directional Bandwidth Test v7.2"
Benchmark osu_benchmark(const Line& line) {
  const std::size_t start = line.text().find(" osu ") + 4;
  const std::size_t end = line.text().find(" test ", start);
  Benchmark benchmark{Format::osu};
  std::string title;
  for (std::string_view word : text::split(std::string_view(line.text()).substr(start, end - start))) {
    if (const std::size_t dash = word.find('-'); word.starts_with("mpi") && dash != std::string::npos) {
      benchmark.variant = word.substr(dash + 1);
      word = word.substr(0, dash);
    }
    title.append(title.empty() ? "" : " ").append(word == "nccl" || word == "rccl" ? "mpi" : word);
  }
  benchmark.version = text::trimmed(line.after(line.has(" (version ") ? "(version" : "test"), "vV()");
  for (const auto& [words, program] : osu_programs) {
    if (benchmark.name.empty() && text::contains(title, words)) benchmark.name = program;
  }
  if (benchmark.name.empty()) benchmark.name = title.starts_with("mpi ") ? title.substr(4) : title;
  return benchmark;
}

// "# Intel(R) MPI Benchmarks 2019 Update 6, MPI-1 part", "# Intel (R) MPI Benchmark Suite V3.2.2, MPI-1 part"
Benchmark imb_banner(const Line& line) {
  Benchmark benchmark{Format::imb};
  benchmark.version =
      text::trimmed(line.has(" suite ") ? line.after("suite") : line.after("benchmarks"), "vV");
  if (line.has(" update ")) benchmark.version.append(" Update ").append(line.after("update"));
  return benchmark;
}

// "# Benchmarking Multi-PingPong", and not a sentence in the mail around it.
bool is_imb_title(const Line& line) {
  const std::size_t words = line.words().size() - line.labels();
  if (words < 2 || text::lower_case(line.words()[line.labels()]) != "benchmarking") return false;
  return words == 2 || line.is_comment() || line.has(" (") || line.has(" processes ");
}

// A command line names the benchmark if its own title was not copied.
std::optional<Benchmark> benchmark_in_command(const Line& line, const Benchmark& previous) {
  std::vector<Benchmark> named;
  for (const std::string_view word : text::split(line.text(), " /")) {
    for (const auto& [words, program] : osu_programs) {
      if (word == program && (named.empty() || named.back().name != program))
        named.push_back({Format::osu, std::string(program)});
    }
    for (const std::string_view name : imb_transfers) {
      if (line.has("imb-") && word == text::lower_case(name))
        named.push_back(
            {Format::imb, std::string(name), "", previous.format == Format::imb ? previous.version : ""});
    }
  }
  return named.size() == 1 ? std::optional(named.front()) : std::nullopt;
}

}  // namespace

std::optional<Benchmark> benchmark_started_by(const Line& line, const Benchmark& previous) {
  if (line.has(" osu ") && line.text().find(" test ", line.text().find(" osu ")) != std::string::npos)
    return osu_benchmark(line);
  if (line.has(" mpi benchmark") && line.has(" part ")) return imb_banner(line);
  if (is_imb_title(line)) {
    std::string_view name = line.after("benchmarking");
    if (name.starts_with("Multi-")) name.remove_prefix(6);
    return Benchmark{Format::imb, std::string(name), "",
                     previous.format == Format::imb ? previous.version : ""};
  }
  // MPI's own warnings name the program too, though not first, as a user's title does.
  const bool is_command =
      line.has("run ") || line.has("mpiexec") || line.has("./") || line.text().starts_with(" osu_");
  return is_command && (line.has("osu_") || line.has("imb-")) ? benchmark_in_command(line, previous)
                                                              : std::nullopt;
}

bool add_details(const Line& line, Benchmark& benchmark) {
  if (const auto groups = text::to_count(line.before("groups of"))) {
    benchmark.groups = groups;
    benchmark.processes = text::to_count(line.after("groups of"));
  } else if (line.has(" additional process")) {
    const std::string_view idle = line.before("additional");
    benchmark.idle_processes = text::to_count(text::trimmed(idle, "("));
  } else if (const auto processes = text::to_count(line.after("processes"));
             processes && line.words().size() <= line.labels() + 4) {
    benchmark.processes = processes;
    benchmark.idle_processes.reset();
  } else if (const auto pairs = text::to_count(line.after("pairs:"))) {
    benchmark.pairs = pairs;
  } else if (const auto mode = text::lower_case(line.after("mode:")); mode.ends_with("aggregate")) {
    benchmark.variant = mode;
  } else {
    // OSU can print a table per datatype under one title.
    return line.has(" datatype: mpi_");
  }
  return true;
}

}  // namespace mpiwhy::formats::logs
