#pragma once

// How the program uses MPI.

#include "analyzer/wording/subject.hpp"

namespace mpiwhy::wording {

inline std::string or_by_launcher(const Subject& it) {
  return it.has_remedy() ? fmt::format(" Without a change to the program, try {}.", it.remedy()) : "";
}

inline Sentences say(const Subject& it, const evidence::Packing& seen) {
  if (seen.is_for_files)
    return {"MPI spends that time arranging the pieces of the data, not in the file system.",
            fmt::format(
                "In {}, pass one contiguous buffer, and give each rank fewer and larger blocks of the file.",
                it.line())};
  return {"MPI spends that time gathering and scattering the small pieces of a datatype.",
          fmt::format("In {}, copy the data into one buffer with a plain loop and send that; or lay it out "
                      "in fewer, larger blocks.",
                      it.line())};
}

inline Sentences say(const Subject& it, const evidence::LongQueues& seen) {
  return {fmt::format("MPI searches its queues of waiting messages and receives, for {} a message.",
                      time(seen.per_message)),
          fmt::format("In {}, receive the messages in the order in which they are sent, or send one message "
                      "for all items.",
                      it.line())};
}

inline Sentences say(const Subject& it, const evidence::RootTraffic& seen) {
  return {fmt::format("Rank {} {} nearly all the data: {}.", seen.root, seen.sends ? "sends" : "receives",
                      size(seen.bytes)),
          fmt::format("Let each rank {} its own part, so that {} need not move it.{}",
                      seen.sends ? "make or read" : "keep, reduce or write", it.line(), or_by_launcher(it))};
}

inline Sentences say(const Subject& it, const evidence::NoProgress& seen) {
  const std::string helper =
      it.job.mpi == MpiFamily::intel
          ? " I_MPI_ASYNC_PROGRESS=1 gives that job to a thread, which needs a core."
      : it.job.mpi == MpiFamily::mpich
          ? " MPIR_CVAR_ASYNC_PROGRESS=1 gives that job to a thread, which needs a core."
          : "";
  if (seen.is_one_sided)
    return {"One-sided calls stand still until their target next enters MPI.",
            "Have the target call MPI_Iprobe now and then while it computes, or exchange the data before the "
            "computing." +
                helper};
  return {"Transfers that both ranks have begun stand still until the partner next enters MPI.",
          "Have the rank that began the transfer call MPI_Test now and then while it computes, or wait for "
          "it before the computing." +
              helper};
}

inline Sentences say(const Subject& it, const evidence::ManyCalls& seen) {
  using Kind = evidence::ManyCalls::Kind;
  const std::string& function = it.job.functions[seen.function];
  Sentences text{fmt::format("{} is called {} times{}{}.", function, words::number(seen.calls),
                             seen.bytes > 0 ? fmt::format(" for {} each", size(seen.bytes / seen.calls)) : "",
                             seen.kind == Kind::set_up ? "" : ", with little work in between")};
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
        place->entry, it.line(), or_by_launcher(it));
    return text;
  }
  // The line with most time may be a worker's.
  text.advice = seen.kind == Kind::tasks ? words::capitalized(std::string(remedy()))
                                         : fmt::format("In {}, {}", it.line(), remedy());
  text.advice += '.' + or_by_launcher(it);
  return text;
}

}  // namespace mpiwhy::wording
