// Turns the devices that nodes offer into the physical GPUs behind them, and says which could take work.

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "engine/base/mig.h"
#include "engine/explain/dashboard_views.h"
#include "engine/explain/inspector.h"
#include "engine/explain/node_status.h"
#include "engine/explain/wording.h"
#include "engine/gangs/cluster.h"
#include "engine/nodes/domains.h"

namespace muster {
namespace {

// A node may advertise any number, and each would take memory here.
constexpr int64_t kMostSlicesMapped = 4096;

// A part of a GPU that the device plugin offers as one unit of a resource.
struct PluginSlice {
  ResourceId resource{};
  int64_t milli = 0;
  size_t gpu = 0;  // Among those that are divided.
  bool used = false;
  bool held = false;
};

class NodeMapper {
 public:
  NodeMapper(const Cluster& cluster, NodeId id, NodeView view)
      : cluster_(cluster), id_(id), node_(*cluster.ledger.nodes().Get(id)), state_(cluster.ledger.state(id)) {
    gpus_.reserve(view.gpus.size());
    for (GpuView& gpu : view.gpus) gpus_.push_back({.view = std::move(gpu)});
  }

  MapNode Map() && {
    state_.any_claimed_gpus ? FoldPublishedSlices() : AddPluginSlices();
    MapNode node{node_.ref.name, RackOf(node_, cluster_.settings), WhyOutOfService(node_)};
    for (MapGpu& gpu : gpus_) Judge(gpu, node.out_of_service);
    node.gpus = std::move(gpus_);
    return node;
  }

 private:
  // A DRA driver publishes each slice as a device, named as in `gpu-0-mig-1g10gb-19-0`.
  void FoldPublishedSlices() {
    for (const DeviceState* device : cluster_.ledger.devices().On(id_)) {
      const std::string& name = device->spec->name;
      const int64_t milli = MigSliceMilli(name);
      if (milli == 0) continue;
      const auto at = std::ranges::find(gpus_, name, [](const MapGpu& gpu) { return gpu.view.device; });
      if (at == gpus_.end()) continue;
      GpuView slice = std::move(at->view);
      gpus_.erase(at);
      const auto* uuid = std::get_if<std::string>(device->spec->Attribute(device->slice->driver + "/parentUUID"));
      MapGpu& whole = ParentOf(uuid ? *uuid : "", name.substr(0, name.find("-mig-")), slice.model);
      ++whole.parts;
      for (HolderView& holder : slice.holders)
        whole.view.holders.emplace_back(std::move(holder)).milli = static_cast<int>(milli);
    }
  }

  MapGpu& ParentOf(const std::string& uuid, const std::string& device, const std::string& model) {
    for (MapGpu& gpu : gpus_) {
      if (gpu.view.device == device || (!uuid.empty() && gpu.view.uuid == uuid)) return gpu;
    }
    return gpus_.emplace_back(MapGpu{.view = {.uuid = uuid, .device = device, .model = model}});
  }

  // The thousandths of a GPU that one unit of the resource is; 0 unless that is a part of one.
  int64_t MilliOfPart(ResourceId resource, int64_t advertised) const {
    if (const int64_t slice = MigSliceMilli(names_.name(resource)); slice > 0) return slice;
    if (resource == kGpuId ? !in_parts_ : names_.AcceleratorOf(resource) != names_.AcceleratorOf(kGpuId)) return 0;
    std::string model = node_.gpus.model;
    std::ranges::transform(model, model.begin(), [](unsigned char c) { return std::tolower(c); });
    if (const int64_t slice = MigSliceMilli(model); slice > 0 && !state_.inventory) return slice;
    const int64_t physical = state_.inventory ? std::ssize(state_.inventory->gpus) : node_.gpus.count;
    return physical == 0 ? kWholeGpu : std::clamp<int64_t>(physical * kWholeGpu / advertised, 1, kWholeGpu);
  }

  // The largest first.
  std::vector<PluginSlice> AdvertisedSlices() const {
    std::vector<PluginSlice> slices;
    for (size_t i = Index(kGpuId); i < state_.empty.amounts.size(); ++i) {
      const auto resource = static_cast<ResourceId>(i);
      const int64_t count = state_.empty.amounts[resource];
      if (const int64_t milli = count > 0 ? MilliOfPart(resource, count) : 0; milli > 0)
        slices.insert(slices.end(), std::min(count, kMostSlicesMapped), {resource, milli});
    }
    std::ranges::stable_sort(slices, std::greater(), &PluginSlice::milli);
    return slices;
  }

  // Nothing says which GPU a slice is on, so they are put on as few as will hold them. A pod goes on the first free
  // ones, unless the agent has seen where it is.
  void AddPluginSlices() {
    std::vector<PluginSlice> slices = AdvertisedSlices();
    if (slices.empty()) return;
    std::vector<int64_t> offered;
    for (PluginSlice& slice : slices) {
      const auto fits = [&](int64_t milli) { return milli + slice.milli <= kWholeGpu; };
      slice.gpu = std::ranges::find_if(offered, fits) - offered.begin();
      if (slice.gpu == offered.size()) offered.push_back(0);
      offered[slice.gpu] += slice.milli;
    }
    const std::vector<MapGpu*> divided = DividedGpus(offered.size());
    for (const PluginSlice& slice : slices) ++divided[slice.gpu]->parts;
    for (const Allocation* allocation : ShownAllocations(state_)) {
      if (!allocation->held && IsShown(allocation->pod->ref, divided)) continue;
      std::map<ResourceId, int64_t> taken;
      for (PluginSlice& slice : slices) {
        bool& gone = allocation->held ? slice.held : slice.used;
        if (gone || taken[slice.resource] >= allocation->shape->Request(slice.resource)) continue;
        gone = true;
        ++taken[slice.resource];
        HolderView& holder = divided[slice.gpu]->view.holders.emplace_back(HolderViewOf(*allocation));
        holder.milli = static_cast<int>(slice.milli * kWholeGpu / offered[slice.gpu]);
        holder.assumed = true;
      }
    }
  }

