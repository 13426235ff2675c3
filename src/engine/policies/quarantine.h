#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "engine/gangs/cluster.h"
#include "engine/policies/plan.h"
#include "engine/policies/shared/gpu_reports.h"
#include "engine/policies/shared/move.h"
#include "model/time.h"

namespace muster {

// Gets pods off GPUs that are out of use, and keeps new ones from nodes whose kubelet could hand such a GPU out.
class Quarantine {
 public:
  Quarantine(Cluster& cluster, const GpuReports& reports, Mover& mover, const PlanSink& apply)
      : cluster_(cluster), reports_(reports), mover_(mover), apply_(apply) {}

  // Works out which nodes to avoid and which pods to move. Costs O(pods on troubled nodes).
  void Assess();
  // Moves those pods. Returns when to do both again even if nothing changes.
  Time MovePods();

 private:
  using Report = GpuReports::Report;
  using Use = GpuReports::Use;
  using Listing = std::pair<std::string, std::string>;  // A GPU's UUID and one of its users.

  void RecallListings(const Report& report);

  void TellUsersUnknown(const Report& report);
  std::vector<Use> BadUses(const Report& report, std::map<Listing, std::string>& listed) const;
  std::optional<Move> MoveFor(const Report& report, const Use& use, Time& retry_at);

  Cluster& cluster_;
  const GpuReports& reports_;
  Mover& mover_;
  const PlanSink& apply_;
  std::vector<Move> moves_;
  Time retry_at_ = kNever;
  bool started_ = false;
  std::set<std::string> exposed_;        // Nodes.
  std::set<std::string> told_of_users_;  // Likewise.
  // The UID that each listed name first stood for. A list lags, and must not condemn a replacement of the same name.
  std::map<Listing, std::string> listed_;
};

}  // namespace muster
