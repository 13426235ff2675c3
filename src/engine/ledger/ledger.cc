#include "engine/ledger/ledger.h"

#include <algorithm>
#include <memory>
#include <string>

#include "engine/base/check.h"
#include "engine/base/mig.h"
#include "engine/nodes/node_traits.h"

namespace muster {
namespace {

// Thousandths of a byte of it, summed over a node's pods, must not overflow.
constexpr int64_t kMostGpuMemory = int64_t{1} << 42;

// Kubernetes taints a node that is not ready, unreachable or under pressure.
bool InService(const Node& node, const Settings& settings) {
  const auto ailing = [](const Taint& taint) { return taint.key.starts_with("node.kubernetes.io/"); };
  return !node.cordoned && node.problem.empty() && settings.node_pool.Matches(node.labels) &&
         std::ranges::none_of(node.taints, ailing);
}

// What is free once Muster's terminating pods have gone.
Capacity AfterDrain(const NodeState& node, const Settings& settings) {
  Capacity left = node.free;
  for (const Allocation* allocation : node.allocations) {
    const Pod& pod = *allocation->pod;
    if (!allocation->held && pod.terminating && std::ranges::count(settings.scheduler_names, pod.scheduler_name) > 0)
      left.Apply(*allocation, +1);
  }
  return left;
}

// Joins on the UUID: an index can change whenever the agent publishes the node again.
void ResolveGpus(const NodeState& node, Allocation& allocation) {
  for (GpuGrant& grant : allocation.grants.gpus) {
    const auto is_at = [&](size_t i) { return i < node.devices.size() && node.inventory->gpus[i].uuid == grant.uuid; };
    if (!is_at(grant.index)) {
      grant.index = static_cast<int>(node.devices.size()) - 1;
      while (grant.index >= 0 && !is_at(grant.index)) --grant.index;
    }
    if (grant.index < 0) continue;
    grant.milli = ShareTaken(node.devices[grant.index], allocation.shape->direct_gpus());
    grant.dust = DustTaken(node.devices[grant.index], allocation.shape->direct_gpus());
  }
}

}  // namespace

NodeId Ledger::NodeNamed(std::string_view name) {
  const NodeId node = nodes_.Intern(name);
  states_.resize(nodes_.size());
  supplies_.resize(nodes_.size());
  last_changes_.resize(nodes_.size());
  revisions_.resize(nodes_.size());
  return node;
}

void Ledger::SetNode(std::string_view name, std::optional<Node> node) {
  const NodeId id = NodeNamed(name);
  if (node && nodes_.Get(id) && *nodes_.Get(id) == *node) return;
  nodes_.Set(id, std::move(node));
  Rebuild(id);
}

void Ledger::SetInventory(std::string_view name, std::optional<GpuNode> inventory) {
  const NodeId id = NodeNamed(name);
  const GpuNode* current = nodes_.GpusOf(id);
  if (inventory && current && *current == *inventory) return;
  nodes_.SetGpus(id, inventory ? std::make_unique<const GpuNode>(std::move(*inventory)) : nullptr);
  Rebuild(id);
}

void Ledger::SetExposed(std::string_view name, const std::vector<ResourceId>& exposed) {
  const std::optional<NodeId> id = nodes_.Find(name);
  if (id && std::exchange(states_[Index(*id)].routes.exposed, exposed) != exposed) Rebuild(*id);
}

void Ledger::Reconsider() {
  for (size_t i = 0; i < states_.size(); ++i) {
    if (nodes_.Get(static_cast<NodeId>(i))) Rebuild(static_cast<NodeId>(i));
  }
}

bool Ledger::RefreshDevices() {
  std::optional<std::vector<DeviceSupply>> supplies = devices_.Refresh();
  for (size_t i = 0; supplies && i < supplies->size(); ++i) {
    if (std::exchange(supplies_[i], (*supplies)[i]) != (*supplies)[i]) Rebuild(static_cast<NodeId>(i));
  }
  for (const auto& [node, freed] : devices_.claims().TakeChangedNodes()) {
    Log(node);
    if (freed) Disturb(node);
  }
  return supplies.has_value();
}

void Ledger::CountSupply(const NodeState& state, int sign) {
  const int64_t milli = state.GpuMilli(state.empty);
  allocatable_.Add(state.empty.amounts, sign);
  gpu_milli_ += sign * milli;
  nvidia_milli_ += sign * state.GpuMilli(state.empty, kGpuId);
  mig_milli_ += sign * MigMilliOf(state.empty.amounts);
  if (milli <= 0) return;
  int& nodes = nodes_by_gpu_milli_[milli];
  nodes += sign;
  if (nodes == 0) nodes_by_gpu_milli_.erase(milli);
}

void Ledger::Rebuild(NodeId id) {
  NodeState& state = states_[Index(id)];
  const DeviceSupply& supply = supplies_[Index(id)];
  const Node* node = nodes_.Get(id);
  CountSupply(state, -1);

  state.empty = {};
  state.devices.clear();
  state.inventory = nodes_.GpusOf(id);
  state.milli_on_two_routes = 0;
  state.routes = {.exposed = std::move(state.routes.exposed)};
  out_of_service_.erase(id);
  if (node) {
    for (const auto& [name, amount] : node->allocatable)
      state.empty.amounts.Add(shapes_.resources().Intern(name), amount);
    for (const auto& [name, amount] : supply.extended) {
      if (node->allocatable.Get(name) > 0) continue;
      state.empty.amounts.Add(shapes_.resources().Intern(name), amount);
      if (name == kGpu) state.milli_on_two_routes = std::min(amount, supply.gpus) * kWholeGpu;
    }
    state.empty.amounts.Add(kClaimedGpuId, supply.gpus * kWholeGpu);
    ListOffers(*node, supply, state);
    if (state.inventory && ServesDirectRoute(*node, *state.inventory, resources().accelerators()))
      ListDirectGpus(state);
    if (!InService(*node, settings_)) out_of_service_.insert(id);
  } else {
    maybe_gone_.push_back(id);
  }
  state.plain_devices = std::ranges::all_of(state.devices, [&](const DirectGpu& device) {
    return device.usable && !device.suspect && device.memory == state.devices[0].memory;
  });
  state.has_nvlinks = state.inventory && HasNvlinks(*state.inventory);
  state.has_suspect_gpu =
      state.inventory && std::ranges::count(state.inventory->gpus, GpuHealth::kSuspect, &Gpu::health) > 0;
  state.any_claimed_gpus = node && supply.any_gpus;
  state.routes.direct = !state.devices.empty();
  state.routes.plugin = state.empty.amounts[kGpuId] > 0;
  state.any_other_gpus = std::ssize(state.routes.offers) > (state.routes.plugin ? 1 : 0);
  state.routes.any = node && (state.inventory || !state.routes.offers.empty() || state.routes.kubelet_picks ||
                              supply.any_gpus || node->gpus.any);

  CountSupply(state, +1);
  for (Allocation* allocation : state.allocations) ResolveGpus(state, *allocation);
  state.free = state.LeastDuring({});
  state.idle_gpu_milli = state.GpuMilli(state.empty);
  for (const Allocation* allocation : state.allocations)
    state.idle_gpu_milli -= allocation->held ? 0 : allocation->shape->least_gpu_milli();
  ++state.spec_version;
  ++spec_changes_;
  Log(id);
  Disturb(id);
}

void Ledger::ListOffers(const Node& node, const DeviceSupply& supply, NodeState& state) const {
  const ResourceNames& names = resources();
  state.routes.published = supply.gpus > 0;
  for (size_t i = 0; i < state.empty.amounts.size(); ++i) {
    const auto resource = static_cast<ResourceId>(i);
    const Accelerator* accelerator = state.empty.amounts[resource] > 0 ? names.AcceleratorOf(resource) : nullptr;
    if (!accelerator) continue;
    state.routes.kubelet_picks |= node.allocatable.Get(names.name(resource)) > 0;
    if (!names.IsGpu(resource)) continue;
    state.routes.offers.push_back(
        DescribeOffer(node, state.inventory, supply.kinds, names.accelerators(), *accelerator));
    state.routes.offers.back().resource = resource;
  }
}

void Ledger::ListDirectGpus(NodeState& state) {
  const std::vector<std::string>& cordoned = state.inventory->cordoned;
  for (const Gpu& gpu : state.inventory->gpus) {
    const bool out_of_use =
        gpu.health == GpuHealth::kQuarantined || gpu.awaits_burn_in() || std::ranges::count(cordoned, gpu.uuid) > 0;
    state.devices.push_back({.memory = std::min(gpu.memory, kMostGpuMemory),
                             .model = shapes_.gpu_models().Intern(gpu.model),
                             .model_words = GpuModelWords(gpu.model),
                             .usable = !out_of_use && !gpu.mig,
                             .suspect = gpu.health == GpuHealth::kSuspect,
                             .mig = gpu.mig});
    const auto size = std::ranges::lower_bound(device_sizes_, gpu.memory);
    if (size == device_sizes_.end() || *size != gpu.memory) device_sizes_.insert(size, gpu.memory);
  }
  state.empty.gpu_milli.assign(state.devices.size(), kWholeGpu);
}

void Ledger::ForgetGoneNodes() {
  for (NodeId id : std::exchange(maybe_gone_, {})) {
    const NodeState& state = states_[Index(id)];
    if (!nodes_.name(id).empty() && !nodes_.Get(id) && !state.inventory && state.allocations.empty()) nodes_.Forget(id);
  }
}

void Ledger::Charge(Allocation& allocation) {
  MUSTER_CHECK(!allocation.charged);
  NodeState& state = states_[Index(allocation.node)];
  ResolveGpus(state, allocation);
  state.allocations.push_back(&allocation);
  Apply(allocation, -1);
  devices_.claims().Add(*allocation.pod, allocation.grants, allocation.held);
  if (observer_) observer_->Add(allocation);
}

void Ledger::Release(Allocation& allocation) {
  MUSTER_CHECK(allocation.charged);
  if (observer_) observer_->Remove(allocation);
  devices_.claims().Remove(*allocation.pod, allocation.grants, allocation.held);
  std::vector<Allocation*>& allocations = states_[Index(allocation.node)].allocations;
  *std::find(allocations.rbegin(), allocations.rend(), &allocation) = allocations.back();
  allocations.pop_back();
  Apply(allocation, +1);
}

void Ledger::SetInterval(Allocation& allocation, const Interval& interval) {
  if (allocation.interval == interval) return;
  const bool charged = allocation.charged;
  if (charged) Release(allocation);
  allocation.interval = interval;
  if (charged) Charge(allocation);
}

void Ledger::Vacate(Allocation& allocation) {
  if (allocation.charged) Release(allocation);
  openings_.push_back({allocation.node, allocation.shape});
  if (!nodes_.Get(allocation.node)) maybe_gone_.push_back(allocation.node);
}

void Ledger::Apply(Allocation& allocation, int sign) {
  NodeState& state = states_[Index(allocation.node)];
  allocation.charged = sign < 0;
  // Allocations can take turns only where one ends and a hold starts. Elsewhere they all overlap, and simply add up.
  const auto takes_turns = [&state] { return state.held_allocations > 0 && state.ending_allocations > 0; };
  const bool took_turns = takes_turns();
  if (allocation.held) {
    state.held_allocations -= sign;
  } else {
    state.idle_gpu_milli += sign * allocation.shape->least_gpu_milli();
  }
  if (allocation.interval.end != kNever) state.ending_allocations -= sign;
  if (took_turns || takes_turns()) {
    state.free = state.LeastDuring({});
    work_.Spend(std::ssize(state.allocations));
  } else {
    state.free.Apply(allocation, sign);
  }
  work_.Spend(allocation.pod->relations ? 12 : 2);
  Log(allocation.node);
}

void Ledger::Log(NodeId node) {
  // A reader further behind than there are nodes does better to start afresh.
  const size_t kept = states_.size() + 1024;
  if (log_.size() >= 2 * kept) {
    log_start_ += log_.size() - kept;
    log_.erase(log_.begin(), log_.end() - static_cast<ptrdiff_t>(kept));
  }
  log_.push_back(node);
  last_changes_[Index(node)] = version();
  Revalue(node);
}

void Ledger::AddQuota(const Allocation& allocation, Quota& quota) {
  const Shape& shape = *allocation.shape;
  int64_t in_slices = 0;
  for (const Need& need : shape.requests) {
    if (need.resource != kClaimedGpuId) quota.Add(need.resource, InQuotaUnits(need.resource, need.amount, resources()));
    if (need.resource > kClaimedGpuId)
      in_slices += std::min<int64_t>(need.amount, INT32_MAX) * MigSliceMilli(resources().name(need.resource));
  }
  int64_t milli = 0;
  if (const GpuRequest& direct = shape.direct_gpus(); direct.count > 0) {
    for (const GpuGrant& gpu : allocation.grants.gpus) milli += gpu.milli;
    const bool granted = milli > 0 && (allocation.charged || allocation.held || !allocation.pod->node_name.empty());
    if (!granted) milli = int64_t{direct.count} * LargestShare(direct);
  }
  milli += shape.claims.most_milli + in_slices;
  for (const std::string& claim : allocation.shared_claims) {
    if (quota.CountsClaim(claim)) milli += devices_.claim_sets().MilliOf(claim);
  }
  if (milli > 0) quota.Add(kGpuId, milli);
  const std::string& named_class = shape.demands->gpu_class;
  if (named_class.empty() && limited_classes_.all().empty()) return;
  milli += InQuotaUnits(kGpuId, shape.Request(kGpuId), resources());
  if (!named_class.empty()) quota.Add(shapes_.resources().Intern(named_class), milli + shape.other_gpu_milli);
  if (milli + shape.other_gpu_milli > 0) limited_classes_.AddQuota(allocation, milli, quota);
}

int64_t Ledger::MigMilliOf(const Amounts& amounts) const {
  int64_t milli = 0;
  for (size_t i = Index(kClaimedGpuId) + 1; i < amounts.size(); ++i) {
    const auto resource = static_cast<ResourceId>(i);
    if (amounts[resource] > 0)
      milli += std::min<int64_t>(amounts[resource], INT32_MAX) * MigSliceMilli(resources().name(resource));
  }
  return milli;
}

int64_t Ledger::Total(ResourceId resource) const {
  if (resource == kGpuId) return nvidia_milli_ + mig_milli_;
  const int64_t scale = QuotaScale(resource, resources());
  return std::clamp<int64_t>(allocatable_[resource], 0, kMaxAmount * 512 / scale) * scale;
}

int64_t Ledger::IdleOutOfService(ResourceId resource, bool after_drain) const {
  int64_t idle = 0;
  for (NodeId id : out_of_service_) {
    const NodeState& node = state(id);
    std::optional<Capacity> drained;
    if (after_drain) drained = AfterDrain(node, settings_);
    const Capacity& left = drained ? *drained : node.free;
    const int64_t free = resource == kGpuId
                             ? node.GpuMilli(left, kGpuId)
                             : InQuotaUnits(resource, std::max<int64_t>(left.amounts[resource], 0), resources());
    idle = std::min(idle + std::min(free, kMaxAmount), kMaxAmount);
  }
  return idle;
}

int Ledger::LargestShare(const GpuRequest& request) const {
  const auto smallest = std::ranges::lower_bound(device_sizes_, request.memory);
  return ShareTaken({.memory = smallest == device_sizes_.end() ? 0 : *smallest}, request);
}

}  // namespace muster
