#include "engine/policies/shared/draws.h"

#include <algorithm>

#include "engine/base/shape.h"
#include "engine/quota/quota.h"

namespace muster {

Draws::Draws(Cluster& cluster, const Gang& preemptor) : cluster_(cluster), preemptor_(preemptor) {
  for (const auto& [serial, booking] : cluster.calendar.active()) {
    for (const Booking::User& user : booking->users) {
      const Member* member = cluster.cache.Find(user.pod);
      if (!member) continue;
      draws_[member].booking = booking;
      draws_[member].user = &user;
    }
  }
}

bool Draws::Covers(const Member& member) const {
  const auto draw = member.draws_on_reservation ? draws_.find(&member) : draws_.end();
  return draw != draws_.end() && draw->second.user->covered;
}

bool Draws::Shield(const Gang& gang) const {
  const auto covered = [this](const Member* member) { return member->bound() && Covers(*member); };
  if (draws_.empty() || std::ranges::none_of(gang.members, covered)) return false;
  const bool covers_devices = std::ranges::any_of(
      gang.members, [&](const Member* member) { return covered(member) && member->shape().uses_devices; });
  const auto exposed = std::ranges::count_if(gang.members, [&](const Member* member) {
    return member->bound() && !covered(member) && (member->shape().uses_devices || !covers_devices);
  });
  return exposed == 0 || gang.counted - exposed >= gang.spec.min_members();
}

void Draws::TakeBack(const Member& member, int sign, Transaction& txn) {
  const auto found = member.draws_on_reservation ? draws_.find(&member) : draws_.end();
  if (found == draws_.end()) return;
  auto& [booking, user, place] = found->second;
  // Another owner may draw on what comes back.
  if (!booking->hold || std::ranges::count(preemptor_.wait->bookings, booking) > 0) return;
  if (!place) {
    const GpuRoute route = BookedRouteOf(cluster_.ledger.state(member.allocation.node));
    const ShapeRef shape = BookedShape(cluster_.ledger, Demands{.requests = user->drawn}, route);
    place.emplace(Pod{.ref = {.kind = "Pod", .ns = user->pod.ns}, .demands = shape->demands}, shape);
    place->allocation.node = member.allocation.node;
    place->allocation.held = true;
    std::vector<GpuGrant>& gpus = place->allocation.grants.gpus = member.allocation.grants.gpus;
    gpus.resize(std::min<size_t>(gpus.size(), shape->direct_gpus().count));
  }
  sign > 0 ? txn.Charge(place->allocation) : txn.Lift(place->allocation);
  Usage usage;
  usage.Add(Account::kPromised, Quota::Of(user->drawn, cluster_.ledger.shapes().resources()));
  if (!booking->spec.nodes) txn.Post(*booking->hold->queue, usage, sign);
}

}  // namespace muster
