#include "tests/engine/properties/reference/placement_rules.h"

#include <algorithm>
#include <set>

#include "tests/engine/properties/reference/pods.h"

namespace muster::properties {
namespace {

// Generated terms are all by host name, so they concern only pods of one node.
bool Shuns(const Pod& pod, const Pod& other) {
  return std::ranges::any_of(RelationsOf(pod).anti_affinity,
                             [&](const PodAffinityTerm& term) { return term.selector->Matches(other.labels); });
}

bool SharePort(const Pod& a, const Pod& b) {
  return std::ranges::any_of(RelationsOf(a).host_ports, [&](const HostPort& port) {
    return std::ranges::count(RelationsOf(b).host_ports, port) > 0;
  });
}

bool ShareExclusiveVolume(const ClusterState& state, const Pod& a, const Pod& b) {
  return std::ranges::any_of(RelationsOf(a).volume_claims, [&](const ClaimUse& use) {
    const auto* claim = state.Find<VolumeClaim>(use.name);
    return claim && claim->access.read_write_once_pod && std::ranges::count(RelationsOf(b).volume_claims, use) > 0;
  });
}

std::string WhyVolumesRefuse(const ClusterState& state, const Pod& pod, const Node& node) {
  for (const ClaimUse& use : RelationsOf(pod).volume_claims) {
    const auto* claim = state.Find<VolumeClaim>(use.name);
    if (!claim) return "volume claim " + use.name + " does not exist";
    const auto* volume = state.Find<Volume>(claim->volume_name);
    if (volume && volume->node_affinity && !volume->node_affinity->Matches(node.ref.name, node.labels))
      return "it cannot reach volume " + volume->ref.name;
  }
  return {};
}

}  // namespace

std::vector<Place> PlacesIn(const ClusterState& state) {
  std::vector<Place> places;
  for (const Pod* pod : state.All<Pod>()) {
    if (!pod->node_name.empty() && !pod->finished()) places.push_back({pod, pod->node_name, GpusOf(state, *pod)});
  }
  return places;
}

std::vector<NamedGpu> NamedGpusOn(const ClusterState& state, const std::string& node, GpuRoute route) {
  std::vector<NamedGpu> gpus;
  const auto* slice = state.Find<ResourceSlice>(node);
  if (route == GpuRoute::kDra && slice) {
    for (const Device& device : slice->devices)
      gpus.push_back({device.name, std::get<bool>(*device.Attribute(kLargeAttribute))});
  }
  const auto* machine = state.Find<Node>(node);
  const auto* inventory = state.Find<GpuNode>(node);
  if (route == GpuRoute::kDirect && machine && inventory && machine->labels.Find(kGpuRouteLabel) == "direct") {
    for (const Gpu& gpu : inventory->gpus) gpus.push_back({gpu.uuid});
  }
  return gpus;
}

int CountGpusOn(const ClusterState& state, const std::string& node) {
  const auto* machine = state.Find<Node>(node);
  return static_cast<int>((machine ? machine->allocatable.Get(kGpu) + machine->allocatable.Get(kAmdGpu) : 0) +
                          std::ssize(NamedGpusOn(state, node, GpuRoute::kDra)) +
                          std::ssize(NamedGpusOn(state, node, GpuRoute::kDirect)));
}

GpuAsk GpuAskOn(const ClusterState& state, const Pod& pod, const std::string& node) {
  GpuAsk ask = GpuAskOf(state, pod);
  const auto* machine = ask.or_plugin ? state.Find<Node>(node) : nullptr;
  if (machine && machine->labels.Find(kGpuRouteLabel) != "direct") ask.route = GpuRoute::kDevicePlugin;
  return ask;
}

Resources RequestsAt(const ClusterState& state, const Place& place) {
  Resources requests = place.pod->demands->requests;
  const GpuAsk ask = GpuAskOn(state, *place.pod, place.node);
  if (ask.or_plugin && ask.route == GpuRoute::kDevicePlugin) requests.Set(kGpu, ask.count);
  return requests;
}

std::vector<std::string> BadGpusOn(const ClusterState& state, const std::string& node) {
  const auto* inventory = state.Find<GpuNode>(node);
  if (!inventory) return {};
  std::vector<std::string> bad = inventory->cordoned;
  for (const Gpu& gpu : inventory->gpus) {
    if (gpu.health == GpuHealth::kQuarantined) bad.push_back(gpu.uuid);
  }
  return bad;
}

int MilliTaken(std::span<const Place> places, const std::string& uuid) {
  int milli = 0;
  for (const Place& place : places) {
    // A claim leaves `direct_gpus` at its default, which is a whole GPU.
    for (const std::string& own : place.gpus) milli += own == uuid ? place.pod->demands->direct_gpus.milli : 0;
  }
  return milli;
}

std::string WhyNodeRefuses(const ClusterState& state, const Pod& pod, const std::string& node) {
  const auto* machine = state.Find<Node>(node);
  if (!machine) return "the node does not exist";
  if (machine->cordoned) return "the node is cordoned";
  for (const Taint& taint : machine->taints) {
    if (std::ranges::none_of(pod.demands->tolerations, [&](const Toleration& t) { return t.Tolerates(taint); }))
      return "it does not tolerate " + taint.key;
  }
  if (!pod.demands->node_selector.Matches(machine->labels)) return "its selector does not match";
  // No generated agent says who uses a GPU, so the kubelet could always hand out the bad one.
  const GpuAsk ask = GpuAskOn(state, pod, node);
  if (ask.route == GpuRoute::kDevicePlugin && ask.count > 0 && !BadGpusOn(state, node).empty())
    return "the node has a bad GPU";
  return WhyVolumesRefuse(state, pod, *machine);
}

std::string WhyWrongGpus(const ClusterState& state, const Place& place) {
  const GpuAsk ask = GpuAskOn(state, *place.pod, place.node);
  if (!ask.known) return "its resource claim does not exist";
  const int named = ask.route == GpuRoute::kDevicePlugin ? 0 : ask.count;
  if (std::ssize(place.gpus) != named || std::ssize(std::set(place.gpus.begin(), place.gpus.end())) != named)
    return "it did not get as many GPUs as it asked for";
  const std::vector<NamedGpu> offered = NamedGpusOn(state, place.node, ask.route);
  const std::vector<std::string> bad = BadGpusOn(state, place.node);
  for (const std::string& uuid : place.gpus) {
    const auto gpu = std::ranges::find(offered, uuid, &NamedGpu::uuid);
    if (gpu == offered.end()) return "the node does not offer " + uuid;
    if (ask.large && !gpu->large) return "its claim does not select " + uuid;
    if (std::ranges::count(bad, uuid) > 0) return uuid + " is out of use";
  }
  return {};
}

std::string WhyNoRoom(const ClusterState& state, const Place& place, std::span<const Place> others) {
  const Pod& pod = *place.pod;
  Resources taken;
  for (const Place& other : others) {
    if (pod.relations && ShareExclusiveVolume(state, pod, *other.pod))
      return "its volume is for one pod, and " + other.pod->ref.name + " has it";
    if (other.node != place.node) continue;
    taken.Add(RequestsAt(state, other));
    if (!other.pod->relations && !pod.relations) continue;
    if (SharePort(pod, *other.pod)) return "its host port is taken by " + other.pod->ref.name;
    if (Shuns(pod, *other.pod) || Shuns(*other.pod, pod)) return "it must not be beside " + other.pod->ref.name;
  }
  for (const std::string& uuid : place.gpus) {
    if (MilliTaken(others, uuid) + pod.demands->direct_gpus.milli > kWholeGpu) return uuid + " is taken";
  }
  const auto* node = state.Find<Node>(place.node);
  if (!node) return {};
  for (const auto& [resource, amount] : RequestsAt(state, place)) {
    if (amount + taken.Get(resource) > node->allocatable.Get(resource)) return "the node has too little " + resource;
  }
  return {};
}

}  // namespace muster::properties
