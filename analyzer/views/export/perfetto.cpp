// Chrome's trace-event JSON: a process per rank, a complete event per call, and a flow per message.

#include <fmt/compile.h>
#include <fmt/format.h>

#include "analyzer/views/answer.hpp"
#include "analyzer/views/export/arrows.hpp"

namespace mpiwhy::exporting {
namespace {

using formats::otf2::Definitions;
using views::json_string;

class PerfettoWriter {
 public:
  PerfettoWriter(const Definitions& trace, const Selection& selection, const Destination& destination)
      : trace_(trace), selection_(selection), destination_(destination), first_track_(trace.ranks.size()) {
    for (const std::string& function : trace.functions) functions_.push_back(json_string(function));
    for (const auto& [caller, file, line, library] : trace.paths.places) {
      std::string& members = places_.emplace_back();
      if (!caller.empty()) members += fmt::format(R"(,"caller":{})", json_string(caller));
      if (!file.empty())
        members +=
            fmt::format(R"(,"source":{})", json_string(line == 0 ? file : fmt::format("{}:{}", file, line)));
    }
  }

  std::uint64_t write() {
    destination_.write(R"({"displayTimeUnit":"ns","traceEvents":[)");
    for (const Rank rank : selection_.ranks) name_tracks(rank);
    ArrowFinder arrows(selection_,
                       [this](const ArrowEnd& from, const ArrowEnd& to) { write_arrow(from, to); });
    const CallHandlers handlers{[this](const Call& call) { write_call(call); },
                                [&](Rank rank, std::vector<MessageEnd>& ends) { arrows.add(rank, ends); }};
    const std::uint64_t calls = read_calls(trace_, selection_, handlers, destination_);
    destination_.write("\n]}\n");
    return calls;
  }

 private:
  void name_tracks(Rank rank) {
    first_track_[rank] = tracks_ + 1;
    // A rank that is missing from a partial trace has no events, and no known host.
    const bool has_events = std::ranges::any_of(
        trace_.ranks[rank].threads, [](const auto& thread) { return thread.declared_events > 0; });
    const bool has_host = trace_.hosts_known && (has_events || !trace_.format_version);
    const std::string host = has_host ? fmt::format(" on {}", trace_.hosts[trace_.host_of(rank)]) : "";
    write_metadata(rank, 0, "process_name", "name", json_string(fmt::format("Rank {}{}", rank, host)));
    write_metadata(rank, 0, "process_sort_index", "sort_index", std::to_string(rank));
    for (std::uint32_t thread = 0; thread < trace_.ranks[rank].threads.size(); ++thread, ++tracks_)
      write_metadata(rank, thread, "thread_name", "name",
                     json_string(thread == 0 ? "Main thread" : fmt::format("Thread {}", thread)));
  }

  void write_metadata(Rank rank, std::uint32_t thread, std::string_view name, std::string_view key,
                      const std::string& value) {
    begin_event('M', rank, thread);
    fmt::format_to(out(), R"(,"name":"{}","args":{{"{}":{}}})", name, key, value);
    end_event();
  }

  void write_call(const Call& call) {
    begin_event('X', call.rank, call.thread);
    add_time("ts", call.entry.time);
    add_time("dur", call.leave - call.entry.time);
    fmt::format_to(
        out(), FMT_COMPILE(R"(,"cat":"mpi","name":{},"args":{{"bytes_sent":{},"bytes_received":{}{})"),
        functions_[call.entry.function], call.bytes_sent, call.bytes_received, places_[call.place]);
    if (call.envelope)
      fmt::format_to(out(), FMT_COMPILE(R"(,"peer":{},"tag":{})"), call.envelope->peer, call.envelope->tag);
    if (call.root) fmt::format_to(out(), R"(,"root":{})", *call.root);
    if (call.entry.calls != 1) fmt::format_to(out(), R"(,"calls":{})", call.entry.calls);
    if (call.unfinished) fmt::format_to(out(), R"(,"unfinished":true)");
    event_.push_back('}');
    end_event();
  }

  void write_arrow(const ArrowEnd& from, const ArrowEnd& to) {
    ++arrows_;
    for (const ArrowEnd* end : {&from, &to}) {
      begin_event(end == &from ? 's' : 'f', end->rank, end->thread);
      add_time("ts", end->time);
      // "bp" ties the arrow's head to the call around it, not to the next one.
      fmt::format_to(out(), FMT_COMPILE(R"(,"cat":"message","name":"message","id":{}{})"), arrows_,
                     end == &to ? R"(,"bp":"e")" : "");
      end_event();
    }
  }

  // Viewers expect thread ids to be unique across processes, as they are on one machine.
  void begin_event(char phase, Rank rank, std::uint32_t thread) {
    const char* const separator = event_.size() == 0 ? "" : ",";
    event_.clear();
    fmt::format_to(out(), FMT_COMPILE("{}\n{{\"ph\":\"{}\",\"pid\":{},\"tid\":{}"), separator, phase, rank,
                   first_track_[rank] + thread);
  }

  void add_time(std::string_view key, Time time) {
    const std::int64_t size = std::abs(time.count());
    fmt::format_to(out(), FMT_COMPILE(",\"{}\":{}{}.{:03}"), key, time.count() < 0 ? "-" : "", size / 1000,
                   size % 1000);
  }

  void end_event() {
    event_.push_back('}');
    destination_.write({event_.data(), event_.size()});
  }

  fmt::appender out() { return fmt::appender(event_); }

  const Definitions& trace_;
  const Selection& selection_;
  const Destination& destination_;
  std::vector<std::string> functions_;  // as JSON
  std::vector<std::string> places_;     // as members of "args"
  std::vector<std::uint64_t> first_track_;
  std::uint64_t tracks_ = 0;
  std::uint64_t arrows_ = 0;
  fmt::memory_buffer event_;
};

}  // namespace

std::uint64_t write_perfetto(const Definitions& trace, const Selection& selection,
                             const Destination& destination) {
  return PerfettoWriter(trace, selection, destination).write();
}

}  // namespace mpiwhy::exporting
