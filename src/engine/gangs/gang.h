#pragma once

#include <array>
#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "engine/base/reason.h"
#include "engine/gangs/gang_spec.h"
#include "engine/gangs/job.h"
#include "engine/gangs/member.h"
#include "engine/gangs/run_history.h"
#include "engine/gangs/vacancies.h"
#include "engine/ledger/holds.h"
#include "engine/placement/placer.h"
#include "engine/placement/victims.h"
#include "engine/quota/queue_tree.h"
#include "engine/quota/quota.h"
#include "model/group.h"
#include "model/object_ref.h"
#include "model/time.h"
#include "model/wishes.h"

namespace muster {

struct Booking;
struct EquivalenceClass;
struct GangAccount;

// Below that of any pod: the priority of an ended job's leftover pods.
inline constexpr int32_t kLeftoverPriority = INT32_MIN;

// Enough of a name to order by it without following a pointer: its start, its length and end, and a hash of it all.
using NameKey = std::array<uint64_t, 3>;

// A place in line. Creation times are whole seconds, so names break ties: unlike serials, they outlast a restart.
struct Rank {
  int32_t priority = 0;
  Time created;
  NameKey name{};
  uint64_t serial = 0;
  Duration handicap{};  // Under `order: throughput`, it is served as if it had come this much later.

  bool operator<(const Rank& other) const {
    if (priority != other.priority) return priority > other.priority;
    if (created + handicap != other.created + other.handicap)
      return created + handicap < other.created + other.handicap;
    return std::tie(name, serial) < std::tie(other.name, other.serial);
  }
};

// What a gang is doing. Those from kAwaitingAdmission on are in the scheduling queue.
enum class GangPhase : uint8_t {
  kSettled,              // It has nothing left to place.
  kBlocked,              // It cannot be tried: see Wait::blocker.
  kReadingClaims,        // Its device selectors are still being evaluated.
  kAwaitingLateMembers,  // It has started, and places are held for the rest.
  kAwaitingAdmission,    // A PodGroup whose operator creates no pod until its queue has let it in.
  kRepairing,            // It is partly bound.
  kStarting,             // Nothing is bound yet.
  kGrowing,              // Its minimum is bound, and more members wait.
};

// What a gang's pods and objects ask for between them, apart from its GangSpec.
struct Terms {
  std::vector<const Role*> roles;
  const Group* tree = nullptr;           // The object that gives its subgroups.
  std::shared_ptr<const Wishes> wishes;  // Never null.
  Duration timeout{};
  std::optional<Duration> max_runtime;       // As it declares, or its queue assumes or allows. It can be held to that.
  std::optional<Duration> expected_runtime;  // The same, or for a gang that waits a guess.
  bool ended = false;                        // Its job has, and its pods are left over.
  bool preemptible = true;                   // As a whole.
  bool spares_preemptible = true;            // Unless they say otherwise themselves.
  bool named_priority = false;               // Its PodGroup or workload names a class, which counts for every member.
  bool may_preempt = true;
  bool idled = false;       // Its controller's pods were evicted for idling, so it takes nothing from others to return.
  bool exempt = false;      // From preemption, by the settings or because its queue is not valid.
  bool open_ended = false;  // Nothing states its minimum, which is therefore all the pods that it has.
  bool known = true;        // False while the object that defines the gang is missing or malformed.
};

// What only a gang with something left to place needs.
struct Wait {
  std::unique_ptr<Reason> blocker;
  bool lacks_members = false;
  bool asks_admission = false;
  bool has_minimum = false;
  int32_t priority = 0;           // Of the members that wait.
  std::vector<Member*> required;  // The waiting members that complete its minimum.
  std::vector<LateMembers> late;
  std::vector<Booking*> bookings;  // Reservations that it may draw on.
  Quota min_resources;             // Those of its `minResources` that its minimum of pods does not reach.
  Time since;                      // From when it has had the members to start.
};

// A turn that ran out of work, and goes on in a later Decide.
struct PausedTurn {
  int step = 0;
  PlacementProgress placement;
  VictimProgress victims;
  int stalls = 0;        // Pauses in a row that got no further.
  uint64_t changes = 0;  // Events::changes when the turn began.
};

// The unit of scheduling. A lone pod is a gang of one.
struct Gang final : HoldOwner {
  // Kept by the cache.
  std::list<Gang>::iterator self;
  std::string key;  // Empty for a lone pod.
  GroupRecord* group = nullptr;
  GroupRecord* workload = nullptr;
  std::vector<Member*> members;
  Time timer = kNever;
  std::optional<int32_t> running_priority;
  bool touched = false;

