#include "engine/policies/reservations/layout.h"

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace muster {

namespace {

Booking::Place PlaceFor(Cluster& cluster, const Demands& demands, std::optional<GpuRoute> route) {
  Booking::Place place{.route = route};
  for (const GpuRoute each : {GpuRoute::kDevicePlugin, GpuRoute::kDra, GpuRoute::kDirect})
    place.shapes[Index(each)] = BookedShape(cluster.ledger, demands, each);
  return place;
}

Booking::Place PlaceFor(Cluster& cluster, const std::shared_ptr<const Demands>& asked) {
  Demands demands = *cluster.definitions.gpu_classes.Foresee(asked);
  const ResourceClass* named = cluster.definitions.gpu_classes.NamedIn(*asked);
  if (!named) return PlaceFor(cluster, demands, std::nullopt);
  std::optional<GpuRoute> route;
  for (const GpuRoute each : {GpuRoute::kDevicePlugin, GpuRoute::kDra, GpuRoute::kDirect}) {
    if (named->routes.Is(each)) route = each;
  }
  demands.requests.Set(named->accelerator, asked->requests.Get(named->resource_name));
  demands.direct_gpus = {};
  demands.gpu_variable = GpuVariable::kUnused;
  return PlaceFor(cluster, demands, route);
}

// The status remembers the nodes across a restart. It leaves out the places that had none.
void RecallNodes(const Cluster& cluster, Booking& booking) {
  const std::vector<std::string>& names = booking.spec.status.nodes;
  const bool complete = names.size() == booking.places.size();
  auto next = booking.places.begin();
  for (const std::string& name : names) {
    const std::optional<NodeId> node = cluster.ledger.nodes().Find(name);
    const auto place = std::find_if(next, booking.places.end(), [&](const Booking::Place& candidate) {
      const NodeState* state = node ? &cluster.ledger.state(*node) : nullptr;
      return complete || (state && Room(*state, state->empty, *candidate.ShapeOn(*state)) > 0);
    });
    if (place == booking.places.end()) continue;
    place->node = node;
    next = place + 1;
  }
}

void TakeWholeNodes(Cluster& cluster, Booking& booking) {
  const NodeTable& nodes = cluster.ledger.nodes();
  std::map<std::string_view, NodeId> by_name;
  ForEachNode(nullptr, nodes.size(), [&](NodeId id) {
    const Node* node = nodes.Get(id);
    if (node && booking.spec.nodes->Matches(node->labels) && cluster.settings.node_pool.Matches(node->labels))
      by_name.emplace(node->ref.name, id);
  });
  for (const auto& [name, id] : by_name) {
    const NodeState& state = cluster.ledger.state(id);
    Demands demands{.requests = nodes.Get(id)->allocatable};
    if (const int64_t gpus = state.GpuMilli(state.empty, kGpuId) / kWholeGpu; gpus > 0)
      demands.requests.Set(kGpu, gpus);
    for (const auto& [resource, amount] : nodes.Get(id)->allocatable) {
      if (demands.requests.Get(resource) <= 0) demands.requests.Erase(resource);
    }
    booking.places.push_back(PlaceFor(cluster, demands, std::nullopt));
    booking.places.back().node = id;
  }
}

// They are kept from claims by their number alone, so every one of them must do.
bool AllDevicesMatch(const Cluster& cluster, const GpuSelector& selector, NodeId node) {
  return std::ranges::all_of(cluster.ledger.devices().On(node), [&](const DeviceState* device) {
    const auto* model = std::get_if<std::string>(device->spec->Attribute(device->slice->driver + "/productName"));
    return device->spec->kind == Device::Kind::kOther ||
           selector.Matches(GpuModelWords(model ? *model : ""), static_cast<int64_t>(device->memory / kNanosPerUnit));
  });
}

}  // namespace

void LayOutPlaces(Cluster& cluster, Booking& booking) {
  std::multimap<ShapeRef, NodeId> had;
  for (const Booking::Place& place : std::exchange(booking.places, {})) {
    if (place.node) had.emplace(place.shapes[0], *place.node);
  }
  if (booking.spec.nodes) return TakeWholeNodes(cluster, booking);
  for (const Reservation::Places& places : booking.spec.shapes) {
    const Booking::Place like = PlaceFor(cluster, places.demands);
    for (int i = 0; i < places.count; ++i) {
      Booking::Place& place = booking.places.emplace_back(like);
      if (had.contains(like.shapes[0])) place.node = had.extract(had.lower_bound(like.shapes[0])).mapped();
    }
  }
  if (!booking.known) RecallNodes(cluster, booking);
}

bool SuitsPlace(const Cluster& cluster, const Booking::Place& place, NodeId node) {
  const GpuSelector& selector = place.demands().gpu_selector;
  return cluster.ledger.Filter(node, *place.ShapeOn(cluster.ledger.state(node))).suited() &&
         (place.route != GpuRoute::kDra || selector.empty() || AllDevicesMatch(cluster, selector, node));
}

}  // namespace muster
