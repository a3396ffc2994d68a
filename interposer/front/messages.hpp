#pragma once

// What we say to the user, and to `mpiwhy record`. Front describes these.

#include <string_view>

namespace mpiwhy::interposer::messages {

void note_the_start();

bool may_tell_user();
bool tell_user(const char* message);
void note(std::string_view line);

// As the launcher has it; null without one.
const char* rank();

}  // namespace mpiwhy::interposer::messages
