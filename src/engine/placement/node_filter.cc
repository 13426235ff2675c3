#include "engine/placement/node_filter.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "engine/gpus/node_traits.h"

namespace muster {
namespace {

// As in kube-scheduler, one such taint outweighs the heaviest preferred term.
constexpr int kUntoleratedPreference = -150;
constexpr int kTraitPreference = 50;

bool Tolerated(const Taint& taint, const Demands& demands) {
  return std::ranges::any_of(demands.tolerations, [&](const Toleration& t) { return t.Tolerates(taint); });
}

Unsuited FirstObjection(const Node& node, const Settings& settings, const Demands& demands) {
  if (!settings.node_pool.Matches(node.labels)) return Unsuited::kOtherPool;
  if (!node.problem.empty()) return Unsuited::kUnreadable;
  if (node.cordoned && !Tolerated({.key = "node.kubernetes.io/unschedulable"}, demands)) return Unsuited::kCordoned;
  for (const Taint& taint : node.taints) {
    if (taint.effect != Taint::Effect::kPreferNoSchedule && !Tolerated(taint, demands)) return Unsuited::kTainted;
  }
  const bool selected = demands.node_selector.Matches(node.labels) &&
                        (!demands.node_affinity || demands.node_affinity->Matches(node.ref.name, node.labels));
  return selected ? Unsuited::kNo : Unsuited::kUnselected;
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

int CountTraits(const Node& node, const NodeState& state, const Settings& settings,
                const std::vector<std::string>& names) {
  return static_cast<int>(std::ranges::count_if(
      names, [&](const std::string& name) { return HasTrait(node, state.inventory.get(), settings.traits.at(name)); }));
}

Unsuited HardwareObjection(const Node& node, const NodeState& state, const Settings& settings, const Shape& shape) {
  const Demands& demands = *shape.demands;
  if (CountTraits(node, state, settings, demands.needs) < std::ssize(demands.needs)) return Unsuited::kLacksTrait;
  if (demands.direct_gpus.count > 0 && state.has_devices && state.devices.empty()) return Unsuited::kNoDirectRoute;
  const bool kubelet_picks =
      !demands.gpu_selector.empty() && shape.Request(kGpuId) > 0 && state.empty.amounts[kGpuId] > 0;
  return kubelet_picks && !AllGpusMatch(node, state.inventory.get(), demands.gpu_selector) ? Unsuited::kOtherGpus
                                                                                           : Unsuited::kNo;
}

// 1 on a node with a Suspect GPU, and 2 where the next pod would certainly get one.
int Suspicion(const NodeState& node, const Shape& shape) {
  if (!node.has_suspect_gpu || shape.gpu_milli == 0) return 0;
  int sound = 0;
  for (size_t i = 0; i < node.devices.size(); ++i) {
    sound += !node.devices[i].suspect && PodsOn(node, node.free, shape, i) > 0 ? 1 : 0;
  }
  return sound < shape.direct_gpus().count ? 2 : 1;
}

}  // namespace

std::string_view Describe(Unsuited why) {
  switch (why) {
    case Unsuited::kOtherPool:
      return "are outside this scheduler's pool";
    case Unsuited::kUnreadable:
      return "are malformed";
    case Unsuited::kCordoned:
      return "are cordoned";
    case Unsuited::kTainted:
      return "are tainted";
    case Unsuited::kUnselected:
      return "do not match the node selector or affinity";
    case Unsuited::kLacksTrait:
      return "lack a trait that it needs";
    case Unsuited::kOtherGpus:
      return "have GPUs of another or an unknown kind";
    case Unsuited::kNoDirectRoute:
      return "do not serve the direct route";
    case Unsuited::kBadGpu:
      return "have a quarantined or cordoned GPU that the kubelet could hand out";
    default:
      return {};
  }
}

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

Suitability Judge(const Ledger& ledger, const Settings& settings, NodeId id, const Shape& shape) {
  const Node* node = ledger.nodes().Get(id);
  if (!node) return {.unsuited = Unsuited::kGone};
  if (!DemandsProblem(settings, *shape.demands).empty()) return {.unsuited = Unsuited::kImpossible};
  Unsuited unsuited = FirstObjection(*node, settings, *shape.demands);
  if (unsuited == Unsuited::kNo) unsuited = HardwareObjection(*node, ledger.state(id), settings, shape);
  if (unsuited != Unsuited::kNo) return {.unsuited = unsuited};
  const NodeState& state = ledger.state(id);
  if (state.bad_gpu_exposed && shape.Request(kGpuId) > 0) return {.unsuited = Unsuited::kBadGpu};
  const int suspicion = Suspicion(state, shape) * kUntoleratedPreference;
  const int liked_traits = CountTraits(*node, state, settings, shape.demands->prefers);
  return {.preference = PreferenceFor(*node, *shape.demands) + kTraitPreference * liked_traits + suspicion};
}

}  // namespace muster
