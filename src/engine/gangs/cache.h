#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/base/ids.h"
#include "engine/base/shape.h"
#include "engine/gangs/claim_users.h"
#include "engine/gangs/events.h"
#include "engine/gangs/gang.h"
#include "engine/gangs/member.h"
#include "engine/ledger/ledger.h"
#include "engine/placement/packing.h"
#include "model/demands.h"
#include "model/group.h"
#include "model/object_ref.h"
#include "model/pod.h"
#include "model/settings.h"
#include "model/time.h"

namespace muster {

// Every pod and the gang that it is in. It keeps the ledger in step with where pods are, and notes the gangs whose
// facts changed; what follows from them is the job of Sync.
class Cache {
 public:
  Cache(Ledger& ledger, Packing& packing, Events& events, const Settings& settings)
      : ledger_(ledger), packing_(packing), events_(events), settings_(settings) {}

  void SetPod(Pod&& pod);
  void RemovePod(const ObjectRef& ref);
  void SetGroup(Group group);
  void RemoveGroup(const ObjectRef& ref);
  // After the settings changed.
  void Reassign();
  // The scheduler names of the other Musters. O(pods) if they have changed.
  void SetPeerNames(std::set<std::string> names);

  ClaimUsers& claim_users() { return claim_users_; }
  // Brings pods' shapes in step with their claims, as far as the work allows. True if some are left.
  bool ReadClaims();
  bool has_unread_claims() const { return claims_unread_; }
  // For a pod that does not exist yet: its shape with these demands, and the claims that it would share.
  std::pair<ShapeRef, std::vector<std::string>> Foresee(const Pod& pod, const std::shared_ptr<const Demands>& demands);

  // Null if the pod of this name has another UID.
  Member* Find(const ObjectRef& ref) const;
  // Null if nothing has this name or refers to it.
  GroupRecord* FindRecord(const ObjectRef& ref) const;
  // The workloads that have kRequeuedLabel, by key.
  const std::map<std::string, GroupRecord*>& requeued() const { return requeued_; }
  // How many pods of ours have this controller.
  int PodsOfController(const std::string& uid) const {
    const auto found = pods_of_controller_.find(uid);
    return found == pods_of_controller_.end() ? 0 : found->second;
  }
  std::list<Gang>& gangs() { return gangs_; }
  // Bound pods that are evicted or terminating, by serial.
  const std::map<uint64_t, Member*>& leaving() const { return leaving_; }
  // Requires: it is placed.
  const std::string& NodeNameOf(const Member& member) const { return ledger_.nodes().name(member.allocation.node); }
  bool AnswersTo(std::string_view scheduler_name) const;
  // No pod that comes later has a lower one.
  uint64_t next_serial() const { return next_serial_; }
  // Counts the pods that have left a node.
  uint64_t departures() const { return departures_; }

  // Takes the member off its node, for a bind that failed.
  void Unplace(Member& member);
  void Reshape(Member& member, const ShapeRef& shape);
  // After a change to whether the member is leaving.
  void UpdateLeaving(Member& member);

  // The lowest priority of any bound pod that is in a gang, as its gang's last Sync said.
  std::optional<int32_t> lowest_running_priority() const {
    return running_.empty() ? std::nullopt : std::optional(running_.begin()->first);
  }
  void SetRunningPriority(Gang& gang, std::optional<int32_t> lowest);

  // Has the gang synced: before any other gang's turn, or at this time unless it will be earlier.
  void Touch(Gang& gang) {
    if (!std::exchange(gang.touched, true)) touched_.push_back(&gang);
  }
  void TouchAt(Gang& gang, Time time);
  void CancelTimer(Gang& gang);
  void TouchAll();
  // Every gang that the job's life bears on.
  void TouchJob(const GroupRecord& job);
  // Starts keeping a place like this bound member's. `node` may be empty.
  void AddVacancy(const Member& like, std::string node);
  void ClearVacancies(Gang& gang);
  // Touches the gangs that are due, and notes when pods were first seen to be leaving.
  void Tick(Time now);
  Time NextWake() const { return timers_.empty() ? kNever : timers_.begin()->first.first; }
  bool has_touched() const { return !touched_.empty(); }
  // Swaps them into an empty list.
  void TakeTouched(std::vector<Gang*>& gangs) { std::swap(gangs, touched_); }

  // A gang with no pods lives on only for a PodGroup, whose status is still due.
  static bool IsSpent(const Gang& gang) {
    return gang.members.empty() && !gang.vacancies &&
           !(gang.definition() && gang.definition()->status && gang.key == gang.group->ref.Key());
  }
  // Requires: it is spent, and nothing refers to it.
  void Retire(Gang& gang, Time now);

 private:
  using Name = std::pair<std::string_view, std::string_view>;  // Into the member's own pod.

  bool IsOfPeer(const Pod& pod) const {
    return peer_names_.contains(pod.scheduler_name) && !AnswersTo(pod.scheduler_name);
  }
  bool IsExpendable(const Pod& pod) const;
  void Add(Pod&& pod);
  bool Update(Member& member, Pod&& pod);
  std::optional<std::pair<ShapeRef, std::vector<std::string>>> ShapeWithClaims(
      const Pod& pod, const std::shared_ptr<const Demands>& demands);
  void CountArrival(Member& member);
  void PostOutsider(const Member& member, int sign);
  void Charge(Member& member, std::optional<NodeId> assumed);
  void Vacate(Member& member);
  void Join(Member& member);
  void Leave(Member& member);
  Gang& NewGang();
  Gang& GangNamed(const ObjectRef& group, const std::string& instance);
  GroupRecord& RecordOf(const ObjectRef& ref);
  void Unlink(GroupRecord* record, Gang& gang);
  void SetParent(GroupRecord& record, const ObjectRef& parent);
  void DropIfUnused(GroupRecord* record);
  void JoinJob(Member& member);
  void LeaveJob(Member& member);
  void KeepPlaceOf(const Member& member);

  Ledger& ledger_;
  Packing& packing_;
  Events& events_;
  const Settings& settings_;
  boost::unordered_flat_map<Name, std::unique_ptr<Member>> members_;
  boost::unordered_flat_map<std::string, std::unique_ptr<GroupRecord>> records_;
  boost::unordered_flat_map<std::string, Gang*> gangs_by_key_;
  boost::unordered_flat_map<std::string, int> pods_of_controller_;
  std::list<Gang> gangs_;
  std::map<std::string, GroupRecord*> requeued_;
  std::map<uint64_t, Gang*> with_vacancies_;  // By serial.
  std::set<std::string> peer_names_;
  ClaimUsers claim_users_;
  uint64_t next_to_read_ = 0;  // A serial.
  bool claims_unread_ = false;
  std::map<uint64_t, Member*> leaving_;
  std::vector<uint64_t> newly_leaving_;
  std::map<int32_t, int> running_;                     // Gangs, by their lowest priority.
  std::map<std::pair<Time, uint64_t>, Gang*> timers_;  // By Gang::timer and serial.
  std::vector<Gang*> touched_;
  uint64_t next_serial_ = 0;
  uint64_t departures_ = 0;
};

}  // namespace muster
