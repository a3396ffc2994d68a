#pragma once

#include <algorithm>
#include <cstring>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "formats/journal/items.hpp"
#include "formats/journal/word_stream.hpp"

namespace mpiwhy::formats::journal {

// A view of one item. Whatever is asked of it, it reads only its own words; missing bytes are zeros.
class Item {
 public:
  explicit Item(const Word* head) : head_(head) {}

  Kind kind() const { return kind_of(*head_); }
  std::uint64_t value() const { return item_value(*head_); }
  std::size_t size() const { return body_words(*head_); }

  template <class Body>
  Body body() const {
    if (size() * sizeof(Word) < sizeof(Body)) return shorter_body<Body>();
    Body result;
    std::memcpy(static_cast<void*>(&result), head_ + 1, sizeof result);
    return result;
  }
  template <class Element>
  std::vector<Element> list(std::size_t offset, std::size_t count) const {
    const std::string_view rest = bytes(offset);
    std::vector<Element> result(std::min(count, rest.size() / sizeof(Element)));
    if (!result.empty()) std::memcpy(result.data(), rest.data(), result.size() * sizeof(Element));
    return result;
  }
  std::string text(std::size_t offset) const {
    const std::string_view rest = bytes(offset);
    return std::string(rest.substr(0, rest.find('\0')));
  }

  // An Item is its own iterator over consecutive items.
  Item operator*() const { return *this; }
  void operator++() { head_ += 1 + body_words(*head_); }
  bool operator==(const Item&) const = default;

 private:
  // Apart, so that the usual body stays in registers.
  template <class Body>
  [[gnu::noinline]] Body shorter_body() const {
    Body result{};
    bytes().copy(reinterpret_cast<char*>(&result), sizeof result);
    return result;
  }
  std::string_view bytes(std::size_t offset = 0) const {
    const std::string_view all(reinterpret_cast<const char*>(head_ + 1), body_words(*head_) * sizeof(Word));
    return all.substr(std::min(offset, all.size()));
  }

  const Word* head_;
};

struct Module {
  std::string path;
  ModuleDefinition file;
};

struct Site {
  std::string function;
  Role role = Role::plain;
  std::vector<Frame> frames;  // each module is in the reader's list
};

// A call, a site's share of folded polls, or a switch of the recording. Times never go backwards.
struct Entry {
  enum class Type { call, recording_on, recording_off };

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

  // Moves to the next entry; false at the end.
  bool advance();
  const Entry& entry() const { return entry_; }
  bool on_last_entry() const { return shares_.empty() && !held_head_ && words_.nothing_left(); }
  bool damaged() const { return damaged_ || words_.truncated(); }

  std::uint64_t unknown_items() const { return unknown_items_; }
  const Header& header() const { return words_.header(); }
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
