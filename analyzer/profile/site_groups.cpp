#include "analyzer/profile/passes.hpp"

namespace mpiwhy {
namespace {

// One for the variants of a generic wrapper, and one for their callers. More would make a site of every path
// through a recursion.
constexpr int most_forks = 2;

struct Member {
  Site path;
  std::uint32_t rest = 0;  // the path from the frame that is being compared outwards
};

void split(const CallPaths& tree, std::vector<Member> members, int forks, SiteGroups& groups) {
  const auto place_of = [&](const Member& member) { return tree.innermost(member.rest); };
  // A stack that was cut short says nothing against the others.
  for (std::size_t depth = 0; forks < most_forks && members.size() > 1 && depth < CallPaths::deepest;
       ++depth) {
    std::map<std::uint32_t, std::vector<Member>> by_place;
    for (Member& member : members) {
      member.rest = tree.steps[member.rest].outer;
      by_place[place_of(member)].push_back(member);
    }
    const std::size_t known = by_place.size() - by_place.count(0);
    if (known == 0) break;
    if (known == 1) continue;
    for (auto& [place, branch] : by_place) {
      for (const Member& member : branch) {
        if (place != 0) groups.told_apart_by[member.path] = place;
      }
      split(tree, std::move(branch), forks + 1, groups);
    }
    return;
  }
  for (const Member& member : members) groups.site_of_path[member.path] = members[0].path;
}

}  // namespace

SiteGroups group_into_sites(const Job& job, std::span<const SiteFigures> paths) {
  const CallPaths& tree = job.paths;
  std::map<Site, std::vector<Member>> by_innermost;
  for (const SiteFigures& figures : paths) {
    const Site path = figures.site;
    by_innermost[{path.function, tree.innermost(path.path)}].push_back({path, path.path});
  }
  SiteGroups groups;
  for (auto& [site, members] : by_innermost) split(tree, std::move(members), 0, groups);
  return groups;
}

}  // namespace mpiwhy
