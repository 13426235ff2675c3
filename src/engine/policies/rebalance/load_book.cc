#include "engine/policies/rebalance/load_book.h"

#include <algorithm>

#include "engine/base/amounts.h"
#include "engine/ledger/allocation.h"
#include "engine/ledger/capacity.h"
#include "engine/nodes/domains.h"

namespace muster {
namespace {

constexpr size_t kGpuLoad = 2;

}  // namespace

void LoadBook::Set(const LoadReading& reading) {
  Samples& samples = (reading.ref.kind == kNodeLoadKind ? nodes_ : pods_)[reading.ref.Path()];
  for (size_t resource = 0; resource < samples.size(); ++resource) {
    if (const std::optional<int64_t> amount = reading.usage.Find(kLoadResources[resource]))
      samples[resource] = {*amount, reading.time - reading.window, reading.time};
  }
  longest_window_ = std::max(longest_window_, reading.window);
  ++version_;
}

void LoadBook::Forget(const ObjectRef& ref) { (ref.kind == kNodeLoadKind ? nodes_ : pods_).erase(ref.Path()); }

const LoadBook::Sample* LoadBook::Find(const Table& table, const std::string& path, size_t resource) const {
  const auto found = table.find(path);
  if (found == table.end()) return nullptr;
  const Sample& sample = found->second[resource];
  return cluster_.now <= sample.to + cluster_.settings.rescheduling.load->max_age ? &sample : nullptr;
}

void LoadBook::Refresh() {
  watching_since_ = std::min(watching_since_, cluster_.now);
  const auto stale = [&](const auto& item) {
    return std::ranges::max(item.second, {}, &Sample::to).to + cluster_.settings.rescheduling.load->max_age <
           cluster_.now;
  };
  boost::unordered::erase_if(nodes_, stale);
  boost::unordered::erase_if(pods_, stale);
  ForEachNode(nullptr, cluster_.ledger.nodes().size(), [&](NodeId node) {
    if (!Overloaded(node)) return;
    for (const Allocation* allocation : cluster_.ledger.state(node).allocations) {
      const std::optional<RealUse> use = MemberOf(*allocation) ? Measured(*MemberOf(*allocation)) : std::nullopt;
      if (!use) continue;
      const ObjectRef& pod = allocation->pod->ref;
      Stay& stay = residents_[cluster_.ledger.nodes().name(node)].try_emplace(pod.uid, Stay{pod, *use}).first->second;
      // A pod's own reading falls as it stops, while its node's still has the whole of it.
      if (MemberOf(*allocation)->bound()) stay.use = *use;
    }
  });
  Follow(residents_);
  Follow(expected_);
}

void LoadBook::Follow(Stays& stays) {
  const Time forgotten = cluster_.now - cluster_.settings.rescheduling.load->max_age - longest_window_;
  for (auto& [node, pods] : stays) {
    for (auto& [uid, stay] : pods) {
      const Member* member = cluster_.cache.Find(stay.pod);
      stay.leaving = !member || !member->bound();
      if (!member || !member->placed) stay.until = std::min(stay.until, cluster_.now);
    }
    std::erase_if(pods, [&](const auto& item) { return item.second.until < forgotten; });
  }
  std::erase_if(stays, [](const auto& item) { return item.second.empty(); });
}

bool LoadBook::Overloaded(NodeId node) const {
  for (size_t resource = 0; resource < kLoadResources.size(); ++resource) {
    const std::optional<int64_t> target = cluster_.settings.rescheduling.load->target.Find(kLoadResources[resource]);
    const Sample* sample = Find(nodes_, cluster_.ledger.nodes().name(node), resource);
    if (target && sample && sample->amount * 100 > CapacityOf(node, resource) * *target) return true;
  }
  return false;
}

void LoadBook::Expect(NodeId node, const ObjectRef& pod, const RealUse& use) {
  expected_[cluster_.ledger.nodes().name(node)][pod.uid] = {.pod = pod, .use = use, .leaving = true};
}

int64_t LoadBook::CapacityOf(NodeId node, size_t resource) const {
  const NodeState& state = cluster_.ledger.state(node);
  if (resource != kGpuLoad) return state.empty.amounts[resource == 0 ? kCpuId : kMemoryId];
  return state.inventory ? std::ssize(state.inventory->gpus) * kWholeGpu : state.GpuMilli(state.empty);
}

int64_t LoadBook::InFlux(const Stays& stays, NodeId node, const Sample& sample, size_t resource) const {
  const auto pods = stays.find(cluster_.ledger.nodes().name(node));
  if (pods == stays.end()) return 0;
  int64_t amount = 0;
  for (const auto& [uid, stay] : pods->second)
    amount += stay.leaving && stay.until > sample.from ? stay.use[resource] : 0;
  return amount;
}

std::optional<int64_t> LoadBook::AtLeast(NodeId node, size_t resource) const {
  const Sample* sample = Find(nodes_, cluster_.ledger.nodes().name(node), resource);
  if (!sample || sample->from < watching_since_) return std::nullopt;
  return sample->amount - InFlux(residents_, node, *sample, resource);
}

std::optional<int64_t> LoadBook::AtMost(NodeId node, size_t resource) const {
  const Sample* sample = Find(nodes_, cluster_.ledger.nodes().name(node), resource);
  if (!sample) return std::nullopt;
  memos_.resize(cluster_.ledger.nodes().size());
  Memo& memo = memos_[Index(node)];
  if (const std::pair versions(cluster_.ledger.last_change(node), version_); memo.versions != versions)
    memo = {versions};
  std::optional<int64_t>& newcomers = memo.amounts[resource];
  if (!newcomers) newcomers = Newcomers(node, *sample, resource);
  return sample->amount + InFlux(expected_, node, *sample, resource) + *newcomers;
}

// The likely use of the pods that came after the sample began.
int64_t LoadBook::Newcomers(NodeId node, const Sample& sample, size_t resource) const {
  int64_t amount = 0;
  for (const Allocation* allocation : cluster_.ledger.state(node).allocations) {
    const Pod& pod = *allocation->pod;
    if (allocation->held || (!pod.node_name.empty() && pod.scheduled.value_or(pod.created) <= sample.from)) continue;
    const Sample* own = Find(pods_, pod.ref.Path(), resource);
    amount += std::max(Guess(pod.demands->requests, allocation->shape->gpu_milli, resource), own ? own->amount : 0);
  }
  return amount;
}

std::optional<RealUse> LoadBook::Measured(const Member& member) const {
  RealUse use{};
  const std::string path = member.pod.ref.Path();
  for (size_t resource = 0; resource < use.size(); ++resource) {
    const Sample* sample = Find(pods_, path, resource);
    // An older one is of an earlier pod with this name.
    if (sample && sample->to >= member.pod.created) {
      use[resource] = sample->amount;
    } else if (cluster_.settings.rescheduling.load->target.Find(kLoadResources[resource]) &&
               (resource != kGpuLoad || member.shape().uses_devices)) {
      return std::nullopt;
    }
  }
  return use;
}

int64_t LoadBook::Guess(const Resources& requests, int64_t gpu_milli, size_t resource) {
  constexpr RealUse kWithNoRequest = {250, 200 << 20, 0};
  return resource == kGpuLoad ? gpu_milli : requests.Find(kLoadResources[resource]).value_or(kWithNoRequest[resource]);
}

}  // namespace muster
