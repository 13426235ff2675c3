#include "engine/eviction/preemption.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <set>

#include "engine/eviction/clearing.h"
#include "engine/eviction/draws.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

// How long victims get to go, and so how long their place is held.
constexpr Duration kDrainTimeout = 15min;

enum class Tier : uint8_t { kHold, kElastic, kWhole };
enum class Right : uint8_t { kNone, kByPriority, kByGuarantee };

int64_t RankOf(Tier tier, const Gang& victim, bool last_resort) {
  const int64_t queue_priority = std::clamp(victim.queue->spec.priority, 0, (1 << 24) - 1);
  return (int64_t{last_resort} << 60) + (static_cast<int64_t>(tier) << 58) + (queue_priority << 33) +
         victim.rank.priority;
}

// GPU-seconds since the last checkpoint. Work with no GPU loses little, but more than none.
double WorkLost(const Member& member, Time now) {
  const Time from = std::max(member.since, member.gang->wishes().last_checkpoint.value_or(member.since));
  const double seconds = std::chrono::duration<double>(std::max(now - from, Duration{0})).count() + 1;
  const Shape& shape = *member.entry.shape;
  const int64_t milli =
      std::max<int64_t>(shape.gpu_milli, UsesDevices(member.entry) && shape.gpu_milli == 0 ? kWholeGpu : 0);
  return (static_cast<double>(milli) + 1) / kWholeGpu * seconds;
}

// The queue on the way up from `queue` at which its path parts from that of `other`.
const QueueNode& SideOf(const QueueNode& queue, const QueueNode& other) {
  const QueueNode* side = &queue;
  while (!side->Covers(other) && !side->parent->Covers(other)) side = side->parent;
  return *side;
}

// One gang's search for victims, and the terms on which it may take them.
class VictimSearch final : public Clearing::Terms {
 public:
  VictimSearch(Cluster& cluster, Gang& gang, const Lineup& lineup)
      : cluster_(cluster), gang_(gang), lineup_(lineup), allowance_(cluster.evictor) {}

  std::optional<Proposal> Plan(PreemptionOutcome& outcome) {
    outcome_ = &outcome;
    Trial trial(cluster_.ledger);
    QueueTrial queue_trial(cluster_.queues);
    LiftOwnClaims(gang_, trial, queue_trial);
    const bool may_evict =
        gang_.terms.may_preempt && (AnyLowerPriority() || cluster_.queues.Guarantor(*gang_.queue, lineup_.quota));
    // A pod that was nominated before a restart gets its hold back, even if its victims are all on their way.
    const bool resumes =
        std::ranges::any_of(lineup_.members, [](const Member* m) { return !m->pod.nominated_node.empty(); });
    const bool may_displace =
        std::ranges::any_of(cluster_.holds.all(), [&](const Hold& hold) { return MayDisplace(hold); });
    if (!may_evict && !may_displace && !resumes) return std::nullopt;

    LiftLeaving(cluster_, trial);
    Draws draws(cluster_, gang_);
    draws_ = &draws;
    for (const auto& [serial, member] : cluster_.roster.leaving()) {
      if (!member->entry.charged) draws.TakeBack(*member, +1);
    }
    for (const Hold& hold : cluster_.holds.all()) {
      if (hold.kind == Hold::Kind::kStarvation && hold.gang != &gang_) starving_.push_back(&hold);
    }
    std::vector<Gang*> candidates;
    std::vector<Gang*> last_resorts;
    if (may_evict) {
      for (Gang& other : cluster_.roster.gangs()) {
        if (MayEvict(other)) (IsLastResort(other) ? last_resorts : candidates).push_back(&other);
      }
    }
    std::optional<Proposal> proposal = Search(candidates, resumes);
    if (proposal || last_resorts.empty()) return proposal;
    candidates.insert(candidates.end(), last_resorts.begin(), last_resorts.end());
    return Search(candidates, resumes);
  }

