#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <vector>

#include "engine/base/shape.h"

namespace muster {

struct WeightedShape {
  ShapeRef shape;
  double weight = 0;  // The weights of a mix add up to 1.
};

// Commonest first.
using Mix = std::vector<WeightedShape>;

// Counts the shapes of the pods that have arrived, in bounded memory.
class Arrivals {
 public:
  // Amortised O(1).
  void Count(const ShapeRef& shape);
  // Makes every arrival so far count half as much as those to come.
  void Fade();

  Mix Recent() const;
  uint64_t total() const { return total_; }

 private:
  boost::unordered_flat_map<const Shape*, WeightedShape> counts_;
  uint64_t total_ = 0;
};

// The part of the pods, from 0 to 1, that would have to change shape to turn one mix into the other.
double Drift(const Mix& from, const Mix& to);

// Sorts the shapes, keeps the commonest that make up `coverage` of the weight, and scales their weights to a sum of 1.
Mix Commonest(Mix shapes, double coverage);

}  // namespace muster
