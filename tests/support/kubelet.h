#pragma once

#include <set>
#include <string>
#include <vector>

#include "model/resources.h"
#include "tests/support/api.h"

namespace muster {

// Plays the kubelet of every node. It acts only in Sync, so a test decides when time passes.
class Kubelets {
 public:
  explicit Kubelets(AdminApi& api) : api_(api) {}

  // Admits newly bound pods in the order in which they were bound, and fails those that would overcommit their node.
  // Admitted pods become Running and Ready; terminating ones are removed.
  void Sync();

  // Every pod that failed admission, as `namespace/name`.
  const std::vector<std::string>& rejected() const { return rejected_; }

  // Pods, by `namespace/name`, that stay unready, and that stay while terminating, until they are taken out of the set.
  std::set<std::string> unready;
  std::set<std::string> slow_to_stop;
  bool paused = false;  // Sync does nothing.

 private:
  void Admit(const ApiObject& pod, Resources& used);
  void SetRunning(const ApiObject& pod);

  AdminApi& api_;
  std::vector<std::string> rejected_;
};

// What a pod takes from its node. Written apart from the scheduler's own count, so that it can find that count wrong.
Resources KubeletRequests(const Json& pod);

}  // namespace muster
