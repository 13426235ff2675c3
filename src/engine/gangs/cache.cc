#include "engine/gangs/cache.h"

#include <algorithm>
#include <iterator>
#include <tuple>

#include "engine/base/amounts.h"
#include "engine/base/catalog.h"
#include "engine/base/check.h"
#include "engine/base/work_meter.h"
#include "engine/ledger/allocation.h"
#include "engine/placement/group_request.h"
#include "engine/quota/quota.h"

namespace muster {
namespace {

// What the ledger and the constraints read of a pod.
bool SameFootprint(const Pod& a, const Pod& b) {
  return a.demands == b.demands && a.labels == b.labels && a.terminating == b.terminating &&
         a.finished() == b.finished() && SamePointee(a.relations, b.relations);
}

bool SameToScheduling(const Pod& a, const Pod& b) {
  const auto plain = [](const Pod& pod) {
    return std::tie(pod.node_name, pod.gpus, pod.phase, pod.priority, pod.may_preempt, pod.gated, pod.problem);
  };
  return plain(a) == plain(b) && SameFootprint(a, b) && SamePointee(a.membership, b.membership) &&
         SamePointee(a.wishes, b.wishes) && SamePointee(a.job, b.job) && a.controller_uid == b.controller_uid &&
         a.stop_at == b.stop_at;
}

// Replaces the pod but keeps the storage of the parts that others point into, which must be equal.
void Overwrite(Pod& pod, Pod&& update, bool same_footprint) {
  update.ref = std::move(pod.ref);
  if (same_footprint) {
    update.labels = std::move(pod.labels);
    update.relations = std::move(pod.relations);
  }
  // A gang's tree points into these.
  if (SamePointee(pod.membership, update.membership)) update.membership = std::move(pod.membership);
  if (SamePointee(pod.wishes, update.wishes)) update.wishes = std::move(pod.wishes);
  pod = std::move(update);
}

bool HasGpus(const Allocation& allocation, const std::vector<std::string>& uuids) {
  return std::ranges::is_permutation(allocation.grants.gpus, uuids, {}, &GpuGrant::uuid);
}

}  // namespace

bool Cache::AnswersTo(std::string_view scheduler_name) const {
  return std::ranges::find(settings_.scheduler_names, scheduler_name) != settings_.scheduler_names.end();
}

bool Cache::IsExpendable(const Pod& pod) const {
  const std::optional<int32_t> below = settings_.preemption.other_schedulers_below;
  return below && pod.priority < *below && !pod.tied_to_node && !AnswersTo(pod.scheduler_name) && !IsOfPeer(pod);
}

Member* Cache::Find(const ObjectRef& ref) const {
  const auto found = members_.find(Name(ref.ns, ref.name));
  if (found == members_.end() || (!ref.uid.empty() && found->second->pod.ref.uid != ref.uid)) return nullptr;
  return found->second.get();
}

void Cache::SetPod(Pod&& pod) {
  if (const auto found = members_.find(Name(pod.ref.ns, pod.ref.name)); found != members_.end()) {
    if (found->second->pod.ref.uid == pod.ref.uid) {
      if (Update(*found->second, std::move(pod))) events_.CountChange();
      return;
    }
    RemovePod(found->second->pod.ref);
  }
  Add(std::move(pod));
  events_.CountChange();
}

void Cache::Add(Pod&& pod) {
  auto owned = std::make_unique<Member>(std::move(pod), next_serial_++);
  Member& member = *owned;
  members_.emplace(Name(member.pod.ref.ns, member.pod.ref.name), std::move(owned));
  member.ours = AnswersTo(member.pod.scheduler_name);
  member.of_peer = IsOfPeer(member.pod);
  member.expendable = IsExpendable(member.pod);
  member.allocation.shape = ledger_.shapes().Intern(member.pod.demands);
  member.pod.demands = member.shape().demands;
  claim_users_.Add(member);
  if (member.shape_known) CountArrival(member);
  Charge(member, std::nullopt);
  member.promised_end = member.pod.promised_end;
  JoinJob(member);
  Join(member);
}

void Cache::CountArrival(Member& member) {
  if (!std::exchange(member.counted_as_arrival, true) && (member.ours || member.shape().gpu_milli > 0))
    packing_.Observe(member.allocation.shape);
}

std::optional<std::pair<ShapeRef, std::vector<std::string>>> Cache::ShapeWithClaims(
    const Pod& pod, const std::shared_ptr<const Demands>& demands) {
  std::vector<std::string> shared;
  if (!HasClaims(pod)) return std::pair(ledger_.shapes().Intern(demands), shared);
  const std::optional<ClaimDemand> claims = ledger_.devices().claim_sets().DemandOf(pod, [&](const ClaimUse& use) {
    if (claim_users_.IsOwn(pod, use)) return true;
    shared.push_back(PathOf(pod, use));
    return false;
  });
  if (!claims) return std::nullopt;
  return std::pair(ledger_.shapes().Intern(demands, *claims), std::move(shared));
}

std::pair<ShapeRef, std::vector<std::string>> Cache::Foresee(const Pod& pod,
                                                             const std::shared_ptr<const Demands>& demands) {
  const WorkMeter::Limit unlimited(ledger_.work(), INT32_MAX);
  return *ShapeWithClaims(pod, demands);
}

// A costly selector uses up the work, so each pass begins with the pod after the one that it stopped at.
bool Cache::ReadClaims() {
  std::map<uint64_t, Member*>& stale = claim_users_.stale();
  std::optional<uint64_t> first_unread;
  auto next = stale.lower_bound(next_to_read_);
  for (size_t left = stale.size(); left > 0; --left) {
    if (next == stale.end()) next = stale.begin();
    Member& member = *next->second;
    auto read = ShapeWithClaims(member.pod, member.shape().demands);
    if (!read) {
      first_unread = first_unread.value_or(member.serial);
      if (member.gang && member.gang->queued()) Touch(*member.gang);
      ++next;
      continue;
    }
    next = stale.erase(next);
    member.shape_known = true;
    auto& [shape, shared] = *read;
    const ClaimDemand& had = member.shape().claims;
    // A pod that has been given what it asked for takes what it did before.
    const bool as_before = member.placed && had.any && had.least_milli == shape->claims.least_milli &&
                           had.most_milli == shape->claims.most_milli;
    if (as_before && shared.empty() && member.allocation.shared_claims.empty()) continue;
    if (!as_before) Reshape(member, shape);
    member.allocation.shared_claims = std::move(shared);
    CountArrival(member);
    if (member.gang) Touch(*member.gang);
    events_.CountChange();
  }
  next_to_read_ = first_unread ? *first_unread + 1 : 0;
  return claims_unread_ = first_unread.has_value();
}

bool Cache::Update(Member& member, Pod&& pod) {
  const ShapeRef shape = ledger_.shapes().Intern(pod.demands);
  pod.demands = shape->demands;
  // A pod never leaves its node, so this is an older view than one already seen.
  if (pod.node_name.empty()) pod.node_name = member.pod.node_name;
  if (member.reported) {
    pod.waiting_message = member.pod.waiting_message;
    pod.waiting_code = member.pod.waiting_code;
    pod.unschedulable = member.pod.unschedulable;
    pod.nominated_node = member.pod.nominated_node;
  }
  member.promised_end = std::min(member.promised_end, pod.promised_end);
  // A budget may let a pod go once it is not ready.
  if (member.pod.ready && !pod.ready) events_.Raise(Event::kBudgets);
  if (SameToScheduling(member.pod, pod)) {
    Overwrite(member.pod, std::move(pod), /*same_footprint=*/true);
    return false;
  }

  const bool regroups = !SamePointee(member.pod.membership, pod.membership);
  const bool changes_job = !SamePointee(member.pod.job, pod.job) || member.pod.controller_uid != pod.controller_uid;
  if (pod.finished() && !pod.rejected_by_kubelet && !regroups &&
      (pod.terminating || (pod.phase == PodPhase::kFailed && !FailsIfEvicted(member.job, 1))))
    KeepPlaceOf(member);
  if (changes_job) LeaveJob(member);
  if (regroups) {
    Leave(member);
    member.keeps_place = member.preempted = false;
  }
  if (member.gang && pod.rejected_by_kubelet && !member.gang->ran_whole) member.gang->was_whole = false;
  if (!pod.node_name.empty() || pod.finished()) member.binding = Member::Binding::kNone;
  const bool stays = member.placed && SameFootprint(member.pod, pod) &&
                     (!HasClaims(pod) || pod.node_name == member.pod.node_name) &&
                     (pod.node_name.empty() || pod.node_name == ledger_.nodes().name(member.allocation.node)) &&
                     (pod.gpus.empty() || HasGpus(member.allocation, pod.gpus));
  if (stays) {
    Overwrite(member.pod, std::move(pod), /*same_footprint=*/true);
  } else {
    const std::optional<NodeId> assumed = member.placed ? std::optional(member.allocation.node) : std::nullopt;
    Vacate(member);
    const bool same_claims = pod.demands == member.pod.demands && SamePointee(pod.relations, member.pod.relations) &&
                             pod.finished() == member.pod.finished();
    if (!same_claims) {
      claim_users_.Remove(member);
      if (pod.demands != member.pod.demands || !HasClaims(pod)) member.allocation.shape = shape;
    }
    Overwrite(member.pod, std::move(pod), /*same_footprint=*/false);
    if (!same_claims) claim_users_.Add(member);
    Charge(member, assumed);
  }
  if (changes_job) JoinJob(member);
  if (regroups) Join(member);
  if (member.gang) Touch(*member.gang);
  return true;
}

void Cache::RemovePod(const ObjectRef& ref) {
  Member* member = Find(ref);
  if (!member) return;
  KeepPlaceOf(*member);
  LeaveJob(*member);
  claim_users_.Remove(*member);
  Vacate(*member);
  Leave(*member);
  members_.erase(members_.find(Name(member->pod.ref.ns, member->pod.ref.name)));
  events_.CountChange();
}

void Cache::Charge(Member& member, std::optional<NodeId> assumed) {
  const Pod& pod = member.pod;
  const std::optional<NodeId> node = pod.node_name.empty() ? assumed : ledger_.NodeNamed(pod.node_name);
  if (!node || pod.finished()) return;
  Allocation& allocation = member.allocation;
  if (node != assumed) allocation.grants = {};
  if (!pod.node_name.empty() && !pod.gpus.empty()) {
    allocation.grants.gpus.clear();
    for (const std::string& uuid : pod.gpus) allocation.grants.gpus.push_back({.uuid = uuid});
  }
  allocation.node = *node;
  ledger_.Charge(allocation);
  member.placed = true;
  events_.Raise(Event::kArrival);
  PostOutsider(member, +1);
  if (node != assumed && ledger_.state(*node).held_allocations > 0) ledger_.Disturb(*node);
  UpdateLeaving(member);
}

void Cache::Vacate(Member& member) {
  if (!member.placed) return;
  PostOutsider(member, -1);
  ledger_.Vacate(member.allocation);
  member.placed = false;
  ++departures_;
  member.allocation.interval = {};
  UpdateLeaving(member);
}

void Cache::Unplace(Member& member) {
  Vacate(member);
  member.binding = Member::Binding::kNone;
  member.since = member.promised_end = kNever;
  Touch(*member.gang);
}

void Cache::Reshape(Member& member, const ShapeRef& shape) {
  if (shape == member.allocation.shape) return;
  if (!member.placed) {
    member.allocation.shape = shape;
    return;
  }
  PostOutsider(member, -1);
  const bool shrinks =
      shape->claims.least_milli < member.shape().claims.least_milli || shape->demands != member.shape().demands;
  shrinks ? ledger_.Vacate(member.allocation) : ledger_.Release(member.allocation);
  member.allocation.shape = shape;
  ledger_.Charge(member.allocation);
  PostOutsider(member, +1);
  if (ledger_.state(member.allocation.node).held_allocations > 0) ledger_.Disturb(member.allocation.node);
}

void Cache::PostOutsider(const Member& member, int sign) {
  if (member.ours || member.of_peer) return;
  Quota quota;
  for (const Need& need : member.shape().requests) {
    const bool claimed = need.resource == kClaimedGpuId;
    quota.Add(claimed ? kGpuId : need.resource,
              claimed ? need.amount : InQuotaUnits(need.resource, need.amount, ledger_.resources()));
  }
  ledger_.queues().PostOutsider(quota, sign);
}

void Cache::UpdateLeaving(Member& member) {
  if (member.leaving()) {
    if (leaving_.emplace(member.serial, &member).second) newly_leaving_.push_back(member.serial);
  } else if (!leaving_.empty()) {
    leaving_.erase(member.serial);
  }
  ledger_.Revalue(member.allocation.node);
}

void Cache::Reassign() {
  std::vector<Member*> moved;
  for (const auto& [name, member] : members_) {
    if (member->ours != AnswersTo(member->pod.scheduler_name) || member->of_peer != IsOfPeer(member->pod) ||
        member->expendable != IsExpendable(member->pod))
      moved.push_back(member.get());
  }
  std::ranges::sort(moved, {}, &Member::serial);
  for (Member* member : moved) {
    Pod pod = member->pod;
    RemovePod(pod.ref);
    Add(std::move(pod));
  }
}

void Cache::SetPeerNames(std::set<std::string> names) {
  if (names == peer_names_) return;
  peer_names_ = std::move(names);
  Reassign();
}

void Cache::Join(Member& member) {
  const Membership* membership = member.pod.membership.get();
  if (!membership && !member.evictable() && !member.of_peer) return;
  Gang& gang = membership ? GangNamed(membership->group, membership->instance) : NewGang();
  if (membership && !membership->workload.empty() && !gang.workload) {
    gang.workload = &RecordOf(membership->workload);
    gang.workload->gangs.push_back(&gang);
  }
  gang.members.push_back(&member);
  member.gang = &gang;
  Touch(gang);
}

void Cache::Leave(Member& member) {
  if (!member.gang) return;
  std::erase(member.gang->members, &member);
  Touch(*std::exchange(member.gang, nullptr));
}

Gang& Cache::NewGang() {
  Gang& gang = gangs_.emplace_back();
  gang.self = std::prev(gangs_.end());
  gang.rank.serial = next_serial_++;
  return gang;
}

Gang& Cache::GangNamed(const ObjectRef& group, const std::string& instance) {
  const auto [at, is_new] = gangs_by_key_.try_emplace(instance.empty() ? group.Key() : group.Key() + '/' + instance);
  if (!is_new) return *at->second;
  Gang& gang = NewGang();
  at->second = &gang;
  gang.key = at->first;
  gang.group = &RecordOf(group);
  gang.group->gangs.push_back(&gang);
  return gang;
}

void Cache::Retire(Gang& gang, Time now) {
  MUSTER_CHECK(IsSpent(gang) && !gang.hold && !gang.equivalents);
  CancelTimer(gang);
  SetRunningPriority(gang, std::nullopt);
  ledger_.queues().Repost(gang.queue, gang.usage, nullptr, {}, now);
  Unlink(gang.workload, gang);
  Unlink(gang.group, gang);
  if (!gang.key.empty()) gangs_by_key_.erase(gang.key);
  if (gang.touched) std::erase(touched_, &gang);
  gangs_.erase(gang.self);
}

void Cache::TouchAt(Gang& gang, Time time) {
  if (time >= gang.timer) return;
  CancelTimer(gang);
  timers_.emplace(std::pair(gang.timer = time, gang.rank.serial), &gang);
}

void Cache::CancelTimer(Gang& gang) {
  if (gang.timer != kNever) timers_.erase({std::exchange(gang.timer, kNever), gang.rank.serial});
}

void Cache::Tick(Time now) {
  while (!timers_.empty() && timers_.begin()->first.first <= now) {
    Gang& gang = *timers_.begin()->second;
    CancelTimer(gang);
    Touch(gang);
  }
  for (const uint64_t serial : std::exchange(newly_leaving_, {})) {
    if (const auto found = leaving_.find(serial); found != leaving_.end())
      found->second->leaving_since = std::min(found->second->leaving_since, now);
  }
}

void Cache::SetRunningPriority(Gang& gang, std::optional<int32_t> lowest) {
  const std::optional<int32_t> before = std::exchange(gang.running_priority, lowest);
  if (before == lowest) return;
  if (lowest) ++running_[*lowest];
  if (before && --running_[*before] == 0) running_.erase(*before);
}

void Cache::TouchAll() {
  for (Gang& gang : gangs_) Touch(gang);
}

}  // namespace muster
