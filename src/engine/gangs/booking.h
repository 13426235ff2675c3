#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/amounts.h"
#include "engine/base/ids.h"
#include "engine/base/shape.h"
#include "engine/ledger/capacity.h"
#include "engine/ledger/holds.h"
#include "engine/ledger/ledger.h"
#include "model/demands.h"
#include "model/object_ref.h"
#include "model/pod.h"
#include "model/queue.h"
#include "model/resources.h"
#include "model/time.h"

namespace muster {

inline bool ServesOnlyClaims(const NodeState& node) {
  return !node.routes.plugin && node.empty.amounts[kClaimedGpuId] > 0;
}

// A Reservation, and the capacity found for it. Its hold is what its owners have not drawn.
struct Booking final : HoldOwner {
  struct Place {
    ShapeRef shape;
    ShapeRef claimed;  // The same where the GPUs are DRA devices. Null if it has no GPUs, or names a class.
    std::optional<NodeId> node;
    bool serves = false;  // Its node can take it now. One that cannot is kept until another is found.

    const ShapeRef& ShapeOn(const NodeState& state) const {
      return claimed && ServesOnlyClaims(state) ? claimed : shape;
    }
  };
  struct User {
    ObjectRef pod;
    Resources drawn;
    bool covered = false;  // It draws all of what it chiefly needs.
  };

  Reservation spec;  // Its `status` is the last one reported.
  std::vector<Place> places;

  bool booked = false;  // Every place has a node that serves.
  bool active = false;  // Owners may draw on it.
  bool stale = true;    // To be worked out again whatever the ledger says.
  bool known = false;   // It has been worked out, so the stored status has nothing to add.
  uint64_t seen = 0;    // The ledger's version when it was last worked out.
  uint64_t seen_changes = 0;
  bool may_fit = true;  // Something has changed since it last looked for places.
  int pauses = 0;       // Searches in a row that ran out of work.
  Time retry_at;
  Time timer = kNever;
  std::vector<User> users;

  std::string Title() const override { return "reservation " + spec.ref.Path(); }
  // Its status tells of its hold.
  std::vector<ObjectRef> Representatives() const override { return {}; }
  bool IsOwner(const Pod& pod) const { return pod.ref.ns == spec.ref.ns && spec.owners.Matches(pod.labels); }
};

// A reservation books GPUs by their number. These give the shape that keeps so many from claims, and whichever of the
// two shapes suits the node's route.
ShapeRef ClaimedShapeOf(Ledger& ledger, Demands demands);
ShapeRef BookedShapeOn(Ledger& ledger, NodeId node, Demands demands);

}  // namespace muster
