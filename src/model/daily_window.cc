#include "model/daily_window.h"

#include <algorithm>
#include <iterator>

namespace muster {
namespace {

// How long until the wall clock next shows `hour`: more than 0, and at most a day.
Duration UntilClockShows(const DailyWindow& window, Duration hour, Time time) {
  constexpr Duration kDay = std::chrono::days(1);
  const auto next = window.utc_offsets.upper_bound(time);
  const Duration offset = next == window.utc_offsets.begin() ? Duration{0} : std::prev(next)->second;
  return kDay - ((time.time_since_epoch() + offset - hour) % kDay + kDay) % kDay;
}

}  // namespace

bool DailyWindow::OpenAt(Time time) const {
  return UntilClockShows(*this, end, time) <= UntilClockShows(*this, start, time);
}

Time DailyWindow::NextChange(Time time) const {
  const auto shift = utc_offsets.upper_bound(time);
  return std::min({time + UntilClockShows(*this, start, time), time + UntilClockShows(*this, end, time),
                   shift == utc_offsets.end() ? kNever : shift->first});
}

}  // namespace muster
