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
    bool serves = false;  // Its node can take it now. One that cannot is kept until another is found.
  };
  struct User {
    ObjectRef pod;
    Resources drawn;
    bool covered = false;  // It draws all of what it chiefly needs.
  };

  Reservation spec;  // Its `status` is the last one reported.
  std::vector<Place> places;
  Hold* hold = nullptr;  // What its owners have not drawn.
  bool booked = false;   // Every place has a node that serves.
  bool active = false;   // Owners may draw on it.
  bool stale = true;     // To be worked out again whatever the ledger says.
  bool known = false;    // It has been worked out, so the stored status has nothing to add.
  uint64_t seen = 0;     // The ledger's version when it was last worked out.
  uint64_t seen_changes = 0;
  bool may_fit = true;  // Something has changed since it last looked for places.
  Time retry_at;
  Time timer = kNever;
  std::vector<User> users;
  QueueNode* queue = nullptr;  // Where `pinned` is posted.
  Usage pinned;                // What is drawn stays pinned, as it comes back to the reservation.

  bool IsOwner(const Pod& pod) const { return pod.ref.ns == spec.ref.ns && spec.owners.Matches(pod.labels); }
};

}  // namespace muster
