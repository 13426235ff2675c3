#include "engine/policies/scale_up/needs.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "engine/constraints/volumes/reach.h"
#include "engine/gangs/claim_users.h"
#include "engine/ledger/capacity.h"
#include "engine/nodes/domains.h"
#include "engine/policies/shared/gang_view.h"

namespace muster {
namespace {

constexpr size_t kMostPodSets = 32;  // Of a ProvisioningRequest.
// Assumed until a node is seen. Too few nodes can be made up for, but too many have been paid for.
constexpr int kUsualGpusPerNode = 8;

int64_t DivideUp(int64_t total, int64_t parts) { return (total + parts - 1) / parts; }

void Narrow(std::optional<NodeSelector>& nodes, const std::optional<NodeSelector>& further) {
  constexpr size_t kMostTerms = 64;
  if (!nodes || !further) {
    if (!nodes) nodes = further;
    return;
  }
  NodeSelector both;
  for (const NodeSelectorTerm& one : nodes->terms) {
    for (const NodeSelectorTerm& other : further->terms) {
      if (both.terms.size() == kMostTerms) break;
      NodeSelectorTerm& term = both.terms.emplace_back(one);
      term.labels.insert(term.labels.end(), other.labels.begin(), other.labels.end());
      term.fields.insert(term.fields.end(), other.fields.begin(), other.fields.end());
    }
  }
  nodes = std::move(both);
}

void Require(PodSet& set, std::vector<Requirement> labels) {
  if (!labels.empty()) Narrow(set.nodes, NodeSelector{{{.labels = std::move(labels)}}});
}

NeededPods OneOf(const Cluster& cluster, const ShapeRef& shape) {
  const Demands& demands = *shape->demands;
  NeededPods needed{{.requests = demands.requests, .nodes = demands.node_affinity, .tolerations = demands.tolerations},
                    shape};
  needed.set.requests.Erase(kPods);
  // A node that has come for it may be tainted because it is held for it.
  needed.set.tolerations.push_back({.key = std::string(kHeldTaint), .any_value = true});
  Require(needed.set, demands.node_selector.requirements);
  Require(needed.set, cluster.settings.node_pool.requirements);
  return needed;
}

// The request is in another namespace than the pod's claims, so it is told where their volumes are.
void FollowVolumes(const Cluster& cluster, const Pod& pod, PodSet& set) {
  const Storage& storage = cluster.constraints.storage();
  for (const ClaimUse& use : pod.relations->volume_claims) {
    const VolumeClaim* claim = storage.claims.Find(PathOf(pod, use));
    if (!claim) continue;
    if (const Volume* volume = storage.volumes.Find(claim->volume_name)) {
      Narrow(set.nodes, volume->node_affinity);
    } else if (const StorageClass* storage_class = storage.classes.Find(claim->storage_class)) {
      Narrow(set.nodes, storage_class->allowed_topologies);
    }
  }
}

// Walks a gang's tree, and gathers the pods that ask for the same within the same domains.
class NeedsBuilder {
 public:
  NeedsBuilder(const Cluster& cluster, bool with_subgroups) : cluster_(cluster), with_subgroups_(with_subgroups) {}

  struct Within {
    std::vector<PodSet::Domain> domains;  // Those that are yet to be chosen.
    std::vector<Requirement> labels;      // Of those that running members have chosen.
  };

  void Add(const GroupRequest& group, Within within, bool is_root) {
    const std::string& level = group.topology.required_level;
    const Node* beside = group.beside.empty() ? nullptr : cluster_.ledger.nodes().Get(group.beside[0]);
    if (beside && beside->labels.Find(level)) {
      within.labels.push_back({level, Requirement::Op::kIn, {std::string(*beside->labels.Find(level))}});
    } else if (!level.empty() && (is_root || with_subgroups_)) {
      within.domains.push_back({level, next_domain_++, group.exclusive});
    }
    for (const PodRequest& pod : group.pods) AddPod(*pod.allocation, within);
    for (const GroupRequest& child : group.children) Add(child, within, /*is_root=*/false);
  }

