#include <algorithm>
#include <cstdint>
#include <iterator>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include "engine/base/amounts.h"
#include "engine/base/ids.h"
#include "engine/devices/devices.h"
#include "engine/devices/inventory.h"
#include "engine/explain/inspector.h"
#include "engine/explain/views.h"
#include "engine/explain/wording.h"
#include "engine/gangs/cluster.h"
#include "engine/gangs/member.h"
#include "engine/ledger/allocation.h"
#include "engine/ledger/capacity.h"
#include "engine/nodes/domains.h"
#include "engine/policies/shared/gpu_reports.h"
#include "model/claims.h"
#include "model/gpu.h"
#include "model/grants.h"
#include "model/node.h"
#include "model/object_ref.h"
#include "model/resources.h"

namespace muster {
namespace {

// A node may advertise any number, and each would take memory here.
constexpr int64_t kMostGpusShown = 256;

std::string TextAttribute(const DeviceState& device, const std::string& name) {
  const auto* text = std::get_if<std::string>(device.spec->Attribute(device.slice->driver + '/' + name));
  return text ? *text : "";
}

// Puts together what the agent, the DRA driver and the device plugin say of one node's GPUs.
class NodeViewer {
 public:
  NodeViewer(const Cluster& cluster, NodeId id)
      : cluster_(cluster), id_(id), node_(*cluster.ledger.nodes().Get(id)), state_(cluster.ledger.state(id)) {}

  NodeView View() && {
    // A bind in flight is not yet a fact.
    std::ranges::copy_if(state_.allocations, std::back_inserter(allocations_), [](const Allocation* allocation) {
      return allocation->held || !allocation->pod->node_name.empty();
    });
    std::ranges::sort(allocations_, {},
                      [](const Allocation* e) { return std::tie(e->held, e->pod->created, e->pod->ref.name); });
    AddInventory();
    AddPublishedDevices();
    AddAdvertised();
    if (view_.gpus.empty()) return {};
    std::vector<std::pair<const Allocation*, int64_t>> unplaced;
    for (const Allocation* allocation : allocations_) {
      const int64_t known = AddKnownHolder(*allocation);
      if (!claimants_.contains(allocation))
        unplaced.emplace_back(allocation,
                              allocation->shape->Request(kGpuId) +
                                  (allocation->held ? allocation->shape->claims.least_milli / kWholeGpu : 0) - known);
    }
    for (const auto& [allocation, count] : unplaced) AddAssumedHolder(*allocation, count);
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
      const auto cordon = state_.inventory->cordons.find(gpu.uuid);
      if (cordon == state_.inventory->cordons.end() || cordon->second.reason.empty()) continue;
      view_.gpus.back().reason += (gpu.reason.empty() ? "" : "; ") + cordon->second.reason;
    }
  }

  void AddPublishedDevices() {
    const Devices& devices = cluster_.ledger.devices();
    for (const DeviceState* device : devices.On(id_)) {
      if (device->spec->kind == Device::Kind::kOther) continue;
      view_.route = GpuRoute::kDra;
      const std::string uuid = TextAttribute(*device, "uuid");
      GpuView* gpu = uuid.empty() ? nullptr : Find(uuid);
      if (!gpu) gpu = &view_.gpus.emplace_back(GpuView{.uuid = uuid, .model = TextAttribute(*device, "productName")});
      gpu->device = device->spec->name;
      for (const Allocation* user : allocations_) {
        if (!device->in_use() || !devices.Uses(*user->pod, user->grants, device->Id())) continue;
        gpu->holders.push_back(HolderOf(*user));
        claimants_.insert(user);
      }
    }
  }

  void AddAdvertised() {
    if (!view_.gpus.empty()) return;
    view_.gpus.assign(std::min(node_.allocatable.Get(kGpu), kMostGpusShown), {.model = node_.gpus.model});
  }

  // Returns on how many of the device plugin's GPUs the node itself has seen the pod.
  int64_t AddKnownHolder(const Allocation& allocation) {
    for (const GpuGrant& grant : allocation.grants.gpus) {
      if (GpuView* gpu = Find(grant.uuid)) gpu->holders.emplace_back(HolderOf(allocation)).milli = grant.milli;
    }
    if (allocation.held || !state_.inventory || allocation.shape->Request(kGpuId) == 0 ||
        claimants_.contains(&allocation))
      return 0;
    int64_t seen = 0;
    for (const Gpu& gpu : state_.inventory->gpus) {
      if (!gpu.users || std::ranges::count(*gpu.users, allocation.pod->ref.Path()) == 0) continue;
      Find(gpu.uuid)->holders.push_back(HolderOf(allocation));
      ++seen;
    }
    return seen;
  }

  // On the least used GPUs, the sound ones first.
  void AddAssumedHolder(const Allocation& allocation, int64_t count) {
    const auto load = [](const GpuView& gpu) {
      const auto holds = std::ranges::count_if(gpu.holders, [](const HolderView& h) { return h.pod.empty(); });
      return std::tuple(holds, gpu.holders.size(), gpu.cordoned || gpu.health == GpuHealth::kQuarantined);
    };
    for (int64_t i = 0; i < std::min(count, std::ssize(view_.gpus)); ++i)
      std::ranges::min_element(view_.gpus, {}, load)->holders.emplace_back(HolderOf(allocation)).assumed = true;
  }

  HolderView HolderOf(const Allocation& allocation) const {
    const ObjectRef& pod = allocation.pod->ref;
    if (allocation.hold)
      return {.ns = pod.ns, .job = allocation.hold->owner->Title(), .hold = LabelOf(*allocation.hold)};
    return {.ns = pod.ns, .pod = pod.name, .job = TitleOf(*MemberOf(allocation))};
  }

  GpuView* Find(const std::string& uuid) {
    const auto found = std::ranges::find(view_.gpus, uuid, &GpuView::uuid);
    return found == view_.gpus.end() ? nullptr : &*found;
  }

  const Cluster& cluster_;
  NodeId id_;
  const Node& node_;
  const NodeState& state_;
  std::vector<const Allocation*> allocations_;
  std::set<const Allocation*> claimants_;
  NodeView view_;
};

// A fault that the agent had found stays in force, and so stays on show.
void DoubtHealth(NodeView& node) {
  for (GpuView& gpu : node.gpus) {
    if (gpu.health != GpuHealth::kHealthy) continue;
    gpu.health.reset();
    gpu.reason = "the node's agent is silent or cannot read its GPUs";
  }
}

}  // namespace

std::vector<NodeView> Inspector::Nodes() const {
  std::vector<NodeView> views;
  ForEachNode(nullptr, cluster_.ledger.nodes().size(), [&](NodeId id) {
    const Node* node = cluster_.ledger.nodes().Get(id);
    if (!node || !cluster_.settings.node_pool.Matches(node->labels)) return;
    if (NodeView view = NodeViewer(cluster_, id).View(); !view.gpus.empty()) views.push_back(std::move(view));
  });
  for (NodeView& view : views) {
    if (!gpu_reports_.Fresh(view.name)) DoubtHealth(view);
  }
  std::ranges::sort(views, {}, &NodeView::name);
  return views;
}

}  // namespace muster
