#include "engine/policies/starvation.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <string>
#include <utility>

#include "engine/base/amounts.h"
#include "engine/gangs/run_time.h"
#include "engine/ledger/holds.h"
#include "engine/ledger/transaction.h"
#include "engine/policies/shared/gang_view.h"
#include "engine/quota/queue_tree.h"
#include "engine/quota/quota.h"

namespace muster {
namespace {

// A hold that followed every pod that ends would never be anywhere long enough to fill.
constexpr Duration kReplanInterval = std::chrono::seconds(30);
// A service that has run for a year is guessed to run for another, and nothing should idle that long on a guess.
constexpr Duration kLongestGuessedWait = std::chrono::days(7);

// Small jobs find the gaps that others leave. One that needs several nodes at once seldom does.
bool NeedsSeveralNodes(const Cluster& cluster, const Gang& gang) {
  int64_t milli = 0;
  for (const Member* member : gang.wait->required) milli += member->shape().gpu_milli;
  for (const LateMembers& late : gang.wait->late) milli += late.missing * late.shape->gpu_milli;
  return milli > cluster.ledger.largest_node_gpu_milli();
}

// Holds for small jobs must not use up the allowance: the first gang of several nodes always gets one.
bool MayHoldMore(Cluster& cluster, const Gang& gang, const Quota& wanted) {
  Holds& holds = cluster.ledger.holds();
  const int64_t held = holds.queued_gpu_milli();
  if (held == 0 || held + GpuMilliIn(wanted, cluster.ledger.resources()) <=
                       cluster.ledger.gpu_milli() / 100 * cluster.settings.holds.starvation_percent)
    return true;
  const auto spans_nodes = [](const Hold& hold) {
    return hold.queues_for_capacity() && hold.places.size() > 1 && hold.Nodes().size() > 1;
  };
  return NeedsSeveralNodes(cluster, gang) && std::ranges::none_of(holds.all(), spans_nodes);
}

bool HoldsQuotaAlready(Cluster& cluster, const QueueNode& queue) {
  return std::ranges::any_of(cluster.ledger.holds().all(),
                             [&](const Hold& hold) { return hold.queues_for_capacity() && queue.Covers(*hold.queue); });
}

// When enough of the work that is expected to end will have; now, if not enough of it is.
Time QuotaFreeAt(Cluster& cluster, const QuotaRefusal& refusal) {
  std::multimap<Time, int64_t> ends;
  for (const Gang& gang : cluster.cache.gangs()) {
    for (const Member* member : gang.members) {
      if (!member->ours || !member->bound() || !refusal.queue->Covers(*gang.queue)) continue;
      Quota quota;
      cluster.ledger.AddQuota(member->allocation, quota);
      ends.emplace(ExpectedEnd(cluster, *member), quota.Find(refusal.resource).value_or(0));
    }
  }
  int64_t lacking = refusal.taken + refusal.withheld + refusal.wanted - refusal.bound;
  for (const auto& [end, amount] : ends) {
    lacking -= amount;
    if (lacking <= 0 && end != kNever) return std::max(end, cluster.now);
  }
  return cluster.now;
}

void Announce(const Cluster& cluster, const Gang& gang, Plan& plan) {
  const size_t nodes = plan.hold->Nodes().size();
  const QueueNode* queue = plan.hold->short_queue;
  const std::string what = nodes == 0
                               ? "the next free quota of " + (queue->parent ? "queue " + queue->name : "the cluster")
                               : fmt::format("capacity on {} node{}", nodes, nodes == 1 ? "" : "s");
  const std::string message = fmt::format("After {} of waiting, {} is held for {} as running work ends",
                                          FormatDuration(cluster.now - gang.wait->since), what, gang.Title());
  for (ObjectRef& ref : gang.Representatives())
    plan.reports.emplace_back(Notice{std::move(ref), false, "CapacityHeld", message});
}

}  // namespace

Time StarvesAt(const Cluster& cluster, const Gang& gang) {
  // Where nothing has ended since a hold lapsed, another would only lapse too.
  if (gang.lapsed_at == cluster.cache.departures()) return kNever;
  std::optional<Duration> delay = cluster.settings.holds.starvation_delay;
  if (delay && NeedsSeveralNodes(cluster, gang))
    delay = std::min(*delay, cluster.settings.holds.multi_node_starvation_delay);
  return delay ? std::max(gang.wait->since + *delay, gang.starves_from) : kNever;
}

Starvation HoldForStarving(Cluster& cluster, Forecaster& forecaster, Gang& gang, const GangRequest& request,
                           VictimProgress* progress) {
  Hold* old = gang.HoldAwaits(Hold::Awaits::kRunningWork) ? gang.hold : nullptr;
  const bool has_places = old && !old->places.empty();
  // Holds that moved in answer to each other would never come to rest.
  const uint64_t news = cluster.cache.departures() + cluster.ledger.nodes().layout_version();
  if (has_places && gang.forecast_after == news) return {};
  if (has_places && cluster.now < gang.forecast_at + kReplanInterval)
    return {.ask_again_at = gang.forecast_at + kReplanInterval};
  if (!cluster.placer.FitsEmptyCluster(request.group)) return {.must_queue = true};

  Hold hold = HoldFor(cluster, gang, Hold::Label::kStarvation, Hold::Awaits::kRunningWork, kNever);
  // The hold that a new leader finds again began when the gang first starved.
  hold.since = old ? old->since : cluster.resumed ? cluster.now : StarvesAt(cluster, gang);
  bool guessed = false;
  {
    Transaction txn(cluster.ledger);
    LiftOwnHolds(cluster, gang, txn);
    if (const auto refusal = QuotaRefusalFor(cluster, gang, request.quota, Drain::kAfter)) {
      // Nodes would idle to no purpose, so only its turn at the quota is kept.
      // A user's own limit is no reason to keep others from the queue.
      if (old || refusal->for_good() || refusal->kind == QuotaRefusal::Kind::kUserLimit ||
          refusal->kind == QuotaRefusal::Kind::kGuaranteedToOthers)
        return {};
      if (HoldsQuotaAlready(cluster, *refusal->queue)) return {.must_queue = true};
      hold.short_queue = refusal->queue;
      hold.quota = request.quota;
      hold.interval.start = QuotaFreeAt(cluster, *refusal);
    } else {
      if (!has_places && !MayHoldMore(cluster, gang, request.quota)) return {.must_queue = true};
      const std::optional<Forecast> forecast = forecaster.Place(request.group, progress);
      if (!forecast) return {.must_queue = !old};
      hold.interval.start = forecast->free_at;
      guessed = std::ranges::any_of(forecast->in_the_way,
                                    [](const Member* member) { return member->gang->DeclaredEnd(*member) == kNever; });
      Cover(hold, request.group);
    }
  }
  gang.forecast_at = cluster.now;
  gang.forecast_after = news;
  if (old && hold.Nodes() == old->Nodes() && hold.places.size() == old->places.size()) {
    if (hold.interval.start >= old->interval.start) return {};
    return {Plan{.needed_sooner = std::pair(old, hold.interval.start)}};
  }
  const Time expected =
      std::clamp(hold.interval.start, cluster.now, guessed ? cluster.now + kLongestGuessedWait : kNever);
  hold.expires = has_places ? old->expires : expected + cluster.settings.holds.starvation_timeout;
  Plan plan{.hold = std::move(hold)};
  if (!old) Announce(cluster, gang, plan);
  return {std::move(plan)};
}

}  // namespace muster
