#pragma once

// The OTF2 library behind RAII and exceptions.

#include <otf2/otf2.h>

#include <exception>
#include <filesystem>
#include <memory>

namespace mpiwhy::formats::otf2 {

template <typename Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

struct CloseReader {
  void operator()(OTF2_Reader* reader) const { OTF2_Reader_Close(reader); }
};
using Reader = std::unique_ptr<OTF2_Reader, CloseReader>;

Reader open_reader(const std::filesystem::path& anchor);

// Throws InputError for `file`, with the library's own explanation.
[[noreturn]] void fail(const std::filesystem::path& file);
void check(OTF2_ErrorCode code, const std::filesystem::path& file);

// Makes a member function an OTF2 callback body: exceptions must not cross the library's C frames.
template <typename State, typename Body>
OTF2_CallbackCode guarded(void* state, const Body& body) {
  auto& self = *static_cast<State*>(state);
  try {
    body(self);
    return OTF2_CALLBACK_SUCCESS;
  } catch (...) {
    self.failure = std::current_exception();
    return OTF2_CALLBACK_INTERRUPT;
  }
}

}  // namespace mpiwhy::formats::otf2
