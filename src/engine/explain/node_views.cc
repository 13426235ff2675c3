#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include "engine/base/amounts.h"
#include "engine/base/ids.h"
#include "engine/base/mig.h"
#include "engine/devices/devices.h"
#include "engine/devices/inventory.h"
#include "engine/explain/inspector.h"
#include "engine/explain/node_status.h"
#include "engine/explain/views.h"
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
    AddInventory();
    AddPublishedDevices();
    AddAdvertised();
    if (view_.gpus.empty()) return {};
    for (const Allocation* allocation : allocations_) AddKnownHolder(*allocation);
    for (const Allocation* allocation : allocations_) {
      if (!claimants_.contains(allocation)) AddAssumedHolder(*allocation);
    }
    view_.name = node_.ref.name;
    view_.domain = RackOf(node_, cluster_.settings);
    view_.out_of_service = WhyOutOfService(node_);
    view_.cordoned = node_.cordoned;
    return std::move(view_);
  }

 private:
  void AddInventory() {
    if (!state_.inventory) return;
    if (!state_.devices.empty()) view_.route = GpuRoute::kDirect;
    for (const Gpu& gpu : state_.inventory->gpus) {
      view_.gpus.push_back({.uuid = gpu.uuid,
                            .model = gpu.model,
                            .memory = gpu.memory,
                            .health = gpu.health,
                            .reason = gpu.reason,
                            .cordoned = std::ranges::count(state_.inventory->cordoned, gpu.uuid) > 0,
                            .resource = names_.accelerators().Of(gpu, node_).resource,
                            .mig = gpu.mig});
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
      if (const Accelerator* vendor = names_.accelerators().NamedIn(device->slice->driver))
        gpu->resource = vendor->resource;
      for (const Allocation* user : allocations_) {
        if (!device->in_use() || !devices.Uses(*user->pod, user->grants, device->Id())) continue;
        gpu->holders.push_back(HolderViewOf(*user));
        claimants_.insert(user);
      }
    }
  }

  void AddAdvertised() {
    for (const GpuOffer& offer : state_.routes.offers) {
      const std::string& resource = names_.name(offer.resource);
      if (std::ranges::count(view_.gpus, resource, &GpuView::resource) > 0) continue;
      view_.gpus.insert(view_.gpus.end(), std::min(node_.allocatable.Get(resource), kMostGpusShown),
                        GpuView{.model = offer.model, .resource = resource});
    }
  }

  void AddKnownHolder(const Allocation& allocation) {
    for (const GpuGrant& grant : allocation.grants.gpus) {
      if (GpuView* gpu = Find(grant.uuid)) gpu->holders.emplace_back(HolderViewOf(allocation)).milli = grant.milli;
    }
    if (allocation.held || !state_.inventory || state_.routes.direct || allocation.shape->gpu_names.empty() ||
        claimants_.contains(&allocation))
      return;
    std::vector<GpuView*> used;
    for (const Gpu& gpu : state_.inventory->gpus) {
      if (gpu.users && std::ranges::count(*gpu.users, allocation.pod->ref.Path()) > 0) used.push_back(Find(gpu.uuid));
    }
    int64_t in_slices = 0;
    for (const auto& [resource, amount] : allocation.shape->requests)
      in_slices += std::min(amount, kMostGpusShown) * MigSliceMilli(names_.name(resource));
    for (GpuView* gpu : used) {
      HolderView& holder = gpu->holders.emplace_back(HolderViewOf(allocation));
      if (in_slices > 0) holder.milli = static_cast<int>(std::min<int64_t>(in_slices / std::ssize(used), kWholeGpu));
      ++seen_[{&allocation, gpu->resource}];
    }
  }

  void AddAssumedHolder(const Allocation& allocation) {
    const Shape& shape = *allocation.shape;
    AssumeHolder(allocation, names_.name(kGpuId),
                 shape.Request(kGpuId) + state_.empty.NamedInstead(shape) +
                     (allocation.held ? shape.claims.least_milli / kWholeGpu : 0));
    for (const ResourceId name : shape.gpu_names) {
      if (name != kGpuId && names_.IsGpu(name)) AssumeHolder(allocation, names_.name(name), shape.Request(name));
    }
  }

  // On the least used GPUs of the accelerator, the sound ones first.
  void AssumeHolder(const Allocation& allocation, const std::string& resource, int64_t count) {
    if (count == 0) return;
    const auto load = [&](const GpuView& gpu) {
      const auto holds = std::ranges::count_if(gpu.holders, [](const HolderView& h) { return h.pod.empty(); });
      return std::tuple(gpu.resource != resource, gpu.mig, holds, gpu.holders.size(),
                        gpu.cordoned || gpu.health == GpuHealth::kQuarantined);
    };
    const int64_t shown = std::ranges::count(view_.gpus, resource, &GpuView::resource);
    for (int64_t left = std::min(count - seen_[{&allocation, resource}], shown); left > 0; --left)
      std::ranges::min_element(view_.gpus, {}, load)->holders.emplace_back(HolderViewOf(allocation)).assumed = true;
  }

  GpuView* Find(const std::string& uuid) {
    const auto found = std::ranges::find(view_.gpus, uuid, &GpuView::uuid);
    return found == view_.gpus.end() ? nullptr : &*found;
  }

  const Cluster& cluster_;
  NodeId id_;
  const Node& node_;
  const NodeState& state_;
  const ResourceNames& names_ = cluster_.ledger.resources();
  const std::vector<const Allocation*> allocations_ = ShownAllocations(state_);
  std::set<const Allocation*> claimants_;
  // On how many GPUs of each accelerator the node itself has seen a pod.
  std::map<std::pair<const Allocation*, std::string>, int64_t> seen_;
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
