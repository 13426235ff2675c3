#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/gangs/gang.h"
#include "engine/placement/packing.h"
#include "engine/queues/queue_tree.h"

namespace muster {

// Every pod and the gang that it is in. It keeps the ledger in step with where pods are, and notes the gangs whose
// facts changed; what follows from them is the survey's job.
class Roster {
 public:
  Roster(Ledger& ledger, QueueTree& queues, Packing& packing, const Settings& settings)
      : ledger_(ledger), queues_(queues), packing_(packing), settings_(settings) {}

  // Each is true if something that scheduling reads has changed.
  bool SetPod(Pod pod);
  bool RemovePod(const ObjectRef& ref);
  void SetGroup(Group group);
  void RemoveGroup(const ObjectRef& ref);
  // After the scheduler's names changed.
  void Reassign();

  // Null if the pod of this name has another UID.
  Member* Find(const ObjectRef& ref) const;
  std::list<Gang>& gangs() { return gangs_; }
  // Bound pods that are evicted or terminating, by serial.
  const std::map<uint64_t, Member*>& leaving() const { return leaving_; }
  bool AnswersTo(std::string_view scheduler_name) const;
  // No pod that comes later has a lower one.
  uint64_t next_serial() const { return next_serial_; }

  // Takes the member off its node, for a bind that failed.
  void Unplace(Member& member);
  void Reshape(Member& member, ShapeRef shape);
  // After a change to whether the member is leaving.
  void UpdateLeaving(Member& member);

  void Touch(Gang& gang);
  void TouchAll();
  bool has_touched() const { return !touched_.empty(); }
  [[nodiscard]] std::vector<Gang*> TakeTouched() { return std::exchange(touched_, {}); }
  // Whether a pod has come to a node since this was last asked.
  bool TakeArrivals() { return std::exchange(arrivals_, false); }
  void NoteArrival() { arrivals_ = true; }
  // Counts the pods that have left a node.
  uint64_t departures() const { return departures_; }

  // A gang with no pods lives on only for a PodGroup, whose status is still due.
  static bool IsSpent(const Gang& gang) {
    return gang.members.empty() && !(gang.spec() && gang.spec()->status && gang.key == gang.group->ref.Key());
  }
  // Requires: it is spent, and nothing refers to it.
  void Retire(Gang& gang);

 private:
  using Name = std::pair<std::string_view, std::string_view>;  // Into the member's own pod.

  void Add(Pod pod);
  bool Update(Member& member, Pod pod);
  void Seat(Member& member, std::optional<NodeId> assumed);
  void Unseat(Member& member);
  void Join(Member& member);
  void Leave(Member& member);
  Gang& NewGang();
  Gang& GangOf(const ObjectRef& group, const std::string& instance);
  GroupRecord& RecordOf(const ObjectRef& ref);
  void Unlink(GroupRecord* record, Gang& gang);

  Ledger& ledger_;
  QueueTree& queues_;
  Packing& packing_;
  const Settings& settings_;
  boost::unordered_flat_map<Name, std::unique_ptr<Member>> members_;
  boost::unordered_flat_map<std::string, std::unique_ptr<GroupRecord>> records_;
  boost::unordered_flat_map<std::string, Gang*> gangs_by_key_;
  std::list<Gang> gangs_;
  std::map<uint64_t, Member*> leaving_;
  std::vector<Gang*> touched_;
  uint64_t next_serial_ = 0;
  uint64_t departures_ = 0;
  bool arrivals_ = false;
};

}  // namespace muster
