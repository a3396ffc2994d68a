#include "interposer/mpi/library.hpp"

#include <algorithm>
#include <numeric>

namespace mpiwhy::interposer {

std::uint64_t ask_size_of(MPI_Datatype type) {
  MPI_Count size = 0;
  if (type == MPI_DATATYPE_NULL || type == MPI_Datatype{} || !mpi.running) return 0;
  mpi.Type_size_x(type, &size);
  if (size <= 0) return 0;
  // Not MPI_Type_get_envelope, which raises an error for a type that was made with large counts.
  const MPI_Datatype predefined[] = {MPI_BYTE,          MPI_CHAR,      MPI_PACKED,
                                     MPI_INT,           MPI_UNSIGNED,  MPI_LONG,
                                     MPI_UNSIGNED_LONG, MPI_LONG_LONG, MPI_UNSIGNED_LONG_LONG,
                                     MPI_INT32_T,       MPI_INT64_T,   MPI_UINT64_T,
                                     MPI_FLOAT,         MPI_DOUBLE,    MPI_C_DOUBLE_COMPLEX,
                                     MPI_INTEGER,       MPI_REAL,      MPI_DOUBLE_PRECISION,
                                     MPI_DOUBLE_COMPLEX};
  if (size < 1 << TypeSizes::size_bits && std::ranges::find(predefined, type) != std::end(predefined))
    type_sizes.remember(bits(type), size);
  return size;
}

std::vector<int> world_ranks(MPI_Group group, int count) {
  std::vector<int> ranks(count);
  std::vector<int> translated(count);
  std::iota(ranks.begin(), ranks.end(), 0);
  if (count > 0) mpi.Group_translate_ranks(group, count, ranks.data(), mpi.world, translated.data());
  return translated;
}

}  // namespace mpiwhy::interposer
