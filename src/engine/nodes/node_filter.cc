#include "engine/nodes/node_filter.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <string_view>
#include <tuple>
#include <vector>

#include "engine/base/amounts.h"
#include "engine/nodes/node_traits.h"

namespace muster {
namespace {

constexpr int kTraitPreference = 50;

bool Tolerated(const Taint& taint, const Demands& demands) {
  return std::ranges::any_of(demands.tolerations, [&](const Toleration& t) { return t.Tolerates(taint); });
}

Obstacle FirstObjection(const Node& node, const Settings& settings, const Demands& demands) {
  if (!settings.node_pool.Matches(node.labels)) return Obstacle::kOtherPool;
  if (!node.problem.empty()) return Obstacle::kUnreadable;
  if (node.cordoned && !Tolerated({.key = "node.kubernetes.io/unschedulable"}, demands)) return Obstacle::kCordoned;
  for (const Taint& taint : node.taints) {
    if (taint.effect != Taint::Effect::kPreferNoSchedule && !Tolerated(taint, demands)) return Obstacle::kTainted;
  }
  const bool selected = demands.node_selector.Matches(node.labels) &&
                        (!demands.node_affinity || demands.node_affinity->Matches(node.ref.name, node.labels));
  if (!selected) return Obstacle::kUnselected;
  const auto declared = [&](const std::string& feature) { return std::ranges::count(node.features, feature) > 0; };
  return std::ranges::all_of(demands.node_features, declared) ? Obstacle::kNone : Obstacle::kLacksFeature;
}

int PreferenceFor(const Node& node, const Demands& demands) {
  int preference = 0;
  for (const PreferredNodes& preferred : demands.preferred_nodes) {
    if (preferred.term.Matches(node.ref.name, node.labels)) preference += preferred.weight;
  }
  for (const Taint& taint : node.taints) {
    if (!Tolerated(taint, demands)) preference += kUntoleratedPreference;
  }
  return preference;
}

int CountTraits(const Node& node, const GpuNode* gpus, const Settings& settings,
                const std::vector<std::string>& names) {
  return static_cast<int>(std::ranges::count_if(
      names, [&](const std::string& name) { return HasTrait(node, gpus, settings.traits.at(name)); }));
}

// For a pod whose class has several routes.
Obstacle RouteObjection(const Node& node, const GpuRoutes& routes, const Shape& shape) {
  using enum GpuRoute;
  if (!routes.direct && !routes.plugin) return routes.published ? Obstacle::kOnlyClaimedGpus : Obstacle::kNone;
  const GpuRoute route = routes.direct ? kDirect : node.allocatable.Get(kGpu) > 0 ? kDevicePlugin : kDra;
  // No claim is made on a node that has opted in to the direct route.
  if (!shape.demands->gpu_routes.Has(route) || (route == kDra && node.labels.Find(kGpuRouteLabel) == "direct"))
    return Obstacle::kOtherRoute;
  // A kubelet overlooks a request only for a name that it does not list, even as 0.
  return route == kDirect && node.allocatable.Find(kGpu) ? Obstacle::kListsGpuResource : Obstacle::kNone;
}

Obstacle HardwareObjection(const Node& node, const GpuNode* gpus, const GpuRoutes& routes, const Settings& settings,
                           const Shape& shape) {
  const Demands& demands = *shape.demands;
  if (CountTraits(node, gpus, settings, demands.needs) < std::ssize(demands.needs)) return Obstacle::kLacksTrait;
  if (demands.gpu_routes.several()) {
    if (const Obstacle obstacle = RouteObjection(node, routes, shape); obstacle != Obstacle::kNone) return obstacle;
  } else if (demands.direct_gpus.count > 0 && routes.any && !routes.direct) {
    return Obstacle::kNoDirectRoute;
  }
  for (const ResourceId name : shape.gpu_names) {
    const GpuOffer* offer = demands.gpu_selector.empty() ? nullptr : routes.OfferOf(name);
    if (offer && !offer->AllMatch(demands.gpu_selector)) return Obstacle::kOtherGpus;
    if (std::ranges::count(routes.exposed, name) > 0) return Obstacle::kBadGpu;
  }
  return Obstacle::kNone;
}

}  // namespace

std::string DemandsProblem(const Settings& settings, const Demands& demands) {
  if (demands.gpu_variable == GpuVariable::kMissing)
    return fmt::format("it asks for a share of a GPU {}", kMissedWebhook);
  // Only a bind with GPUs overwrites the annotation, so this pod would get whichever ones its owner wrote there.
  if (demands.gpu_variable == GpuVariable::kPresent && demands.direct_gpus.count == 0) {
    return "it takes NVIDIA_VISIBLE_DEVICES from muster.dev/gpus but asks for no GPU on the direct route";
  }
  for (const std::vector<std::string>* names : {&demands.needs, &demands.prefers}) {
    for (const std::string& name : *names) {
      if (settings.traits.contains(name)) continue;
      std::vector<std::string_view> known;
      known.reserve(settings.traits.size());
      for (const auto& trait : settings.traits) known.push_back(trait.first);
      return fmt::format("it names the unknown node trait \"{}\" (known: {})", name, fmt::join(known, ", "));
    }
  }
  return {};
}

Suitability FilterNode(const NodeTable& nodes, NodeId id, const GpuRoutes& routes, const Settings& settings,
                       const Shape& shape) {
  const Node* node = nodes.Get(id);
  if (!node) return {Obstacle::kGone};
  if (!DemandsProblem(settings, *shape.demands).empty()) return {Obstacle::kImpossible};
  Obstacle obstacle = FirstObjection(*node, settings, *shape.demands);
  if (obstacle == Obstacle::kNone) obstacle = HardwareObjection(*node, nodes.GpusOf(id), routes, settings, shape);
  if (obstacle != Obstacle::kNone) return {obstacle};
  const int liked_traits = CountTraits(*node, nodes.GpusOf(id), settings, shape.demands->prefers);
  return {.preference = PreferenceFor(*node, *shape.demands) + kTraitPreference * liked_traits};
}

bool FilterAlike(const Shape& a, const Shape& b) {
  const auto read = [](const Demands& d) {
    return std::tie(d.gpu_variable, d.gpu_selector, d.gpu_routes, d.node_selector, d.node_affinity, d.preferred_nodes,
                    d.tolerations, d.needs, d.prefers, d.node_features);
  };
  const auto routes = [](const Shape& shape) { return std::tuple(shape.uses_devices, shape.direct_gpus().count > 0); };
  return routes(a) == routes(b) && a.gpu_names == b.gpu_names && read(*a.demands) == read(*b.demands);
}

}  // namespace muster
