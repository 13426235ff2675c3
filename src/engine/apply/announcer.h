#pragma once

#include <list>
#include <vector>

#include "engine/apply/pending_eviction.h"
#include "engine/gangs/cluster.h"

namespace muster {

// Tells pods that have asked for notice when they will be stopped, and waits until then or until they have saved.
class Announcer {
 public:
  Announcer(Cluster& cluster, std::vector<Decision>& decisions) : cluster_(cluster), decisions_(decisions) {}

  // Returns when they will be stopped at the latest. Pods that an earlier leader told keep the time that they know.
  Time Announce(EvictionBatch batch, Duration notice);

  struct Due {
    std::vector<EvictionBatch> ready;
    EvictionBatch needless;  // The gang that they were for no longer waits for them.
  };
  [[nodiscard]] Due Tick();
  Time NextWake() const;

  // Takes back what the pod was told, if anything.
  void Withdraw(Member& member);
  // After each Sync: the same for what an earlier leader announced, and this one has found no cause for.
  void WithdrawStrays(Gang& gang);

 private:
  struct Announcement {
    EvictionBatch batch;
    std::vector<Time> saved_before;  // For each pod: a checkpoint after this is an answer.
    Time at;
  };

  bool IsAnswered(const Announcement& announcement) const;
  bool IsNeedless(const Announcement& announcement) const;

  Cluster& cluster_;
  std::vector<Decision>& decisions_;
  std::list<Announcement> announcements_;
  Time strays_due_ = kNever;
};

}  // namespace muster
