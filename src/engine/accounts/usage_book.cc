#include "engine/accounts/usage_book.h"

#include <algorithm>
#include <string>
#include <utility>

#include "model/gpu.h"

namespace muster {
namespace {

// With the shares, a record stays below 400 KB.
constexpr size_t kBytesOfNamedRows = 256 << 10;
constexpr size_t kBytesOfAllRows = 288 << 10;

size_t StoredSizeOf(const UsageKey& key) {
  constexpr size_t kFieldNames = 84;
  return kFieldNames + muster::StoredSizeOf(key.queue) + muster::StoredSizeOf(key.user) + muster::StoredSizeOf(key.ns) +
         muster::StoredSizeOf(key.model);
}

// Users and namespaces go first, so that the totals of queues and models stay right for longest.
void FoldSmallRows(std::map<UsageKey, int64_t>& rows) {
  size_t bytes = 0;
  for (const auto& [key, amount] : rows) bytes += StoredSizeOf(key);
  if (bytes <= kBytesOfNamedRows) return;
  std::vector<std::pair<UsageKey, int64_t>> largest_first(rows.begin(), rows.end());
  std::ranges::stable_sort(largest_first, std::greater(), [](const auto& row) { return row.second; });
  rows.clear();
  bytes = 0;
  for (auto& [key, amount] : largest_first) {
    const auto fits = [&](const UsageKey& as, size_t most) {
      return rows.contains(as) || bytes + StoredSizeOf(as) <= most;
    };
    if (!fits(key, kBytesOfNamedRows)) key.user = key.ns = kOtherNames;
    if (!fits(key, kBytesOfAllRows)) key.queue = key.model = kOtherNames;
    if (!rows.contains(key)) bytes += StoredSizeOf(key);
    rows[key] += amount;
  }
}

}  // namespace

size_t StoredSizeOf(std::string_view name) {
  constexpr size_t kMoreForAnEscape = 5;
  const auto is_escaped = [](char c) {
    return c < ' ' || c > '~' || std::string_view("\"\\<>&").find(c) != std::string_view::npos;
  };
  return name.size() + kMoreForAnEscape * std::ranges::count_if(name, is_escaped);
}

void UsageBook::Restore(const UsageRecord& record) {
  Page& page = pages_[record.day] = {.restored_through = record.through};
  for (const UsageRecord::Row& row : record.rows) page.rows[row.key] += row.gpu_time.count() * kWholeGpu;
}

void UsageBook::StartFrom(Time time) {
  start_ = std::max(start_, time);
  ForgetRows();
}

void UsageBook::ForgetUntil(Time time) {
  pages_.erase(pages_.begin(), pages_.lower_bound(DayOf(time)));
  StartFrom(DayOf(time));
}

void UsageBook::ForgetRows() {
  for (auto& [key, line] : lines_) line.row = nullptr;
}

UsageLine& UsageBook::LineOf(UsageKey key) {
  const auto at = lines_.try_emplace(std::move(key)).first;
  at->second.key = &at->first;
  return at->second;
}

void UsageBook::Change(UsageLine& line, int pods, int64_t milli, Time now) {
  if (line.milli > 0 && now > line.booked_until) {
    Charge(line, line.milli, line.booked_until, now);
    if (line.seconds)
      *line.seconds +=
          std::chrono::duration<double>(now - line.booked_until).count() * static_cast<double>(line.milli) / kWholeGpu;
  }
  line.booked_until = now;
  line.pods += pods;
  line.milli += milli;
  milli_ += milli;
}

void UsageBook::Charge(UsageLine& line, int64_t milli, Time from, Time until) {
  from = std::max(from, start_);
  while (from < until && milli != 0) {
    if (!line.row || from < line.row_from || from >= line.row_until) {
      const Day day = DayOf(from);
      const Time midnight = day + std::chrono::days(1);
      Page& page = pages_[day];
      if (const Time open = std::min(page.restored_through, midnight); from < open) {
        from = open;
        continue;
      }
      page.changed = true;
      line.row = &page.rows[*line.key];
      line.row_from = std::max<Time>(day, page.restored_through);
      line.row_until = midnight;
    }
    const Time end = std::min(until, line.row_until);
    *line.row = std::max<int64_t>(*line.row + milli * (end - from).count(), 0);
    from = end;
  }
}

void UsageBook::CatchUp(Time now) {
  for (auto& [key, line] : lines_) Change(line, 0, 0, now);
}

std::vector<UsageRecord> UsageBook::Close(Time now) {
  CatchUp(now);
  std::erase_if(lines_, [](const auto& item) { return item.second.pods == 0; });
  ForgetRows();
  pages_[DayOf(now)].changed = true;
  std::vector<UsageRecord> records;
  for (auto& [day, page] : pages_) {
    if (!std::exchange(page.changed, false)) continue;
    FoldSmallRows(page.rows);
    // The last leader's clock may have been ahead of this one's.
    const Time through = std::max(std::min<Time>(now, day + std::chrono::days(1)), page.restored_through);
    UsageRecord& record = records.emplace_back(UsageRecord{.day = day, .through = through});
    for (const auto& [key, amount] : page.rows) {
      if (const Duration time{(amount + kWholeGpu / 2) / kWholeGpu}; time > Duration{0})
        record.rows.push_back({key, time});
    }
  }
  return records;
}

}  // namespace muster
