#include "model/resources.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <functional>

namespace muster {
namespace {

__extension__ using Wide = unsigned __int128;

// digits x 10^decimal x 2^binary
struct Scaled {
  Wide digits = 0;
  int decimal = 0;
  int binary = 0;
};

// Consumes digits and a point. Digits past the eighteenth only round the result up.
std::optional<Scaled> TakeMantissa(std::string_view& text) {
  constexpr Wide kFull = 100'000'000'000'000'000;
  Scaled number;
  bool any_digit = false;
  bool after_point = false;
  bool dropped = false;
  for (; !text.empty(); text.remove_prefix(1)) {
    const char c = text.front();
    if (c == '.' && !after_point) {
      after_point = true;
      continue;
    }
    if (c < '0' || c > '9') break;
    any_digit = true;
    if (number.digits < kFull) {
      number.digits = number.digits * 10 + (c - '0');
      if (after_point) --number.decimal;
    } else {
      dropped |= c != '0';
      if (!after_point) ++number.decimal;
    }
  }
  if (!any_digit) return std::nullopt;
  if (dropped) ++number.digits;
  return number;
}

bool ApplySuffix(std::string_view suffix, Scaled& number) {
  if (suffix.empty()) return true;
  if (suffix.size() == 1) {
    const size_t position = std::string_view("num kMGTPE").find(suffix[0]);
    number.decimal += 3 * (static_cast<int>(position) - 3);
    return position != std::string_view::npos && suffix[0] != ' ';
  }
  if (suffix.size() == 2 && suffix[1] == 'i') {
    const size_t position = std::string_view("KMGTPE").find(suffix[0]);
    number.binary = 10 * (static_cast<int>(position) + 1);
    return position != std::string_view::npos;
  }
  if (suffix[0] != 'e' && suffix[0] != 'E') return false;
  suffix.remove_prefix(suffix[1] == '+' ? 2 : 1);
  int exponent = 0;
  const auto [end, error] = std::from_chars(suffix.begin(), suffix.end(), exponent);
  number.decimal += std::clamp(exponent, -1000, 1000);
  return error == std::errc{} && end == suffix.end();
}

std::optional<Nanos> ParseScaled(std::string_view text, int decimals, Wide most) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  std::optional<Scaled> number = TakeMantissa(text);
  if (!number || !ApplySuffix(text, *number)) return std::nullopt;
  Wide value = number->digits << number->binary;
  int decimal = number->decimal + decimals;
  for (; decimal > 0 && value < most; --decimal) value *= 10;
  for (; decimal < 0; ++decimal) value = (value + 9) / 10;
  const auto amount = static_cast<Nanos>(std::min(value, most));
  return negative ? -amount : amount;
}

std::string_view NameOfItem(const Resources::Item& item) { return item.first; }

}  // namespace

std::optional<int64_t> ParseQuantity(std::string_view text) { return ParseScaled(text, 0, kMaxAmount); }

std::optional<int64_t> ParseMilliQuantity(std::string_view text) { return ParseScaled(text, 3, kMaxAmount); }

std::optional<Nanos> ParseNanos(std::string_view text) { return ParseScaled(text, 9, Wide{1} << 110); }

std::string FormatNanos(Nanos amount) {
  if (amount % kNanosPerUnit != 0) return fmt::format("{}n", amount);
  const Nanos units = amount / kNanosPerUnit;
  return units > kMaxAmount ? fmt::format("{}", units) : FormatAmount(kMemory, static_cast<int64_t>(units));
}

std::optional<int64_t> ParseAmount(std::string_view resource, std::string_view text) {
  return resource == kCpu ? ParseMilliQuantity(text) : ParseQuantity(text);
}

std::string FormatAmount(std::string_view resource, int64_t amount) {
  if (resource == kCpu) return amount % 1000 == 0 ? fmt::to_string(amount / 1000) : fmt::format("{}m", amount);
  const bool bytes = resource == kMemory || resource.ends_with("storage") || resource.starts_with("hugepages-");
  if (!bytes || amount == 0) return fmt::to_string(amount);
  const auto with_unit = [amount](int64_t base, std::string_view units, std::string_view tail) {
    int64_t value = amount;
    size_t steps = 0;
    for (; steps < units.size() && value % base == 0; ++steps) value /= base;
    return steps == 0 ? fmt::to_string(value) : fmt::format("{}{}{}", value, units[steps - 1], tail);
  };
  std::string binary = with_unit(1024, "KMGTP", "i");
  std::string decimal = with_unit(1000, "kMGTP", "");
  return binary.size() <= decimal.size() ? binary : decimal;
}

Resources::Resources(std::initializer_list<std::pair<std::string_view, int64_t>> items) {
  for (const auto& [name, amount] : items) Set(name, amount);
}

Resources::Resources(std::vector<Item> items) : items_(std::move(items)) {
  // The API server sends them in order.
  if (std::ranges::adjacent_find(items_, std::greater_equal(), &Item::first) == items_.end()) return;
  std::ranges::reverse(items_);
  std::ranges::stable_sort(items_, {}, &Item::first);
  items_.erase(std::ranges::unique(items_, {}, &Item::first).begin(), items_.end());
}

std::optional<int64_t> Resources::Find(std::string_view name) const {
  const auto at = std::ranges::lower_bound(items_, name, {}, NameOfItem);
  return at != items_.end() && at->first == name ? std::optional(at->second) : std::nullopt;
}

void Resources::Set(std::string_view name, int64_t amount) {
  const auto at = std::ranges::lower_bound(items_, name, {}, NameOfItem);
  if (at != items_.end() && at->first == name) {
    at->second = amount;
  } else {
    items_.emplace(at, name, amount);
  }
}

void Resources::Erase(std::string_view name) {
  std::erase_if(items_, [&](const Item& item) { return item.first == name; });
}

template <typename Combine>
void Resources::Merge(const Resources& other, Combine combine) {
  const std::ptrdiff_t known = std::ssize(items_);
  for (const auto& [name, amount] : other) {
    const auto known_end = items_.begin() + known;
    const auto at = std::ranges::lower_bound(items_.begin(), known_end, name, {}, &Item::first);
    if (at != known_end && at->first == name) {
      at->second = combine(at->second, amount);
    } else {
      items_.emplace_back(name, combine(0, amount));
    }
  }
  std::ranges::inplace_merge(items_, items_.begin() + known, {}, &Item::first);
}

void Resources::Add(const Resources& other, int64_t times) {
  __extension__ using SignedWide = __int128;
  Merge(other, [times](int64_t ours, int64_t theirs) {
    return static_cast<int64_t>(std::clamp<SignedWide>(ours + SignedWide{theirs} * times, -kMaxAmount, kMaxAmount));
  });
}

void Resources::Raise(const Resources& other) {
  Merge(other, [](int64_t ours, int64_t theirs) { return std::max(ours, theirs); });
}

}  // namespace muster