  NodeNeeds Take() { return std::move(needs_); }

 private:
  void AddPod(const Allocation& allocation, const Within& within) {
    NeededPods needed = OneOf(cluster_, allocation.shape);
    needed.example = &allocation;
    needed.set.domains = within.domains;
    Require(needed.set, within.labels);
    if (allocation.pod->relations) AddRelations(*allocation.pod, needed.set);
    needed.only_new_nodes = !needed.set.domains.empty();
    const auto same = std::find_if(needs_.rbegin(), needs_.rend(), [&](const NeededPods& other) {
      return other.shape == needed.shape && other.set.domains == needed.set.domains &&
             other.set.apart_by == needed.set.apart_by && other.set.nodes == needed.set.nodes;
    });
    if (same != needs_.rend()) {
      ++same->set.count;
    } else if (needs_.size() <= kMostPodSets) {
      needs_.push_back(std::move(needed));
    }
  }

  // Of affinity, only what the pod asks of its own like can be said without its labels and namespace.
  void AddRelations(const Pod& pod, PodSet& set) {
    const auto about_itself = [&](const PodAffinityTerm& term) {
      return term.weight == 0 && term.selector && term.selector->Matches(pod.labels);
    };
    if (!pod.relations->host_ports.empty()) set.apart_by.emplace_back(kHostnameKey);
    for (const PodAffinityTerm& term : pod.relations->anti_affinity) {
      if (about_itself(term) && std::ranges::count(set.apart_by, term.topology_key) == 0)
        set.apart_by.push_back(term.topology_key);
    }
    for (const PodAffinityTerm& term : pod.relations->affinity) {
      if (!about_itself(term)) continue;
      const auto [domain, is_new] = affinity_domains_.try_emplace(term.topology_key, next_domain_);
      next_domain_ += is_new ? 1 : 0;
      set.domains.push_back({term.topology_key, domain->second});
    }
    FollowVolumes(cluster_, pod, set);
  }

