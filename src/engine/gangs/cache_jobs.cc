#include <algorithm>
#include <memory>
#include <string>
#include <tuple>
#include <utility>

#include "engine/gangs/cache.h"

namespace muster {

// The part of the cache that keeps PodGroups and workloads, and how they own each other and their pods.

GroupRecord& Cache::RecordOf(const ObjectRef& ref) {
  std::unique_ptr<GroupRecord>& record = records_[ref.Key()];
  if (!record) record = std::make_unique<GroupRecord>(GroupRecord{.ref = ref});
  return *record;
}

GroupRecord* Cache::FindRecord(const ObjectRef& ref) const {
  const auto found = records_.find(ref.Key());
  return found == records_.end() ? nullptr : found->second.get();
}

void Cache::SetGroup(Group group) {
  GroupRecord& record = RecordOf(group.ref);
  if (group.status) GangNamed(group.ref, "");
  const bool same_object = record.group && record.group->ref.uid == group.ref.uid;
  const auto orders = [](const Wishes& wishes) { return std::tie(wishes.held, wishes.bumped, wishes.requeue); };
  const bool same_life =
      same_object && record.group->lifecycle == group.lifecycle && orders(record.group->wishes) == orders(group.wishes);
  // Once the engine has spoken, the status is its own: repeating it to another writer would never end.
  if (same_object && record.reported) group.status = record.group->status;
  if (!same_object) record.reported = record.stopping = false;
  record.group = std::move(group);
  SetParent(record, record.group->links.parent);
  for (Gang* gang : record.gangs) {
    if (!same_object && gang->group == &record) {
      gang->admitted_at = gang->asked_admission_at = kNever;
      gang->has_run = false;
    }
    Touch(*gang);
  }
  if (same_life) return;
  record.lifecycle()->requeued ? void(requeued_.emplace(record.ref.Key(), &record))
                               : void(requeued_.erase(record.ref.Key()));
  TouchJob(record);
  events_.CountChange();
}

void Cache::RemoveGroup(const ObjectRef& ref) {
  GroupRecord* record = FindRecord(ref);
  if (!record) return;
  SetParent(*record, {});
  record->group.reset();
  record->stopping = false;
  requeued_.erase(ref.Key());
  TouchJob(*record);
  DropIfUnused(record);
}

void Cache::SetParent(GroupRecord& record, const ObjectRef& parent) {
  GroupRecord* now = parent.empty() ? nullptr : &RecordOf(parent);
  GroupRecord* before = std::exchange(record.parent, now);
  if (before == now) return;
  if (now) now->children.emplace(record.ref.Key(), &record);
  if (before) before->children.erase(record.ref.Key());
  DropIfUnused(before);
}

void Cache::DropIfUnused(GroupRecord* record) {
  if (record && record->unused()) records_.erase(record->ref.Key());
}

void Cache::Unlink(GroupRecord* record, Gang& gang) {
  if (record) record->gangs.erase(std::ranges::find(record->gangs, &gang));
  DropIfUnused(record);
}

void Cache::JoinJob(Member& member) {
  if (member.ours && !member.pod.controller_uid.empty()) ++pods_of_controller_[member.pod.controller_uid];
  if (!member.pod.job) return;
  member.job = &RecordOf(*member.pod.job);
  member.job->pods.emplace(member.serial, &member);
}

void Cache::LeaveJob(Member& member) {
  if (const std::string& uid = member.pod.controller_uid;
      member.ours && !uid.empty() && --pods_of_controller_[uid] == 0)
    pods_of_controller_.erase(uid);
  if (member.job) member.job->pods.erase(member.serial);
  DropIfUnused(std::exchange(member.job, nullptr));
}

void Cache::TouchJob(const GroupRecord& job) {
  for (Gang* gang : job.gangs) Touch(*gang);
  for (const auto& [key, child] : job.children) {
    for (Gang* gang : child->gangs) Touch(*gang);
  }
  for (const Member* member : PodsUnder(job)) {
    if (member->gang) Touch(*member->gang);
  }
  for (const auto& [serial, gang] : with_vacancies_) Touch(*gang);
}

void Cache::KeepPlaceOf(const Member& member) {
  // What it had borrowed or drawn goes back to the hold that it came from.
  const bool borrowed = member.draws_on_reservation || member.promised_end != kNever;
  const bool comes_back = member.keeps_place || (member.preempted && OwnerBeingRequeued(member.job));
  if (member.placed && comes_back && !borrowed && !member.pod.controller_uid.empty() &&
      settings_.holds.replacement_timeout > Duration{0})
    AddVacancy(member, NodeNameOf(member));
}

void Cache::AddVacancy(const Member& like, std::string node) {
  Gang& gang = *like.gang;
  if (!gang.vacancies) gang.vacancies = std::make_unique<Vacancies>();
  gang.vacancies->Add(like, ledger_.shapes(), std::move(node));
  with_vacancies_.emplace(gang.rank.serial, &gang);
  Touch(gang);
}

void Cache::ClearVacancies(Gang& gang) {
  gang.vacancies.reset();
  with_vacancies_.erase(gang.rank.serial);
  Touch(gang);
}

}  // namespace muster
