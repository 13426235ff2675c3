#include "engine/gangs/binding.h"

#include <algorithm>

#include "engine/holds/backfill.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr Duration kFirstBindRetry = 500ms;
constexpr Duration kLongestBindRetry = 30s;

// Takes no more than was kept for the gang, so holds that wait behind it lose nothing. Requires: its claims are lifted.
bool PlaceOnOwnClaims(Cluster& cluster, Gang& gang, const Lineup& lineup, Trial& trial) {
  if (gang.hold) {
    Trial juniors(cluster.ledger);
    cluster.holds.LiftJuniors(*gang.hold, juniors, cluster.now);
    if (cluster.placer.PlaceAtHints(lineup.party, trial)) return true;
  }
  return std::ranges::any_of(gang.wait->bookings, [&](const Booking* booking) {
    if (!booking->hold) return false;
    std::vector<NodeId> nodes;
    for (const Standin& place : booking->hold->places) {
      const auto covers = [&](const Need& need) {
        const int64_t left =
            place.entry.shape->Request(need.resource) * QuotaScale(need.resource, cluster.ledger.resources());
        return need.amount <= left || (left == 0 && !cluster.ledger.resources().IsExtended(need.resource));
      };
      if (std::ranges::all_of(lineup.quota, covers)) nodes.push_back(place.entry.node);
    }
    Trial juniors(cluster.ledger);
    cluster.holds.LiftJuniors(*booking->hold, juniors, cluster.now);
    return !nodes.empty() && cluster.placer.Place(lineup.party, trial, &nodes);
  });
}

// Places the party on capacity that was set aside for it, or else anywhere.
bool PlaceWithLifts(Cluster& cluster, Gang& gang, const Lineup& lineup) {
  Trial lifts(cluster.ledger);
  QueueTrial queue_lifts(cluster.queues);
  LiftOwnClaims(gang, lifts, queue_lifts);
  std::vector<NodeId> set_aside;
  const auto add_nodes = [&set_aside](const Hold& hold) {
    std::ranges::copy(hold.Nodes(), std::back_inserter(set_aside));
  };
  for (const Booking* booking : gang.wait->bookings) {
    if (booking->hold) add_nodes(*booking->hold);
  }
  if (const std::optional<Time> end = BackfillEnd(cluster, gang)) {
    for (Hold& hold : cluster.holds.all()) {
      if (hold.needed_at < *end || hold.gang == &gang) continue;
      Holds::Lift(hold, lifts, queue_lifts);
      if (gang.wait->bookings.empty()) add_nodes(hold);
    }
  }
  if (cluster.queues.Refusal(*gang.queue, {lineup.quota, !gang.terms.preemptible})) return false;
  gang.admitted_at = std::min(gang.admitted_at, cluster.now);

  std::ranges::sort(set_aside);
  set_aside.erase(std::unique(set_aside.begin(), set_aside.end()), set_aside.end());
  Trial trial(cluster.ledger);
  const bool placed = PlaceOnOwnClaims(cluster, gang, lineup, trial) ||
                      (!set_aside.empty() && cluster.placer.Place(lineup.party, trial, &set_aside)) ||
                      cluster.placer.Place(lineup.party, trial);
  trial.Commit();
  return placed;
}

void HoldForLateMembers(Cluster& cluster, Gang& gang, const Lineup& lineup) {
  Time since = cluster.now;
  for (const Member* member : gang.members) {
    if (member->bound()) since = std::min(since, member->since);
  }
  Hold hold{.kind = Hold::Kind::kLateMembers,
            .gang = &gang,
            .since = since,
            .expires = since + cluster.settings.holds.late_members_timeout};
  std::vector<Seat> seats = lineup.party.seats;
  std::erase_if(seats, [](const Seat& seat) { return seat.entry->member != nullptr; });
  hold.Cover(seats);
  for (const Seat& seat : seats) cluster.ledger.Release(*seat.entry);
  cluster.holds.Begin(std::move(hold), cluster.now);
}

}  // namespace

bool BindIfFits(Cluster& cluster, Gang& gang, const Lineup& lineup) {
  if (!PlaceWithLifts(cluster, gang, lineup)) return false;
  const bool had_hold = gang.hold != nullptr;
  for (Member* member : lineup.members) {
    member->placed = true;
    member->since = cluster.now;
    member->backfills = !had_hold && Overdrawn(cluster.ledger.state(member->entry.node), member->entry);
    SendBind(cluster, *member);
  }
  if (!lineup.standins.empty()) {
    HoldForLateMembers(cluster, gang, lineup);
  } else if (gang.hold) {
    cluster.holds.End(*gang.hold, cluster.now);
  }

  gang.history_known = true;
  cluster.roster.NoteArrival();
  cluster.roster.Touch(gang);
  return true;
}

void SendBind(Cluster& cluster, Member& member) {
  member.binding = Member::Binding::kSent;
  if (member.entry.grants.volumes.empty()) {
    ++cluster.binds_in_flight;
  } else {
    cluster.binds_awaiting_volumes.insert(member.pod.ref.uid);
  }
  cluster.decisions.emplace_back(
      Bind{member.pod.ref, cluster.ledger.nodes().name(member.entry.node), member.entry.grants});
}

void BindAnswered(Cluster& cluster, const ObjectRef& pod, BindOutcome outcome, std::string_view detail) {
  if (cluster.binds_awaiting_volumes.erase(pod.uid) == 0) --cluster.binds_in_flight;
  Member* member = cluster.roster.Find(pod);
  if (!member || member->binding != Member::Binding::kSent) return;
  Gang& gang = *member->gang;
  if (outcome == BindOutcome::kBound) {
    member->binding = Member::Binding::kAccepted;
    // Only the last answer for a gang changes anything.
    if (gang.group && std::ranges::none_of(gang.members, &Member::bind_unsettled)) cluster.roster.Touch(gang);
    return;
  }
  member->bind_failures = static_cast<uint8_t>(std::min(member->bind_failures + 1, 10));
  const Time retry_at = cluster.now + std::min(kFirstBindRetry * (1 << (member->bind_failures - 1)), kLongestBindRetry);
  if (outcome == BindOutcome::kRefused) {
    gang.not_before = retry_at;
    gang.setback = "the bind was refused" + (detail.empty() ? "" : " (" + std::string(detail) + ")");
    cluster.roster.Unplace(*member);
    return;
  }
  member->binding = Member::Binding::kUnsure;
  member->rebind_at = outcome == BindOutcome::kUnknown ? retry_at : cluster.now + kLongestBindRetry;
  cluster.roster.Touch(gang);
}

}  // namespace muster
