#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/demands.h"
#include "model/labels.h"
#include "model/object_ref.h"
#include "model/reason_code.h"
#include "model/time.h"
#include "model/wishes.h"

namespace muster {

// Which gang a pod belongs to. Pods with equal `group` and `instance` are one gang.
struct Membership {
  // The PodGroup or workload that defines the gang. For a gang that only labels or annotations define, a kind that
  // no object has, such as `muster.dev/gang`, with `declared_by_pods` set.
  ObjectRef group;
  std::string instance;  // Tells apart the gangs of one object, such as the replicas of a LeaderWorkerSet.
  // The operator's object, when `group` is something else. It adds what `group` leaves unsaid, and late roles.
  ObjectRef workload;
  // Compared without regard to case, as operators spell a role one way in the spec and another on the pod.
  std::string role;
  bool essential = false;    // The gang is of no use without this pod, which is therefore never a spare.
  std::optional<int> index;  // Within its role. A gang shrinks from the highest.

  // What the pod says of its gang, used where no Group says otherwise.
  bool declared_by_pods = false;  // The gang need not wait for a Group.
  std::optional<int> min_members;
  std::vector<std::pair<std::string, int>> role_minimums;  // For each role, the largest that any pod states counts.
  std::optional<Duration> timeout;
  // The gang has this many members once this pod has started, whatever its PodGroup's minimum.
  std::optional<int> final_size;
  // This pod creates further members once it runs, as a Spark driver does; `minResources` covers them.
  bool spawns_members = false;

  bool operator==(const Membership&) const = default;
};

struct PodLinks;

// Put on every bound member of a gang before the first is evicted, so that a new leader can finish the job.
inline constexpr std::string_view kGangEvictionCondition = "muster.dev/GangEviction";

// Put on a pod before it is evicted to be moved, so that a new leader can hold a place for its replacement again.
inline constexpr std::string_view kMigrationCondition = "muster.dev/Migration";

// Put on a pod that is let into held capacity. Its message is the time by which it has promised to end: unlike an
// annotation, its owner cannot edit that.
inline constexpr std::string_view kBackfillCondition = "muster.dev/Backfill";

// The annotation that tells a pod when it will be stopped, unless it saves a checkpoint sooner.
inline constexpr std::string_view kStopAtKey = "muster.dev/stop-at";

// Put on a waiting pod when its gang's request for nodes has failed, as the request itself is then deleted.
inline constexpr std::string_view kScaleUpCondition = "muster.dev/ScaleUp";

struct ScaleUpFailure {
  Time at;
  std::string why;
};

struct MigrationMark {
  Time since;
  std::string node;  // Where a place is held; empty if none was found.
};

enum class PodPhase : uint8_t { kPending, kRunning, kSucceeded, kFailed };

// The parts behind pointers are immutable and may be shared between pods. Only `demands` is never null.
struct Pod {
  ObjectRef ref;
  Time created;
  Labels labels;
  std::string scheduler_name;
  std::string controller_uid;  // Of the owner that would recreate it; empty for a bare pod.

  // Its operator's workload, or else its controller unless that only keeps replicas. It has no UID.
  std::shared_ptr<const ObjectRef> job;

  std::shared_ptr<const Demands> demands;
  std::shared_ptr<const Relations> relations;
  std::shared_ptr<const Membership> membership;
  std::shared_ptr<const Wishes> wishes;
  std::shared_ptr<const PodLinks> links;  // Null by the time that the engine has the pod.
  int32_t priority = 0;
  bool may_preempt = true;  // False under `preemptionPolicy: Never`.
  bool gated = false;
  bool tied_to_node = false;         // A DaemonSet's, or a static pod.
  bool of_unknown_operator = false;  // Its `job` is of a kind that Muster does not read.
  Duration grace_period = std::chrono::seconds(30);
  // What is malformed or not understood. Unbound, such a pod waits with this reason; bound, it still counts.
  std::string problem;

  std::string node_name;
  std::vector<std::string> gpus;  // UUIDs from the `muster.dev/gpus` annotation.
  PodPhase phase = PodPhase::kPending;
  bool terminating = false;
  bool ready = false;
  bool rejected_by_kubelet = false;  // Failed at admission, so it never ran.
  std::optional<Time> scheduled;     // When it was bound, or failing that started.
  Time finished_at = kNever;         // When the last container of a finished pod ended, if its status says.
  std::optional<Time> doomed;        // When it got kGangEvictionCondition.
  std::shared_ptr<const MigrationMark> migration;  // From kMigrationCondition.
  Time deletion = kNever;                          // When the grace period of a terminating pod ends.
  Time stop_at = kNever;                           // From kStopAtKey.
  Time promised_end = kNever;                      // From kBackfillCondition.
  std::string nominated_node;
  std::string waiting_message;                             // Of its `PodScheduled=False` condition.
  bool unschedulable = false;                              // That condition has the reason on which autoscalers act.
  std::shared_ptr<const ScaleUpFailure> scale_up_failure;  // From kScaleUpCondition.

  ReasonCode waiting_code = ReasonCode::kNone;  // Goes with the message, but the API server does not store it.

  bool finished() const { return phase == PodPhase::kSucceeded || phase == PodPhase::kFailed; }
};

struct PriorityClass {
  ObjectRef ref;
  int32_t value = 0;
  bool may_preempt = true;
  bool global_default = false;
};

struct DisruptionBudget {
  ObjectRef ref;
  std::optional<LabelSelector> selector;    // Unset matches no pod.
  int disruptions_allowed = 0;              // 0 while the status is behind the spec.
  std::vector<std::string> disrupted_pods;  // Already counted in `disruptions_allowed`.
  // By its `unhealthyPodEvictionPolicy`, a pod that is not ready may be evicted without counting.
  bool unready_may_go = false;
};

}  // namespace muster
