#pragma once

// What a sleeping thread's sample says that it waited for.

#include <span>
#include <string>
#include <string_view>

namespace mpiwhy::formats::secrets {

// Of a process with this command line and executable. Of `sh -c COMMAND`, which system() starts, it is the
// command's program if the shell's grammar leaves no doubt about that.
std::string program_name(std::span<const std::string> words, std::string_view executable);

// Releases up to 0.2.0 could take a piece of a password for the name of a child process.
bool is_common_program(std::string_view name);

// A path that was given to the kernel may be no file's: programs try to open addresses too.
std::string screened_path(std::string_view path);

}  // namespace mpiwhy::formats::secrets
