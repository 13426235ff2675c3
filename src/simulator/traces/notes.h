#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace muster {

// Told of whatever is left out or assumed in reading a trace.
using TraceNotes = std::function<void(const std::string&)>;

// `1 job`, `2 jobs`.
inline std::string CountOf(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

// `"a", "b"`, and the number of the rest if there are many.
inline std::string QuotedNames(const std::vector<std::string>& names) {
  const size_t shown = std::min<size_t>(names.size(), 10);
  return fmt::format("\"{}\"{}", fmt::join(names.begin(), names.begin() + static_cast<ptrdiff_t>(shown), "\", \""),
                     shown < names.size() ? fmt::format(" and {} more", names.size() - shown) : "");
}

}  // namespace muster
