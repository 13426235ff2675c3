#include "engine/placement/packing.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <cmath>
#include <compare>
#include <limits>
#include <optional>
#include <utility>

#include "engine/base/amounts.h"
#include "engine/devices/link_choice.h"
#include "engine/ledger/capacity.h"
#include "engine/placement/packing/waste_model.h"

namespace muster {
namespace {

// Fewer pods than this say little about those to come.
constexpr uint64_t kLeastArrivals = 32;
// An epoch scores every node again, so on a large cluster there are more arrivals between two.
constexpr uint64_t kArrivalsPerHalfLife = 8192;
constexpr uint64_t kArrivalsPerNode = 4;
constexpr double kLeastDrift = 0.02;

constexpr int kTightnessBits = 20;

// A device that has room for the pod. The best is least.
struct GpuOption {
  bool suspect = false;
  std::pair<int64_t, int> cost;
  int64_t memory = 0;
  int index = 0;

  auto operator<=>(const GpuOption&) const = default;
};
using GpuOptions = boost::container::small_vector<GpuOption, 16>;

// Requires: the options are sorted.
void KeepBestLinked(const NodeState& node, const Shape& shape, const GangGpus& gang, GpuOptions& options) {
  const size_t count = shape.direct_gpus().count;
  std::vector<int> all;
  std::vector<int> liked;
  for (const GpuOption& option : options) {
    all.push_back(option.index);
    // Links only break ties for a single GPU.
    const bool worse = option.suspect || (count == 1 && gang.empty() && option.memory != options[0].memory);
    if (liked.size() < count || !worse) liked.push_back(option.index);
  }
  std::vector<int> chosen = BestLinkedGpus(*node.inventory, liked, count, gang);
  if (std::ranges::count(shape.demands->needs, "nvlink") > 0 && !JoinsByNvlink(*node.inventory, chosen, gang))
    chosen = BestLinkedGpus(*node.inventory, all, count, gang);
  std::ranges::partition(options,
                         [&](const GpuOption& option) { return std::ranges::count(chosen, option.index) > 0; });
}

// The fewest GPUs left, then the least CPU, in kTightnessBits.
int64_t Tightness(int64_t gpu_milli_left, int64_t cpu_left) {
  constexpr int64_t kSteps = 1 << (kTightnessBits / 2);
  return std::clamp<int64_t>(gpu_milli_left / 20, 0, kSteps - 1) * kSteps +
         std::clamp<int64_t>(cpu_left / 250, 0, kSteps - 1);
}

// In quarters of a thousandth of a GPU.
int64_t RoundedRise(float rise) {
  constexpr float kLimit = 1 << 18;
  const float positive = std::clamp(4 * rise, -kLimit, kLimit) + kLimit;
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): right for a positive number, and much faster than lround.
  return static_cast<int64_t>(positive + 0.5F) - static_cast<int64_t>(kLimit);
}

bool TakesOneShare(const Shape& shape) {
  return shape.direct_gpus().count == 1 && shape.direct_gpus().milli < kWholeGpu;
}

// Of the devices that are partly used.
float WasteInGaps(const WasteModel::NodeWaste& expected, const NodeState& node) {
  float waste = 0;
  for (size_t i = 0; i < node.devices.size(); ++i) {
    const int free = node.free.gpu_milli[i];
    if (free > 0 && free < kWholeGpu && node.Usable(i)) waste += expected.OfGap(free);
  }
  return waste;
}

}  // namespace

// What every shape's cost on a node starts from.
struct Packing::Baseline {
  uint64_t last_change = 0;
  const WasteModel::Pool* pool = nullptr;
  uint32_t spec_version = 0;
  int gpus = 0;
  int whole = 0;
  float waste = 0;
  int64_t free_milli = 0;

  bool has_gaps() const { return free_milli != int64_t{whole} * kWholeGpu; }
};

