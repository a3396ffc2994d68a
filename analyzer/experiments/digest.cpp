#include "analyzer/experiments/digest.hpp"

#include <unistd.h>

#include <boost/uuid/name_generator_sha1.hpp>
#include <boost/uuid/random_generator.hpp>
#include <boost/uuid/uuid_io.hpp>
#include <cstdlib>

#include "analyzer/experiments/files.hpp"

namespace mpiwhy::experiments {
namespace {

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

}  // namespace

std::string digest_of(const std::string& text) {
  static const std::string key = users_key();
  using Digest = boost::uuids::name_generator_sha1;
  return key.empty() ? "" : to_string(Digest(Digest(boost::uuids::uuid{})(key))(text));
}

}  // namespace mpiwhy::experiments