  static bool IsShown(const ObjectRef& pod, const std::vector<MapGpu*>& gpus) {
    return std::ranges::any_of(gpus, [&](const MapGpu* gpu) {
      return std::ranges::any_of(gpu->view.holders,
                                 [&](const HolderView& h) { return h.pod == pod.name && h.ns == pod.ns; });
    });
  }

  // So many GPUs for the slices to be on, of those that the agent lists if there is one.
  std::vector<MapGpu*> DividedGpus(size_t count) {
    const auto is_divisible = [&](const MapGpu& gpu) { return gpu.view.resource == names_.name(kGpuId); };
    if (in_parts_ && !state_.inventory) std::erase_if(gpus_, is_divisible);
    if (!state_.inventory || gpus_.empty()) gpus_.resize(gpus_.size() + count, {.view = {.model = node_.gpus.model}});
    std::vector<MapGpu*> likely;
    for (MapGpu& gpu : gpus_) {
      if (!is_divisible(gpu)) continue;
      if (in_parts_) gpu.view.holders.clear();
      if (knows_mig_ ? gpu.view.mig : std::ranges::count(gpu.view.holders, kWholeGpu, &HolderView::milli) == 0)
        likely.push_back(&gpu);
    }
    if (likely.empty()) likely.push_back(&gpus_.back());
    const size_t first = likely.size() - std::min(count, likely.size());
    std::vector<MapGpu*> divided(count);
    for (size_t i = 0; i < count; ++i) divided[i] = likely[(first + i) % likely.size()];
    return divided;
  }

  // Whether the node is avoided for the names that this GPU goes by.
  bool IsAvoided(const MapGpu& gpu) const {
    return std::ranges::any_of(state_.routes.exposed, [&](ResourceId name) {
      return names_.AcceleratorOf(name)->resource == gpu.view.resource &&
             names_.IsGpu(name) == (gpu.parts == 0 || in_parts_);
    });
  }

  const Gpu* Reported(const std::string& uuid) const {
    if (!state_.inventory) return nullptr;
    const auto found = std::ranges::find(state_.inventory->gpus, uuid, &Gpu::uuid);
    return found == state_.inventory->gpus.end() ? nullptr : &*found;
  }

  void Judge(MapGpu& gpu, const std::string& out_of_service) const {
    using enum MapGpu::Service;
    const Gpu* reported = Reported(gpu.view.uuid);
    if (gpu.view.health == GpuHealth::kQuarantined || gpu.view.cordoned) {
      gpu.service = gpu.view.health == GpuHealth::kQuarantined ? kQuarantined : kCordoned;
      gpu.user_unknown = reported && !reported->users && std::ranges::any_of(gpus_, [](const MapGpu& any) {
                           return std::ranges::any_of(any.view.holders,
                                                      [](const HolderView& h) { return h.assumed && !h.pod.empty(); });
                         });
      return;
    }
    if (!out_of_service.empty()) {
      gpu.why_unavailable = "its node is " + out_of_service;
    } else if (reported && reported->awaits_burn_in()) {
      gpu.why_unavailable = "it has yet to pass its burn-in";
    } else if (gpu.view.mig && gpu.parts == 0) {
      gpu.why_unavailable = "it is in MIG mode, and no slice of it is offered";
    } else if (IsAvoided(gpu)) {
      gpu.why_unavailable = "its node takes no new GPU work, as the kubelet could hand out a GPU that is out of use";
    }
    if (!gpu.why_unavailable.empty()) gpu.service = kUnavailable;
  }

  const Cluster& cluster_;
  NodeId id_;
  const Node& node_;
  const NodeState& state_;
  const ResourceNames& names_ = cluster_.ledger.resources();
  const bool knows_mig_ = state_.inventory && std::ranges::any_of(state_.inventory->gpus, &Gpu::mig);
  // What it advertises as whole GPUs are not.
  const bool in_parts_ = state_.routes.plugin && (node_.gpus.in_parts || (knows_mig_ && !node_.gpus.some_partitioned));
  std::vector<MapGpu> gpus_;
};

}  // namespace

std::vector<MapNode> Inspector::Map() const {
  std::vector<NodeView> views = Nodes();
  std::vector<MapNode> nodes;
  ForEachNode(nullptr, cluster_.ledger.nodes().size(), [&](NodeId id) {
    const Node* node = cluster_.ledger.nodes().Get(id);
    if (!node || !cluster_.settings.node_pool.Matches(node->labels)) return;
    const auto found = std::ranges::lower_bound(views, node->ref.name, {}, &NodeView::name);
    NodeView view;
    if (found != views.end() && found->name == node->ref.name) view.gpus = std::move(found->gpus);
    if (MapNode mapped = NodeMapper(cluster_, id, std::move(view)).Map(); !mapped.gpus.empty())
      nodes.push_back(std::move(mapped));
  });
  return nodes;
}

}  // namespace muster
