#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "engine/policies/plan.h"

namespace muster {

// Says once of a job that Muster does not read its kind, and so places its pods one by one. After each Sync.
inline std::optional<Plan> TellOfUnknownOperator(const Gang& gang) {
  if (gang.group || !gang.members[0]->pod.of_unknown_operator) return std::nullopt;
  const Member& member = *gang.members[0];
  // A pod that has a reason was there under an earlier leader, which has told.
  if (!member.pending() || !member.pod.waiting_message.empty() || !member.shape().uses_devices) return std::nullopt;
  GroupRecord& job = *member.job;
  const auto is_sibling = [&](const auto& item) {
    return item.second != &member && !item.second->pod.finished() && !item.second->pod.terminating;
  };
  if (job.told_unknown || std::ranges::none_of(job.pods, is_sibling)) return std::nullopt;
  job.told_unknown = true;
  return PlanToReport(Notice{
      member.pod.ref, true, "PlacedOneByOne",
      fmt::format("The pods of {} {} are placed one by one, as Muster does not read that kind. To start them whole, "
                  "describe it under `kinds` in Muster's config file, or label them with muster.dev/gang",
                  job.ref.kind, job.ref.name)});
}

}  // namespace muster
