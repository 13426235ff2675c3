#include "engine/placement/placer.h"

#include <algorithm>

#include "engine/placement/domains.h"

namespace muster {

bool Placer::Place(const Party& party, Trial& trial, Scope scope) {
  const bool alone = party.seats.size() == 1 && party.parts.empty() && party.beside.empty() && party.topology.empty();
  if (alone && !party.seats[0].hint) return seating_.SeatAlone(*party.seats[0].entry, party.followers, scope, trial);
  const std::vector<Seat> seats = party.AllSeats();
  if (seats.empty()) return true;
  if (Shortage(CountShapes(seats), scope)) return false;
  return AtHints(party, seats, scope, trial) || Search(party, trial, scope);
}

bool Placer::AtHints(const Party& party, const std::vector<Seat>& seats, Scope scope, Trial& trial) {
  const auto hinted = [&](const Seat& seat) {
    return seat.hint && (!scope || std::ranges::binary_search(*scope, *seat.hint));
  };
  if (!std::ranges::all_of(seats, hinted)) return false;
  // A hint can come from a pod's status, so it is no proof of the topology.
  const auto together = [&](const Party& group) {
    const Domains* required = topology_.Required(group.topology);
    std::vector<NodeId> nodes = group.beside;
    for (const Seat& seat : group.AllSeats()) nodes.push_back(*seat.hint);
    return !required || CommonDomain(*required, nodes) != Domains::kNone;
  };
  if (!together(party) || !std::ranges::all_of(party.parts, together)) return false;
  const size_t mark = trial.mark();
  if (std::ranges::all_of(seats, [&](const Seat& seat) { return seating_.SeatAt(*seat.entry, *seat.hint, trial); })) {
    return true;
  }
  trial.RollBack(mark);
  return false;
}

bool Placer::Fits(const Party& party, Scope scope) {
  if (party.parts.empty() && !topology_.Required(party.topology)) {
    const std::vector<ShapeCount> shapes = CountShapes(party.seats);
    if (Shortage(shapes, scope)) return false;
    if (shapes.size() == 1 && !Ruled(party.seats)) return true;
  }
  Trial trial(ledger_);
  return Place(party, trial, scope);
}

bool Placer::Ruled(const std::vector<Seat>& seats) const {
  return std::ranges::any_of(seats, [&](const Seat& seat) { return !Checks(ledger_, *seat.entry).empty(); });
}

int64_t Placer::RoomIn(Scope scope, const ShapeRef& shape) {
  const Ranking& ranking = rankings_.For(shape);
  if (!scope) return ranking.room();
  int64_t room = 0;
  for (NodeId node : *scope) room += ranking.row(node).room;
  return room;
}

std::optional<ShapeCount> Placer::Shortage(const std::vector<ShapeCount>& shapes, Scope scope) {
  for (const ShapeCount& item : shapes) {
    if (RoomIn(scope, item.shape) < item.count) return item;
  }
  return std::nullopt;
}

std::optional<std::vector<std::vector<NodeId>>> Placer::RequiredScopes(const Party& party, Scope scope) {
  const Domains* required = topology_.Required(party.topology);
  if (!required) return std::nullopt;
  const int home = HomeDomain(*required, party.beside);
  std::vector<std::vector<NodeId>> scopes;
  for (int i = 0; i < std::ssize(required->nodes); ++i) {
    if (home == Domains::kNone || home == i) scopes.push_back(Intersection(required->nodes[i], scope));
  }
  return scopes;
}

}  // namespace muster
