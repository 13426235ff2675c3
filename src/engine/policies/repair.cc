#include "engine/policies/repair.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "engine/gangs/member.h"
#include "engine/ledger/holds.h"
#include "engine/ledger/transaction.h"
#include "engine/placement/group_request.h"
#include "engine/policies/shared/gang_view.h"
#include "engine/policies/shared/place_each.h"

namespace muster {

std::optional<Plan> HoldForRepair(Cluster& cluster, Gang& gang, const GangRequest& request) {
  const Time since = std::min(gang.partial_since, gang.hold ? gang.hold->since : cluster.now);
  Hold hold = HoldFor(cluster, gang, Hold::Label::kRepair, Hold::Awaits::kPods, since + gang.terms.timeout);
  hold.since = since;
  if (hold.expires <= cluster.now || cluster.now < gang.starves_from) return std::nullopt;
  Transaction txn(cluster.ledger);
  LiftOwnHolds(cluster, gang, txn);
  if (QuotaRefusalFor(cluster, gang, request.quota) || !cluster.placer.FitsEmptyCluster(request.group))
    return std::nullopt;
  HoldWhatFits(cluster, request.group, {nullptr}, txn, hold);
  if (hold.places.size() <= (gang.hold ? gang.hold->places.size() : 0)) return std::nullopt;
  return Plan{.hold = std::move(hold)};
}

std::optional<Plan> EvictIfStranded(const Cluster& cluster, Gang& gang) {
  if (gang.was_whole || gang.terms.ended || !gang.partial() || cluster.now < gang.partial_since + gang.terms.timeout)
    return std::nullopt;
  return PlanToEvictWhole(gang, "GangTimeout",
                          fmt::format("{} had only {} of the {} members that it needs after {}", gang.Title(),
                                      gang.counted, gang.spec.min_members(), FormatDuration(gang.terms.timeout)));
}

std::optional<Plan> FinishEviction(const Cluster& cluster, Gang& gang) {
  constexpr Duration kMarkLasts = std::chrono::minutes(10);
  const auto spared = [&](const Member* member) {
    return member->bound() && (!member->pod.doomed || *member->pod.doomed + kMarkLasts < cluster.now);
  };
  if (!gang.partial() || std::ranges::any_of(gang.members, spared)) return std::nullopt;
  return PlanToEvictWhole(gang, "GangEviction",
                          fmt::format("The eviction of {} was cut short, and is being finished", gang.Title()));
}

std::optional<Plan> EndNeedlessHold(Gang& gang) {
  if (!gang.hold || gang.HoldAwaits(Hold::Awaits::kReplacements)) return std::nullopt;
  const Wait* wait = gang.wait.get();
  const bool wanted = wait && (!wait->has_minimum || gang.HoldAwaits(Hold::Awaits::kVictims)) &&
                      (gang.HoldAwaits(Hold::Awaits::kPods) ? gang.bound > 0 : !wait->blocker);
  return wanted ? std::nullopt : std::optional(Plan{.ended = {gang.hold}});
}

}  // namespace muster
