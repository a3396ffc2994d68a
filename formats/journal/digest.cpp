#include "formats/journal/digest.hpp"

namespace mpiwhy::formats::journal {
namespace {

// Programs that count their steps in the tag must not fill the table. The rest of a tag's 31 bits count.
constexpr std::uint32_t tag_classes = 251;
constexpr unsigned number_bits = 23;
// A start's 3 words become a message's and a request's 5.
constexpr std::size_t most_growth = 2;
// As the recorder writes them; an item with less is damaged.
constexpr std::size_t route_words = 2;

std::size_t length_of(Word head) {
  return kind_of(head) == Kind::enter || kind_of(head) == Kind::leave ? 1 : 1 + body_words(head);
}

bool ends_call(Word head) { return kind_of(head) == Kind::leave || kind_of(head) == Kind::abandoned; }

bool is_wildcard(const Route& route) { return route.peer < 0 || route.tag < 0; }

// A route, a match and a completion all begin with a rank and a tag.
void set_tag(Word* item, std::int32_t tag) {
  if (body_words(*item) >= route_words)
    item[1] = static_cast<std::uint32_t>(item[1]) | Word{static_cast<std::uint32_t>(tag)} << 32;
}

}  // namespace

std::vector<Stretch> Digest::add(std::span<const Word> words, std::uint64_t most_bytes, bool are_last) {
  std::vector<Word> joined = std::move(held_back_);
  if (!joined.empty()) {
    joined.insert(joined.end(), words.begin(), words.end());
    words = joined;
  }
  words_.resize(std::max(words_.size(), most_growth * words.size() + 1));
  next_ = words_.data();
  definitions_.clear();

  std::vector<Stretch> stretches;
  std::vector<std::size_t> definitions_ends;
  std::uint64_t bytes = 0;
  EarlierSample before = sample_;
  for (std::size_t length = 0; !words.empty(); words = words.subspan(length)) {
    length = unit_at(words);
    if (length == 0 && !are_last) break;
    if (length == 0) length = words.size();
    const Word* first = next_;
    const Ticks begin = time_;
    take_unit(words.first(length));
    const std::uint64_t more = (next_ - first) * sizeof(Word) + calls_ * growth_per_call;
    if (stretches.empty() || (bytes += more) > most_bytes) {
      stretches.push_back({begin == 0 ? time_ : begin, 0, before, {first, first}, {}, pauses_});
      definitions_ends.emplace_back();
      bytes = more;
    }
    stretches.back().end = time_;
    stretches.back().words = {stretches.back().words.data(), next_};
    definitions_ends.back() = definitions_.size();
    if (sampled_) before = sample_;
  }
  held_back_.assign(words.begin(), words.end());
  for (std::size_t i = 0, first = 0; i < stretches.size(); first = definitions_ends[i++])
    stretches[i].definitions = std::span(definitions_).subspan(first, definitions_ends[i] - first);
  return stretches;
}

// A unit is a call, a run of polls or counted queries, with what stands before it. Gives its length, or 0 if
// it is not whole.
std::size_t Digest::unit_at(std::span<const Word> words) {
  for (std::size_t place = 0; place < words.size();) {
    const Word head = words[place];
    place += length_of(head);
    if (place > words.size()) break;
    if (ends_call(head) || kind_of(head) == Kind::queries) return place;
    if (kind_of(head) == Kind::polls && (place == words.size() || kind_of(words[place]) != Kind::polls))
      return place;
  }
  return 0;
}

void Digest::take_unit(std::span<const Word> unit) {
  unit_end_ = unit.data() + unit.size();
  operation_ = nullptr;
  site_ = hidden_site;
  calls_ = 0;
  takes_message_ = defines_ = sampled_ = pauses_ = false;
  const Word last = unit.back();
  failed_ = last == item_head(Kind::abandoned, 0, 0) ||
            (kind_of(last) == Kind::leave && timed_field(last) == static_cast<unsigned>(Outcome::failed));
  for (const Word* item = unit.data();
       item < unit_end_ && std::cmp_less_equal(length_of(*item), unit_end_ - item); item += length_of(*item))
    take_item(item);
  if (sampled_ && sample_.time == 0) sample_.time = time_;
}

inline void Digest::take_item(const Word* item) {
  const Item view(item);
  const Kind kind = view.kind();
  if (kind == Kind::enter) {
    *next_++ = *item;
    entered_ = time_ += timed_elapsed(*item);
    site_ = timed_field(*item);
    ++calls_;
    return;
  }
  if (ends_call(*item)) return end_call(*item);
  if (is_detail(kind)) return failed_ ? void() : take_detail(item);
  copy(item);
  switch (kind) {
    case Kind::recording: pauses_ = true; [[fallthrough]];
    case Kind::time:
      time_ = std::max(time_, view.body<Ticks>());
      if (sampled_ && sample_.time == 0) sample_.time = time_;
      break;
    case Kind::sample:
      sample_ = {0, item_head(kind, sample_.values.size(), view.value()),
                 view.body<decltype(sample_.values)>()};
      sampled_ = true;
      break;
    case Kind::polls: {
      const auto polls = view.body<Polls>();
      return take_folded(view.value(), {polls.calls, polls.ticks}, polls.run_end);
    }
    case Kind::queries: {
      const auto queries = view.body<Queries>();
      return take_folded(view.value(), {queries.calls, queries.calls * queries.ticks_each}, queries.first);
    }
    default: definitions_.insert(definitions_.end(), item, item + length_of(*item));
  }
}

void Digest::take_folded(std::uint64_t site, const SiteTotal& total, Ticks time) {
  total_of(site % max_sites) += total;
  time_ = std::max(time_, time);
  calls_ += 2;  // for its attributes
}

inline void Digest::end_call(Word head) {
  *next_++ = kind_of(head) == Kind::leave ? head : item_head(Kind::abandoned, 0, 0);
  if (kind_of(head) == Kind::leave) time_ += timed_elapsed(head);
  SiteTotal& total = total_of(site_);
  ++total.calls;
  total.ticks += time_ - entered_;
  if (defines_) definitions_.push_back(timed_head(Kind::leave, 0, 0));
}

inline void Digest::take_detail(const Word* item) {
  const Item view(item);
  switch (view.kind()) {
    case Kind::send:
    case Kind::receive:
    case Kind::exchange_receive: return take_message(item);
    case Kind::request: return take_request(item);
    case Kind::completed: return take_completion(item);
    case Kind::start: return take_start(item);
    case Kind::message_matched:
      return set_tag(copy(item), number_message(Scope::receive, view.body<Route>()));
    case Kind::message_taken: takes_message_ = true; break;
    case Kind::window_access:
      total_of(site_).sent += view.body<WindowAccess>().sent;
      total_of(site_).received += view.body<WindowAccess>().received;
      break;
    default: return take_handle(item);
  }
  copy(item);
}

// Its request, if it has one, comes next.
inline void Digest::take_message(const Word* item) {
  const Item view(item);
  const Word* after = item + length_of(*item);
  const bool has_request = after < unit_end_ && kind_of(*after) == Kind::request;
  if (has_request && view.kind() != Kind::exchange_receive &&
      (view.kind() != Kind::send || item_value(*after) != 0)) {
    operation_ = item;
    return;
  }
  const bool sends = view.kind() == Kind::send;
  (sends ? total_of(site_).sent : total_of(site_).received) += view.value();
  Word* kept = copy(item);
  const auto route = view.body<Route>();
  if (!takes_message_ && !is_wildcard(route))
    set_tag(kept, number_message(sends ? Scope::send : Scope::receive, route));
}

// A wildcard gets its number when it is known what has arrived.
inline Route Digest::posted(Request& request) {
  Route route = request.route;
  request.numbered = takes_message_ || !is_wildcard(route);
  route.tag = is_wildcard(route)
                  ? -1
                  : number_message(request.kind == Kind::send ? Scope::send : Scope::receive, route);
  return route;
}

inline void Digest::take_request(const Word* item) {
  const bool persistent = item_value(*item) != 0;
  const auto handle = Item(item).body<Handle>();
  if (operation_ == nullptr) {
    if (const Request* old = requests_.find(handle); old && old->kind != Kind::none) requests_[handle] = {};
    return static_cast<void>(copy(item));
  }
  const Item operation(std::exchange(operation_, nullptr));
  Request& request = requests_[handle] = {{}, operation.value(), 0, site_, operation.kind(), persistent};
  if (operation.kind() == Kind::collective) {
    const auto collective = operation.body<Collective>();
    request.sent = collective.sent;
    request.received = collective.received;
    counts_[mix(handle, static_cast<unsigned>(Scope::request))] = 0;
    define(item);
    return static_cast<void>(copy(item));
  }
  request.route = operation.body<Route>();
  if (persistent) return;
  if (operation.size() >= route_words) put(Kind::receive, 0, posted(request));
  copy(item);
}

void Digest::take_start(const Word* item) {
  const auto start = Item(item).body<Start>();
  const Request* known = requests_.find(start.before);
  if (known == nullptr || !known->persistent || Item(item).size() < route_words)
    return static_cast<void>(copy(item));
  Request request = *known;
  request.site = site_;
  total_of(site_).sent += request.sent;
  total_of(site_).received += request.received;
  if (request.kind == Kind::collective) {
    copy(item);
    *next_++ = item_head(Kind::collective_number, 0,
                         counts_[mix(start.before, static_cast<unsigned>(Scope::request))]++);
  } else {
    put(request.kind, request.sent, posted(request));
    put(Kind::request, 0, start.after);
  }
  requests_[start.before] = {};
  requests_[start.after] = request;
}

inline void Digest::take_completion(const Word* item) {
  Word* kept = copy(item);
  const auto completion = Item(item).body<Completion>();
  const Request* known = requests_.find(completion.request);
  if (known == nullptr || known->kind != Kind::receive) return;
  Request& request = requests_[completion.request];
  total_of(request.site).received += item_value(*item);
  const Route arrived{completion.source, completion.tag, request.route.communicator};
  if (!request.numbered && !is_wildcard(arrived)) set_tag(kept, number_message(Scope::receive, arrived));
  if (!request.persistent) request.kind = Kind::none;
}

// The rarer details: collectives, and what makes or ends a handle.
void Digest::take_handle(const Word* item) {
  const Item view(item);
  const auto handle = view.body<Handle>();
  const Word* after = item + length_of(*item);
  copy(item);
  switch (view.kind()) {
    case Kind::collective:
      if (after < unit_end_ && kind_of(*after) == Kind::request && item_value(*after) != 0) {
        operation_ = item;
        return define(item);
      }
      total_of(site_).sent += view.body<Collective>().sent;
      total_of(site_).received += view.body<Collective>().received;
      return number_collective(Scope::communicator, handle);
    case Kind::cancelled:
    case Kind::request_freed: {
      Request& request = requests_[handle];
      if (view.kind() == Kind::cancelled && request.kind == Kind::receive && request.numbered &&
          !is_wildcard(request.route))
        --counts_[channel_of(Scope::receive, request.route)];
      if (view.kind() == Kind::request_freed || !request.persistent) request = {};
      return;
    }
    case Kind::communicator: owners_[handle] = ++communicators_made_; return define(item);
    case Kind::communicator_freed:
    case Kind::communicator_named: return define(item);
    case Kind::window:
    case Kind::file: {
      const Scope scope = view.kind() == Kind::window ? Scope::window : Scope::file;
      const std::uint64_t* owner = owners_.find(view.body<Opened>().communicator);
      const std::uint64_t communicator = owner ? *owner : view.body<Opened>().communicator;
      owners_[handle] = communicator;
      number_collective(scope, handle);
      return define(item);
    }
    case Kind::window_sync:
      if (static_cast<Sync>(view.value()) <= Sync::free) number_collective(Scope::window, handle);
      return;
    case Kind::file_access:
      ((view.value() & file_writes) != 0 ? total_of(site_).sent : total_of(site_).received) +=
          view.body<FileAccess>().transferred;
      if ((view.value() & file_collective) != 0) number_collective(Scope::file, handle);
      return;
    default: return;
  }
}

// A handle that another thread has made stands for itself.
inline std::uint64_t Digest::channel_of(Scope scope, const Route& route) const {
  const std::uint64_t* owner = owners_.find(route.communicator);
  return mix(owner ? *owner : route.communicator, 0) +
         (Word{static_cast<std::uint32_t>(route.peer)} << 16 |
          static_cast<std::uint32_t>(route.tag) % tag_classes << 8 | static_cast<unsigned>(scope));
}

inline std::int32_t Digest::number_message(Scope scope, const Route& route) {
  const std::uint64_t number = counts_[channel_of(scope, route)]++ % (1U << number_bits);
  return static_cast<std::int32_t>(static_cast<std::uint32_t>(route.tag) % tag_classes << number_bits |
                                   number);
}

void Digest::number_collective(Scope scope, Handle handle) {
  *next_++ = item_head(Kind::collective_number, 0, counts_[channel_of(scope, {0, 0, handle})]++);
}

inline SiteTotal& Digest::total_of(std::uint32_t site) {
  if (site >= totals_.size()) [[unlikely]]
    totals_.resize(site + 1);
  return totals_[site];
}

inline Word* Digest::copy(const Word* item) {
  Word* kept = next_;
  for (const Word* end = item + 1 + body_words(*item); item < end;) *next_++ = *item++;
  return kept;
}

// As a call that the timeline does not show.
void Digest::define(const Word* item) {
  if (!std::exchange(defines_, true))
    definitions_.insert(definitions_.end(),
                        {item_head(Kind::time, 1, 0), entered_, timed_head(Kind::enter, hidden_site, 0)});
  definitions_.insert(definitions_.end(), item, item + length_of(*item));
}

template <class Body>
void Digest::put(Kind kind, std::uint64_t value, const Body& body) {
  *next_++ = item_head(kind, words_in<Body>, value);
  std::memcpy(next_, &body, sizeof body);
  next_ += words_in<Body>;
}

}  // namespace mpiwhy::formats::journal
