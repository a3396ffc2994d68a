#include "interposer/gpus/gpu.hpp"

#include <algorithm>
#include <cstdlib>
#include <sstream>

namespace mpiwhy::gpus {

std::vector<std::string> items_in(const char* variable) {
  const char* value = std::getenv(variable);
  std::istringstream list(value ? value : "");
  std::vector<std::string> items;
  for (std::string item; std::getline(list >> std::ws, item, ',');) items.push_back(item);
  return items;
}

std::vector<Gpu*> chosen_by(const char* variable, const std::vector<Gpu*>& gpus) {
  if (!std::getenv(variable)) return gpus;
  std::vector<Gpu*> chosen;
  for (const std::string& item : items_in(variable)) {
    char* end = nullptr;
    const std::size_t place = std::strtoul(item.c_str(), &end, 10);
    const auto found = end == item.c_str()
                           ? std::ranges::find_if(gpus, [&](Gpu* gpu) { return gpu->id.starts_with(item); })
                           : gpus.begin() + static_cast<std::ptrdiff_t>(std::min(place, gpus.size()));
    if (item.empty() || found == gpus.end()) break;
    chosen.push_back(*found);
  }
  return chosen;
}

std::vector<Gpu*> all_of(Gpus& gpus) {
  std::vector<Gpu*> all;
  for (Gpu& gpu : gpus) all.push_back(&gpu);
  return all;
}

}  // namespace mpiwhy::gpus
