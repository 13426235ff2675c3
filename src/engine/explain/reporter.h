#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <vector>

#include "engine/base/ids.h"
#include "engine/base/reason.h"
#include "engine/explain/statuses.h"
#include "engine/gangs/cluster.h"
#include "engine/gangs/gang.h"
#include "engine/gangs/member.h"
#include "engine/gangs/member_picker.h"
#include "engine/queue/scheduling_queue.h"
#include "model/decision.h"
#include "model/time.h"

namespace muster {

// Says what has changed about waiting pods, PodGroups, queues and held nodes, and nothing that has not.
//
// A first reason is given at once. After that, reasons are looked at again a second after the cluster changes, or
// less often when there are so many that looking, or writing what changed, would be a load of its own.
class Reporter {
 public:
  Reporter(Cluster& cluster, const SchedulingQueue& queue, std::vector<Decision>& decisions)
      : cluster_(cluster), queue_(queue), decisions_(decisions), statuses_(cluster, decisions) {}

  // After each Sync of the gang, and when its class falls asleep.
  void Note(Gang& gang);
  void Note(const EquivalenceClass& equivalents);
  void Forget(Gang& gang);
  void NoteNode(NodeId node) { statuses_.NoteNode(node); }

  // `stalled` says that active gangs are not being served, so there is no use in waiting for their turns.
  void Report(bool stalled);
  Time NextWake() const;
  void set_interval(Duration interval) { interval_ = interval; }

 private:
  using Gangs = std::map<uint64_t, Gang*>;  // By serial.

  void SaveHistory();
  Time HistoryDue() const;
  void ExplainDue();
  void ReportFresh();
  void EndSweep();
  void Explain(EquivalenceClass& equivalents);
  void ReportGang(Gang& gang);
  void ReportMembers(Gang& gang, const WaitingMessage& message);
  WaitingMessage ExplainSpare(Gang& gang, MemberPicker& picker, Member& member);
  void ReportNominations(Gang& gang);

  Cluster& cluster_;
  const SchedulingQueue& queue_;
  std::vector<Decision>& decisions_;
  StatusReporter statuses_;
  Gangs fresh_;
  Gangs deferred_;                  // Until the next sweep: they are probably still being created.
  std::deque<uint64_t> due_;        // The serials of the classes to explain.
  std::set<uint64_t> passed_over_;  // And of those that were awake when they were due.
  uint64_t swept_changes_ = 0;
  bool sweeping_ = false;
  int64_t sweep_writes_ = 0;
  Time sweep_at_ = kNever;
  Duration interval_{0};  // The least rest between sweeps.
  Time rest_until_;
  Time history_saved_;
  Time busy_since_ = kNever;
};

}  // namespace muster
