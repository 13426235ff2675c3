#pragma once

#include <span>
#include <string>
#include <vector>

#include "tests/engine/properties/reference/placement_rules.h"

namespace muster::properties {

// What a gang asks of its members together, as the docs define it.
class GangRules {
 public:
  // Of the gang of this pod. Must not outlive the state as it is.
  GangRules(const ClusterState& state, const Pod& member);

  // False while its PodGroup is missing.
  bool known() const { return known_; }
  int min_members() const { return min_members_; }

  // Why these members are not enough to run, or nothing.
  std::string WhyShort(std::span<const Pod* const> members) const;
  // A stand-in for each late member that is not among `existing`.
  std::vector<const Pod*> StillToCome(std::span<const Pod* const> existing) const;
  // Why the place is too far from those of other members, or nothing.
  std::string WhyTooFar(const Place& place, std::span<const Place> members) const;
  // Why a subgroup that the pod is in has some of these members but too few, or nothing.
  std::string WhyTorn(const Pod& pod, std::span<const Pod* const> members) const;

 private:
  const ClusterState& state_;
  const Group* group_ = nullptr;
  bool known_ = true;
  int min_members_ = 1;
};

std::string RoleOf(const Pod& pod);

}  // namespace muster::properties
