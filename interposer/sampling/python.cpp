#include "interposer/sampling/python.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "formats/journal/hash.hpp"
#include "interposer/host/system.hpp"

namespace mpiwhy::interposer::python {
namespace {

using Pointer = const char*;

// Offsets in CPython's structures, on 64 bits. They stay the same within a minor version.
struct Layout {
  int minor;
  int frame_in_state;
  int frame_in_link;                // -1 if the state points straight at the frame
  int code, previous, instruction;  // in a frame
  int instruction_bytes;            // of a step of `instruction` if that is an int; 0 if it is a pointer
  int file, name, instructions;     // in a code object
};
constexpr Layout layouts[] = {
    {8, 24, -1, 32, 24, 104, 1, 104, 112, 0}, {9, 24, -1, 32, 24, 104, 1, 104, 112, 0},
    {10, 24, -1, 32, 24, 96, 2, 104, 112, 0}, {11, 56, 8, 32, 48, 56, 0, 112, 120, 184},
    {12, 56, 0, 0, 8, 56, 0, 112, 120, 192},  {13, 72, -1, 0, 8, 56, 0, 112, 120, 200},
    {14, 72, -1, 0, 8, 56, 0, 112, 120, 208}};
constexpr int type_in_object = 8;
constexpr int most_frames = 12;

struct Interpreter {
  const Layout* layout = nullptr;
  Pointer code_type = nullptr;
  int (*is_initialized)() = nullptr;
  Pointer (*own_state)() = nullptr;
  int (*line_at)(Pointer code, int offset) = nullptr;
  long (*length_of)(Pointer text) = nullptr;
  std::uint32_t (*character_of)(Pointer text, long index) = nullptr;
} interpreter;

template <class Value = Pointer>
Value field(Pointer object, int offset) {
  return *reinterpret_cast<const Value*>(object + offset);
}

template <class Symbol>
bool find_symbol(Symbol& symbol, const char* name) {
  return (symbol = reinterpret_cast<Symbol>(front->find_symbol(name))) != nullptr;
}

// Gives each frame's code and the offset of its instruction.
template <class Visit>
void for_each_frame(Visit visit) {
  if (!interpreter.layout) return;
  const Layout& layout = *interpreter.layout;
  const Pointer state = interpreter.is_initialized() != 0 ? interpreter.own_state() : nullptr;
  Pointer frame = state ? field(state, layout.frame_in_state) : nullptr;
  if (frame && layout.frame_in_link >= 0) frame = field(frame, layout.frame_in_link);
  for (int depth = 0; frame && depth < most_frames; frame = field(frame, layout.previous), ++depth) {
    constexpr std::uintptr_t tag_bits = 3;  // from 3.14
    const auto code = reinterpret_cast<Pointer>(field<std::uintptr_t>(frame, layout.code) & ~tag_bits);
    if (!code || field(code, type_in_object) != interpreter.code_type) continue;
    visit(code, layout.instruction_bytes > 0
                    ? field<int>(frame, layout.instruction) * layout.instruction_bytes
                    : static_cast<int>(field(frame, layout.instruction) - (code + layout.instructions)));
  }
}

// Python's own conversion to UTF-8 would allocate.
std::string text_of(Pointer text) {
  std::string bytes;
  for (long index = 0; index < interpreter.length_of(text); ++index) {
    const std::uint32_t character = interpreter.character_of(text, index);
    const int more = character < 0x80 ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    bytes += static_cast<char>(more == 0 ? character : 0xff80U >> more | character >> 6 * more);
    for (int left = more - 1; left >= 0; --left)
      bytes += static_cast<char>(0x80 | (character >> 6 * left & 0x3f));
  }
  return bytes;
}

}  // namespace

void find_interpreter() {
  if (interpreter.layout) return;
  const char* (*version)() = nullptr;
  Pointer type_of_types = nullptr;
  if (!find_symbol(version, "Py_GetVersion") || !find_symbol(type_of_types, "PyType_Type") ||
      !find_symbol(interpreter.code_type, "PyCode_Type") ||
      !find_symbol(interpreter.is_initialized, "Py_IsInitialized") ||
      !find_symbol(interpreter.own_state, "PyGILState_GetThisThreadState") ||
      !find_symbol(interpreter.line_at, "PyCode_Addr2Line") ||
      !find_symbol(interpreter.length_of, "PyUnicode_GetLength") ||
      !find_symbol(interpreter.character_of, "PyUnicode_ReadChar"))
    return;
  // Builds without the lock, and those that trace references, begin their objects otherwise.
  if (field(interpreter.code_type, type_in_object) != type_of_types || std::strncmp(version(), "3.", 2) != 0)
    return;
  const Layout* layout = std::ranges::find(layouts, std::atoi(version() + 2), &Layout::minor);
  if (layout == std::end(layouts)) return;
  interpreter.layout = layout;
}

std::uint64_t fingerprint() {
  namespace journal = formats::journal;
  std::uint64_t hash = 0;
  for_each_frame([&](Pointer code, int offset) {
    hash = journal::mix(journal::mix(hash, reinterpret_cast<std::uintptr_t>(code)), offset);
  });
  return hash;
}

std::vector<Place> script_frames() {
  std::vector<Place> frames;
  for_each_frame([&](Pointer code, int offset) {
    const std::string file = text_of(field(code, interpreter.layout->file));
    if (file == "<shim>") return;  // 3.12 puts it where C calls Python
    frames.push_back({text_of(field(code, interpreter.layout->name)), file,
                      static_cast<std::uint32_t>(std::max(interpreter.line_at(code, offset), 0))});
  });
  return frames;
}

}  // namespace mpiwhy::interposer::python