  const Cluster& cluster_;
  const bool with_subgroups_;
  NodeNeeds needs_;
  std::map<std::string, int> affinity_domains_;  // By level.
  int next_domain_ = 0;
};

// No resource shows GPUs on the direct route, so their pods are asked for by the node.
void AskForWholeNodes(const Cluster& cluster, NeededPods& needed) {
  const Shape& shape = *needed.shape;
  const GpuRequest& gpus = shape.direct_gpus();
  if (gpus.count == 0) return;
  if (shape.direct_or_named && shape.demands->gpu_routes.Has(GpuRoute::kDevicePlugin))
    return needed.set.requests.Set(kGpu, gpus.count);
  int seen = 0;
  ForEachNode(nullptr, cluster.ledger.nodes().size(), [&](NodeId node) {
    const NodeState& state = cluster.ledger.state(node);
    if (state.routes.direct && cluster.ledger.Filter(node, shape).suited())
      seen = std::max(seen, Room(state, state.empty, shape));
  });
  const int assumed = std::max(kUsualGpusPerNode / gpus.count, 1) * (gpus.milli > 0 ? kWholeGpu / gpus.milli : 1);
  PodSet& set = needed.set;
  const int most = !set.apart_by.empty() ? 1 : seen > 0 ? seen : assumed;
  const int pods = std::exchange(set.count, static_cast<int>(DivideUp(set.count, most)));
  needed.pods_each = static_cast<int>(DivideUp(pods, set.count));
  needed.surplus = set.count * most - pods;
  if (seen > 0) set.requests.Add(Resources(set.requests), needed.pods_each - 1);
  set.whole_node = true;
  Require(set, {{std::string(kGpuRouteLabel), Requirement::Op::kIn, {"direct"}}});
}

// A driver's `minResources` may cover pods that nothing else describes. They are taken to be like its largest.
void CoverMinResources(const Cluster& cluster, const Gang& gang, const GangRequest& request, NodeNeeds& needs) {
  NeededPods& largest = *std::ranges::min_element(
      needs, [](const NeededPods& a, const NeededPods& b) { return HarderToFit(*a.shape, *b.shape); });
  int64_t more = 0;
  for (const auto& [resource, amount] : gang.wait->min_resources) {
    const int64_t each = InQuotaUnits(resource, largest.shape->Request(resource), cluster.ledger.resources());
    if (each > 0) more = std::max(more, DivideUp(amount - request.quota.Find(resource).value_or(0), each));
  }
  largest.set.count += static_cast<int>(std::min<int64_t>(more, INT16_MAX));
}

// The most pods, up to its minimum, that can have equal numbers of devices, unless each would then outgrow a node.
int PodsAssumedOf(const Cluster& cluster, const Group& group, int64_t devices) {
  int64_t pods = std::clamp(group.min_members, 1, int{INT16_MAX});
  if (devices <= 0) return static_cast<int>(pods);
  while (devices % pods != 0) --pods;
  const int64_t largest = std::max<int64_t>(cluster.ledger.largest_node_gpu_milli() / kWholeGpu, kUsualGpusPerNode);
  return static_cast<int>(std::clamp<int64_t>(DivideUp(devices, largest), pods, INT16_MAX));
}

bool Selects(const Demands& demands, const Node& node) {
  return demands.node_selector.Matches(node.labels) &&
         (!demands.node_affinity || demands.node_affinity->Matches(node.ref.name, node.labels));
}

}  // namespace

NodeNeeds NeedsOfGang(Cluster& cluster, const Gang& gang, const GangRequest& request) {
  NodeNeeds needs;
  for (const bool with_subgroups : {true, false}) {
    NeedsBuilder builder(cluster, with_subgroups);
    builder.Add(request.group, {}, /*is_root=*/true);
    needs = builder.Take();
    if (needs.size() <= kMostPodSets) break;
  }
  needs.resize(std::min(needs.size(), kMostPodSets));
  if (!needs.empty()) CoverMinResources(cluster, gang, request, needs);
  for (NeededPods& needed : needs) AskForWholeNodes(cluster, needed);
  return needs;
}

NodeNeeds NeedsOfPodGroup(Cluster& cluster, const Gang& gang) {
  const Group& group = *gang.definition();
  const auto is_device = [](const Resources::Item& item) { return item.first.find('/') != std::string::npos; };
  const auto devices = std::ranges::find_if(group.min_resources, is_device);
  const int pods = PodsAssumedOf(cluster, group, devices == group.min_resources.end() ? 0 : devices->second);
  Demands demands;
  for (const Resources::Item& item : group.min_resources) {
    if (item.second > 0) demands.requests.Set(item.first, DivideUp(item.second, pods));
    // Clouds taint a node with the name of its accelerator, and let the pods that ask for one tolerate that.
    if (is_device(item)) demands.tolerations.push_back({.key = item.first, .any_value = true});
  }
  demands.requests.Set(kPods, 1);
  const ShapeRef shape = cluster.ledger.shapes().Intern(
      cluster.definitions.gpu_classes.Foresee(std::make_shared<const Demands>(std::move(demands))));
  if (!cluster.placer.FindShortage({{shape, pods}})) return {};
  NeededPods needed = OneOf(cluster, shape);
  needed.set.count = pods;
  if (const std::string& level = gang.wishes().topology.required_level; !level.empty()) needed.set.domains = {{level}};
  needed.only_new_nodes = !needed.set.domains.empty();
  AskForWholeNodes(cluster, needed);
  return {std::move(needed)};
}

NodeNeeds NeedsOfBooking(Cluster& cluster, const Booking& booking) {
  NodeNeeds needs;
  for (const Booking::Place& place : booking.places) {
    if (place.sure || place.route == GpuRoute::kDra) continue;
    const ShapeRef& shape = place.shapes[Index(place.route.value_or(GpuRoute::kDevicePlugin))];
    if (const auto same = std::ranges::find(needs, shape, &NeededPods::shape); same != needs.end()) {
      ++same->set.count;
    } else if (needs.size() < kMostPodSets) {
      needs.push_back(OneOf(cluster, shape));
    }
  }
  for (NeededPods& needed : needs) AskForWholeNodes(cluster, needed);
  return needs;
}

bool LacksOnlyCompany(Cluster& cluster, const GangRequest& request) {
  const std::vector<PodRequest> pods = request.group.AllPods();
  const auto needs_a_stranger = [&](const PodRequest& one) {
    const Relations* relations = one.allocation->pod->relations.get();
    return relations && std::ranges::any_of(relations->affinity, [&](const PodAffinityTerm& term) {
             return term.weight == 0 && std::ranges::none_of(pods, [&](const PodRequest& other) {
                      return term.selector && term.selector->Matches(other.allocation->pod->labels);
                    });
           });
  };
  return std::ranges::any_of(pods, needs_a_stranger) && !cluster.placer.FindShortage(CountShapes(pods));
}

bool AsksAsOne(const Gang& gang) {
  const Wait& wait = *gang.wait;
  // A pod template can carry no claim from another namespace, so such pods speak for themselves.
  const auto has_claims = [](const Member* member) {
    return member->shape().claims.any || HasClaims(*member->allocation.pod);
  };
  if (wait.has_minimum || std::ranges::any_of(wait.required, has_claims) ||
      std::ranges::any_of(wait.late, [](const LateMembers& late) { return HasClaims(late.pod); }))
    return false;
  return wait.required.size() != 1 || !wait.late.empty() || !wait.min_resources.empty() ||
         wait.required[0]->shape().direct_gpus().count > 0 || !gang.spec.flat() ||
         !gang.wishes().topology.required_level.empty();
}

bool LooksRoomier(const Cluster& cluster, NodeId node, const Shape& shape) {
  const Node* object = cluster.ledger.nodes().Get(node);
  if (!object) return false;
  const NodeState& state = cluster.ledger.state(node);
  const int apparent = state.held_allocations > 0 ? RoomWithin(INT32_MAX, state.Unheld(), shape)
                                                  : RoomWithin(INT32_MAX, state.free, shape);
  if (apparent == 0 || !Selects(*shape.demands, *object)) return false;
  const Obstacle obstacle = cluster.ledger.Filter(node, shape).obstacle;
  if (obstacle == Obstacle::kCordoned || obstacle == Obstacle::kTainted) return false;
  return obstacle != Obstacle::kNone || Room(state, state.free, shape) < apparent;
}

std::vector<NodeId> NodesToAvoid(const Cluster& cluster, const NeededPods& needed, const NodeRequests::Open& request) {
  const Shape& shape = *needed.shape;
  const Checks checks = needed.example ? cluster.constraints.For(*needed.example) : Checks{};
  const auto has_other_work = [](const Allocation* allocation) {
    return allocation->held || allocation->shape->gpu_milli > 0;
  };
  std::vector<NodeId> avoided;
  ForEachNode(nullptr, cluster.ledger.nodes().size(), [&](NodeId node) {
    const Node* object = cluster.ledger.nodes().Get(node);
    if (!object || !Selects(*shape.demands, *object)) return;
    const NodeState& state = cluster.ledger.state(node);
    // Its GPUs take a while to show, and it must not be bought again meanwhile.
    if (request.CameLater(object->ref.name) && std::ranges::none_of(state.allocations, has_other_work)) return;
    const bool unwanted = needed.only_new_nodes || !checks.Allow(node) || !cluster.calendar.On(node).empty();
    const bool misleads = needed.set.whole_node ? object->labels.Find(kGpuRouteLabel) == "direct" &&
                                                      (unwanted || !cluster.ledger.Filter(node, shape).suited() ||
                                                       Room(state, state.free, shape) < needed.pods_each)
                                                : LooksRoomier(cluster, node, shape) ||
                                                      (unwanted && RoomWithin(INT32_MAX, state.free, shape) > 0);
    if (misleads) avoided.push_back(node);
  });
  return avoided;
}

}  // namespace muster
