#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/object.h"
#include "model/usage.h"

namespace muster {

// GPU-hours by name.
struct DayOfUsage {
  std::map<std::string, double> queues;
  std::map<std::string, double> users;
};

// A workload that has no pods because it is suspended.
struct SuspendedJob {
  std::string title;  // `job ml/train`.
  std::string queue;
  std::string user;
  Time created;
  std::string reason;
  std::string remedy;
};

// What the dashboard shows of the cluster's objects, and the engine does not keep.
class ClusterNotes {
 public:
  static constexpr std::chrono::days kUsageKept{90};

  void Observe(const Object& object, bool present);

  // Summed over every Muster of the cluster, as by `muster usage`.
  std::map<Day, DayOfUsage> Usage() const;
  // Of a workload and those that it has made, the topmost. Nothing says which scheduler their pods will name.
  std::vector<SuspendedJob> Suspended() const;

 private:
  void ObserveUsage(const UsageRecord& record, bool present);

  std::map<std::string, std::pair<Day, DayOfUsage>> usage_;                // By the record's name.
  std::map<std::string, std::pair<std::string, SuspendedJob>> suspended_;  // By key, each with that of its parent.
};

}  // namespace muster
