#pragma once

// Works out which of our system calls a seccomp filter would kill the process for.

#include <linux/filter.h>

#include "interposer/contract/sandbox.hpp"

namespace mpiwhy::interposer::sandbox {

inline Sandbox state;

void note_the_start();
bool allows_messages();
bool allows_checks_before_messages();
bool allows_notes();

// Of a filter that is about to be installed. Null is the strict mode.
Abilities lost_to(const sock_fprog* filter);
// Returns once no thread uses them any more.
void forbid(Abilities lost);
void count_filter();
// So that a program which this one executes does not try its filter out, nor make calls that it kills for.
void warn_later_programs();

// A filter that was inherited cannot be read, so a child process tries our calls. Do it before MPI_Init,
// while a fork is cheap and no memory is registered with a network card.
void try_inherited_filters();
bool has_inherited_filters();

// For filters that the program has set past the C library. It may be as strict about a child process.
void give_up_for_unseen_filters();
void beware_of_unseen_filters();

}  // namespace mpiwhy::interposer::sandbox
