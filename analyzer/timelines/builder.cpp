#include <charconv>
#include <map>
#include <set>
#include <utility>

#include "analyzer/timelines/memory.hpp"
#include "analyzer/timelines/passes.hpp"
#include "analyzer/timelines/pauses.hpp"
#include "analyzer/timelines/pending_requests.hpp"
#include "formats/base/input_error.hpp"

namespace mpiwhy {
namespace {

namespace otf2 = formats::otf2;

constexpr std::uint64_t bytes_per_header = 128;

Unfinished unfinished_call(Rank rank, CallIndex index, const Call& call, std::string_view awaited) {
  Unfinished result{rank, index, call.site(), call.enter, awaited.find("any") != std::string_view::npos};
  for (const char *next = awaited.begin(), *end = awaited.end(); next < end; ++next) {
    Rank peer = 0;
    const auto parsed = std::from_chars(next, end, peer);
    if (parsed.ec == std::errc()) result.await(peer);
    next = parsed.ptr;
    if (next == end) break;
  }
  return result;
}

// Untouched pages cost nothing, and growing a huge array by doubling would hold it twice.
void reserve_for(Timeline& timeline, const Definitions& definitions) {
  constexpr std::uint64_t worth_checking = 1U << 16U;  // a damaged count below it does no harm
  std::uint64_t events = 0;
  for (const auto& thread : definitions.ranks[timeline.rank()].threads) {
    std::error_code missing;
    const auto bytes = thread.declared_events < worth_checking
                           ? UINT64_MAX
                           : std::filesystem::file_size(definitions.file_of(thread, "evt"), missing);
    if (!missing) events += std::min<std::uint64_t>(thread.declared_events, bytes / 2) + 2;
  }
  reserve_huge(timeline.calls, events / 2);
  reserve_huge(timeline.sends, events / 3);
  reserve_huge(timeline.receives, events / 3);
  reserve_huge(timeline.collectives, events / 4);
}

template <typename Item>
void release_spare(std::vector<Item>& items) {
  constexpr std::size_t cheap_to_copy = 1U << 20U;
  if (items.size() * sizeof(Item) < cheap_to_copy) items.shrink_to_fit();
}

class TimelineBuilder final : private otf2::EventSink {
 public:
  TimelineBuilder(const Block& block, std::span<const FunctionKind> kinds, SiteTable& sites, Rank rank)
      : block_(block),
        definitions_(block.definitions),
        job_(block.job),
        part_(block.asked.value_or(Interval{Time::min(), Time::max()})),
        kinds_(kinds),
        sites_(sites),
        pauses_(job_, kinds),
        devices_(job_, part_) {
    timeline_.figures.rank = rank;
    uses_sockets_ =
        job_.ranks[rank].transports.tcp_within_host || job_.ranks[rank].transports.tcp_between_hosts;
  }

  Timeline build(otf2::EventReader& reader) && {
    reserve_for(timeline_, definitions_);
    devices_.read_streams(reader, definitions_.ranks[timeline_.rank()]);
    for (const auto& location : definitions_.ranks[timeline_.rank()].threads) read_thread(reader, location);
    pauses_.finish(timeline_);
    close_requests();
    // A session ends the run only if it is the last thing open.
    const CallIndex end = open_models_ > 0 ? finalize_ : later_of(finalize_, last_session_end_);
    timeline_.figures.finalized =
        end != no_call && std::ranges::count(timeline_.unfinished, end, &Unfinished::call) == 0;
    keep_working_phase(timeline_, init_, end);
    for (const auto& [thread, samples] : samples_)
      assign_stalls(timeline_, timeline_.threads[thread], samples, part_);
    if (job_.is_long && samples_.contains(0)) timeline_.absences = absences_in(samples_.at(0));
    timeline_.gaps = united(std::move(timeline_.gaps));
    if (timeline_.figures.present && job_.ranks[timeline_.rank()].ending != Ending::finalized &&
        job_.recorded_by_mpiwhy)
      timeline_.figures.standstill = standstill_of(job_, timeline_);
    std::erase_if(timeline_.code_samples, [&](const otf2::CodeSample& sample) {
      return overlap(timeline_.pauses, {sample.time - Time(1), sample.time}) > Time{};
    });
    timeline_.devices = std::move(devices_).finish(timeline_.figures, timeline_.code_samples);
    weigh_calls(timeline_, folded_);
    if (timeline_.has_polls) {
      find_endless_polling(timeline_, kinds_, folded_, part_);
      merge_polls(timeline_, kinds_, folded_);
    }
    if (job_.uses_gpus) count_gpu_sleep_as_work(job_, timeline_);
    find_handovers(timeline_);
    if (samples_.contains(0)) timeline_.figures.core_speed = core_speed_in(samples_.at(0), part_);
    if (!job_.charges.empty()) find_callers(job_, timeline_.code_samples);
    release_spare(timeline_.calls);
    release_spare(timeline_.sends);
    release_spare(timeline_.receives);
    release_spare(timeline_.collectives);
    release_spare(timeline_.stalls);
    return std::move(timeline_);
  }

