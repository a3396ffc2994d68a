#pragma once

#include <otf2/otf2.h>

#include "formats/otf2/events.hpp"

namespace mpiwhy::formats::otf2 {

// The kernels and copies of a GPU's stream, whose local definitions `reader` has read. Throws InputError.
void read_device_work(OTF2_Reader* reader, const Definitions& definitions, const Location& stream,
                      const std::function<void(const DeviceWork&)>& take);

}  // namespace mpiwhy::formats::otf2
