#pragma once

#include <string>
#include <utility>
#include <vector>

#include "engine/gangs/cluster.h"
#include "engine/policies/plan.h"
#include "model/allocation.h"
#include "model/object_ref.h"
#include "model/time.h"

namespace muster {

// Another scheduler gave one of a pod's devices to a claim of its own, in a race that showed only after the pod was
// bound. kube-scheduler never backs off, and a node prepares a device for only one claim, so Muster's pod goes.
class DeviceConflicts {
 public:
  explicit DeviceConflicts(Cluster& cluster) : cluster_(cluster) {}

  void Add(ObjectRef pod, const DeviceId& device, const ObjectRef& rival);
  // Evicts those pods that can be evicted now, and keeps the rest for later.
  void Resolve(const PlanSink& apply);
  Time NextWake() const { return conflicts_.empty() ? kNever : retry_at_; }

 private:
  Cluster& cluster_;
  std::vector<std::pair<ObjectRef, std::string>> conflicts_;  // Each pod, and the message for it.
  Time retry_at_;
};

}  // namespace muster
