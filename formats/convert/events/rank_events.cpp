#include <unistd.h>

#include <list>
#include <queue>

#include "formats/base/input_error.hpp"
#include "formats/convert/events/archive_writer.hpp"
#include "formats/convert/events/call_details.hpp"
#include "formats/convert/events/profile.hpp"
#include "formats/convert/events/query_regions.hpp"
#include "formats/convert/events/rank_events.hpp"
#include "formats/convert/numbering.hpp"
#include "formats/folder/layout.hpp"

namespace mpiwhy::formats::convert {
namespace {

using journal::Entry;

struct SiteIds {
  Id region = no_id;
  Id path = no_id;
};

struct ThreadStream {
  ThreadStream(std::string path, std::uint32_t number)
      : file(std::move(path)), reader(file), thread(number) {}

  std::string file;
  journal::Reader reader;
  std::uint32_t thread;
  std::optional<EventFile> events;
  std::vector<SiteIds> sites;
  QueryRegions queries;
  Ticks written_until = 0;
  bool was_polling = false;
  bool paused = false;
};

// A thread can get a handle as soon as another has entered the call that frees it, and can use one as soon as
// the call that made it has returned.
Ticks turn_of(const Entry& entry) {
  for (const journal::Item item : entry) {
    using enum journal::Kind;
    const journal::Kind kind = item.kind();
    if (kind == request || kind == communicator || kind == message_matched || kind == window || kind == file)
      return entry.leave;
  }
  return entry.enter;
}

class RankConverter {
 public:
  RankConverter(const std::string& trace, std::uint32_t rank, std::string stage, bool is_any_thinned)
      : summary_(open_streams(trace, rank)), stage_(std::move(stage)), details_(summary_) {
    summary_.is_long = summary_.is_long || is_any_thinned;
    for (ThreadStream& stream : streams_) {
      if (is_any_thinned) stream.reader.read_as_long();
    }
    open_profile(folder::work_folder(trace) + '/' + folder::samples_name(rank));
  }

  RankSummary run() {
    ThreadStream& main = streams_.front();
    using Turn = std::pair<Ticks, ThreadStream*>;
    std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns;
    for (ThreadStream& stream : streams_) {
      if (!stream.reader.advance()) continue;
      turns.emplace(turn_of(stream.reader.entry()), &stream);
      summary_.clock.begin = std::min(summary_.clock.begin, stream.reader.entry().enter);
    }
    summary_.clock.end = summary_.clock.begin;
    events_of(main).put_program_begin(summary_.clock.begin, 0);
    if (profile_) profile_->interleave_with(events_of(main), summary_.clock.begin);

    while (!turns.empty()) {
      ThreadStream& stream = *turns.top().second;
      turns.pop();
      bool more = false;
      do {
        write_entry(stream);
        more = stream.reader.advance();
      } while (more && (turns.empty() || turn_of(stream.reader.entry()) <= turns.top().first));
      if (more) turns.emplace(turn_of(stream.reader.entry()), &stream);
      if (!more) write_queries(stream, last_sign_of_life());
      if (!more && &stream != &main) close_events(stream);
    }

    if (summary_.stop != journal::Stop::none || summary_.ending != journal::Ending::finalized)
      summary_.clock.end = std::max(summary_.clock.end, last_sign_of_life());
    events_of(main).put(record::program_end, summary_.clock.end, OTF2_UNDEFINED_INT64);
    close_events(main);
    return finished_summary();
  }

 private:
  RankSummary open_streams(const std::string& trace, std::uint32_t rank) {
    streams_.emplace_back(folder::journal_file(trace, rank, 0), 0);
    RankSummary summary = begin_summary(streams_.front().reader.header());
    if (summary.rank != rank) throw InputError(streams_.front().file, "it is another rank's journal");
    for (std::uint32_t thread = 1; thread < journal::max_threads; ++thread) {
      const std::string file = folder::journal_file(trace, rank, thread);
      if (access(file.c_str(), F_OK) != 0) break;
      try {
        streams_.emplace_back(file, thread);
      } catch (const InputError& error) {
        summary.damage.emplace_back(error.what());
        continue;
      }
      if (streams_.back().reader.header().job != summary.job) throw mixed_jobs(file, streams_.front().file);
    }
    return summary;
  }

  void open_profile(const std::string& file) {
    // Samples of only the first part of a run would be taken for all of it.
    const bool ended_early =
        (summary_.unsampled & ~static_cast<std::uint64_t>(journal::Unsampled::other_threads)) != 0;
    if (ended_early || access(file.c_str(), F_OK) != 0) return;
    try {
      profile_.emplace(file, paths_);
    } catch (const InputError& error) {
      summary_.damage.emplace_back(error.what());
      return;
    }
    if (profile_->header().job != summary_.job) throw mixed_jobs(file, streams_.front().file);
    if (profile_->damaged) summary_.damage.push_back(file + ": damaged; used up to that point");
    summary_.lists_all_modules = true;
  }

