#include "engine/gangs/member_picker.h"

#include <algorithm>
#include <iterator>
#include <string>
#include <utility>

namespace muster {

std::vector<Member*> PlaceableMembers(const Gang& gang) {
  std::vector<Member*> members;
  std::ranges::copy_if(gang.members, std::back_inserter(members), &Member::placeable);
  // Those for whom a place is kept come first, or another would be picked and leave it unused.
  boost::unordered_flat_set<std::string_view> held;
  if (gang.HoldAwaits(Hold::Awaits::kVictims)) {
    for (const Placeholder& place : gang.hold->places) held.insert(place.pod.ref.uid);
  }
  const auto has_place = [&](const Member* member) {
    return member->migration || (gang.hold ? held.contains(member->pod.ref.uid) : !member->pod.nominated_node.empty());
  };
  if (std::ranges::any_of(members, has_place)) std::ranges::stable_partition(members, has_place);
  return members;
}

MemberPicker::MemberPicker(const Gang& gang, std::span<const LateMembers> late, std::vector<Member*> candidates)
    : spec_(gang.spec),
      candidates_(spec_.parts.size()),
      first_candidate_(spec_.parts.size(), SIZE_MAX),
      have_(Tally::OfCounted(spec_, gang.members)),
      could_(spec_) {
  for (const LateMembers& role : late) {
    have_.Add(role.part, role.pod.membership ? role.pod.membership->role : "", role.missing);
    late_ += role.missing;
  }
  could_ = have_;
  for (size_t i = 0; i < candidates.size(); ++i) {
    could_.Add(*candidates[i], +1);
    for (int part = candidates[i]->part; part > 0; part = spec_.parts[part].parent) {
      candidates_[part].push_back(candidates[i]);
      first_candidate_[part] = std::min(first_candidate_[part], i);
    }
  }
  candidates_[0] = std::move(candidates);
}

void MemberPicker::Reset() {
  for (const Member* member : std::exchange(picked_, {})) {
    have_.Add(*member, -1);
    is_picked_.erase(member);
  }
}

bool MemberPicker::PickWithin(Member& member, int top) {
  int widest_incomplete = top;
  for (int part = member.part; part != top; part = spec_.parts[part].parent) {
    if (!could_.Complete(part)) return false;
    if (!have_.Complete(part)) widest_incomplete = part;
  }
  if (!is_picked_.insert(&member).second) return true;
  picked_.push_back(&member);
  have_.Add(member, +1);
  if (widest_incomplete != top) Complete(widest_incomplete);
  return true;
}

// Those that are required or have begun, and then as many more as the part needs.
void MemberPicker::PickChildren(int part) {
  std::vector<int> optional;
  for (const int child : spec_.parts[part].children) {
    if (!could_.Complete(child)) continue;
    if (spec_.parts[child].required || have_.pods(child) > 0) {
      Complete(child);
    } else if (spec_.parts[child].subgroup) {
      optional.push_back(child);
    }
  }
  std::ranges::sort(optional, {}, [this](int child) { return first_candidate_[child]; });
  for (const int child : optional) {
    if (have_.complete_children(part) < spec_.parts[part].min_children) Complete(child);
  }
}

void MemberPicker::Complete(int part) {
  for (Member* member : candidates_[part]) {
    if (member->part == part && member->essential()) PickWithin(*member, part);
  }
  PickChildren(part);
  for (Member* member : candidates_[part]) {
    if (have_.pods(part) < spec_.parts[part].min_pods) PickWithin(*member, part);
  }
}

std::optional<MemberLack> MemberPicker::LackOfSubgroups() const {
  const auto lack_in = [&](int part) {
    return MemberLack{MemberLack::Of::kSubgroups, std::string(spec_.parts[part].name), could_.complete_children(part),
                      spec_.parts[part].min_children};
  };
  for (const int child : spec_.parts[0].children) {
    if (spec_.parts[child].required && !could_.Complete(child)) return lack_in(child);
  }
  return could_.complete_children(0) < spec_.parts[0].min_children ? std::optional(lack_in(0)) : std::nullopt;
}

std::optional<MemberLack> MemberPicker::PickMinimum() {
  if (std::optional<MemberLack> lack = LackOfSubgroups()) return lack;
  for (Member* member : candidates_[0]) {
    const GangSpec::Part& part = spec_.parts[member->part];
    if (member->essential() && (member->part == 0 || (part.parent == 0 && !part.subgroup))) Pick(*member);
  }
  PickChildren(0);
  std::optional<MemberLack> role_lack;
  for (size_t i = 0; i < spec_.roles.size(); ++i) {
    const auto& [role, least] = spec_.roles[i];
    for (auto next = candidates_[0].begin(); have_.role_pods(i) < least && next != candidates_[0].end(); ++next) {
      if (SameRole((*next)->role(), role)) Pick(**next);
    }
    if (have_.role_pods(i) < least && !role_lack)
      role_lack = {MemberLack::Of::kRole, std::string(role), have_.role_pods(i), least};
  }
  for (auto next = candidates_[0].begin(); have_.pods(0) < spec_.min_members() && next != candidates_[0].end(); ++next)
    Pick(**next);
  if (have_.pods(0) >= spec_.min_members()) return role_lack;
  return MemberLack{.have = have_.pods(0) - late_, .need = spec_.min_members() - late_};
}

}  // namespace muster
