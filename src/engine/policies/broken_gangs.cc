#include "engine/policies/broken_gangs.h"

#include <fmt/format.h>

#include <optional>
#include <string>
#include <utility>

#include "engine/policies/shared/in_the_way.h"

namespace muster {

void BrokenGangs::Look(const std::function<std::vector<Gang*>()>& unplaced_gangs) {
  constexpr Duration kRest = std::chrono::seconds(5);
  if (!has_news() || cluster_.now < rest_until_) return;
  rest_until_ = cluster_.now + kRest;
  const WorkMeter::Limit limit(cluster_.work, std::max(cluster_.settings.work_per_decide, Settings{}.work_per_decide));
  const std::vector<Gang*> waiting = StillWaiting(cluster_, unplaced_gangs());
  for (size_t next = std::exchange(resume_at_, 0); next < waiting.size(); ++next) {
    // The other gangs' chances have changed, so they wait for the next look.
    if (RequeueFor(*waiting[next])) return;
    if (!cluster_.work.exhausted()) continue;
    resume_at_ = next + 1;
    return;
  }
  seen_changes_ = cluster_.events.changes();
}

bool BrokenGangs::RequeueFor(Gang& waiting) {
  std::vector<Gang*> broken;
  for (const auto& [serial, gang] : cluster_.long_broken) {
    // One that has had room cleared for it is about to heal.
    if (!gang->HoldAwaits(Hold::Awaits::kVictims)) broken.push_back(gang);
  }
  std::ranges::sort(broken, [](const Gang* a, const Gang* b) { return b->rank < a->rank; });
  std::vector<Dispensable> candidates;
  for (Gang* gang : broken) {
    if (!gang->partial()) {
      for (Dispensable& pods : IncompleteSubgroups(gang->spec, gang->members)) {
        Plan trial;
        for (Member* member : pods) trial.evictions.push_back({member});
        if (Permits(cluster_, trial)) candidates.push_back(std::move(pods));
      }
      continue;
    }
    if (!Permits(cluster_, PlanToEvictWhole(*gang, {}, {}))) continue;
    std::ranges::copy_if(gang->members, std::back_inserter(candidates.emplace_back()), &Member::bound);
  }
  std::optional<Clearance> clearance = candidates.empty() ? std::nullopt : FindInTheWay(cluster_, waiting, candidates);
  if (!clearance) return false;

  Plan plan{.hold = std::move(clearance->hold)};
  for (const Dispensable* pods : clearance->chosen) {
    Gang& gang = *(*pods)[0]->gang;
    const std::string message =
        !gang.partial()
            ? fmt::format("It is in the way of {}, and its subgroup has lacked members for {}", waiting.Title(),
                          FormatDuration(cluster_.now - gang.lame_since))
            : fmt::format("It is in the way of {}, and has had only {} of the {} members that it needs for {}",
                          waiting.Title(), gang.counted, gang.spec.min_members(),
                          FormatDuration(cluster_.now - gang.partial_since));
    for (Member* member : *pods) plan.evictions.push_back({member, "BrokenGang", message});
    if (gang.hold && gang.partial()) plan.displaced.push_back(gang.hold);
  }
  return apply_(std::move(plan));
}

}  // namespace muster
