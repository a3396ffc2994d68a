// The excerpt as JSON, which views/page/timeline/lanes.js reads. Records are arrays, to keep a page small.
// Times are nanoseconds since the job's start, and a missing number is -1.

#include <cmath>
#include <nlohmann/json.hpp>

#include "analyzer/model/excerpt.hpp"
#include "analyzer/model/hang.hpp"
#include "analyzer/model/lines.hpp"
#include "analyzer/report/pictures/pictures.hpp"
#include "analyzer/report/pictures/rank_rows.hpp"
#include "analyzer/report/pictures/rank_states.hpp"
#include "analyzer/wording/hangs.hpp"
#include "analyzer/wording/phrases.hpp"
#include "analyzer/wording/places.hpp"

namespace mpiwhy::pictures {
namespace {

using Json = nlohmann::json;
using Operation = Excerpt::Operation;

constexpr std::size_t most_named = 2000, longest_name = 200, most_places_of_a_gap = 3, most_windows = 4000,
                      most_ranks_in_a_command = 8;

std::string shown(const std::string& text) { return lines::shortened(words::harmless(text), longest_name); }

long percent(double share) { return std::lround(100 * share); }
std::int64_t number(std::uint32_t value) { return value == UINT32_MAX ? -1 : std::int64_t{value}; }

std::size_t number_of(RankState state) {
  return std::ranges::find(drawn_states, state) - drawn_states.begin();
}

// Holds each value once.
class Table {
 public:
  std::size_t add(Json value) {
    const auto [entry, is_new] = numbers_.try_emplace(value.dump(), values.size());
    if (is_new) values.push_back(std::move(value));
    return entry->second;
  }

  Json values = Json::array();

 private:
  std::map<std::string, std::size_t> numbers_;
};

class TimelineWriter {
 public:
  explicit TimelineWriter(const Run& run)
      : run_(run),
        excerpt_(*run.excerpt),
        hosts_(host_labels(*run.job)),
        last_waits_(last_waits(run.ranks, run.unfinished)) {
    for (const SiteFigures& path : run.paths)
      mean_bytes_[path.site] = (path.sent + path.received) / std::max<std::uint64_t>(path.calls, 1);
    for (std::size_t i = 0; i < run.places.outside.size(); ++i) {
      const StackTime& stack = run.profile.stacks[i];
      if (stack.path != 0)
        place_of_stack_.try_emplace({stack.path, stack.caller}, run.places.outside[i].place);
    }
  }

  Json json() {
    Json data{{"from", at(run_.start)},
              {"to", at(run_.start + run_.wall)},
              {"zero", at(Time{})},
              {"trace", words::harmless(words::shell_word(run_.name))},
              {"isLive", run_.running},
              {"isCut", run_.part_from || run_.estimate},
              {"budget", Excerpt::budget},
              {"costs", excerpt_.costs},
              {"columnWidth", excerpt_.column_width.count()},
              {"typical", stretch(excerpt_.typical)},
              {"hasStep", run_.course.step.has_value()}};
    const auto list = [&](const char* name, const auto& items, auto convert) {
      data[name] = Json::array();
      for (const auto& item : items) data[name].push_back(std::invoke(convert, this, item));
    };
    list("worst", excerpt_.worst, &TimelineWriter::stretch);
    list("windows", std::span(excerpt_.windows).first(std::min(excerpt_.windows.size(), most_windows)),
         &TimelineWriter::interval);
    list("gpuLoads", excerpt_.gpu_loads, &TimelineWriter::gpu_load);
    add_pieces(data);
    list("rows", excerpt_.rows, &TimelineWriter::row);
    add_operations(data);
    for (const RankState state : drawn_states)
      data["states"].push_back({{"name", state ? name_of(*state) : "waiting"},
                                {"label", !state || run_.causes.lists(*state) ? key_of(state).label : ""},
                                {"colour", key_of(state).colour}});
    data["sites"] = std::move(sites_.values);
    data["places"] = std::move(places_.values);
    data["mixes"] = std::move(mixes_.values);
    return data;
  }

 private:
  Time::rep at(Time time) const { return run_.since_start(time).count(); }
  Json interval(const Interval& when) const { return {at(when.begin), at(when.end)}; }
  Json gpu_load(const Excerpt::GpuLoad& load) const {
    return {load.rank, at(load.when.begin), at(load.when.end), load.percent};
  }
  Json stretch(const Excerpt::Stretch& one) const {
    return {{"from", at(one.when.begin)},
            {"to", at(one.when.end)},
            {"rank", number(one.rank)},
            {"thread", one.thread},
            {"moment", at(one.moment)}};
  }

