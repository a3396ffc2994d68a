#pragma once

#include <tuple>

#include "interposer/mpi/collective_bytes.hpp"
#include "interposer/mpi/messages.hpp"

namespace mpiwhy::interposer {

using journal::Operation;

// Each collective, for all its forms. Tail is what the form has after the communicator: nothing, a request,
// or an info and a persistent request.
template <class Count, class Offset, class... Tail>
class Collectives {
  using Counts = const Count*;
  using Offsets = const Offset*;
  using Type = MPI_Datatype;
  using Out = const void*;
  using In = void*;
  static constexpr bool persistent = sizeof...(Tail) == 2;

  template <class... Arguments>
  [[gnu::always_inline]] static int run(const Exchange& exchange, Tail... tail, Arguments... arguments) {
    Call call(persistent ? Trait::defining : Trait::ordinary);
    add_collective(call, exchange);
    const int result = call.forward(arguments..., exchange.comm, tail...);
    call.succeeded(result);
    if constexpr (sizeof...(Tail) > 0)
      add_request(call, result, std::get<MPI_Request*>(std::tuple(tail...)), persistent);
    return result;
  }

 public:
  template <Operation operation, Pattern pattern>
  static int rooted(Out out, Count out_count, Type out_type, In in, Count in_count, Type in_type, int root,
                    MPI_Comm comm, Tail... tail) {
    const Out own = pattern == Pattern::one_to_all ? in : out;
    return run({operation, pattern, comm, {out_count, out_type}, {in_count, in_type}, own, root}, tail...,
               out, out_count, out_type, in, in_count, in_type, root);
  }
  template <Operation operation, Pattern pattern>
  static int even(Out out, Count out_count, Type out_type, In in, Count in_count, Type in_type, MPI_Comm comm,
                  Tail... tail) {
    return run({operation, pattern, comm, {out_count, out_type}, {in_count, in_type}, out}, tail..., out,
               out_count, out_type, in, in_count, in_type);
  }
  template <Pattern pattern>
  static int uneven_gather(Out out, Count out_count, Type out_type, In in, Counts in_counts, Offsets offsets,
                           Type in_type, MPI_Comm comm, Tail... tail) {
    return run({Operation::allgatherv, pattern, comm, {out_count, out_type}, {in_counts, in_type}, out},
               tail..., out, out_count, out_type, in, in_counts, offsets, in_type);
  }
  template <Operation operation, Pattern pattern, class Typing = Type, class Places = Offsets>
  static int uneven(Out out, Counts out_counts, Places out_offsets, Typing out_type, In in, Counts in_counts,
                    Places in_offsets, Typing in_type, MPI_Comm comm, Tail... tail) {
    return run({operation, pattern, comm, {out_counts, out_type}, {in_counts, in_type}, out}, tail..., out,
               out_counts, out_offsets, out_type, in, in_counts, in_offsets, in_type);
  }
  template <Operation operation, Pattern pattern,
            class Counting = std::conditional_t<operation == Operation::reduce_scatter, Counts, Count>>
  static int reduction(Out out, In in, Counting count, Type type, MPI_Op op, MPI_Comm comm, Tail... tail) {
    return run({operation, pattern, comm, {count, type}, {count, type}, out}, tail..., out, in, count, type,
               op);
  }

  static int barrier(MPI_Comm comm, Tail... tail) {
    return run({Operation::barrier, Pattern::barrier, comm}, tail...);
  }
  static int bcast(In buffer, Count count, Type type, int root, MPI_Comm comm, Tail... tail) {
    return run({Operation::bcast, Pattern::one_to_all, comm, {count, type}, {count, type}, nullptr, root},
               tail..., buffer, count, type, root);
  }
  static int reduce(Out out, In in, Count count, Type type, MPI_Op op, int root, MPI_Comm comm,
                    Tail... tail) {
    return run({Operation::reduce, Pattern::all_to_one, comm, {count, type}, {count, type}, out, root},
               tail..., out, in, count, type, op, root);
  }
  static int gatherv(Out out, Count out_count, Type out_type, In in, Counts in_counts, Offsets offsets,
                     Type in_type, int root, MPI_Comm comm, Tail... tail) {
    constexpr Pattern pattern = Pattern::all_to_one;
    return run({Operation::gatherv, pattern, comm, {out_count, out_type}, {in_counts, in_type}, out, root},
               tail..., out, out_count, out_type, in, in_counts, offsets, in_type, root);
  }
  static int scatterv(Out out, Counts out_counts, Offsets offsets, Type out_type, In in, Count in_count,
                      Type in_type, int root, MPI_Comm comm, Tail... tail) {
    constexpr Pattern pattern = Pattern::one_to_all;
    return run({Operation::scatterv, pattern, comm, {out_counts, out_type}, {in_count, in_type}, in, root},
               tail..., out, out_counts, offsets, out_type, in, in_count, in_type, root);
  }
};

template <class Count, class Offset>
using Blocking = Collectives<Count, Offset>;
template <class Count, class Offset>
using Immediate = Collectives<Count, Offset, MPI_Request*>;
template <class Count, class Offset>
using Persistent = Collectives<Count, Offset, MPI_Info, MPI_Request*>;

}  // namespace mpiwhy::interposer
