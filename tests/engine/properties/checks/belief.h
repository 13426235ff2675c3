#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "model/decision.h"
#include "tests/engine/properties/reference/exhaustive_search.h"

namespace muster::properties {

// What one leader has reason to believe: the facts that it was told, and its own binds and evictions. Its decisions
// are judged by this, since it cannot answer for what its watches have yet to show.
class Belief {
 public:
  // The pods of one gang that the leader knows of.
  struct Gang {
    std::vector<const Pod*> members;
    std::vector<Place> staying;
    std::vector<const Pod*> succeeded;
    std::vector<const Pod*> waiting;  // And fit to be placed.

    // Those that count towards its minimum.
    std::vector<const Pod*> Counted() const;
    GangQuestion Question() const { return {waiting, staying, succeeded}; }
  };

  void Take(const Fact& fact);
  // These two return false if they only repeat a write that got no clear answer, or was refused.
  bool Decided(const Bind& bind, Time now);
  bool Decided(const Evict& evict);
  void Answered(const Bind& bind, BindOutcome outcome);
  void Answered(const Evict& evict, EvictionOutcome outcome);
  void Answered(const Suspend& suspend, SuspensionOutcome outcome);
  // Any decision. It keeps notices, reservations' statuses and the history.
  void Reported(const Decision& decision, Time now);
  // After each Decide's decisions.
  void Tick(Time now);

  const ClusterState& seen() const { return seen_; }
  // Of bound pods and of binds in flight.
  std::vector<Place> Places() const;
  std::vector<Place> StayingPlaces() const;
  Place PlaceOf(const Pod& pod) const;
  Gang GangNamed(const std::string& name) const;
  // The bind that this leader decided for the pod; null if none stands.
  const Bind* BindOf(const Pod& pod) const;

  bool IsPlaced(const Pod& pod) const;
  // Placed, and the API server has said so.
  bool IsConfirmed(const Pod& pod) const;
  bool IsLeaving(const Pod& pod) const;
  // The leader may take it to be leaving, or to be staying: its eviction has just been refused, it has been given
  // notice, or an earlier leader suspended its job.
  bool IsInDoubt(const Pod& pod) const;
  bool AnyInDoubt() const;
  // Of an eviction, so lately that it may still be leaving the gang alone.
  bool HadRefusalLately(Time now) const { return now < last_refusal_ + std::chrono::minutes(2); }
  // kNever unless it has been given notice.
  Time NoticeEnds(const Pod& pod) const;
  // Its job was seen to be suspended by Muster while it had a place.
  bool WasRequeued(const Pod& pod) const { return requeued_.contains(pod.ref.uid); }
  // Whether a member that had a place on the node has left it since the Decide before this one.
  bool JustLeft(const std::string& gang, const std::string& node) const { return just_left_.contains({gang, node}); }
  // When it was bound, at the earliest.
  Time BoundAt(const Pod& pod) const;
  // Since when some member or other has had a place, at the earliest; kNever if none has.
  Time RunningSince(const std::string& gang) const;
  // As this leader last reported it, or else as it is stored.
  const ReservationStatus& StatusOf(const Reservation& reservation) const;
  // Whether enough jobs may have ended for it to guess at run times.
  bool MayGuess(Time now) const;
  // When its declared run time is up, at the earliest; kNever if it has none.
  Time DeclaredEnd(const Pod& pod) const;

  // Counts the news that could spoil a plan for this gang. While it stays the same, the leader has no excuse.
  int UpsetsOf(const std::string& gang) const;
  // Only that about the gang itself.
  int OwnUpsetsOf(const std::string& gang) const;
  int RefusedBindsOf(const std::string& gang) const;

 private:
  struct SentBind {
    Bind bind;
    Time decided;
    bool accepted = false;
  };
  struct SentEviction {
    std::string message;
    bool refused = false;
    Time doubt_ends = kNever;
    bool given_up = false;
  };

  void NoteUpsets(const Fact& fact);
  void NoteHistory(const History& history);
  bool IsSurelyLeaving(const Pod& pod) const;
  bool MayBeStopping(const Pod& pod) const { return NoticeEnds(pod) != kNever || WasRequeued(pod); }

  ClusterState seen_;
  std::map<std::string, SentBind> binds_;  // By the pod's UID, like the next.
  std::map<std::string, SentEviction> evictions_;
  std::map<std::string, Time> notices_;
  std::set<std::string> requeued_;
  std::map<std::string, Time> running_since_;              // By gang.
  std::map<std::string, ReservationStatus> statuses_;      // By name.
  std::set<std::pair<std::string, std::string>> leaving_;  // Gangs and nodes, like the next.
  std::set<std::pair<std::string, std::string>> just_left_;
  size_t runs_learnt_ = 0;
  Time history_saved_;
  Time last_refusal_;
  int upsets_ = 0;
  std::map<std::string, int> upsets_by_gang_;
  std::multiset<std::string> refused_binds_;  // By gang.
};

}  // namespace muster::properties
