// Loops whose limit is not what their data's size suggests, and some where it is.
// Usage: loops NAME SECONDS [small]. With `small` the data fits the core's cache, which is the control.
#include <mpi.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <functional>
#include <map>
#include <span>
#include <string>

namespace {

using Numbers = std::span<double>;
constexpr std::size_t large = 1 << 24, small = 1 << 11, row = 1 << 10;

// Each addition waits for the one before, and so does each multiplication.
[[gnu::noinline]] void recurrence(Numbers& a) {
  double x = 0;
  for (double& value : a) value = x = (0.25 * x + value) * 0.5 + 0.25;
}

[[gnu::noinline]] void blocked(Numbers& a) {
  constexpr int passes = 100;
  for (std::size_t begin = 0; begin < a.size(); begin += row) {
    for (int pass = 0; pass < passes; ++pass) {
      for (std::size_t i = begin; i < begin + row; ++i) a[i] = 0.5 * a[i] + 1;
      asm volatile("" : : : "memory");
    }
  }
}

// No one of the inner loops moves much.
[[gnu::noinline]] void by_rows(Numbers& a) {
  const std::size_t half = a.size() / 2;
  for (std::size_t begin = 0; begin < half; begin += row / 2) {
    for (std::size_t i = begin; i < begin + row / 2; ++i) a[i] += 1;
    asm volatile("" : : : "memory");
    for (std::size_t i = begin; i < begin + row / 2; ++i) a[half + i] -= 1;
  }
}

[[gnu::noinline]] void copy_half(Numbers& a) {
  std::memcpy(a.data(), &a[a.size() / 2], a.size() / 2 * sizeof a[0]);
  asm volatile("" : : : "memory");
}

[[gnu::noinline]] void histogram(Numbers& a) {
  static std::uint64_t state = 1;
  const std::size_t last = a.size() - 1;
  for (std::size_t i = 0; i < a.size() / 8; ++i) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    a[state >> 32 & last] += 1;
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, std::function<void(Numbers&)>> loops = {{"recurrence", recurrence},
                                                                      {"blocked", blocked},
                                                                      {"by_rows", by_rows},
                                                                      {"copy_half", copy_half},
                                                                      {"histogram", histogram}};
  if (argc < 3 || !loops.contains(argv[1])) return 2;
  // Aligned, so that both sizes take the same instructions.
  alignas(64) static std::array<double, large> all;
  Numbers a(all.data(), argc > 3 ? small : large);
  std::ranges::fill(a, 1);
  const auto& loop = loops.at(argv[1]);
  MPI_Init(&argc, &argv);
  const double start = MPI_Wtime();
  int steps = 0;
  for (; MPI_Wtime() - start < std::stod(argv[2]); ++steps) {
    for (std::size_t done = 0; done < large; done += a.size()) loop(a);
  }
  std::printf("step %g\n", (MPI_Wtime() - start) / steps);
  MPI_Finalize();
}