 private:
  using Request = otf2::Request;
  using Envelope = otf2::Envelope;
  using Collective = otf2::Collective;

  using Operation = PendingRequests::Kind;

  // A completion whose beginning is on a thread that has not been read yet.
  struct Completion {
    Request request;
    CallIndex call;
    bool cancelled = false;
    std::optional<Envelope> message;
    std::optional<Collective> collective;
  };

  [[gnu::flatten]] void enter(const otf2::Entry& entry) override {
    if (timeline_.calls.size() >= no_call / 2) {
      throw formats::InputError(definitions_.anchor,
                                "a rank has more than 2^31 calls; record with --max-size");
    }
    entry_ = entry;
    is_in_call_ = true;
    // Filled in place: a copy of a value with bit-fields stalls on its own stores.
    Call& call = timeline_.calls.emplace_back();
    call.enter = call.ready = call.leave = entry.time;
    call.path = entry.path;
    call.function = entry.function;
    site_ = &figures_for(call);
  }

  void leave(Time time, std::optional<std::string_view> awaited) override {
    Call& call = timeline_.calls.back();
    is_in_call_ = false;
    call.leave = time;
    call.blocks = call.blocks || call.completes;
    const Time inside = std::clamp(entry_.inside.value_or(Time::max()), Time{}, time - call.enter);
    site_->calls += entry_.calls;
    site_->time += inside;
    if (is_counted(call)) timeline_.figures.calls += entry_.calls;
    if (entry_.inside) folded_.push_back({current(), entry_.calls, inside});
    if (awaited) {
      call.unexplained = true;
      timeline_.unfinished.push_back(unfinished_call(timeline_.rank(), current(), call, *awaited));
    }
    switch (kinds_[call.function]) {
      case FunctionKind::init:
        if (init_ == no_call && timeline_.threads.empty()) devices_.forget_regions();
        if (init_ == no_call || call.enter < timeline_.calls[init_].enter) init_ = current();
        ++open_models_;
        break;
      case FunctionKind::finalize:
        finalize_ = current();
        --open_models_;
        break;
      case FunctionKind::session_finalize:
        last_session_end_ = later_of(last_session_end_, current());
        --open_models_;
        break;
      case FunctionKind::poll:
      case FunctionKind::probe: timeline_.has_polls = true; break;
      case FunctionKind::file: call.file = true; break;
      case FunctionKind::window_sync:
        call.network = std::exchange(remote_access_pending_, false);
        call.bulk = std::exchange(bulk_access_pending_, false);
        if (target_ != no_rank) note_if_slow(current());
        break;
      case FunctionKind::window_lock: last_lock_ = current(); [[fallthrough]];
      case FunctionKind::unmodelled: call.unexplained = true; break;
      case FunctionKind::collective:
      case FunctionKind::wait: call.unexplained = call.unexplained || !call.has_effect; break;
      // Other tools leave out the records of some calls that do communicate.
      case FunctionKind::neighbourhood:
      case FunctionKind::control:
      case FunctionKind::plain:
        call.unexplained = call.unexplained || (!call.has_effect && !definitions_.format_version);
        break;
    }
    // MPI_File_sync and its like name no file, and count for the one that was used last.
    if (call.file && file_ != nullptr && is_counted(call)) file_->time += inside;
  }