  std::size_t site(Site one) {
    const auto [entry, is_new] = site_numbers_.try_emplace(one);
    if (!is_new) return entry->second;
    const bool is_named = sites_.values.size() < most_named;
    return entry->second =
               sites_.add({shown(run_.function_of(one)), is_named ? shown(phrases::place(run_, one)) : "",
                           is_named ? mean_bytes_[one] : 0});
  }

  // The share of the slice on the critical path, its longest call, and then each state with its share.
  Json cell(const Excerpt::Cell& sums, std::size_t ranks) {
    Json shares{percent(part_of(sums.critical, excerpt_.column_width)),
                sums.longest.length > Time{} ? static_cast<std::int64_t>(site(sums.longest.site)) : -1};
    for (const RankState state : drawn_states) {
      const long share =
          percent(part_of(sums.times[index_of(state)], excerpt_.column_width) / static_cast<double>(ranks));
      if (share > 0) shares.insert(shares.end(), {number_of(state), share});
    }
    return shares;
  }

  Json row(const Excerpt::Row& one) {
    std::set<std::uint32_t> hosts;
    for (const Rank rank : one.ranks) hosts.insert(run_.job->ranks[rank].host);
    const bool names_hosts = run_.job->hosts_known && run_.job->hosts.size() > 1;
    Json cells = Json::array();
    for (const Excerpt::Cell& sums :
         std::span(excerpt_.cells)
             .subspan((&one - excerpt_.rows.data()) * excerpt_.columns, excerpt_.columns))
      cells.push_back(cell(sums, one.ranks.size()));
    std::vector<Rank> not_held;
    for (auto rank = one.ranks.begin(); rank != one.ranks.end() && not_held.size() < most_ranks_in_a_command;
         ++rank) {
      if (!std::ranges::binary_search(excerpt_.pieces, *rank, {}, &Excerpt::Piece::rank))
        not_held.push_back(*rank);
    }
    const std::string ranks =
        run_.job->hosts_known ? phrases::ranks_on_hosts(run_, one.ranks) : words::ranks(one.ranks);
    return {{"name", shown(words::capitalized(ranks))},
            {"host", names_hosts ? shown(hosts_[*hosts.begin()]) : ""},
            {"hosts", hosts.size()},
            {"count", one.ranks.size()},
            {"first", one.ranks[0]},
            {"notHeld", not_held},
            {"typical", one.typical},
            {"cells", std::move(cells)}};
  }

  // What it did from the end of its work to its own, if that is not MPI_Finalize.
  void add_last_wait(const RankFigures& rank, Json& data) {
    if (rank.stuck == Stuck::no) return;
    const auto call = std::ranges::lower_bound(last_waits_, rank.rank, {}, &Unfinished::rank);
    if (rank.stuck == Stuck::outside_mpi || call == last_waits_.end() || call->rank != rank.rank) {
      data["stuck"] = {{"place", shown(wording::place_outside_mpi(run_, rank))}};
      return;
    }
    data["stuck"] = {
        {"site", site(call->site)}, {"awaited", call->known_awaited()}, {"anySource", call->any_source}};
  }

  Json rank(Rank number) {
    const RankFigures& own = *std::ranges::lower_bound(run_.ranks, number, {}, &RankFigures::rank);
    const auto is_its = [&](const Excerpt::Row& one) {
      return std::ranges::binary_search(one.ranks, number);
    };
    Json data{{"row", std::ranges::find_if(excerpt_.rows, is_its) - excerpt_.rows.begin()},
              {"times", {at(own.start), at(own.init_enter), at(own.init_leave), at(own.end)}},
              {"lastState", number_of(last_state_of(own))}};
    if (run_.job->hosts_known) data["host"] = places_.add(shown(run_.host_of(number)));
    add_last_wait(own, data);
    return data;
  }

  // Whether it is of like gaps, and then each place with its share. Returns its number, counted from 1.
  std::size_t mix_of(std::span<const Excerpt::Sampled> samples) {
    std::map<std::uint32_t, double> by_place;
    for (const Excerpt::Sampled& sample : samples) {
      const auto place = place_of_stack_.find({sample.path, sample.caller});
      if (place != place_of_stack_.end()) by_place[place->second] += sample.share;
    }
    std::vector<std::pair<std::uint32_t, double>> largest(by_place.begin(), by_place.end());
    std::ranges::stable_sort(largest, std::greater(), [](const auto& entry) { return entry.second; });
    largest.resize(std::min(largest.size(), most_places_of_a_gap));
    if (largest.empty()) return 0;
    Json mix{samples[0].is_of_like_gaps ? 1 : 0};
    for (const auto& [place, share] : largest) {
      if (place_numbers_.size() < most_named && !place_numbers_.contains(place))
        place_numbers_[place] = places_.add(shown(wording::name_of(run_.places.all[place])));
      if (place_numbers_.contains(place) && percent(share) > 0)
        mix.insert(mix.end(), {place_numbers_[place], percent(share)});
    }
    return mixes_.add(std::move(mix)) + 1;
  }

