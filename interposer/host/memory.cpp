// The back end's own operator new, which nothing outside it sees. With malloc, each of our threads would cost
// the application an arena of 64 MiB. It never waits for a lock, as MPI_Finalize may come from a signal
// handler.

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <new>
#include <utility>

#include "formats/folder/raw_calls.hpp"

namespace mpiwhy::interposer {
namespace {

struct alignas(std::max_align_t) Block {
  std::size_t bytes;  // with this head
  Block* next_free;
};

constexpr std::size_t largest_pooled = 2048;
constexpr std::size_t slab_bytes = 16384;

// Blocks of one size. Any thread may add to the list, but only one at a time takes from it.
struct Pool {
  std::atomic<Block*> first_free;
  std::atomic_flag taking;

  void add(Block* block) {
    block->next_free = first_free;
    while (!first_free.compare_exchange_weak(block->next_free, block)) {
    }
  }
  Block* take() {
    Block* block = first_free;
    while (block && !first_free.compare_exchange_weak(block, block->next_free)) {
    }
    return block;
  }
};
std::array<Pool, std::bit_width(largest_pooled) + 1> pools;

char* map_bytes(std::size_t bytes) {
  void* memory = formats::folder::raw::map(bytes);
  if (!memory) throw std::bad_alloc();
  return static_cast<char*>(memory);
}

Block* allocate(std::size_t bytes) {
  if (bytes > largest_pooled) return new (map_bytes(bytes)) Block{bytes};
  bytes = std::bit_ceil(bytes);
  Pool& pool = pools[std::bit_width(bytes)];
  if (pool.taking.test_and_set()) return allocate(largest_pooled + 1);
  Block* block = pool.take();
  pool.taking.clear();
  if (block) return block;
  char* slab = map_bytes(slab_bytes);
  for (std::size_t offset = bytes; offset < slab_bytes; offset += bytes)
    pool.add(new (slab + offset) Block{bytes});
  return new (slab) Block{bytes};
}

void release(Block* block) {
  if (block->bytes > largest_pooled)
    formats::folder::raw::unmap(block, block->bytes);
  else
    pools[std::bit_width(block->bytes)].add(block);
}

}  // namespace
}  // namespace mpiwhy::interposer

void* operator new(std::size_t bytes) {
  return mpiwhy::interposer::allocate(bytes + sizeof(mpiwhy::interposer::Block)) + 1;
}

void operator delete(void* memory) noexcept {
  if (memory) mpiwhy::interposer::release(static_cast<mpiwhy::interposer::Block*>(memory) - 1);
}

void operator delete(void* memory, std::size_t) noexcept { operator delete(memory); }
