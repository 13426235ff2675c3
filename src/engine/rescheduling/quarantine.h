#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "engine/rescheduling/gpu_reports.h"
#include "engine/rescheduling/mover.h"

namespace muster {

// Gets pods off GPUs that are out of use, and keeps new ones from nodes whose kubelet could hand such a GPU out.
class Quarantine {
 public:
  Quarantine(Cluster& cluster, const GpuReports& reports, Mover& mover, Moves& moves)
      : cluster_(cluster), reports_(reports), mover_(mover), moves_(moves) {}

  // Costs O(pods on troubled nodes). Returns when to do it again even if nothing changes. The first call takes up
  // where the last leader left off.
  Time Enforce();

 private:
  using Report = GpuReports::Report;
  using Use = GpuReports::Use;
  using Listing = std::pair<std::string, std::string>;  // A GPU's UUID and one of its users.

  void RecallListings(const Report& report);
  void ResumeMoves();
  void TellUsersUnknown(const Report& report);
  std::vector<Use> BadUses(const Report& report, std::map<Listing, std::string>& listed) const;
  std::optional<Move> MoveFor(const Report& report, const Use& use, Time& retry_at);

  Cluster& cluster_;
  const GpuReports& reports_;
  Mover& mover_;
  Moves& moves_;
  bool started_ = false;
  std::set<std::string> exposed_;        // Nodes.
  std::set<std::string> told_of_users_;  // Likewise.
  // The UID that each listed name first stood for. A list lags, and must not condemn a replacement of the same name.
  std::map<Listing, std::string> listed_;
};

}  // namespace muster