  bool Allows(const Blocker& blocker, std::span<Entry* const> entries) override {
    const Gang& victim = *blocker.gang;
    std::vector<Member*> members = MembersOf(entries);
    if (!allowance_.Covers(members)) {
      outcome_->budgets_in_the_way = true;
      return false;
    }
    if (victim.queue != gang_.queue) {
      // What a queue only waits for must not expose its other work, which would later reclaim its place.
      const bool only_waits = blocker.hold && blocker.hold->kind == Hold::Kind::kStarvation;
      QueueTrial unheld(cluster_.queues);
      for (const Hold* hold : starving_) {
        if (!only_waits && StandingWith(*victim.queue).other_side->Covers(*hold->queue))
          unheld.Lift(hold->queue, hold->promise);
      }
      if (!StillOwed(victim, QuotaOf(blocker), blocker.count > 0 && members.empty())) return false;
    }
    if (members.empty() || std::ssize(members) == victim.bound) return true;
    for (Member* member : victim.members) {
      if (member->bound() && !member->entry.charged) members.push_back(member);
    }
    return Evictor::KeepsMinimum(victim, members);
  }

  void Changed(const Blocker& blocker, std::span<Entry* const> entries) override {
    const int sign = blocker.taken ? +1 : -1;
    if (blocker.hold) cluster_.queues.Post(*blocker.hold->queue, blocker.hold->promise, -sign);
    if (blocker.hold && blocker.hold->kind == Hold::Kind::kStarvation) {
      std::erase(starving_, blocker.hold);
      if (!blocker.taken) starving_.push_back(blocker.hold);
    }
    Quota quota;
    for (const Member* member : MembersOf(entries)) {
      allowance_.Spend(*member, sign);
      draws_->TakeBack(*member, sign);
      quota.Add(member->entry, cluster_.ledger);
    }
    Usage usage;
    usage.Add(Account::kUsed, quota);
    cluster_.queues.Post(*blocker.gang->queue, usage, -sign);
  }

  bool Met() override {
    refusal_ = cluster_.queues.Refusal(*gang_.queue, {lineup_.quota, !gang_.terms.preemptible, /*after_drain=*/true});
    return !refusal_;
  }

  bool Helps(const Blocker& blocker) override {
    return refusal_->kind == QuotaRefusal::Kind::kLimit && refusal_->queue->Covers(*blocker.gang->queue) &&
           QuotaOf(blocker).Find(refusal_->resource);
  }

 private:
  // What the gang's queue may do to another, as things stood before any victim was chosen.
  struct Standing {
    const QueueNode* guarantor = nullptr;  // On its own side, the queue whose guarantee has room for the gang.
    const QueueNode* other_side = nullptr;
    bool reclaimable = true;
    bool last_resort = false;  // Its own side has borrowed too, and should be the one to give back.
    bool deserves_more = false;
  };

  std::optional<Proposal> Search(const std::vector<Gang*>& candidates, bool resumes) {
    outcome_->reach.reset();
    Clearing clearing(cluster_.ledger, cluster_.rankings, cluster_.placer, *this);
    clearing_ = &clearing;
    AddHolds();
    for (Gang* other : candidates) AddGang(*other);
    if (clearing.empty() && !resumes) return std::nullopt;
    if (!clearing.Solve(lineup_.party)) {
      outcome_->reach = clearing.reach();
      return std::nullopt;
    }
    Trial placement(cluster_.ledger);
    if (!cluster_.placer.Place(lineup_.party, placement)) return std::nullopt;
    return Propose();
  }

  static std::vector<Member*> MembersOf(std::span<Entry* const> entries) {
    std::vector<Member*> members;
    for (const Entry* entry : entries) {
      if (entry->member) members.push_back(entry->member);
    }
    return members;
  }

  Quota QuotaOf(const Blocker& blocker) const {
    Quota quota;
    for (const Member* member : MembersOf(clearing_->EntriesOf(blocker))) quota.Add(member->entry, cluster_.ledger);
    if (!blocker.hold) return quota;
    for (const Usage::Posting& posting : blocker.hold->promise.postings) {
      if (posting.account == Account::kPromised) quota.Add(posting.resource, posting.amount);
    }
    return quota;
  }

