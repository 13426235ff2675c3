#include "engine/placement/packing.h"

#include <algorithm>
#include <tuple>

#include "engine/gpus/link_choice.h"

namespace muster {
namespace {

// Requires: the grants on Suspect GPUs come last.
void KeepBestLinked(const NodeState& node, size_t count, std::vector<GpuGrant>& grants) {
  std::vector<int> candidates;
  for (const GpuGrant& grant : grants) {
    if (candidates.size() < count || !node.devices[grant.index].suspect) candidates.push_back(grant.index);
  }
  const std::vector<int> chosen = BestLinkedGpus(*node.inventory, candidates, count);
  std::erase_if(grants, [&](const GpuGrant& grant) { return std::ranges::count(chosen, grant.index) == 0; });
}

}  // namespace

// Best fit: the fewest GPUs left, then the least CPU.
int64_t Packing::Cost(const NodeState& node, const Shape& shape) const {
  constexpr int64_t kLimit = (1 << 19) - 1;
  const int64_t gpus_left = std::clamp<int64_t>(node.GpuMilli(node.free) - shape.gpu_milli, 0, kLimit);
  const int64_t cpu_left = std::clamp<int64_t>((node.free.amounts[kCpuId] - shape.Request(kCpuId)) / 10, 0, kLimit);
  const int64_t left = gpus_left * (kLimit + 1) + cpu_left;
  return settings_.packing == Settings::Packing::kSpread ? -left : left;
}

std::vector<GpuGrant> Packing::ChooseGpus(const NodeState& node, const Shape& shape) const {
  std::vector<GpuGrant> grants;
  if (shape.direct_gpus().count == 0) return grants;
  for (size_t i = 0; i < node.devices.size(); ++i) {
    const std::optional<int> share = ShareOn(node.devices[i], shape);
    if (share && *share <= node.free.gpu_milli[i]) grants.push_back({.index = static_cast<int>(i), .milli = *share});
  }
  std::ranges::sort(grants, {}, [&](const GpuGrant& grant) {
    const DirectGpu& device = node.devices[grant.index];
    return std::tuple(device.suspect, node.free.gpu_milli[grant.index] - grant.milli, device.memory, grant.index);
  });
  if (shape.direct_gpus().count > 1) KeepBestLinked(node, shape.direct_gpus().count, grants);
  grants.resize(shape.direct_gpus().count);
  std::ranges::sort(grants, {}, &GpuGrant::index);
  for (GpuGrant& grant : grants) grant.uuid = node.inventory->gpus[grant.index].uuid;
  return grants;
}

}  // namespace muster
