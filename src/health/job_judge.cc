#include "health/job_judge.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <set>
#include <utility>

namespace muster {
namespace {

// Well above a fall, so that a node just short of one is not taken for steady by a node just past it.
constexpr double kDippedThroughput = 0.85;
constexpr int kNotableChange = 10;  // Percentage points.
constexpr int kLongestPause = 16;   // Windows.

bool FellFurther(const Pace& before, const Pace& now) { return now.throughput + kNotableChange <= before.throughput; }

bool DiffersNotably(const Pace& a, const Pace& b) {
  auto differs = [](std::optional<int> x, std::optional<int> y) {
    return x && y ? std::abs(*x - *y) >= kNotableChange : x != y;
  };
  return differs(a.throughput, b.throughput) || differs(a.work, b.work) || differs(a.clock, b.clock) ||
         a.since != b.since;
}

}  // namespace

void JobJudge::Report(Time now, const WorkerReport& report) {
  throughput_.Report(now, report.pod, report.job.empty() ? "" : report.job + '/' + report.role, report.throughput);
  Worker& worker = workers_[report.pod];
  worker.job = report.job;
  worker.recent = report.gpus;
  if (worker.since == Time{} && report.throughput > 0) worker.since = std::chrono::floor<std::chrono::seconds>(now);
  const std::optional<RecentThroughput> recent = throughput_.RecentOf(now, report.pod);
  if (!recent) return;
  if (recent->median > worker.best) {
    worker.best = recent->median;
    worker.usual = report.gpus;
  }
  // The median lags, so every node has seen a recovery before any shows it.
  if (recent->median >= worker.best * kDippedThroughput) worker.dipped.reset();
  if (!worker.dipped && recent->highest < worker.best * kDippedThroughput) worker.dipped = now;
  if (HasFallen(now, report.pod)) return;
  worker.compared.clear();
  worker.findings.clear();
}

void JobJudge::Forget(const std::string& pod) {
  throughput_.Forget(pod);
  workers_.erase(pod);
}

bool JobJudge::HasFallen(Time now, const std::string& pod) const {
  const std::optional<RecentThroughput> recent = throughput_.RecentOf(now, pod);
  return recent && recent->highest < workers_.at(pod).best * kFallenThroughput;
}

bool JobJudge::KeepsUp(Time now, const std::string& pod) const {
  const std::optional<RecentThroughput> recent = throughput_.RecentOf(now, pod);
  return recent && recent->median >= workers_.at(pod).best * kFallenThroughput;
}

std::map<std::string, Pace> JobJudge::GpuPacesOf(Time now, const std::string& pod) const {
  const Worker& worker = workers_.at(pod);
  const std::optional<RecentThroughput> recent = throughput_.RecentOf(now, pod);
  std::map<std::string, Pace> paces;
  if (!recent) return paces;
  for (const auto& [uuid, load] : worker.recent) {
    const auto usual = worker.usual.find(uuid);
    Pace& pace = paces[uuid];
    if (worker.dipped) {
      pace = PaceOfGpu(recent->median / worker.best, usual == worker.usual.end() ? GpuLoad{} : usual->second, load);
    }
    pace.since = worker.since;
  }
  return paces;
}

std::optional<Pace> JobJudge::PodPaceOf(Time now, const std::string& pod) const {
  std::vector<Pace> paces;
  for (const auto& [uuid, pace] : GpuPacesOf(now, pod)) paces.push_back(pace);
  return paces.empty() ? std::nullopt : std::optional(CombinePaces(paces));
}

std::vector<std::string> JobJudge::Review(Time now) {
  std::map<std::string, std::vector<Pace>> paces;
  std::set<std::string> fallen;
  for (const auto& [pod, worker] : workers_) {
    if (worker.job.empty()) continue;
    std::vector<Pace>& of_job = paces[worker.job];
    if (const std::optional<Pace> pace = PodPaceOf(now, pod)) of_job.push_back(*pace);
    if (HasFallen(now, pod)) fallen.insert(worker.job);
  }
  std::erase_if(jobs_, [&](const auto& entry) { return !paces.contains(entry.first); });

  std::vector<std::string> due;
  for (const auto& [id, pods] : paces) {
    Job& job = jobs_[id];
    Show(now, job, pods);
    if (!fallen.contains(id)) {
      job.pause = {};
    } else if (now >= job.next_comparison) {
      job.pause = std::clamp(2 * job.pause, window_, kLongestPause * window_);
      job.next_comparison = now + job.pause;
      due.push_back(id);
    }
  }
  return due;
}

void JobJudge::Show(Time now, Job& job, const std::vector<Pace>& pods) const {
  if (pods.empty()) return job.shown.reset();
  const Pace pace = CombinePaces(pods);
  // A node that held a further fall back would make those that have seen it look slow.
  const bool fell = job.shown && FellFurther(*job.shown, pace);
  if ((now < job.next_change && !fell) || (job.shown && !DiffersNotably(*job.shown, pace))) return;
  job.shown = pace;
  job.next_change = now + window_;
  job.pause = {};
  job.next_comparison = std::min(job.next_comparison, now + window_);
}

std::optional<Pace> JobJudge::PaceOf(const std::string& job) const {
  const auto found = jobs_.find(job);
  return found == jobs_.end() ? std::nullopt : found->second.shown;
}

void JobJudge::Compare(Time now, const std::string& job, std::vector<std::optional<Pace>> others) {
  const auto found = jobs_.find(job);
  if (found == jobs_.end()) return;
  const bool on_one_node = others.empty();
  for (auto& [pod, worker] : workers_) {
    if (worker.job != job || !HasFallen(now, pod)) continue;
    if (on_one_node) {
      others.clear();
      for (const auto& [name, other] : workers_) {
        if (other.job == job && name != pod) others.push_back(PodPaceOf(now, name));
      }
    }
    if (!others.empty()) {
      found->second.had_others = true;
      CompareWorker(now, pod, others);
    } else if (const std::optional<Finding> slow = throughput_.Judge(now, pod); slow && !found->second.had_others) {
      for (const auto& [uuid, load] : worker.recent) worker.findings[uuid] = *slow;
    }
  }
}

// A GPU must stand out in two separate windows. That discounts noise, and gives the others time to show their fall.
void JobJudge::CompareWorker(Time now, const std::string& pod, std::vector<std::optional<Pace>> others) {
  Worker& worker = workers_.at(pod);
  // One that had no good window before the fall takes the slow speed for its best.
  for (std::optional<Pace>& other : others) {
    if (other && other->throughput == 100 && other->since + 2 * window_ > worker.dipped.value_or(now)) other.reset();
  }
  const std::map<std::string, Pace> before = std::exchange(worker.compared, GpuPacesOf(now, pod));
  for (const auto& [uuid, pace] : worker.compared) {
    const std::optional<std::string> why = FindStraggling(pace, others);
    // What it did before a further fall says nothing about that fall.
    if (!why || !before.contains(uuid) || FellFurther(before.at(uuid), pace) ||
        !FindStraggling(before.at(uuid), others))
      continue;
    worker.findings[uuid] = {kSlowJobCause, fmt::format("the throughput of {} fell from {:.6g} to {:.6g} {}", pod,
                                                        worker.best, throughput_.RecentOf(now, pod)->median, *why)};
  }
}

std::map<std::string, Finding> JobJudge::Judge(Time now, const std::string& pod) const {
  if (!HasFallen(now, pod)) return {};
  const Worker& worker = workers_.at(pod);
  std::map<std::string, Finding> findings = worker.findings;
  if (!worker.job.empty() && !throughput_.HasPeers(now, pod)) return findings;
  if (const std::optional<Finding> slow = throughput_.Judge(now, pod)) {
    for (const auto& [uuid, load] : worker.recent) findings[uuid] = *slow;
  }
  return findings;
}

}  // namespace muster
