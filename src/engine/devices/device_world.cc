#include "engine/devices/device_world.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "engine/devices/describe.h"
#include "engine/nodes/node_traits.h"

namespace muster {

std::string DeviceWorld::AddWants(const ResourceClaim& claim, bool per_pod, std::deque<DeviceWant>& wants) {
  for (const std::vector<DeviceRequest>& alternatives : claim.requests) {
    DeviceWant& want = wants.emplace_back(DeviceWant{.claim = &claim, .per_pod = per_pod});
    for (const DeviceRequest& request : alternatives) {
      work.Spend(8);
      const DeviceClass* device_class = classes.Find(request.device_class);
      if (device_class == nullptr) return fmt::format("device class {} does not exist", request.device_class);
      if (!device_class->problem.empty()) {
        return fmt::format("device class {} is malformed: {}", request.device_class, device_class->problem);
      }
      DeviceOption option{&request, device_class, selections.Select(device_class->selectors, request.selectors)};
      if (want.options.empty() && !option.selection->problem.empty()) {
        return fmt::format("a selector for request {} cannot be run: {}", request.name, option.selection->problem);
      }
      for (const DeviceConstraint& constraint : claim.constraints) {
        if (CoversRequest(constraint.requests, request.name)) option.constraints.push_back(&constraint);
      }
      want.options.push_back(std::move(option));
    }
  }
  return {};
}

const ResourceClaim* DeviceWorld::SpecOf(const Pod& pod, const ClaimUse& use) const {
  if (use.name.empty()) {
    const ClaimTemplate* source = templates.Find(PathOf(pod, {use.claim_template}));
    return source != nullptr ? &source->claim : nullptr;
  }
  const ClaimRecord* record = claims.Find(PathOf(pod, use));
  return record != nullptr ? record->claim() : nullptr;
}

// A node that has the trait only by a label tells nothing of its links.
DeviceSearch::Links DeviceWorld::LinksOn(NodeId node, const Demands& demands) const {
  const GpuNode* gpus = nodes.GpusOf(node);
  return {.gpus = gpus, .required = gpus && std::ranges::count(demands.needs, "nvlink") > 0 && HasNvlinks(*gpus)};
}

}  // namespace muster
