#include "engine/policies/scale_up/headroom.h"

#include <algorithm>
#include <set>
#include <utility>

#include "engine/gangs/gang_request.h"
#include "engine/gangs/member_picker.h"
#include "engine/policies/shared/gang_view.h"

namespace muster {

bool IsLimited(const Gang& gang) {
  for (const QueueNode* up = gang.queue; up && up->parent; up = up->parent) {
    if (!up->limit.empty() || !up->per_user_limit.empty() || (!gang.terms.preemptible && !up->guarantee.empty()))
      return true;
  }
  return false;
}

bool Headroom::Deal(const Booking& booking) {
  Quota quota;
  for (const Booking::Place& place : booking.places) {
    if (!place.node) cluster_.ledger.AddQuota(Placeholder({}, place.shapes[0]).allocation, quota);
  }
  const std::optional<QuotaRefusal> refusal =
      cluster_.ledger.queues().Refusal(*booking.queue, {quota, /*pinned=*/true});
  if (refusal && refusal->queue->parent) return false;
  Usage usage;
  usage.Add(Account::kPromised, quota);
  usage.Add(Account::kPinned, quota);
  dealt_.Post(*booking.queue, usage, +1);
  return true;
}

std::vector<Member*> Headroom::Deal(Gang& gang, Quota* aside) {
  Quota quota = aside ? *aside : Quota{};
  std::vector<Member*> members;
  if (!gang.wait->has_minimum) {
    const GangRequest request = MinimumRequest(cluster_, gang);
    for (const auto& [resource, amount] : request.quota) quota.Add(resource, amount);
    for (const auto& [resource, amount] : gang.wait->min_resources)
      quota.Add(resource, std::max<int64_t>(amount - request.quota.Find(resource).value_or(0), 0));
    // A new node might be of the very class that it is being kept off.
    if (request.steered || RefusalOnAnyCluster(cluster_, gang, quota)) return {};
    members = request.members;
  }
  const std::set<const Member*> required(members.begin(), members.end());
  for (Member* spare : PlaceableMembers(gang)) {
    if (required.contains(spare)) continue;
    Quota more = quota;
    cluster_.ledger.AddQuota(spare->allocation, more);
    if (RefusalOnAnyCluster(cluster_, gang, more)) break;
    quota = std::move(more);
    members.push_back(spare);
  }
  if (aside) {
    *aside = std::move(quota);
    return members;
  }

  Quota unpromised;
  for (const auto& [resource, amount] : quota) {
    const int64_t held = gang.hold ? gang.hold->quota.Find(resource).value_or(0) : 0;
    unpromised.Add(resource, std::max<int64_t>(amount - held, 0));
  }
  Usage usage{.user = gang.user};
  usage.Add(Account::kPromised, unpromised);
  if (!gang.terms.preemptible) usage.Add(Account::kPinned, unpromised);
  dealt_.Post(*gang.queue, usage, +1);
  return members;
}

}  // namespace muster
