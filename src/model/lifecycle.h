#pragma once

#include <optional>
#include <string_view>

namespace muster {

// The label on a job that Muster has suspended and will resume, and the annotation that counts how often it has.
inline constexpr std::string_view kRequeuedLabel = "muster.dev/requeued";
inline constexpr std::string_view kRequeuesKey = "muster.dev/requeues";
// The label on a job that stays suspended because it ran past its queue's `maxRuntime`.
inline constexpr std::string_view kTimedOutLabel = "muster.dev/timed-out";

// Where a workload is in its life, and how its controller takes the loss of a pod.
struct Lifecycle {
  bool suspendable = false;  // Its controller deletes its pods when it is suspended, and makes new ones afterwards.
  bool suspended = false;
  bool requeued = false;  // It has kRequeuedLabel.
  int requeues = 0;
  bool managed_by_kueue = false;
  bool ended = false;
  bool deleting = false;
  bool useless_in_part = false;  // A training job: below its minimum it makes no progress.

  int size = 0;                      // The pods that its controller keeps, with those that have succeeded.
  std::optional<int> failures_left;  // How many more pods may fail, or be evicted, without failing it. Unset: any.

  bool operator==(const Lifecycle&) const = default;
};

}  // namespace muster
