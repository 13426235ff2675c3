#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace muster {

// One line of Prometheus's text format.
struct MetricLine {
  std::string_view name;
  std::vector<std::pair<std::string_view, std::string>> labels;
  double value = 0;

  // Empty if there is none.
  std::string_view Label(std::string_view key) const;
};

// Skips comments, lines that it cannot read, and values that are not finite or are DCGM's 64-bit blanks.
void ForEachMetric(std::string_view text, const std::function<void(const MetricLine&)>& visit);

}  // namespace muster
