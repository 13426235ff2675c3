#include "engine/eviction/evictor.h"

#include <fmt/format.h>

#include <algorithm>

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr Duration kEvictionRetry = 5s;
// How long a gang that the API server would not evict is left out of proposals.
constexpr Duration kSparedFor = 1min;
// How long a gang whose hold was displaced goes without another, so that two gangs cannot trade one back and forth.
constexpr Duration kDisplacedFor = 10s;

}  // namespace

void Evictor::SetBudget(DisruptionBudget budget) {
  Budget& stored = budgets_[budget.ref.ns][budget.ref.name];
  stored.spec = std::move(budget);
  std::erase_if(stored.unseen, [&](const ObjectRef& pod) {
    return !errands_.contains(pod.uid) || std::ranges::count(stored.spec.disrupted_pods, pod.name) > 0;
  });
}

void Evictor::RemoveBudget(const ObjectRef& ref) {
  budgets_[ref.ns].erase(ref.name);
  if (budgets_[ref.ns].empty()) budgets_.erase(ref.ns);
}

std::vector<const Evictor::Budget*> Evictor::BudgetsOf(const Pod& pod) const {
  std::vector<const Budget*> matching;
  const auto in_namespace = budgets_.find(pod.ref.ns);
  if (in_namespace == budgets_.end()) return matching;
  for (const auto& [name, budget] : in_namespace->second) {
    if (budget.spec.selector && budget.spec.selector->Matches(pod.labels)) matching.push_back(&budget);
  }
  return matching;
}

bool Evictor::Allowance::Covers(std::span<Member* const> victims) const {
  std::map<const Budget*, int> wanted;
  for (const Member* victim : victims) {
    const std::vector<const Budget*> budgets = evictor_.BudgetsOf(victim->pod);
    // The API server evicts no pod that is under two budgets.
    if (budgets.size() > 1) return false;
    if (!budgets.empty()) ++wanted[budgets[0]];
  }
  return std::ranges::all_of(wanted, [&](const auto& item) {
    const auto& [budget, count] = item;
    const auto spent = spent_.find(budget->spec.ref.Path());
    return count + (spent == spent_.end() ? 0 : spent->second) + std::ssize(budget->unseen) <=
           budget->spec.disruptions_allowed;
  });
}

void Evictor::Allowance::Spend(const Member& victim, int sign) {
  for (const Budget* budget : evictor_.BudgetsOf(victim.pod)) spent_[budget->spec.ref.Path()] += sign;
}

bool Evictor::KeepsMinimum(const Gang& gang, std::span<Member* const> victims) {
  if (std::ssize(victims) == gang.bound) return true;
  if (gang.counted - std::ssize(victims) < gang.terms.min_members) return false;
  const auto keeps = [&](int minimum, const auto& belongs) {
    const auto leaving = std::ranges::count_if(victims, belongs);
    const auto counting = [&](const Member* member) { return member->counts() && belongs(member); };
    return leaving == 0 || std::ranges::count_if(gang.members, counting) - leaving >= minimum;
  };
  const auto keeps_role = [&](const Role* role) {
    return keeps(role->min_members, [&](const Member* member) { return SameRole(member->role(), role->name); });
  };
  const auto keeps_subgroup = [&](const SubgroupPolicy& policy) {
    return std::ranges::all_of(victims, [&](const Member* victim) {
      return keeps(policy.size, [&](const Member* member) {
        return policy.selector.Matches(member->pod.labels) &&
               std::ranges::all_of(policy.match_label_keys, [&](const std::string& key) {
                 return member->pod.labels.Find(key) == victim->pod.labels.Find(key);
               });
      });
    });
  };
  return std::ranges::all_of(gang.terms.roles, keeps_role) && std::ranges::all_of(gang.terms.subgroups, keeps_subgroup);
}

bool Evictor::Permits(const Proposal& proposal, Time now) const {
  if (proposal.per_minute) {
    const auto recent = paced_.end() - std::ranges::upper_bound(paced_, now - 1min);
    if (recent > 0 && recent + std::ssize(proposal.victims) > *proposal.per_minute) return false;
  }
  std::vector<Member*> victims;
  std::map<Gang*, std::vector<Member*>> by_gang;
  for (const Proposal::Victim& victim : proposal.victims) {
    if (!victim.member->ours || !victim.member->bound() || victim.member->bind_unsettled()) return false;
    if (proposal.cool_down > 0s && now < victim.member->since + proposal.cool_down) return false;
    victims.push_back(victim.member);
    by_gang[victim.member->gang].push_back(victim.member);
  }
  const auto keeps_minimum = [](const auto& item) { return KeepsMinimum(*item.first, item.second); };
  return (proposal.breaks_minimums || std::ranges::all_of(by_gang, keeps_minimum)) && Allowance(*this).Covers(victims);
}

