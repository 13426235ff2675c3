#pragma once

#include <bitset>

#include "model/time_zone.h"

namespace muster {

// The same hours on some days of the week, by a wall clock. An end at or before the start lies in the next day.
struct DailyWindow {
  Duration start{0};  // After local midnight.
  Duration end{0};
  UtcOffsets utc_offsets;
  std::bitset<7> weekdays = 0x7f;  // On which it opens, from Sunday.

  bool OpenAt(Time time) const;
  // The first later time at which OpenAt may give another answer.
  Time NextChange(Time time) const;
  // The first time from `time` on at which it is closed; kNever if it never is.
  Time NextClosing(Time time) const;
};

}  // namespace muster
