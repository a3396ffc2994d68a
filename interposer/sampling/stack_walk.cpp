#include "interposer/sampling/stack_walk.hpp"

#include <algorithm>

#include "formats/journal/items.hpp"

namespace mpiwhy::interposer {

StackWalk::StackWalk(LoadedCode& code, Caller caller, Address frame)
    : code_(code),
      caller_(caller),
      calling_(code.before(caller.return_address)),
      lowest_slot_(frame),
      readable_page_(frame / smallest_page),
      pointer_slots_{frame, 0} {
  constexpr std::size_t usual_words = 48;
  words_.reserve(usual_words);
}

// 0 if it cannot be read. The first frame of a fiber may claim a caller above the top of its stack.
Address StackWalk::read(Address slot) {
  if (const auto known = std::ranges::find(words_, slot, &StackWord::slot); known != words_.end())
    return known->value;
  if (slot < lowest_slot_ || slot % sizeof slot != 0 ||
      (slot / smallest_page != readable_page_ && !is_readable(slot)))
    return 0;
  readable_page_ = slot / smallest_page;
  return words_.emplace_back(StackWord{slot, *reinterpret_cast<const Address*>(slot)}).value;
}

// 0 if it is not known.
Address StackWalk::address_of(FramePlace place, Address callers_stack) {
  const auto index = static_cast<std::size_t>(place.base);
  const Address base = index < pointer_slots_.size()       ? read(pointer_slots_[index])
                       : place.base == Base::stack_pointer ? caller_.stack
                       : place.base == Base::callers_stack ? callers_stack
                                                           : 0;
  return base == 0 ? 0 : base + place.offset;
}

bool StackWalk::go_up() {
  const FrameRule& rule = calling_.rule;
  const std::size_t words_before = words_.size();
  const Address place = address_of(rule.callers_stack, 0);
  const Address stack = rule.is_stack_stored ? read(place) : place;
  const auto slot_in_frame = [&](FramePlace saved) {
    const Address slot = address_of(saved, stack);
    return slot >= caller_.stack && slot < stack ? slot : 0;
  };
  std::array<Address, 2> pointer_slots = pointer_slots_;
  for (std::size_t index = 0; index < pointer_slots.size(); ++index) {
    if (rule.pointers[index].base != Base::unchanged)
      pointer_slots[index] = slot_in_frame(rule.pointers[index]);
  }
  // On AArch64 it may be signed.
  const Address return_address = formats::journal::address_in(read(slot_in_frame(rule.return_address)));
  const CallingCode calling = return_address == 0 ? CallingCode{} : code_.before(return_address);
  if (!calling.object) {
    words_.resize(words_before);
    return false;
  }
  caller_ = {return_address, stack};
  calling_ = calling;
  pointer_slots_ = pointer_slots;
  return true;
}

}  // namespace mpiwhy::interposer