bool Evictor::Carry(Proposal proposal, Time now) {
  if (!Permits(proposal, now)) return false;
  if (proposal.per_minute) {
    paced_.erase(paced_.begin(), std::ranges::upper_bound(paced_, now - 1min));
    paced_.insert(paced_.end(), proposal.victims.size(), now);
  }
  for (Hold* hold : proposal.displaced) {
    hold->gang->starves_from = now + kDisplacedFor;
    roster_.Touch(*hold->gang);
    holds_.End(*hold, now);
  }
  std::optional<ObjectRef> beneficiary;
  if (proposal.hold) {
    const Hold& hold = holds_.Begin(std::move(*proposal.hold), now);
    if (hold.gang) roster_.Touch(*hold.gang);
    if (!hold.places.empty()) beneficiary = hold.places.front().pod.ref;
  }
  std::map<const Gang*, int> victims_by_gang;
  for (const Proposal::Victim& victim : proposal.victims) ++victims_by_gang[victim.member->gang];
  for (Proposal::Victim& victim : proposal.victims) {
    const Pod& pod = victim.member->pod;
    for (const Budget* budget : BudgetsOf(pod)) budgets_[pod.ref.ns][budget->spec.ref.name].unseen.push_back(pod.ref);
    Gang* gang = victim.member->gang;
    const bool with_gang = gang->terms.min_members > 1 && victims_by_gang[gang] == gang->bound;
    Send(*victim.member, {{pod.ref, std::move(victim.reason), std::move(victim.message), with_gang}, beneficiary}, now);
  }
  return true;
}

bool Evictor::EvictWhole(Gang& gang, const std::string& reason, const std::string& message, Time now) {
  Proposal proposal;
  for (Member* member : gang.members) {
    if (member->bound()) proposal.victims.push_back({member, reason, message});
  }
  if (gang.hold) proposal.displaced.push_back(gang.hold);
  return now >= gang.spared_until && Carry(std::move(proposal), now);
}

void Evictor::Send(Member& member, Errand errand, Time now) {
  member.eviction = Member::Eviction::kSent;
  member.leaving_since = std::min(member.leaving_since, now);
  roster_.UpdateLeaving(member);
  roster_.Touch(*member.gang);
  decisions_.emplace_back(errand.evict);
  errands_.insert_or_assign(member.pod.ref.uid, std::move(errand));
}

void Evictor::Answered(const ObjectRef& pod, EvictionOutcome outcome, Time now) {
  const auto errand = errands_.find(pod.uid);
  if (errand == errands_.end()) return;
  Member* member = roster_.Find(pod);
  if (!member || outcome == EvictionOutcome::kAccepted) {
    if (member) member->eviction = Member::Eviction::kAccepted;
    errands_.erase(errand);
    return;
  }
  member->eviction = Member::Eviction::kFailed;
  errand->second.refused = outcome == EvictionOutcome::kRefused;
  retry_at_ = std::min(retry_at_, now + kEvictionRetry);
}

void Evictor::Retry(Time now) {
  if (now < retry_at_) return;
  retry_at_ = kNever;
  std::vector<Errand> failed;
  std::erase_if(errands_, [&](const auto& item) {
    const Member* member = roster_.Find(item.second.evict.pod);
    if (!member || !member->placed || member->pod.terminating) return true;
    if (member->eviction == Member::Eviction::kFailed) failed.push_back(item.second);
    return false;
  });
  for (Errand& errand : failed) {
    Member& member = *roster_.Find(errand.evict.pod);
    // A gang that has lost members to this eviction is of no use to anyone, so it is seen through.
    const auto stays = [](const Member* other) {
      return other->counts() || (other->placed && other->eviction == Member::Eviction::kFailed);
    };
    const bool torn = std::ranges::count_if(member.gang->members, stays) < member.gang->terms.min_members;
    if (errand.refused && !(torn && errand.beneficiary)) {
      GiveUp(member, errand, now);
    } else {
      Send(member, std::move(errand), now);
    }
  }
}

void Evictor::GiveUp(Member& member, const Errand& errand, Time now) {
  member.eviction = Member::Eviction::kNone;
  member.leaving_since = kNever;
  member.gang->spared_until = now + kSparedFor;
  roster_.UpdateLeaving(member);
  roster_.Touch(*member.gang);
  for (const Budget* budget : BudgetsOf(member.pod)) {
    std::erase(budgets_[member.pod.ref.ns][budget->spec.ref.name].unseen, member.pod.ref);
  }
  errands_.erase(member.pod.ref.uid);
  const Member* beneficiary = errand.beneficiary ? roster_.Find(*errand.beneficiary) : nullptr;
  if (!beneficiary || !beneficiary->gang || !beneficiary->gang->hold) return;
  holds_.End(*beneficiary->gang->hold, now);
  roster_.Touch(*beneficiary->gang);
  decisions_.emplace_back(Notice{beneficiary->pod.ref, true, "EvictionRefused",
                                 fmt::format("The API server refused to evict {}", member.pod.ref.Path())});
}

}  // namespace muster
