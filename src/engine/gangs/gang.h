#pragma once

#include <array>
#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "engine/ledger/capacity.h"
#include "engine/queues/quota.h"
#include "model/group.h"

namespace muster {

struct Booking;
struct Gang;
struct Line;
struct QueueNode;

// A pod, anyone's.
struct Member {
  enum class Binding : uint8_t { kNone, kSent, kAccepted, kUnsure };
  enum class Eviction : uint8_t { kNone, kSent, kAccepted, kFailed };

  Pod pod;
  Entry entry;
  Gang* gang = nullptr;  // Null for another scheduler's pod that is in no gang.
  uint64_t serial = 0;
  Time since = kNever;          // When it was bound.
  Time leaving_since = kNever;  // When it was first seen to be evicted or terminating.
  Time rebind_at = kNever;      // While its bind is unsure.
  // What the replacement of a moved pod inherits: its place in line, and until it is bound the place held for it.
  Time in_line_since = kNever;
  Hold* move_hold = nullptr;
  bool ours = false;
  bool placed = false;  // Its entry is in the ledger, unless a trial has lifted it.
  bool draws_on_reservation = false;
  bool reported = false;  // Its waiting message and nominated node are the engine's, not the API server's.
  bool backfills = true;  // It was let into others' holds, or another leader bound it and so it may have been.
  uint8_t bind_failures = 0;
  Binding binding = Binding::kNone;  // Until the watch shows the pod bound.
  Eviction eviction = Eviction::kNone;

  bool leaving() const { return placed && (pod.terminating || eviction != Eviction::kNone); }
  bool bound() const { return placed && !leaving(); }
  bool bind_unsettled() const { return binding == Binding::kSent || binding == Binding::kUnsure; }
  // Counts towards its gang's minimum.
  bool counts() const { return bound() || pod.phase == PodPhase::kSucceeded; }
  bool pending() const { return ours && !placed && !pod.finished() && !pod.terminating; }
  bool placeable() const { return pending() && !pod.gated && pod.problem.empty(); }
  std::string_view role() const { return pod.membership ? std::string_view(pod.membership->role) : std::string_view(); }
};

// A PodGroup or workload by name, whether or not it exists, and the gangs that name it.
struct GroupRecord {
  ObjectRef ref;
  std::optional<Group> group;  // Its `status` is the last one reported.
  bool reported = false;
  std::vector<Gang*> gangs;
};

// Enough of a name to order by it without following a pointer: its start, its length and end, and a hash of it all.
using NameKey = std::array<uint64_t, 3>;

// A place in line. Creation times are whole seconds, so names break ties: unlike serials, they outlast a restart.
struct Rank {
  int32_t priority = 0;
  Time created;
  NameKey name{};
  uint64_t serial = 0;

  bool operator<(const Rank& other) const {
    return std::tie(other.priority, created, name, serial) <
           std::tie(priority, other.created, other.name, other.serial);
  }
};

// Members that an operator will create only once others have started.
struct LateMembers {
  Pod pod;
  int missing = 0;
};

// Gangs at an earlier stage get capacity first.
enum class Stage : uint8_t {
  kRepair,   // Partly bound.
  kMinimum,  // Nothing bound yet.
  kElastic,  // Its minimum is bound, and more members wait.
};
inline constexpr size_t kStages = 3;

// What a gang's pods and objects ask for between them.
struct Terms {
  int min_members = 1;
  std::vector<const Role*> roles;
  std::span<const SubgroupPolicy> subgroups;
  std::shared_ptr<const Wishes> wishes;  // Never null.
  Duration timeout{};
  bool preemptible = true;
  bool may_preempt = true;
  bool exempt = false;      // From preemption, by the settings or because its queue is not valid.
  bool open_ended = false;  // Nothing states its minimum, which is therefore all the pods that it has.
  bool known = true;        // False while the object that defines the gang is missing or malformed.
};

// What only a gang with something left to place needs.
struct Wait {
  Stage stage = Stage::kMinimum;
  std::string blocker;  // Why it is not even in line: the rest of `gang train ...`.
  bool lacks_members = false;
  bool asks_admission = false;    // A PodGroup that is in line only to be let into its queue.
  std::vector<Member*> required;  // The waiting members that complete its minimum.
  std::vector<LateMembers> late;
  std::vector<Booking*> bookings;  // Reservations that it may draw on.
  Quota min_resources;             // Those of its `minResources` that its minimum of pods does not reach.
  Time since;                      // From when it has had the members to start.
};

// The unit of scheduling. A lone pod is a gang of one.
struct Gang {
  // Kept by the roster.
  std::list<Gang>::iterator self;
  std::string key;  // Empty for a lone pod.
  GroupRecord* group = nullptr;
  GroupRecord* workload = nullptr;
  std::vector<Member*> members;
  bool touched = false;

  // Derived from those by the survey.
  Terms terms;
  Rank rank;
  int bound = 0;
  int counted = 0;  // Towards the minimum.
  QueueNode* queue = nullptr;
  Usage usage;
  std::unique_ptr<Wait> wait;

  // Remembered.
  Hold* hold = nullptr;
  Line* line = nullptr;
  Time timer = kNever;
  Time partial_since = kNever;
  Time admitted_at = kNever;
  Time grew_at;                       // When an open-ended gang last gained a member,
  uint64_t next_member = 0;           // and a serial above that member's.
  Time not_before;                    // After a refused bind or eviction.
  Time starves_from;                  // After a hold that came to nothing.
  Time spared_until;                  // After the API server refused to evict it.
  std::optional<uint64_t> lapsed_at;  // The roster's departures when that hold expired.
  std::string setback;                // Why it waits until `not_before`.
  bool history_known = false;         // Muster started it, or has judged from its pods whether it was ever whole.
  bool was_whole = false;
  bool ran_whole = false;  // The kubelets admitted its whole minimum.
  bool singular = false;   // Its chances are not those of gangs that look the same.

  const Group* spec() const { return group && group->group ? &*group->group : nullptr; }
  const Group* workload_spec() const { return workload && workload->group ? &*workload->group : nullptr; }
  const Wishes& wishes() const { return *terms.wishes; }
  bool partial() const { return bound > 0 && counted < terms.min_members; }
  // `gang train`, or `pod`.
  std::string Subject() const;
  // For other gangs' eyes: `gang ml/train`, `pod ml/notebook`.
  std::string Title() const;
  // Where events about the whole gang go: its PodGroup or workload, and its first pod.
  std::vector<ObjectRef> Representatives() const;
};

bool SameRole(std::string_view a, std::string_view b);

}  // namespace muster
