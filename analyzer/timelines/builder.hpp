#pragma once

#include <map>
#include <optional>
#include "analyzer/timelines/function_kind.hpp"
#include "analyzer/timelines/pending_requests.hpp"
#include "analyzer/timelines/polls.hpp"
#include "analyzer/timelines/stalls.hpp"
#include "analyzer/timelines/timeline.hpp"

namespace mpiwhy {

// Turns one rank's events into its Timeline, thread by thread. Calls outside Init to Finalize only count in
// the site table.
class TimelineBuilder final : private formats::otf2::EventSink {
 public:
  TimelineBuilder(const Definitions& definitions, std::span<const FunctionKind> kinds, SiteTable& sites,
                  Rank rank);

  Timeline build(formats::otf2::EventReader& reader) &&;

 private:
  using Request = formats::otf2::Request;
  using Envelope = formats::otf2::Envelope;
  using Collective = formats::otf2::Collective;

  using Operation = PendingRequests::Kind;

  // A completion whose beginning is on a thread that has not been read yet.
  struct Completion {
    Request request;
    CallIndex call;
    bool cancelled = false;
    std::optional<Envelope> message;
    std::optional<Collective> collective;
  };

  void enter(const formats::otf2::Entry& entry) override;
  void leave(Time time, std::optional<std::string_view> awaited) override;
  void send(const Envelope& message, std::optional<Request> request) override;
  void send_completed(Request request) override;
  void receive_posted(Request request) override;
  void receive(const Envelope& message, std::optional<Request> request) override;
  void cancelled(Request request) override;
  void collective_posted(Request request) override;
  void collective(const Collective& operation, std::optional<Request> request) override;
  void one_sided(Rank target, std::uint64_t sent, std::uint64_t received) override;
  void file_access(std::uint64_t written, std::uint64_t read) override;
  void sample(Time time, const formats::otf2::Sample& values) override;
  void recording(Time time, bool on) override;

  CallIndex current() const { return timeline_.calls.size() - 1; }
  void read_thread(formats::otf2::EventReader& reader, const formats::otf2::Location& location);
  bool crosses_hosts(Rank peer) const;
  void begin(Operation operation, std::size_t index, Request request);
  void complete(const Completion& completion);
  bool try_complete(const Completion& completion);
  void fill_receive(MessageEnd& receive, const Envelope& message, CallIndex end);
  void fill_collective(CollectivePart& part, const Collective& operation, CallIndex end);
  void close_requests();

  const Definitions& definitions_;
  std::span<const FunctionKind> kinds_;
  SiteTable& sites_;
  Timeline timeline_;
  PendingRequests pending_;
  std::vector<Completion> early_completions_;
  std::vector<FoldedPolls> folded_;
  std::map<std::size_t, std::vector<TimedSample>> samples_;  // by thread
  formats::otf2::Entry entry_;
  SiteFigures* site_ = nullptr;
  std::optional<Time> paused_since_;
  CallIndex init_ = no_call, finalize_ = no_call;
  std::uint64_t socket_bytes_ = 0;  // what MPI may itself have passed to read() and write()
  bool uses_sockets_ = false;
  bool remote_access_pending_ = false;
  bool bulk_access_pending_ = false;
  bool has_polls_ = false;
};

}  // namespace mpiwhy