  std::unique_ptr<Vacancies> vacancies;  // Null while there are none.

  // Derived from those by Sync.
  GangPhase phase = GangPhase::kSettled;
  GangSpec spec;
  Terms terms;
  Rank rank;
  int bound = 0;
  int counted = 0;  // Towards the minimum.
  QueueNode* queue = nullptr;
  UserId user = UserId::kNobody;  // Its namespace stands in if nobody is named.
  Usage usage;
  std::unique_ptr<Wait> wait;

  // Remembered.
  EquivalenceClass* equivalents = nullptr;
  std::optional<Duration> queued_runtime;  // Its expected run time when it joined them.
  std::unique_ptr<PausedTurn> paused;
  std::shared_ptr<GangAccount> account;
  Time partial_since = kNever;
  Time lame_since = kNever;  // It has its minimum, and a part of an optional subgroup.
  Time admitted_at = kNever;
  Time asked_admission_at = kNever;  // If it had to starve for that.
  Time started = kNever;             // When its present run began,
  JobSorts sorts{};                  // and what it was like then.
  std::string started_in;            // The queue that it was in then.
  Time warned_of_limit = kNever;
  Time grew_at;                       // When an open-ended gang last gained a member,
  uint64_t next_member = 0;           // and a serial above that member's.
  Time not_before;                    // After a refused bind,
  std::string bind_error;             // and what the API server said of it.
  Time starves_from;                  // After a hold that came to nothing.
  Time spared_until;                  // After the API server refused to evict it.
  Time forecast_at;                   // When a place was last sought for its starving hold,
  uint64_t forecast_after = 0;        // and how many departures and changes of nodes that had seen.
  std::optional<uint64_t> lapsed_at;  // The cache's departures when its hold expired.
  size_t last_unanswered = 0;         // Where in `members` a bind without an answer was last seen.
  bool history_known = false;         // Muster started it, or has judged from its pods whether it was ever whole.
  bool ran_preemptible = false;       // At some time in its present run.
  bool has_run = false;               // Under its present PodGroup.
  bool learnt_from = false;           // The history has the run of its ended job.
  bool told_of_budget = false;        // That a disruption budget keeps it running past its time limit.
  bool was_whole = false;
  bool ran_whole = false;       // The kubelets admitted its whole minimum.
  bool singular = false;        // Its chances are not those of gangs that look the same.
  bool search_gave_up = false;  // In its last turn, a search reached its bound.

  const Group* definition() const { return group && group->group ? &*group->group : nullptr; }
  const Group* workload_definition() const { return workload && workload->group ? &*workload->group : nullptr; }
  const Wishes& wishes() const { return *terms.wishes; }
  bool partial() const { return bound > 0 && counted < spec.min_members(); }
  bool queued() const { return phase >= GangPhase::kAwaitingAdmission; }
  bool HoldAwaits(Hold::Awaits what) const { return hold && hold->awaits == what; }
  bool holds_for_late_members() const { return HoldAwaits(Hold::Awaits::kPods) && !hold->priority; }
  // What counts when the member is a spare, waiting or running.
  int32_t PriorityOf(const Member& member) const { return terms.named_priority ? rank.priority : member.pod.priority; }
  // When a bound member has said that it will be gone; kNever if it has not.
  Time DeclaredEnd(const Member& member) const {
    return std::min(member.ours && terms.max_runtime ? member.since + *terms.max_runtime : kNever, member.promised_end);
  }

  // `gang train`, or `pod`.
  std::string Subject() const;
  // For other gangs' eyes: `gang ml/train`, `pod ml/notebook`.
  std::string Title() const override;
  // Its PodGroup or workload, and its first pod.
  std::vector<ObjectRef> Representatives() const override;
};

// Null for a hold that is not a gang's.
inline Gang* GangOf(const Hold& hold) { return dynamic_cast<Gang*>(hold.owner); }
// Whether the member was let into the hold on the promise to be gone in time, and can be held to that.
bool Backfilled(const Member& member, const Hold& hold);

}  // namespace muster
