#include "engine/gangs/vacancies.h"

#include <algorithm>
#include <memory>

#include "engine/gangs/claim_users.h"
#include "engine/gangs/gang.h"
#include "engine/gangs/migrations.h"

namespace muster {

void Vacancies::Add(const Member& member, ShapeTable& shapes, std::string node) {
  Pod pod = ReplacementFor(member);
  pod.phase = PodPhase::kPending;
  // Its claims go with it, so their GPUs are kept by number.
  if (HasClaims(pod)) {
    Relations relations = *pod.relations;
    relations.device_claims.clear();
    pod.relations = std::make_shared<const Relations>(std::move(relations));
  }
  const int64_t claimed = member.shape().claims.least_milli;
  ShapeRef shape =
      shapes.Intern(member.shape().demands, {.least_milli = claimed, .most_milli = claimed, .any = claimed > 0});
  places.push_back(
      {member.pod.ref, std::move(pod), std::move(shape), std::move(node), member.job && member.job->group});
  changed = true;
  only_in_line |= member.preempted;

  const Gang& gang = *member.gang;
  queue = gang.queue->name;
  priority = gang.rank.priority;
  pinned = !gang.terms.preemptible || gang.terms.exempt;
}

void Vacancies::Fill(const Member& member, const std::string& node) {
  const auto of_its_role = [&](const Place& place) { return SameRole(place.pod.membership->role, member.role()); };
  auto filled =
      std::ranges::find_if(places, [&](const Place& place) { return place.node == node && of_its_role(place); });
  if (filled == places.end()) filled = std::ranges::find_if(places, of_its_role);
  if (filled == places.end()) return;
  places.erase(filled);
  changed = true;
}

}  // namespace muster
