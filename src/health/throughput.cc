#include "health/throughput.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "health/statistics.h"

namespace muster {
namespace {

constexpr double kFallen = 0.7;
constexpr size_t kLeastReports = 3;

}  // namespace

void ThroughputJudge::Report(Time now, const std::string& pod, const std::string& job, double throughput) {
  // A job that does nothing is waiting for something, which says nothing about its GPU.
  if (!std::isfinite(throughput) || throughput <= 0) return;
  Series& series = pods_[pod];
  series.job = job;
  series.reports.emplace_back(now, throughput);
  while (series.reports.size() > kLeastReports && series.reports[1].first <= now - window_) series.reports.pop_front();
  if (std::optional<Recent> recent = RecentOf(series, now)) series.usual = std::max(series.usual, recent->median);
}

// The reports kept span a window, or more for a pod that reports seldom.
std::optional<ThroughputJudge::Recent> ThroughputJudge::RecentOf(const Series& series, Time now) const {
  const auto& reports = series.reports;
  if (reports.size() < kLeastReports || reports.back().first - reports.front().first < window_ ||
      now - reports.back().first > window_) {
    return std::nullopt;
  }
  std::vector<double> values;
  values.reserve(reports.size());
  for (const auto& [time, value] : reports) values.push_back(value);
  return Recent{.median = Median(values), .highest = std::ranges::max(values)};
}

std::optional<Finding> ThroughputJudge::Judge(Time now, const std::string& pod) const {
  auto found = pods_.find(pod);
  if (found == pods_.end()) return std::nullopt;
  const Series& own = found->second;
  std::optional<Recent> recent = RecentOf(own, now);
  if (!recent || recent->highest >= own.usual * kFallen) return std::nullopt;
  std::string evidence = fmt::format("the throughput of {} fell from {:.6g} to {:.6g}", pod, own.usual, recent->median);

  std::vector<double> peers_kept;
  for (const auto& [name, peer] : pods_) {
    if (name == pod || own.job.empty() || peer.job != own.job) continue;
    if (std::optional<Recent> theirs = RecentOf(peer, now)) peers_kept.push_back(theirs->median / peer.usual);
  }
  if (!peers_kept.empty()) {
    double kept = Median(peers_kept);
    if (recent->median / own.usual >= kept * kFallen) return std::nullopt;  // The whole job slowed.
    evidence += fmt::format(" while its peers kept {:.0f}% of theirs", kept * 100);
  }
  return Finding{"SlowJob", evidence};
}

}  // namespace muster
