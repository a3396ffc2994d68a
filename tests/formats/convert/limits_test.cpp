#include "formats/convert/inspection/limits.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

namespace mpiwhy::formats::convert {
namespace {

constexpr MemorySystem test_host{.core_cache_bytes = 1e6, .cache_bytes = 30e6, .bytes_per_second = 10e9};
using AddressAt = std::function<std::uint64_t(double seconds)>;

// Three seconds of one instruction, with a burst after every tenth sample.
std::vector<Observation> observed(const AddressAt& address_at, std::optional<std::int64_t> stride,
                                  bool has_bursts = true) {
  std::vector<Observation> all;
  std::mt19937 random(1);
  const auto add = [&](std::int64_t ns, bool in_burst) {
    all.push_back(
        {ns,
         0,
         1,
         0,
         in_burst,
         true,
         {{.address = address_at(1e-9 * static_cast<double>(ns)), .stride = stride, .is_at_hand = true}}});
  };
  for (std::int64_t sample = 0; sample < 300; ++sample) {
    const auto ns = static_cast<std::int64_t>(sample * 10'130'000 + random() % 500'000);
    add(ns, false);
    for (int i = 1; i <= 4 && has_bursts && sample % 10 == 0; ++i)
      add(ns + i * journal::burst_period_ns, true);
  }
  return all;
}

AddressAt sweeping(double bytes, double per_second) {
  return [=](double seconds) { return std::fmod(per_second * seconds, bytes); };
}
AddressAt jumping(std::uint64_t bytes) {
  return [=, random = std::mt19937_64(2)](double) mutable { return random() % bytes; };
}
Inspection first_of(const std::vector<Observation>& all, const std::vector<CountedBurst>& counted = {}) {
  return find_limits(all, counted, test_host).at(0);
}

TEST(LoopLimits, AStreamNearTheMemorysRateIsLimitedByIt) {
  const Inspection found = first_of(observed(sweeping(500e6, 9e9), 8));
  EXPECT_EQ(found.limit, Limit::memory_bandwidth);
  EXPECT_NEAR(found.traffic_mb_per_s, 9000, 100);
  EXPECT_NEAR(found.working_set_mb, 500, 200);
  EXPECT_EQ(first_of(observed(sweeping(500e6, 9e9), 8, false)).limit, Limit::memory_bandwidth);
}

TEST(LoopLimits, ASlowOrSmallStreamIsLimitedByTheCoreAndOneBetweenIsOpen) {
  EXPECT_EQ(first_of(observed(sweeping(500e6, 1e9), 8)).limit, Limit::core);
  EXPECT_EQ(first_of(observed(sweeping(20e3, 50e9), 8)).limit, Limit::core);
  EXPECT_EQ(first_of(observed(sweeping(500e6, 5e9), 8)).limit, Limit::unknown);
  EXPECT_EQ(first_of(observed(sweeping(15e6, 9e9), 8)).limit, Limit::unknown);
  EXPECT_EQ(first_of(observed(sweeping(500e6, 9e9), 4096)).limit, Limit::unknown);
}

// It comes round once between two samples, and so seems to creep.
TEST(LoopLimits, AStreamInStepWithTheSamplesIsNotTakenForSlow) {
  EXPECT_NE(first_of(observed(sweeping(90e6, 9e9), 8, false)).limit, Limit::core);
}

TEST(LoopLimits, JumpsWaitForMemoryOnlyPastTheCaches) {
  EXPECT_EQ(first_of(observed(jumping(500'000'000), std::nullopt)).limit, Limit::memory_latency);
  EXPECT_EQ(first_of(observed(jumping(15'000'000), std::nullopt)).limit, Limit::unknown);
  EXPECT_EQ(first_of(observed(jumping(100'000), std::nullopt)).limit, Limit::core);
}

TEST(LoopLimits, ScatteredBlocksThatMayLieInTheCacheAreOpen) {
  const auto limit_after = [](const std::function<void(Observation&, Function::Index)>& change) {
    std::vector<Observation> all = observed(jumping(500'000'000), std::nullopt);
    for (Function::Index i = 0; i < all.size(); ++i) change(all[i], i);
    return first_of(all).limit;
  };
  const auto without_loop = [&](Function::Index busy_instructions) {
    return limit_after([&](Observation& one, Function::Index i) {
      one.is_in_loop = false;
      one.instruction = i % busy_instructions;
    });
  };
  const auto from_base = [&](std::uint64_t bytes) {
    return limit_after([&](Observation& one, Function::Index) { one.accesses[0].from_fixed_base = bytes; });
  };
  EXPECT_EQ(without_loop(1), Limit::memory_latency);
  EXPECT_EQ(without_loop(5), Limit::unknown);
  EXPECT_EQ(from_base(200'000'000), Limit::memory_latency);
  EXPECT_EQ(from_base(4000), Limit::unknown);
}

TEST(LoopLimits, SmallArraysFarApartAreSmall) {
  const AddressAt among_three = [random = std::mt19937_64(3)](double) mutable {
    const std::uint64_t array = random() % 3;
    return (array << 40) + random() % 30'000;
  };
  EXPECT_EQ(first_of(observed(among_three, std::nullopt)).limit, Limit::core);
}

TEST(LoopLimits, CountersSpeakWhereTheCodeIsNotDecodedAndCanRuleOutLatency) {
  std::vector<Observation> all = observed(jumping(1), std::nullopt);
  for (Observation& one : all) one.is_decoded = false;
  const auto limit_with = [&](std::uint64_t misses) {
    std::vector<CountedBurst> counted;
    for (const Observation& one : all) {
      if (!one.in_burst) counted.push_back({0, {one.ns, one.ns + 1'000'000, 1'000'000, 2'000'000, misses}});
    }
    return first_of(all, counted).limit;
  };
  EXPECT_EQ(limit_with(140'000), Limit::memory_bandwidth);  // 9 GB/s
  EXPECT_EQ(limit_with(5'000), Limit::unknown);
  EXPECT_EQ(limit_with(20), Limit::core);
  all = observed(jumping(500'000'000), std::nullopt);
  EXPECT_EQ(limit_with(5'000), Limit::memory_latency);
  EXPECT_EQ(limit_with(20), Limit::core);
}

class MachineCode : public testing::Test {
 protected:
  void SetUp() override {
    if (decode(std::vector<std::uint8_t>{0xc3}, 0).empty()) GTEST_SKIP() << "built without Zydis";
  }
  static std::vector<Access> accesses_at(const std::vector<std::uint8_t>& code, std::uint64_t address) {
    Function function(decode(code, 0));
    // Each register holds a thousand times its number: ax 0, cx 1000, dx 2000, si 6000, di 7000.
    journal::GeneralRegisters registers;
    for (std::size_t i = 0; i < registers.size(); ++i) registers[i] = 1000 * i;
    return function.accesses(function.index_of(address).value(), registers);
  }
  static auto access(std::optional<std::uint64_t> address, std::optional<std::int64_t> stride) {
    return testing::AllOf(testing::Field(&Access::address, address), testing::Field(&Access::stride, stride));
  }
};

TEST_F(MachineCode, ALoopsStepsFollowFromItsArithmetic) {
  // mov rdx,[rsi+rcx*8]; mov [rdi],rdx; add rdi,16; dec rcx; jne 0
  EXPECT_THAT(accesses_at({0x48, 0x8b, 0x14, 0xce, 0x48, 0x89, 0x17, 0x48, 0x83, 0xc7, 0x10, 0x48, 0xff, 0xc9,
                           0x75, 0xf0},
                          0),
              testing::ElementsAre(access(14000, -8), access(7000, 16)));
}

TEST_F(MachineCode, AChaseHasItsNextAddressAndNoStep) {
  // mov rsi,[rdi+rsi*8]; dec rcx; jne 0
  EXPECT_THAT(accesses_at({0x48, 0x8b, 0x34, 0xf7, 0x48, 0xff, 0xc9, 0x75, 0xf7}, 4),
              testing::ElementsAre(access(55000, std::nullopt)));
}

TEST_F(MachineCode, OnlyAnIndexHasADistanceFromAFixedBase) {
  // mov rsi,[rdi+rsi*8]; mov rdx,[rdx]; dec rcx; jne 0
  EXPECT_THAT(accesses_at({0x48, 0x8b, 0x34, 0xf7, 0x48, 0x8b, 0x12, 0x48, 0xff, 0xc9, 0x75, 0xf4}, 7),
              testing::ElementsAre(testing::Field(&Access::from_fixed_base, 48000),
                                   testing::Field(&Access::from_fixed_base, std::nullopt)));
}

TEST_F(MachineCode, ARegisterThatOnlyTakesAResultIsNoOperand) {
  // vdivsd xmm2,xmm0,xmm1; vsqrtsd xmm2,xmm0,xmm1; sqrtsd xmm2,xmm1; mulsd xmm2,xmm1
  const std::vector<std::uint8_t> code{0xc5, 0xfb, 0x5e, 0xd1, 0xc5, 0xfb, 0x51, 0xd1,
                                       0xf2, 0x0f, 0x51, 0xd1, 0xf2, 0x0f, 0x59, 0xd1};
  const auto uses = [](int operands) {
    return testing::AllOf(testing::Field(&Instruction::operands, operands),
                          testing::Field(&Instruction::results, 0b100));
  };
  EXPECT_THAT(decode(code, 0), testing::ElementsAre(uses(0b011), uses(0b010), uses(0b010), uses(0b110)));
}

TEST_F(MachineCode, AnAddressIsNotGuessedFromOneWayThroughABranch) {
  // mov rdx,rdi; js 9; lea rdx,[rdi+rsi*8]; mov rdx,[rdx]; dec rcx; jne 0
  EXPECT_THAT(accesses_at({0x48, 0x89, 0xfa, 0x78, 0x04, 0x48, 0x8d, 0x14, 0xf7, 0x48, 0x8b, 0x12, 0x48, 0xff,
                           0xc9, 0x75, 0xef},
                          12),
              testing::ElementsAre(access(55000, std::nullopt)));
}

}  // namespace
}  // namespace mpiwhy::formats::convert
