#include "engine/policies/shared/in_the_way.h"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "engine/gangs/gang_request.h"
#include "engine/placement/victim_search.h"
#include "engine/policies/shared/gang_view.h"

namespace muster {

namespace {

class DispensablePods final : public VictimPolicy {
 public:
  DispensablePods(Cluster& cluster, Gang& waiting, const Quota& quota, const std::vector<Dispensable>& candidates)
      : cluster_(cluster), waiting_(waiting), quota_(quota), candidates_(candidates) {
    for (size_t i = 0; i < candidates.size(); ++i) {
      const Gang& gang = *candidates[i][0]->gang;
      if (&gang == &waiting || !std::ranges::all_of(candidates[i], &Member::bound)) continue;
      for (Allocation* allocation : AllocationsOf(i)) unlisted_.emplace(allocation, i);
    }
  }

  void ListVictims(Allocation& allocation, const Add& add) override {
    const Member* member = MemberOf(allocation);
    if (member && member->Draining(cluster_.now)) return add({.key = 2 * member->serial, .allocations = {&allocation}});
    const auto found = unlisted_.find(&allocation);
    if (found == unlisted_.end()) return;
    const size_t index = found->second;
    Victim victim{.price = {static_cast<int64_t>(index), 1}, .key = 2 * index + 1, .hold = HoldOf(index)};
    for (Allocation* each : AllocationsOf(index)) {
      unlisted_.erase(each);
      victim.allocations.push_back(each);
    }
    add(std::move(victim));
  }

  void Changed(const Victim& victim, std::span<Allocation* const> /*allocations*/, Transaction& txn) override {
    const Dispensable* pods = PodsOf(victim);
    if (!pods) return;
    const int sign = victim.taken ? -1 : +1;
    if (victim.hold) txn.Post(*victim.hold->queue, victim.hold->promise, sign);
    Quota quota;
    for (const Member* member : *pods) cluster_.ledger.AddQuota(member->allocation, quota);
    Usage usage{.user = (*pods)[0]->gang->user};
    usage.Add(Account::kUsed, quota);
    if (!(*pods)[0]->gang->terms.preemptible) usage.Add(Account::kPinned, quota);
    txn.Post(*(*pods)[0]->gang->queue, usage, sign);
  }

  bool Met() override {
    refusal_ = QuotaRefusalFor(cluster_, waiting_, quota_, Drain::kAfter);
    return !refusal_;
  }

  bool Helps(const Victim& victim) override {
    return PodsOf(victim) && refusal_->queue->Covers(*(*PodsOf(victim))[0]->gang->queue);
  }

  // Null for a pod that is leaving anyway.
  const Dispensable* PodsOf(const Victim& victim) const {
    return victim.key % 2 == 1 ? &candidates_[victim.key / 2] : nullptr;
  }

 private:
  // A gang's hold goes with the whole of it.
  Hold* HoldOf(size_t index) const {
    const Gang& gang = *candidates_[index][0]->gang;
    return std::ssize(candidates_[index]) == gang.bound ? gang.hold : nullptr;
  }

  std::vector<Allocation*> AllocationsOf(size_t index) const {
    std::vector<Allocation*> allocations;
    for (Member* member : candidates_[index]) allocations.push_back(&member->allocation);
    if (Hold* hold = HoldOf(index)) {
      for (Placeholder& place : hold->places) allocations.push_back(&place.allocation);
    }
    return allocations;
  }

  Cluster& cluster_;
  Gang& waiting_;
  const Quota& quota_;
  const std::vector<Dispensable>& candidates_;
  std::map<const Allocation*, size_t> unlisted_;
  std::optional<QuotaRefusal> refusal_;
};

}  // namespace

std::optional<Clearance> FindInTheWay(Cluster& cluster, Gang& waiting, const std::vector<Dispensable>& candidates) {
  const GangRequest request = MinimumRequest(cluster, waiting);
  if (request.members.empty()) return std::nullopt;
  Transaction txn(cluster.ledger);
  LiftOwnHolds(cluster, waiting, txn);
  DispensablePods policy(cluster, waiting, request.quota, candidates);
  VictimSearch search(cluster.placer, policy);
  if (!search.Solve(request.group)) return std::nullopt;
  Clearance clearance{.hold = HoldFor(cluster, waiting, Hold::Label::kPreemption, Hold::Awaits::kVictims,
                                      cluster.now + Member::kDrainTimeout)};
  for (const Victim* victim : search.Chosen()) {
    if (const Dispensable* pods = policy.PodsOf(*victim)) clearance.chosen.push_back(pods);
  }
  if (clearance.chosen.empty()) return std::nullopt;
  Cover(clearance.hold, request.group);
  return clearance;
}

std::vector<Gang*> StillWaiting(const Cluster& cluster, std::vector<Gang*> unplaced) {
  std::erase_if(unplaced, [&](const Gang* gang) {
    const bool lacks_minimum = gang->phase == GangPhase::kStarting || gang->phase == GangPhase::kRepairing;
    return !lacks_minimum || gang->HoldAwaits(Hold::Awaits::kVictims) || cluster.now < gang->not_before;
  });
  std::ranges::sort(unplaced, {}, [](const Gang* gang) { return std::pair(gang->phase, gang->rank); });
  return unplaced;
}

}  // namespace muster
