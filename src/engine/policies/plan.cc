#include "engine/policies/plan.h"

#include <fmt/format.h>
#include <algorithm>
#include <map>
#include <set>

#include "engine/gangs/eviction_limits.h"
#include "engine/gangs/gang_spec.h"
#include "engine/gangs/terms.h"

namespace muster {

namespace {

// The job's status may not have counted these as failures yet.
size_t CountBeingStopped(const GroupRecord* job) {
  if (!job || !job->group || !job->lifecycle()->failures_left) return 0;
  return std::ranges::count_if(job->pods, [](const auto& item) {
    return item.second->placed && item.second->eviction != Member::Eviction::kNone;
  });
}

}  // namespace

bool KeepsMinimum(const Gang& gang, std::span<Member* const> victims) {
  return std::ssize(victims) == gang.bound || Tally::OfCounted(gang.spec, gang.members).CanSpare(victims);
}

bool Permits(const Cluster& cluster, const Plan& plan) {
  if (plan.evictions.empty()) return true;
  const EvictionLimits& limits = cluster.eviction_limits;
  if (plan.paced &&
      !limits.PaceAllows(plan.evictions.size(), cluster.settings.rescheduling.max_evictions_per_minute, cluster.now))
    return false;
  std::vector<Member*> victims;
  std::map<const Gang*, std::vector<Member*>> by_gang;
  for (const Plan::Eviction& eviction : plan.evictions) {
    Member& member = *eviction.member;
    if (!member.evictable() || !member.bound() || member.bind_unsettled() || cluster.now < member.gang->spared_until)
      return false;
    if (plan.cool_down > Duration{0} && cluster.now < member.since + plan.cool_down) return false;
    victims.push_back(&member);
    if (member.gang->bound > 1 && !plan.breaks_minimums) by_gang[member.gang].push_back(&member);
  }
  const auto keeps_minimum = [](const auto& item) { return KeepsMinimum(*item.first, item.second); };
  return std::ranges::all_of(by_gang, keeps_minimum) && EvictionLimits::Allowance(limits).Covers(victims);
}

void WidenToWholeJobs(const Cluster& cluster, Plan& plan) {
  std::map<const GroupRecord*, size_t> counts;
  std::set<const Member*> evicted;
  for (const Plan::Eviction& eviction : plan.evictions) {
    ++counts[eviction.member->job];
    evicted.insert(eviction.member);
  }
  const size_t planned = plan.evictions.size();
  for (size_t i = 0; i < planned; ++i) {
    const Plan::Eviction cause = plan.evictions[i];
    const GroupRecord* job = cause.member->job;
    const size_t count = std::exchange(counts[job], 0);
    if (count == 0 || !(plan.for_good || FailsIfEvicted(job, count + CountBeingStopped(job))) ||
        !SuspendableOwnerOf(*cause.member, cluster.settings).owner)
      continue;
    const size_t before = plan.evictions.size();
    const std::string message =
        fmt::format("Its job is stopped whole, for pod {}: {}", cause.member->pod.ref.name, cause.message);
    std::vector<Member*> all;
    for (const auto& [serial, member] : job->pods) {
      if (!member->ours || !member->bound() || evicted.contains(member)) continue;
      plan.evictions.push_back(
          {member, plan.for_good ? cause.reason : "JobRequeued", message, false, nullptr, !plan.for_good});
    }
    all.reserve(plan.evictions.size());
    for (const Plan::Eviction& eviction : plan.evictions) all.push_back(eviction.member);
    if (!EvictionLimits::Allowance(cluster.eviction_limits).Covers(all)) plan.evictions.resize(before);
  }
}

Plan PlanToEvictWhole(Gang& gang, const std::string& reason, const std::string& message) {
  Plan plan;
  for (Member* member : gang.members) {
    if (member->bound()) plan.evictions.push_back({member, reason, message});
  }
  if (gang.hold) plan.displaced.push_back(gang.hold);
  return plan;
}

Hold HoldFor(const Cluster& cluster, Gang& gang, Hold::Label label, Hold::Awaits awaits, Time expires) {
  return {.label = label,
          .awaits = awaits,
          .owner = &gang,
          .priority = gang.wait->priority,
          .pinned = !gang.terms.preemptible,
          .since = cluster.now,
          .expires = expires,
          .queue = gang.queue,
          .user = gang.user};
}

Hold HoldFor(Cluster& cluster, Migration& migration, const Allocation& place) {
  Hold hold{.label = Hold::Label::kMove,
            .owner = &migration,
            .priority = migration.priority,
            .since = cluster.now,
            .expires = migration.expires,
            .queue = ChooseQueue(cluster, migration.pod.ns, migration.queue, /*is_hint=*/true).queue};
  hold.Cover(place);
  return hold;
}

void Cover(Hold& hold, const GroupRequest& group) {
  for (const PodRequest& pod : group.AllPods()) hold.Cover(*pod.allocation);
}

}  // namespace muster
