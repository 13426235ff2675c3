#include "engine/accounts/accountant.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "engine/gangs/run_time.h"

namespace muster {
namespace {

constexpr Duration kLeastBetweenSaves = std::chrono::minutes(1);
constexpr size_t kBytesOfShares = 96 << 10;

ObjectRef UsageRecordNamed(std::string name) {
  return {.kind = std::string(kUsageRecordKind), .name = std::move(name)};
}

}  // namespace

void Accountant::Take(UsageRecord&& record, bool present) {
  const std::string name = record.ref.name;
  // One that could not be read has no scheduler.
  if (!present || record.scheduler.empty()) {
    cluster_.peers.Remove(name);
    found_.erase(name);
    return;
  }
  cluster_.peers.Set(record);
  if (!took_over_) found_.insert_or_assign(name, std::move(record));
}

void Accountant::Tick() {
  if (!std::exchange(took_over_, true)) {
    TakeOver();
  } else if (names_changed_) {
    book_.CatchUp(cluster_.now);
    book_.StartFrom(cluster_.now);
    has_news_ = true;
  }
  names_changed_ = false;
  if (!cluster_.peers.Refresh(cluster_.now)) return;
  cluster_.cache.SetPeerNames(cluster_.peers.scheduler_names());
  cluster_.calendar.MarkAllStale();
  cluster_.events.CountChange();
  has_news_ |= cluster_.peers.any_live();
}

void Accountant::TakeOver() {
  const Settings& settings = cluster_.settings;
  const std::string self = HistoryNameFor(settings);
  cluster_.peers.SetSelf(self);
  const std::map<std::string, UsageRecord> found = std::exchange(found_, {});
  for (const auto& [name, record] : found) {
    if (record.scheduler != self) continue;
    if (enabled_) book_.Restore(record);
    if (!last_stored_ || record.through >= last_stored_->through) last_stored_ = record;
  }
  // With no record, the pods that run may have been charged under another name.
  since_ = last_stored_ ? last_stored_->since : cluster_.now;
  logged_until_ = last_stored_ ? last_stored_->through : cluster_.now;
  for (const auto& [name, record] : found) {
    const auto& names = record.scheduler_names;
    if (record.scheduler != self && std::ranges::find_first_of(names, settings.scheduler_names) == names.end())
      continue;
    to_expire_[name] = record.day;
    // It had these pods in the meantime, as when a change to the pool is taken back.
    if (last_stored_ && record.since >= last_stored_->through && record.scheduler != self)
      since_ = std::max(since_, record.through);
  }
  logged_until_ = std::max(logged_until_, since_);
  book_.StartFrom(since_);
  book_.ForgetUntil(cluster_.now - settings.usage_retention);
  has_news_ = HasCompany();
}

void Accountant::RecallShares() {
  if (std::exchange(recalled_, true) || !last_stored_) return;
  std::vector<RecentShare> shares;
  shares.reserve(last_stored_->shares.size());
  for (auto& [queue, user, current, past] : last_stored_->shares)
    shares.push_back({std::move(queue), std::move(user), current, past});
  cluster_.ledger.queues().Recall(shares, last_stored_->through, cluster_.now);
  last_stored_.reset();
}

void Accountant::Follow(Gang& gang) {
  if (!enabled_ || (!gang.account && std::ranges::none_of(gang.members, &Member::ours))) return;
  if (!gang.account) gang.account = std::make_shared<GangAccount>();
  has_news_ |= meter_.Follow(gang);
  std::shared_ptr<const JobRecord> job = job_log_.Follow(gang);
  // Its end is known to the second, and a repeated line does less harm than a missing one.
  if (!job || (!recalled_ && job->ended + std::chrono::seconds(1) <= logged_until_)) return;
  decisions_.emplace_back(LogJob{std::move(job)});
  has_news_ = true;
}

Time Accountant::NextWake() const {
  return enabled_ && has_news_ ? std::max(saved_at_ + kLeastBetweenSaves, cluster_.now) : kNever;
}

void Accountant::SaveIfDue() {
  if (cluster_.now >= NextWake()) Save();
}

void Accountant::SaveIfBusy() {
  if (!enabled_ || !took_over_) return;
  has_news_ || book_.in_use() || HasCompany() ? Save() : Expire();
}

void Accountant::Save() {
  has_news_ = false;
  saved_at_ = cluster_.now;
  book_.CatchUp(cluster_.now);
  Expire();
  for (UsageRecord& record : book_.Close(cluster_.now)) {
    record.scheduler = cluster_.peers.self();
    record.ref = UsageRecordNamed(record.scheduler + '-' + FormatDay(record.day));
    record.scheduler_names = cluster_.settings.scheduler_names;
    record.since = since_;
    if (record.day == DayOf(cluster_.now)) record.shares = LargestShares();
    to_expire_[record.ref.name] = record.day;
    decisions_.emplace_back(SaveUsage{std::move(record)});
  }
}

void Accountant::Expire() {
  const Time oldest = cluster_.now - cluster_.settings.usage_retention;
  book_.ForgetUntil(oldest);
  std::erase_if(to_expire_, [&](const auto& item) {
    if (item.second >= DayOf(oldest)) return false;
    decisions_.emplace_back(ExpireUsage{UsageRecordNamed(item.first)});
    return true;
  });
}

// Those of queues come first, then the users who have had most.
std::vector<UsageRecord::Share> Accountant::LargestShares() const {
  constexpr size_t kFieldNames = 96;
  std::vector<UsageRecord::Share> shares;
  for (auto& [queue, user, current, past] : cluster_.ledger.queues().RecentShares(cluster_.now))
    shares.push_back({std::move(queue), std::move(user), current, past});
  std::ranges::stable_sort(shares, std::greater(), [](const UsageRecord::Share& share) {
    return std::pair(share.user.empty(), share.current + share.past);
  });
  size_t bytes = 0;
  std::erase_if(shares, [&](const UsageRecord::Share& share) {
    const size_t size = kFieldNames + StoredSizeOf(share.queue) + StoredSizeOf(share.user);
    if (bytes + size > kBytesOfShares) return true;
    bytes += size;
    return false;
  });
  return shares;
}

UsageTotals Accountant::Totals() {
  UsageTotals totals{.waits = job_log_.Waits()};
  meter_.AddTotals(totals);
  return totals;
}

}  // namespace muster
