#include "web/cluster_notes.h"

#include <chrono>
#include <utility>
#include <variant>

#include "web/stoppage.h"

namespace muster {
namespace {

SuspendedJob DescribeSuspended(const Group& workload) {
  Stoppage stoppage = DescribeSuspension(workload);
  // A Group does not keep the label that marks a job which has timed out.
  if (stoppage.code == "Suspended") stoppage.remedy += " If it ran out of time, submit it again instead.";
  return {TitleOfWorkload(workload.ref), workload.wishes.queue,     workload.wishes.user, workload.created,
          std::move(stoppage.reason),    std::move(stoppage.remedy)};
}

}  // namespace

void ClusterNotes::Observe(const Object& object, bool present) {
  if (const auto* record = std::get_if<UsageRecord>(&object)) return ObserveUsage(*record, present);
  const auto* group = std::get_if<Group>(&object);
  if (group == nullptr) return;
  if (present && group->lifecycle.suspended && !group->lifecycle.ended) {
    suspended_[group->ref.Key()] = {group->links.parent.Key(), DescribeSuspended(*group)};
  } else {
    suspended_.erase(group->ref.Key());
  }
}

void ClusterNotes::ObserveUsage(const UsageRecord& record, bool present) {
  usage_.erase(record.ref.name);
  if (!present) return;
  std::erase_if(usage_, [&](const auto& item) { return item.second.first < record.day - kUsageKept; });
  auto& [day, usage] = usage_[record.ref.name];
  day = record.day;
  for (const UsageRecord::Row& row : record.rows) {
    const double hours = std::chrono::duration<double, std::ratio<3600>>(row.gpu_time).count();
    usage.queues[row.key.queue] += hours;
    usage.users[row.key.user] += hours;
  }
}

std::map<Day, DayOfUsage> ClusterNotes::Usage() const {
  std::map<Day, DayOfUsage> days;
  for (const auto& [name, record] : usage_) {
    DayOfUsage& sum = days[record.first];
    for (const auto& [queue, hours] : record.second.queues) sum.queues[queue] += hours;
    for (const auto& [user, hours] : record.second.users) sum.users[user] += hours;
  }
  return days;
}

std::vector<SuspendedJob> ClusterNotes::Suspended() const {
  std::vector<SuspendedJob> jobs;
  for (const auto& [key, entry] : suspended_) {
    if (!suspended_.contains(entry.first)) jobs.push_back(entry.second);
  }
  return jobs;
}

}  // namespace muster
