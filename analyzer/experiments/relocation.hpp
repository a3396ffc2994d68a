#pragma once

// Commands, variables and input files often name the working folder in full. In a trial they must name its
// copy.

#include <filesystem>
#include <string>
#include <vector>

namespace mpiwhy::experiments {

class Relocation {
 public:
  Relocation(const std::filesystem::path& folder, std::string copy);

  std::string in_word(std::string_view text) const;
  // For text that a shell or a parser will read. Throws InputError if the copy's name would need quotes
  // there.
  std::string in_script(std::string_view text) const;

 private:
  std::string folder_;
  std::vector<std::string> spellings_;  // the longest first
  std::string copy_;
};

}  // namespace mpiwhy::experiments
