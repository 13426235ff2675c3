#include "engine/placement/node_fit.h"

#include "engine/devices/claim_sets.h"
#include "engine/ledger/capacity.h"
#include "engine/nodes/domains.h"
#include "engine/nodes/node_filter.h"

namespace muster {
namespace {

// 1 on a node with a Suspect GPU, and 2 where the next pod would certainly get one.
int Suspicion(const NodeState& node, const Shape& shape) {
  if (!node.has_suspect_gpu || shape.gpu_milli == 0) return 0;
  int sound = 0;
  for (size_t i = 0; i < node.devices.size(); ++i)
    sound += !node.devices[i].suspect && PodsOn(node, node.free, shape, i) > 0 ? 1 : 0;
  return sound < shape.direct_gpus().count ? 2 : 1;
}

int16_t Clamped(int dislike) {
  return static_cast<int16_t>(std::clamp(dislike, -NodeFit::kMostDislike, NodeFit::kMostDislike));
}

}  // namespace

const FilterResult::Verdict& FilterResult::At(NodeId node) {
  if (Index(node) >= verdicts_.size()) verdicts_.resize(ledger_.nodes().size());
  Verdict& verdict = verdicts_[Index(node)];
  const NodeState& state = ledger_.state(node);
  if (verdict.spec_version == state.spec_version) return verdict;
  ledger_.work().Spend(2);
  const Suitability suitability = ledger_.Filter(node, *example_);
  const int wastes_devices = state.routes.any && !example_->uses_devices ? 1 : 0;
  return verdict = {state.spec_version, Clamped(-2 * suitability.preference + wastes_devices), suitability.obstacle};
}

std::span<const FilterResult::Verdict> FilterResult::All() {
  if (std::exchange(spec_changes_, ledger_.spec_changes()) != ledger_.spec_changes() ||
      verdicts_.size() != ledger_.nodes().size()) {
    ForEachNode(nullptr, ledger_.nodes().size(), [this](NodeId node) { At(node); });
  }
  return verdicts_;
}

NodeFit FitOn(Ledger& ledger, const Packing& packing, NodeId node, const Shape& shape,
              const FilterResult::Verdict& verdict) {
  if (verdict.obstacle != Obstacle::kNone) return {};
  ledger.work().Spend(1);
  const NodeState& state = ledger.state(node);
  NodeFit fit{.room = Room(state, state.free, shape), .dislike = verdict.dislike};
  if (fit.room == 0) return fit;
  fit.cost = packing.Cost(node, shape);
  if (state.has_suspect_gpu) fit.dislike = Clamped(fit.dislike - 2 * kUntoleratedPreference * Suspicion(state, shape));
  if (!shape.claims.unallocated) return fit;

  const ClaimSet::Fit devices = ledger.devices().claim_sets().FitOn(*shape.claims.unallocated, node, *shape.demands);
  fit.room = std::min(fit.room, devices.copies);
  fit.claims = devices.refusal;
  fit.dislike = Clamped(fit.dislike - 2 * devices.preference);
  // Packing knows whole GPUs. For shares and other devices, the one with the least left over is best.
  const bool whole_gpus = shape.claims.least_milli > 0 && shape.claims.least_milli % kWholeGpu == 0;
  if (!whole_gpus) fit.cost = int64_t{std::min(devices.slack, 1 << 18)} << 20 | (fit.cost & ((1 << 20) - 1));
  fit.cost += int64_t{devices.scarcity} << 40;
  return fit;
}

int RoomIfEmpty(Ledger& ledger, NodeId node, const Shape& shape) {
  const NodeState& state = ledger.state(node);
  const int room = ledger.nodes().Get(node) ? Room(state, state.empty, shape) : 0;
  return room == 0 || !shape.claims.unallocated
             ? room
             : std::min(room, ledger.devices().claim_sets().CopiesIfEmpty(*shape.claims.unallocated, node));
}

}  // namespace muster
