#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "simulator/report/report.h"

namespace muster {

// Values and their statistics, each of which is kNoFigure if there are too few.
class Sample {
 public:
  void Add(double value) {
    if (!std::isnan(value)) values_.push_back(value);
  }
  double count() const { return static_cast<double>(values_.size()); }
  double Mean() const {
    return values_.empty() ? kNoFigure : std::accumulate(values_.begin(), values_.end(), 0.0) / count();
  }
  double Deviation() const {
    const double mean = Mean();
    double squares = 0;
    for (double value : values_) squares += (value - mean) * (value - mean);
    return values_.size() < 2 ? kNoFigure : std::sqrt(squares / (count() - 1));
  }
  // By nearest rank.
  double Percentile(size_t percent) {
    if (values_.empty()) return kNoFigure;
    const auto at = values_.begin() + static_cast<ptrdiff_t>((values_.size() * percent + 99) / 100 - 1);
    std::ranges::nth_element(values_, at);
    return *at;
  }

 private:
  std::vector<double> values_;
};

}  // namespace muster
