#include "engine/eviction/draws.h"

#include <algorithm>

namespace muster {

Draws::Draws(Cluster& cluster, const Gang& preemptor) : cluster_(cluster), preemptor_(preemptor) {
  for (const auto& [name, booking] : cluster.bookings) {
    for (const Booking::User& user : booking.users) {
      const Member* member = cluster.roster.Find(user.pod);
      if (!member) continue;
      draws_[member].booking = &booking;
      draws_[member].user = &user;
    }
  }
}

Draws::~Draws() {
  for (const auto& [member, draw] : draws_) TakeBack(*member, -1);
}

bool Draws::Covers(const Member& member) const {
  const auto draw = member.draws_on_reservation ? draws_.find(&member) : draws_.end();
  return draw != draws_.end() && draw->second.user->covered;
}

bool Draws::Shield(const Gang& gang) const {
  const auto covered = [this](const Member* member) { return member->bound() && Covers(*member); };
  if (draws_.empty() || std::ranges::none_of(gang.members, covered)) return false;
  const bool covers_devices = std::ranges::any_of(
      gang.members, [&](const Member* member) { return covered(member) && UsesDevices(member->entry); });
  const auto exposed = std::ranges::count_if(gang.members, [&](const Member* member) {
    return member->bound() && !covered(member) && (UsesDevices(member->entry) || !covers_devices);
  });
  return exposed == 0 || gang.counted - exposed >= gang.terms.min_members;
}

void Draws::TakeBack(const Member& member, int sign) {
  const auto found = member.draws_on_reservation ? draws_.find(&member) : draws_.end();
  if (found == draws_.end()) return;
  auto& [booking, user, place] = found->second;
  // Another owner may draw on what comes back.
  if (place.has_value() == (sign > 0) || std::ranges::count(preemptor_.wait->bookings, booking) > 0) return;
  if (sign > 0) {
    const ShapeRef shape = cluster_.ledger.shapes().Intern(Demands{.requests = user->drawn});
    place.emplace(Pod{.ref = {.kind = "Pod", .ns = user->pod.ns}, .demands = shape->demands}, shape);
    place->entry.node = member.entry.node;
    place->entry.held = true;
    cluster_.ledger.Charge(place->entry);
  } else {
    cluster_.ledger.Release(place->entry);
    place.reset();
  }
  Usage usage;
  usage.Add(Account::kPromised, Quota::Of(user->drawn, cluster_.ledger.shapes().resources()));
  cluster_.queues.Post(*booking->queue, usage, sign);
}

}  // namespace muster
