#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "engine/cluster.h"

namespace muster {

// Says what has changed about waiting pods, PodGroups, queues and held nodes, and nothing that has not.
//
// A first reason is given at once. After that, reasons are looked at again a second after the cluster changes, or
// less often when there are so many that looking, or writing what changed, would be a load of its own.
class Reporter {
 public:
  explicit Reporter(Cluster& cluster) : cluster_(cluster) {}

  // After each survey of the gang, and when its line falls asleep.
  void Note(Gang& gang);
  void Note(const Line& line);
  void Forget(const Gang& gang);
  // The node's taint may no longer match its holds.
  void NoteNode(NodeId node) { nodes_.push_back(node); }

  void Report();
  Time NextWake() const;

 private:
  using Gangs = std::map<uint64_t, Gang*>;  // By serial.

  void Sweep();
  void Explain(Line& line);
  void ReportGang(Gang& gang);
  void ReportMembers(Gang& gang, const std::string& message);
  void ReportNominations(Gang& gang);
  void ReportGroupStatus(Gang& gang, const std::string& message);
  void ReportQueues();
  void ReportTaints();

  Cluster& cluster_;
  Gangs fresh_;
  Gangs deferred_;                     // Until the next sweep: they are probably still being created.
  std::vector<uint64_t> fresh_lines_;  // Serials.
  std::vector<NodeId> nodes_;
  std::map<std::string, bool> taints_asked_;         // By node, until the node shows it.
  std::map<std::string, QueueStatus> queue_status_;  // By UID and key.
  uint64_t swept_changes_ = 0;
  Time sweep_at_ = kNever;
  Time rest_until_;
  Time busy_since_ = kNever;
};

}  // namespace muster
