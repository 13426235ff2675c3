#include "scheduler/cluster_writer.h"

#include <spdlog/spdlog.h>

#include <cstdio>
#include <functional>
#include <utility>

#include "objects/writes/usage.h"
#include "scheduler/wall_clock.h"

namespace muster {
namespace {

constexpr std::string_view kWaitingTopic = "waiting";
constexpr std::string_view kStatusTopic = "status";
constexpr std::string_view kEvictionTopic = "eviction";
constexpr std::string_view kHoldTopic = "hold";
constexpr std::string_view kStopTopic = "stop";
constexpr std::string_view kBackfillTopic = "backfill";
constexpr std::string_view kAutoscalerTopic = "autoscaler";

}  // namespace

ClusterWriter::ClusterWriter(WriteAccess access, Answers answers, SchedulerMetrics& metrics, ReporterOptions options)
    : access_(std::move(access)),
      answers_(std::move(answers)),
      metrics_(metrics),
      reporter_(access_, metrics, std::move(options)),
      pods_(access_,
            {.bind_ended = std::bind_front(&ClusterWriter::BindEnded, this),
             .eviction_ended = std::bind_front(&ClusterWriter::EvictionEnded, this),
             .bind_waits = [this](const Bind& bind, const std::string& why) {
               Carry(Notice{
                   .about = bind.pod, .reason = "Placed", .message = fmt::format("Placed on {}; {}", bind.node, why)});
             }}) {}

void ClusterWriter::Execute(std::vector<Decision> decisions) {
  for (Decision& decision : decisions) {
    std::visit([this](auto& one) { Carry(std::move(one)); }, decision);
  }
  reporter_.SetBinding(pods_.bindings_in_flight() > 0);
}

Executor::Backlog ClusterWriter::backlog() const {
  if (!pods_.idle() || !suspender_.idle() || usage_.is_saving()) return Backlog::kBindsOrEvictions;
  return reporter_.idle() && usage_.idle() ? Backlog::kNone : Backlog::kReports;
}

void ClusterWriter::Carry(Bind bind) { pods_.Start(std::move(bind)); }

// Nominations and taints go first, so that the freed capacity is spoken for even if this process dies.
void ClusterWriter::Carry(Evict evict) {
  if (evict.with_gang || evict.migrates_to)
    reporter_.Report(ReportWriter::Lane::kHold, kEvictionTopic, AmendmentFor(evict, WallTime()));
  reporter_.AfterHolds([this, evict = std::move(evict)] { pods_.Start(evict); });
}

void ClusterWriter::Carry(Suspend suspend) {
  reporter_.AfterHolds([this, suspend = std::move(suspend)] { suspender_.Start(suspend); });
}

void ClusterWriter::Carry(const Resume& resume) {
  reporter_.Report(ReportWriter::Lane::kHold, kHoldTopic, AmendmentFor(resume, WallTime()),
                   Notice{resume.job, false, "Requeued", "Its pods have gone, and it keeps its place in line"});
}

void ClusterWriter::Carry(const AnnounceStop& announcement) {
  reporter_.Report(ReportWriter::Lane::kHold, kStopTopic, AmendmentFor(announcement, WallTime()));
}

void ClusterWriter::Carry(const MarkBackfill& mark) {
  reporter_.Report(ReportWriter::Lane::kHold, kBackfillTopic, AmendmentFor(mark, WallTime()));
}

void ClusterWriter::Carry(const SaveHistory& save) {
  reporter_.Report(ReportWriter::Lane::kStatus, kStatusTopic, AmendmentFor(save, WallTime()));
}

// A line of JSON whatever the log's format, so that one reader serves both.
void ClusterWriter::Carry(const LogJob& log) {
  if (spdlog::should_log(spdlog::level::info)) std::fputs(JobLogLine(*log.job, WallTime()).c_str(), stderr);
}

void ClusterWriter::Carry(const ReportWaiting& report) {
  spdlog::debug("{} waits: {}", report.pod.Path(), report.message);
  reporter_.Report(ReportWriter::Lane::kStatus, kWaitingTopic, AmendmentFor(report, WallTime()), WaitingNotice(report));
}

void ClusterWriter::Carry(const Nominate& nominate) {
  reporter_.Report(ReportWriter::Lane::kHold, kHoldTopic, AmendmentFor(nominate, WallTime()));
}

void ClusterWriter::Carry(const ReportGroup& report) {
  reporter_.Report(ReportWriter::Lane::kStatus, kStatusTopic, AmendmentFor(report, WallTime()));
}

void ClusterWriter::Carry(const ReportQueue& report) {
  reporter_.Report(ReportWriter::Lane::kStatus, kStatusTopic, AmendmentFor(report, WallTime()));
}

void ClusterWriter::Carry(const ReportReservation& report) {
  reporter_.Report(ReportWriter::Lane::kHold, kHoldTopic, AmendmentFor(report, WallTime()));
}

void ClusterWriter::Carry(const MarkHeld& mark) {
  reporter_.Report(ReportWriter::Lane::kHold, kHoldTopic, AmendmentFor(mark, WallTime()));
}

void ClusterWriter::Carry(const MarkScaleUpFailure& mark) {
  reporter_.Report(ReportWriter::Lane::kHold, kAutoscalerTopic, AmendmentFor(mark, WallTime()));
}

// An autoscaler waits minutes before it removes a node, so this need not go ahead of binds.
void ClusterWriter::Carry(const MarkForAutoscaler& mark) {
  reporter_.Report(ReportWriter::Lane::kStatus, kAutoscalerTopic, AmendmentFor(mark, WallTime()));
}

void ClusterWriter::Carry(Notice notice) {
  spdlog::info("{} {}: {}", notice.about.kind, notice.about.Path(), notice.message);
  reporter_.Record(std::move(notice));
}

void ClusterWriter::BindEnded(const Bind& bind, BindOutcome outcome, const std::string& detail, double seconds) {
  metrics_.CountBind(outcome, seconds);
  if (outcome == BindOutcome::kBound) {
    spdlog::debug("bound {}/{} to {}", bind.pod.ns, bind.pod.name, bind.node);
    reporter_.Withdraw(kWaitingTopic, bind.pod);
    reporter_.Record(ScheduledNotice(bind));
  } else if (outcome != BindOutcome::kSuperseded) {
    complaints_.Log(fmt::format("could not bind {} to {}: {}", bind.pod.Path(), bind.node, detail));
  }
  reporter_.SetBinding(pods_.bindings_in_flight() > 0);
  answers_.bind_ended(bind.pod, outcome, detail);
}

void ClusterWriter::EvictionEnded(const Evict& evict, EvictionOutcome outcome, bool evicted) {
  if (!evict.only_hastens) metrics_.CountEviction(evict, outcome);
  if (evicted && !evict.only_hastens) Carry(EvictedNotice(evict));
  answers_.eviction_ended(evict.pod, outcome);
}

void ClusterWriter::SuspensionEnded(const Suspend& suspend, SuspensionOutcome outcome, bool changed) {
  for (const Evict& evict : suspend.pods) {
    if (outcome == SuspensionOutcome::kRefused) metrics_.CountEviction(evict, EvictionOutcome::kRefused);
    if (outcome != SuspensionOutcome::kAccepted) continue;
    metrics_.CountEviction(evict, EvictionOutcome::kAccepted);
    Carry(EvictedNotice(evict));
  }
  if (changed) Carry(Notice{suspend.job, true, suspend.pods[0].reason, suspend.pods[0].message});
  answers_.suspension_ended(suspend.job, outcome);
}

}  // namespace muster
