#include "engine/explain/remedies.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>

#include "engine/base/amounts.h"
#include "engine/base/obstacle.h"
#include "engine/base/reason.h"
#include "engine/base/shape.h"
#include "engine/base/work_meter.h"
#include "engine/explain/grounds.h"
#include "engine/explain/wording.h"
#include "engine/gangs/gang_request.h"
#include "engine/gangs/member.h"
#include "engine/gangs/member_picker.h"
#include "engine/ledger/allocation.h"
#include "engine/ledger/capacity.h"
#include "engine/ledger/holds.h"
#include "engine/ledger/transaction.h"
#include "engine/nodes/domains.h"
#include "engine/placement/group_request.h"
#include "engine/policies/shared/forecast.h"
#include "engine/policies/shared/gang_view.h"
#include "engine/policies/starvation.h"

namespace muster {
namespace {

using Sentences = std::vector<std::string>;

std::string QuotaRemedy(const QuotaRefusal& refusal, const ResourceNames& names) {
  const int64_t needed = refusal.taken + refusal.withheld + refusal.wanted;
  const auto amount = [&](int64_t value) {
    return FormatQuota(refusal.resource, value, names) + ' ' + QuotaName(refusal.resource, names);
  };
  const std::string& queue = refusal.queue->name;
  if (refusal.kind == QuotaRefusal::Kind::kPinned) {
    return fmt::format("Make it preemptible, or raise the guarantee of queue {} to {}.", queue, amount(needed));
  }
  if (refusal.kind == QuotaRefusal::Kind::kGuaranteedToOthers)
    return "Make it preemptible, or put it in a queue whose guarantee has room for it.";
  if (refusal.kind == QuotaRefusal::Kind::kUserLimit) {
    return fmt::format("Raise perUser.limit of queue {} to {}{}.", queue, amount(needed),
                       refusal.for_good() ? "" : ", or let this user's work free " + amount(needed - refusal.bound));
  }
  if (!refusal.queue->parent) {
    return fmt::format("Add {} to the cluster, or reserve that much less for other queues.",
                       amount(needed - refusal.bound));
  }
  return fmt::format("Raise the limit of queue {} to {}{}.", queue, amount(needed),
                     refusal.for_good() ? "" : ", or let work in it free " + amount(needed - refusal.bound));
}

// The work that ends soonest need not be the lowest, so this clears the queue's work from the bottom up.
void AddPriorityRemedy(Cluster& cluster, const Gang& gang, const GroupRequest& group, Sentences& remedies) {
  const Settings::Preemption& preemption = cluster.settings.preemption;
  if (!gang.terms.may_preempt || preemption.mode == Settings::Preemption::Mode::kOff) return;
  std::map<int32_t, std::vector<Allocation*>> by_priority;
  for (const Gang& other : cluster.cache.gangs()) {
    if (&other == &gang || other.queue != gang.queue || !other.terms.preemptible || other.terms.exempt) continue;
    for (Member* member : other.members) {
      const bool young = member->since > cluster.now - preemption.min_runtime;
      if (member->ours && member->bound() && !member->draws_on_reservation && !young)
        by_priority[other.rank.priority].push_back(&member->allocation);
    }
  }
  Transaction txn(cluster.ledger);
  for (const auto& [serial, member] : cluster.cache.leaving()) txn.Lift(member->allocation);
  for (const auto& [priority, allocations] : by_priority) {
    for (Allocation* allocation : allocations) txn.Lift(*allocation);
    if (!cluster.placer.Fits(group)) continue;
    if (priority >= gang.rank.priority)
      remedies.push_back(fmt::format("A priority above {} would let it preempt work in its queue.", priority));
    return;
  }
}

// The other gangs on the nodes that it would get if they all ended.
std::set<std::string> OthersInTheWay(Cluster& cluster, const Gang& gang, const GroupRequest& group) {
  Transaction txn(cluster.ledger);
  std::multimap<NodeId, const Member*> lifted;
  for (const Gang& other : cluster.cache.gangs()) {
    for (Member* member : other.members) {
      if (&other == &gang || !member->placed) continue;
      lifted.emplace(member->allocation.node, member);
      txn.Lift(member->allocation);
    }
  }
  std::set<std::string> titles;
  if (!cluster.placer.Place(group, txn)) return titles;
  for (const PodRequest& pod : group.AllPods()) {
    while (const auto entry = lifted.extract(pod.allocation->node)) titles.insert(TitleOf(*entry.mapped()));
  }
  return titles;
}

void AddWorkInTheWay(Cluster& cluster, const Gang& gang, const GroupRequest& group, const Forecast& forecast,
                     Sentences& remedies) {
  if (forecast.in_the_way.empty()) {
    if (!cluster.cache.leaving().empty()) remedies.emplace_back("Wait for terminating pods to go.");
    return;
  }
  std::set<std::string> titles;
  for (const Member* member : forecast.in_the_way) titles.insert(TitleOf(*member));
  if (titles.contains(gang.Title())) titles = OthersInTheWay(cluster, gang, group);
  if (titles.empty()) {
    remedies.emplace_back("No other job's end would make room: add nodes that suit it, or ask for fewer members.");
    return;
  }
  remedies.push_back(fmt::format("There is room once this work ends: {}.", FirstFew(titles)));
  AddPriorityRemedy(cluster, gang, group, remedies);
}

int RoomWithEveryGpu(const NodeState& state, const Shape& shape) {
  NodeState mended{.devices = state.devices};
  for (DirectGpu& device : mended.devices) device.usable = !device.mig;
  return Room(mended, state.empty, shape);
}

// Empty for a cause that nobody is likely to undo.
std::string Cure(Obstacle cause, const std::string& nodes) {
  switch (cause) {
    case Obstacle::kCordoned:
      return fmt::format("Uncordon {}.", nodes);
    case Obstacle::kTainted:
      return fmt::format("Tolerate the taints of {}, or remove them.", nodes);
    case Obstacle::kUnselected:
      return fmt::format("Change its node selector or affinity, or the labels of {}.", nodes);
    case Obstacle::kLacksFeature:
      return fmt::format("Upgrade the kubelet of {}, or turn on the feature gate that the pod relies on.", nodes);
    case Obstacle::kLacksTrait:
      return fmt::format("Take out of muster.dev/needs what is lacking on {}.", nodes);
    case Obstacle::kOtherGpus:
      return fmt::format("Ask for a kind of GPU that is found on {}.", nodes);
    case Obstacle::kBadGpu:
      return fmt::format("Return the cordoned or quarantined GPUs of {} to use, with `muster gpus release`.", nodes);
    default:
      return {};
  }
}

// Names the nodes that would give it `lacking` more places, by what keeps it off them. False if they are not enough.
bool AddCures(const Cluster& cluster, const Shape& shape, int64_t lacking, Sentences& remedies) {
  struct Barred {
    std::set<std::string> nodes;
    int64_t room = 0;
  };
  std::map<Obstacle, Barred> by_cause;
  int64_t total = 0;
  const Shape tolerant = ToleratingAll(shape);
  ForEachNode(nullptr, cluster.ledger.nodes().size(), [&](NodeId node) {
    // Lifting a cordon or a taint is no use on a node that is unsuitable in another way too.
    Obstacle cause = cluster.ledger.Filter(node, tolerant).obstacle;
    if (cause == Obstacle::kNone) cause = cluster.ledger.Filter(node, shape).obstacle;
    const NodeState& state = cluster.ledger.state(node);
    int room = Room(state, state.empty, shape);
    if (cause == Obstacle::kNone) {
      cause = Obstacle::kBadGpu;
      room = RoomWithEveryGpu(state, shape) - room;
    }
    if (room <= 0 || Cure(cause, {}).empty()) return;
    by_cause[cause].nodes.insert(cluster.ledger.nodes().name(node));
    by_cause[cause].room += room;
    total += room;
  });
  if (total < lacking) return false;
  const bool one_will_do = std::ranges::any_of(by_cause, [&](const auto& item) { return item.second.room >= lacking; });
  for (const auto& [cause, barred] : by_cause) {
    if (!one_will_do || barred.room >= lacking) remedies.push_back(Cure(cause, FirstFew(barred.nodes)));
  }
  return true;
}

void AddRoomRemedies(Cluster& cluster, const Gang& gang, const GroupRequest& group, Sentences& remedies) {
  Forecaster forecaster(cluster);
  if (const std::optional<Forecast> forecast = forecaster.Place(group)) {
    return AddWorkInTheWay(cluster, gang, group, *forecast, remedies);
  }
  Transaction txn(cluster.ledger);
  std::set<std::string> holders;
  for (Hold& hold : cluster.ledger.holds().all()) {
    if (hold.owner == &gang || hold.places.empty()) continue;
    holders.insert(hold.owner->Title());
    txn.Lift(hold);
  }
  if (!holders.empty() && forecaster.Place(group)) {
    remedies.push_back(fmt::format("It needs capacity that is held for other work: {}.", FirstFew(holders)));
  } else if (!cluster.work.exhausted()) {
    remedies.emplace_back(
        "No job's end would make room: relax the constraint in the reason, or add nodes that meet it.");
  }
}

void AddRequestRemedies(Cluster& cluster, Gang& gang, const GangRequest& request, Sentences& remedies) {
  Transaction txn(cluster.ledger);
  LiftOwnHolds(cluster, gang, txn);
  const std::vector<ShapeCount> shapes = CountShapes(request.group.AllPods());
  for (const auto& [shape, count] : std::span(shapes).first(std::min(shapes.size(), 4 * kMostShapesWeighed))) {
    const int64_t room = cluster.placer.rankings().RoomWhenEmpty(shape).on_suited_nodes;
    if (room >= count) continue;
    if (AddCures(cluster, *shape, count - room, remedies)) return;
    remedies.push_back(fmt::format(
        "Add nodes that suit it, or ask for less: even empty, the cluster has room for {} of the {} that it needs.",
        room, count == 1 ? "1 pod" : fmt::format("{} pods", count)));
    return;
  }
  const Reason reason = Diagnose(cluster, gang, request);
  if (reason.quota) remedies.push_back(QuotaRemedy(*reason.quota, cluster.ledger.resources()));
  if (reason.shortage || !cluster.placer.Fits(request.group)) AddRoomRemedies(cluster, gang, request.group, remedies);
  const bool gets_no_hold =
      reason.quota && (reason.quota->for_good() || reason.quota->kind == QuotaRefusal::Kind::kUserLimit);
  const bool may_starve = !gang.hold && gang.phase != GangPhase::kGrowing && !gets_no_hold;
  if (const Time at = StarvesAt(cluster, gang); may_starve && at > cluster.now && at < kNever) {
    remedies.push_back(fmt::format("From {}, {}", FormatTime(at), kHeldAsWorkEnds));
  }
}

}  // namespace

std::string QueueNameOf(const Gang& gang) {
  if (!gang.queue) return {};
  return LacksQueue(gang) ? gang.wishes().queue : gang.queue->name;
}

bool LacksQueue(const Gang& gang) {
  const ReasonCode code = gang.wait && gang.wait->blocker ? gang.wait->blocker->code : ReasonCode::kNone;
  return code == ReasonCode::kQueueNotFound || code == ReasonCode::kQueueInvalid || code == ReasonCode::kQueueForbidden;
}

bool AwaitsKueue(const Member& member) {
  const Labels& labels = member.pod.labels;
  return member.pending() && member.pod.gated &&
         (labels.Find("kueue.x-k8s.io/managed") || labels.Find("kueue.x-k8s.io/queue-name") ||
          labels.Find("kueue.x-k8s.io/podset"));
}

std::vector<std::string> RemediesFor(Cluster& cluster, Gang& gang) {
  switch (gang.wait && gang.wait->blocker ? gang.wait->blocker->code : ReasonCode::kNone) {
    case ReasonCode::kHeld:
      return {"Release it with `muster jobs release`."};
    case ReasonCode::kJobRequeued:
      return {"Nothing is needed: Muster resumes the job once its old pods have gone, and it keeps its place in line."};
    case ReasonCode::kTimeLimitExceeded:
      return {"Submit it again as a new job, or raise the maxRuntime of its queue."};
    default:
      break;
  }
  if (std::ranges::any_of(gang.members, [](const Member* member) { return AwaitsKueue(*member); }))
    return {"Wait for Kueue, which lifts the gates itself. `kubectl describe workloads` shows what it waits for."};
  Sentences remedies;
  std::set<std::string> gated;
  std::set<std::string> broken;
  std::set<std::string> failed;
  int live = 0;
  for (const Member* member : gang.members) {
    if (member->pod.phase == PodPhase::kFailed) failed.insert(member->pod.ref.name);
    live += member->counts() || member->pending() ? 1 : 0;
    if (member->pending() && !member->placeable()) (member->pod.gated ? gated : broken).insert(member->pod.ref.name);
  }
  if (!gated.empty()) remedies.push_back(fmt::format("Remove the scheduling gates of {}.", FirstFew(gated)));
  if (!broken.empty()) remedies.push_back(fmt::format("Correct {} and create it again.", FirstFew(broken)));
  if (!failed.empty() && live > 0 && live < gang.spec.min_members())
    remedies.push_back(fmt::format("Replace the members that have failed: {}.", FirstFew(failed)));
  if (!gang.wait) return remedies;

  // Whoever asks is waiting, and so is every other gang.
  const WorkMeter::Limit limit(cluster.work, 8 * cluster.settings.work_per_decide + 1'000'000);
  // One that has been admitted is promised its `minResources` already.
  const bool admitted = gang.members.empty() && gang.admitted_at != kNever;
  if (const auto reason = admitted ? std::nullopt : DiagnoseMinResources(cluster, gang))
    return {QuotaRemedy(*reason->quota, cluster.ledger.resources())};
  if (gang.wait->blocker) {
    if (!remedies.empty()) return remedies;
    if (gang.members.empty() && gang.wait->lacks_members) return {"Wait for its operator to create its pods."};
    return {gang.wait->lacks_members ? "Create its missing members, or lower its minimum."
                                     : "Create or correct the object that the reason names."};
  }
  if (!gang.queued()) return remedies;
  if (gang.phase != GangPhase::kGrowing) {
    AddRequestRemedies(cluster, gang, MinimumRequest(cluster, gang), remedies);
  } else if (const auto next = std::ranges::find_if(gang.members, &Member::placeable); next != gang.members.end()) {
    MemberPicker picker(gang, gang.wait->late, PlaceableMembers(gang));
    if (picker.Pick(**next)) AddRequestRemedies(cluster, gang, SpareRequest(cluster, gang, picker.picked()), remedies);
  }
  return remedies;
}

}  // namespace muster
