#include "model/time_zone.h"

namespace muster {

Duration UtcOffsetAt(const UtcOffsets& offsets, Time time) {
  const auto next = offsets.upper_bound(time);
  return next == offsets.begin() ? Duration{0} : std::prev(next)->second;
}

Time SameHourAfter(const UtcOffsets& offsets, Time time, int64_t days) {
  if (days == 0) return time;
  const Time shown = time + UtcOffsetAt(offsets, time) + std::chrono::days(days);
  // The offset of the day before holds, unless the clock was changed in between.
  const Time unchanged = shown - UtcOffsetAt(offsets, shown - std::chrono::days(1));
  const Time changed = shown - UtcOffsetAt(offsets, unchanged);
  return changed + UtcOffsetAt(offsets, changed) == shown ? changed : unchanged;
}

}  // namespace muster