  [[gnu::flatten]] void send(const Envelope& message, std::optional<Request> request) override {
    Call& call = timeline_.calls.back();
    call.has_effect = true;
    call.network = call.network || crosses_hosts(message.peer);
    call.blocks = call.blocks || !request;
    site_->sent += message.bytes;
    if (is_counted(call)) timeline_.figures.sent += message.bytes;
    socket_bytes_ += message.bytes + bytes_per_header;
    if (request) begin(Operation::send, timeline_.sends.size(), *request);
    timeline_.sends.emplace_back() = {current(),
                                      request ? no_call : current(),
                                      message.peer,
                                      message.tag,
                                      std::min(message.bytes, largest_message),
                                      message.communicator};
  }

  [[gnu::flatten]] void send_completed(Request request) override { complete({request, current()}); }

  [[gnu::flatten]] void receive_posted(Request request) override {
    begin(Operation::receive, timeline_.receives.size(), request);
    timeline_.receives.emplace_back().begin = current();
  }

  [[gnu::flatten]] void receive(const Envelope& message, std::optional<Request> request) override {
    socket_bytes_ += message.bytes + bytes_per_header;
    if (request) return complete({*request, current(), false, message});
    timeline_.receives.emplace_back().begin = current();
    fill_receive(timeline_.receives.back(), message, current());
  }

  void abandoned() override { timeline_.calls.back().unexplained = true; }

  void cancelled(Request request) override { complete({request, current(), true}); }

  void collective_posted(Request request) override {
    timeline_.calls.back().has_effect = true;
    begin(Operation::collective, timeline_.collectives.size(), request);
    timeline_.collectives.push_back({current()});
  }

  void collective(const Collective& operation, std::optional<Request> request) override {
    socket_bytes_ += operation.sent + operation.received + bytes_per_header * definitions_.ranks.size();
    if (request) return complete({*request, current(), false, std::nullopt, operation});
    timeline_.calls.back().collective = true;
    fill_collective(timeline_.collectives.emplace_back(CollectivePart{current()}), operation, current());
  }

  void collective_number(std::uint64_t number) override {
    numbers_.emplace_hint(numbers_.end(), current(), number);
  }

  void one_sided(Rank target, std::uint64_t sent, std::uint64_t received) override {
    Call& call = timeline_.calls.back();
    call.has_effect = true;
    call.network = crosses_hosts(target);
    target_ = target;
    if (last_lock_ != no_call && target != no_rank) note_if_slow(std::exchange(last_lock_, no_call));
    call.bulk = sent + received >= bulk_bytes;
    bulk_access_pending_ = bulk_access_pending_ || call.bulk;
    remote_access_pending_ = remote_access_pending_ || call.network;
    socket_bytes_ += sent + received + bytes_per_header;
    site_->sent += sent;
    site_->received += received;
  }

  void file_access(const otf2::FileAccess& access) override {
    using Step = otf2::FileAccess::Step;
    Call& call = timeline_.calls.back();
    if (access.step == Step::end) call.file = call.has_effect = call.completes = true;
    site_->sent += access.written;
    site_->received += access.read;
    if (!access.name) return;
    file_ =
        &timeline_.files.try_emplace(*access.name, FileCalls{timeline_.rank(), *access.name}).first->second;
    if (!is_counted(call)) return;
    file_->written_bytes += access.written;
    file_->read_bytes += access.read;
    file_->transfers += access.step == Step::begin ? 1 : 0;
    file_->collective_transfers += access.is_collective ? 1 : 0;
  }

  void sample(Time time, const otf2::Sample& values) override {
    if (tells_time_off_cpu(values))
      samples_[timeline_.threads.size()].push_back(
          {time, values, uses_sockets_ ? socket_bytes_ : 0, job_.is_long && is_paused()});
  }

  void code_sample(const otf2::CodeSample& sample) override { timeline_.code_samples.push_back(sample); }

  void region_time(std::uint32_t path, std::uint32_t caller, Time from, Time to) override {
    if (finalize_ == no_call && !is_paused()) devices_.add_region(path, caller, {from, to});
  }

  void recording(Time time, bool on) override {
    if (on != is_paused()) return;
    if (!on) return paused_spans_.push_back({time, std::nullopt, current() + 1});
    paused_spans_.back().on = time;
    // A tool that switches inside its wrappers shows the Enter of one call and the Leave of another.
    if (is_in_call_ && paused_spans_.back().next == current() + 1)
      timeline_.calls.back().enter = timeline_.calls.back().ready = time;
  }

  void note_if_slow(CallIndex call) {
    if (timeline_.calls[call].transfer() >= slow_transfer)
      timeline_.slow_transfers.push_back({call, target_});
  }

