#include "interposer/sampling/snapshots.hpp"

#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "interposer/host/clock.hpp"
#include "interposer/host/system.hpp"

namespace mpiwhy::interposer {
namespace {

std::int64_t time_namespace_offset_ns() {
  const std::string offset = text_after(read_file("/proc/self/timens_offsets"), "monotonic");
  return 1'000'000'000 * to_number(offset) + to_number(text_after(offset, " "));
}

}  // namespace

// Past the C library, whose clock a preloaded library may have changed.
std::int64_t kernel_monotonic_ns() {
  static const std::int64_t offset_ns = time_namespace_offset_ns();
  timespec now{};
  syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
  return nanoseconds(now) - offset_ns;
}

bool follows_system_call(std::uint64_t pc, [[maybe_unused]] std::uint64_t cx) {
#ifdef __aarch64__
  constexpr std::uint32_t svc = 0xd4000001;
  std::uint32_t instruction = 0;
  copy_own_memory(pc - sizeof instruction, std::as_writable_bytes(std::span(&instruction, 1)));
  return instruction == svc;
#else
  return pc == cx;
#endif
}

std::size_t copy_own_memory(std::uint64_t address, std::span<std::byte> into) {
  const Permit allowed = permit(ability::reading_memory);
  if (!allowed) return 0;
  const iovec target{into.data(), into.size()}, source{reinterpret_cast<void*>(address), into.size()};
  return std::max(syscall(SYS_process_vm_readv, syscall(SYS_gettid), &target, 1L, &source, 1L, 0L), 0L);
}

}  // namespace mpiwhy::interposer
