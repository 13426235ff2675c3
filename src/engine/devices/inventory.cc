#include "engine/devices/inventory.h"

#include <algorithm>
#include <set>

namespace muster {
namespace {

template <typename Slices>
bool RepeatsADevice(const Slices& pool) {
  std::set<std::string_view> names;
  for (const auto& slice : pool) {
    for (const Device& device : slice->devices) {
      if (!names.insert(device.name).second) return true;
    }
  }
  return false;
}

int FreePart(Nanos used, Nanos total) {
  if (used <= 0) return DeviceInventory::kUntouched;
  return used >= total ? 0 : static_cast<int>((total - used) * DeviceInventory::kUntouched / total);
}

}  // namespace

Nanos AmountOf(const NamedAmounts& amounts, std::string_view name) {
  const auto found = std::ranges::find(amounts, name, &NamedAmounts::value_type::first);
  return found == amounts.end() ? 0 : found->second;
}

bool DeviceInventory::Set(const ResourceSlice& slice) {
  SlicePointer& known = slices_[slice.ref.name];
  if (known && *known == slice) return false;
  known = std::make_shared<const ResourceSlice>(slice);
  stale_ = true;
  return true;
}

bool DeviceInventory::Forget(const std::string& slice_name) {
  if (slices_.erase(slice_name) == 0) return false;
  stale_ = true;
  return true;
}

void DeviceInventory::Refresh() {
  if (stale_) Rebuild();
  if (stale_ || linked_layout_ != nodes_.layout_version()) LinkToNodes();
  stale_ = false;
}

void DeviceInventory::Rebuild() {
  ++version_;
  work_.Spend(10 * std::ssize(devices_));
  groups_.clear();
  counters_.clear();
  std::map<std::pair<std::string_view, std::string_view>, std::vector<SlicePointer>> pools;
  for (const auto& [name, slice] : slices_) pools[{slice->driver, slice->pool}].push_back(slice);
  std::vector<bool> published;
  for (auto& [name, pool] : pools) Publish(std::move(pool), published);
  published.resize(devices_.size());
  boost::unordered::erase_if(indexes_, [&](const auto& item) {
    const DeviceIndex index = item.second;
    if (published[Index(index)]) return false;
    DeviceState& state = devices_[Index(index)];
    state = {.owners = state.owners,
             .sharers = state.sharers,
             .leavers = state.leavers,
             .consumed = std::move(state.consumed)};
    if (!state.claimed()) unused_.push_back(index);
    return !state.claimed();
  });
  std::ranges::sort(unused_);
}

void DeviceInventory::Publish(std::vector<SlicePointer> pool, std::vector<bool>& published) {
  const int64_t generation = std::ranges::max(pool, {}, &ResourceSlice::generation)->generation;
  std::erase_if(pool, [&](const SlicePointer& slice) { return slice->generation != generation; });
  const bool valid = !RepeatsADevice(pool);
  const int64_t stated = pool.front()->slices_in_pool;
  const bool complete = valid && (stated == 0 || stated == std::ssize(pool));

  std::map<std::string_view, size_t> counters;
  for (const SlicePointer& slice : pool) {
    for (const auto& [name, total] : slice->counters) {
      counters[name] = counters_.size();
      counters_.push_back({.total = total});
    }
  }
  for (const SlicePointer& slice : pool) {
    for (const Device& device : slice->devices) {
      const DeviceReach* reach = device.reach ? &*device.reach : &slice->reach;
      if (groups_.empty() || groups_.back().reach != reach) groups_.push_back({reach, complete});
      if (!valid) continue;
      const DeviceIndex index = Intern({slice->driver, slice->pool, device.name});
      PublishDevice(devices_[Index(index)], slice, device, counters);
      groups_.back().devices.push_back(index);
      published.resize(devices_.size());
      published[Index(index)] = true;
    }
  }
}

void DeviceInventory::PublishDevice(DeviceState& state, const SlicePointer& slice, const Device& device,
                                    const std::map<std::string_view, size_t>& counters) {
  if (state.spec == nullptr || (state.spec != &device && *state.spec != device)) state.changed_at = version_;
  state.spec = &device;
  state.slice = slice;
  const auto memory = std::ranges::find(device.capacity, kMemory, &DeviceCapacity::name);
  state.memory = memory == device.capacity.end() ? 0 : memory->total;
  state.counters.clear();
  for (const auto& [name, amount] : device.counters) {
    // A counter that is not published yet has nothing to give.
    const auto found = counters.find(name);
    const size_t counter = found == counters.end() ? counters_.size() : found->second;
    if (found == counters.end()) counters_.emplace_back();
    state.counters.emplace_back(counter, amount);
    if (state.in_use()) counters_[counter].drawn += amount;
  }
}

void DeviceInventory::LinkToNodes() {
  linked_layout_ = nodes_.layout_version();
  ++version_;
  for (DeviceState& device : devices_) device.node.reset();
  groups_on_node_.assign(nodes_.size(), {});
  for (const DeviceGroup& group : groups_) {
    const DeviceReach& reach = *group.reach;
    if (!reach.node_name.empty()) {
      const std::optional<NodeId> node = nodes_.Find(reach.node_name);
      if (node) groups_on_node_[Index(*node)].push_back(&group);
      for (const DeviceIndex device : group.devices) devices_[Index(device)].node = node;
      continue;
    }
    for (size_t i = 0; i < nodes_.size(); ++i) {
      const Node* node = nodes_.Get(NodeId(i));
      if (node != nullptr && (!reach.nodes || reach.nodes->Matches(node->ref.name, node->labels))) {
        groups_on_node_[i].push_back(&group);
      }
    }
  }
}

bool DeviceInventory::CanSkipOperations(NodeId node) const {
  const Node* found = nodes_.Get(node);
  return found != nullptr && std::ranges::count(found->features, "DRAOptionalNodeOperations") > 0;
}

DeviceIndex DeviceInventory::Intern(const DeviceId& id) {
  const auto [at, is_new] = indexes_.try_emplace(id.Key());
  if (!is_new) return at->second;
  if (unused_.empty()) {
    unused_.push_back(DeviceIndex(devices_.size()));
    devices_.emplace_back();
  }
  at->second = unused_.back();
  unused_.pop_back();
  return at->second;
}

void DeviceInventory::Count(const Use& use, int change) {
  DeviceState& state = devices_[Index(use.device)];
  if (use.vacated) {
    state.leavers += change;
    return;
  }
  const bool was_in_use = state.in_use();
  (use.shared ? state.sharers : state.owners) += change;
  for (const auto& [name, amount] : use.consumed) {
    auto sum = std::ranges::find(state.consumed, name, &NamedAmounts::value_type::first);
    if (sum == state.consumed.end()) sum = state.consumed.emplace(sum, name, 0);
    sum->second += amount * change;
  }
  if (state.in_use() == was_in_use) return;
  for (const auto& [counter, amount] : state.counters) counters_[counter].drawn += amount * change;
}

bool DeviceInventory::Fits(const Use& use) const {
  const DeviceState& state = (*this)[use.device];
  if (state.owners > 0 || (state.sharers > 0 && !use.shared)) return false;
  if (use.shared) {
    for (const DeviceCapacity& capacity : state.spec->capacity) {
      if (AmountOf(state.consumed, capacity.name) + AmountOf(use.consumed, capacity.name) > capacity.total)
        return false;
    }
  }
  if (state.in_use()) return true;
  return std::ranges::all_of(state.counters, [&](const auto& draw) {
    return counters_[draw.first].drawn + draw.second <= counters_[draw.first].total;
  });
}

int DeviceInventory::Copies(const Use& use) const {
  constexpr int kMoreThanAnyNodeRuns = 1 << 12;
  const DeviceState& state = (*this)[use.device];
  Nanos copies = kMoreThanAnyNodeRuns;
  for (const DeviceCapacity& capacity : state.spec->capacity) {
    const Nanos each = AmountOf(use.consumed, capacity.name);
    if (each > 0) copies = std::min(copies, (capacity.total - AmountOf(state.consumed, capacity.name)) / each);
  }
  return static_cast<int>(copies);
}

int DeviceInventory::Room(DeviceIndex device) const {
  const DeviceState& state = (*this)[device];
  int room = kUntouched;
  if (state.sharers > 0) {
    --room;
    for (const DeviceCapacity& capacity : state.spec->capacity) {
      room = std::min(room, FreePart(AmountOf(state.consumed, capacity.name), capacity.total));
    }
  }
  for (const auto& [counter, amount] : state.counters) {
    room = std::min(room, FreePart(counters_[counter].drawn, counters_[counter].total));
  }
  return room;
}

}  // namespace muster
