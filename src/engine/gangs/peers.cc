#include "engine/gangs/peers.h"

#include <algorithm>
#include <utility>

namespace muster {

void Peers::Set(const UsageRecord& record) {
  if (record.scheduler == self_) return;
  by_record_[record.ref.name] = {record.scheduler, record.scheduler_names, record.through};
  refresh_at_ = {};
}

void Peers::Remove(const std::string& record_name) {
  if (by_record_.erase(record_name) > 0) refresh_at_ = {};
}

bool Peers::Refresh(Time now) {
  if (now < refresh_at_) return false;
  refresh_at_ = kNever;
  latest_.clear();
  for (const auto& [record, sign] : by_record_) {
    if (sign.scheduler == self_) continue;
    if (Sign& latest = latest_[sign.scheduler]; sign.time >= latest.time) latest = sign;
  }
  std::set<std::string> live;
  std::set<std::string> names;
  for (const auto& [scheduler, sign] : latest_) {
    names.insert(sign.names.begin(), sign.names.end());
    if (now >= sign.time + kSilence) continue;
    live.insert(scheduler);
    refresh_at_ = std::min(refresh_at_, sign.time + kSilence);
  }
  const bool changed = live != live_ || names != scheduler_names_;
  live_ = std::move(live);
  scheduler_names_ = std::move(names);
  return changed;
}

bool Peers::AnswersToAny(const std::string& scheduler, const std::vector<std::string>& names) const {
  const auto found = latest_.find(scheduler);
  return found != latest_.end() && std::ranges::find_first_of(found->second.names, names) != found->second.names.end();
}

}  // namespace muster
