#include "engine/policies/replacement.h"

#include <algorithm>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/gangs/gang_request.h"
#include "engine/gangs/terms.h"

namespace muster {

namespace {

// How many pods the job of this place has yet to run again.
int64_t PodsToCome(const Cluster& cluster, const Gang& gang, const Vacancies::Place& place) {
  GroupRecord* job = place.pod.job ? cluster.cache.FindRecord(*place.pod.job) : nullptr;
  const Lifecycle* lifecycle = job ? job->lifecycle() : nullptr;
  if (lifecycle ? lifecycle->deleting || HasEnded(job) || IsSuspendedByOthers(job) : place.had_job) return 0;
  // Nothing tells an unseen owner that restarts its pods from one that was deleted, unless some of them stay.
  if (!lifecycle || lifecycle->size == 0) return gang.bound > 0 ? gang.spec.min_members() - gang.counted : 0;
  return lifecycle->size - std::ranges::count_if(job->pods, [](const auto& item) {
           return item.second->counts() && !item.second->pod.terminating;
         });
}

void DropUnwanted(Cluster& cluster, Gang& gang) {
  std::set<std::string_view> moved;
  for (const Migration& migration : cluster.migrations.all()) moved.insert(migration.pod.uid);
  std::map<std::string, int64_t> to_come;  // By job.
  Vacancies& vacancies = *gang.vacancies;
  constexpr Duration kOneTurn = std::chrono::seconds(5);
  const bool back_in_line = vacancies.only_in_line && gang.phase == GangPhase::kStarting;
  const Time latest = cluster.now + (back_in_line ? kOneTurn : cluster.settings.holds.replacement_timeout);
  for (Vacancies::Place& place : vacancies.places) {
    vacancies.changed |= latest < place.expires;
    place.expires = std::min(place.expires, latest);
  }
  const size_t dropped = vacancies.places.remove_if([&](const Vacancies::Place& place) {
    if (place.expires <= cluster.now || moved.contains(place.member.uid)) return true;
    const auto [left, is_new] = to_come.try_emplace(place.pod.job ? place.pod.job->name : "");
    if (is_new) left->second = PodsToCome(cluster, gang, place);
    --left->second;
    return left->second < 0;
  });
  vacancies.changed |= dropped > 0;
}

// A running gang comes before one that has only waited long.
void LiftStarvingHolds(Cluster& cluster, NodeId node, Transaction& txn) {
  for (Allocation* other : std::vector(cluster.ledger.state(node).allocations)) {
    if (other->hold && other->hold->queues_for_capacity()) txn.Lift(*other);
  }
}

// Where each was, or else near the rest. A vacancy that gets no place is dropped.
Hold HoldVacancies(Cluster& cluster, Gang& gang) {
  Vacancies& vacancies = *gang.vacancies;
  Hold hold{.label = Hold::Label::kReplacement,
            .awaits = Hold::Awaits::kReplacements,
            .owner = &gang,
            .priority = vacancies.priority,
            .pinned = vacancies.pinned,
            .since = gang.hold ? gang.hold->since : cluster.now,
            .queue = ChooseQueue(cluster, gang.group->ref.ns, vacancies.queue, /*is_hint=*/true).queue,
            .user = gang.user};
  std::list<Placeholder> placeholders;
  Transaction txn(cluster.ledger);
  if (gang.hold) txn.Lift(*gang.hold);
  for (Hold* waiting : cluster.ledger.holds().InTurnForQuota()) txn.Lift(*waiting);

  GroupRequest near = ArrangeInTree(gang, {});
  Quota quota;
  std::set<const Shape*> homeless;
  const auto place_one = [&](Vacancies::Place& place, bool elsewhere) {
    Allocation& allocation = placeholders.emplace_back(place.pod, place.shape).allocation;
    Quota with_it = quota;
    cluster.ledger.AddQuota(allocation, with_it);
    if (cluster.ledger.queues().Refusal(*hold.queue, {.quota = with_it, .user = hold.user})) return false;
    if (elsewhere) {
      near.pods = {{&allocation}};
      if (homeless.contains(place.shape.get()) || !cluster.placer.Place(near, txn)) {
        homeless.insert(place.shape.get());
        return false;
      }
    } else {
      const std::optional<NodeId> node = cluster.ledger.nodes().Find(place.node);
      if (node && !vacancies.only_in_line) LiftStarvingHolds(cluster, *node, txn);
      if (!node || !cluster.placer.picker().PlaceAt(allocation, *node, txn)) return false;
    }
    quota = std::move(with_it);
    place.node = cluster.ledger.nodes().name(allocation.node);
    near.beside.push_back(allocation.node);
    hold.Cover(allocation);
    hold.expires = std::min(hold.expires, place.expires);
    return true;
  };

  std::set<const Vacancies::Place*> displaced;
  for (Vacancies::Place& place : vacancies.places) {
    if (!place_one(place, /*elsewhere=*/false)) displaced.insert(&place);
  }
  const WorkMeter::Limit limit(cluster.work, cluster.settings.work_per_decide);
  for (auto place = vacancies.places.begin(); place != vacancies.places.end();) {
    // Which domain a subgroup's member needs is known only when it comes.
    const bool looks = displaced.contains(&*place) && gang.spec.flat();
    // While a gang that restarts whole has no pods, only its vacancies know what those asked for.
    if (looks && gang.members.empty()) near.topology = place->pod.wishes->topology;
    if (looks) SortUnique(near.beside);
    const bool kept = !displaced.contains(&*place) || (looks && place_one(*place, /*elsewhere=*/true));
    if (!kept && vacancies.only_in_line) {
      for (Member* member : gang.members) member->preempted = false;
      vacancies.places.clear();
      return {};
    }
    place = kept ? std::next(place) : vacancies.places.erase(place);
  }
  return hold;
}

}  // namespace

void KeepPlaces(Cluster& cluster, Gang& gang, const PlanSink& apply) {
  Vacancies& vacancies = *gang.vacancies;
  // A gang has one hold, and any other is for the members that it has.
  const bool has_other_hold = gang.hold && !gang.HoldAwaits(Hold::Awaits::kReplacements);
  if (has_other_hold || (gang.wishes().held && gang.bound == 0)) return cluster.cache.ClearVacancies(gang);
  DropUnwanted(cluster, gang);
  if (!vacancies.places.empty() && (std::exchange(vacancies.changed, false) || !gang.hold)) {
    Hold hold = HoldVacancies(cluster, gang);
    if (!hold.places.empty()) apply({.hold = std::move(hold)});
  }
  if (!vacancies.places.empty()) return;
  if (gang.hold) apply({.ended = {gang.hold}});
  cluster.cache.ClearVacancies(gang);
}

void InferVacancies(Cluster& cluster, Gang& gang) {
  if (!gang.was_whole || !gang.partial() || gang.hold || gang.vacancies || !gang.group ||
      cluster.settings.holds.replacement_timeout <= Duration{0})
    return;
  const auto exists = [](const Member* member) { return member->counts() || member->pending() || member->leaving(); };
  int64_t missing = gang.spec.min_members() - std::ranges::count_if(gang.members, exists);
  const auto add_like = [&](std::optional<std::string_view> role, int64_t count) {
    const auto like = std::ranges::find_if(gang.members.rbegin(), gang.members.rend(), [&](const Member* member) {
      return member->keeps_place && member->bound() && !member->pod.controller_uid.empty() &&
             (!role || SameRole(*role, member->role()));
    });
    for (count = std::min(count, missing); count > 0; --count, --missing) {
      if (like != gang.members.rend()) cluster.cache.AddVacancy(**like, "");
    }
  };
  for (const GangSpec::RoleMinimum& role : gang.spec.roles) {
    add_like(role.name, role.min_pods - std::ranges::count_if(gang.members, [&](const Member* member) {
                          return exists(member) && SameRole(member->role(), role.name);
                        }));
  }
  add_like(std::nullopt, missing);
}

}  // namespace muster
