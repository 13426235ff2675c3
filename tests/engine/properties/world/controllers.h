#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "tests/engine/properties/world/api_server.h"
#include "tests/engine/properties/world/dice.h"

namespace muster::properties {

// A gang, and how its operator treats it.
struct Job {
  std::string name;
  std::vector<Pod> pods;       // Those with a `controller_uid` are created again when they go.
  std::vector<Pod> late_pods;  // These exist only while the first of `pods` runs.
  std::optional<Group> group;
  std::optional<Group> workload;       // Has its Lifecycle.
  std::optional<int> max_unavailable;  // Gives it a disruption budget.
  bool overruns = false;               // Its pods do not end when their declared run time is up.
  bool slow_to_stop = false;           // Its pods take the whole of their grace period.
  bool checkpoints = false;            // Its pods answer a notice.
  bool leaves_pods = false;            // They go on running when it has ended.
  bool forbidden = false;              // Muster lacks permission to suspend it.
};

// What acts on the cluster by itself: kubelets, operators, the collector of pods and the disruption controller.
// Evicted pods come back, which is what could make evictions go round for ever.
class Controllers {
 public:
  explicit Controllers(ApiServer& api) : api_(api) {}

  void Submit(Job job);
  // Deletes its objects. Running pods are left terminating, and its workload stays until they have gone.
  void Cancel(const std::string& job);
  // Deletes a pod that is then not created again.
  void Abandon(const Pod& pod);

  // Does each thing that is due with this chance.
  void Act(Dice& dice, int percent);
  // When the next pod's grace period is up.
  Time NextWake() const;

  const std::map<std::string, Job>& jobs() const { return jobs_; }

 private:
  bool IsDueToSucceed(const Pod& pod) const;
  bool HasStopped(const Pod& pod) const;
  void AnswerNotice(const Job& job);
  void DeletePodsOf(const std::string& job);
  void KeepPods(const Job& job);
  void KeepBudget(const Job& job);

  ApiServer& api_;
  std::map<std::string, Job> jobs_;
  std::set<std::pair<std::string, Time>> answered_notices_;  // With the pod's UID.
};

}  // namespace muster::properties
