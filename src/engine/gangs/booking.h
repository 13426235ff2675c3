#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/interval.h"
#include "engine/ledger/ledger.h"
#include "model/queue.h"

namespace muster {

// The route by which a reservation's GPUs are kept on the node.
inline GpuRoute BookedRouteOf(const NodeState& node) {
  if (node.routes.direct) return GpuRoute::kDirect;
  return !node.routes.plugin && node.empty.amounts[kClaimedGpuId] > 0 ? GpuRoute::kDra : GpuRoute::kDevicePlugin;
}

// A reservation books GPUs by their number, as kGpu. This is the shape that keeps so many on the route.
ShapeRef BookedShape(Ledger& ledger, Demands demands, GpuRoute route);

// A Reservation, and the capacity found for it. Its hold is what its owners have not drawn.
struct Booking final : HoldOwner {
  struct Place {
    std::array<ShapeRef, 3> shapes;  // By GpuRoute. The first has what is booked, as kGpu.
    std::optional<GpuRoute> route;   // Of its class, if that has only one.
    std::optional<NodeId> node;
    bool serves = false;  // Its node can take it. One that cannot is kept until another is found.
    bool sure = false;    // Nor will anything be in its way there.

    const Demands& demands() const { return *shapes[0]->demands; }
    const ShapeRef& ShapeOn(const NodeState& state) const {
      return shapes[Index(route.value_or(BookedRouteOf(state)))];
    }
  };
  struct User {
    ObjectRef pod;
    Resources drawn;
    bool covered = false;  // It draws all of what it chiefly needs.
  };
  // What its queue is charged before it starts: only what it adds to the peak of those that start earlier.
  struct Promise {
    Usage taken;  // As Account::kPromised. None while it is lent.
    Usage pinned;
    bool operator==(const Promise&) const = default;
  };

  uint64_t serial = 0;
  Reservation spec;  // Its `status` is the last one reported.
  std::vector<Place> places;
  Interval window;                // The present or next time that it is for.
  std::optional<Time> booked_at;  // All work that has come to its nodes since then has come on its terms.
  QueueNode* queue = nullptr;
  Quota quota;  // Of the places that have a node.
  Promise promise;
  bool booked = false;  // Every place is sure.
  bool active = false;  // Owners may draw on it.
  bool lent = false;    // It has no hold on its nodes yet, and only work that cannot be evicted is kept off them.
  Time lending_ended_for = kNever;  // The start of a window.
  std::vector<User> users;
  ReservationStatus stored_status;  // As the API server has it, which may be another scheduler's.
  bool is_peers = false;            // Another scheduler writes its status.

  bool stale = true;      // Its places are to be laid out again.
  bool known = false;     // It has been worked out, so the stored status has nothing to add.
  bool watchful = false;  // Any change on its nodes concerns it, not only one that Muster did not make.
  uint64_t seen_changes = 0;
  int pauses = 0;  // Searches in a row that ran out of work.
  Time retry_at;
  Time thorough_retry_at;
  Time timer = kNever;
  std::vector<NodeId> listed;  // The nodes under which the calendar has it.

  std::string Title() const override { return "reservation " + spec.ref.Path(); }
  // Its status tells of its hold.
  std::vector<ObjectRef> Representatives() const override { return {}; }
  bool IsOwner(const Pod& pod) const {
    return spec.has_owners && pod.ref.ns == spec.ref.ns && spec.owners.Matches(pod.labels);
  }
  // Ascending, each once.
  std::vector<NodeId> Nodes() const;
};

// The first time that the reservation is for which ends after `time`; nothing if there is none.
std::optional<Interval> WindowAfter(const Reservation& reservation, Time time);

// Whether the two are ever for the same time, from their present windows on.
bool Overlap(const Booking& a, const Booking& b);

}  // namespace muster
