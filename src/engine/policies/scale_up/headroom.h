#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "engine/gangs/cluster.h"
#include "engine/gangs/gang.h"
#include "engine/ledger/transaction.h"
#include "engine/quota/quota.h"

namespace muster {

// Whether some queue's bound, and not only the cluster's size, can refuse the gang.
bool IsLimited(const Gang& gang);

// Ten waiting jobs may each fit a queue's limit when only two could run together, and nodes must be bought for only
// two. This deals what is left of the limits to the gangs that it is shown, in that order. The books are put back when
// it goes.
class Headroom {
 public:
  explicit Headroom(Cluster& cluster) : cluster_(cluster), dealt_(cluster.ledger) {}

  // The gang's waiting members that there is room for: its minimum or none, and then spare ones. With `aside`, what
  // they take is added to that, and counts only against later gangs that are given the same one.
  std::vector<Member*> Deal(Gang& gang, Quota* aside);

  // Whether there is room for the places of the reservation that have no node yet.
  bool Deal(const Booking& booking);

 private:
  Cluster& cluster_;
  Transaction dealt_;
};

}  // namespace muster
