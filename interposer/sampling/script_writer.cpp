#include "interposer/sampling/script_writer.hpp"

namespace mpiwhy::interposer {

// 0 for code that has gone.
std::uint32_t ScriptWriter::id_of(python::Position position) {
  constexpr std::size_t most_remembered = 16384;
  const auto [known, is_new] = identities_.try_emplace(position.code);
  std::optional<std::uint64_t>& identity = known->second;
  if (is_new) identity = python::identity_of(position.code);
  if (!identity) return 0;
  if (ids_.size() == most_remembered) ids_.clear();
  const auto [entry, is_unnamed] = ids_.try_emplace({*identity, position.offset});
  if (const auto place = is_unnamed ? python::place_of(position) : std::nullopt) {
    ring_.put_texts(journal::Kind::script_frame, place->line, place->caller, place->file);
    entry->second = ++defined_;
  }
  return entry->second;
}

void ScriptWriter::write(const python::Positions& positions) {
  std::vector<std::uint32_t> ids;
  for (const python::Position position : std::span(positions.innermost).first(positions.count)) {
    if (const std::uint32_t id = id_of(position)) ids.push_back(id);
  }
  if (!ids.empty())
    ring_.put_parts(journal::Kind::script_stack, ids.size(), {bytes_of(ids.data(), ids.size())});
}

}  // namespace mpiwhy::interposer
