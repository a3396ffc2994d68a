#pragma once

// Commands, variables and input files often name the working folder in full. In a trial they must name its
// copy.

#include <filesystem>
#include <string>
#include <vector>

namespace mpiwhy::experiments {

class Relocation {
 public:
  // `spellings` are the folder's full names, with and without links.
  Relocation(std::vector<std::string> spellings, std::string copy);

  std::string in_word(std::string_view text) const;
  // For text that a shell or a parser will read. Throws InputError if the copy's name would need quotes
  // there.
  std::string in_script(std::string_view text) const;

 private:
  std::vector<std::string> spellings_;
  std::string copy_;
};

}  // namespace mpiwhy::experiments
