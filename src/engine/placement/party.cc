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
  return std::tuple(a.uses_devices, a.gpu_milli, a.Request(kCpuId), a.Request(kMemoryId), b.serial) >
         std::tuple(b.uses_devices, b.gpu_milli, b.Request(kCpuId), b.Request(kMemoryId), a.serial);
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
