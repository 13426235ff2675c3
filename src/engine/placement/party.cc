#include "engine/placement/party.h"

#include <algorithm>
#include <tuple>

namespace muster {

std::vector<Seat> Party::AllSeats() const {
  std::vector<Seat> all = seats;
  for (const Party& part : parts) {
    const std::vector<Seat> inner = part.AllSeats();
    all.insert(all.end(), inner.begin(), inner.end());
  }
  return all;
}

bool HarderToFit(const Shape& a, const Shape& b) {
  // Serials differ from one leader to the next, so they come last.
  const auto hardness = [](const Shape& shape) {
    const Demands& demands = *shape.demands;
    return std::tuple(shape.uses_devices, shape.gpu_milli, shape.Request(kCpuId), shape.Request(kMemoryId),
                      demands.direct_gpus.count, demands.node_affinity.has_value(),
                      demands.node_selector.requirements.size(), ~shape.serial);
  };
  return hardness(a) > hardness(b);
}

std::vector<ShapeCount> CountShapes(const std::vector<Seat>& seats) {
  std::vector<ShapeCount> counts;
  for (const Seat& seat : seats) {
    const auto known = std::ranges::find(counts, seat.entry->shape, &ShapeCount::shape);
    ++(known != counts.end() ? *known : counts.emplace_back(ShapeCount{seat.entry->shape})).count;
  }
  std::ranges::sort(counts, [](const ShapeCount& a, const ShapeCount& b) { return HarderToFit(*a.shape, *b.shape); });
  return counts;
}

}  // namespace muster
