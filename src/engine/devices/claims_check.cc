#include "engine/devices/claims_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>
#include <utility>

#include "engine/base/catalog.h"
#include "engine/devices/claim_book.h"
#include "engine/devices/describe.h"
#include "engine/devices/inventory.h"
#include "engine/devices/selections.h"
#include "engine/nodes/node_match.h"

namespace muster {
namespace {

// The same for every attempt, so that a retry finds the claim that an earlier one made.
std::string ExtendedClaimName(const ObjectRef& pod) {
  constexpr size_t kLongestStem = 200;
  std::string_view stem = std::string_view(pod.name).substr(0, kLongestStem);
  stem = stem.substr(0, stem.find_last_not_of(".-") + 1);
  return fmt::format("{}-extended-resources-{}", stem, pod.uid.substr(0, 8));
}

std::string_view WhyUnusable(const ClaimRecord& record, const Pod& pod, bool of_group) {
  if (record.claim() != nullptr && record.claim()->terminating) return "is being deleted";
  if (record.vacated()) return "is being released by its last pod";
  if (!of_group && !record.CanBeReservedFor(pod.ref.uid)) return "is reserved for 256 pods, which is the limit";
  return {};
}

// Whether neither a device plugin nor the direct route serves the extended resource on the node.
bool NeedsClaimFor(const std::string& resource, const Shape& shape, const Node& node) {
  const bool direct = shape.direct_or_named && resource == kGpu && node.labels.Find(kGpuRouteLabel) == "direct";
  return !direct && node.allocatable.Get(resource) == 0;
}

// Leaves aside what other pods have taken of it.
bool CouldRunOn(const Demands& demands, const Node& node) {
  const auto tolerates_cordon = [](const Toleration& t) {
    return t.Tolerates({.key = "node.kubernetes.io/unschedulable"});
  };
  return SelectsNode(demands, node) && ToleratesHardTaints(demands, node) &&
         (!node.cordoned || std::ranges::any_of(demands.tolerations, tolerates_cordon));
}

}  // namespace

std::string ClaimsCheck::AddClaim(const ClaimUse& use) {
  if (use.name.empty()) return AddFromTemplate(use);
  const auto fault = [&](std::string_view what) { return fmt::format("resource claim {} {}", use.name, what); };
  const ClaimRecord* record = world_.claims.Find(PathOf(pod_, use));
  const ResourceClaim* claim = record != nullptr ? record->claim() : nullptr;
  if (claim == nullptr) return fault("does not exist");
  if (use.anew) {
    ResourceClaim& copy = copies_.emplace_back(*claim);
    copy.ref.name += '/' + pod_.ref.uid;
    claims_.push_back({&copy, nullptr, &use});
    return world_.AddWants(copy, /*per_pod=*/true, wants_);
  }
  const bool of_group = IsOfPodsGroup(*claim, use);
  if (const std::string_view why = WhyUnusable(*record, pod_, of_group); !why.empty()) return fault(why);
  const bool own = use.generated && !of_group;
  if (own && claim->controller_uid != pod_.ref.uid) return fault("was not created for this pod");
  if (!claim->problem.empty()) return fault("cannot be allocated: " + claim->problem);
  if (std::ranges::count(claims_, claim, &Wanted::claim) > 0) return {};
  claims_.push_back({claim, record->allocation(), &use});
  const std::string problem = record->allocation() == nullptr ? world_.AddWants(*claim, /*per_pod=*/own, wants_) : "";
  return problem.empty() ? "" : fault("cannot be allocated: " + problem);
}

std::string ClaimsCheck::AddFromTemplate(const ClaimUse& use) {
  const std::string& name = use.claim_template;
  const auto fault = [&](std::string_view what) { return fmt::format("resource claim template {} {}", name, what); };
  const ClaimTemplate* source = world_.templates.Find(PathOf(pod_, {name}));
  if (source == nullptr) return fault("does not exist");
  if (!foreseen()) return fault("has not been made into a claim yet");
  claims_.push_back({&copies_.emplace_back(source->claim), nullptr, &use});
  const std::string problem =
      source->problem.empty() ? world_.AddWants(copies_.back(), /*per_pod=*/true, wants_) : source->problem;
  return problem.empty() ? "" : fault("cannot be allocated: " + problem);
}

std::string ClaimsCheck::AddExtendedResources(std::vector<DeviceRequest> requests) {
  if (!foreseen()) extended_.ref = {std::string(kResourceClaimKind), pod_.ref.ns, ExtendedClaimName(pod_.ref)};
  for (DeviceRequest& request : requests) extended_.requests.push_back({std::move(request)});
  // What an attempt before a restart left behind cannot be told apart from what this one would write.
  const ClaimRecord* record = world_.claims.Find(extended_.ref.Path());
  if (record != nullptr && record->claim() != nullptr) {
    return fmt::format("resource claim {} from an earlier attempt is being removed", extended_.ref.name);
  }
  claims_.push_back({&extended_, nullptr, nullptr});
  return world_.AddWants(extended_, /*per_pod=*/true, wants_);
}

// As in kube-scheduler, an error counts if the search meets it on a node that the pod could otherwise use.
std::string ClaimsCheck::SelectorProblem() const {
  const auto faulty = [](const DeviceWant& want) {
    return std::ranges::any_of(want.options, [](const DeviceOption& option) { return option.selection->faulty(); });
  };
  if (std::ranges::none_of(wants_, faulty)) return {};
  for (size_t i = 0; i < world_.nodes.size(); ++i) {
    const Node* node = world_.nodes.Get(NodeId(i));
    if (node == nullptr || !CouldRunOn(*pod_.demands, *node)) continue;
    const std::optional<DevicePick>& failure = Search(NodeId(i)).failure;
    if (!failure) continue;
    const Selection& selection = *failure->option->selection;
    const DeviceIndex device = failure->use.device;
    const std::string fault = selection.problem.empty()
                                  ? fmt::format("failed on device {}: {}", world_.inventory[device].Id().Key(),
                                                *selection.failures.at(device))
                                  : "cannot be run: " + selection.problem;
    const ClaimUse* use = std::ranges::find(claims_, failure->want->claim, &Wanted::claim)->use;
    const std::string title = !use                ? "its extended resources"
                              : use->name.empty() ? "resource claim template " + use->claim_template
                                                  : "resource claim " + use->name;
    return fmt::format("{} cannot be allocated: a selector for request {} {}", title, failure->option->request->name,
                       fault);
  }
  return {};
}

const DeviceSearch::Result& ClaimsCheck::Search(NodeId node) const {
  if (searched_ == node) return found_;
  wants_on_node_.clear();
  for (const DeviceWant& want : wants_) {
    if (want.claim != &extended_ || NeedsClaimFor(want.options[0].request->name, shape_, *world_.nodes.Get(node))) {
      wants_on_node_.push_back(&want);
    }
  }
  searched_ = node;
  DeviceSearch::Links links = world_.LinksOn(node, *shape_.demands);
  if (links.required && gang_gpus_) links.gang = gang_gpus_(node);
  found_ = world_.search.Run(node, wants_on_node_, links);
  return found_;
}

Obstacle ClaimsCheck::Refusal(NodeId node) const {
  for (const auto& [claim, allocation, use] : claims_) {
    if (allocation == nullptr) continue;
    if (allocation->nodes && !allocation->nodes->Matches(world_.nodes.name(node), world_.nodes.Get(node)->labels)) {
      return Obstacle::kDevicesOutOfReach;
    }
    const auto skips = [](const AllocatedDevice& device) { return !device.skipped_node_operations.empty(); };
    if (std::ranges::any_of(allocation->devices, skips) && !world_.inventory.CanSkipOperations(node)) {
      return Obstacle::kCannotSkipNodeOperations;
    }
  }
  return Search(node).refusal;
}

// The claims in the pod's shape are already part of its ranking.
bool ClaimsCheck::HasPreferences() const {
  return !shape_.claims.unallocated &&
         std::ranges::any_of(wants_, [&](const DeviceWant& want) { return want.claim != &extended_; });
}

// Of nodes that are otherwise equal, the one with the least left over is best.
int ClaimsCheck::Preference(NodeId node) const {
  if (!HasPreferences()) return 0;
  const DeviceSearch::Result& found = Search(node);
  return PreferenceOf(found) - std::min(found.slack / DeviceInventory::kUntouched, 16);
}

void ClaimsCheck::Grant(NodeId node, Grants& grants) const {
  const std::string& node_name = world_.nodes.name(node);
  std::vector<DevicePick> picks = Search(node).picks;
  if (DeviceSearch::Links links = world_.LinksOn(node, *shape_.demands); links.gpus) {
    links.best = true;
    if (gang_gpus_) links.gang = gang_gpus_(node);
    const DeviceSearch::Result& linked = world_.search.Run(node, wants_on_node_, links);
    if (linked.refusal == Obstacle::kNone) picks = linked.picks;
  }
  for (const auto& [claim, allocation, use] : claims_) {
    ClaimGrant grant{claim->ref, allocation != nullptr
                                     ? *allocation
                                     : DescribeAllocation(*claim, picks, world_.inventory, node_name)};
    grant.of_pod_group = use != nullptr && IsOfPodsGroup(*claim, *use);
    if (claim == &extended_) {
      for (const DeviceWant* want : wants_on_node_) {
        const DeviceRequest& request = *want->options[0].request;
        if (want->claim == claim) grant.extended_resources.emplace_back(request.name, request.device_class);
      }
      if (grant.extended_resources.empty()) continue;
    }
    grants.claims.push_back(std::move(grant));
  }
}

}  // namespace muster
