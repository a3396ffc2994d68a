#pragma once

#include <unordered_map>

#include "analyzer/model/figures.hpp"

namespace mpiwhy {

class SiteTable {
 public:
  SiteTable() = default;
  SiteTable(const SiteTable&) = delete;
  SiteTable& operator=(const SiteTable&) = delete;

  SiteFigures& operator[](Site site) {
    SiteFigures*& recent = recent_[(site.path * 7 + site.function) % recent_.size()];
    if (recent == nullptr || recent->site != site) recent = &look_up(site);
    return *recent;
  }
  auto begin() const { return sites_.begin(); }
  auto end() const { return sites_.end(); }

 private:
  [[gnu::noinline]] SiteFigures& look_up(Site site) {
    return sites_.try_emplace((std::uint64_t{site.path} << 16U) | site.function, SiteFigures{site})
        .first->second;
  }

  std::unordered_map<std::uint64_t, SiteFigures> sites_;
  std::array<SiteFigures*, 256> recent_{};  // every pass asks once per call
};

}  // namespace mpiwhy