  // Members above the minimum have no right but their queue's guarantee.
  bool Outranks(int32_t priority) const {
    return priority < gang_.rank.priority && gang_.wait->stage != Stage::kElastic;
  }

  bool AnyLowerPriority() const {
    const std::map<int32_t, int>& bound = cluster_.bound_gangs_by_priority;
    return !bound.empty() && Outranks(bound.begin()->first);
  }

  const Standing& StandingWith(const QueueNode& other) {
    const auto [at, is_new] = standings_.try_emplace(&other);
    Standing& standing = at->second;
    if (!is_new) return standing;
    const QueueTree& queues = cluster_.queues;
    const QueueNode& own_side = SideOf(*gang_.queue, other);
    standing.other_side = &SideOf(other, *gang_.queue);
    for (const QueueNode* up = &other; up != standing.other_side->parent; up = up->parent)
      standing.reclaimable &= up->spec.reclaimable;
    standing.guarantor = queues.Guarantor(*gang_.queue, lineup_.quota, &own_side);
    standing.last_resort = standing.guarantor && standing.guarantor != &own_side;
    standing.deserves_more =
        queues.WeightedShare(own_side, cluster_.now) <= queues.WeightedShare(*standing.other_side, cluster_.now);
    return standing;
  }

  // Priority counts between queues only in favour of the one with the smaller share, or it would undo the weights.
  Right RightOver(const Gang& other) {
    const bool outranks = Outranks(other.rank.priority);
    if (other.queue == gang_.queue) return outranks ? Right::kByPriority : Right::kNone;
    const Standing& standing = StandingWith(*other.queue);
    if (!standing.reclaimable) return Right::kNone;
    if (standing.guarantor) return Right::kByGuarantee;
    return outranks && standing.deserves_more ? Right::kByPriority : Right::kNone;
  }

  bool MayEvict(const Gang& other) {
    return other.bound > 0 && &other != &gang_ && other.terms.preemptible && !other.terms.exempt &&
           RightOver(other) != Right::kNone;
  }

  bool IsLastResort(const Gang& other) { return other.queue != gang_.queue && StandingWith(*other.queue).last_resort; }

  int64_t RankFor(Tier tier, const Gang& victim) { return RankOf(tier, victim, IsLastResort(victim)); }

  // Only what another queue has borrowed can be taken. A guarantee may take a gang that straddles the other's own,
  // but priority may not: what was left would be entitled to take it back.
  bool StillOwed(const Gang& victim, const Quota& quota, bool only_a_hold) {
    const Standing& standing = StandingWith(*victim.queue);
    if (only_a_hold && gang_.wait->stage == Stage::kRepair) return true;
    for (const QueueNode* up = victim.queue; up != standing.other_side->parent; up = up->parent) {
      if (cluster_.queues.Guarantees(*up, quota, /*adding=*/false)) return false;
      const auto dips = [&](const Need& need) {
        return up->Taken(need.resource) - need.amount < up->guarantee.Find(need.resource).value_or(0);
      };
      if (!standing.guarantor && std::ranges::any_of(quota, dips)) return false;
    }
    return true;
  }

  bool MayDisplace(const Hold& hold) {
    if (!hold.gang || hold.gang == &gang_ || hold.kind == Hold::Kind::kLateMembers) return false;
    const bool first_claim = gang_.wait->stage == Stage::kRepair;
    if (hold.kind == Hold::Kind::kStarvation && first_claim) return true;
    return RightOver(*hold.gang) != Right::kNone;
  }

  void AddHolds() {
    for (Hold& hold : cluster_.holds.all()) {
      if (!MayDisplace(hold)) continue;
      std::vector<Entry*> entries;
      for (Standin& place : hold.places) entries.push_back(&place.entry);
      clearing_->Add({.price = {RankFor(Tier::kHold, *hold.gang), static_cast<double>(entries.size())},
                      .gang = hold.gang,
                      .hold = &hold},
                     entries);
    }
  }

