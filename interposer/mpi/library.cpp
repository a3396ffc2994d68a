#include "interposer/mpi/library.hpp"

#include <numeric>

namespace mpiwhy::interposer {

std::vector<int> world_ranks(MPI_Group group, int count) {
  std::vector<int> ranks(count);
  std::vector<int> translated(count);
  std::iota(ranks.begin(), ranks.end(), 0);
  if (count > 0) mpi.Group_translate_ranks(group, count, ranks.data(), mpi.world, translated.data());
  return translated;
}

long timed(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l,
           long m) {
  const Call call;
  return call.forward<long>(a, b, c, d, e, f, g, h, i, j, k, l, m);
}

}  // namespace mpiwhy::interposer
