#include "analyzer/experiments/run_note.hpp"

#include <nlohmann/json.hpp>

#include "analyzer/experiments/digest.hpp"
#include "analyzer/model/words.hpp"
#include "formats/journal/options.hpp"
#include "formats/secrets/arguments.hpp"
#include "formats/text/strings.hpp"

namespace mpiwhy::experiments {
namespace {

constexpr const char* note_author = "mpiwhy sweep";

// As JSON takes only UTF-8.
std::vector<std::string> printable(std::vector<std::string> command) {
  for (std::string& word : command) word = words::harmless(word);
  return command;
}

// Releases up to 0.2.0 wrote the command alone, as a line for the shell.
Noted noted_in_full(const std::string& text, const std::vector<std::string>& command,
                    const std::string& prepare) {
  if (prepare.empty() && text == words::command(command) + '\n') return Noted::same_in_full;
  const auto parts = formats::text::split(text, " '");
  // A sweep always adds the number of ranks.
  const bool is_note = text.ends_with('\n') && std::ranges::any_of(parts, formats::journal::is_launcher) &&
                       std::ranges::any_of(parts, [](std::string_view part) {
                         return formats::text::is_among(part.substr(0, part.find('=')), "-n -np --ntasks");
                       });
  return is_note ? Noted::other_command : Noted::no_note;
}

// What a run depends on besides the command's words: --prepare, and the variables that it passes on by name.
std::string rest_of(const launch::JobCommand& job, const std::string& prepare) {
  std::string rest = prepare.empty() ? "" : '\n' + prepare;
  for (const std::string& word : job.with_program({}).words()) {
    for (const std::string_view piece : formats::text::split(
             std::string_view(word).substr(word.starts_with("--") ? word.find('=') + 1 : 0), ",")) {
      if (const char* const value = std::getenv(std::string(piece).c_str()))
        rest += fmt::format("\n{}={}", piece, value);
    }
  }
  return rest;
}

}  // namespace

// Both leave out the hosts, which the next allocation changes.
std::string note_for(const launch::JobCommand& job, const std::string& prepare) {
  const auto command = job.without_hosts().words(), shown = job.without_hosts().screened().words();
  nlohmann::ordered_json note{{"written_by", note_author}, {"command", printable(shown)}};
  if (!prepare.empty()) note["prepared"] = true;
  if (shown != command || !rest_of(job, prepare).empty())
    note.update(
        {{"key_id", digest_of("")}, {"digest", digest_of(words::command(command) + rest_of(job, prepare))}});
  return note.dump() + '\n';
}

Noted noted_in(const std::string& text, const launch::JobCommand& job, const std::string& prepare) {
  const std::vector<std::string> command = job.without_hosts().words();
  const auto note = nlohmann::ordered_json::parse(text, nullptr, false);
  if (!note.is_object()) return noted_in_full(text, command, prepare);
  try {
    if (note.at("written_by") != note_author) return Noted::no_note;
    if (note.contains("prepared") == prepare.empty() ||
        !std::ranges::equal(note.at("command").get<std::vector<std::string>>(), printable(command),
                            formats::secrets::may_be_equal))
      return Noted::other_command;
    if (!note.contains("digest")) return Noted::same_command;
    if (digest_of("").empty() || note.at("key_id") != digest_of("")) return Noted::same_as_far_as_shown;
    return note.at("digest") == digest_of(words::command(command) + rest_of(job, prepare))
               ? Noted::same_command
               : Noted::other_command;
  } catch (const nlohmann::json::exception&) {
    return Noted::no_note;
  }
}

}  // namespace mpiwhy::experiments
