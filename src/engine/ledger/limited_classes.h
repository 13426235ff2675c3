#pragma once

#include <vector>

#include "engine/base/ids.h"
#include "engine/ledger/allocation.h"
#include "engine/quota/quota.h"
#include "model/gpu.h"

namespace muster {

class Ledger;

// The ResourceClasses that some queue limits. A GPU of one counts under the class, however the pod asked for it.
class LimitedClasses {
 public:
  struct Class {
    ResourceId resource{};
    ResourceId accelerator = kGpuId;
    ResourceClass spec;
  };

  explicit LimitedClasses(const Ledger& ledger) : ledger_(ledger) {}

  void Set(std::vector<Class> classes) { classes_ = std::move(classes); }
  const std::vector<Class>& all() const { return classes_; }

  // Whether a pod of the shape may get a GPU of the class on the node.
  bool Has(const Class& gpu_class, NodeId node, const Shape& shape) const;
  // Adds the part of its GPUs that is of each class; `milli` are those of NVIDIA. Before it has a node, only the class
  // that it names is known.
  void AddQuota(const Allocation& allocation, int64_t milli, Quota& quota) const;

 private:
  int64_t MilliOf(const Class& gpu_class, const Allocation& allocation, int64_t milli) const;

  const Ledger& ledger_;
  std::vector<Class> classes_;
};

}  // namespace muster
