#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "engine/engine.h"
#include "tests/engine/properties/checks/check.h"

namespace muster::properties {

// One term of the scheduler: an engine, with every call to it logged and every decision checked.
class Leader {
 public:
  // Tells it all that exists.
  Leader(Settings settings, const ClusterState& state, Journal& journal);

  void Tell(const Fact& fact);
  void Answer(const Bind& bind, BindOutcome outcome);
  void Answer(const Evict& evict, EvictionOutcome outcome);
  void Answer(const Suspend& suspend, SuspensionOutcome outcome);
  // `informed` says that no fact or answer is on its way.
  std::vector<Decision> Decide(Time now, bool informed);

  Time NextWake() const { return engine_.NextWake(); }
  // As of the last Decide.
  const HeldCapacity& held() const { return held_; }

 private:
  // Adds what is new in the decision to the belief and the turn.
  void Note(const Decision& decision, Turn& turn);

  Settings settings_;
  Journal& journal_;
  Engine engine_;
  Belief belief_;
  HeldCapacity held_;
  std::set<std::string> suspended_;  // Pods' UIDs.
  std::vector<std::unique_ptr<Check>> checks_;
};

}  // namespace muster::properties
