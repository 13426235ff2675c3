#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/holds/holds.h"
#include "model/queue.h"

namespace muster {

// A Reservation, and the capacity found for it.
struct Booking {
  struct Place {
    ShapeRef shape;
    std::optional<NodeId> node;
  };

  Reservation spec;  // Its `status` is the last one reported.
  std::vector<Place> places;
  Hold* hold = nullptr;  // What its owners have not drawn.
  bool booked = false;   // Every place has a node.
  bool active = false;   // Owners may draw on it.
  bool stale = true;     // To be worked out again whatever the ledger says.
  uint64_t seen = 0;     // The ledger's version when it was last worked out.
  uint64_t seen_changes = 0;
  Time retry_at;
  Time timer = kNever;
  std::vector<ObjectRef> users;

  bool IsOwner(const Pod& pod) const { return pod.ref.ns == spec.ref.ns && spec.owners.Matches(pod.labels); }
};

}  // namespace muster