// The rise in a node's expected waste when one pod of a shape comes.
class Packing::Change {
 public:
  Change(const WasteModel& model, const NodeState& node, const Baseline& before, const Shape& shape)
      : node_(node),
        before_(before),
        shape_(shape),
        after_(model, *before.pool, node.free.amounts[kCpuId] - shape.Request(kCpuId),
               node.free.amounts[kMemoryId] - shape.Request(kMemoryId)),
        base_((before.has_gaps() ? WasteInGaps(after_, node) : 0) - before.waste) {}

  // For a share of `milli` on a device that has `free`.
  float OnDevice(int free, int milli) const {
    const bool opens = free == kWholeGpu;
    return Rise(milli, opens ? 1 : 0) + after_.OfGap(free - milli) - (opens ? 0 : after_.OfGap(free));
  }

  // Shares of several devices are rare, and are counted as whole ones.
  float Least() const {
    if (!TakesOneShare(shape_)) {
      return Rise(shape_.gpu_milli, static_cast<int>(shape_.direct_gpus().count > 0 ? shape_.direct_gpus().count
                                                                                    : shape_.gpu_milli / kWholeGpu));
    }
    float least = std::numeric_limits<float>::max();
    int tried = 0;
    for (size_t i = 0; i < node_.devices.size(); ++i) {
      const int free = node_.free.gpu_milli[i];
      if (free == tried || free < shape_.direct_gpus().milli) continue;
      const bool any = shape_.takes_any_gpu && node_.plain_devices;
      const std::optional<int> share = any ? shape_.direct_gpus().milli : ShareOn(node_.devices[i], shape_);
      if (!share || *share > free) continue;
      least = std::min(least, OnDevice(free, *share));
      tried = free;
    }
    return least;
  }

 private:
  float Rise(int64_t milli, int whole) const {
    return base_ + after_.OfTotal(before_.free_milli - milli) +
           after_.OfWhole(std::max(before_.whole - whole, 0), before_.gpus);
  }

  const NodeState& node_;
  const Baseline& before_;
  const Shape& shape_;
  WasteModel::NodeWaste after_;
  float base_;
};

Packing::Packing(const Ledger& ledger, std::shared_ptr<const Scorer> scorer)
    : ledger_(ledger), scorer_(std::move(scorer)) {}
Packing::~Packing() = default;

void Packing::Learn() {
  const uint64_t arrived = arrivals_.total();
  if (scorer_ || arrived < kLeastArrivals) return;
  const bool resized = std::abs(ledger_.gpu_milli() - learnt_gpu_milli_) > learnt_gpu_milli_ / 4;
  if (arrived < learn_at_ && !resized) return;

  const uint64_t half_life = std::max(kArrivalsPerHalfLife, kArrivalsPerNode * ledger_.nodes().size());
  learn_at_ = arrived + std::min(arrived / 2, half_life / 2);
  Mix mix = arrivals_.Recent();
  if (arrived >= faded_at_ + half_life) {
    arrivals_.Fade();
    faded_at_ = arrived;
  }
  if (model_ && !resized && Drift(model_->mix(), mix) < kLeastDrift) return;
  learnt_gpu_milli_ = ledger_.gpu_milli();
  Adopt(std::make_unique<WasteModel>(ledger_, std::move(mix), WasteModel::Counts::kAllWaste));
}

void Packing::Foretell(std::span<const ShapeRef> pods) {
  constexpr double kTypicalPods = 0.95;
  if (!scorer_) return;
  Arrivals all;
  for (const ShapeRef& shape : pods) all.Count(shape);
  Adopt(std::make_unique<WasteModel>(ledger_, Commonest(all.Recent(), kTypicalPods),
                                     WasteModel::Counts::kOnlyFragmentation));
}

void Packing::SettingsChanged() {
  learn_at_ = 0;
  Adopt(nullptr);
}

void Packing::Adopt(std::unique_ptr<WasteModel> model) {
  model_ = std::move(model);
  baselines_.clear();
  ++epoch_;
}

