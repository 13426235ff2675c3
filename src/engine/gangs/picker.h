#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <span>
#include <string>
#include <vector>

#include "engine/gangs/gang.h"

namespace muster {

// Chooses which of a gang's waiting members go together, by its minimum, its roles and its subgroups.
class Picker {
 public:
  struct Subgroup {
    const SubgroupPolicy* policy = nullptr;
    std::vector<Member*> members;  // Those that count, then those that wait.
    int have = 0;                  // Counted or picked.
  };

  // `candidates` are placeable members, the most wanted first.
  Picker(const Gang& gang, std::span<const LateMembers> late, std::vector<Member*> candidates);

  // Picks what completes the minimum. Returns what is lacking, as the rest of `gang train ...`, or nothing.
  std::string PickMinimum();
  // Picks the member, and what its subgroup needs with it. False if that is not there.
  bool Pick(Member& member);

  const std::vector<Member*>& picked() const { return picked_; }
  // Null for a member that is in none.
  const Subgroup* SubgroupOf(const Member& member) const;

 private:
  void FindSubgroups();
  std::string PickSubgroups(const SubgroupPolicy& policy);
  bool Open(Subgroup& subgroup);
  void Add(Member& member);
  int Have(std::string_view role) const;

  const Gang& gang_;
  std::span<const LateMembers> late_;
  std::vector<Member*> candidates_;
  std::vector<Member*> picked_;
  boost::unordered_flat_set<const Member*> is_picked_;
  std::vector<Subgroup> subgroups_;
  boost::unordered_flat_map<const Member*, size_t> subgroup_of_;
};

std::vector<Member*> PlaceableMembers(const Gang& gang);

}  // namespace muster
