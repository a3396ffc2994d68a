#pragma once

// Gives each of a rank's samples its Inspection. It must see the journal's items in their order.

#include <functional>

#include "formats/convert/inspection/binary.hpp"
#include "formats/convert/inspection/limits.hpp"
#include "formats/convert/numbering.hpp"
#include "formats/convert/symbols/unwinder.hpp"
#include "formats/journal/item.hpp"

namespace mpiwhy::formats::convert {

class Inspector {
 public:
  // Samples are numbered as they are added.
  using Take = std::function<void(std::size_t sample, const Inspection&)>;
  Inspector(Unwinder& unwinder, Take take) : unwinder_(unwinder), take_(std::move(take)) {}

  // The one that was just unwound to these frames.
  void add_sample(std::span<const journal::Frame> frames);
  // False if it is of no concern here.
  bool add_item(journal::Item item);
  void add_property(std::string_view name, const std::string& value);
  // Returns the rank's properties.
  journal::Properties finish();

 private:
  // A function, and an instruction in it; {} if unknown.
  using Spot = std::pair<std::uint32_t, Function::Index>;
  struct Pending {
    std::optional<std::size_t> sample;  // a burst's has none
    Spot spot{};
    Waste waste{};
  };

  Binary& binary_of(const UnwindTable& table);
  Binary::Routine* routine_at(const CodePosition& position);
  Waste waste_on_stack();
  void add_registers(journal::Item item);
  double subnormal_share(const journal::RegisterSample& sample, const Function& function,
                         Function::Index at) const;
  bool is_lost_to_subnormals(Spot spot, std::int64_t ns);
  void bound_memory();
  void judge();

  Unwinder& unwinder_;
  Take take_;
  std::map<const UnwindTable*, Binary> binaries_;
  journal::GeneralRegisters registers_{};
  MemorySystem memory_;
  journal::SubnormalCost subnormal_cost_{};
  std::vector<double> all_rates_;
  std::string reference_library_;
  std::size_t samples_ = 0, observed_ = 0;
  std::vector<journal::Frame> callers_;  // of the latest sample
  Numbering<std::pair<const UnwindTable*, std::uint64_t>> functions_;

  // Of the stretch of the run that is yet to be judged.
  Numbering<std::pair<std::uint32_t, std::vector<journal::Frame>>> contexts_;
  std::vector<Observation> observations_;
  std::vector<Pending> pending_;  // beside those
  std::size_t accesses_ = 0;      // of the observations
  std::vector<CountedBurst> counted_;
  std::vector<double> rates_;
  struct SubnormalTime {
    std::map<std::int64_t, double> lost_shares;  // by time
    double owed = 0.5;                           // of a sample
  };
  std::map<Spot, SubnormalTime> subnormals_;
};

}  // namespace mpiwhy::formats::convert
