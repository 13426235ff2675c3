#pragma once

#include <map>
#include <set>
#include <string>

#include "engine/gangs/cluster.h"
#include "engine/policies/plan.h"
#include "engine/policies/shared/gpu_reports.h"
#include "model/object_ref.h"

namespace muster {

// Keeps a marker in the API server for each DRA device of a GPU that is out of use, and for no other. Markers are
// known by their names, so a new leader removes what an old one left.
class Withholding {
 public:
  Withholding(Cluster& cluster, const GpuReports& reports, const PlanSink& apply)
      : cluster_(cluster), reports_(reports), apply_(apply) {}

  // Offered every DeviceTaintRule and ResourceClaim. True if it is a marker.
  bool Note(const ObjectRef& object, bool present);
  // Offered a ResourceClaim that is gone or has no allocation, before the ledger hears of it.
  void NoteRelease(const ObjectRef& claim);
  // Costs O(devices on troubled nodes).
  void Reconcile();

 private:
  struct Marker {
    ObjectRef ref;
    bool removal_asked = false;
  };
  bool InOtherPool(const std::string& node) const;

  Cluster& cluster_;
  const GpuReports& reports_;
  const PlanSink& apply_;
  std::map<std::string, Marker> existing_;  // By key.
  std::set<std::string> asked_;             // Names.
  std::set<std::string> released_;          // Keys of the devices that claims gave up since the last Reconcile.
};

}  // namespace muster
