#pragma once

#include <string>
#include <vector>

#include "tests/engine/properties/generators/hardware.h"
#include "tests/engine/properties/reference/pods.h"
#include "tests/engine/properties/world/controllers.h"

namespace muster::properties {

// Jobs of every kind, for these machines and queues. Claims, templates and volumes are added as jobs need them.
class RandomJobs {
 public:
  RandomJobs(Dice& dice, ApiServer& api, std::vector<Machine> machines, std::vector<std::string> queues);

  Job Next();
  // Tempting victims: of the lowest priority, and movable by their own word. They have no node yet.
  Job NextOfAnotherScheduler();

 private:
  std::string NextName() { return "g" + std::to_string(jobs_++); }
  GpuAsk RandomAsk(const Machine& machine);
  void AddRequests(Job& job);
  void AddWishes(Job& job);
  void AddConstraints(Job& job);
  void AddVolumes(Job& job);
  void AddStructure(Job& job, int min_members);
  void MakeWorkersLate(Job& job);
  void AddManners(Job& job);
  void AddWorkload(Job& job);

  Dice& dice_;
  ApiServer& api_;
  std::vector<Machine> machines_;
  std::vector<std::string> queues_;
  int jobs_ = 0;
  // Rare features meet only if some runs are full of them.
  int timed_percent_;
  int movable_percent_;
  int constrained_percent_;
  int workload_percent_;
  int elastic_percent_;
};

// The taint that nodes get, and that some jobs tolerate.
inline constexpr std::string_view kMaintenanceTaint = "maintenance";

}  // namespace muster::properties
