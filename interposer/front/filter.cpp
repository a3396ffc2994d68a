#include "interposer/front/filter.hpp"

#include <linux/audit.h>
#include <linux/seccomp.h>

#include <cstdint>
#include <cstring>

namespace mpiwhy::interposer {
namespace {

#ifdef __aarch64__
constexpr std::uint32_t architecture = AUDIT_ARCH_AARCH64;
#else
constexpr std::uint32_t architecture = AUDIT_ARCH_X86_64;
#endif

std::uint32_t computed(unsigned operation, std::uint32_t a, std::uint32_t b) {
  switch (operation) {
    case BPF_ADD: return a + b;
    case BPF_SUB: return a - b;
    case BPF_MUL: return a * b;
    case BPF_DIV: return b == 0 ? 0 : a / b;
    case BPF_OR: return a | b;
    case BPF_AND: return a & b;
    case BPF_XOR: return a ^ b;
    case BPF_LSH: return a << b % 32;
    case BPF_RSH: return a >> b % 32;
    default: return -a;
  }
}

bool holds(unsigned condition, std::uint32_t a, std::uint32_t b) {
  return condition == BPF_JEQ   ? a == b
         : condition == BPF_JGT ? a > b
         : condition == BPF_JGE ? a >= b
                                : (a & b) != 0;
}

}  // namespace

bool is_deadly(const SystemCall& call, const sock_fprog& filter) {
  constexpr std::uint32_t action_bits = 0xffff0000, logged = 0x7ffc0000;
  seccomp_data data{static_cast<int>(call.number), architecture};
  std::memcpy(data.args, call.arguments.data(), sizeof data.args);
  std::uint32_t words[sizeof data / 4], memory[BPF_MEMWORDS] = {}, a = 0, x = 0;
  std::memcpy(words, &data, sizeof data);
  for (std::size_t at = 0; at < filter.len; ++at) {
    const auto [code, if_true, if_false, k] = filter.filter[at];
    const std::uint32_t operand = BPF_SRC(code) == BPF_X ? x : k;
    const std::uint32_t loaded = BPF_MODE(code) == BPF_ABS   ? words[k % sizeof data / 4]
                                 : BPF_MODE(code) == BPF_MEM ? memory[k % BPF_MEMWORDS]
                                 : BPF_MODE(code) == BPF_LEN ? sizeof data
                                                             : k;
    switch (BPF_CLASS(code)) {
      case BPF_LD: a = loaded; break;
      case BPF_LDX: x = loaded; break;
      case BPF_ST: memory[k % BPF_MEMWORDS] = a; break;
      case BPF_STX: memory[k % BPF_MEMWORDS] = x; break;
      case BPF_ALU: a = computed(BPF_OP(code), a, operand); break;
      case BPF_MISC: BPF_MISCOP(code) == BPF_TAX ? x = a : a = x; break;
      case BPF_JMP:
        at += BPF_OP(code) == BPF_JA ? k : holds(BPF_OP(code), a, operand) ? if_true : if_false;
        break;
      default:
        const std::uint32_t action = (BPF_RVAL(code) == BPF_A ? a : k) & action_bits;
        return action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_ERRNO && action != logged;
    }
  }
  return false;  // the kernel refuses such a program
}

}  // namespace mpiwhy::interposer
