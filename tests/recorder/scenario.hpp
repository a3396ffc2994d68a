#pragma once

// `scenarios NAME [ARGUMENT]` runs one small MPI program. Each keeps its own ledger of calls and messages,
// and leaves it in the file ledger.RANK for the test to compare with the trace.

#include <mpi.h>

#include <cstdint>
#include <string>

// M(Send, ...) counts a call of MPI_Send and makes it.
#define M(function, ...) (count_call("MPI_" #function), MPI_##function(__VA_ARGS__))
#define EXPECT(condition) expect(condition, #condition, __LINE__)

inline int rank = 0;
inline int ranks = 0;
inline std::string argument;
inline const char* program = nullptr;
// Not the macro itself, which GCC takes for an array of no length.
inline MPI_Status* volatile no_statuses = MPI_STATUSES_IGNORE;

inline int next_rank() { return (rank + 1) % ranks; }
inline int previous_rank() { return (rank + ranks - 1) % ranks; }

void count_call(const char* function, long calls = 1);
void count_message(std::uint64_t bytes);  // at the sender
void write_ledger();
void expect(bool holds, const char* condition, int line);

enum class Start { init, init_thread, by_itself };

struct Scenario {
  Scenario(const char* name, void (*body)(), Start start = Start::init);
};
