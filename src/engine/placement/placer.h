#pragma once

#include <optional>
#include <vector>

#include "engine/placement/seating.h"
#include "engine/placement/topology.h"

namespace muster {

// Places a party whole: on one machine if any can hold it, otherwise in the tightest domain and on the fewest nodes.
class Placer {
 public:
  Placer(Ledger& ledger, Rankings& rankings, const Packing& packing, Topology& topology)
      : ledger_(ledger), rankings_(rankings), topology_(topology), seating_(ledger, rankings, packing) {}

  // Charges every seat to the trial, or none.
  bool Place(const Party& party, Trial& trial, Scope scope = nullptr);
  // The same, only on the very nodes that the seats hint at.
  bool PlaceAtHints(const Party& party, Trial& trial) { return AtHints(party, party.AllSeats(), nullptr, trial); }
  // Whether Place would succeed. O(1) for equal pods with no topology or rules.
  bool Fits(const Party& party, Scope scope = nullptr);

  // A shape of which the nodes have room for fewer than the party needs, even with nothing else to place.
  std::optional<ShapeCount> Shortage(const std::vector<ShapeCount>& shapes, Scope scope = nullptr);
  int64_t RoomIn(Scope scope, const ShapeRef& shape);
  // The parts of `scope` that the party's required topology lets it choose from; nothing if it requires none.
  std::optional<std::vector<std::vector<NodeId>>> RequiredScopes(const Party& party, Scope scope = nullptr);
  // Whether any rule has something to say about one of the seats.
  bool Ruled(const std::vector<Seat>& seats) const;

  Seating& seating() { return seating_; }

 private:
  class Attempt;
  bool Search(const Party& party, Trial& trial, Scope scope);
  bool AtHints(const Party& party, const std::vector<Seat>& seats, Scope scope, Trial& trial);

  Ledger& ledger_;
  Rankings& rankings_;
  Topology& topology_;
  Seating seating_;
};

}  // namespace muster
