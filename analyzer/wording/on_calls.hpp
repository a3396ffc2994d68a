#pragma once

// How the program uses MPI.

#include "analyzer/wording/subject.hpp"

namespace mpiwhy::wording {

inline std::string or_by_launcher(const Subject& it) {
  return it.has_remedy() ? fmt::format(" Without a change to the program, try {}.", it.remedy()) : "";
}

inline Statement say(const Subject& it, const evidence::Packing& seen) {
  if (seen.is_for_files)
    return {"data for files comes in scattered pieces",
            "MPI spends that time arranging the pieces of the data, not in the file system.",
            fmt::format(
                "In {}, pass one contiguous buffer, and give each rank fewer and larger blocks of the file.",
                it.line())};
  return {"MPI packs a scattered datatype",
          "MPI spends that time gathering and scattering the small pieces of a datatype.",
          fmt::format("In {}, copy the data into one buffer with a plain loop and send that; or lay it out "
                      "in fewer, larger blocks.",
                      it.line())};
}

inline Statement say(const Subject& it, const evidence::LongQueues& seen) {
  return {"MPI searches long queues of messages",
          fmt::format("MPI searches its queues of waiting messages and receives, for {} a message.",
                      time(seen.per_message)),
          fmt::format("In {}, receive the messages in the order in which they are sent, or send one message "
                      "for all items.",
                      it.line())};
}

inline Statement say(const Subject& it, const evidence::RootTraffic& seen) {
  const char* moves = seen.sends ? "sends" : "receives";
  return {.heading = fmt::format("one rank {} nearly all the data", moves),
          .evidence = fmt::format("Rank {} {} {}.", seen.root, moves, size(seen.bytes)),
          .advice = fmt::format("Let each rank {} its own part, so that {} need not move it.{}",
                                seen.sends ? "make or read" : "keep, reduce or write", it.line(),
                                or_by_launcher(it)),
          .singled_out = words::ranks(std::array{seen.root})};
}

inline Statement say(const Subject& it, const evidence::NoProgress& seen) {
  constexpr const char* heading = "transfers stand still";
  const std::string helper =
      it.job.mpi == MpiFamily::intel
          ? "I_MPI_ASYNC_PROGRESS=1 gives that job to a thread, which needs a core."
      : it.job.mpi == MpiFamily::mpich
          ? "MPIR_CVAR_ASYNC_PROGRESS=1 gives that job to a thread, which needs a core."
          : "";
  if (seen.is_one_sided)
    return {heading, "One-sided calls do not advance until their target next enters MPI.",
            "Have the target call MPI_Iprobe now and then while it computes, or exchange the data before the "
            "computing.",
            "", helper};
  return {heading, "Transfers that both ranks have begun do not advance until the partner next enters MPI.",
          "Have the rank that began the transfer call MPI_Test now and then while it computes, or wait for "
          "it before the computing.",
          "", helper};
}

inline Statement say(const Subject& it, const evidence::ManyCalls& seen) {
  using Kind = evidence::ManyCalls::Kind;
  const std::string function = it.name(it.job.functions[seen.function]);
  Statement text{"too many small MPI calls",
                 fmt::format("{} is called {} times{}{}.", function, words::number(seen.calls),
                             seen.bytes > 0 ? fmt::format(" for {} each", size(seen.bytes / seen.calls)) : "",
                             seen.kind == Kind::set_up ? "" : ", with little work in between")};
  if (seen.kind == Kind::set_up) text.heading = "MPI objects are made again and again";
  if (seen.pickles) text.evidence += " Each call pickles its object.";
  const auto remedy = [&]() -> std::string_view {
    switch (seen.kind) {
      case Kind::messages: return "send one message for all items, not one for each";
      case Kind::tasks: return "hand the tasks out in batches: each is smaller than its messages";
      case Kind::polls: return "poll less often: once for many items, or every millisecond";
      case Kind::collectives:
        return seen.bytes > 0 ? "put the items into one array, and make one call for all"
                              : "move the call out of the loop, or remove it";
      case Kind::one_sided: return "move many items with each call, and lock or flush once for all";
      case Kind::queries: return "ask once, before the loop, and keep the answer";
      case Kind::other: return "call it once for many items, or less often";
      case Kind::set_up: break;
    }
    return "make the communicator, datatype or window once, not in each step, and reuse it";
  };
  // The user cannot change a library's calls, only what it is asked to do.
  if (const CodePlace* place = it.places.empty() ? nullptr : it.places.data();
      place && !place->library.empty() && place->library != "MPI" && place->library != "mpi4py" &&
      seen.kind != Kind::tasks && !seen.pickles) {
    text.advice = fmt::format(
        "{} makes these calls. In {}, call it once for many items and not in each step, or give it fewer and "
        "larger pieces, such as chunks.{}",
        it.name(place->entry), it.line(), or_by_launcher(it));
    return text;
  }
  // The line with most time may be a worker's.
  text.advice = seen.kind == Kind::tasks ? words::capitalized(std::string(remedy())) : it.in_line(remedy());
  text.advice += '.' + or_by_launcher(it);
  return text;
}

}  // namespace mpiwhy::wording
