#include "simulator/traces/dates.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <boost/algorithm/string/predicate.hpp>
#include <string>

namespace muster {
namespace {

// What follows the date, as RFC 3339 has it. Empty if it is no time of day.
std::string TimeOfDayInFull(const std::string& text) {
  // Recent locales put a narrow no-break space before AM and PM.
  static const RE2 kTime(R"((?:(?:T|,? +)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?(?:\pZ?([AaPp])[Mm])?)?)"
                         R"( ?(?:Z|UTC|GMT|([-+]\d\d):?(\d\d)?)?)");
  std::string hours, minute, second, fraction, half, zone_hours, zone_minutes;  // NOLINT
  if (!RE2::FullMatch(text, kTime, &hours, &minute, &second, &fraction, &half, &zone_hours, &zone_minutes)) return "";
  int hour = hours.empty() ? 0 : std::stoi(hours);
  if (!half.empty()) {
    if (hour < 1 || hour > 12) return "";
    hour = hour % 12 + (half == "P" || half == "p" ? 12 : 0);
  }
  return fmt::format("T{:02}:{:0>2}:{:0>2}.{:0<3}{}:{:0>2}", hour, minute, second, fraction,
                     zone_hours.empty() ? "+00" : zone_hours, zone_minutes);
}

// `13 Jan 2025` and `January 13, 2025` become 2025-1-13. Other text stays.
std::string WithMonthAsNumber(std::string text) {
  constexpr std::string_view kMonths[] = {"january", "february", "march",     "april",   "may",      "june",
                                          "july",    "august",   "september", "october", "november", "december"};
  static const RE2 kDayFirst(R"((\d\d?)[- ]([A-Za-z]{3,9})\.?[- ](\d{4})(.*))");
  static const RE2 kMonthFirst(R"(([A-Za-z]{3,9})\.? (\d\d?),? (\d{4})(.*))");
  std::string day, month, year, rest;  // NOLINT
  if (!RE2::FullMatch(text, kDayFirst, &day, &month, &year, &rest) &&
      !RE2::FullMatch(text, kMonthFirst, &month, &day, &year, &rest)) {
    return text;
  }
  for (size_t i = 0; i < std::size(kMonths); ++i) {
    if (boost::istarts_with(kMonths[i], month)) return fmt::format("{}-{}-{}{}", year, i + 1, day, rest);
  }
  return text;
}

}  // namespace

LooseDate ParseLooseDate(std::string_view text) {
  static const RE2 kDate(R"((\d{1,4})([-/.])(\d\d?)[-/.](\d{1,4})(.*))");
  std::string first, mark, second, third, rest;  // NOLINT
  if (!RE2::FullMatch(WithMonthAsNumber(std::string(text)), kDate, &first, &mark, &second, &third, &rest)) return {};
  const std::string time = TimeOfDayInFull(rest);
  const auto on = [&](std::string_view year, std::string_view month, std::string_view day) {
    return ParseTime(fmt::format("{}-{:0>2}-{:0>2}{}", year, month, day, time));
  };
  if (first.size() == 4 || (mark == "." && third.size() == 4)) {
    const std::optional<Time> only = first.size() == 4 ? on(first, second, third) : on(third, second, first);
    return {.day_first = only, .month_first = only};
  }
  const bool short_year = third.size() == 2;
  const std::string year = short_year ? "20" + third : third;
  return {.day_first = on(year, second, first), .month_first = on(year, first, second), .short_year = short_year};
}

}  // namespace muster
