#pragma once

#include <deque>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "formats/base/call_paths.hpp"
#include "formats/journal/item.hpp"
#include "formats/journal/word_stream.hpp"

namespace mpiwhy::formats::journal {

struct Module {
  std::string path;
  ModuleDefinition file;
};

struct Site {
  std::string function;
  Role role = Role::plain;
  std::vector<Frame> frames;  // each module is in the reader's list
  std::vector<Place> script;  // innermost first
};

// A call, a site's share of folded polls, counted queries, or a switch of the recording. Times never go
// backwards. Queries have only the time of the first.
struct Entry {
  enum class Type { call, queries, recording_on, recording_off };

  Type type = Type::call;
  std::uint32_t site = hidden_site;  // always in the reader's list
  Ticks enter = 0;
  Ticks leave = 0;
  bool returned = true;
  Outcome outcome = Outcome::done;
  std::uint64_t folded_calls = 0;
  Ticks folded_ticks = 0;
  std::optional<Sample> sample_at_enter;
  std::optional<Sample> sample_at_leave;
  std::span<const Word> details;  // valid until the reader moves on

  Item begin() const { return Item(details.data()); }
  Item end() const { return Item(details.data() + details.size()); }
};

using Properties = std::vector<std::pair<std::string, std::string>>;

// Reads one thread's journal. Any bytes are safe: reading ends at the first that make no sense.
class Reader {
 public:
  explicit Reader(const std::string& path) : words_(path) {}

  void read_as_long() { words_.read_as_long(); }
  // Moves to the next entry; false at the end.
  bool advance();
  const Entry& entry() const { return entry_; }
  bool on_last_entry() const { return shares_.empty() && !held_head_ && words_.nothing_left(); }
  bool damaged() const { return damaged_ || words_.truncated(); }

  std::uint64_t unknown_items() const { return unknown_items_; }
  const Header& header() const { return words_.header(); }
  // See WordStream::totals.
  const std::vector<SiteTotal>& totals() const { return words_.totals(); }
  // What has been defined so far.
  const std::vector<Site>& sites() const { return sites_; }
  const std::vector<Module>& modules() const { return modules_; }
  const Properties& properties() const { return properties_; }

 private:
  struct Share {
    std::uint32_t site;
    Polls polls;
  };

  bool take_plain_call();
  bool take_any_entry();
  bool take_head(Word& head);
  bool append_item(Word head, std::vector<Word>& words);
  void move_time(Ticks time);
  void define(Item item);
  bool take_queries(Item item);
  void read_poll_run(Item first);
  bool next_share();

  WordStream words_;
  Entry entry_;
  std::vector<Site> sites_{1};
  std::vector<Module> modules_;
  Properties properties_;
  std::vector<Word> item_;
  std::vector<Word> details_;
  std::optional<Word> held_head_;
  std::optional<Sample> sample_;
  std::deque<Share> shares_;
  Ticks time_ = 0;
  std::uint64_t unknown_items_ = 0;
  bool damaged_ = false;
};

}  // namespace mpiwhy::formats::journal
