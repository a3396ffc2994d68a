#include "formats/journal/reader.hpp"

namespace mpiwhy::formats::journal {
namespace {

// An earlier release's sample ends before the fields that were added since.
Sample sample_in(Item item) {
  Sample sample{item.body<archive::SampleValues>(), item.value()};
  for (std::size_t field = item.size(); field < sample.missing.size(); ++field) sample.missing.set(field);
  return sample;
}

}  // namespace

bool Reader::advance() {
  entry_.type = Entry::Type::call;
  entry_.folded_calls = 0;
  entry_.returned = true;
  entry_.outcome = Outcome::done;
  entry_.sample_at_leave.reset();
  if (take_plain_call()) return true;
  details_.clear();
  const bool found = next_share() || take_any_entry();
  entry_.details = details_;
  return found;
}

// Nearly every call is an enter, its details and a leave, all in the buffer, and can be used where it lies.
inline bool Reader::take_plain_call() {
  const std::span<const Word> words = words_.at_hand();
  if (words.empty() || kind_of(words[0]) != Kind::enter || timed_field(words[0]) >= sites_.size() ||
      sample_ || held_head_ || !shares_.empty() || damaged_ || time_ > latest_time / 2)
    return false;
  std::size_t last = 1;
  while (last < words.size() && is_detail(kind_of(words[last]))) last += 1 + body_words(words[last]);
  if (last >= words.size() || kind_of(words[last]) != Kind::leave) return false;
  entry_.site = timed_field(words[0]);
  entry_.enter = time_ + timed_elapsed(words[0]);
  entry_.leave = time_ = entry_.enter + timed_elapsed(words[last]);
  entry_.outcome = static_cast<Outcome>(timed_field(words[last]));
  entry_.sample_at_enter.reset();
  entry_.details = words.subspan(1, last - 1);
  words_.skip(last + 1);
  return true;
}

[[gnu::noinline]] bool Reader::take_any_entry() {
  bool inside = false;
  for (Word head = 0; take_head(head);) {
    const Kind kind = kind_of(head);
    if (kind == Kind::enter) {
      if ((damaged_ = inside || timed_field(head) >= sites_.size())) break;
      inside = true;
      move_time(time_ + timed_elapsed(head));
      entry_.site = timed_field(head);
      entry_.enter = time_;
      entry_.sample_at_enter = sample_;
      sample_.reset();
    } else if (kind == Kind::leave || (kind == Kind::abandoned && inside)) {
      if ((damaged_ = !inside)) break;
      move_time(time_ + timed_elapsed(head));
      entry_.leave = time_;
      entry_.outcome = kind == Kind::leave ? static_cast<Outcome>(timed_field(head)) : Outcome::abandoned;
      entry_.sample_at_leave = sample_;
      sample_.reset();
      return true;
    } else if (is_detail(kind) && inside) {
      append_item(head, details_);
    } else {
      item_.clear();
      if (!append_item(head, item_)) break;
      const Item item(item_.data());
      if (kind == Kind::polls && !inside) {
        read_poll_run(item);
        return next_share();
      }
      if (kind == Kind::queries && !inside) return take_queries(item);
      if (kind == Kind::recording && !inside) {
        move_time(item.body<Ticks>());
        entry_.type = item.value() != 0 ? Entry::Type::recording_on : Entry::Type::recording_off;
        entry_.enter = entry_.leave = time_;
        entry_.sample_at_enter = std::exchange(sample_, std::nullopt);
        return true;
      }
      define(item);
    }
  }
  entry_.returned = false;
  entry_.leave = time_;
  return inside && !damaged();
}

bool Reader::take_head(Word& head) {
  if (damaged_) return false;
  if (held_head_) {
    head = *held_head_;
    held_head_.reset();
    return true;
  }
  if (words_.at_end()) return false;
  head = words_.take();
  return true;
}

bool Reader::append_item(Word head, std::vector<Word>& words) {
  words.push_back(head);
  for (std::size_t left = body_words(head); left > 0; --left) {
    if ((damaged_ = words_.at_end())) return false;
    words.push_back(words_.take());
  }
  return true;
}

void Reader::move_time(Ticks time) {
  if (time > latest_time)
    damaged_ = true;
  else
    time_ = std::max(time_, time);
}

void Reader::define(Item item) {
  switch (item.kind()) {
    case Kind::time: move_time(item.body<Ticks>()); break;
    case Kind::sample: sample_ = sample_in(item); break;
    case Kind::module:
      modules_.push_back({item.text(sizeof(ModuleDefinition)), item.body<ModuleDefinition>()});
      break;
    case Kind::property: properties_.push_back(item.two_texts()); break;
    case Kind::script_frame: {
      auto [function, file] = item.two_texts();
      sites_.back().script.push_back({std::move(function), std::move(file),
                                      static_cast<std::uint32_t>(item.value()),
                                      std::string(archive::script_library)});
      break;
    }
    case Kind::site: {
      auto frames = item.list<Frame>(sizeof(SiteDefinition), item.body<SiteDefinition>().frame_count);
      std::string function = item.text(sizeof(SiteDefinition) + frames.size() * sizeof(Frame));
      damaged_ = std::ranges::any_of(frames, [&](Frame frame) { return frame.module >= modules_.size(); });
      if (!damaged_)
        sites_.push_back({std::move(function), static_cast<Role>(item.value()), std::move(frames)});
      break;
    }
    case Kind::none: damaged_ = true; break;  // blocks that a crashed host never wrote read as zeros
    default: unknown_items_ += item.kind() >= Kind::first_unknown ? 1 : 0;
  }
}

bool Reader::take_queries(Item item) {
  const auto queries = item.body<Queries>();
  move_time(queries.first);
  damaged_ = damaged_ || item.value() == hidden_site || item.value() >= sites_.size();
  entry_.type = Entry::Type::queries;
  entry_.site = static_cast<std::uint32_t>(item.value());
  entry_.enter = entry_.leave = time_;
  entry_.folded_calls = queries.calls;
  entry_.folded_ticks = std::min(queries.calls * queries.ticks_each, latest_time);
  entry_.sample_at_enter = std::exchange(sample_, std::nullopt);
  return !damaged_;
}

// The sites of a run took turns. Each gets one stretch of it, in proportion to its time inside MPI.
void Reader::read_poll_run(Item first) {
  const auto run = first.body<Polls>();
  double all_ticks = 0;
  for (Item item = first;;) {
    if ((damaged_ = item.value() == hidden_site || item.value() >= sites_.size())) break;
    shares_.push_back({static_cast<std::uint32_t>(item.value()), item.body<Polls>()});
    all_ticks += static_cast<double>(shares_.back().polls.ticks);
    Word head = 0;
    if (!take_head(head)) break;
    if (kind_of(head) != Kind::polls || shares_.size() == max_sites_in_run) {
      held_head_ = head;
      break;
    }
    item_.clear();
    if (!append_item(head, item_)) break;
    item = Item(item_.data());
  }
  move_time(run.run_begin);
  const Ticks begin = time_;
  move_time(run.run_end);
  Ticks reached = begin;
  for (Share& share : shares_) {
    const double part = static_cast<double>(share.polls.ticks) / std::max(all_ticks, 1.0);
    share.polls.run_begin = reached;
    reached += static_cast<Ticks>(part * static_cast<double>(time_ - begin));
    share.polls.run_end = reached = &share == &shares_.back() ? time_ : std::min(reached, time_);
  }
}

[[gnu::noinline]] bool Reader::next_share() {
  if (shares_.empty()) return false;
  const auto& [site, polls] = shares_.front();
  entry_.site = site;
  entry_.enter = polls.run_begin;
  entry_.leave = polls.run_end;
  entry_.outcome = Outcome::nothing_yet;
  entry_.folded_calls = polls.calls;
  entry_.folded_ticks = std::min(polls.ticks, polls.run_end - polls.run_begin);
  entry_.sample_at_enter = std::exchange(sample_, std::nullopt);
  shares_.pop_front();
  return true;
}

}  // namespace mpiwhy::formats::journal
