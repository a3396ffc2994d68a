#pragma once

// Users mail their traces, so what looks like a password stays out of the journal.

#include <string>
#include <vector>

namespace mpiwhy::interposer {

bool names_a_secret(std::string name);

// With *** for what follows such a name, as in token=x or "--password x", and for the login in an address.
std::string without_secrets(std::string text);

// Joined by spaces. A secret may also be the word after its name.
std::string without_secrets(const std::vector<std::string>& arguments);

}  // namespace mpiwhy::interposer
