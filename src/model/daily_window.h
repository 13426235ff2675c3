#pragma once

#include <map>

#include "model/time.h"

namespace muster {

// The same hours of every day, by a wall clock. An end at or before the start lies in the next day.
struct DailyWindow {
  Duration start{0};  // After local midnight.
  Duration end{0};
  // How far the wall clock is ahead of UTC from each time on; 0 before the first.
  std::map<Time, Duration> utc_offsets;

  bool OpenAt(Time time) const;
  // The first later time at which OpenAt may give another answer.
  Time NextChange(Time time) const;
};

}  // namespace muster