  bool is_paused() const { return !paused_spans_.empty() && !paused_spans_.back().on; }

  CallIndex later_of(CallIndex a, CallIndex b) const {
    return b == no_call || (a != no_call && timeline_.calls[a].enter > timeline_.calls[b].enter) ? a : b;
  }

  bool is_counted(const Call& call) const { return call.enter >= part_.begin && call.enter < part_.end; }
  SiteFigures& figures_for(const Call& call) { return is_counted(call) ? sites_[call.site()] : uncounted_; }

  CallIndex current() const { return timeline_.calls.size() - 1; }

  void read_thread(otf2::EventReader& reader, const otf2::Location& location) {
    const CallIndex first = timeline_.calls.size();
    const otf2::ThreadSummary summary = reader.read(timeline_.rank(), location, *this);
    RankFigures& figures = timeline_.figures;
    figures.events += summary.events;
    figures.quality += {.unbalanced = summary.unbalanced,
                        .stray = summary.stray,
                        .backwards = summary.backwards,
                        .unknown = summary.unknown};
    const auto gaps = pauses_.add_thread(timeline_, first, summary.last, std::exchange(paused_spans_, {}));
    timeline_.gaps.insert(timeline_.gaps.end(), gaps.begin(), gaps.end());
    if (const auto own = samples_.find(timeline_.threads.size()); own != samples_.end() && !gaps.empty())
      own->second = with_window_edges(own->second, gaps);
    const bool main = timeline_.threads.empty();
    if (main ? summary.events == 0 : first == timeline_.calls.size()) {
      samples_.erase(timeline_.threads.size());
      return;
    }
    figures.start = main ? summary.first : std::min(figures.start, summary.first);
    figures.end = main ? summary.last : std::max(figures.end, summary.last);
    figures.present = true;
    const Time end = main ? summary.last : timeline_.calls.back().leave;
    timeline_.calls.push_back({end, end, end});
    timeline_.calls.back().end_mark = true;
    timeline_.threads.push_back({first, current() + 1, main ? summary.first : timeline_.calls[first].enter});
  }

  bool crosses_hosts(Rank peer) const { return block_.crosses_hosts(timeline_.rank(), peer); }

  void begin(Operation operation, std::size_t index, Request request) {
    if (!pending_.add(request, {operation, static_cast<std::uint32_t>(index)})) {
      ++timeline_.figures.quality.incomplete_requests;
    }
  }

  void complete(const Completion& completion) {
    Call& call = timeline_.calls.back();
    call.has_effect = call.completes = true;
    if (!try_complete(completion)) early_completions_.push_back(completion);
  }

  bool try_complete(const Completion& completion) {
    const auto [operation, index] = pending_.take(completion.request);
    if (operation == Operation::none) return false;
    if (operation == Operation::receive && completion.message) {
      fill_receive(timeline_.receives[index], *completion.message, completion.call);
    } else if (operation == Operation::collective && completion.collective) {
      fill_collective(timeline_.collectives[index], *completion.collective, completion.call);
    } else if (operation == Operation::send) {
      MessageEnd& send = timeline_.sends[index];
      send.end = completion.call;
      if (crosses_hosts(send.peer)) timeline_.calls[send.end].network = true;
      if (completion.cancelled) {
        figures_for(timeline_.calls[send.begin]).sent -= send.bytes;
        if (is_counted(timeline_.calls[send.begin])) timeline_.figures.sent -= send.bytes;
        send.begin = no_call;
      }
    }
    return true;
  }

  // Bytes count for the call that asked for them, as a send's do; a probe asks for none.
  void fill_receive(MessageEnd& receive, const Envelope& message, CallIndex end) {
    receive = {receive.begin,       end, message.peer, message.tag, std::min(message.bytes, largest_message),
               message.communicator};
    Call& call = timeline_.calls[end];
    call.has_effect = call.completes = true;
    call.network = call.network || crosses_hosts(message.peer);
    const Call& posting = timeline_.calls[receive.begin];
    const FunctionKind kind = kinds_[posting.function];
    const Call& asking = kind == FunctionKind::probe || kind == FunctionKind::poll ? call : posting;
    figures_for(asking).received += message.bytes;
    if (is_counted(asking)) timeline_.figures.received += message.bytes;
  }

