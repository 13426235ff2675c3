#pragma once

#include <map>
#include <memory>
#include <string>

#include "engine/accounts/gang_account.h"
#include "engine/gangs/cluster.h"

namespace muster {

// Follows each gang of ours from its first pod to its end, and counts how long it waited to start.
class JobLog {
 public:
  explicit JobLog(Cluster& cluster) : cluster_(cluster) {}

  // After each change to the gang, and after the Meter. Returns the job if it has just ended. O(members).
  std::shared_ptr<const JobRecord> Follow(Gang& gang);
  // By queue. It forgets the queues that have gone.
  const std::map<std::string, UsageTotals::Waits>& Waits();

 private:
  bool Observe(Gang& gang);
  void CountWait(const std::string& queue, Duration wait);

  Cluster& cluster_;
  std::map<std::string, UsageTotals::Waits> waits_;
};

}  // namespace muster
