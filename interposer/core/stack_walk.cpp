#include "interposer/core/stack_walk.hpp"

#define UNW_LOCAL_ONLY
#include <libunwind.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "interposer/contract/contract.hpp"

namespace mpiwhy::interposer {
namespace {

constexpr Address smallest_page = 4096;

// libunwind tests an address by writing from it to a pipe, whose descriptors may by now be a file of the
// application's. So during our walks it reads memory through this. The application's own walks go the usual
// way.
decltype(unw_accessors_t::access_mem) usual_access = nullptr;

int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t* value, int writes, void* cursor) {
  Address& page = mpiwhy_thread.walked_page;
  if (page == 0) return usual_access(space, address, value, writes, cursor);
  const bool is_known = address - page <= smallest_page - sizeof *value;
  if (writes != 0 || address < smallest_page || !(is_known || is_readable(address))) return -UNW_EINVAL;
  page = address / smallest_page * smallest_page;
  *value = *reinterpret_cast<const unw_word_t*>(address);
  return 0;
}

struct Walking {
  explicit Walking(Address stack) {
    [[maybe_unused]] static const bool replaced = [] {
      auto& access = unw_get_accessors(unw_local_addr_space)->access_mem;
      usual_access = access;
      access = access_memory;
      return true;
    }();
    mpiwhy_thread.walked_page = (stack - 1) / smallest_page * smallest_page;
  }
  Walking(const Walking&) = delete;
  Walking& operator=(const Walking&) = delete;
  ~Walking() { mpiwhy_thread.walked_page = 0; }
};

// Whether a frame that lies between these stack pointers can keep its return address there.
bool is_return_slot(Address slot, [[maybe_unused]] Address low, Address high) {
#ifdef __aarch64__
  return slot >= low && slot < high;
#else
  return slot == high - sizeof(Address);
#endif
}

}  // namespace

// The kernel reads the set of signals before it refuses the unknown request.
bool is_readable(Address address) {
  constexpr long unknown_request = -1;
  return syscall(SYS_rt_sigprocmask, unknown_request, address, nullptr, sizeof(std::uint64_t)) == 0 ||
         errno != EFAULT;
}

void walk_stack(Address from, const std::function<bool(Address, Address)>& visit) {
  const Walking walking(from);
  unw_context_t context;
  unw_cursor_t cursor;
  if (unw_getcontext(&context) != 0 || unw_init_local(&cursor, &context) != 0) return;
  for (Address below = from; unw_step(&cursor) > 0;) {
    unw_word_t address = 0;
    unw_word_t stack = 0;
    unw_get_reg(&cursor, UNW_REG_IP, &address);
    unw_get_reg(&cursor, UNW_REG_SP, &stack);
    if (stack <= from) continue;
    // Without unwind tables libunwind guesses, so believe only a slot that it has itself just read.
    unw_save_loc_t saved{};
    if (unw_get_save_loc(&cursor, UNW_REG_IP, &saved) != 0 || saved.type != UNW_SLT_MEMORY ||
        !is_return_slot(saved.u.addr, std::exchange(below, stack), stack) || !visit(saved.u.addr, address))
      return;
  }
}

void forget_unwind_tables() { unw_flush_cache(unw_local_addr_space, 0, 0); }

}  // namespace mpiwhy::interposer
