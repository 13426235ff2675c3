#pragma once

#include <memory>
#include <vector>

#include "tests/engine/properties/checks/belief.h"
#include "tests/engine/properties/checks/held_capacity.h"
#include "tests/engine/properties/world/journal.h"

namespace muster::properties {

// One call of Decide.
struct Turn {
  struct Victim {
    const Pod* pod;
    const Evict* evict;
    const Suspend* suspend;  // Null if it is evicted.
    Time notice_ends;        // kNever unless it had been given notice. Its stop was then decided earlier.
  };

  Time now;
  const Settings& settings;
  const std::vector<Decision>& decisions;
  const Belief& belief;  // With these decisions.
  // Without the writes that are only being repeated.
  std::vector<const Pod*> started;
  std::vector<Victim> victims;
  const HeldCapacity& held_before;
  const HeldCapacity& held;
  bool finished = false;  // The engine has no work left for this moment.
  bool idle = false;      // Nor is any fact or answer on its way to it.
};

// Watches one leader from its start.
class Check {
 public:
  virtual ~Check() = default;
  virtual void After(const Turn& turn, Journal& journal) = 0;
};

// Invariants 1 and 7: capacity, hard constraints and queues' limits.
std::unique_ptr<Check> MakePlacementCheck();
// Invariant 2: gangs start whole, and what becomes of those that do not.
std::unique_ptr<Check> MakeGangCheck();
// Invariant 3: who gets held capacity.
std::unique_ptr<Check> MakeHoldCheck();
// Invariant 4: who may be evicted, and on what grounds.
std::unique_ptr<Check> MakeVictimCheck();
// Invariant 4: a gang for which pods are evicted can then start, and does.
std::unique_ptr<Check> MakePurposeCheck();
// Invariant 6: no report is written twice.
std::unique_ptr<Check> MakeReportCheck();
// Invariant 4: jobs are suspended rather than failed, resumed in due course, and given their notice and their grace.
std::unique_ptr<Check> MakeLifecycleCheck();
// Invariant 3: a reservation keeps what it has booked.
std::unique_ptr<Check> MakeCalendarCheck();

}  // namespace muster::properties
