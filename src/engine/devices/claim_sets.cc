#include "engine/devices/claim_sets.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <boost/container_hash/hash.hpp>
#include <climits>
#include <string_view>
#include <tuple>

#include "engine/base/mig.h"
#include "engine/base/work_meter.h"
#include "engine/devices/claim_book.h"
#include "engine/devices/claims_check.h"
#include "engine/devices/inventory.h"

namespace muster {

void ClaimSets::NoteSizes(const ResourceSlice& slice) {
  for (const Device& device : slice.devices) {
    if (device.kind != Device::Kind::kGpu || !device.shareable) continue;
    for (const DeviceCapacity& capacity : device.capacity) sizes_[capacity.name].insert(capacity.total);
  }
}

// The least and the most that it could be: its part of the largest GPU, and of the smallest that has so much.
std::pair<int64_t, int64_t> ClaimSets::ShareOf(const NamedAmounts& capacity) const {
  int64_t least = kWholeGpu;
  int64_t most = 0;
  for (const auto& [name, amount] : capacity) {
    const auto sizes = sizes_.find(name);
    if (sizes == sizes_.end() || amount <= 0) continue;
    const auto smallest = sizes->second.lower_bound(amount);
    if (smallest == sizes->second.end()) continue;
    // Pods that each take most of a different capacity can share a GPU, so only the smallest part surely adds up.
    least = std::min(least, static_cast<int64_t>(amount * kWholeGpu / *sizes->second.rbegin()));
    most = std::max(most, static_cast<int64_t>((amount * kWholeGpu + *smallest - 1) / *smallest));
  }
  return most == 0 ? std::pair<int64_t, int64_t>(0, kWholeGpu) : std::pair(least, most);
}

std::pair<int64_t, int64_t> ClaimSets::ShareOf(const DeviceOption& option) const {
  const DeviceRequest& request = *option.request;
  const int64_t milli = request.gpu_milli;
  if (milli == kWholeGpu) return {milli, milli};
  const auto [least, most] = ShareOf(request.capacity);
  if (milli == 0 || !option.selection->any_shareable) return {least, most};
  if (request.capacity.empty()) return {milli, milli};
  return {std::min(least, milli), std::max(most, milli)};
}

void ClaimSets::AddAllocated(const AllocationResult& allocation, ClaimDemand& demand) const {
  for (const AllocatedDevice& allocated : allocation.devices) {
    const DeviceState& device = world_.inventory[world_.inventory.Intern(allocated.id)];
    if (allocated.admin_access || !device.spec) continue;
    if (device.spec->kind == Device::Kind::kOtherGpu) demand.most_milli += MigSliceMilli(device.spec->name);
    if (device.spec->kind != Device::Kind::kGpu) continue;
    const auto [least, most] = ShareOf(allocated.consumed);
    if (!device.reach().node_name.empty()) demand.least_milli += allocated.shared ? least : kWholeGpu;
    demand.most_milli += most;
  }
}

std::optional<ClaimDemand> ClaimSets::DemandOf(const Pod& pod, const std::function<bool(const ClaimUse&)>& is_own) {
  ClaimDemand demand{.any = true};
  boost::container::small_vector<const ResourceClaim*, 2> unallocated;
  for (const ClaimUse& use : pod.relations->device_claims) {
    const ResourceClaim* claim = world_.SpecOf(pod, use);
    if (!claim || !claim->problem.empty()) continue;
    const bool has_devices = claim->allocation && !use.anew;
    if (!is_own(use)) {
      // It is no part of the shape, but placing the pod will need its selectors.
      if (!has_devices && !Prepare(*Intern({&claim, 1}))) return std::nullopt;
    } else if (has_devices) {
      AddAllocated(*claim->allocation, demand);
    } else if (use.name.empty() || std::ranges::count(unallocated, claim) == 0) {
      unallocated.push_back(claim);
    }
  }
  if (unallocated.empty()) return demand;
  std::shared_ptr<ClaimSet> set = Intern({unallocated.data(), unallocated.size()});
  if (!Prepare(*set)) return std::nullopt;
  demand.least_milli += set->least_milli;
  demand.most_milli += set->most_milli;
  if (set->node_local) demand.unallocated = std::move(set);
  return demand;
}

int64_t ClaimSets::MilliOf(const std::string& claim) {
  const ClaimRecord* record = world_.claims.Find(claim);
  const ResourceClaim* stored = record ? record->claim() : nullptr;
  if (!stored) return 0;
  if (stored->allocation) {
    ClaimDemand demand;
    AddAllocated(*stored->allocation, demand);
    return demand.most_milli;
  }
  const std::shared_ptr<ClaimSet> set = Intern({&stored, 1});
  const WorkMeter::Limit unlimited(world_.work, INT32_MAX);
  Prepare(*set);
  return set->most_milli;
}

std::shared_ptr<ClaimSet> ClaimSets::Intern(std::span<const ResourceClaim* const> claims) {
  size_t hash = 0;
  for (const ResourceClaim* claim : claims) {
    for (const std::vector<DeviceRequest>& alternatives : claim->requests) {
      for (const DeviceRequest& request : alternatives) {
        boost::hash_combine(hash, std::tie(request.device_class, request.selectors, request.count, request.gpu_milli));
        for (const auto& [name, amount] : request.capacity) boost::hash_combine(hash, static_cast<uint64_t>(amount));
      }
    }
  }
  const auto same = [](const ResourceClaim* a, const ResourceClaim& b) {
    return a->requests == b.requests && a->constraints == b.constraints;
  };
  for (auto [at, end] = sets_.equal_range(hash); at != end; ++at) {
    if (std::equal(claims.begin(), claims.end(), at->second->claims.begin(), at->second->claims.end(), same))
      return at->second;
  }
  if (sets_.size() >= sweep_at_) {
    std::erase_if(sets_, [](const auto& item) { return item.second.use_count() == 1; });
    sweep_at_ = 2 * sets_.size() + 256;
  }
  auto set = std::make_shared<ClaimSet>();
  for (const ResourceClaim* claim : claims)
    set->claims.push_back({.requests = claim->requests, .constraints = claim->constraints});
  return sets_.emplace(hash, std::move(set))->second;
}

bool ClaimSets::Prepare(ClaimSet& set) {
  if (set.version == version_) return true;
  for (const ResourceClaim& claim : set.claims) {
    for (const std::vector<DeviceRequest>& alternatives : claim.requests) {
      for (const DeviceRequest& request : alternatives) {
        const DeviceClass* device_class = world_.classes.Find(request.device_class);
        if (device_class && !world_.selections.TrySelect(device_class->selectors, request.selectors)) return false;
      }
    }
  }
  set = {.claims = std::move(set.claims), .version = version_, .node_local = true};
  for (const ResourceClaim& claim : set.claims) {
    set.node_local &= world_.AddWants(claim, /*per_pod=*/true, set.wants).empty();
    set.constrained |= !claim.constraints.empty();
  }
  for (const DeviceWant& want : set.wants) {
    set.want_list.push_back(&want);
    for (const DeviceOption& option : want.options)
      set.node_local &= !option.selection->faulty() && !option.selection->any_remote;
  }
  CountGpus(set);
  return true;
}

void ClaimSets::CountGpus(ClaimSet& set) const {
  for (const DeviceWant& want : set.wants) {
    std::optional<int64_t> least;
    int64_t most = 0;
    for (const DeviceOption& option : want.options) {
      const DeviceRequest& request = *option.request;
      const Selection& selection = *option.selection;
      const bool gpus = !request.admin_access && (selection.any_gpu || (request.wants_gpus && !selection.matches_any));
      const int64_t count = !gpus ? 0 : request.all ? MostOnOneNode(selection) : request.count;
      const auto [least_each, most_each] = ShareOf(option);
      most = std::max(most, count * most_each);
      if (!request.admin_access && !request.all) most = std::max(most, request.count * selection.largest_slice);
      const bool sure = set.node_local && selection.any_gpu && !selection.any_other;
      const int64_t fewest = !sure ? 0 : request.all ? std::min<int64_t>(count, 1) : count;
      least = std::min(least.value_or(INT64_MAX), fewest * (selection.any_shareable ? least_each : kWholeGpu));
    }
    set.least_milli += least.value_or(0);
    set.most_milli += most;
  }
}

int64_t ClaimSets::MostOnOneNode(const Selection& selection) const {
  boost::unordered_flat_map<std::string_view, int64_t> local;
  int64_t most_local = 0;
  int64_t remote = 0;
  for (size_t i = 0; i < selection.matches.size(); ++i) {
    const DeviceState& device = world_.inventory[DeviceIndex(i)];
    if (!selection.matches[i] || device.spec->kind != Device::Kind::kGpu) continue;
    if (const std::string& node = device.reach().node_name; node.empty()) {
      ++remote;
    } else {
      most_local = std::max(most_local, ++local[node]);
    }
  }
  return most_local + remote;
}

ClaimSet::Fit ClaimSets::FitOn(ClaimSet& set, NodeId node, const Demands& demands) {
  constexpr size_t kMostRemembered = 4096;
  // A shape can outlive the state of the devices that it was made for. The pod's own check then decides alone.
  if (!set.node_local) return {.copies = INT_MAX};
  const DeviceSearch::Links links = world_.LinksOn(node, demands);
  const auto search = [&]() -> ClaimSet::Fit {
    const DeviceSearch::Result& found = world_.search.Run(node, set.want_list, links);
    if (found.refusal != Obstacle::kNone) return {found.refusal};
    return {Obstacle::kNone, std::max(found.copies, 1), PreferenceOf(found), found.scarcity, found.slack};
  };
  // With no constraints a search costs no more than a fingerprint.
  if (!set.constrained || links.required) return search();
  if (set.by_fingerprint.size() > kMostRemembered) set.by_fingerprint.clear();
  const auto [known, is_new] = set.by_fingerprint.try_emplace(world_.search.Fingerprint(node, set.want_list));
  if (is_new) known->second = search();
  return known->second;
}

int ClaimSets::CopiesIfEmpty(const ClaimSet& set, NodeId node) const {
  int copies = INT_MAX;
  if (!set.node_local) return copies;
  for (const DeviceWant& want : set.wants) {
    int64_t served = 0;
    for (const DeviceOption& option : want.options) {
      int64_t matching = 0;
      for (const DeviceGroup* group : world_.inventory.GroupsOn(node)) {
        matching +=
            std::ranges::count_if(group->devices, [&](DeviceIndex device) { return option.selection->Has(device); });
      }
      const int64_t each = std::max<int64_t>(option.request->all ? matching : option.request->count, 1);
      const bool whole = option.request->gpu_milli == kWholeGpu && !option.selection->any_other;
      const bool reusable = (option.selection->any_shareable && !whole) || option.request->admin_access;
      served += reusable && matching >= each ? INT_MAX : matching / each;
    }
    copies = static_cast<int>(std::min<int64_t>(copies, served));
  }
  return copies;
}

}  // namespace muster