  void AddGang(Gang& other) {
    entries_.clear();
    Time ripe = other.spared_until;
    double loss = 0;
    bool whole = !draws_->Shield(other);
    for (Member* member : other.members) {
      if (!member->bound()) continue;
      if (!member->ours || cluster_.evictor.IsPlug(*member)) {
        whole = false;
        continue;
      }
      const Time own_ripe =
          member->bind_unsettled() ? cluster_.now + 1s : member->since + cluster_.settings.preemption.min_runtime;
      ripe = std::max(ripe, own_ripe);
      loss += WorkLost(*member, cluster_.now);
      entries_.push_back(&member->entry);
      if (other.counted > other.terms.min_members && other.bound > 1 && !draws_->Covers(*member) &&
          std::max(own_ripe, other.spared_until) <= cluster_.now) {
        // Of equals, the member that came last goes first.
        const double order = 1e-6 / static_cast<double>(entries_.size());
        clearing_->Add(
            {.price = {RankFor(Tier::kElastic, other), WorkLost(*member, cluster_.now) + order}, .gang = &other},
            {&entries_.back(), 1});
      }
    }
    if (ripe > cluster_.now) outcome_->retry_at = std::min(outcome_->retry_at, ripe);
    if (!whole || ripe > cluster_.now) return;
    Hold* hold = other.hold && other.hold->kind == Hold::Kind::kLateMembers ? other.hold : nullptr;
    if (hold) {
      for (Standin& place : hold->places) entries_.push_back(&place.entry);
    }
    clearing_->Add({.price = {RankFor(Tier::kWhole, other), loss}, .gang = &other, .hold = hold}, entries_);
  }

  Proposal Propose() {
    Proposal proposal;
    proposal.hold = {.kind = Hold::Kind::kPreemption,
                     .gang = &gang_,
                     .since = cluster_.now,
                     .expires = cluster_.now + kDrainTimeout};
    proposal.hold->Cover(lineup_.party.AllSeats());
    std::set<const Member*> listed;
    for (const Blocker* blocker : clearing_->chosen()) {
      const Gang& victim = *blocker->gang;
      if (blocker->hold) proposal.displaced.push_back(blocker->hold);
      const bool reclaims = RightOver(victim) == Right::kByGuarantee;
      const std::string message =
          reclaims ? fmt::format("Reclaimed for {}: queue {} needs its guarantee, and queue {} is above its own",
                                 gang_.Title(), StandingWith(*victim.queue).guarantor->name,
                                 StandingWith(*victim.queue).other_side->name)
                   : fmt::format("Preempted by {}, whose priority {} is above {}", gang_.Title(), gang_.rank.priority,
                                 victim.rank.priority);
      for (Member* member : MembersOf(clearing_->EntriesOf(*blocker))) {
        if (listed.insert(member).second)
          proposal.victims.push_back({member, reclaims ? "Reclaimed" : "Preempted", message});
      }
    }
    return proposal;
  }

  Cluster& cluster_;
  Gang& gang_;
  const Lineup& lineup_;
  Evictor::Allowance allowance_;
  PreemptionOutcome* outcome_ = nullptr;
  Clearing* clearing_ = nullptr;
  Draws* draws_ = nullptr;
  boost::unordered_flat_map<const QueueNode*, Standing> standings_;
  std::optional<QuotaRefusal> refusal_;
  std::vector<const Hold*> starving_;  // Other gangs' holds of that kind, less those chosen to end.
  std::vector<Entry*> entries_;
};

}  // namespace

void LiftLeaving(Cluster& cluster, Trial& trial) {
  for (const auto& [serial, member] : cluster.roster.leaving()) {
    member->leaving_since = std::min(member->leaving_since, cluster.now);
    if (cluster.now < member->leaving_since + kDrainTimeout) trial.Lift(member->entry);
  }
}

PreemptionOutcome Preempt(Cluster& cluster, Gang& gang, const Lineup& lineup) {
  PreemptionOutcome outcome;
  std::optional<Proposal> proposal = VictimSearch(cluster, gang, lineup).Plan(outcome);
  outcome.made_room = proposal && cluster.evictor.Carry(std::move(*proposal), cluster.now);
  return outcome;
}

}  // namespace muster