  RankSummary finished_summary() {
    std::vector<const journal::Header*> headers;
    std::uint64_t unknown = 0;
    for (ThreadStream& stream : streams_) {
      const std::vector<journal::SiteTotal>& totals = stream.reader.totals();
      for (std::uint32_t site = 1; site < std::min(totals.size(), stream.reader.sites().size()); ++site)
        add_total(stream, site, totals[site]);
      unknown += stream.reader.unknown_items();
      headers.push_back(&stream.reader.header());
      summary_.is_thinned = summary_.is_thinned || stream.reader.header().is_thinned();
      if (stream.reader.damaged())
        summary_.damage.push_back(stream.file + ": damaged; used up to that point");
    }
    std::ranges::sort(summary_.locations, {}, &RankLocation::thread);
    journal::Properties properties = streams_.front().reader.properties();
    if (profile_) {
      unknown += profile_->unknown_items;
      properties.insert(properties.end(), profile_->properties.begin(), profile_->properties.end());
    }
    add_properties(summary_, properties, headers, calls_, profile_ ? &*profile_ : nullptr);
    if (unknown > 0) {
      summary_.properties.emplace_back(archive::property::unknown_items, std::to_string(unknown));
      summary_.damage.push_back(streams_.front().file + ": left out " + std::to_string(unknown) +
                                " unknown records; a newer mpiwhy may read them");
    }
    return std::move(summary_);
  }

  void add_total(ThreadStream& stream, std::uint32_t site, journal::SiteTotal total) {
    if (total.calls == 0) return;
    const SiteIds ids = ids_of(stream, site);
    total.ticks = summary_.clock.nanoseconds_in(static_cast<double>(total.ticks));
    summary_.totals.push_back({ids.region, ids.path, total});
  }

  // On the timeline, which may have stopped earlier.
  Ticks last_sign_of_life() const {
    const journal::Process& process = streams_.front().reader.header().process;
    return std::min(summary_.stop == journal::Stop::none ? summary_.clock.last.ticks : process.stopped_at,
                    journal::latest_time);
  }

  EventFile& events_of(ThreadStream& stream) { return stream.events ? *stream.events : open_events(stream); }

  [[gnu::noinline]] EventFile& open_events(ThreadStream& stream) {
    return stream.events.emplace(folder::event_file(stage_, location_id(summary_.rank, stream.thread)));
  }

  void close_events(ThreadStream& stream) {
    if (!stream.events) return;
    summary_.locations.push_back({stream.thread, stream.events->event_count()});
    stream.events->close();
    stream.events.reset();
  }

  SiteIds ids_of(ThreadStream& stream, std::uint32_t number) {
    const bool known = number < stream.sites.size() && stream.sites[number].region != no_id;
    return known ? stream.sites[number] : define_site(stream, number);
  }

  [[gnu::noinline]] SiteIds define_site(ThreadStream& stream, std::uint32_t number) {
    if (number >= stream.sites.size()) stream.sites.resize(number + 1);
    SiteIds& ids = stream.sites[number];
    const journal::Site& site = stream.reader.sites()[number];
    ids.region = regions_[site.function];
    if (ids.region == summary_.regions.size()) summary_.regions.push_back({site.function, site.role});
    ids.path = paths_.path(site, stream.reader.modules());
    return ids;
  }

  void write_entry(ThreadStream& stream) {
    const Entry& entry = stream.reader.entry();
    if (entry.type == Entry::Type::queries) {
      if (!stream.queries.takes(entry)) write_queries(stream, entry.enter);
      return stream.queries.add(entry, stream.written_until);
    }
    write_queries(stream, entry.enter);
    stream.written_until = entry.leave;
    if (entry.type != Entry::Type::call) {
      details_.note_pause();
      const bool on = entry.type == Entry::Type::recording_on;
      if (entry.sample_at_enter) write_sample(events_of(stream), entry.enter, *entry.sample_at_enter);
      if (std::exchange(stream.paused, !on) == on)
        events_of(stream).put(record::measurement_on_off, entry.enter,
                              on ? OTF2_MEASUREMENT_ON : OTF2_MEASUREMENT_OFF);
      summary_.clock.end = std::max(summary_.clock.end, entry.enter);
    } else if (entry.site == journal::hidden_site) {
      if (entry.returned) details_.translate(entry, nullptr);
    } else if (entry.returned) {
      write_call(stream, entry);
    } else if (summary_.stop != journal::Stop::write_error) {  // else it is in the totals
      Entry unfinished = entry;
      unfinished.leave = std::max(entry.leave, last_sign_of_life());
      write_call(stream, unfinished);
      if (summary_.is_long) add_total(stream, entry.site, {1, unfinished.leave - unfinished.enter});
    }
  }

  void write_queries(ThreadStream& stream, Ticks until) {
    if (stream.queries.empty()) return;
    const bool was_polling = stream.was_polling;
    for (const Entry& region : stream.queries.lay_out(until)) {
      write_call(stream, region);
      stream.written_until = region.leave;
    }
    stream.was_polling = was_polling;
  }

