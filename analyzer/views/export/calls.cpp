#include "analyzer/views/export/calls.hpp"

#include <algorithm>
#include <span>
#include <unordered_map>

namespace mpiwhy::exporting {
namespace {

using namespace formats::otf2;

constexpr Rank ranks_per_reader = 32;

class CallAssembler : public EventSink {
 public:
  CallAssembler(Rank rank, const Selection& selection, const CallHandlers& handlers)
      : rank_(rank), selection_(selection), handlers_(handlers) {}

  std::uint64_t read(const Definitions& trace, EventReader& reader) {
    paths_ = &trace.paths;
    for (const Location& location : trace.ranks[rank_].threads) {
      reader.read(rank_, location, *this);
      ++thread_;
    }
    if (handlers_.messages) handlers_.messages(rank_, ends_);
    return selected_calls_;
  }

 private:
  void enter(const Entry& entry) override {
    call_ = {rank_, thread_, entry, paths_->innermost(entry.path)};
    first_end_of_call_ = ends_.size();
  }

  void leave(Time time, std::optional<std::string_view> awaited) override {
    call_.leave = time;
    call_.unfinished = awaited.has_value();
    const bool is_selected = time >= selection_.from && call_.entry.time <= selection_.to;
    for (MessageEnd& end : std::span(ends_).subspan(first_end_of_call_)) {
      end.is_selected = is_selected;
      // A viewer takes a call's last instant to be outside it.
      end.drawn_at = end.is_send ? call_.entry.time : std::max(call_.entry.time, time - Time(1));
    }
    if (!is_selected) return;
    ++selected_calls_;
    handlers_.call(call_);
  }

  void send(const Envelope& message, std::optional<Request> request) override {
    call_.bytes_sent += message.bytes;
    if (request && handlers_.messages) pending_sends_[*request] = ends_.size();
    add_message({message, next_posting(), {}, thread_, true});
  }

  void send_completed(Request request) override { pending_sends_.erase(request); }

  void receive_posted(Request request) override { pending_receives_[request] = next_posting(); }

  void receive(const Envelope& message, std::optional<Request> request) override {
    call_.bytes_received += message.bytes;
    const auto pending =
        request ? pending_receives_.extract(*request) : decltype(pending_receives_)::node_type();
    add_message({message, pending ? pending.mapped() : next_posting(), {}, thread_});
  }

  void cancelled(Request request) override {
    pending_receives_.erase(request);
    if (const auto pending = pending_sends_.extract(request)) ends_[pending.mapped()].is_cancelled = true;
  }

  void collective(const Collective& operation, std::optional<Request> /*request*/) override {
    count_bytes(operation.sent, operation.received);
    if (operation.root != no_rank) call_.root = operation.root;
  }

  void one_sided(Rank /*target*/, std::uint64_t sent, std::uint64_t received) override {
    count_bytes(sent, received);
  }
  void file_access(const formats::otf2::FileAccess& access) override {
    if (access.step == formats::otf2::FileAccess::Step::end) count_bytes(access.written, access.read);
  }

  Posting next_posting() { return {call_.entry.time, postings_++}; }

  void count_bytes(std::uint64_t sent, std::uint64_t received) {
    call_.bytes_sent += sent;
    call_.bytes_received += received;
  }

  void add_message(const MessageEnd& end) {
    const Envelope& message = end.envelope;
    const bool is_alike = call_.messages++ == 0 || (call_.envelope && call_.envelope->peer == message.peer &&
                                                    call_.envelope->tag == message.tag);
    call_.envelope = is_alike && message.peer != no_rank ? std::optional(message) : std::nullopt;
    if (handlers_.messages) ends_.push_back(end);
  }

  Rank rank_;
  const Selection& selection_;
  const CallHandlers& handlers_;
  const CallPaths* paths_ = nullptr;
  std::uint32_t thread_ = 0;
  Call call_;
  std::uint64_t selected_calls_ = 0;
  std::vector<MessageEnd> ends_;
  std::size_t first_end_of_call_ = 0;
  std::unordered_map<Request, std::size_t> pending_sends_;
  std::unordered_map<Request, Posting> pending_receives_;
  std::uint64_t postings_ = 0;
};

}  // namespace

std::uint64_t read_calls(const Definitions& trace, const Selection& selection, const CallHandlers& handlers,
                         const Destination& destination) {
  const std::vector<Rank>& ranks = selection.ranks;
  std::uint64_t calls = 0;
  for (std::size_t i = 0; i < ranks.size();) {
    const Rank end = std::min(ranks[i] + ranks_per_reader, ranks.back() + 1);
    EventReader reader(trace, ranks[i], end);
    for (; i < ranks.size() && ranks[i] < end; ++i) {
      destination.progress(static_cast<double>(i) / static_cast<double>(ranks.size()));
      calls += CallAssembler(ranks[i], selection, handlers).read(trace, reader);
    }
  }
  return calls;
}

}  // namespace mpiwhy::exporting
