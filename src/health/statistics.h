#pragma once

#include <algorithm>
#include <vector>

namespace muster {

// Requires: `values` is not empty.
inline double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace muster
