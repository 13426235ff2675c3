#pragma once

#include <map>
#include <optional>

#include "engine/gangs/booking.h"
#include "engine/gangs/cluster.h"
#include "engine/gangs/gang.h"
#include "engine/gangs/member.h"
#include "engine/ledger/allocation.h"
#include "engine/ledger/transaction.h"

namespace muster {

// What running pods draw on reservations, as one gang's search for victims sees it. A reservation protects only what
// it covers, and takes back what an evicted pod drew.
class Draws {
 public:
  Draws(Cluster& cluster, const Gang& preemptor);
  Draws(const Draws&) = delete;
  Draws& operator=(const Draws&) = delete;

  bool Covers(const Member& member) const;
  // Whether reservations cover the gang's minimum, apart from members such as a launcher.
  bool Shield(const Gang& gang) const;
  // Charges what the member drew to its reservation again (+1), or undoes that (-1).
  void TakeBack(const Member& member, int sign, Transaction& txn);

 private:
  struct Draw {
    const Booking* booking = nullptr;
    const Booking::User* user = nullptr;
    std::optional<Placeholder> taken_back;
  };

  Cluster& cluster_;
  const Gang& preemptor_;
  std::map<const Member*, Draw> draws_;
};

}  // namespace muster
