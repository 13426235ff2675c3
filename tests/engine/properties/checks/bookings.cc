#include "tests/engine/properties/checks/bookings.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "tests/engine/properties/reference/pods.h"
#include "tests/engine/properties/reference/time_rules.h"
#include "tests/engine/properties/world/unruly_cluster.h"

namespace muster::properties {
namespace {

bool IsOutOfOrder(const ClusterState& state, const std::string& name) {
  const auto* node = state.Find<Node>(name);
  return !node || node->cordoned || !node->taints.empty() || !BadGpusOn(state, name).empty() ||
         !state.Find<GpuNode>(name) || CountGpusOn(state, name) == 0;
}

}  // namespace

bool IsBeyondMuster(const ClusterState& state, const Reservation& reservation, const std::vector<std::string>& nodes,
                    std::span<const Place> places, Time now) {
  if (std::ranges::any_of(nodes, [&](const std::string& node) { return IsOutOfOrder(state, node); })) return true;
  for (const Reservation* other : state.All<Reservation>()) {
    const std::optional<Window> window = WindowOf(*other, now);
    if (other == &reservation || !other->nodes || !window) continue;
    // One that recurs may meet it on another day.
    if (!window->Overlaps(*WindowOf(reservation, now)) && !other->recurrence && !reservation.recurrence) continue;
    const auto takes = [&](const std::string& node) { return other->nodes->Matches(state.Find<Node>(node)->labels); };
    if (std::ranges::any_of(nodes, takes)) return true;
  }
  // A node that comes back joins those that it takes whole.
  for (const Node* node : state.All<Node>()) {
    if (reservation.nodes && reservation.nodes->Matches(node->labels) && std::ranges::count(nodes, node->ref.name) == 0)
      return true;
  }
  return std::ranges::any_of(places, [&](const Place& place) {
    return std::ranges::count(nodes, place.node) > 0 &&
           (!IsOurs(*place.pod) || state.Find<DisruptionBudget>(GangOf(*place.pod)));
  });
}

std::string WhyOccupied(const ClusterState& state, const Reservation& reservation,
                        const std::vector<std::string>& nodes, std::span<const Place> places) {
  for (const std::string& node : nodes) {
    int64_t unnamed = 0;
    std::set<std::string> named;
    std::string others;
    for (const Place& place : places) {
      if (place.node != node || Owns(reservation, *place.pod)) continue;
      others += ' ' + place.pod->ref.name;
      unnamed += RequestsAt(state, place).Get(kGpu);
      named.insert(place.gpus.begin(), place.gpus.end());
    }
    const int64_t booked = std::ranges::count(nodes, node) * GpusOfPlace(state, reservation, node);
    if (reservation.nodes ? !others.empty() : unnamed + std::ssize(named) + booked > CountGpusOn(state, node))
      return fmt::format("{} still has{}", node, others);
  }
  return {};
}

void CheckNextStart(UnrulyCluster& cluster, Journal& journal) {
  // More than any generated notice and grace period together, and soon enough to run through.
  constexpr Duration kLeastWarning = std::chrono::minutes(6);
  constexpr Duration kFurthest = std::chrono::minutes(40);
  // Work that says it will end just in time, and does not, still gets this long to stop.
  constexpr Duration kTimeToStop = std::chrono::seconds(30);
  const ClusterState& state = cluster.api().state();
  const auto is_due = [&](const Reservation* each) {
    const Duration left = each->status.start.value_or(Time{}) - cluster.api().now();
    return each->status.phase == ReservationStatus::Phase::kBooked && left >= kLeastWarning && left <= kFurthest;
  };
  if (std::ranges::none_of(state.All<Reservation>(), is_due)) return;
  cluster.Settle();
  const std::vector<const Reservation*> all = state.All<Reservation>();
  const auto due = std::ranges::find_if(all, is_due);
  if (due == all.end()) return;
  const Reservation reservation = **due;
  const auto is_excused = [&] {
    const Reservation& stored = *state.Find<Reservation>(reservation.ref.name);
    return stored.status.nodes != reservation.status.nodes ||
           IsBeyondMuster(state, stored, stored.status.nodes, PlacesIn(state), cluster.api().now());
  };
  if (is_excused()) return;

  journal.Write("CALM", "until " + reservation.ref.name + " starts");
  cluster.RunUntil(*reservation.status.start);
  if (journal.failure() || is_excused()) return;
  std::vector<Place> places = PlacesIn(state);
  std::erase_if(places, [&](const Place& place) {
    const std::optional<Duration> runtime = RuntimeOf(state, *place.pod);
    const bool overran = runtime && *place.pod->scheduled + *runtime + kTimeToStop > cluster.api().now();
    return overran && place.pod->deletion <= cluster.api().now() + kTimeToStop;
  });
  const std::string why = WhyOccupied(state, reservation, reservation.status.nodes, places);
  if (!why.empty()) journal.Fail("3 booking starts late", reservation.ref.name + " is due, but " + why);
  journal.Count("booking started on time");
}

}  // namespace muster::properties
