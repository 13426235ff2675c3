#include "engine/placement/node_index.h"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <optional>
#include <tuple>
#include <utility>

#include "engine/base/amounts.h"
#include "engine/ledger/capacity.h"
#include "engine/nodes/domains.h"

namespace muster {
namespace {

void HashCapacity(size_t& hash, const Capacity& capacity) {
  for (size_t i = 0; i < capacity.amounts.size(); ++i)
    boost::hash_combine(hash, capacity.amounts[static_cast<ResourceId>(i)]);
  boost::hash_range(hash, capacity.gpu_milli.begin(), capacity.gpu_milli.end());
  boost::hash_range(hash, capacity.gpu_dust.begin(), capacity.gpu_dust.end());
}

}  // namespace

NodeIndex::Gpus NodeIndex::Gpus::NeededBy(const Shape& shape) {
  const GpuRequest& direct = shape.direct_gpus();
  const int64_t named = shape.Request(kGpuId) + (shape.direct_or_named ? direct.count : 0);
  const int64_t milli =
      std::min<int64_t>(named, INT16_MAX) * kWholeGpu + shape.other_gpu_milli + shape.claims.least_milli;
  if (shape.direct_or_named) return {static_cast<int32_t>(std::min<int64_t>(milli, INT32_MAX))};
  return {static_cast<int32_t>(std::min<int64_t>(milli, INT32_MAX)),
          static_cast<int16_t>(direct.count > 0 ? std::max(direct.milli, 1) : 0),
          static_cast<int16_t>(direct.milli == kWholeGpu ? std::min(direct.count, int{INT16_MAX}) : 0)};
}

template <typename Update>
void NodeIndex::CatchUp(uint64_t& version, bool afresh, Update update) {
  const std::optional<std::span<const NodeId>> changes = ledger_.ChangesSince(version);
  if (afresh || !changes) {
    ledger_.work().Spend(static_cast<int64_t>(ledger_.nodes().size()));
    ForEachNode(nullptr, ledger_.nodes().size(), update);
  } else {
    // A node that changed several times is looked at once, at its last change.
    for (NodeId node : *changes) {
      if (ledger_.last_change(node) == ++version) update(node);
    }
  }
  version = ledger_.version();
}

std::span<const NodeIndex::Brief> NodeIndex::Briefs() {
  const bool grown = briefs_.size() != ledger_.nodes().size();
  if (!grown && briefs_version_ == ledger_.version()) return briefs_;
  briefs_.resize(ledger_.nodes().size());
  CatchUp(briefs_version_, grown, [this](NodeId node) {
    const NodeState& state = ledger_.state(node);
    Gpus free{.milli = static_cast<int32_t>(std::min<int64_t>(state.GpuMilli(state.free), INT32_MAX))};
    for (const int milli : state.free.gpu_milli) {
      free.largest_gap = std::max(free.largest_gap, static_cast<int16_t>(std::max(milli, 0)));
      if (milli == kWholeGpu && free.whole < INT16_MAX) ++free.whole;
    }
    briefs_[Index(node)] = {free, state.spec_version};
  });
  return briefs_;
}

std::span<const size_t> NodeIndex::Digests() {
  const bool afresh =
      std::exchange(digests_epoch_, packing_.epoch()) != packing_.epoch() || digests_.size() != ledger_.nodes().size();
  digests_.resize(ledger_.nodes().size());
  CatchUp(digests_version_, afresh, [this](NodeId node) {
    const NodeState& state = ledger_.state(node);
    size_t digest = boost::hash_value(
        std::tuple(packing_.PoolOf(node), state.has_suspect_gpu, state.any_claimed_gpus, state.milli_on_two_routes));
    HashCapacity(digest, state.free);
    HashCapacity(digest, state.empty);
    if (state.held_allocations > 0) HashCapacity(digest, state.Unheld());
    for (const DirectGpu& gpu : state.devices)
      boost::hash_combine(digest, (gpu.memory << 2 | (gpu.usable ? 2 : 0) | (gpu.suspect ? 1 : 0)) * 65'599 +
                                      static_cast<int64_t>(gpu.model));
    digests_[Index(node)] = digest;
  });
  return digests_;
}

}  // namespace muster