const Packing::Baseline& Packing::BaselineOf(NodeId id) const {
  if (Index(id) >= baselines_.size()) baselines_.resize(ledger_.nodes().size());
  Baseline& known = baselines_[Index(id)];
  const NodeState& node = ledger_.state(id);
  if (std::exchange(known.last_change, ledger_.last_change(id)) == ledger_.last_change(id)) return known;
  known.free_milli = node.GpuMilli(node.free);
  if (!model_ || !ledger_.nodes().Get(id)) return known;

  if (std::exchange(known.spec_version, node.spec_version) != node.spec_version) {
    known.pool = &model_->PoolOf(id);
    known.gpus = static_cast<int>(node.GpuMilli(node.empty) / kWholeGpu);
  }
  const int64_t others = node.any_other_gpus ? (known.free_milli - node.GpuMilli(node.free, kGpuId)) / kWholeGpu : 0;
  known.whole = static_cast<int>(std::clamp<int64_t>(
      others + node.free.amounts[kGpuId] + (node.free.amounts[kClaimedGpuId] - node.milli_on_two_routes) / kWholeGpu, 0,
      known.gpus));
  for (size_t i = 0; i < node.devices.size(); ++i) {
    known.whole += node.Usable(i) && node.free.gpu_milli[i] == kWholeGpu ? 1 : 0;
  }
  const WasteModel::NodeWaste now(*model_, *known.pool, node.free.amounts[kCpuId], node.free.amounts[kMemoryId]);
  known.waste = now.OfTotal(known.free_milli) + now.OfWhole(known.whole, known.gpus) + WasteInGaps(now, node);
  return known;
}

const void* Packing::PoolOf(NodeId id) const { return BaselineOf(id).pool; }

int64_t Packing::Cost(NodeId id, const Shape& shape) const {
  const NodeState& node = ledger_.state(id);
  const Baseline& before = BaselineOf(id);
  const int64_t gpus_left = before.free_milli - shape.gpu_milli;
  const int64_t cpu_left = node.free.amounts[kCpuId] - shape.Request(kCpuId);
  const float rise = model_ && before.free_milli > 0 ? Change(*model_, node, before, shape).Least() : 0;
  if (scorer_) return scorer_->Cost(Scorer::OnNode{gpus_left, cpu_left, rise});
  return RoundedRise(rise) * (1 << kTightnessBits) + Tightness(gpus_left, cpu_left);
}

std::vector<GpuGrant> Packing::ChooseGpus(NodeId id, const Shape& shape, const GangGpus& gang) const {
  std::vector<GpuGrant> grants;
  const NodeState& node = ledger_.state(id);
  if (shape.direct_gpus().count == 0 || node.free.NamedInstead(shape) > 0) return grants;
  std::optional<Change> change;
  if (model_ && TakesOneShare(shape)) change.emplace(*model_, node, BaselineOf(id), shape);
  const auto cost = [&](int free, int milli) -> std::pair<int64_t, int> {
    const std::optional<float> rise = change ? std::optional(change->OnDevice(free, milli)) : std::nullopt;
    if (scorer_) return {scorer_->Cost(Scorer::OnGpu{free - milli, rise}), 0};
    return {rise ? RoundedRise(*rise) : 0, free - milli};
  };
  GpuOptions options;
  for (size_t i = 0; i < node.devices.size(); ++i) {
    if (PodsOn(node, node.free, shape, i) == 0) continue;
    const DirectGpu& device = node.devices[node.plain_devices ? 0 : i];
    options.push_back({device.suspect, cost(node.free.gpu_milli[i], ShareTaken(device, shape.direct_gpus())),
                       device.memory, static_cast<int>(i)});
  }
  std::ranges::sort(options);
  const size_t count = shape.direct_gpus().count;
  const bool links_matter = count > 1 || (node.has_nvlinks && !TakesOneShare(shape));
  if (links_matter && options.size() > count) KeepBestLinked(node, shape, gang, options);
  options.resize(count);
  std::ranges::sort(options, {}, &GpuOption::index);
  grants.reserve(count);
  for (const GpuOption& option : options) {
    grants.push_back({option.index, ShareTaken(node.devices[option.index], shape.direct_gpus()),
                      node.inventory->gpus[option.index].uuid});
  }
  return grants;
}

}  // namespace muster
