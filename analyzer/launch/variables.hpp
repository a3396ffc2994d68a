#pragma once

// The variables that the recorder needs, and how they combine with the user's.

#include <map>
#include <string>
#include <vector>

namespace mpiwhy::launch {

using Variables = std::map<std::string, std::string>;

// Empty if it is not set.
std::string inherited(const std::string& name);
Variables all_inherited();

// Arguments or assignments as exec takes them.
std::vector<char*> for_exec(std::vector<std::string>& words);

// Whether the variable holds a list, of which ours is one item.
bool is_list(const std::string& name);

// A list gets our item. Any other value of the user's stays as it is.
std::string combined(const std::string& name, const std::string& users, const std::string& ours);

// The rank that a launcher has given this process; empty if none has. A batch script has one too.
std::string own_rank();
// Whether a launcher started this process as one of a job's.
bool is_a_rank();

}  // namespace mpiwhy::launch
