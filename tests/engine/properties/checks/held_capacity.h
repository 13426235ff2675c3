#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "engine/engine.h"

namespace muster::properties {

// The kinds of hold, as the engine's views name them. Any other is taken to be for a moved pod.
inline constexpr std::string_view kLateMembersHold = "late-members";
inline constexpr std::string_view kPreemptionHold = "preemption";
inline constexpr std::string_view kStarvationHold = "starvation";
inline constexpr std::string_view kReservationHold = "reservation";
inline constexpr std::string_view kReplacementHold = "replacement";

// The holds that an engine shows to its users.
struct HeldCapacity {
  // What one hold has of one GPU, or of a node's GPUs where it is not known which.
  struct Part {
    std::string owner;  // A gang or a reservation.
    std::string kind;
    std::string node;
    std::string gpu;  // A UUID, or empty.
    int milli = 0;

    bool operator==(const Part&) const = default;
  };

  // Requires: no fact has come since its last Decide.
  static HeldCapacity Of(Engine& engine);

  std::vector<Part> PartsOf(const std::string& owner) const;
  int MilliOn(const std::string& node, const std::string& owner) const;
  // Of the same owner, kind and GPU.
  int MilliLike(const Part& part) const;
  int MilliFor(const std::string& owner) const;
  // Of its hold; empty if it has none.
  std::string KindFor(const std::string& owner) const;
  std::string Text() const;

  int count = 0;
  std::vector<Part> parts;
  std::map<std::string, std::string> kinds;  // By owner, also for holds without GPUs.
};

}  // namespace muster::properties
