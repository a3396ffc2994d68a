#pragma once

// An experiment's folder may be mailed, so it has digests in place of what may be secret. Their key stays in
// the user's home, since anyone could try passwords against a plain digest.

#include <string>

namespace mpiwhy::experiments {

// Empty if no key can be kept. That of the empty text tells keys apart.
std::string digest_of(const std::string& text);

}  // namespace mpiwhy::experiments
