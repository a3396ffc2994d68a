#pragma once

#include <functional>
#include <set>
#include <string>

namespace mpiwhy::formats::folder {

// Without the hidden names; empty if the folder cannot be read. It does not call malloc, as opendir would.
//
// Wait for another host's file this way. NFS remembers for up to a minute that a name was not found, but asks
// the server whenever a folder is opened.
std::set<std::string> list_folder(const std::string& path);
// The same in the file system's order and in no memory, for as long as `visit` returns true.
void visit_folder(const std::string& path, const std::function<bool(const char* name)>& visit);

// A small file, without its last newline; empty if it cannot be read.
std::string read_file(const std::string& path, std::size_t max_bytes = 4096);

}  // namespace mpiwhy::formats::folder
