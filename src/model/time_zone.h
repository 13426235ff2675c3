#pragma once

#include <map>

#include "model/time.h"

namespace muster {

// How far a wall clock is ahead of UTC from each time on; 0 before the first.
using UtcOffsets = std::map<Time, Duration>;

Duration UtcOffsetAt(const UtcOffsets& offsets, Time time);

// When the wall clock shows the same hour as at `time`, so many days later. An hour that it skips comes an hour late.
Time SameHourAfter(const UtcOffsets& offsets, Time time, int64_t days);

}  // namespace muster
