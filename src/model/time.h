#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace muster {

using Duration = std::chrono::milliseconds;
using Time = std::chrono::sys_time<Duration>;

// Later than any real time, yet safe to add a duration to.
inline constexpr Time kNever{Duration{int64_t{1} << 60}};

// Go's spelling (`90s`, `1h30m`, `1.5h`, `0`), plus `d` for days. Nothing for other text or a negative duration.
std::optional<Duration> ParseDuration(std::string_view text);
std::string FormatDuration(Duration duration);

// RFC 3339, with any offset and fraction.
std::optional<Time> ParseTime(std::string_view text);
// RFC 3339 in UTC and whole seconds, as the API server stores it.
std::string FormatTime(Time time);

}  // namespace muster
