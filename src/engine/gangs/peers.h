#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "model/time.h"
#include "model/usage.h"

namespace muster {

// The other Musters of the cluster, known by their UsageRecords. One that runs beside others renews its record even
// while it is idle.
class Peers {
 public:
  static constexpr Duration kSilence = std::chrono::minutes(2);

  // This scheduler, as in UsageRecord::scheduler. Empty until it first decides.
  const std::string& self() const { return self_; }
  void SetSelf(std::string name) { self_ = std::move(name); }

  // Its own records may be among these.
  void Set(const UsageRecord& record);
  void Remove(const std::string& record_name);
  // Catches up with those and with the time. True if the peers, their names or their liveness have changed.
  bool Refresh(Time now);

  const std::set<std::string>& scheduler_names() const { return scheduler_names_; }
  bool IsKnown(const std::string& scheduler) const { return latest_.contains(scheduler); }
  bool IsLive(const std::string& scheduler) const { return live_.contains(scheduler); }
  // Whether its pods are ours now, as after a change to this scheduler's pool.
  bool AnswersToAny(const std::string& scheduler, const std::vector<std::string>& names) const;
  bool any_live() const { return !live_.empty(); }
  // Of the live ones, the first by name writes the statuses that belong to no pool.
  bool writes_shared_statuses() const { return live_.empty() || self_ < *live_.begin(); }

 private:
  struct Sign {
    std::string scheduler;
    std::vector<std::string> names;
    Time time;
  };

  std::string self_;
  std::map<std::string, Sign> by_record_;
  std::map<std::string, Sign> latest_;  // By scheduler.
  std::set<std::string> live_;
  std::set<std::string> scheduler_names_;
  Time refresh_at_{};
};

}  // namespace muster
