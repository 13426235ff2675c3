#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "engine/gangs/roster.h"
#include "engine/holds/holds.h"
#include "model/decision.h"

namespace muster {

// What preemption, reclaim or any other policy would like to have evicted.
struct Proposal {
  struct Victim {
    Member* member = nullptr;
    std::string reason;
    std::string message;
  };
  std::vector<Victim> victims;
  std::vector<Hold*> displaced;  // Holds that end with it.
  std::optional<Hold> hold;      // The capacity that it is all for.

  bool breaks_minimums = false;  // For pods that are of no use to their gang where they are.
  // The rate limit that it is under and counts towards. A proposal that is larger goes alone.
  std::optional<int> per_minute;
  Duration cool_down{0};  // No victim may have been bound more recently.
};

// The one way to evict. It checks gang minimums and disruption budgets for a whole proposal, holds the capacity that
// the proposal is for, and only then evicts.
class Evictor {
 public:
  Evictor(Roster& roster, Holds& holds, std::vector<Decision>& decisions)
      : roster_(roster), holds_(holds), decisions_(decisions) {}

  void SetBudget(DisruptionBudget budget);
  void RemoveBudget(const ObjectRef& ref);

  // A plug is a pod that keeps the kubelet from handing out a bad GPU, by occupying it. Evicting one makes no room:
  // its node would then take no GPU work at all.
  void SetPlugs(std::set<uint64_t> serials) { plugs_ = std::move(serials); }
  bool IsPlug(const Member& member) const { return plugs_.contains(member.serial); }

  // What the disruption budgets have left while victims are being chosen.
  class Allowance {
   public:
    explicit Allowance(const Evictor& evictor) : evictor_(evictor) {}
    bool Covers(std::span<Member* const> victims) const;
    void Spend(const Member& victim, int sign);

   private:
    const Evictor& evictor_;
    std::map<std::string, int> spent_;  // By the budget's `namespace/name`.
  };

  // Whether evicting these members of a gang leaves it with its minimum, or with nothing.
  static bool KeepsMinimum(const Gang& gang, std::span<Member* const> victims);

  // Whether the proposal keeps minimums and budgets, and any rate limit and cool-down.
  bool Permits(const Proposal& proposal, Time now) const;
  // False, with nothing changed, if it is not permitted.
  bool Carry(Proposal proposal, Time now);
  // Evicts all that is bound of one gang.
  bool EvictWhole(Gang& gang, const std::string& reason, const std::string& message, Time now);

  void Answered(const ObjectRef& pod, EvictionOutcome outcome, Time now);
  // Tries failed evictions again, or gives them up.
  void Retry(Time now);
  Time NextWake() const { return retry_at_; }

 private:
  struct Budget {
    DisruptionBudget spec;
    std::vector<ObjectRef> unseen;  // Evictions that its status may not show yet.
  };
  struct Errand {
    Evict evict;
    std::optional<ObjectRef> beneficiary;  // A waiting pod of the gang that it is for.
    bool refused = false;
  };

  std::vector<const Budget*> BudgetsOf(const Pod& pod) const;
  void Send(Member& member, Errand errand, Time now);
  void GiveUp(Member& member, const Errand& errand, Time now);

  Roster& roster_;
  Holds& holds_;
  std::vector<Decision>& decisions_;
  std::map<std::string, std::map<std::string, Budget>> budgets_;  // By namespace and name.
  std::map<std::string, Errand> errands_;                         // Not yet accepted, by the pod's UID.
  std::deque<Time> paced_;  // When the latest evictions under a rate limit were made.
  std::set<uint64_t> plugs_;
  Time retry_at_ = kNever;
};

}  // namespace muster
