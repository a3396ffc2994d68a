#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace mpiwhy::gpus {

// One that this process may open.
struct Gpu {
  std::string maker, id, name;
  std::function<std::optional<unsigned>()> percent_busy;  // of late, whoever's the work was
  std::function<std::set<unsigned>()> processes;          // those that compute on it
  bool is_visible = false;                                // to the rank's runtime
};
using Gpus = std::vector<Gpu>;

// In the driver's order. None without that driver.
Gpus nvidia_gpus();
Gpus amd_gpus();

// What a variable such as CUDA_VISIBLE_DEVICES leaves of `gpus`, in its order. It lists places in `gpus`, or
// beginnings of ids, and ends at the first that is neither.
std::vector<Gpu*> chosen_by(const char* variable, const std::vector<Gpu*>& gpus);
std::vector<Gpu*> all_of(Gpus& gpus);
// Empty if the variable is.
std::vector<std::string> items_in(const char* variable);

}  // namespace mpiwhy::gpus
