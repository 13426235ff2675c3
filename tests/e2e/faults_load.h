#pragma once

#include <cstdint>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "tests/support/api.h"

namespace muster {

// A small, busy cluster and its users: gangs of every size, some in queues, some with PodGroups, some urgent, some with
// DRA claims. The seed decides what is submitted. It plays their operator, but never mends a partial gang.
class FaultLoad {
 public:
  static constexpr int kPluginNodes = 6;  // n1 and so on, with 8 GPUs each.
  static constexpr int kDraNodes = 2;
  static constexpr int kDevicesPerNode = 4;
  static constexpr char kPodGroups[] = "podgroups.scheduling.x-k8s.io";

  struct Job {
    int size = 1;
    int gpus = 0;  // For each pod. With 0, it has a claim for one device instead.
    bool urgent = false;
    bool pod_group = false;
    std::string queue = "default";
  };

  FaultLoad(AdminApi& api, uint64_t seed) : api_(api), random_(seed) {}

  // Nodes, devices, queues and the jobs' PodGroups, or whichever of them are missing.
  void Furnish();
  // Returns its name. Its pods are NAME-0 and so on.
  std::string Submit(const Job& job);
  // Submits random jobs until more is asked for than the cluster has: to `queue`, or else to those with guarantees.
  void TopUp(const std::string& queue = {});
  // Ends up to `count` of the jobs that run whole, oldest first.
  void Finish(int count);
  // Ends the jobs that have a pod on this node, as losing it would.
  void FailJobsOn(const std::string& node);
  // Ends jobs that eviction has left nothing of. Throws if two bound pods have one device.
  void Sync();

  // As of the last Sync.
  std::vector<std::string> PartialGangs() const;
  bool Runs(const std::string& job) const { return jobs_.at(job).bound == jobs_.at(job).spec.size; }
  const std::vector<std::string>& claims_of_unbound_pods() const { return claims_of_unbound_pods_; }
  bool empty() const { return jobs_.empty(); }
  int finished() const { return finished_; }

  int Draw(int count) { return static_cast<int>(random_() % count); }

 private:
  struct Submitted {
    Job spec;
    int bound = 0;
    int present = 0;
    std::vector<std::string> nodes;
  };

  void ApplyPodGroup(const std::string& name, const Job& job);
  void End(const std::string& name);
  void CheckClaims(const std::vector<ApiObject>& pods);

  AdminApi& api_;
  std::mt19937_64 random_;
  std::map<std::string, Submitted> jobs_;  // Oldest first.
  std::vector<std::string> claims_of_unbound_pods_;
  int serial_ = 0;
  int finished_ = 0;
};

}  // namespace muster
