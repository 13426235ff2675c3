#include "engine/gangs/roster.h"

#include <algorithm>
#include <tuple>

namespace muster {
namespace {

template <typename T>
bool SamePointee(const std::shared_ptr<const T>& a, const std::shared_ptr<const T>& b) {
  return a == b || (a && b && *a == *b);
}

// What the ledger and its rules read of a pod.
bool SameFootprint(const Pod& a, const Pod& b) {
  return a.demands == b.demands && a.labels == b.labels && a.terminating == b.terminating &&
         a.finished() == b.finished() && SamePointee(a.relations, b.relations);
}

bool SameToScheduling(const Pod& a, const Pod& b) {
  const auto plain = [](const Pod& pod) {
    return std::tie(pod.node_name, pod.gpus, pod.phase, pod.priority, pod.may_preempt, pod.gated, pod.problem);
  };
  return plain(a) == plain(b) && SameFootprint(a, b) && SamePointee(a.membership, b.membership) &&
         SamePointee(a.wishes, b.wishes);
}

// Replaces the pod but keeps the storage of the parts that others point into, which must be equal.
void Overwrite(Pod& pod, Pod update, bool same_footprint) {
  update.ref = std::move(pod.ref);
  if (same_footprint) {
    update.labels = std::move(pod.labels);
    update.relations = std::move(pod.relations);
  }
  pod = std::move(update);
}

bool HasGpus(const Entry& entry, const std::vector<std::string>& uuids) {
  return std::ranges::is_permutation(entry.grants.gpus, uuids, {}, &GpuGrant::uuid);
}

}  // namespace

bool Roster::AnswersTo(std::string_view scheduler_name) const {
  return std::ranges::find(settings_.scheduler_names, scheduler_name) != settings_.scheduler_names.end();
}

Member* Roster::Find(const ObjectRef& ref) const {
  const auto found = members_.find(Name(ref.ns, ref.name));
  if (found == members_.end() || (!ref.uid.empty() && found->second->pod.ref.uid != ref.uid)) return nullptr;
  return found->second.get();
}

bool Roster::SetPod(Pod pod) {
  if (const auto found = members_.find(Name(pod.ref.ns, pod.ref.name)); found != members_.end()) {
    if (found->second->pod.ref.uid == pod.ref.uid) return Update(*found->second, std::move(pod));
    RemovePod(found->second->pod.ref);
  }
  Add(std::move(pod));
  return true;
}

void Roster::Add(Pod pod) {
  auto owned = std::make_unique<Member>(Member{.pod = std::move(pod), .serial = next_serial_++});
  Member& member = *owned;
  members_.emplace(Name(member.pod.ref.ns, member.pod.ref.name), std::move(owned));
  member.ours = AnswersTo(member.pod.scheduler_name);
  member.entry.pod = &member.pod;
  member.entry.member = &member;
  member.entry.shape = ledger_.shapes().Intern(member.pod.demands);
  member.pod.demands = member.entry.shape->demands;
  if (member.ours || member.entry.shape->gpu_milli > 0) packing_.Observe(member.entry.shape);
  Seat(member, std::nullopt);
  Join(member);
}

bool Roster::Update(Member& member, Pod pod) {
  const ShapeRef shape = ledger_.shapes().Intern(pod.demands);
  pod.demands = shape->demands;
  // A pod never leaves its node, so this is an older view than one already seen.
  if (pod.node_name.empty()) pod.node_name = member.pod.node_name;
  if (member.reported) {
    pod.waiting_message = member.pod.waiting_message;
    pod.nominated_node = member.pod.nominated_node;
  }
  if (SameToScheduling(member.pod, pod)) {
    Overwrite(member.pod, std::move(pod), /*same_footprint=*/true);
    return false;
  }

  const bool regroups = !SamePointee(member.pod.membership, pod.membership);
  if (regroups) Leave(member);
  if (member.gang && pod.rejected_by_kubelet && !member.gang->ran_whole) member.gang->was_whole = false;
  if (!pod.node_name.empty() || pod.finished()) member.binding = Member::Binding::kNone;
  const bool stays = member.placed && SameFootprint(member.pod, pod) && !pod.relations &&
                     (pod.node_name.empty() || pod.node_name == ledger_.nodes().name(member.entry.node)) &&
                     (pod.gpus.empty() || HasGpus(member.entry, pod.gpus));
  if (stays) {
    Overwrite(member.pod, std::move(pod), /*same_footprint=*/true);
  } else {
    const std::optional<NodeId> assumed = member.placed ? std::optional(member.entry.node) : std::nullopt;
    Unseat(member);
    if (pod.demands != member.pod.demands) member.entry.shape = shape;
    Overwrite(member.pod, std::move(pod), /*same_footprint=*/false);
    Seat(member, assumed);
  }
  if (regroups) Join(member);
  if (member.gang) Touch(*member.gang);
  return true;
}

bool Roster::RemovePod(const ObjectRef& ref) {
  Member* member = Find(ref);
  if (!member) return false;
  Unseat(*member);
  Leave(*member);
  members_.erase(members_.find(Name(member->pod.ref.ns, member->pod.ref.name)));
  return true;
}

void Roster::Seat(Member& member, std::optional<NodeId> assumed) {
  const Pod& pod = member.pod;
  const std::optional<NodeId> node = pod.node_name.empty() ? assumed : ledger_.NodeNamed(pod.node_name);
  if (!node || pod.finished()) return;
  Entry& entry = member.entry;
  if (node != assumed) entry.grants = {};
  if (!pod.node_name.empty() && !pod.gpus.empty()) {
    entry.grants.gpus.clear();
    for (const std::string& uuid : pod.gpus) entry.grants.gpus.push_back({.uuid = uuid});
  }
  entry.node = *node;
  ledger_.Charge(entry);
  member.placed = arrivals_ = true;
  if (!member.ours) queues_.PostOutsider(entry, +1);
  if (node != assumed && ledger_.state(*node).held_entries > 0) ledger_.Disturb(*node);
  UpdateLeaving(member);
}

void Roster::Unseat(Member& member) {
  if (!member.placed) return;
  if (!member.ours) queues_.PostOutsider(member.entry, -1);
  ledger_.Vacate(member.entry);
  member.placed = false;
  ++departures_;
  UpdateLeaving(member);
}

void Roster::Unplace(Member& member) {
  Unseat(member);
  member.binding = Member::Binding::kNone;
  member.since = kNever;
  Touch(*member.gang);
}

void Roster::Reshape(Member& member, ShapeRef shape) {
  if (shape == member.entry.shape) return;
  const std::optional<NodeId> node = member.placed ? std::optional(member.entry.node) : std::nullopt;
  Unseat(member);
  member.entry.shape = std::move(shape);
  Seat(member, node);
}

void Roster::UpdateLeaving(Member& member) {
  if (member.leaving()) {
    leaving_.emplace(member.serial, &member);
  } else {
    leaving_.erase(member.serial);
  }
}

void Roster::Reassign() {
  std::vector<Member*> moved;
  for (const auto& [name, member] : members_) {
    if (member->ours != AnswersTo(member->pod.scheduler_name)) moved.push_back(member.get());
  }
  std::ranges::sort(moved, {}, &Member::serial);
  for (Member* member : moved) {
    Pod pod = member->pod;
    RemovePod(pod.ref);
    Add(std::move(pod));
  }
}

void Roster::Join(Member& member) {
  const Membership* membership = member.pod.membership.get();
  if (!membership && !member.ours) return;
  Gang& gang = membership ? GangOf(membership->group, membership->instance) : NewGang();
  if (membership && !membership->workload.empty() && !gang.workload) {
    gang.workload = &RecordOf(membership->workload);
    gang.workload->gangs.push_back(&gang);
  }
  gang.members.push_back(&member);
  member.gang = &gang;
  Touch(gang);
}

void Roster::Leave(Member& member) {
  if (!member.gang) return;
  std::erase(member.gang->members, &member);
  Touch(*std::exchange(member.gang, nullptr));
}

Gang& Roster::NewGang() {
  Gang& gang = gangs_.emplace_back();
  gang.self = std::prev(gangs_.end());
  gang.rank.serial = next_serial_++;
  return gang;
}

Gang& Roster::GangOf(const ObjectRef& group, const std::string& instance) {
  const auto [at, is_new] = gangs_by_key_.try_emplace(instance.empty() ? group.Key() : group.Key() + '/' + instance);
  if (!is_new) return *at->second;
  Gang& gang = NewGang();
  at->second = &gang;
  gang.key = at->first;
  gang.group = &RecordOf(group);
  gang.group->gangs.push_back(&gang);
  return gang;
}

GroupRecord& Roster::RecordOf(const ObjectRef& ref) {
  std::unique_ptr<GroupRecord>& record = records_[ref.Key()];
  if (!record) record = std::make_unique<GroupRecord>(GroupRecord{.ref = ref});
  return *record;
}

void Roster::SetGroup(Group group) {
  GroupRecord& record = RecordOf(group.ref);
  if (group.status) GangOf(group.ref, "");
  const bool same_object = record.group && record.group->ref.uid == group.ref.uid;
  // Once the engine has spoken, the status is its own: repeating it to another writer would never end.
  if (same_object && record.reported) group.status = record.group->status;
  if (!same_object) record.reported = false;
  record.group = std::move(group);
  for (Gang* gang : record.gangs) {
    if (!same_object && gang->group == &record) gang->admitted_at = kNever;
    Touch(*gang);
  }
}

void Roster::RemoveGroup(const ObjectRef& ref) {
  const auto found = records_.find(ref.Key());
  if (found == records_.end()) return;
  found->second->group.reset();
  for (Gang* gang : found->second->gangs) Touch(*gang);
  if (found->second->gangs.empty()) records_.erase(found);
}

void Roster::Unlink(GroupRecord* record, Gang& gang) {
  if (!record) return;
  record->gangs.erase(std::ranges::find(record->gangs, &gang));
  if (record->gangs.empty() && !record->group) records_.erase(record->ref.Key());
}

void Roster::Retire(Gang& gang) {
  Unlink(gang.workload, gang);
  Unlink(gang.group, gang);
  if (!gang.key.empty()) gangs_by_key_.erase(gang.key);
  if (gang.touched) std::erase(touched_, &gang);
  gangs_.erase(gang.self);
}

void Roster::Touch(Gang& gang) {
  if (!std::exchange(gang.touched, true)) touched_.push_back(&gang);
}

void Roster::TouchAll() {
  for (Gang& gang : gangs_) Touch(gang);
}

}  // namespace muster
