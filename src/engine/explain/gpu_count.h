#pragma once

#include "engine/ledger/ledger.h"
#include "engine/quota/quota.h"

namespace muster {

// Counts GPUs as a queue does: of any vendor and route, with shares and MIG slices as parts, and a shared claim once.
class GpuCount {
 public:
  void Add(Ledger& ledger, const Allocation& allocation) {
    ledger.AddQuota(allocation, quota_);
    milli_ = GpuMilliIn(quota_, ledger.resources());
  }
  double gpus() const { return static_cast<double>(milli_) / kWholeGpu; }

 private:
  Quota quota_;
  int64_t milli_ = 0;
};

}  // namespace muster
