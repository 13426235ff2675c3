#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/pod.h"
#include "model/time_zone.h"

namespace muster {

inline constexpr std::string_view kDefaultQueue = "default";

// Among gangs of one queue and priority.
enum class QueueOrder : uint8_t { kAge, kThroughput };

// A Muster Queue, a Volcano Queue or an ElasticQuota. They share one space of names, in which an ElasticQuota is
// `namespace/name` and a Muster Queue hides any other of its name.
struct Queue {
  ObjectRef ref;
  Time created;
  std::string parent;  // Empty at the top of the tree.
  int weight = 1;
  int priority = 0;          // Higher is served first and reclaimed from last.
  Resources guarantee;       // Lent while idle.
  Resources reserved;        // Never lent.
  Resources limit;           // An unlisted resource is unlimited.
  Resources per_user_limit;  // On what each user has in it and below it.
  Resources class_limits;    // GPUs, by the name of a ResourceClass.
  bool reclaimable = true;
  bool closed = false;
  std::vector<std::string> namespaces;  // Empty admits every namespace.
  // An ElasticQuota: it takes its namespace's pods that name no queue, and borrows only from other ElasticQuotas.
  bool covers_namespace = false;
  // Koordinator's: the further namespaces that it covers, and the name of the ElasticQuota above it.
  std::vector<std::string> covered_namespaces;
  std::string elastic_parent;
  // These hold below it too. Of two limits the lower does, and otherwise the nearer setting.
  std::optional<Duration> max_runtime;
  std::optional<Duration> default_runtime;
  std::optional<Duration> max_grace_period;
  std::optional<QueueOrder> order;
  std::string problem;
  std::shared_ptr<const Queue> in_force;  // From its status. Only a scheduler that is starting reads it.

  bool operator==(const Queue&) const = default;
};

struct QueueStatus {
  // With the queues below it. GPU shares are summed, then rounded up.
  Resources used;
  Resources promised;  // Held, reserved or admitted, and not yet used.
  Resources waiting;
  int running_gangs = 0;
  int waiting_gangs = 0;
  std::string problem_reason;  // CamelCase; empty when the spec is in force.
  std::string problem;
  std::optional<Queue> in_force;  // For a Muster Queue: its last good spec.

  bool operator==(const QueueStatus&) const = default;
};

struct ReservationStatus {
  enum class Phase : uint8_t { kPending, kBooked, kActive, kExpired };
  Phase phase = Phase::kPending;
  Resources used;
  Resources left;
  std::vector<std::string> users;  // Pod names, sorted.
  std::vector<std::string> nodes;  // The node of each place, in the order of the shapes.
  std::string queue;               // The `spec.queue` that had room for those places.
  std::string message;             // Why it is pending.

  std::optional<Time> booked_at;  // Since when it has been sure of these nodes.
  std::optional<Time> start;      // Of the present or next time, for one that recurs.
  std::string scheduler;          // Who wrote it, as in UsageRecord. Empty where there is only one.

  bool operator==(const ReservationStatus&) const = default;
};

// Capacity booked for the pods of its namespace that match `owners`.
struct Reservation {
  struct Places {
    int count = 1;
    std::shared_ptr<const Demands> demands;
  };
  ObjectRef ref;
  Time created;
  std::vector<Places> shapes;
  LabelSelector owners;
  std::string queue;
  std::optional<Time> start;
  Time expiry = kNever;
  ReservationStatus status;
  std::string problem;

  std::optional<LabelSelector> nodes;  // Takes these whole, in place of shapes.
  bool has_owners = true;
  bool preempt = false;  // Preemptible work may use it until it starts.

  // `start` and `expiry` are then those of the first time.
  struct Recurrence {
    int days = 1;
    UtcOffsets utc_offsets;
    Time until = kNever;  // None starts from then on.
  };
  std::optional<Recurrence> recurrence;

  std::string scheduler_name;  // Only this scheduler books it. Empty: the first that can.
};

}  // namespace muster
