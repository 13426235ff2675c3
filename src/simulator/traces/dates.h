#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "model/time.h"

namespace muster {

// How to read a date such as 1/2/2025.
enum class DateOrder : uint8_t { kDayFirst, kMonthFirst };

// A date as people and spreadsheets write it, with or without a time of day. One with no zone is in UTC.
struct LooseDate {
  // Both are set and equal where the spelling leaves no choice, and unset if the text is no date.
  std::optional<Time> day_first;
  std::optional<Time> month_first;
  bool short_year = false;  // As in 1/2/25, where the year might also be the first number.

  bool valid() const { return day_first || month_first; }
  std::optional<Time> In(DateOrder order) const { return order == DateOrder::kDayFirst ? day_first : month_first; }
};

LooseDate ParseLooseDate(std::string_view text);

}  // namespace muster
