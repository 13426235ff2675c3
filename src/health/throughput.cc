#include "health/throughput.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "health/statistics.h"

namespace muster {
namespace {

constexpr size_t kLeastReports = 3;

}  // namespace

void ThroughputJudge::Report(Time now, const std::string& pod, const std::string& job, double throughput) {
  // A job that does nothing is waiting for something, which says nothing about its GPU.
  if (!std::isfinite(throughput) || throughput <= 0) return;
  Series& series = pods_[pod];
  series.job = job;
  series.reports.emplace_back(now, throughput);
  while (series.reports.size() > kLeastReports && series.reports[1].first <= now - window_) series.reports.pop_front();
  std::optional<RecentThroughput> recent = RecentOf(series, now);
  if (!recent) return;
  series.usual = std::max(series.usual, recent->median);

  // What the whole job has slowed to is its new standard, or the last pod left would be blamed for it.
  const double kept = recent->median / series.usual;
  const std::optional<double> by_peers = kept < kFallenThroughput ? KeptByPeers(series, now) : std::nullopt;
  if (!by_peers || kept < *by_peers * kFallenThroughput) return;
  for (auto& [name, member] : pods_) {
    if (member.job == job) member.usual *= std::max(kept, *by_peers);
  }
}

std::optional<double> ThroughputJudge::KeptByPeers(const Series& own, Time now) const {
  std::vector<double> kept;
  for (const auto& [name, peer] : pods_) {
    if (&peer == &own || own.job.empty() || peer.job != own.job) continue;
    if (std::optional<RecentThroughput> theirs = RecentOf(peer, now))
      kept.push_back(std::min(1.0, theirs->median / peer.usual));
  }
  return kept.empty() ? std::nullopt : std::optional(Median(kept));
}

// The reports kept span a window, or more for a pod that reports seldom.
std::optional<RecentThroughput> ThroughputJudge::RecentOf(const Series& series, Time now) const {
  const auto& reports = series.reports;
  if (reports.size() < kLeastReports || reports.back().first - reports.front().first < window_ ||
      now - reports.back().first > window_) {
    return std::nullopt;
  }
  std::vector<double> values;
  values.reserve(reports.size());
  for (const auto& [time, value] : reports) values.push_back(value);
  return RecentThroughput{.median = Median(values), .highest = std::ranges::max(values)};
}

std::optional<RecentThroughput> ThroughputJudge::RecentOf(Time now, const std::string& pod) const {
  auto found = pods_.find(pod);
  return found == pods_.end() ? std::nullopt : RecentOf(found->second, now);
}

bool ThroughputJudge::HasPeers(Time now, const std::string& pod) const {
  auto found = pods_.find(pod);
  return found != pods_.end() && KeptByPeers(found->second, now).has_value();
}

std::optional<Finding> ThroughputJudge::Judge(Time now, const std::string& pod) const {
  auto found = pods_.find(pod);
  if (found == pods_.end()) return std::nullopt;
  const Series& own = found->second;
  std::optional<RecentThroughput> recent = RecentOf(own, now);
  if (!recent || recent->highest >= own.usual * kFallenThroughput) return std::nullopt;
  std::string evidence = fmt::format("the throughput of {} fell from {:.6g} to {:.6g}", pod, own.usual, recent->median);

  if (std::optional<double> kept = KeptByPeers(own, now)) {
    if (recent->median / own.usual >= *kept * kFallenThroughput) return std::nullopt;  // The whole job slowed.
    evidence += fmt::format(" while its peers kept {:.0f}% of theirs", *kept * 100);
  }
  return Finding{kSlowJobCause, evidence};
}

}  // namespace muster
