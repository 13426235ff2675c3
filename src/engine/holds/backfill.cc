#include "engine/holds/backfill.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "engine/eviction/preemption.h"

namespace muster {
namespace {

constexpr Duration kOverrunRetry = std::chrono::seconds(30);

bool Backfilled(const Member& member, const Hold& hold) {
  if (!member.bound() || DeclaredEnd(member) == kNever || member.draws_on_reservation) return false;
  const Gang& gang = *member.gang;
  // Work that outranks the hold's owner would only take the place again.
  if (!gang.terms.preemptible || &gang == hold.gang || (hold.gang && gang.rank.priority > hold.gang->rank.priority))
    return false;
  return member.backfills && member.since >= std::chrono::floor<std::chrono::seconds>(hold.since);
}

// The gangs to evict. `next` is lowered to the end of any backfill that is still within its time.
std::vector<Gang*> FindOverruns(Cluster& cluster, const Hold& hold, Time& next) {
  std::vector<Gang*> overruns;
  Trial trial(cluster.ledger);
  LiftLeaving(cluster, trial);
  bool all_clear = true;
  for (const Standin& place : hold.places) {
    const NodeState& node = cluster.ledger.state(place.entry.node);
    const size_t mark = trial.mark();
    const size_t found = overruns.size();
    for (const Entry* entry : std::vector(node.entries)) {
      if (!Overdrawn(node, place.entry)) break;
      if (!entry->charged || !entry->member || !Backfilled(*entry->member, hold) || !Overdrawn(node, *entry)) continue;
      if (const Time end = DeclaredEnd(*entry->member); end > cluster.now) {
        next = std::min(next, end);
        continue;
      }
      for (Member* member : overruns.emplace_back(entry->member->gang)->members) trial.Lift(member->entry);
    }
    if (!Overdrawn(node, place.entry)) continue;
    all_clear = false;
    trial.RollBack(mark);
    overruns.resize(found);
  }
  // Each node of a reservation is of use by itself; a gang needs them all.
  return all_clear || !hold.gang ? overruns : std::vector<Gang*>();
}

}  // namespace

Time DeclaredEnd(const Member& member) {
  if (!member.ours || !member.gang->wishes().max_runtime) return kNever;
  return member.since + *member.gang->wishes().max_runtime;
}

std::optional<Time> BackfillEnd(const Cluster& cluster, const Gang& gang) {
  if (!gang.wishes().max_runtime || !gang.terms.preemptible || !gang.wait->late.empty()) return std::nullopt;
  return cluster.now + *gang.wishes().max_runtime;
}

Time EvictOverruns(Cluster& cluster, const Hold& hold) {
  if (hold.kind != Hold::Kind::kStarvation && hold.kind != Hold::Kind::kReservation) return kNever;
  // A starving gang can use its place as soon as it is clear, which may be before it was expected to be.
  if (!hold.gang && cluster.now < hold.needed_at) return hold.needed_at;
  Time next = kNever;
  const std::string owner = hold.gang ? hold.gang->Title() : "a reservation";
  for (Gang* gang : FindOverruns(cluster, hold, next)) {
    const std::string message = fmt::format("It ran past its max-runtime of {} on capacity held for {}",
                                            FormatDuration(*gang->wishes().max_runtime), owner);
    if (!cluster.evictor.EvictWhole(*gang, "BackfillOverrun", message, cluster.now))
      next = std::min(next, cluster.now + kOverrunRetry);
    // What was evicted must not come straight back in.
    if (hold.gang) hold.gang->hold->needed_at = cluster.now;
  }
  return next;
}

}  // namespace muster
