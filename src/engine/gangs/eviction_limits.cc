#include "engine/gangs/eviction_limits.h"

#include <algorithm>
#include <chrono>

namespace muster {
namespace {

bool CountsAgainst(const DisruptionBudget& budget, const Pod& pod) { return pod.ready || !budget.unready_may_go; }

}  // namespace

void EvictionLimits::SetBudget(DisruptionBudget budget) {
  Budget& stored = budgets_[budget.ref.ns][budget.ref.name];
  stored.spec = std::move(budget);
  std::erase_if(stored.unseen, [&](const ObjectRef& pod) {
    return !unanswered_.contains(pod.uid) || std::ranges::count(stored.spec.disrupted_pods, pod.name) > 0;
  });
}

void EvictionLimits::RemoveBudget(const ObjectRef& ref) {
  budgets_[ref.ns].erase(ref.name);
  if (budgets_[ref.ns].empty()) budgets_.erase(ref.ns);
}

std::vector<const EvictionLimits::Budget*> EvictionLimits::BudgetsOf(const Pod& pod) const {
  std::vector<const Budget*> matching;
  const auto in_namespace = budgets_.find(pod.ref.ns);
  if (in_namespace == budgets_.end()) return matching;
  for (const auto& [name, budget] : in_namespace->second) {
    if (budget.spec.selector && budget.spec.selector->Matches(pod.labels)) matching.push_back(&budget);
  }
  return matching;
}

void EvictionLimits::NoteSent(const Pod& pod) {
  unanswered_.insert(pod.ref.uid);
  for (const Budget* budget : BudgetsOf(pod)) {
    if (CountsAgainst(budget->spec, pod)) budgets_[pod.ref.ns][budget->spec.ref.name].unseen.push_back(pod.ref);
  }
}

void EvictionLimits::NoteGivenUp(const Pod& pod) {
  unanswered_.erase(pod.ref.uid);
  for (const Budget* budget : BudgetsOf(pod)) std::erase(budgets_[pod.ref.ns][budget->spec.ref.name].unseen, pod.ref);
}

bool EvictionLimits::PaceAllows(size_t evictions, int per_minute, Time now) const {
  const auto recent = paced_.end() - std::ranges::upper_bound(paced_, now - std::chrono::minutes(1));
  return recent == 0 || recent + static_cast<int64_t>(evictions) <= per_minute;
}

void EvictionLimits::NotePaced(size_t evictions, Time now) {
  paced_.erase(paced_.begin(), std::ranges::upper_bound(paced_, now - std::chrono::minutes(1)));
  paced_.insert(paced_.end(), evictions, now);
}

bool EvictionLimits::Allowance::Covers(std::span<Member* const> victims) const {
  std::map<const Budget*, int> wanted;
  for (const Member* victim : victims) {
    const std::vector<const Budget*> budgets = limits_.BudgetsOf(victim->pod);
    // The API server evicts no pod that is under two budgets.
    if (budgets.size() > 1) return false;
    if (!budgets.empty() && CountsAgainst(budgets[0]->spec, victim->pod)) ++wanted[budgets[0]];
  }
  return std::ranges::all_of(wanted, [&](const auto& item) {
    const auto& [budget, count] = item;
    const auto spent = spent_.find(budget);
    return count + (spent == spent_.end() ? 0 : spent->second) + std::ssize(budget->unseen) <=
           budget->spec.disruptions_allowed;
  });
}

void EvictionLimits::Allowance::Spend(const Member& victim, int sign) {
  for (const Budget* budget : limits_.BudgetsOf(victim.pod))
    spent_[budget] += CountsAgainst(budget->spec, victim.pod) ? sign : 0;
}

}  // namespace muster
