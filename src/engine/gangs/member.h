#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>
#include <utility>

#include "engine/base/shape.h"
#include "engine/ledger/allocation.h"
#include "model/pod.h"
#include "model/time.h"

namespace muster {

struct Gang;
struct GroupRecord;
struct Migration;
struct UsageLine;

// A pod, anyone's.
struct Member : AllocationOwner {
  enum class Binding : uint8_t { kNone, kSent, kAccepted, kUnsure };
  enum class Eviction : uint8_t { kNone, kAnnounced, kSent, kAccepted, kFailed };

  Member(Pod from, uint64_t number) : pod(std::move(from)), allocation{.pod = &pod, .owner = this}, serial(number) {}
  Member(const Member&) = delete;
  Member& operator=(const Member&) = delete;

  Pod pod;
  Allocation allocation;
  Gang* gang = nullptr;        // Null for another scheduler's pod that is in no gang, unless it is expendable.
  GroupRecord* job = nullptr;  // Of Pod::job.
  uint64_t serial = 0;
  Time since = kNever;          // When it was bound.
  Time leaving_since = kNever;  // When it was first seen to be evicted or terminating.
  Time gone_by{};               // While Muster stops it: when its notice and its grace period are up.
  Duration granted_grace = Duration::max();
  Time promised_end = kNever;  // Set if it was let into held capacity on the promise to be gone by then.
  Time rebind_at = kNever;     // While its bind is unsure.
  // What the replacement of a moved pod inherits: its place in line, and until it is bound the place held for it.
  Time in_line_since = kNever;
  Migration* migration = nullptr;
  UsageLine* usage_line = nullptr;  // While its GPUs are being charged for,
  int64_t charged_milli = 0;        // and for how many.
  int part = 0;                     // Of its gang's GangSpec.
  bool ours = false;
  bool of_peer = false;        // It is another Muster's, and so counts in its queue.
  bool expendable = false;     // It is another scheduler's, and the settings let it be preempted.
  bool within_limits = false;  // While it waits: its queue's limits have room for it and for all that is ahead of it.
  enum class Metering : uint8_t { kNotYet, kRunning, kOver } metering = Metering::kNotYet;
  bool logged = false;      // It was part of a job whose end has been logged.
  bool placed = false;      // Its allocation is in the ledger, unless a transaction has lifted it.
  bool shape_known = true;  // False until its claims have been read into its shape.
  bool counted_as_arrival = false;
  bool of_earlier_run = false;
  bool draws_on_reservation = false;
  bool drew_on_reservation = false;  // Now or earlier.
  bool reported = false;             // Its waiting message and nominated node are the engine's, not the API server's.
  bool keeps_place = false;          // Its gang has been whole, and Muster has not given its place to other work.
  bool preempted = false;            // From a gang that had been whole.
  bool hastened = false;             // Its grace period has been cut.
  uint8_t bind_failures = 0;
  Binding binding = Binding::kNone;  // Until the watch shows the pod bound.
  Eviction eviction = Eviction::kNone;

  const Shape& shape() const { return *allocation.shape; }
  bool evictable() const { return ours || expendable; }
  bool leaving() const { return placed && (pod.terminating || eviction != Eviction::kNone); }
  bool bound() const { return placed && !leaving(); }
  bool bind_unsettled() const { return binding == Binding::kSent || binding == Binding::kUnsure; }
  // Counts towards its gang's minimum.
  bool counts() const { return bound() || (pod.phase == PodPhase::kSucceeded && !of_earlier_run); }
  bool pending() const { return ours && !placed && !pod.finished() && !pod.terminating; }
  bool placeable() const { return pending() && !pod.gated && pod.problem.empty(); }
  bool awaits_peer() const { return of_peer && !placed && !pod.finished() && !pod.terminating && !pod.gated; }
  bool essential() const { return pod.membership && pod.membership->essential; }
  std::string_view role() const { return pod.membership ? std::string_view(pod.membership->role) : std::string_view(); }
  // Until when a pod that is leaving is waited for. After that it is better counted as staying.
  Time DrainDeadline() const {
    const Time due = pod.deletion == kNever ? gone_by : pod.deletion;
    return std::max(leaving_since + kDrainTimeout, due + kDrainMargin);
  }
  bool Draining(Time now) const { return leaving() && now < DrainDeadline(); }

  // How long an evicted pod gets to go at the least, and beyond its grace period.
  static constexpr Duration kDrainMargin = std::chrono::minutes(5);
  static constexpr Duration kDrainTimeout = std::chrono::minutes(15);
};

// Null for a place of a hold, or a placeholder.
inline Member* MemberOf(const Allocation& allocation) { return static_cast<Member*>(allocation.owner); }

}  // namespace muster
