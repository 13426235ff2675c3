#include "engine/placement/group_request.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "engine/base/amounts.h"

namespace muster {

std::vector<PodRequest> GroupRequest::AllPods() const {
  std::vector<PodRequest> all = pods;
  for (const GroupRequest& child : children) {
    const std::vector<PodRequest> inner = child.AllPods();
    all.insert(all.end(), inner.begin(), inner.end());
  }
  return all;
}

bool HarderToFit(const Shape& a, const Shape& b) {
  const auto size = [](const Shape& shape) {
    return std::tuple(shape.uses_devices, shape.gpu_milli, shape.Request(kCpuId), shape.Request(kMemoryId));
  };
  if (const auto order = size(a) <=> size(b); std::is_neq(order)) return std::is_gt(order);
  // Serials differ from one leader to the next, so they come last.
  const auto rest = [](const Shape& shape) {
    const Demands& demands = *shape.demands;
    return std::tuple(demands.direct_gpus.count, demands.node_affinity.has_value(),
                      demands.node_selector.requirements.size(), ~shape.serial);
  };
  return rest(a) > rest(b);
}

GroupRequest GroupRequest::WithoutHints() const {
  GroupRequest free = *this;
  free.ForEachPod([](PodRequest& pod) { pod.hint.reset(); });
  return free;
}

std::vector<ShapeCount> CountShapes(const std::vector<PodRequest>& pods) {
  std::vector<ShapeCount> counts;
  for (const PodRequest& pod : pods) {
    if (counts.empty() || counts.back().shape != pod.allocation->shape) counts.push_back({pod.allocation->shape});
    ++counts.back().count;
  }
  if (counts.size() < 2) return counts;
  std::ranges::sort(counts, [](const ShapeCount& a, const ShapeCount& b) { return HarderToFit(*a.shape, *b.shape); });
  std::vector<ShapeCount> merged;
  for (ShapeCount& item : counts) {
    if (merged.empty() || merged.back().shape != item.shape) {
      merged.push_back(std::move(item));
    } else {
      merged.back().count += item.count;
    }
  }
  return merged;
}

void SortHardestFirst(std::vector<PodRequest>& pods) {
  const auto harder = [](const PodRequest& a, const PodRequest& b) {
    return a.allocation->shape != b.allocation->shape && HarderToFit(*a.allocation->shape, *b.allocation->shape);
  };
  if (!std::ranges::is_sorted(pods, harder)) std::ranges::stable_sort(pods, harder);
}

bool AskAlike(const Allocation& a, const Allocation& b) {
  const Relations* first = a.pod->relations.get();
  const Relations* second = b.pod->relations.get();
  if (a.shape != b.shape || first == second || !first || !second) return a.shape == b.shape && first == second;
  // Claims that are part of the shape differ only in their names.
  const bool same_claims = (a.shape->claims.unallocated && a.shared_claims == b.shared_claims) ||
                           first->device_claims == second->device_claims;
  const auto rest = [](const Relations& r) {
    return std::tie(r.affinity, r.anti_affinity, r.spread, r.host_ports, r.volume_claims);
  };
  return same_claims && rest(*first) == rest(*second);
}

bool NeedsCompany(const Pod& pod) {
  return pod.relations && (!pod.relations->affinity.empty() || !pod.relations->spread.empty());
}

}  // namespace muster
