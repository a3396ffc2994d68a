#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>

#include "tests/recorder/scenario.hpp"

namespace {

struct Ledger {
  std::mutex mutex;
  std::map<std::string, long> calls;
  long messages = 0;
  unsigned long bytes = 0;
};
Ledger& ledger = *new Ledger;

auto& scenarios() {
  static std::map<std::string, std::pair<void (*)(), Start>> all;
  return all;
}

}  // namespace

Scenario::Scenario(const char* name, void (*body)(), Start start) { scenarios()[name] = {body, start}; }

void count_call(const char* function, long calls) {
  const std::scoped_lock lock(ledger.mutex);
  ledger.calls[function] += calls;
}

void count_message(std::uint64_t bytes) {
  const std::scoped_lock lock(ledger.mutex);
  ++ledger.messages;
  ledger.bytes += bytes;
}

void write_ledger() {
  std::FILE* file = std::fopen(("ledger." + std::to_string(rank)).c_str(), "w");
  EXPECT(file != nullptr);
  std::fprintf(file, "messages %ld\nbytes %lu\n", ledger.messages, ledger.bytes);
  for (const auto& [function, calls] : ledger.calls) std::fprintf(file, "%s %ld\n", function.c_str(), calls);
  std::fclose(file);
}

void expect(bool holds, const char* condition, int line) {
  if (holds) return;
  std::fprintf(stderr, "rank %d, line %d: expected %s\n", rank, line, condition);
  std::_Exit(99);
}

extern "C" int run_scenario(int argc, char** argv) {
  EXPECT(argc > 1 && scenarios().contains(argv[1]));
  const auto [body, start] = scenarios()[argv[1]];
  program = argv[0];
  if (argc > 2) argument = argv[2];
  if (start == Start::by_itself) {
    body();
    return 0;
  }
  int level = 0;
  start == Start::init ? M(Init, &argc, &argv) : M(Init_thread, &argc, &argv, MPI_THREAD_MULTIPLE, &level);
  M(Comm_rank, MPI_COMM_WORLD, &rank);
  M(Comm_size, MPI_COMM_WORLD, &ranks);
  body();
  M(Finalize);
  write_ledger();
  return 0;
}

int main(int argc, char** argv) { return run_scenario(argc, argv); }
