#include "engine/policies/reservations/peer_bookings.h"

#include <string>

namespace muster {

bool IsKeptByPeer(const Cluster& cluster, const Booking& booking) {
  if (const std::string& named = booking.spec.scheduler_name; !named.empty() && !cluster.cache.AnswersTo(named))
    return true;
  const ReservationStatus& stored = booking.stored_status;
  const Peers& peers = cluster.peers;
  if (stored.nodes.empty() || !peers.IsKnown(stored.scheduler)) return false;
  const bool has_our_name = peers.AnswersToAny(stored.scheduler, cluster.settings.scheduler_names);
  if (!booking.spec.scheduler_name.empty() && !has_our_name) return false;
  if (peers.IsLive(stored.scheduler)) return true;
  // A silent one may come back, unless this one has taken its name or its nodes.
  const std::optional<NodeId> id = cluster.ledger.nodes().Find(stored.nodes[0]);
  const Node* node = id ? cluster.ledger.nodes().Get(*id) : nullptr;
  return !has_our_name && node && !cluster.settings.node_pool.Matches(node->labels);
}

Quota QuotaOfPeerBooking(Cluster& cluster, const Booking& booking) {
  const ReservationStatus& stored = booking.stored_status;
  if (booking.spec.nodes || stored.nodes.empty()) return {};
  Quota quota = Quota::Of(stored.left, cluster.ledger.shapes().resources());
  // Its own scheduler charges what they draw to the reservation's queue. Here they are in the one that they name.
  for (const std::string& name : stored.users) {
    const Member* user = cluster.cache.Find({.ns = booking.spec.ref.ns, .name = name});
    if (user && user->placed && user->gang && user->gang->queue != booking.queue)
      cluster.ledger.AddQuota(user->allocation, quota);
  }
  return quota;
}

}  // namespace muster
