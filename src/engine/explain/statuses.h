#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/base/ids.h"
#include "engine/gangs/cluster.h"
#include "engine/gangs/gang.h"
#include "model/decision.h"
#include "model/queue.h"

namespace muster {

// Reports the statuses of queues and the taints of held nodes, when they change.
class StatusReporter {
 public:
  StatusReporter(Cluster& cluster, std::vector<Decision>& decisions) : cluster_(cluster), decisions_(decisions) {}

  // The node's taint may no longer match its holds.
  void NoteNode(NodeId node) { nodes_.push_back(node); }
  void ReportTaints();
  // O(queues).
  void ReportQueues();
  // Requires: the gang has a PodGroup with a status. `message` says why it waits, if it does.
  void ReportGroupStatus(Gang& gang, const std::string& message);

 private:
  // Whether the pods that took the place of a node's holds may still be unknown to other schedulers.
  bool BindsAreUnseen(NodeId node);

  Cluster& cluster_;
  std::vector<Decision>& decisions_;
  std::vector<NodeId> nodes_;
  std::map<std::string, bool> taints_asked_;         // By node, until the node shows it.
  std::map<NodeId, Time> lift_at_;                   // Of taints that wait for binds; kNever until those are answered.
  std::map<std::string, QueueStatus> queue_status_;  // By UID and key.
};

}  // namespace muster
