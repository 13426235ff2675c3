#include "model/time.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace muster {
namespace {

constexpr std::string_view kDigits = "0123456789";

std::optional<double> MillisecondsPer(std::string_view unit) {
  constexpr std::pair<std::string_view, double> kUnits[] = {{"ns", 1e-6}, {"us", 1e-3}, {"µs", 1e-3}, {"ms", 1},
                                                            {"s", 1e3},   {"m", 6e4},   {"h", 36e5},  {"d", 864e5}};
  for (const auto& [name, milliseconds] : kUnits) {
    if (name == unit) return milliseconds;
  }
  return std::nullopt;
}

// In `pattern`, 0 stands for any digit and T for the separators that RFC 3339 allows.
bool HasPattern(std::string_view text, std::string_view pattern) {
  return std::ranges::equal(text, pattern, [](char c, char wanted) {
    if (wanted == '0') return c >= '0' && c <= '9';
    return c == wanted || (wanted == 'T' && (c == 't' || c == ' '));
  });
}

int NumberAt(std::string_view text, size_t position, size_t length) {
  int number = 0;
  for (char c : text.substr(position, length)) number = number * 10 + (c - '0');
  return number;
}

}  // namespace

std::optional<Duration> ParseDuration(std::string_view text) {
  constexpr double kLongest = 1000 * 365 * 864e5;
  if (text == "0") return Duration{0};
  if (text.empty()) return std::nullopt;
  double total = 0;
  while (!text.empty()) {
    double number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
    if (error != std::errc{} || std::signbit(number)) return std::nullopt;
    text.remove_prefix(end - text.begin());
    const std::string_view unit = text.substr(0, text.find_first_of(".0123456789"));
    const std::optional<double> milliseconds = MillisecondsPer(unit);
    if (!milliseconds) return std::nullopt;
    total += number * *milliseconds;
    text.remove_prefix(unit.size());
  }
  if (!std::isfinite(total) || total > kLongest) return std::nullopt;
  return Duration{std::llround(total)};
}

std::string FormatDuration(Duration duration) {
  if (duration <= Duration{0}) return "0s";
  constexpr std::pair<std::string_view, int64_t> kUnits[] = {{"h", 3'600'000}, {"m", 60'000}, {"s", 1000}, {"ms", 1}};
  std::string text;
  int64_t rest = duration.count();
  for (const auto& [unit, milliseconds] : kUnits) {
    if (rest >= milliseconds) text += fmt::format("{}{}", rest / milliseconds, unit);
    rest %= milliseconds;
  }
  return text;
}

std::optional<Time> ParseTime(std::string_view text) {
  using namespace std::chrono;
  if (!HasPattern(text.substr(0, 19), "0000-00-00T00:00:00")) return std::nullopt;
  const year_month_day date{year(NumberAt(text, 0, 4)), month(NumberAt(text, 5, 2)), day(NumberAt(text, 8, 2))};
  const int hour = NumberAt(text, 11, 2);
  const int minute = NumberAt(text, 14, 2);
  const int second = NumberAt(text, 17, 2);
  if (!date.ok() || hour > 23 || minute > 59 || second > 60) return std::nullopt;
  Time time = sys_days(date) + hours(hour) + minutes(minute) + seconds(second);
  text.remove_prefix(19);
  if (text.starts_with('.')) {
    const size_t end = std::min(text.find_first_not_of(kDigits, 1), text.size());
    if (end == 1) return std::nullopt;
    time += Duration(NumberAt(std::string(text.substr(1, end - 1)) + "00", 0, 3));
    text.remove_prefix(end);
  }
  if (text == "Z" || text == "z") return time;
  if (!HasPattern(text, "+00:00") && !HasPattern(text, "-00:00")) return std::nullopt;
  const minutes offset = hours(NumberAt(text, 1, 2)) + minutes(NumberAt(text, 4, 2));
  return text[0] == '+' ? time - offset : time + offset;
}

std::string FormatTime(Time time) {
  using namespace std::chrono;
  const sys_days day = floor<days>(time);
  const year_month_day date(day);
  const hh_mm_ss clock(floor<seconds>(time - day));
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()), clock.hours().count(),
                     clock.minutes().count(), clock.seconds().count());
}

}  // namespace muster