  // Zeros at its end are left out.
  Json call(const Excerpt::HeldCall& one, Time gap_start, std::size_t mix) {
    const std::size_t flags = (one.is_critical ? 1 : 0) + (one.gap_is_critical ? 2 : 0) +
                              (one.is_end ? 4 : 0) + (one.may_have_waited ? 8 : 0) + (one.is_poll ? 16 : 0) +
                              32 * number_of(one.moving);
    Json fields{(one.enter - gap_start).count(),
                (one.ready - one.enter).count(),
                (one.leave - one.ready).count(),
                one.is_end ? 0 : site(one.site),
                flags,
                mix,
                number(one.awaited) + 1,
                percent(one.gap_queued),
                percent(one.gap_asleep),
                percent(one.gap_paused),
                percent(one.queued)};
    while (!fields.empty() && fields.back() == 0) fields.erase(fields.size() - 1);
    return fields;
  }

  void add_pieces(Json& data) {
    auto next_call = excerpt_.calls.begin();
    auto next_sample = excerpt_.samples.begin();
    std::uint32_t held_call = 0;
    for (const Excerpt::Piece& piece : excerpt_.pieces) {
      Json& own = data["ranks"][std::to_string(piece.rank)];
      if (own.is_null()) {
        own = rank(piece.rank);
        held_call = 0;
      }
      Json calls = Json::array();
      for (Time gap_start = piece.first_gap; calls.size() < piece.count;
           gap_start = next_call++->leave, ++held_call) {
        const auto first = next_sample;
        next_sample = std::find_if(first, excerpt_.samples.end(), [&](const Excerpt::Sampled& sample) {
          return sample.rank != piece.rank || sample.held_call != held_call;
        });
        calls.push_back(call(*next_call, gap_start, mix_of({first, next_sample})));
      }
      own["pieces"].push_back(
          {piece.thread, piece.first_call, interval(piece.when), at(piece.first_gap), std::move(calls)});
    }
  }

  // A message has its size, and at each end the rank and the calls that began and completed it.
  void add_operations(Json& data) const {
    std::map<std::tuple<Rank, Rank, std::uint32_t, std::uint32_t, std::uint32_t>, Json> messages;
    data["collectives"] = data["messages"] = Json::array();
    for (const Operation& one : excerpt_.operations) {
      if (one.kind == Operation::Kind::collective) {
        data["collectives"].push_back(
            {one.rank, number(one.begin), number(one.end), one.sent, one.received, number(one.peer)});
        continue;
      }
      const bool sends = one.kind == Operation::Kind::send;
      const Rank from = sends ? one.rank : one.peer, to = sends ? one.peer : one.rank;
      Json& message = messages[{from, to, one.communicator, one.tag, one.number}];
      if (message.is_null()) message = {one.sent + one.received, number(from), -1, -1, number(to), -1, -1};
      message[sends ? 2 : 5] = number(one.begin);
      message[sends ? 3 : 6] = number(one.end);
    }
    for (auto& [key, message] : messages) data["messages"].push_back(std::move(message));
  }

  const Run& run_;
  const Excerpt& excerpt_;
  std::vector<std::string> hosts_;
  std::vector<Unfinished> last_waits_;
  std::map<Site, std::uint64_t> mean_bytes_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> place_of_stack_;  // by path and caller
  std::map<Site, std::size_t> site_numbers_;
  std::map<std::uint32_t, std::size_t> place_numbers_;
  Table sites_, places_, mixes_;
};

std::string caption_of(const Run& run) {
  std::string caption = "Only what lies on the critical path held up the end of the run.";
  const RankFigures& leader = *std::ranges::max_element(run.ranks, {}, &RankFigures::critical);
  if (leader.critical > Time{})
    caption +=
        fmt::format(" It stays longest with rank {}: {}.", leader.rank, phrases::time(leader.critical));
  if (run.excerpt->rows.size() < run.ranks.size())
    caption +=
        " Ranks share rows by host, and those that differ most are apart. Zoomed in, a row shows one of its "
        "ranks.";
  if (run.estimate)
    caption +=
        " Only windows of the run were recorded, and each is stretched over the time that it stands for.";
  if (run.excerpt->lacks_threads)
    caption += fmt::format(" Only a rank's first {} threads that call MPI are drawn.", Excerpt::most_threads);
  if (run.excerpt->lacks_operations) caption += " The page has no room for all messages of these calls.";
  return caption;
}

}  // namespace

std::optional<views::Picture> timeline(const Run& run) {
  if (!run.excerpt || run.wall <= Time{}) return std::nullopt;
  return views::Picture{.caption = caption_of(run), .timeline = TimelineWriter(run).json().dump()};
}

}  // namespace mpiwhy::pictures
