#include "analyzer/experiments/run_note.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <boost/uuid/name_generator_sha1.hpp>
#include <boost/uuid/random_generator.hpp>
#include <boost/uuid/uuid_io.hpp>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "analyzer/experiments/files.hpp"
#include "analyzer/model/words.hpp"
#include "formats/journal/options.hpp"
#include "formats/secrets/arguments.hpp"
#include "formats/text/strings.hpp"

namespace mpiwhy::experiments {
namespace {

constexpr const char* note_author = "mpiwhy sweep";

// Makes it at the first use. Empty if it cannot be kept.
std::string users_key() {
  const char *const state = std::getenv("XDG_STATE_HOME"), *const home = std::getenv("HOME");
  const bool has_state = state != nullptr && state[0] == '/';
  if (!has_state && (home == nullptr || home[0] != '/')) return "";
  const std::filesystem::path file =
      (has_state ? state : std::filesystem::path(home) / ".local/state") / "mpiwhy/sweep-key";
  try {
    if (is_taken(file)) return contents_of(file);
    std::filesystem::create_directories(file.parent_path());
    // Only its owner may read a temporary file, and a link lets just one of two sweeps win.
    std::string draft = file.string() + ".XXXXXX";
    const int descriptor = mkstemp(draft.data());
    if (descriptor < 0) return "";
    const std::string key = to_string(boost::uuids::random_generator()());
    const bool is_written = write(descriptor, key.data(), key.size()) == std::ssize(key);
    std::error_code ignored;
    if (close(descriptor) == 0 && is_written) std::filesystem::create_hard_link(draft, file, ignored);
    std::filesystem::remove(draft);
    return contents_of(file);
  } catch (const std::filesystem::filesystem_error&) {
    return "";
  }
}

std::string digest_of(const std::string& text) {
  static const std::string key = users_key();
  using Digest = boost::uuids::name_generator_sha1;
  return key.empty() ? "" : to_string(Digest(Digest(boost::uuids::uuid{})(key))(text));
}

// As JSON takes only UTF-8.
std::vector<std::string> printable(std::vector<std::string> command) {
  for (std::string& word : command) word = words::harmless(word);
  return command;
}

// Releases up to 0.2.0 wrote the command alone, as a line for the shell.
Noted noted_in_full(const std::string& text, const std::vector<std::string>& command) {
  if (text == words::command(command) + '\n') return Noted::same_in_full;
  const auto parts = formats::text::split(text, " '");
  // A sweep always adds the number of ranks.
  const bool is_note = text.ends_with('\n') && std::ranges::any_of(parts, formats::journal::is_launcher) &&
                       std::ranges::any_of(parts, [](std::string_view part) {
                         return formats::text::is_among(part.substr(0, part.find('=')), "-n -np --ntasks");
                       });
  return is_note ? Noted::other_command : Noted::no_note;
}

}  // namespace

// Both leave out the hosts, which the next allocation changes.
std::string note_for(const launch::JobCommand& job) {
  const auto command = job.without_hosts().words(), shown = job.without_hosts().screened().words();
  nlohmann::ordered_json note{{"written_by", note_author}, {"command", printable(shown)}};
  if (shown != command)
    note.update({{"key_id", digest_of("")}, {"digest", digest_of(words::command(command))}});
  return note.dump() + '\n';
}

Noted noted_in(const std::string& text, const launch::JobCommand& job) {
  const std::vector<std::string> command = job.without_hosts().words();
  const auto note = nlohmann::ordered_json::parse(text, nullptr, false);
  if (!note.is_object()) return noted_in_full(text, command);
  try {
    if (note.at("written_by") != note_author) return Noted::no_note;
    if (!std::ranges::equal(note.at("command").get<std::vector<std::string>>(), printable(command),
                            formats::secrets::may_be_equal))
      return Noted::other_command;
    if (!note.contains("digest")) return Noted::same_command;
    if (digest_of("").empty() || note.at("key_id") != digest_of("")) return Noted::same_as_far_as_shown;
    return note.at("digest") == digest_of(words::command(command)) ? Noted::same_command
                                                                   : Noted::other_command;
  } catch (const nlohmann::json::exception&) {
    return Noted::no_note;
  }
}

}  // namespace mpiwhy::experiments
