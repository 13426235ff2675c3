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
  // Empty for a member that is in none.
  std::string SubgroupOf(const Pod& member) const;

 private:
  const ClusterState& state_;
  const Group* group_ = nullptr;
  const SubgroupPolicy* subgroups_ = nullptr;  // A generated group has one policy at most.
  bool known_ = true;
  int min_members_ = 1;
};

std::string RoleOf(const Pod& pod);

}  // namespace muster::properties
