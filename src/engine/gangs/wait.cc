#include "engine/gangs/wait.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "engine/base/amounts.h"
#include "engine/base/reason.h"
#include "engine/gangs/booking.h"
#include "engine/gangs/member.h"
#include "engine/gangs/member_picker.h"
#include "engine/gangs/run_time.h"
#include "engine/gangs/terms.h"
#include "engine/quota/quota.h"

namespace muster {
namespace {

// A gang draws on a reservation if those of its members that use devices own it; a launcher need not.
std::vector<Booking*> BookingsOf(Cluster& cluster, const Gang& gang) {
  std::vector<Booking*> bookings;
  for (const auto& [serial, active] : cluster.calendar.active()) {
    Booking& booking = *active;
    const auto owns = [&booking](const Member* member) { return member->pending() && booking.IsOwner(member->pod); };
    const auto intrudes = [&](const Member* member) {
      return member->pending() && member->shape().uses_devices && !owns(member);
    };
    if (std::ranges::any_of(gang.members, owns) && std::ranges::none_of(gang.members, intrudes))
      bookings.push_back(&booking);
  }
  return bookings;
}

QueueChoice ChooseOwnQueue(Cluster& cluster, Gang& gang, const std::vector<Booking*>& bookings) {
  const std::string* wanted = &gang.wishes().queue;
  if (wanted->empty() || *wanted == kDefaultQueue) {
    // What an owner draws stays charged to the reservation's queue.
    for (const auto& [serial, active] : cluster.calendar.active()) {
      const Booking& booking = *active;
      const auto draws = [&booking](const Member* member) {
        return member->draws_on_reservation && booking.IsOwner(member->pod);
      };
      if (std::ranges::count(bookings, &booking) > 0 || std::ranges::any_of(gang.members, draws))
        wanted = &booking.spec.queue;
    }
  }
  const std::string& ns = gang.group ? gang.group->ref.ns : gang.members[0]->pod.ref.ns;
  QueueChoice choice = ChooseQueue(cluster, ns, *wanted, gang.wishes().queue_is_hint);
  // Its guarantee is not known, so nobody can tell that it has borrowed.
  gang.terms.exempt |= choice.refusal && choice.refusal->code == ReasonCode::kQueueInvalid;
  // A gang that has begun is completed even if its queue has since closed.
  if (gang.partial()) choice.refusal.reset();
  return choice;
}

// What keeps a gang from being tried for the sake of its job's life.
std::unique_ptr<Reason> JobProblem(const Cluster& cluster, const Gang& gang, const QueueNode& queue) {
  const auto pending = std::ranges::find_if(gang.members, &Member::pending);
  if (pending == gang.members.end()) return nullptr;
  const std::optional<Duration> limit = queue.max_runtime;
  if (limit && cluster.history.TimedOutAt(JobHashOf(**pending)) >= limit)
    return std::make_unique<Reason>(
        Reason{ReasonCode::kTimeLimitExceeded, {.name = queue.name}, FormatDuration(*limit)});
  const GroupRecord* owner = OwnerBeingRequeued((*pending)->job);
  return owner ? std::make_unique<Reason>(Reason{ReasonCode::kJobRequeued, owner->ref}) : nullptr;
}

// Says too why the members that it has do not all count.
std::unique_ptr<Reason> LacksMembers(const Gang& gang, MemberLack lack) {
  auto reason = std::make_unique<Reason>(Reason{.code = ReasonCode::kNotEnoughMembers, .lack = std::move(lack)});
  for (const Member* member : gang.members) {
    if (!member->pending()) continue;
    reason->gated += member->pod.gated ? 1 : 0;
    if (member->pod.problem.empty() || !reason->culprit.empty()) continue;
    reason->culprit = member->pod.ref;
    reason->problem = member->pod.problem;
  }
  return reason;
}

void PickRequired(const Gang& gang, Wait& wait) {
  if (!gang.group) {
    if (gang.members[0]->placeable()) wait.required = gang.members;
    return;
  }
  MemberPicker picker(gang, wait.late, PlaceableMembers(gang));
  std::optional<MemberLack> lack = picker.PickMinimum();
  wait.required = picker.picked();
  // Late members follow a member that has started, so there must be one to start.
  if (!lack && gang.bound == 0 && wait.required.empty() && !wait.late.empty()) lack = {MemberLack::Of::kStarter};
  if (!lack) return;
  wait.blocker = LacksMembers(gang, std::move(*lack));
  wait.lacks_members = true;
  wait.required.clear();
}

// A driver's minimum may be itself alone, with `minResources` for its executors. The places held for those are theirs.
void RequireExpectedFollowers(const Gang& gang, Wait& wait) {
  if (!gang.holds_for_late_members() || !wait.required.empty() || !gang.terms.roles.empty()) return;
  size_t expected = gang.hold->places.size();
  for (const LateMembers& role : wait.late) expected -= std::min<size_t>(expected, role.missing);
  if (std::ranges::none_of(gang.members, [](const Member* member) { return member->pod.membership->spawns_members; }))
    return;
  wait.required = PlaceableMembers(gang);
  wait.required.resize(std::min(wait.required.size(), expected));
}

void AwaitQuiet(Cluster& cluster, Gang& gang, Wait& wait) {
  for (const Member* member : gang.members) {
    if (member->serial < gang.next_member) continue;
    // The API server's clock is trusted only for pods that came before this scheduler did.
    gang.grew_at = std::max(gang.grew_at, cluster.resumed ? cluster.now : std::min(member->pod.created, cluster.now));
  }
  gang.next_member = cluster.cache.next_serial();
  if (gang.bound > 0 || wait.blocker || cluster.now >= gang.grew_at + kQuietMembership) return;
  wait.blocker = std::make_unique<Reason>(Reason{ReasonCode::kMembershipSettling});
  wait.lacks_members = true;
  wait.required.clear();
  cluster.cache.TouchAt(gang, gang.grew_at + kQuietMembership);
}

// The rest is checked with the pods themselves, for which room can be made.
Quota MinResourcesBeyondPods(Cluster& cluster, const Gang& gang, const Wait& wait) {
  const Group* group =
      gang.definition() && !gang.definition()->min_resources.empty() ? gang.definition() : gang.workload_definition();
  if (!group || group->min_resources.empty()) return {};
  ResourceNames& names = cluster.ledger.shapes().resources();
  Resources late;
  for (const LateMembers& role : wait.late) late.Add(role.pod.demands->requests, role.missing);
  Quota pods = wait.lacks_members ? Quota{} : Quota::Of(late, names);
  for (const Member* member : wait.required) cluster.ledger.AddQuota(member->allocation, pods);
  Quota beyond;
  for (const auto& [resource, amount] : Quota::Of(group->min_resources, names)) {
    if (amount > pods.Find(resource).value_or(0)) beyond.Add(resource, amount);
  }
  return beyond;
}

}  // namespace

Time LateDeadline(const Cluster& cluster, const Gang& gang) {
  Time first_bound = kNever;
  for (const Member* member : gang.members) {
    if (member->bound()) first_bound = std::min(first_bound, member->since);
  }
  return first_bound == kNever ? kNever : first_bound + cluster.settings.holds.late_members_timeout;
}

bool IsOurs(const Cluster& cluster, const Gang& gang) {
  return gang.members.empty() ? gang.definition() && cluster.cache.AnswersTo(gang.definition()->admitted_by)
                              : std::ranges::any_of(gang.members, &Member::ours);
}

QueueNode* DeriveWait(Cluster& cluster, Gang& gang, std::vector<LateMembers> late) {
  // Late members that are past due, or that came once, are placed as they come.
  const bool waived = !late.empty() && (cluster.now >= LateDeadline(cluster, gang) ||
                                        (gang.was_whole && !gang.holds_for_late_members()));
  const bool awaits_late = !late.empty() && !waived && gang.bound > 0 && IsOurs(cluster, gang);
  if (!gang.members.empty() && !awaits_late && std::ranges::none_of(gang.members, &Member::pending)) {
    gang.wait.reset();
    gang.paused.reset();
    return ChooseOwnQueue(cluster, gang, {}).queue;
  }
  gang.wait = std::make_unique<Wait>();
  Wait& wait = *gang.wait;
  wait.late = std::move(late);
  wait.bookings = BookingsOf(cluster, gang);
  QueueChoice choice = ChooseOwnQueue(cluster, gang, wait.bookings);
  wait.blocker = gang.terms.known ? std::move(choice.refusal) : DefinitionProblem(gang);
  if (!wait.blocker) wait.blocker = JobProblem(cluster, gang, *choice.queue);
  // As under a closed queue, a gang that has begun is completed.
  if (!wait.blocker && gang.wishes().held && !gang.partial())
    wait.blocker = std::make_unique<Reason>(Reason{ReasonCode::kHeld});
  if (!wait.blocker) PickRequired(gang, wait);
  if (!wait.blocker && !waived) RequireExpectedFollowers(gang, wait);
  if (gang.terms.open_ended) AwaitQuiet(cluster, gang, wait);
  if (waived) wait.late.clear();
  wait.has_minimum = wait.required.empty() && wait.late.empty() && !wait.lacks_members;
  wait.asks_admission = wait.lacks_members && gang.admitted_at == kNever && gang.definition() &&
                        gang.definition()->status && IsOurs(cluster, gang);
  if (gang.group && gang.counted == 0) wait.min_resources = MinResourcesBeyondPods(cluster, gang, wait);

  // A gang that lacks only late members has waited since the last of the others came.
  for (const Member* member : wait.required.empty() ? gang.members : wait.required)
    wait.since = std::max(wait.since, member->bound() ? member->since : member->pod.created);
  if (gang.members.empty() && gang.definition()) wait.since = gang.definition()->created;
  wait.since = std::min({wait.since, cluster.now, gang.has_run ? kNever : gang.asked_admission_at});
  std::optional<int32_t> of_spares;
  for (const Member* member : gang.members) {
    if (wait.required.empty() && member->placeable())
      of_spares = std::max(of_spares.value_or(INT32_MIN), gang.PriorityOf(*member));
  }
  wait.priority = wait.has_minimum && of_spares ? *of_spares : gang.rank.priority;
  return choice.queue;
}

}  // namespace muster
