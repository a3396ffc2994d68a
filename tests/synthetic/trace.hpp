#pragma once

// Writes an OTF2 trace with exact times, one thread after another:
//
//   Trace trace(folder, {0, 1});  // rank 0 on node0, rank 1 on node1
//   trace.thread(0).init(0s, 1s).call("MPI_Send", 2s, 3s, {Send{1, 100}}).finalize(4s, 5s);
//   trace.thread(1).init(0s, 1s).call("MPI_Recv", 1s, 3s, {Receive{0, 100}}).finalize(4s, 5s);
//   trace.finish();

#include <otf2/otf2.h>

#include <filesystem>
#include <map>
#include <memory>
#include <vector>

#include "formats/archive/names.hpp"
#include "formats/base/inspection.hpp"
#include "tests/synthetic/records.hpp"

namespace mpiwhy::synthetic {

class Trace;

// Times must not go back.
class ThreadWriter {
 public:
  ThreadWriter& call(std::string_view function, Time enter, Time leave,
                     const std::vector<Record>& records = {});
  ThreadWriter& init(Time enter, Time leave) { return call("MPI_Init", enter, leave); }
  ThreadWriter& finalize(Time enter, Time leave) { return call("MPI_Finalize", enter, leave); }

  // For the program's own functions, for unbalanced traces, and for a sample just before a Leave.
  ThreadWriter& enter(std::string_view region, Time time, const std::vector<Record>& records = {});
  ThreadWriter& leave(std::string_view region, Time time, const std::vector<Record>& records = {});

  ThreadWriter& sample(Time time, const Sample& values);
  // The same, but it is written inside the next call, at its end.
  ThreadWriter& sample_at_next_leave(const Sample& values);
  // A sample of the code that stands for `weight`, of any of the rank's threads.
  ThreadWriter& code(Time time, Time weight, const Stack& stack, Doing doing = Doing::running,
                     std::uint64_t thread = 0, Inspection inspection = {});
  ThreadWriter& copy(Time begin, Time end);  // on a stream
  ThreadWriter& recording(Time time, bool on);

  // For records that mpiwhy does not write. The attributes go on the next Enter or Leave.
  OTF2_EvtWriter* events() { return events_; }
  OTF2_AttributeList* attributes() { return attributes_.get(); }

 private:
  friend class Trace;
  ThreadWriter(Trace& trace, OTF2_EvtWriter* events) : trace_(trace), events_(events) {}

  OTF2_TimeStamp stamp(Time time);

  Trace& trace_;
  OTF2_EvtWriter* events_;
  std::unique_ptr<OTF2_AttributeList, OTF2_ErrorCode (*)(OTF2_AttributeList*)> attributes_{
      OTF2_AttributeList_New(), OTF2_AttributeList_Delete};
  std::optional<Sample> sample_at_leave_;
};

enum class Origin { mpiwhy, other_tool };

class Trace {
 public:
  // `hosts` has each rank's host, as an index. The folder must not hold a trace.
  Trace(const std::filesystem::path& folder, std::vector<std::uint32_t> hosts,
        Origin origin = Origin::mpiwhy);

  void name_host(std::uint32_t host, const std::string& name) { host_names_.at(host) = name; }
  // See formats/archive/names.hpp. In mpiwhy's own traces, "ending" is "finalized" unless it is set.
  void set_property(Rank rank, std::string_view name, std::string_view value);
  void set_property(std::string_view name, std::string_view value);  // of all ranks

  // The fields of a sample, by name. Set them before any thread is written.
  void set_metrics(std::vector<std::string> names) { metrics_ = std::move(names); }

  Communicator communicator(const std::vector<std::uint64_t>& world_ranks);
  Communicator inter_communicator(const std::vector<std::uint64_t>& first,
                                  const std::vector<std::uint64_t>& second);

  // The rank's main thread the first time, and another thread after that. It ends the previous writer.
  ThreadWriter& thread(Rank rank);

  // A stream of one of the rank's GPUs, named as Score-P does: "CUDA[0:7]", or with the device's number in
  // the system tree. A kernel is a call. It ends the previous writer too.
  ThreadWriter& stream(Rank rank, const std::string& name, std::optional<std::uint32_t> device = {});

  // Returns the number of events.
  std::uint64_t finish();

 private:
  friend class ThreadWriter;
  using Names = std::map<std::string, std::uint32_t, std::less<>>;

  struct Location {
    Rank rank = 0;
    std::optional<std::uint64_t> events;  // once it is written
    std::string stream;
    std::optional<std::uint32_t> device;
  };
  enum Attribute : OTF2_AttributeRef { call_site, folded_calls, folded_ticks, unfinished, first_inspection };

  enum Metric : OTF2_MetricRef { scheduler_metric, code_metric };

  static std::uint32_t id_in(Names& names, std::string_view name);
  std::uint32_t site_id(const Stack& stack);
  void end_thread();

  void write_definitions();
  void write_system(OTF2_GlobalDefWriter* out);
  OTF2_LocationGroupRef write_context(OTF2_GlobalDefWriter* out, const Location& stream);
  void write_code(OTF2_GlobalDefWriter* out);
  void write_communicators(OTF2_GlobalDefWriter* out);
  void write_extensions(OTF2_GlobalDefWriter* out);
  OTF2_StringRef string(OTF2_GlobalDefWriter* out, std::string_view text);

  std::unique_ptr<OTF2_Archive, OTF2_ErrorCode (*)(OTF2_Archive*)> archive_{nullptr, OTF2_Archive_Close};
  std::vector<std::uint32_t> hosts_;
  std::vector<std::string> host_names_;
  std::vector<std::map<std::string, std::string>> properties_;
  std::vector<Location> locations_;                                     // a main thread's id is its rank
  std::vector<std::vector<std::vector<std::uint64_t>>> communicators_;  // one or two groups each
  std::vector<std::string> metrics_{formats::archive::sample_metrics.begin(),
                                    formats::archive::sample_metrics.end()};
  Names strings_, regions_;
  std::size_t strings_written_ = 0;
  // By region, file, line and the outer site.
  std::map<std::tuple<std::uint32_t, std::string, std::uint32_t, std::uint32_t>, std::uint32_t> sites_;
  std::map<std::uint32_t, std::string> library_of_region_;
  std::uint32_t contexts_ = 0;
  bool has_code_samples_ = false;
  Time end_{};
  std::unique_ptr<ThreadWriter> writer_;
  std::size_t writers_location_ = 0;
};

// Throws if the library reports an error.
void require(OTF2_ErrorCode code);

}  // namespace mpiwhy::synthetic
