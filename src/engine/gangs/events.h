#pragma once

#include <bitset>
#include <cstdint>
#include <utility>

#include "engine/base/ids.h"

namespace muster {

// Kinds of change that a waiting gang can ask to be woken for.
enum class Event : uint8_t {
  kOpening,  // Capacity came back on some node.
  kArrival,  // A pod came to a node.
  kObjects,  // A volume, a device or the like changed.
  kBudgets,
  kRoomForHolds,  // A hold ended or a node changed, so a starving gang that could get no hold may get one.
  kVictims,       // Running work has lost some of its protection from eviction.
  kDeparture,     // Work has ended, so another place may now be free sooner. It wakes only a few gangs, in turn.
};
inline constexpr size_t kEvents = 7;

// What has happened since the scheduling queue last looked.
class Events {
 public:
  void Raise(Event event) { raised_.set(Index(event)); }
  [[nodiscard]] std::bitset<kEvents> Take() { return std::exchange(raised_, {}); }

  // Counts lasting changes of any kind, unlike the ledger's version.
  void CountChange() { ++changes_; }
  uint64_t changes() const { return changes_; }

 private:
  std::bitset<kEvents> raised_;
  uint64_t changes_ = 0;
};

}  // namespace muster
