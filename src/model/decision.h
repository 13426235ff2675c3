#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "model/grants.h"
#include "model/group.h"
#include "model/history.h"
#include "model/node_request.h"
#include "model/object_ref.h"
#include "model/queue.h"
#include "model/reason_code.h"
#include "model/usage.h"

namespace muster {

// Write the grants, then the Binding. Answer with Engine::BindEnded.
struct Bind {
  ObjectRef pod;
  std::string node;
  Grants grants;
};

enum class BindOutcome : uint8_t {
  kBound,
  kRefused,     // Certainly not applied. The place is given up and the pod is tried again later.
  kSuperseded,  // The pod is gone, going or already bound; the watch will say which.
  kUnknown,     // May have been applied. The place is kept and the same Bind is issued again.
};

// Evict through the Eviction API, with the pod's UID as a precondition. Answer with Engine::EvictionEnded.
struct Evict {
  ObjectRef pod;
  std::string reason;      // CamelCase, for the pod's event.
  std::string message;     // Who displaced it, and why.
  bool with_gang = false;  // All its gang goes, and gets kGangEvictionCondition first.
  // Set for a move: the node that is held for its replacement, or empty. It gets kMigrationCondition first.
  std::optional<std::string> migrates_to;
  std::string preemptor;          // The title of the gang that it makes room for, unless it is moved.
  std::optional<Duration> grace;  // In place of its own, which is longer.
  bool only_hastens = false;      // It is terminating already, and is only to be given `grace`.
};

enum class EvictionOutcome : uint8_t {
  kAccepted,  // Also for a pod that is already gone.
  kRefused,   // By a disruption budget or for lack of permission.
  kUnknown,
};

// Stop these pods by suspending their job, which does not count that as a failure. They are marked and told as if
// they were evicted, and their disruption budgets must allow it. Answer with Engine::SuspensionEnded.
struct Suspend {
  ObjectRef job;
  std::vector<Evict> pods;
  int requeues = 0;  // With this one. A job that shows as many has been suspended already. 0: it is not to be resumed.
};

enum class SuspensionOutcome : uint8_t {
  kAccepted,    // Also for a job that is gone, or that its user has suspended.
  kRefused,     // By a disruption budget.
  kImpossible,  // For lack of permission, or because the job will not have it.
  kUnknown,
};

// The reports below are issued only when they change. A later one for an object replaces any earlier one of its
// type, and whoever writes them retries by itself.

// `PodScheduled=False` and a `FailedScheduling` event.
struct ReportWaiting {
  ObjectRef pod;
  std::string message;
  ReasonCode code = ReasonCode::kNone;
  bool unschedulable = false;  // A node that an autoscaler adds for this pod could help. Else the reason is the code.
};

// `status.nominatedNodeName`; empty clears it.
struct Nominate {
  ObjectRef pod;
  std::string node;
};

// Ends the suspension with this count, unless someone else has suspended the job since.
struct Resume {
  ObjectRef job;
  int requeues = 0;
};

// Sets kStopAtKey; kNever removes it.
struct AnnounceStop {
  ObjectRef pod;
  Time at = kNever;
};

// Sets kBackfillCondition.
struct MarkBackfill {
  ObjectRef pod;
  Time end;
};

// Creates or replaces the object.
struct SaveHistory {
  History history;
};

// Creates or replaces the object.
struct SaveUsage {
  UsageRecord record;
};

// Deletes a UsageRecord that is past its retention.
struct ExpireUsage {
  ObjectRef record;
};

struct LogJob {
  std::shared_ptr<const JobRecord> job;
};

struct ReportGroup {
  ObjectRef group;
  GroupStatus status;
};

struct ReportQueue {
  ObjectRef queue;
  QueueStatus status;
};

struct ReportReservation {
  ObjectRef reservation;
  ReservationStatus status;
  // Whose booking this takes over. A stored status that shows any other scheduler's is left as it is.
  std::string replaces;
};

// Add or remove kHeldTaint.
struct MarkHeld {
  ObjectRef node;
  bool held = false;
};

// Creates whichever of the request's objects are missing.
struct RequestNodes {
  std::shared_ptr<const NodeRequest> request;
};

// Deletes every object of the request.
struct WithdrawNodeRequest {
  std::string name;
};

// Sets kScaleUpCondition.
struct MarkScaleUpFailure {
  ObjectRef pod;
  ScaleUpFailure failure;
};

// What an autoscaler is told of a node.
struct MarkForAutoscaler {
  ObjectRef node;
  Autoscaler kept_from = Autoscaler::kNone;  // kNone takes back what Muster added.
  bool no_room = false;                      // Whether it has kNoRoomLabel.

  bool operator==(const MarkForAutoscaler&) const = default;
};

// Makes the node as the API server will show it once the mark is written.
void ShowMark(const MarkForAutoscaler& mark, Node& node);

// Keeps a DRA device from other schedulers, by a DeviceTaintRule or else a ResourceClaim of the marker's name.
struct Withhold {
  static constexpr std::string_view kNamePrefix = "muster-quarantine.";
  ObjectRef marker;                // Has a kind only when it is to be removed.
  std::optional<DeviceId> device;  // Unset removes the marker.
  // Another claim has just let go of the device. kube-scheduler keeps a set of taken devices, not a count, so it now
  // believes the device free until the marker's claim is allocated again.
  bool again = false;
};

// An event on an object.
struct Notice {
  ObjectRef about;
  bool warning = false;
  std::string reason;
  std::string message;
};

using Decision =
    std::variant<Bind, Evict, ReportWaiting, Nominate, ReportGroup, ReportQueue, ReportReservation, MarkHeld, Withhold,
                 Notice, Suspend, Resume, AnnounceStop, MarkBackfill, SaveHistory, SaveUsage, ExpireUsage, LogJob,
                 RequestNodes, WithdrawNodeRequest, MarkScaleUpFailure, MarkForAutoscaler>;

}  // namespace muster
