#include "engine/ledger/ledger.h"

#include <algorithm>

#include "engine/gpus/node_traits.h"

namespace muster {
namespace {

// Thousandths of a byte of it, summed over a node's pods, must not overflow.
constexpr int64_t kMostGpuMemory = int64_t{1} << 42;

bool ServesDirectRoute(const Node& node) {
  return node.labels.Find(kGpuRouteLabel) == "direct" && node.allocatable.Get(kGpu) == 0;
}

// Joins on the UUID: an index can change whenever the agent publishes the node again.
void ResolveGpus(const NodeState& node, Entry& entry) {
  for (GpuGrant& grant : entry.grants.gpus) {
    const auto is_at = [&](size_t i) { return i < node.devices.size() && node.inventory->gpus[i].uuid == grant.uuid; };
    if (!is_at(grant.index)) {
      grant.index = static_cast<int>(node.devices.size()) - 1;
      while (grant.index >= 0 && !is_at(grant.index)) --grant.index;
    }
    if (grant.index < 0) continue;
    grant.milli = ShareTaken(node.devices[grant.index], entry.shape->direct_gpus());
    grant.dust = DustTaken(node.devices[grant.index], entry.shape->direct_gpus());
  }
}

}  // namespace

NodeId Ledger::NodeNamed(std::string_view name) {
  const NodeId node = nodes_.Intern(name);
  if (states_.size() < nodes_.size()) states_.resize(nodes_.size());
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
  std::unique_ptr<const GpuNode>& current = states_[Index(id)].inventory;
  if (inventory && current && *current == *inventory) return;
  current = inventory ? std::make_unique<const GpuNode>(std::move(*inventory)) : nullptr;
  Rebuild(id);
}

void Ledger::SetBadGpuExposed(std::string_view name, bool exposed) {
  const std::optional<NodeId> id = nodes_.Find(name);
  if (id && std::exchange(states_[Index(*id)].bad_gpu_exposed, exposed) != exposed) Rebuild(*id);
}

void Ledger::Reconsider() {
  for (size_t i = 0; i < states_.size(); ++i) {
    if (nodes_.Get(static_cast<NodeId>(i))) Rebuild(static_cast<NodeId>(i));
  }
}

void Ledger::TakeSupplies() {
  for (const std::unique_ptr<Rule>& rule : rules_) {
    const std::optional<std::vector<Resources>> supplies = rule->TakeSupplies();
    for (size_t i = 0; supplies && i < supplies->size(); ++i) {
      if (std::exchange(states_[i].supplied, (*supplies)[i]) != (*supplies)[i]) Rebuild(static_cast<NodeId>(i));
    }
  }
}

void Ledger::Rebuild(NodeId id) {
  NodeState& state = states_[Index(id)];
  const Node* node = nodes_.Get(id);
  allocatable_.Add(state.empty.amounts, -1);
  gpu_milli_ -= state.GpuMilli(state.empty);
  state.empty = {};
  state.devices.clear();
  if (node) {
    for (const auto& [name, amount] : node->allocatable)
      state.empty.amounts.Add(shapes_.resources().Intern(name), amount);
    for (const auto& [name, amount] : state.supplied) {
      if (node->allocatable.Get(name) == 0) state.empty.amounts.Add(shapes_.resources().Intern(name), amount);
    }
  } else {
    maybe_gone_.push_back(id);
  }
  if (node && state.inventory && ServesDirectRoute(*node)) {
    const std::vector<std::string>& cordoned = state.inventory->cordoned;
    for (const Gpu& gpu : state.inventory->gpus) {
      const bool out_of_use = gpu.health == GpuHealth::kQuarantined || std::ranges::count(cordoned, gpu.uuid) > 0;
      state.devices.push_back({.memory = std::min(gpu.memory, kMostGpuMemory),
                               .model = shapes_.gpu_models().Intern(gpu.model),
                               .model_words = GpuModelWords(gpu.model),
                               .usable = !out_of_use,
                               .suspect = gpu.health == GpuHealth::kSuspect});
      const auto size = std::ranges::lower_bound(device_sizes_, gpu.memory);
      if (size == device_sizes_.end() || *size != gpu.memory) device_sizes_.insert(size, gpu.memory);
    }
    state.empty.gpu_milli.assign(state.devices.size(), kWholeGpu);
  }
  state.plain_devices = std::ranges::all_of(state.devices, [&](const DirectGpu& device) {
    return device.usable && !device.suspect && device.memory == state.devices[0].memory;
  });
  state.has_nvlinks = state.inventory && HasNvlinks(*state.inventory);
  state.has_suspect_gpu =
      state.inventory && std::ranges::count(state.inventory->gpus, GpuHealth::kSuspect, &Gpu::health) > 0;
  state.has_devices = node && (state.inventory || state.supplied.Get(kGpu) > 0 || state.supplied.Get(kDraGpus) > 0 ||
                               std::ranges::any_of(node->allocatable, [](const auto& item) {
                                 return item.second > 0 && item.first.find("gpu") != std::string::npos;
                               }));
  allocatable_.Add(state.empty.amounts, +1);
  gpu_milli_ += state.GpuMilli(state.empty);

  state.free = state.unheld = state.empty;
  for (Entry* entry : state.entries) {
    ResolveGpus(state, *entry);
    state.free.Apply(*entry, -1);
    if (!entry->held) state.unheld.Apply(*entry, -1);
  }
  ++state.spec_version;
  Log(id);
  Disturb(id);
}

void Ledger::ForgetGoneNodes() {
  for (NodeId id : std::exchange(maybe_gone_, {})) {
    const NodeState& state = states_[Index(id)];
    if (!nodes_.name(id).empty() && !nodes_.Get(id) && !state.inventory && state.entries.empty()) nodes_.Forget(id);
  }
}

void Ledger::Charge(Entry& entry) {
  NodeState& state = states_[Index(entry.node)];
  ResolveGpus(state, entry);
  state.entries.push_back(&entry);
  Apply(entry, -1);
  for (const std::unique_ptr<Rule>& rule : rules_) rule->Add(entry);
}

void Ledger::Release(Entry& entry) {
  for (const std::unique_ptr<Rule>& rule : rules_) rule->Remove(entry);
  std::vector<Entry*>& entries = states_[Index(entry.node)].entries;
  *std::find(entries.rbegin(), entries.rend(), &entry) = entries.back();
  entries.pop_back();
  Apply(entry, +1);
}

void Ledger::Vacate(Entry& entry) {
  if (entry.charged) Release(entry);
  openings_.push_back({entry.node, entry.shape});
  if (!nodes_.Get(entry.node)) maybe_gone_.push_back(entry.node);
}

void Ledger::Apply(Entry& entry, int sign) {
  NodeState& state = states_[Index(entry.node)];
  entry.charged = sign < 0;
  state.free.Apply(entry, sign);
  if (entry.held) {
    state.held_entries -= sign;
  } else {
    state.unheld.Apply(entry, sign);
  }
  Log(entry.node);
}

void Ledger::Log(NodeId node) {
  // A reader further behind than there are nodes does better to start afresh.
  const size_t kept = states_.size() + 1024;
  if (log_.size() >= 2 * kept) {
    log_start_ += log_.size() - kept;
    log_.erase(log_.begin(), log_.end() - static_cast<ptrdiff_t>(kept));
  }
  log_.push_back(node);
  states_[Index(node)].last_change = version();
}

std::optional<std::span<const NodeId>> Ledger::ChangesSince(uint64_t version) const {
  if (version < log_start_) return std::nullopt;
  return std::span(log_).subspan(version - log_start_);
}

int Ledger::LargestShare(const GpuRequest& request) const {
  const auto smallest = std::ranges::lower_bound(device_sizes_, request.memory);
  return ShareTaken({.memory = smallest == device_sizes_.end() ? 0 : *smallest}, request);
}

}  // namespace muster
