// compare_readers TRACE: fails unless our decoder and the OTF2 library give the same events for one of
// mpiwhy's archives. The end-to-end tests run it on every archive that they check.

#include <cstdio>

#include "formats/journal/hash.hpp"
#include "formats/otf2/events.hpp"

namespace mpiwhy::formats::otf2 {
namespace {

class Digest final : public EventSink {
 public:
  template <typename... Values>
  void add(std::string_view what, Values... values) {
    hash = journal::mix(hash, journal::hash_text(what));
    ((hash = journal::mix(hash, static_cast<std::uint64_t>(values))), ...);
  }

  std::uint64_t hash = 0;

 private:
  void add_message(std::string_view what, const Envelope& message, std::optional<Request> request) {
    add(what, message.peer, message.communicator, message.tag, message.bytes, request.value_or(-1));
  }

  void enter(const Entry& entry) override {
    add("enter", entry.time.count(), entry.function, entry.path, entry.calls,
        entry.inside.value_or(Time(-1)).count());
  }
  void leave(Time time, std::optional<std::string_view> awaited) override {
    add(awaited.value_or("leave"), time.count());
  }
  void send(const Envelope& message, std::optional<Request> request) override {
    add_message("send", message, request);
  }
  void send_completed(Request request) override { add("sent", request); }
  void receive_posted(Request request) override { add("posted", request); }
  void receive(const Envelope& message, std::optional<Request> request) override {
    add_message("receive", message, request);
  }
  void cancelled(Request request) override { add("cancelled", request); }
  void collective_posted(Request request) override { add("collective posted", request); }
  void collective(const Collective& one, std::optional<Request> request) override {
    add("collective", one.pattern, one.scope, one.communicator, one.root, one.sent, one.received,
        request.value_or(-1));
  }
  void one_sided(Rank target, std::uint64_t sent, std::uint64_t received) override {
    add("one-sided", target, sent, received);
  }
  void file_access(const FileAccess& access) override {
    add("file", static_cast<int>(access.step), access.name.value_or(0), access.is_collective, access.written,
        access.read);
  }
  void sample(Time time, const Sample& sample) override {
    for (const std::uint64_t value : sample.values)
      add("sample", time.count(), value, sample.missing.to_ulong());
  }
  void code_sample(const CodeSample& sample) override {
    add("code", sample.time.count(), sample.weight.count(), sample.path, sample.thread, sample.doing);
    for (const std::uint64_t number : sample.inspection.numbers()) add("inspection", number);
  }
  void recording(Time time, bool on) override { add("recording", time.count(), on); }
};

std::uint64_t digest_of(const Definitions& definitions, Rank rank) {
  EventReader reader(definitions, rank, rank + 1);
  Digest digest;
  for (const Location& thread : definitions.ranks[rank].threads) {
    const ThreadSummary read = reader.read(rank, thread, digest);
    digest.add("summary", read.events, read.first.count(), read.last.count(), read.unbalanced, read.stray,
               read.backwards, read.unknown);
  }
  return digest.hash;
}

bool readers_agree(const char* trace) {
  const Definitions own = read_definitions(trace);
  Definitions foreign = own;
  foreign.format_version.reset();
  for (Rank rank = 0; rank < own.ranks.size(); ++rank) {
    if (digest_of(own, rank) == digest_of(foreign, rank)) continue;
    std::fprintf(stderr, "the readers differ on rank %u\n", rank);
    return false;
  }
  return own.format_version.has_value();
}

}  // namespace
}  // namespace mpiwhy::formats::otf2

int main(int argc, char** argv) { return argc == 2 && mpiwhy::formats::otf2::readers_agree(argv[1]) ? 0 : 1; }
