#include "engine/policies/reservations/lending.h"

#include <algorithm>

#include "engine/policies/reservations/prospects.h"

namespace muster {

namespace {

class LendingCheck final : public NodeCheck {
 public:
  LendingCheck(const Cluster& cluster, const Shape& shape) : cluster_(cluster), shape_(shape) {}

  Obstacle Refusal(NodeId node) const override {
    const auto objects = [&](const Booking* booking) {
      return booking->lent && !HasRoomBeside(cluster_, *booking, node, shape_);
    };
    return std::ranges::any_of(cluster_.calendar.On(node), objects) ? Obstacle::kLentToPreemptibleOnly
                                                                    : Obstacle::kNone;
  }

 private:
  const Cluster& cluster_;
  const Shape& shape_;
};

}  // namespace

std::unique_ptr<NodeCheck> Lending::Check(const Pod& pod) {
  const Member* member = cluster_.calendar.any_lent() ? cluster_.cache.Find(pod.ref) : nullptr;
  if (!member || !member->gang || !member->gang->wait) return nullptr;
  const Gang& gang = *member->gang;
  // The owner of an earlier reservation has the nodes by right, until its turn is over.
  if ((gang.terms.preemptible && !gang.terms.exempt) || !gang.wait->bookings.empty()) return nullptr;
  return std::make_unique<LendingCheck>(cluster_, member->shape());
}

}  // namespace muster
