#include "engine/policies/preempt/victims_of_gang.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <set>
#include <string>
#include <utility>

#include "engine/policies/shared/gang_view.h"

namespace muster {
namespace {

using Right = PreemptionRights::Right;

// Far less than any work lost, so it only decides between equals: the fewest pods go.
constexpr double kLossPerPod = 2;

enum class KeyKind : uint8_t { kWhole, kMember, kSubgroup, kHold };
uint64_t VictimKey(KeyKind kind, uint64_t serial, int part = 0) {
  return (serial << 20 | static_cast<uint64_t>(part)) << 2 | static_cast<uint64_t>(kind);
}

std::vector<Member*> BoundMembers(std::span<Allocation* const> allocations) {
  std::vector<Member*> members;
  for (const Allocation* allocation : allocations) {
    if (Member* member = MemberOf(*allocation); member && member->bound()) members.push_back(member);
  }
  return members;
}

std::span<Allocation* const> AllocationsOf(const Victim& victim) {
  return {victim.allocations.data(), victim.allocations.size()};
}

// Null for a hold that goes by itself, or a pod that is leaving anyway.
Gang* EvictedGang(const Victim& victim) {
  const Member* first = victim.allocations.empty() ? nullptr : MemberOf(*victim.allocations[0]);
  return first && first->bound() ? first->gang : nullptr;
}

// A claim that these members share with others of their gang frees no quota while those stay.
void ExceptClaimsThatStay(const std::vector<Member*>& going, Quota& quota) {
  std::set<std::string> claims;
  for (const Member* member : going)
    claims.insert(member->allocation.shared_claims.begin(), member->allocation.shared_claims.end());
  for (const std::string& claim : claims) {
    const auto uses = [&](const Member* member) {
      return member->bound() && member->allocation.charged &&
             std::ranges::count(member->allocation.shared_claims, claim) > 0;
    };
    if (std::ranges::count_if(going[0]->gang->members, uses) > std::ranges::count_if(going, uses))
      quota.CountsClaim(claim);
  }
}

bool IsOutsider(const Gang& gang) { return std::ranges::none_of(gang.members, &Member::ours); }

// Null too for another scheduler's pods, which are charged to no queue.
const QueueNode* QueueOf(const Victim& victim) {
  const Gang* gang = EvictedGang(victim);
  if (gang && IsOutsider(*gang)) return nullptr;
  return gang ? gang->queue : victim.hold ? victim.hold->queue : nullptr;
}

// A gang that is partly bound comes before those that have only waited long.
bool HasFirstClaim(const Gang& gang, const Hold& hold) {
  return gang.phase == GangPhase::kRepairing && hold.queues_for_capacity();
}

bool MayDisplaceAny(Cluster& cluster, const Gang& gang, bool reclaims) {
  const std::optional<int32_t> lowest = cluster.ledger.holds().lowest_priority();
  return lowest && (*lowest < gang.wait->priority || reclaims || gang.phase == GangPhase::kRepairing);
}

}  // namespace

bool VictimsOfGang::MayTakeAny(Cluster& cluster, const Gang& gang, const Quota& quota) {
  if (gang.terms.idled) return false;
  const bool reclaims = PreemptionRights::MayReclaim(cluster, gang, quota);
  const std::optional<int32_t> lowest = cluster.cache.lowest_running_priority();
  return (gang.terms.may_preempt && (reclaims || (lowest && *lowest < gang.wait->priority))) ||
         MayDisplaceAny(cluster, gang, reclaims);
}

VictimsOfGang::VictimsOfGang(Cluster& cluster, VictimFloors& floors, Gang& gang, const Quota& quota, Reason& reason)
    : cluster_(cluster),
      floors_(floors),
      gang_(gang),
      quota_(quota),
      reason_(reason),
      rights_(cluster, gang, quota),
      draws_(cluster, gang),
      allowance_(cluster.eviction_limits),
      reclaims_(PreemptionRights::MayReclaim(cluster, gang, quota)),
      displaces_(MayDisplaceAny(cluster, gang, reclaims_)) {
  if (cluster.ledger.queues().all().size() == 1) return;
  for (Hold& hold : cluster.ledger.holds().all()) {
    if (hold.queues_for_capacity() && !hold.lifted) queued_.push_back(&hold);
  }
}

std::optional<Price> VictimsOfGang::Floor(NodeId node, const Shape& shape, int64_t /*missing*/) {
  if (displaces_ && cluster_.ledger.state(node).held_allocations > 0) return Price{};
  const VictimFloors::Floor& floor = floors_.On(node);
  const int64_t lacking = shape.least_gpu_milli() - floor.free_after_drain;
  if (floor.has_leaving && lacking <= 0) return Price{};
  const bool any =
      gang_.terms.may_preempt && floor.rank != INT64_MAX && (reclaims_ || floor.priority < gang_.wait->priority);
  // A gang's late members' places go with it.
  if (!any || (lacking > floor.evictable && cluster_.ledger.state(node).held_allocations == 0)) return std::nullopt;
  const int64_t freed = std::max<int64_t>(lacking, 0);
  const int64_t fewest = (freed + floor.largest - 1) / floor.largest;
  return Price{floor.rank, WorkLost(freed, floor.saved_at, cluster_.now) + kLossPerPod * static_cast<double>(fewest)};
}

Price VictimsOfGang::PriceOf(VictimKind kind, const QueueNode& queue, int32_t priority, double loss) const {
  return {VictimRank(kind, queue, priority, rights_.IsLastResort(queue)), loss};
}

void VictimsOfGang::ListVictims(Allocation& allocation, const Add& add) {
  const Member* member = MemberOf(allocation);
  if (member && member->Draining(cluster_.now))
    return add({.key = VictimKey(KeyKind::kMember, member->serial), .allocations = {&allocation}});
  if (allocation.hold && allocation.hold->priority) return ListHold(*allocation.hold, add);
  Gang* other = member ? member->gang : allocation.hold ? GangOf(*allocation.hold) : nullptr;
  if (!other || other == &gang_ || other->bound == 0 || other->terms.exempt || !gang_.terms.may_preempt) return;
  if ((other->members.size() > 1 || other->hold) && !listed_.insert(other).second) return;
  ListSpares(*other, add);
  ListWhole(*other, add);
}

void VictimsOfGang::ListOthers(const Add& add) {
  for (Hold& hold : cluster_.ledger.holds().all()) {
    if (hold.places.empty() && hold.priority) ListHold(hold, add);
  }
}

void VictimsOfGang::ListHold(Hold& hold, const Add& add) {
  if (hold.lifted || hold.owner == &gang_ || !listed_.insert(&hold).second) return;
  // A kept place is as safe as the pod that had it.
  if (hold.awaits == Hold::Awaits::kReplacements && (hold.pinned || !gang_.terms.may_preempt)) return;
  const bool first_claim = HasFirstClaim(gang_, hold);
  // To take a moved pod's place is to preempt that pod.
  if (!first_claim &&
      (rights_.Over(*hold.queue, *hold.priority) == Right::kNone || (!GangOf(hold) && !gang_.terms.may_preempt)))
    return;
  Victim victim{
      .price = PriceOf(VictimKind::kHold, *hold.queue, *hold.priority, static_cast<double>(hold.places.size())),
      // Among equals the youngest goes.
      .key = VictimKey(KeyKind::kHold, ~hold.serial),
      .hold = &hold};
  for (Placeholder& place : hold.places) victim.allocations.push_back(&place.allocation);
  add(std::move(victim));
}

// Priority alone gives a right over another scheduler's pods.
Right VictimsOfGang::RightOver(const Gang& other, int32_t priority) const {
  return rights_.Over(IsOutsider(other) ? *gang_.queue : *other.queue, priority);
}

// False for a pod that cannot go, or not yet.
bool VictimsOfGang::IsRipe(const Member& member) {
  if (!member.evictable() || !member.allocation.charged || cluster_.eviction_limits.IsPlug(member)) return false;
  const Time ripe = std::max(member.gang->spared_until, member.bind_unsettled() ? cluster_.now + std::chrono::seconds(1)
                                                        : member.gang->terms.ended
                                                            ? Time{}
                                                            : member.since + cluster_.settings.preemption.min_runtime);
  if (ripe > cluster_.now) reason_.retry_at = std::min(reason_.retry_at, ripe);
  return ripe <= cluster_.now;
}

void VictimsOfGang::ListWhole(Gang& other, const Add& add) {
  if (!other.terms.preemptible || RightOver(other, other.rank.priority) == Right::kNone || draws_.Shield(other)) return;
  Victim victim{.key = VictimKey(KeyKind::kWhole, other.rank.serial)};
  double loss = 0;
  for (Member* member : other.members) {
    if (!member->bound()) continue;
    if (!IsRipe(*member)) return;
    loss += WorkLost(GpusAtStake(cluster_.ledger, *member), SavedAt(*member), cluster_.now) + kLossPerPod;
    victim.allocations.push_back(&member->allocation);
  }
  if (other.holds_for_late_members()) {
    victim.hold = other.hold;
    for (Placeholder& place : other.hold->places) victim.allocations.push_back(&place.allocation);
  }
  victim.price = PriceOf(VictimKind::kWhole, *other.queue, other.rank.priority, loss);
  add(std::move(victim));
}

// Each member that the gang can do without, and each subgroup that it can do without as a whole.
void VictimsOfGang::ListSpares(Gang& other, const Add& add) {
  if (other.counted <= other.spec.min_members() || other.bound < 2 || !other.terms.spares_preemptible) return;
  std::vector<Member*> bound = other.members;
  std::erase_if(bound, [](const Member* member) { return !member->bound(); });
  const auto index = [](const Member* member) { return member->pod.membership->index; };
  std::ranges::stable_sort(bound, {}, index);
  // Members that are numbered go from the highest down, however long each has run.
  const Time earliest = SavedAt(*std::ranges::min(bound, {}, [](const Member* member) { return SavedAt(*member); }));
  std::vector<std::vector<Member*>> by_part(other.spec.parts.size());
  std::map<const Member*, double> losses;
  for (size_t i = 0; i < bound.size(); ++i) {
    const Member& member = *bound[i];
    const double order = 1 - static_cast<double>(i + 1) / static_cast<double>(bound.size());
    losses[&member] =
        WorkLost(GpusAtStake(cluster_.ledger, member), index(&member) ? earliest : SavedAt(member), cluster_.now) +
        kLossPerPod + order;
    for (int part = member.part; part > 0; part = other.spec.parts[part].parent) by_part[part].push_back(bound[i]);
  }
  const auto offer = [&](std::span<Member* const> members, uint64_t key) {
    Victim victim{.key = key};
    int32_t priority = INT32_MIN;
    for (Member* member : members) {
      const bool protects_itself = member->pod.wishes && member->pod.wishes->preemptible == false;
      if (protects_itself || draws_.Covers(*member) || !IsRipe(*member)) return;
      priority = std::max(priority, other.PriorityOf(*member));
      victim.price.loss += losses[member];
      victim.allocations.push_back(&member->allocation);
    }
    if (RightOver(other, priority) == Right::kNone || !TallyOf(other).CanSpare(members)) return;
    victim.price = PriceOf(VictimKind::kSpare, *other.queue, priority, victim.price.loss);
    add(std::move(victim));
  };
  for (Member* const& member : bound) offer({&member, 1}, VictimKey(KeyKind::kMember, member->serial));
  for (size_t part = 1; part < by_part.size(); ++part) {
    if (by_part[part].size() > 1 && other.spec.parts[part].topology && other.spec.parts[part].subgroup)
      offer(by_part[part], VictimKey(KeyKind::kSubgroup, other.rank.serial, static_cast<int>(part)));
  }
}

Tally& VictimsOfGang::TallyOf(const Gang& gang) {
  const auto known = tallies_.find(&gang);
  return known != tallies_.end() ? known->second
                                 : tallies_.emplace(&gang, Tally::OfCounted(gang.spec, gang.members)).first->second;
}

Quota VictimsOfGang::QuotaOf(const Victim& victim) const {
  Quota quota = victim.hold ? victim.hold->quota : Quota{};
  std::vector<Member*> members = BoundMembers(AllocationsOf(victim));
  // Those that went with an earlier victim are already off their queue's books.
  std::erase_if(members, [](const Member* member) { return !member->allocation.charged; });
  ExceptClaimsThatStay(members, quota);
  for (const Member* member : members) cluster_.ledger.AddQuota(member->allocation, quota);
  return quota;
}

bool VictimsOfGang::Allows(const Victim& victim, std::span<Allocation* const> allocations) {
  const std::vector<Member*> members = BoundMembers(allocations);
  if (!allowance_.Covers(members)) {
    reason_.budgets_in_the_way = true;
    return false;
  }
  const Gang* evicted = EvictedGang(victim);
  const bool first_claim = !evicted && !victim.allocations.empty() && victim.hold && HasFirstClaim(gang_, *victim.hold);
  if (const QueueNode* queue = QueueOf(victim);
      queue && queue != gang_.queue && !first_claim && !(evicted && evicted->terms.ended)) {
    // What a queue only waits for must not expose its other work, which would later reclaim its place.
    Transaction unheld(cluster_.ledger);
    for (const Hold* hold : victim.hold&& victim.hold->queues_for_capacity() ? std::vector<Hold*>() : queued_) {
      if (rights_.With(*queue).other_side->Covers(*hold->queue)) unheld.Post(*hold->queue, hold->promise, -1);
    }
    if (!rights_.StillOwed(*queue, QuotaOf(victim))) return false;
  }
  return members.empty() || victim.key == VictimKey(KeyKind::kWhole, evicted->rank.serial) ||
         TallyOf(*evicted).CanSpare(members);
}

void VictimsOfGang::Changed(const Victim& victim, std::span<Allocation* const> allocations, Transaction& txn) {
  const int sign = victim.taken ? +1 : -1;
  if (victim.hold) txn.Post(*victim.hold->queue, victim.hold->promise, -sign);
  if (victim.hold && victim.hold->queues_for_capacity()) {
    std::erase(queued_, victim.hold);
    if (!victim.taken) queued_.push_back(victim.hold);
  }
  for (const Allocation* allocation : allocations) {
    if (const Member* member = MemberOf(*allocation)) draws_.TakeBack(*member, sign, txn);
  }
  const Gang* evicted = EvictedGang(victim);
  if (!evicted) return;
  Quota quota;
  const auto tally = tallies_.find(evicted);
  const std::vector<Member*> members = BoundMembers(allocations);
  ExceptClaimsThatStay(members, quota);
  for (const Member* member : members) {
    allowance_.Spend(*member, sign);
    if (tally != tallies_.end()) tally->second.Add(*member, -sign);
    if (member->ours) cluster_.ledger.AddQuota(member->allocation, quota);
  }
  Usage usage{.user = evicted->user};
  usage.Add(Account::kUsed, quota);
  txn.Post(*evicted->queue, usage, -sign);
}

bool VictimsOfGang::Met() {
  refusal_ = QuotaRefusalFor(cluster_, gang_, quota_, Drain::kAfter);
  return !refusal_;
}

bool VictimsOfGang::Helps(const Victim& victim) {
  const QueueNode* queue = QueueOf(victim);
  const Gang* evicted = EvictedGang(victim);
  const UserId user = evicted ? evicted->user : victim.hold ? victim.hold->user : UserId::kNobody;
  const bool counts = refusal_->kind == QuotaRefusal::Kind::kLimit ||
                      (refusal_->kind == QuotaRefusal::Kind::kUserLimit && user == gang_.user);
  return queue && counts && refusal_->queue->Covers(*queue) && QuotaOf(victim).Find(refusal_->resource);
}

std::string VictimsOfGang::WhyEvicted(const Gang& evicted, int32_t priority) const {
  if (evicted.terms.ended) return fmt::format("Preempted by {}, as its own job has ended", gang_.Title());
  const Right right = RightOver(evicted, priority);
  if (right < Right::kByShare)
    return fmt::format("Preempted by {}, whose priority {} is above {}", gang_.Title(), gang_.wait->priority, priority);
  const PreemptionRights::Standing& standing = rights_.With(*evicted.queue);
  const std::string& own = standing.own_side->name;
  const std::string& other = standing.other_side->name;
  const std::string why =
      right == Right::kByGuarantee
          ? fmt::format("queue {} needs its guarantee, and queue {} is above its own", standing.guarantor->name, other)
      : standing.own_side->spec.priority > standing.other_side->spec.priority
          ? fmt::format("queue {} has a higher priority than queue {}", own, other)
          : fmt::format("queue {} has more GPUs for its weight than queue {}", other, own);
  return fmt::format("Reclaimed for {}: {}", gang_.Title(), why);
}

void VictimsOfGang::AddToPlan(const Victim& victim, Plan& plan) {
  if (victim.hold) plan.displaced.push_back(victim.hold);
  const Gang* evicted = EvictedGang(victim);
  if (!evicted) return;
  const std::vector<Member*> members = BoundMembers(AllocationsOf(victim));
  const bool whole = victim.key == VictimKey(KeyKind::kWhole, evicted->rank.serial);
  const int32_t priority = whole ? evicted->rank.priority : evicted->PriorityOf(*members[0]);
  const bool reclaims = RightOver(*evicted, priority) >= Right::kByShare;
  const std::string message = WhyEvicted(*evicted, priority);
  for (Member* member : members) {
    if (listed_.insert(member).second)
      plan.evictions.push_back({member, reclaims ? "Reclaimed" : "Preempted", message});
  }
}

}  // namespace muster