  // A rank that waits by polling is between two calls about as often as inside one.
  bool died_polling(ThreadStream& stream, const Entry& call) const {
    constexpr double moment_ns = 50e6;
    return summary_.ending == journal::Ending::killed && summary_.stop == journal::Stop::none &&
           call.outcome == journal::Outcome::nothing_yet && (stream.was_polling || call.folded_calls > 1) &&
           stream.reader.on_last_entry() &&
           call.leave + static_cast<Ticks>(moment_ns * summary_.clock.ticks_per_ns()) >= last_sign_of_life();
  }

  [[gnu::noinline]] void write_sample(EventFile& events, Ticks time, journal::Sample sample) {
    auto& layouts = summary_.sample_layouts;
    const Id metric = std::ranges::find(layouts, sample.missing) - layouts.begin();
    std::size_t count = 0;
    for (std::size_t field = 0; field < sample.values.size(); ++field) {
      if (!sample.missing[field]) sample.values[count++] = sample.values[field];
    }
    if (count == 0) return;
    if (metric == layouts.size()) layouts.push_back(sample.missing);
    events.put_metric(time, code_metric + 1 + metric, std::span(sample.values).first(count));
  }

  void write_enter(EventFile& events, const Entry& call, SiteIds ids) {
    if (call.sample_at_enter) write_sample(events, call.enter, *call.sample_at_enter);
    const EventAttribute attributes[] = {{call_site_id, OTF2_TYPE_SOURCE_CODE_LOCATION, ids.path},
                                         {folded_calls_id, OTF2_TYPE_UINT64, call.folded_calls},
                                         {folded_ticks_id, OTF2_TYPE_UINT64, call.folded_ticks}};
    const bool folded = call.folded_calls > 1;
    if (ids.path != no_id && !folded)  // apart, so that the usual form is encoded at compile time
      events.put_with({attributes, 1}, record::enter, call.enter, ids.region);
    else
      events.put_with({attributes + (ids.path == no_id), attributes + (folded ? 3 : 1)}, record::enter,
                      call.enter, ids.region);
  }

  [[gnu::noinline]] void write_unfinished_end(ThreadStream& stream, const Entry& call, Id region) {
    EventFile& events = events_of(stream);
    summary_.awaited.push_back(details_.awaited_by(call, stream.reader.header().waiting));
    const std::string& function = summary_.regions[region].name;
    if (call.returned)
      details_.translate(call, &events);
    else if (!function.starts_with("MPI_I") && function.find("_init") == std::string::npos)
      details_.translate_unfinished(call, &events);
    if (call.sample_at_leave) write_sample(events, call.leave, *call.sample_at_leave);
    write_leave_with({{unfinished_id, OTF2_TYPE_STRING, summary_.awaited.size()}}, events, call, region);
  }

  [[gnu::noinline]] void write_leave_with(std::vector<EventAttribute> attributes, EventFile& events,
                                          const Entry& call, Id region) {
    if (const Id met = details_.take_handshake(); met != no_id)
      attributes.push_back({handshake_id, OTF2_TYPE_COMM, met});
    if (const auto number = details_.take_number())
      attributes.push_back({collective_number_id, OTF2_TYPE_UINT64, *number});
    if (call.outcome == journal::Outcome::abandoned)
      attributes.push_back({abandoned_id, OTF2_TYPE_UINT64, 1});
    events.put_with(attributes, record::leave, call.leave, region);
  }

  void write_call(ThreadStream& stream, const Entry& call) {
    EventFile& events = events_of(stream);
    const SiteIds ids = ids_of(stream, call.site);
    write_enter(events, call, ids);
    if (!call.returned || died_polling(stream, call)) {
      write_unfinished_end(stream, call, ids.region);
    } else {
      details_.translate(call, &events);
      if (call.sample_at_leave) write_sample(events, call.leave, *call.sample_at_leave);
      if (details_.has_attributes() || call.outcome == journal::Outcome::abandoned)
        write_leave_with({}, events, call, ids.region);
      else
        events.put(record::leave, call.leave, ids.region);
    }
    stream.was_polling = call.outcome == journal::Outcome::nothing_yet;
    summary_.clock.end = std::max(summary_.clock.end, call.leave);
    if (summary_.clock.initialized == 0 && !summary_.communicators.empty())
      summary_.clock.initialized = call.leave;
    calls_ += std::max<std::uint64_t>(call.folded_calls, 1);
  }

  std::list<ThreadStream> streams_;
  RankSummary summary_;
  std::string stage_;
  CallDetails details_;
  Numbering<std::string> regions_;
  RankPaths paths_{summary_};
  std::optional<Profile> profile_;
  std::uint64_t calls_ = 0;
};

}  // namespace

InputError mixed_jobs(const std::string& file, const std::string& other) {
  return {file, "it is from another job than " + other + "; give each job's files a folder of their own"};
}

RankSummary convert_rank(const std::string& trace, std::uint32_t rank, const std::string& stage,
                         bool is_any_thinned) {
  return RankConverter(trace, rank, stage, is_any_thinned).run();
}

}  // namespace mpiwhy::formats::convert
