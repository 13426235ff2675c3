#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/gangs/member.h"
#include "model/group.h"
#include "model/settings.h"

namespace muster {

// A PodGroup or workload by name, whether or not it exists, and all that names it.
struct GroupRecord {
  ObjectRef ref;
  std::optional<Group> group;  // Its `status` is the last one reported.
  bool reported = false;
  std::vector<Gang*> gangs;

  GroupRecord* parent = nullptr;
  std::map<std::string, GroupRecord*> children;  // By key.
  std::map<uint64_t, Member*> pods;              // Whose job it is, by serial.
  bool stopping = false;                         // This leader is suspending it, which its object may not show yet.
  bool told_unknown = false;                     // An event has said that Muster does not read its kind.

  bool unused() const { return !group && gangs.empty() && children.empty() && pods.empty(); }
  // Null unless it exists.
  const Lifecycle* lifecycle() const { return group ? &group->lifecycle : nullptr; }
};

// Owners can form a cycle, so no walk among them goes further.
inline constexpr int kMostOwners = 8;

// The topmost of the job and its owners that exists and passes the test; null if none does, or `job` is null.
template <typename Test>
GroupRecord* TopmostOwner(GroupRecord* job, Test test) {
  GroupRecord* top = nullptr;
  for (int depth = 0; job && depth < kMostOwners; job = job->parent, ++depth) {
    if (job->group && test(*job)) top = job;
  }
  return top;
}

inline bool HasEnded(GroupRecord* job) {
  return TopmostOwner(job, [](const GroupRecord& each) { return each.lifecycle()->ended; }) != nullptr;
}

// The owner that Muster has suspended and will resume, if any.
inline GroupRecord* OwnerBeingRequeued(GroupRecord* job) {
  return TopmostOwner(job, [](const GroupRecord& each) {
    return each.stopping || (each.lifecycle()->requeued && each.lifecycle()->suspended);
  });
}

// By someone other than Muster. Those below the topmost owner only follow it, and may lag.
bool IsSuspendedByOthers(GroupRecord* job);

// Its own pods and those of the workloads that it has made.
std::vector<Member*> PodsUnder(const GroupRecord& job);

// What to suspend in order to stop the whole of the pod's job.
struct Suspendable {
  GroupRecord* owner = nullptr;
  std::string_view why_not;  // With no owner.
};
Suspendable SuspendableOwnerOf(const Member& member, const Settings& settings);

// Whether the job's controller fails it if so many of its pods are evicted.
inline bool FailsIfEvicted(const GroupRecord* job, size_t pods) {
  const Lifecycle* lifecycle = job ? job->lifecycle() : nullptr;
  return lifecycle && !lifecycle->ended && lifecycle->failures_left &&
         static_cast<size_t>(*lifecycle->failures_left) < pods;
}

// A sentence for such a job, which says how to prevent that.
std::string EvictionWarning(const GroupRecord& job, std::string_view why_not_suspended);

// How long before it is stopped a bound pod of ours is told, and how long it then has, within its queue's cap.
Duration NoticeOf(const Member& member, const Settings& settings);
Duration GraceOf(const Member& member);

}  // namespace muster
