#pragma once

#include "model/time.h"

namespace muster {

// From `start` until just before `end`. By default, all of time.
struct Interval {
  Time start{};
  Time end = kNever;

  bool Contains(Time time) const { return start <= time && time < end; }
  bool operator==(const Interval&) const = default;
};

}  // namespace muster
