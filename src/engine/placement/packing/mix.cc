#include "engine/placement/packing/mix.h"

#include <algorithm>
#include <functional>
#include <tuple>
#include <utility>

namespace muster {
namespace {

constexpr size_t kMostCountedShapes = 2048;

}  // namespace

void Arrivals::Count(const ShapeRef& shape) {
  if (counts_.size() >= kMostCountedShapes) {
    const Mix kept = Recent();
    for (size_t i = kMostCountedShapes / 2; i < kept.size(); ++i) counts_.erase(kept[i].shape.get());
  }
  WeightedShape& count = counts_[shape.get()];
  if (!count.shape) count.shape = shape;
  ++count.weight;
  ++total_;
}

void Arrivals::Fade() {
  constexpr double kForgotten = 0.1;
  for (auto& [shape, count] : counts_) count.weight /= 2;
  boost::unordered::erase_if(counts_, [](const auto& item) { return item.second.weight < kForgotten; });
}

Mix Arrivals::Recent() const {
  Mix mix;
  mix.reserve(counts_.size());
  for (const auto& [shape, count] : counts_) mix.push_back(count);
  return Commonest(std::move(mix), 1);
}

double Drift(const Mix& from, const Mix& to) {
  boost::unordered_flat_map<const Shape*, double> before;
  for (const auto& [shape, weight] : from) before[shape.get()] = weight;
  double drift = 0;
  for (const auto& [shape, weight] : to) drift += std::max(weight - before[shape.get()], 0.0);
  return drift;
}

Mix Commonest(Mix shapes, double coverage) {
  // Of equals the newest comes first, so that a new shape can displace a stale one.
  std::ranges::sort(shapes, std::greater{},
                    [](const WeightedShape& item) { return std::tuple(item.weight, item.shape->serial); });
  double total = 0;
  for (const WeightedShape& item : shapes) total += item.weight;
  double covered = 0;
  size_t kept = 0;
  while (kept < shapes.size() && covered < coverage * total) covered += shapes[kept++].weight;
  shapes.resize(kept);
  for (WeightedShape& item : shapes) item.weight /= covered;
  return shapes;
}

}  // namespace muster
