#include "engine/constraints/gang_links.h"

#include <algorithm>
#include <string>
#include <vector>

namespace muster {

namespace {

bool NeedsNvlink(const Shape& shape) { return std::ranges::count(shape.demands->needs, "nvlink") > 0; }

bool InSameGang(const Pod& a, const Pod& b) {
  return a.membership && b.membership && a.membership->group == b.membership->group &&
         a.membership->instance == b.membership->instance;
}

class GangLinksCheck final : public NodeCheck {
 public:
  GangLinksCheck(Ledger& ledger, const Allocation& allocation) : ledger_(ledger), allocation_(allocation) {}

  Obstacle Refusal(NodeId node) const override {
    const GangGpus gang = GangGpusOf(ledger_, allocation_, node, 0);
    const NodeState& state = ledger_.state(node);
    const Shape& shape = *allocation_.shape;
    if (gang.placed.empty() || state.free.NamedInstead(shape) > 0) return Obstacle::kNone;
    std::vector<int> open;
    for (size_t i = 0; i < state.devices.size(); ++i) {
      if (PodsOn(state, state.free, shape, i) > 0) open.push_back(static_cast<int>(i));
    }
    const size_t count = shape.direct_gpus().count;
    if (open.size() < count) return Obstacle::kLacksGpus;
    ledger_.work().Spend(20);
    const std::vector<int> best = BestLinkedGpus(*state.inventory, open, count, gang);
    return JoinsByNvlink(*state.inventory, best, gang) ? Obstacle::kNone : Obstacle::kNotNvlinked;
  }

 private:
  Ledger& ledger_;
  const Allocation& allocation_;
};

}  // namespace

GangGpus GangGpusOf(Ledger& ledger, const Allocation& allocation, NodeId node, std::optional<int> followers) {
  const NodeState& state = ledger.state(node);
  if (!state.has_nvlinks) return {};
  std::vector<std::string> uuids;
  for (const Allocation* other : state.allocations) {
    if (other->held || other->pod->terminating || !LinksWithGang(*other) || !InSameGang(*other->pod, *allocation.pod))
      continue;
    for (const GpuGrant& grant : other->grants.gpus) uuids.push_back(grant.uuid);
    ledger.devices().AddGpuUuids(*other->pod, uuids);
  }
  const std::vector<Gpu>& gpus = state.inventory->gpus;
  const int pods = followers.value_or(NeedsNvlink(*allocation.shape) ? static_cast<int>(gpus.size()) : 1);
  GangGpus gang{.to_come = static_cast<size_t>(pods * allocation.shape->gpu_milli / kWholeGpu)};
  for (size_t i = 0; i < gpus.size(); ++i) {
    if (std::ranges::count(uuids, gpus[i].uuid) > 0) gang.placed.push_back(static_cast<int>(i));
  }
  return gang;
}

std::unique_ptr<NodeCheck> CheckGangLinks(Ledger& ledger, const Allocation& allocation) {
  const bool applies = allocation.shape->direct_gpus().count > 0 && NeedsNvlink(*allocation.shape);
  return applies ? std::make_unique<GangLinksCheck>(ledger, allocation) : nullptr;
}

}  // namespace muster
