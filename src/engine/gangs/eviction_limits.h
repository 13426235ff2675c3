#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "engine/gangs/member.h"
#include "model/object_ref.h"
#include "model/pod.h"
#include "model/time.h"

namespace muster {

// What may keep a pod from being evicted, apart from its gang: disruption budgets, the rate limit, and bad GPUs.
class EvictionLimits {
 public:
  void SetBudget(DisruptionBudget budget);
  void RemoveBudget(const ObjectRef& ref);
  // An eviction counts against its budget from when it is sent until the budget's status shows it, or it is given up.
  void NoteSent(const Pod& pod);
  void NoteAnswered(const std::string& uid) { unanswered_.erase(uid); }
  void NoteGivenUp(const Pod& pod);

  // For evictions that are under the rate limit. More than the limit allows may go at once, but only alone.
  bool PaceAllows(size_t evictions, int per_minute, Time now) const;
  void NotePaced(size_t evictions, Time now);

  // A plug is a pod that keeps the kubelet from handing out a bad GPU, by occupying it. Evicting one makes no room:
  // its node would then take no GPU work at all.
  void SetPlugs(std::set<uint64_t> serials) { plugs_ = std::move(serials); }
  bool IsPlug(const Member& member) const { return plugs_.contains(member.serial); }

  // What the disruption budgets have left while victims are being chosen.
  class Allowance;

 private:
  struct Budget {
    DisruptionBudget spec;
    std::vector<ObjectRef> unseen;  // Evictions that its status may not show yet.
  };

  std::vector<const Budget*> BudgetsOf(const Pod& pod) const;

  std::map<std::string, std::map<std::string, Budget>> budgets_;  // By namespace and name.
  boost::unordered_flat_set<std::string> unanswered_;             // UIDs.
  std::deque<Time> paced_;
  std::set<uint64_t> plugs_;
};

class EvictionLimits::Allowance {
 public:
  explicit Allowance(const EvictionLimits& limits) : limits_(limits) {}

  bool Covers(std::span<Member* const> victims) const;
  void Spend(const Member& victim, int sign);

 private:
  const EvictionLimits& limits_;
  std::map<const Budget*, int> spent_;
};

}  // namespace muster
