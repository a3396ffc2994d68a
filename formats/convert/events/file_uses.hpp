#pragma once

#include <map>
#include <string>

#include "formats/journal/items.hpp"

namespace mpiwhy::formats::convert {

// Sums what the recorder saw of a rank's files.
class FileUses {
 public:
  void add(const journal::FileUse& use, std::string path);
  // See archive::property::files.
  std::string text() const;

 private:
  std::map<std::string, journal::FileUse> by_path_;
};

}  // namespace mpiwhy::formats::convert
