#pragma once

namespace mpiwhy::interposer {

// `mpiwhy record` has Open MPI 5 pass LD_PRELOAD on to the ranks, which replaces a value that the user gives
// them. It cannot see one inside a script. But this library is loaded into mpirun too, and withdraws the
// request there.
void yield_to_users_preload(char** arguments);

}  // namespace mpiwhy::interposer
