#include "formats/otf2/library.hpp"

#include "formats/archive/library_errors.hpp"
#include "formats/base/input_error.hpp"
#include "formats/otf2/anchor.hpp"
#include "formats/otf2/input_file.hpp"

namespace mpiwhy::formats::otf2 {

Reader open_reader(const std::filesystem::path& anchor) {
  expect_library_error();
  InputFile(anchor).require_whole();
  require_sound_anchor(anchor);
  Reader reader(OTF2_Reader_Open(anchor.c_str()));
  if (!reader) fail(anchor);
  check(OTF2_Reader_SetSerialCollectiveCallbacks(reader.get()), anchor);
  return reader;
}

void fail(const std::filesystem::path& file) {
  const OTF2_ErrorCode code = first_library_error.code;
  if (code == OTF2_ERROR_MEM_ALLOC_FAILED || code == OTF2_ERROR_MEM_FAULT || code == OTF2_ERROR_ENOMEM)
    throw std::bad_alloc();
  throw InputError(file, std::string("damaged OTF2 data: ") + first_library_error.text.data());
}

void check(OTF2_ErrorCode code, const std::filesystem::path& file) {
  if (code != OTF2_SUCCESS) fail(file);
}

}  // namespace mpiwhy::formats::otf2
