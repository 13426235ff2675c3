#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <optional>
#include <span>
#include <vector>

#include "engine/base/reason.h"
#include "engine/gangs/gang.h"
#include "engine/gangs/gang_spec.h"
#include "engine/gangs/member.h"

namespace muster {

// Chooses which of a gang's waiting members go together, by its GangSpec.
class MemberPicker {
 public:
  // `candidates` are placeable members, the most wanted first.
  MemberPicker(const Gang& gang, std::span<const LateMembers> late, std::vector<Member*> candidates);

  // Picks what completes the minimum. Returns what is lacking, if anything is.
  std::optional<MemberLack> PickMinimum();
  // Picks the member, and what its subgroups need with it. False if that is not there.
  bool Pick(Member& member) { return PickWithin(member, 0); }
  // Forgets what has been picked.
  void Reset();
  const std::vector<Member*>& picked() const { return picked_; }

 private:
  bool PickWithin(Member& member, int top);
  void PickChildren(int part);
  void Complete(int part);
  std::optional<MemberLack> LackOfSubgroups() const;

  const GangSpec& spec_;
  std::vector<std::vector<Member*>> candidates_;  // By part, with those of its children.
  std::vector<size_t> first_candidate_;           // By part, as a position among all.
  int late_ = 0;
  Tally have_;   // Counted, late or picked.
  Tally could_;  // With every candidate.
  std::vector<Member*> picked_;
  boost::unordered_flat_set<const Member*> is_picked_;
};

std::vector<Member*> PlaceableMembers(const Gang& gang);

}  // namespace muster
