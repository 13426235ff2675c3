#include "model/daily_window.h"

#include <algorithm>
#include <iterator>

namespace muster {
namespace {

// How long until the wall clock next shows `hour`: more than 0, and at most a day.
Duration UntilClockShows(const DailyWindow& window, Duration hour, Time time) {
  constexpr Duration kDay = std::chrono::days(1);
  const Duration offset = UtcOffsetAt(window.utc_offsets, time);
  return kDay - ((time.time_since_epoch() + offset - hour) % kDay + kDay) % kDay;
}

}  // namespace

bool DailyWindow::OpenAt(Time time) const {
  const auto opened_on = std::chrono::floor<std::chrono::days>(time + UtcOffsetAt(utc_offsets, time) - start);
  return weekdays[std::chrono::weekday(opened_on).c_encoding()] &&
         UntilClockShows(*this, end, time) <= UntilClockShows(*this, start, time);
}

Time DailyWindow::NextClosing(Time time) const {
  for (const Time week_later = time + std::chrono::days(8); time < week_later; time = NextChange(time)) {
    if (!OpenAt(time)) return time;
  }
  return kNever;
}

Time DailyWindow::NextChange(Time time) const {
  const auto shift = utc_offsets.upper_bound(time);
  return std::min({time + UntilClockShows(*this, start, time), time + UntilClockShows(*this, end, time),
                   shift == utc_offsets.end() ? kNever : shift->first});
}

}  // namespace muster