  void fill_collective(CollectivePart& part, const Collective& operation, CallIndex end) {
    part = {part.begin,
            end,
            operation.communicator,
            operation.root,
            std::min(operation.received, largest_message),
            std::min(operation.sent, largest_message),
            operation.pattern,
            operation.scope};
    if (kinds_[timeline_.calls[part.begin].function] == FunctionKind::neighbourhood)
      part.pattern = Pattern::neighbours;
    timeline_.calls[end].has_effect = timeline_.calls[end].completes = true;
    if (end != part.begin) timeline_.calls[end].ends_started_collective = true;
    if (!is_counted(timeline_.calls[part.begin])) return;
    SiteFigures& site = sites_[timeline_.calls[part.begin].site()];
    site.sent += operation.sent;
    site.received += operation.received;
    timeline_.figures.sent += operation.sent;
    timeline_.figures.received += operation.received;
  }

  void close_requests() {
    Quality& quality = timeline_.figures.quality;
    for (const Completion& completion : early_completions_) {
      if (try_complete(completion) || completion.cancelled) continue;
      ++quality.incomplete_requests;
      if (completion.message) {
        fill_receive(timeline_.receives.emplace_back(MessageEnd{completion.call}), *completion.message,
                     completion.call);
      }
    }
    quality.incomplete_requests += pending_.size();
    std::erase_if(timeline_.sends, [](const MessageEnd& send) { return send.begin == no_call; });
    std::erase_if(timeline_.receives, [](const MessageEnd& receive) { return receive.end == no_call; });
    std::erase_if(timeline_.collectives, [](const CollectivePart& part) { return part.end == no_call; });
    if (!job_.is_long) return;
    // A request that spans a gap is no fault of the trace.
    if (!timeline_.gaps.empty()) quality.incomplete_requests = 0;
    for (const CollectivePart& part : timeline_.collectives) {
      const auto number = numbers_.extract(part.begin);
      timeline_.collective_numbers.push_back(number ? number.mapped() : no_number);
    }
    if (timeline_.threads.size() > 1) forget_numbers_of_shared_communicators();
  }

  // Each thread has numbered only its own, so they would meet the wrong ones of other ranks.
  void forget_numbers_of_shared_communicators() {
    std::map<std::pair<std::uint32_t, Scope>, std::set<const Thread*>> users;
    for (const CollectivePart& part : timeline_.collectives)
      users[{part.communicator, part.scope}].insert(&timeline_.thread_of(part.begin));
    for (std::size_t i = 0; i < timeline_.collectives.size(); ++i) {
      const CollectivePart& part = timeline_.collectives[i];
      if (users[{part.communicator, part.scope}].size() > 1) timeline_.collective_numbers[i] = no_number;
    }
  }

  const Block& block_;
  const Definitions& definitions_;
  const Job& job_;
  Interval part_;
  std::span<const FunctionKind> kinds_;
  SiteTable& sites_;
  PauseFinder pauses_;
  DeviceReader devices_;
  Timeline timeline_;
  PendingRequests pending_;
  std::vector<Completion> early_completions_;
  std::vector<FoldedPolls> folded_;
  std::map<std::size_t, std::vector<TimedSample>> samples_;  // by thread
  otf2::Entry entry_;
  SiteFigures* site_ = nullptr;
  FileCalls* file_ = nullptr;
  SiteFigures uncounted_;
  std::map<CallIndex, std::uint64_t> numbers_;  // of the collectives that they begin
  std::vector<PausedSpan> paused_spans_;        // of the thread that is being read
  CallIndex init_ = no_call, finalize_ = no_call, last_session_end_ = no_call;
  CallIndex last_lock_ = no_call;   // until an access names its target
  Rank target_ = no_rank;           // of the last one-sided access
  int open_models_ = 0;             // MPI_Init's, and sessions
  std::uint64_t socket_bytes_ = 0;  // what MPI may itself have passed to read() and write()
  bool uses_sockets_ = false;
  bool is_in_call_ = false;
  bool remote_access_pending_ = false;
  bool bulk_access_pending_ = false;
};

}  // namespace

Timeline build_timeline(const Block& block, std::span<const FunctionKind> kinds, SiteTable& sites, Rank rank,
                        otf2::EventReader& reader) {
  return TimelineBuilder(block, kinds, sites, rank).build(reader);
}

}  // namespace mpiwhy
