#include <algorithm>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include "engine/inspect/inspector.h"
#include "engine/inspect/wording.h"

namespace muster {
namespace {

// A node may advertise any number, and each would take memory here.
constexpr int64_t kMostGpusShown = 256;

std::string TextAttribute(const PublishedDevice& published, const std::string& name) {
  const auto* text = std::get_if<std::string>(published.device->Attribute(published.driver + '/' + name));
  return text ? *text : "";
}

// Puts together what the agent, the DRA driver and the device plugin say of one node's GPUs.
class NodeViewer {
 public:
  NodeViewer(const Cluster& cluster, NodeId id)
      : cluster_(cluster), id_(id), node_(*cluster.ledger.nodes().Get(id)), state_(cluster.ledger.state(id)) {}

  NodeView View() && {
    // A bind in flight is not yet a fact.
    std::ranges::copy_if(state_.entries, std::back_inserter(entries_),
                         [](const Entry* entry) { return entry->held || !entry->pod->node_name.empty(); });
    std::ranges::sort(entries_, {},
                      [](const Entry* e) { return std::tie(e->held, e->pod->created, e->pod->ref.name); });
    AddInventory();
    AddPublishedDevices();
    AddAdvertised();
    if (view_.gpus.empty()) return {};
    std::vector<std::pair<const Entry*, int64_t>> unplaced;
    for (const Entry* entry : entries_) {
      const int64_t known = AddKnownHolder(*entry);
      if (!claimants_.contains(entry)) unplaced.emplace_back(entry, entry->shape->Request(kGpuId) - known);
    }
    for (const auto& [entry, count] : unplaced) AddAssumedHolder(*entry, count);
    view_.name = node_.ref.name;
    view_.domain = Domain();
    view_.cordoned = node_.cordoned;
    return std::move(view_);
  }

 private:
  std::string Domain() const {
    if (const auto rack = node_.labels.Find("topology.kubernetes.io/rack")) return std::string(*rack);
    for (const std::string& level : cluster_.settings.topology_levels) {
      if (const auto value = node_.labels.Find(level)) return std::string(*value);
    }
    return {};
  }

  void AddInventory() {
    if (!state_.inventory) return;
    if (!state_.devices.empty()) view_.route = GpuRoute::kDirect;
    for (const Gpu& gpu : state_.inventory->gpus) {
      view_.gpus.push_back({.uuid = gpu.uuid,
                            .model = gpu.model,
                            .memory = gpu.memory,
                            .health = gpu.health,
                            .reason = gpu.reason,
                            .cordoned = std::ranges::count(state_.inventory->cordoned, gpu.uuid) > 0});
    }
  }

  void AddPublishedDevices() {
    const std::vector<const Occupant*> occupants(entries_.begin(), entries_.end());
    for (const auto& rule : cluster_.ledger.rules()) {
      for (const PublishedDevice& published : rule->DevicesOn(id_, occupants)) {
        if (!published.driver.starts_with("gpu.")) continue;
        view_.route = GpuRoute::kDra;
        const std::string uuid = TextAttribute(published, "uuid");
        GpuView* gpu = uuid.empty() ? nullptr : Find(uuid);
        if (!gpu)
          gpu = &view_.gpus.emplace_back(GpuView{.uuid = uuid, .model = TextAttribute(published, "productName")});
        gpu->device = published.device->name;
        for (const Occupant* user : published.users) {
          const auto* entry = static_cast<const Entry*>(user);
          gpu->holders.push_back(HolderOf(*entry));
          claimants_.insert(entry);
        }
      }
    }
  }

  void AddAdvertised() {
    if (!view_.gpus.empty()) return;
    view_.gpus.assign(std::min(node_.allocatable.Get(kGpu), kMostGpusShown),
                      {.model = std::string(node_.labels.Find("nvidia.com/gpu.product").value_or(""))});
  }

  // Returns on how many of the device plugin's GPUs the node itself has seen the pod.
  int64_t AddKnownHolder(const Entry& entry) {
    for (const GpuGrant& grant : entry.grants.gpus) {
      if (GpuView* gpu = Find(grant.uuid)) gpu->holders.emplace_back(HolderOf(entry)).milli = grant.milli;
    }
    if (entry.held || !state_.inventory || entry.shape->Request(kGpuId) == 0 || claimants_.contains(&entry)) return 0;
    int64_t seen = 0;
    for (const Gpu& gpu : state_.inventory->gpus) {
      if (!gpu.users || std::ranges::count(*gpu.users, entry.pod->ref.Path()) == 0) continue;
      Find(gpu.uuid)->holders.push_back(HolderOf(entry));
      ++seen;
    }
    return seen;
  }

  // On the least used GPUs, the sound ones first.
  void AddAssumedHolder(const Entry& entry, int64_t count) {
    const auto load = [](const GpuView& gpu) {
      const auto holds = std::ranges::count_if(gpu.holders, [](const HolderView& h) { return h.pod.empty(); });
      return std::tuple(holds, gpu.holders.size(), gpu.cordoned || gpu.health == GpuHealth::kQuarantined);
    };
    for (int64_t i = 0; i < std::min(count, std::ssize(view_.gpus)); ++i)
      std::ranges::min_element(view_.gpus, {}, load)->holders.emplace_back(HolderOf(entry)).assumed = true;
  }

  HolderView HolderOf(const Entry& entry) const {
    const ObjectRef& pod = entry.pod->ref;
    if (entry.hold) return {.ns = pod.ns, .job = TitleOf(cluster_, *entry.hold), .hold = HoldKindName(*entry.hold)};
    return {.ns = pod.ns, .pod = pod.name, .job = TitleOf(*entry.member)};
  }

  GpuView* Find(const std::string& uuid) {
    const auto found = std::ranges::find(view_.gpus, uuid, &GpuView::uuid);
    return found == view_.gpus.end() ? nullptr : &*found;
  }

  const Cluster& cluster_;
  NodeId id_;
  const Node& node_;
  const NodeState& state_;
  std::vector<const Entry*> entries_;
  std::set<const Entry*> claimants_;
  NodeView view_;
};

}  // namespace

std::vector<NodeView> Inspector::Nodes() const {
  std::vector<NodeView> views;
  ForEachNode(nullptr, cluster_.ledger.nodes().size(), [&](NodeId id) {
    const Node* node = cluster_.ledger.nodes().Get(id);
    if (!node || !cluster_.settings.node_pool.Matches(node->labels)) return;
    if (NodeView view = NodeViewer(cluster_, id).View(); !view.gpus.empty()) views.push_back(std::move(view));
  });
  std::ranges::sort(views, {}, &NodeView::name);
  return views;
}

}  // namespace muster
