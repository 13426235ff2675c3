#include "engine/policies/shared/binding.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <set>
#include <string>
#include <utility>

#include "engine/base/amounts.h"
#include "engine/base/shape.h"
#include "engine/gangs/booking.h"
#include "engine/gangs/wait.h"
#include "engine/ledger/allocation.h"
#include "engine/ledger/holds.h"
#include "engine/ledger/transaction.h"
#include "engine/nodes/domains.h"
#include "engine/policies/shared/gang_view.h"
#include "engine/quota/quota.h"

namespace muster {
namespace {

bool CoversQuota(const Cluster& cluster, const Shape& place, const Quota& quota) {
  const ResourceNames& names = cluster.ledger.resources();
  return std::ranges::all_of(quota, [&](const Need& need) {
    const int64_t left = need.resource == kGpuId ? place.gpu_milli - place.other_gpu_milli
                                                 : InQuotaUnits(need.resource, place.Request(need.resource), names);
    return need.amount <= left || (left == 0 && !names.IsExtended(need.resource));
  });
}

// A gang that preempted beside a reservation left it its room, unless it is an owner and counted on that room itself.
void LiftLaterPreemptors(Cluster& cluster, const Booking& booking, const std::vector<NodeId>& nodes, Transaction& txn) {
  for (const NodeId node : nodes) {
    for (Allocation* other : std::vector(cluster.ledger.state(node).allocations)) {
      const Hold* hold = other->hold;
      if (!hold || hold->awaits != Hold::Awaits::kVictims || hold->Precedes(*booking.hold)) continue;
      if (std::ranges::count(GangOf(*hold)->wait->bookings, &booking) == 0) txn.Lift(*other);
    }
  }
}

template <typename Visit>
void ForEachWholeDevice(const Allocation& allocation, Visit visit) {
  for (const ClaimGrant& claim : allocation.grants.claims) {
    for (const AllocatedDevice& device : claim.allocation.devices) {
      if (!device.shared && !device.admin_access) visit(device.id.Key());
    }
  }
}

// Those on the hold's nodes that are not its own, and that work was evicted from for another gang.
std::set<std::string> DevicesOfPreemptors(const Cluster& cluster, const Hold& hold) {
  std::set<std::string> devices;
  for (const NodeId node : hold.Nodes()) {
    for (const Allocation* other : cluster.ledger.state(node).allocations) {
      if (other->hold && other->hold->awaits == Hold::Awaits::kVictims)
        ForEachWholeDevice(*other, [&](std::string key) { devices.insert(std::move(key)); });
    }
  }
  for (const Placeholder& place : hold.places)
    ForEachWholeDevice(place.allocation, [&](const std::string& key) { devices.erase(key); });
  return devices;
}

// The gang takes its own room ahead of the holds behind it, but none of the devices that they have preempted for.
bool PlaceAheadOfJuniors(Cluster& cluster, const Hold& hold, const GroupRequest& group, Transaction& txn) {
  const std::set<std::string> theirs = DevicesOfPreemptors(cluster, hold);
  Transaction juniors(cluster.ledger);
  juniors.LiftJuniors(hold);
  const Transaction::Savepoint mark = txn.mark();
  if (!cluster.placer.PlaceAtHints(group, txn)) return false;
  bool takes_theirs = false;
  for (const PodRequest& pod : group.AllPods())
    ForEachWholeDevice(*pod.allocation, [&](const std::string& key) { takes_theirs |= theirs.contains(key); });
  if (takes_theirs) txn.RollBack(mark);
  return !takes_theirs;
}

// Takes no more than was kept for the gang, so holds that wait behind it lose nothing. Requires: its holds are lifted.
bool PlaceOnOwnHolds(Cluster& cluster, Gang& gang, const GangRequest& request, Transaction& txn) {
  if (gang.hold && gang.hold->lifted) {
    // Holds on devices can lie side by side on a node, so the gang goes ahead of others only if it is crowded out.
    if (cluster.placer.PlaceAtHints(request.group, txn)) return true;
    // A hold for repair can cover fewer pods than the gang needs.
    if (gang.hold->places.size() >= request.members.size() + request.placeholders.size() &&
        PlaceAheadOfJuniors(cluster, *gang.hold, request.group, txn))
      return true;
  }
  return std::ranges::any_of(gang.wait->bookings, [&](const Booking* booking) {
    if (!booking->hold) return false;
    std::vector<NodeId> nodes;
    for (const Placeholder& place : booking->hold->places) {
      if (CoversQuota(cluster, *place.allocation.shape, request.quota)) nodes.push_back(place.allocation.node);
    }
    Transaction juniors(cluster.ledger);
    juniors.LiftJuniors(*booking->hold);
    LiftLaterPreemptors(cluster, *booking, nodes, juniors);
    return !nodes.empty() && cluster.placer.Place(request.group, txn, &nodes);
  });
}

// Empty unless some kubelet has lately rejected a pod like one of these.
std::vector<NodeId> NodesThatHaveNotRejected(const Cluster& cluster, const GangRequest& request) {
  std::vector<NodeId> others;
  if (cluster.rejections.empty()) return others;
  std::set<std::string_view> rejecting;
  for (const ShapeCount& item : CountShapes(request.group.AllPods()))
    cluster.rejections.AddNodesAgainst(*item.shape, rejecting);
  ForEachNode(nullptr, rejecting.empty() ? 0 : cluster.ledger.nodes().size(), [&](NodeId node) {
    if (!rejecting.contains(cluster.ledger.nodes().name(node))) others.push_back(node);
  });
  return others;
}

// What the bound members do not take of the request is all that is left of any earlier hold.
Hold HoldForLateMembers(Cluster& cluster, Gang& gang, GangRequest& request, Transaction& txn) {
  const Duration timeout = cluster.settings.holds.late_members_timeout;
  Hold hold = HoldFor(cluster, gang, Hold::Label::kLateMembers, Hold::Awaits::kPods,
                      std::min(LateDeadline(cluster, gang), cluster.now + timeout));
  hold.since = hold.expires - timeout;
  hold.priority.reset();
  for (Placeholder& placeholder : request.placeholders) {
    hold.Cover(placeholder.allocation);
    txn.Lift(placeholder.allocation);
  }
  return hold;
}

}  // namespace

std::optional<Plan> PlanBinds(Cluster& cluster, Gang& gang, GangRequest& request, std::vector<NodeId> favoured,
                              PlacementProgress* progress) {
  Transaction lifts(cluster.ledger);
  LiftOwnHolds(cluster, gang, lifts);
  if (QuotaRefusalFor(cluster, gang, request.quota)) return std::nullopt;
  for (const Booking* booking : gang.wait->bookings) {
    if (booking->hold) std::ranges::copy(booking->hold->Nodes(), std::back_inserter(favoured));
  }
  SortUnique(favoured);
  const std::vector<NodeId> welcoming = NodesThatHaveNotRejected(cluster, request);
  if (!welcoming.empty()) favoured = Intersection(favoured, &welcoming);

  Transaction txn(cluster.ledger);
  const bool resumes = progress && progress->position() > 0;
  const bool placed = (!resumes && (PlaceOnOwnHolds(cluster, gang, request, txn) ||
                                    (!favoured.empty() && cluster.placer.Place(request.group, txn, &favoured)))) ||
                      (!resumes && !welcoming.empty() && cluster.placer.Place(request.group, txn, &welcoming)) ||
                      cluster.placer.Place(request.group, txn, nullptr, progress);
  if (!placed) return std::nullopt;
  std::optional<Plan> plan(std::in_place);
  plan->binds = request.members;
  if (!request.placeholders.empty()) {
    plan->hold = HoldForLateMembers(cluster, gang, request, txn);
  } else if (gang.hold && gang.hold->lifted) {
    plan->ended.push_back(gang.hold);
  }
  plan->placements.emplace(std::move(txn));
  return plan;
}

}  // namespace muster
