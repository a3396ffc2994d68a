#include "analyzer/wording/phrases.hpp"

#include <filesystem>
#include <set>

#include "formats/archive/names.hpp"

namespace mpiwhy::phrases {

std::string joined(std::initializer_list<std::string_view> sentences) {
  std::string text;
  for (const std::string_view sentence : sentences) {
    if (!text.empty() && !sentence.empty()) text += ' ';
    text += sentence;
  }
  return text;
}

std::string few_names(std::span<const std::string> names, std::size_t width) {
  std::vector<std::string> shown;
  std::size_t used = 0;
  for (const std::string& name : names) {
    if (shown.size() == few || (!shown.empty() && used + name.size() > width)) break;
    used += shown.emplace_back(lines::shortened(name, width)).size() + 2;
  }
  if (shown.size() < names.size()) shown.push_back(words::number(names.size() - shown.size()) + " more");
  return words::list(shown);
}

std::string source(const Place& place, std::size_t width) {
  const std::string file = std::filesystem::path(place.file).filename();
  std::string source = lines::shortened(file, width);
  if (place.line != 0) source += fmt::format(":{}", place.line);
  if (place.caller.empty() || place.caller == place.file) return source;
  const std::string name = without_parameters(place.caller);
  // Another tool's name for an OpenMP region holds its line already.
  const bool adds_nothing =
      source.empty() || file.find("+0x") != std::string::npos || name.ends_with('@' + source);
  return lines::shortened(name, width) + (adds_nothing ? "" : " (" + source + ')');
}

std::string place(const Run& run, Site site) {
  const CallPaths& paths = run.job->paths;
  const auto is_users = [&](std::uint32_t frame) { return run.job->known[frame].library.empty(); };
  const std::vector<std::uint32_t> frames = paths.places_on(site.path);
  const auto own = std::ranges::find_if(frames, is_users);
  if (own != frames.begin() && own != frames.end()) {
    const auto entry = std::find_if(std::make_reverse_iterator(own), frames.rend(),
                                    [&](std::uint32_t frame) { return !paths.places[frame].is_nameless(); });
    return source(paths.places[*own]) +
           (entry == frames.rend() ? "" : " through " + plain_name(paths.places[*entry].caller));
  }
  const auto outer = run.told_apart_by.find(site);
  if (outer == run.told_apart_by.end()) return source(paths.place_of(site.path));
  return fmt::format("{} through {}", source(paths.places[outer->second]),
                     without_parameters(paths.place_of(site.path).caller));
}

std::string function(const Run& run, const CodeShare& code) {
  if (code.kind == CodeKind::child)
    return code.name.starts_with('[') ? "child processes" : "the child process " + code.name;
  if (code.kind == CodeKind::kernel) return "the kernel";
  const bool is_plain = code.library.empty() || code.library == formats::archive::script_library ||
                        code.name.starts_with(code.library) ||
                        code.library == std::filesystem::path(run.job->program).filename();
  return is_plain ? code.name : fmt::format("{} ({})", code.name, code.library);
}

std::string functions(const Run& run, std::string_view opening, std::span<const CodeShare> code,
                      std::size_t width) {
  constexpr std::size_t most_named = 3;
  constexpr double least_named = 0.1;  // of the largest; a sentence has no room for trifles
  std::vector<std::string> parts;
  for (const CodeShare& one : code.first(std::min(code.size(), most_named))) {
    if (std::abs(one.seconds) >= least_named * std::abs(code[0].seconds))
      parts.push_back(fmt::format("{} in {}", words::seconds(std::abs(one.seconds)),
                                  lines::shortened(function(run, one), width)));
  }
  return parts.empty() ? "" : fmt::format(" {} {}.", opening, words::list(parts));
}

std::string traffic(const SizeClass& messages, std::uint64_t collectives) {
  std::vector<std::string> parts;
  if (messages.count > 0) {
    parts.push_back(fmt::format("{} of {} on average", words::counted(messages.count, "message"),
                                size(messages.bytes / messages.count)));
  }
  if (collectives > 0) parts.push_back(words::counted(collectives, "collective call"));
  return parts.empty() ? "one-sided or other calls" : words::list(parts);
}

std::string costliest_file(const Run& run, bool of_mpi_io, std::size_t width) {
  const auto file = std::ranges::find(run.files, of_mpi_io, &FileShare::is_mpi_io);
  if (file == run.files.end() || file->seconds < least_finding_share / 5 * seconds(run.wall)) return "";
  const bool is_read = file->read_bytes > file->written_bytes;
  std::string details = fmt::format("{}{} {}", file->is_estimate ? "about " : "",
                                    words::bytes(is_read ? file->read_bytes : file->written_bytes),
                                    is_read ? "read" : "written");
  if (file->transfers > 0) details += file->is_mostly_collective() ? ", collectively" : ", not collectively";
  return fmt::format("The costliest {} {}{}.", file->count > 1 ? "files are" : "file is",
                     lines::shortened(file->path, width),
                     file->read_bytes + file->written_bytes > 0 ? " (" + details + ')' : "");
}

std::string file_system(const Run& run, Rank rank) {
  const auto& type = run.job->ranks[rank].file_systems;
  return type ? fmt::format(" (file system: {})", *type) : "";
}

std::string fit(const LinkFit& link) {
  std::vector<std::string> parts;
  if (link.latency) parts.push_back("a latency of " + words::seconds(*link.latency));
  if (link.bandwidth) parts.push_back((link.is_least ? "at least " : "") + words::bit_rate(*link.bandwidth));
  return parts.empty() ? "" : fmt::format(" The trace's own messages show {}.", words::list(parts));
}

std::string system_call(const Place& place) {
  if (place.file.empty()) return place.caller;
  return fmt::format("{} {} {}", place.caller,
                     place.caller.starts_with("wait") ? "for the child process" : "on", place.file);
}

std::string call(const Run& run, Site site) {
  const std::string& function = run.function_of(site);
  const std::string where = place(run, site);
  return where.empty() ? function : fmt::format("{} in {}", function, where);
}

std::vector<std::string> hosts(const Run& run, std::span<const Rank> ranks) {
  std::set<std::uint32_t> indices;
  for (const Rank rank : ranks) indices.insert(run.job->ranks[rank].host);
  return host_names(*run.job, std::vector(indices.begin(), indices.end()));
}

std::vector<std::string> host_names(const Job& job, std::span<const std::uint32_t> hosts) {
  std::vector<std::string> names;
  names.reserve(hosts.size());
  for (const std::uint32_t host : hosts) names.push_back(job.hosts[host].name);
  return names;
}

std::string ranks_on_hosts(const Run& run, std::span<const Rank> ranks) {
  if (!run.job->hosts_known) return words::ranks(ranks);
  return fmt::format("{} on {}", words::ranks(ranks), words::list(hosts(run, ranks)));
}

std::string ranks_in_short(const Run& run, std::span<const Rank> ranks, std::size_t width) {
  constexpr std::size_t widest_list = 24;
  std::string who = words::ranks(ranks);
  if (ranks.size() > few && ranks.size() == run.job->ranks.size())
    who = "all " + words::counted(ranks.size(), "rank");
  else if (who.size() > widest_list)
    who = words::counted(ranks.size(), "rank");
  if (!run.job->hosts_known) return who;
  const std::vector<std::string> names = hosts(run, ranks);
  return fmt::format("{} on {}", who,
                     names.size() > few ? words::counted(names.size(), "host") : few_names(names, width));
}

}  // namespace mpiwhy::phrases
